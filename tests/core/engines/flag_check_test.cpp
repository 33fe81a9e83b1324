#include "engines/flag_check.h"

#include "engines/llamacpp/flag_table.h"
#include "engines/ollama/arguments.h"
#include "engines/sglang/flag_table.h"
#include "engines/vllm/flag_table.h"
#include "support/expect.h"

namespace kvgauge {
namespace engines_flag_check_test {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;

std::vector<std::string> uncounted_in(std::string_view line, const Hardware& hardware = {}) {
  using Takes = Flag::Takes;
  using Effect = Flag::Effect;
  static constexpr Flag kTable[] = {
      {"--port", Takes::Value, Effect::Harmless},
      {"--lazy", Takes::Nothing, Effect::Unmodelled},
      {"--spill", Takes::Value, Effect::UncountedOnHost, {}, "0"},
      {"--lora !--no-lora", Takes::Nothing, Effect::Uncounted, "LORA"},
  };
  const Flags flags(command_from(shell_words(line)), {kTable});
  return uncounted_of(check_flags(flags, {.program = "run", .release = "1"}), hardware);
}

TEST(FlagCheck, OnlyWhatCanTakeMemoryIsUncounted) {
  EXPECT_THAT(uncounted_in("run --port 80 --lazy"), IsEmpty());
  EXPECT_THAT(uncounted_in("run --lora --lora --unheard-of 4"),
              ElementsAre("--lora", "--unheard-of"));
  EXPECT_THAT(uncounted_in("LORA=1 run"), ElementsAre("LORA"));
}

TEST(FlagCheck, AFlagThatIsOffTakesNothing) {
  EXPECT_THAT(uncounted_in("LORA=0 run --no-lora --spill 0", {.ram = kGiB}), IsEmpty());
}

TEST(FlagCheck, HostMemoryCountsOnlyWhereItIsJudged) {
  EXPECT_THAT(uncounted_in("run --spill 8", {.cards = {Card{}}}), IsEmpty());
  EXPECT_THAT(uncounted_in("run --spill 8", {.ram = kGiB}), ElementsAre("--spill"));
  EXPECT_THAT(uncounted_in("run --spill 8", {.cards = {Card{.shared = kGiB}}}),
              ElementsAre("--spill"));
}

TEST(FlagCheck, EachReleaseHasItsOwnFlags) {
  EXPECT_THAT(*flags_of_release("llama-server", "b5649"), Not(Contains("--n-cpu-moe")));
  EXPECT_THAT(*flags_of_release("llama-server", "b8646"), Contains("-cd"));
  EXPECT_THAT(*flags_of_release("llama-server", "b9222"), Not(Contains("-cd")));
  EXPECT_EQ(flags_of_release("llama-server", "b9000"), nullptr);
}

TEST(FlagCheck, TheTablesKnowEveryFlagOfTheRecordedReleases) {
  const auto expect_known = [](const Grammar& grammar, const char* program, const char* release) {
    const FlagNames* names = flags_of_release(program, release);
    ASSERT_NE(names, nullptr) << program << " " << release;
    for (const std::string_view name : *names) {
      EXPECT_NE(row_for(grammar, std::string(name)), nullptr) << program << " " << name;
    }
  };
  expect_known({vllm::flag_table()}, "vllm", "0.35.0");
  expect_known({vllm::flag_table()}, "vllm", "0.36.0");
  expect_known({sglang::flag_table()}, "sglang", "0.5.23");
  expect_known({sglang::flag_table()}, "sglang", "1.0.1");
  const Grammar ollama = ollama::flags_of(command_from({"ollama", "serve"})).grammar();
  expect_known(ollama, "ollama", "0.24.0");
  expect_known(ollama, "ollama", "0.40.19");
  const Grammar llama = llamacpp::flags_of(command_from({"llama-server"})).grammar();
  for (const char* build : {"b5649", "b6999", "b7880", "b8646", "b9222", "v0.1.0", "v1.1.0"}) {
    expect_known(llama, "llama-server", build);
  }
  for (const char* build : {"b9222", "v1.1.0"}) {
    expect_known(llama, "llama-cli", build);
    expect_known(llama, "llama-completion", build);
  }
}

}  // namespace engines_flag_check_test
}  // namespace kvgauge
