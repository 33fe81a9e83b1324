#include "core/replay/traces.h"

namespace kvgauge::replaying {
namespace deploy_trace_fit_test {

TEST(TraceFit, TheSmallestPoolHoldsAsManyAsMayNotWait) {
  // Each takes 1,010 KiB for 2 s. With a wait of 2 s allowed, they run in two rounds.
  const ReplayQuestion question = asking(kKibModel, burst(10, 1000, 10));
  const auto pool = [&](double max_wait) {
    const TraceFit fit = fit_trace(question, {.max_wait = max_wait});
    EXPECT_TRUE(fit.fits);
    return static_cast<double>(fit.smallest_pool->capacity.pool->size.bytes.count) / 1024 / 1010;
  };
  EXPECT_THAT(pool(0), testing::AllOf(testing::Ge(10), testing::Le(10.04)));
  EXPECT_THAT(pool(2), testing::AllOf(testing::Ge(5), testing::Le(5.02)));
}

TEST(TraceFit, ItsCommandKeepsToTheLimitsAndOneSlotFewerDoesNot) {
  const std::string rows = random_rows(1, 100);
  const TraceFit fit = fit_trace(asking("llama-3.1-8b --engine llama.cpp --gpu h100", rows),
                                 {.max_wait = 3, .percentile = 100});
  ASSERT_TRUE(fit.fits);
  ReplayQuestion again = asking("llama-3.1-8b --gpu h100", rows);
  again.question.command = fit.smallest_pool->command;
  const Replay result = replay(again);
  EXPECT_EQ(result.capacity.cache, fit.smallest_pool->capacity.cache);
  EXPECT_EQ(result.run.outcomes.finished, 100);
  EXPECT_LE(result.run.wait.peak, 3);
  again.max_sequences = *result.capacity.sequences - 1;
  EXPECT_GT(replay(again).run.wait.peak, 3);
}

TEST(TraceFit, AHybridIsNotRuledOutByTheServersDefaultSlots) {
  // vLLM's default of 1,024 slots needs as many blocks, and one H100 has under 400.
  const ReplayQuestion question = asking("qwen3.5-27b --engine vllm --gpu h100", burst(3, 100, 10));
  EXPECT_TRUE(fit_trace(question, {}).fits);
  const Replay result = replay(question);
  EXPECT_EQ(result.run.outcomes.finished, 3);
  EXPECT_THAT(result.command, testing::Contains("--max-num-seqs"));
  EXPECT_EQ(replay(asking("--gpu h100 -- vllm serve qwen3.5-27b", burst(3, 100, 10))).starts,
            false);
}

TEST(TraceFit, AUnifiedCacheShrinksUntilJustBeforeRequestsFail) {
  const std::string rows = random_rows(2, 100);
  const TraceFit fit = fit_trace(asking("llama-3.1-8b --gpu h100 -- llama-server -np 2 -kvu", rows),
                                 {.max_wait = 3});
  ASSERT_TRUE(fit.smallest_pool);
  const Replay& smallest = *fit.smallest_pool;
  EXPECT_EQ(smallest.run.outcomes.failed, 0);
  ReplayQuestion again = asking("llama-3.1-8b --gpu h100", rows);
  again.question.command = smallest.command;
  again.pool = smallest.capacity.pool->size.bytes - 64 * kMiB;
  EXPECT_GT(replay(again).run.outcomes.failed, 0);
}

TEST(TraceFit, APagedPoolKeepsToTheLimitsAndATenthLessDoesNot) {
  const std::string rows = random_rows(3, 100);
  const TraceFit fit = fit_trace(asking("llama-3.1-8b --gpu h100", rows),
                                 {.max_wait = 3, .percentile = 100, .max_preemptions = 100});
  ASSERT_TRUE(fit.smallest_pool);
  ReplayQuestion again = asking("llama-3.1-8b --gpu h100", rows);
  again.question.command = fit.smallest_pool->command;
  EXPECT_LE(replay(again).run.wait.peak, 3);
  again.pool = scaled(fit.smallest_pool->capacity.pool->size.bytes, 0.9);
  EXPECT_GT(replay(again).run.wait.peak, 3);
}

TEST(TraceFit, TooSmallACardIsANoWithTheNumberThatWouldDo) {
  const TraceFit fit =
      fit_trace(asking("llama-3.1-8b --engine llama.cpp --gpu rtx4090", burst(32, 4000, 10)));
  EXPECT_FALSE(fit.fits);
  EXPECT_THAT(fit.reason, HasSubstr("wait over 1 s"));
  // 15 GiB of weights and 16 GiB of cache.
  ASSERT_EQ(fit.fewest_cards.size(), 1U);
  EXPECT_EQ(fit.fewest_cards.front().count, 2);
}

TEST(TraceFit, WeightsThatDoNotFitAreTheReasonBeforeTheSpeed) {
  const TraceFit fit = fit_trace(asking("llama-3.1-70b --gpu h100", burst(20, 8000, 10)));
  EXPECT_THAT(fit.reason, HasSubstr("no memory is left"));
}

TEST(TraceFit, SaysWhenNoPoolWillDo) {
  ReplayQuestion question = asking(kKibModel, burst(10, 1000, 10));
  question.max_sequences = 2;
  const TraceFit fit = fit_trace(question);
  EXPECT_FALSE(fit.fits);
  EXPECT_THAT(fit.reason, HasSubstr("with any pool"));
}

TEST(TraceFit, RequestsBeyondTheContextAreNamedAndLeftOut) {
  const TraceFit fit =
      fit_trace(asking(std::string(kKibModel) + "--context 500", "0,90,10\n0,900,10\n"));
  EXPECT_TRUE(fit.fits);
  EXPECT_THAT(note_in(fit.notes, "requests-too-long"), HasSubstr("1 of 2 requests"));
}

}  // namespace deploy_trace_fit_test
}  // namespace kvgauge::replaying
