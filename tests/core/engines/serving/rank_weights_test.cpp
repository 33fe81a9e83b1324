#include "engines/serving/rank_weights.h"

#include "core/engines/serving/layers.h"
#include "support/expect.h"

namespace kvgauge::serving {
namespace serving_rank_weights_test {

Bytes held(Role role, std::optional<Count> layer, const Shard& shard, bool tied = false) {
  const Weights weights{.tensors = {{.role = role, .layer = layer, .bytes = Bytes{800}}},
                        .tied = tied};
  return weights_on_rank(model_with_heads(32, 2), weights, shard);
}

TEST(RankWeights, KeyAndValueProjectionsSplitNoFinerThanAHead) {
  const Shard shard = shard_of({0, 10}, 8);
  EXPECT_EQ(held(Role::Heads, 0, shard), Bytes{100});
  EXPECT_EQ(held(Role::KeyValue, 0, shard), Bytes{400});
  EXPECT_EQ(held(Role::Replicated, 0, shard), Bytes{800});
}

TEST(RankWeights, AStageHoldsItsOwnLayersAndTheLastCopiesATiedEmbedding) {
  const Shard last = shard_of({5, 10, false, true}, 1);
  EXPECT_EQ(held(Role::FeedForward, 4, last), Bytes{});
  EXPECT_EQ(held(Role::FeedForward, 5, last), Bytes{800});
  EXPECT_EQ(held(Role::Embedding, std::nullopt, last), Bytes{});
  EXPECT_EQ(held(Role::Embedding, std::nullopt, last, true), Bytes{800});
}

TEST(RankWeights, DraftLayersCountOnlyWhenLoaded) {
  Shard shard = shard_of({0, 10}, 2);
  EXPECT_EQ(held(Role::Draft, 10, shard), Bytes{});
  shard.draft_layers = true;
  EXPECT_EQ(held(Role::Draft, 10, shard), Bytes{400});
}

}  // namespace serving_rank_weights_test
}  // namespace kvgauge::serving
