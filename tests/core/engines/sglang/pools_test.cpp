#include "engines/sglang/pools.h"

#include "core/engines/sglang/jobs.h"

namespace kvgauge::sglang {
namespace sglang_pools_test {

// Numbers without a working are what SGLang 1.0.1's own configurator makes of 20 GiB.
Pools pools_of(const Job& job, Bytes budget = kGiB * 20) {
  const Settings settings = settings_of(job);
  return pools_from(budget, cells_of(*job.model, settings), settings);
}

TEST(SglangPools, TokensAreTheBudgetOverOneTokensBytesInWholePages) {
  EXPECT_EQ(pools_of(job_for("qwen3-8b", "h100")).tokens, 145'635);
  EXPECT_EQ(pools_of(job_for("qwen3-8b", "b200")).tokens, 145'600);
  EXPECT_EQ(pools_of(job_for("qwen3-8b", "h100", "--max-total-tokens 32k")).tokens, 32'000);
}

TEST(SglangPools, RequestsFollowThePoolBetween2048And4096) {
  EXPECT_EQ(pools_of(job_for("qwen3-8b", "h100")).requests, 2048);
  EXPECT_EQ(pools_of(job_for("qwen3-30b-a3b", "h100")).requests, 2730);
  EXPECT_EQ(pools_of(job_for("qwen3-8b", "h100", "--context-length 1Ki")).requests, 4096);
}

TEST(SglangPools, TheWindowPoolIsAShareOfTheFullOne) {
  const Pools pools = pools_of(job_for("gpt-oss-20b", "h100"));
  EXPECT_EQ(pools.tokens, 485'451);
  EXPECT_EQ(pools.window_tokens, 388'360);
}

TEST(SglangPools, Gemma3HasAWindowPoolFrom1Point0ExceptOnFa3) {
  EXPECT_EQ(pools_of(job_for("gemma-3-27b", "rtx4090")).window_tokens, 40'642);
  EXPECT_EQ(pools_of(job_for("gemma-3-27b", "h100")).tokens, 42'281);
  EXPECT_EQ(pools_of(job_for("gemma-3-27b", "rtx4090", "", "0.5.23")).tokens, 42'281);
}

TEST(SglangPools, WithoutAPrefixCacheTheWindowPoolJustHoldsTheRequests) {
  const Job job = job_for("gpt-oss-20b", "h100", "--disable-radix-cache --max-running-requests 10");
  // 10 x (127 in the window + 128 until eviction + 2) + 2 chunks of 8,192 + 1 page
  EXPECT_EQ(pools_of(job).window_tokens, 18'955);
}

TEST(SglangPools, StatesTakeNineNineteenthsAndFiveSlotsARequest) {
  const Pools pools = pools_of(job_for("qwen3.5-27b", "h100"));
  EXPECT_EQ(pools.slots, 65);
  EXPECT_EQ(pools.requests, 13);
  EXPECT_EQ(pools.tokens, 172'646);
  EXPECT_EQ(pools_of(job_for("qwen3.5-27b", "h100", "--disable-radix-cache")).requests, 65);
}

TEST(SglangPools, LatentsAreNotSplitAndOnlyWorkingIndexersCount) {
  EXPECT_EQ(pools_of(job_for("deepseek-v3", "h200:8", "--tp 8")).tokens, 305'595);
  EXPECT_EQ(pools_of(job_for("glm-5.2", "h100")).tokens, 231'808);
  EXPECT_EQ(pools_of(job_for("glm-5.2", "b200")).tokens, 450'176);
  // Older releases keep an indexer in all 78 layers, as GLM-5 has.
  EXPECT_EQ(pools_of(job_for("glm-5.2", "h100", "", "0.5.15")).tokens, 214'400);
}

TEST(SglangPools, ADraftLayerCostsAsMuchAsOneOfTheModels) {
  // 20 GiB / (62 layers x 576 values x 2 bytes)
  const Pools pools = pools_of(job_for("deepseek-v3", "h200", "--speculative-algorithm EAGLE"));
  EXPECT_EQ(pools.tokens, 300'666);
  EXPECT_EQ(pools.requests, 48);
}

TEST(SglangPools, TheDraftLayerOfQwen35IsLeftOutOfTheBudget) {
  Job job =
      job_for("qwen3.5-27b", "h100", "--speculative-algorithm NEXTN --max-mamba-cache-size 5");
  Model model = *job.model;
  model.draft_layers = {model.layers.back()};
  job.model = std::make_shared<Model>(model);
  const Settings settings = settings_of(job);
  const Cells cells = cells_of(*job.model, settings);

  // 4 KV heads x 512 x 2 bytes, in each of 16 layers and the draft's one
  EXPECT_EQ(cells.in(PoolKind::Tokens, 0), Bytes{4096} * 16);
  EXPECT_EQ(cells.in(PoolKind::Unbudgeted, 0), Bytes{4096});
}

TEST(SglangPools, TheStageWithTheMostLayersSetsTheTokens) {
  // 36 layers in 5 stages: the last has 8. 20 GiB / (8 x 8 heads x 256 x 2 bytes)
  EXPECT_EQ(pools_of(job_for("qwen3-8b", "h100:5", "--pp-size 5")).tokens, 655'360);
}

TEST(SglangPools, ALoadIsDealtOutOverTheSchedulers) {
  const Settings settings = settings_of(job_for("qwen3-8b", "", "--dp 2 --page-size 16"));
  const Pools need = pools_for({.groups = {{3, Positions{100}}, {2, Positions{1000}}}}, settings);

  EXPECT_EQ(need.requests, 3);
  EXPECT_EQ(need.tokens, 1008 + 2 * 112 + 16);
}

}  // namespace sglang_pools_test
}  // namespace kvgauge::sglang
