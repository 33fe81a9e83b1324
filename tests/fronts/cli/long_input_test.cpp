#include "support/expect.h"
#include "support/program.h"

namespace kvgauge {
namespace cli_long_input_test {

TEST(LongInput, IsOneOfTheSequences) {
  const Json answer =
      json_from("size llama-3.1-8b --input 900 --long-input 7900 --output 100 --sequences 3");
  // 2 x 32 layers x 8 heads x 128 x 2 bytes x (8,000 + 1,000 + 1,000) positions
  EXPECT_EQ(answer["cache"]["kv_bytes"].integer(), 1'310'720'000);
}

TEST(LongInput, NeedsAShorterUsualOne) {
  EXPECT_THAT(run_line("size qwen3-8b --long-input 9").messages, HasSubstr("add --input"));
  EXPECT_THAT(run_line("size qwen3-8b --input 10 --long-input 9").messages, HasSubstr("shorter"));
}

TEST(LongInput, StaysOneWhileFitAddsUsualOnes) {
  const std::string load = " qwen3-8b --gpu l40s --input 1k --long-input 16k --output 1k";
  const auto most = json_from("fit" + load)["most_sequences"]["value"].integer();
  ASSERT_GT(most, 40);
  const auto fits = [&](std::int64_t requests) {
    return json_from("size" + load + " --sequences " + std::to_string(requests))["fits"].boolean();
  };
  EXPECT_EQ(fits(*most), true);
  EXPECT_EQ(fits(*most + 1), false);
}

}  // namespace cli_long_input_test
}  // namespace kvgauge
