#include "input/hub_name.h"

#include "support/expect.h"

namespace kvgauge::hub {
namespace hub_name_test {

TEST(HubName, HasAChoiceAndARevision) {
  EXPECT_EQ(parse_id("org/name-1.5B"), (Name{"org/name-1.5B"}));
  EXPECT_EQ(parse_id("org/name:Q4_K_M@v2"), (Name{"org/name", "v2", "Q4_K_M"}));
  EXPECT_EQ(parse_id("org/name@refs/pr/2:Q4_K_M"), (Name{"org/name", "refs/pr/2", "Q4_K_M"}));
  EXPECT_EQ(parse_id("org/name:Q8_0/m.gguf"), (Name{"org/name", "main", "Q8_0/m.gguf"}));
}

TEST(HubName, IsNeverAPath) {
  for (const char* text : {"name", "./name", "/org/name", "a/b/c", "org/name@../x",
                           "org/name:", "org/name:/etc/m.json"}) {
    EXPECT_EQ(parse_id(text), std::nullopt) << text;
  }
}

TEST(HubName, IsReadFromAPastedAddress) {
  const std::pair<std::string, Name> cases[] = {
      {"", {"org/name"}},
      {"/?library=transformers", {"org/name"}},
      {":Q4_K_M", {"org/name", "main", "Q4_K_M"}},
      {"/tree/refs%2Fpr%2F2", {"org/name", "refs/pr/2"}},
      {"/tree/main/Q8_0", {"org/name", "main", "", "Q8_0"}},
      {"/blob/refs/pr/2/config.json#L3", {"org/name", "refs/pr/2", "config.json"}},
      {"/resolve/v1/a/my%20m.gguf?download=true", {"org/name", "v1", "a/my m.gguf"}},
      {"?show_file_info=m.gguf", {"org/name", "main", "m.gguf"}},
  };
  for (const auto& [rest, name] : cases) {
    EXPECT_EQ(parse_address("https://huggingface.co/org/name" + rest), name) << rest;
    EXPECT_EQ(parse_address("hf.co/org/name" + rest), name) << rest;
  }
  EXPECT_EQ(parse_address("https://other.example/org/name"), std::nullopt);
}

TEST(HubName, RefusesOtherPagesOfTheHub) {
  for (const char* text :
       {"hf.co/datasets/org/name", "hf.co/spaces/org", "hf.co/org", "hf.co/org/name/tree/main//etc",
        "hf.co/org/name?show_file_info=..%2Fm.json"}) {
    EXPECT_THAT(refusal_of([&] { parse_address(text); }), HasSubstr("not the address of a model"));
  }
}

}  // namespace hub_name_test
}  // namespace kvgauge::hub
