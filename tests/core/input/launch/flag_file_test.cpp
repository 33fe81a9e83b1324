#include "input/launch/flag_file.h"

#include "support/expect.h"

namespace kvgauge::launch {
namespace launch_flag_file_test {

TEST(ConfigFile, GivesOneFlagForEachKey) {
  const std::string text = R"(
max_model_len: 32k
enforce-eager: true
enable-prefix-caching: no
served-model-name: [a, b]
speculative-config: {method: mtp, num_speculative_tokens: 2}
revision:
)";
  EXPECT_THAT(
      config_entries(text, "serve.yaml"),
      ::testing::ElementsAre(
          ConfigEntry{"--max-model-len", {"32k"}}, ConfigEntry{"--enforce-eager"},
          ConfigEntry{"--enable-prefix-caching", {}, false},
          ConfigEntry{"--served-model-name", {"a", "b"}},
          ConfigEntry{"--speculative-config", {R"({"method":"mtp","num_speculative_tokens":2})"}}));
}

TEST(ConfigFile, RefusesWhatIsNotAMappingOfFlags) {
  const auto refusal = [](const std::string& text) {
    return refusal_of([&] { config_entries(text, "serve.yaml"); });
  };
  EXPECT_THAT(refusal("- a\n- b"), HasSubstr("serve.yaml: holds a list"));
  EXPECT_THAT(refusal("a: [1,\nb: }"), HasSubstr("not valid YAML"));
  EXPECT_THAT(refusal("a: &loop [*loop]"), HasSubstr("an alias stands inside"));
}

TEST(ConfigFile, NamesItsLimitsAndANoBreakSpace) {
  const auto refusal = [](const std::string& text) {
    return refusal_of([&] { config_entries(text, "serve.yaml"); });
  };
  std::string flags;
  for (int i = 0; i <= 1000; ++i) flags += "f" + std::to_string(i) + ": 1\n";
  EXPECT_THAT(refusal(flags), HasSubstr("more than 1,000 flags"));
  EXPECT_THAT(refusal(std::string(3000, '[')), HasSubstr("nests deeper"));
  EXPECT_THAT(refusal("a:\u00a01\nb: 2"), HasSubstr("non-breaking"));
}

}  // namespace launch_flag_file_test
}  // namespace kvgauge::launch
