#include <fmt/core.h>

#include "kvgauge/kvgauge.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"

namespace kvgauge {
namespace plan_fit_test {

TEST(Fit, StopsAtTheTrainedLength) {
  const Fit found = fit(question_from("llama-3.1-8b --gpu h100"));
  EXPECT_EQ(found.longest_context->value, 131'072);
  EXPECT_EQ(found.longest_context->limited_by, "the trained length");
}

TEST(Fit, GivesASaferLimitWhereTheEstimateDecides) {
  const Limit limit =
      *fit(question_from("llama-3.1-8b --weights Q4_K_M --gpu 8GiB")).longest_context;
  EXPECT_LT(limit.safe_value, limit.value);
  EXPECT_TRUE(limit.answer.verdict.close);
}

TEST(Fit, PrintsTheSafeLimitsCommandFirst) {
  const Fit found = fit(question_from("llama-3.1-8b --weights Q4_K_M --gpu 8GiB"));
  const Limit& limit = found.longest_context.value();
  EXPECT_EQ(limit.safe_answer.value().load.longest.count, limit.safe_value);
  EXPECT_FALSE(limit.safe_answer->verdict.close);
  const std::string text = render(found);
  const std::size_t edge = text.find(fmt::format("-c {} ", limit.value));
  ASSERT_NE(edge, std::string::npos);
  EXPECT_LT(text.find(fmt::format("-c {} ", limit.safe_value)), edge);
}

TEST(Fit, PutsExpertsOnTheCpuAsSizeDoes) {
  const std::string options = "qwen3.6-35b-a3b --weights Q4_K_M --gpu rtx4070 --context 64k";
  const Fit found = fit(question_from(options + " --ram 64GB"));
  EXPECT_TRUE(found.fits);
  EXPECT_THAT(found.offloaded.value().command, ::testing::Contains("--n-cpu-moe"));
  EXPECT_GE(found.longest_context.value().safe_value, 65'536);
  EXPECT_EQ(size(question_from(options + " --ram 64GB")).command, found.offloaded->command);

  // Without the host's memory it is a way to try, and with too little it is none.
  const Fit unknown_host = fit(question_from(options));
  EXPECT_FALSE(unknown_host.fits);
  EXPECT_TRUE(unknown_host.offloaded);
  EXPECT_FALSE(fit(question_from(options + " --ram 4GB")).offloaded);
}

TEST(Fit, StopsALimitWhereOllamaFirstSpills) {
  // Ollama takes one card for as long as its own low guess fits there, and both only later.
  const std::string options = "qwen3-0.6b --engine ollama --weights Q8_0 --gpu rtx4090:2 ";
  EXPECT_NE(size(question_from(options + "--context 16384 --sequences 16")).verdict.spill, "");
  EXPECT_EQ(size(question_from(options + "--context 25088 --sequences 16")).verdict.spill, "");
  const Fit found = fit(question_from(options + "--context 20000 --sequences 16"));
  EXPECT_LT(found.longest_context.value().value, 16'384);
}

TEST(Fit, CannotTellWithAnAdapterThatIsNotCounted) {
  const cli::Outcome outcome =
      run_line("fit --gpu h100 --context 8k -- vllm serve qwen3-8b --enable-dbo");
  EXPECT_EQ(outcome.status, 4);
  EXPECT_THAT(outcome.output, HasSubstr("CANNOT TELL"));
  EXPECT_THAT(outcome.output, HasSubstr("not counted: --enable-dbo"));
}

TEST(Fit, KeepsTheUsersOtherFlags) {
  const Fit found =
      fit(question_from("--gpu rtx4090 -- llama-server -m llama-3.1-8b -np 2 --port 9000"));
  EXPECT_EQ(found.load.sequences, 2);
  EXPECT_THAT(found.longest_context->answer.command, ::testing::Contains("9000"));
}

TEST(Fit, FindsCardsAndWeightsForAModelThatIsTooLarge) {
  // 131 GiB in bf16.
  const Fit found = fit(question_from("llama-3.1-70b --gpu h100 --context 4k"));
  EXPECT_FALSE(found.fits);
  EXPECT_FALSE(found.longest_context);
  EXPECT_EQ(found.fewest_cards.front().count, 2);
  EXPECT_LT(found.largest_weights->weights->size.bytes, 79 * kGiB);
}

TEST(Fit, RanksOffersByTheCostOfTheWholeLoad) {
  const ScratchFolder folder;
  const std::string offers = folder.write("offers.csv",
                                          "name,card,count,price\n"
                                          "tiny,rtx3060,1,0.10\n"
                                          "small,rtx4090,1,0.40\n"
                                          "large,h100,1,1.50\n");
  // 40 GiB of cache beside 15 of weights: one H100, or a 24 GB card for every 5 or 6 requests.
  const Fit found = fit(question_from("llama-3.1-8b --context 8k --sequences 40"), offers);
  ASSERT_EQ(found.offers.size(), 3);
  EXPECT_EQ(found.offers[0].name, "large");
  EXPECT_EQ(found.offers[0].copies, 1);
  EXPECT_GE(found.offers[1].copies, 6);
  EXPECT_EQ(found.offers[2].copies, 0);
  EXPECT_THAT(render(found), HasSubstr("No run has confirmed"));
}

TEST(Fit, NamesTheLineOfAnUnknownCard) {
  const ScratchFolder folder;
  const std::string offers = folder.write("offers.csv", "card,price\nh100,2\nh1000,3\n");
  EXPECT_THAT(refusal_of([&] { fit(question_from("llama-3.1-8b"), offers); }), HasSubstr("line 3"));
}

TEST(Fit, RefusesTheFormula) {
  EXPECT_THAT(refusal_of([] { fit(question_from("llama-3.1-8b --engine formula --gpu h100")); }),
              HasSubstr("only show that a card is too small"));
}

TEST(Fixes, RaiseTheFlagsWhenOnlyTheyAreShort) {
  const Answer answer = size(question_from(
      "--context 4k --sequences 2 --gpu h100 -- llama-server -m llama-3.1-8b -c 4096 -np 2"));
  EXPECT_THAT(answer.fixes.front().summary, ::testing::StartsWith("-c 8192"));
  EXPECT_EQ(answer.fixes.front().cost, Fix::Cost::None);
}

TEST(Fixes, ShortenAServersLengthWithoutTakingItsConcurrency) {
  const Answer answer = size(question_from("--gpu rtx4090 -- vllm serve llama-3.1-8b"));
  const auto fix = std::ranges::find(answer.fixes, Fix::Cost::Capacity, &Fix::cost);
  ASSERT_NE(fix, answer.fixes.end());
  EXPECT_THAT(fix->summary, ::testing::MatchesRegex("--max-model-len [0-9]+"));
}

TEST(Fixes, AddOneCardToAServerThatWouldFillAnyNumber) {
  const Answer answer = size(question_from("--gpu rtx4090 -- vllm serve llama-3.1-8b"));
  const auto fix = std::ranges::find(answer.fixes, Fix::Cost::Hardware, &Fix::cost);
  ASSERT_NE(fix, answer.fixes.end());
  EXPECT_EQ(fix->question.gpu, "rtx4090:2");
  EXPECT_EQ(fix->price, "1 more card");
}

TEST(Fixes, SayThatASmallerLoadReplacesRaggedLengths) {
  EXPECT_THAT(run_line("size llama-3.1-8b --gpu rtx4090 --lengths 30000,40000,100").output,
              HasSubstr("--sequences 3 in place of --lengths"));
}

TEST(Fixes, SayWhatEachCosts) {
  const std::string text =
      run_line("size gemma-3-12b --weights Q4_K_M --gpu rtx3060 --context 96k --sequences 1")
          .output;
  EXPECT_THAT(text, HasSubstr("quality: a 4-bit cache"));
  EXPECT_THAT(text, HasSubstr("costs speed: about"));
}

}  // namespace plan_fit_test
}  // namespace kvgauge
