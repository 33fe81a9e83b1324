#include "engines/serving/state.h"

#include "support/expect.h"

namespace kvgauge::serving {
namespace serving_state_test {

TEST(State, SplitsChannelsAndHeadsAndKeepsSpeculativeInputs) {
  // Qwen3-Next: 16 key heads and 32 value heads of 128, a kernel of 4.
  const Recurrent layer{Recurrent::Kind::DeltaNet, 8192, 4, 32, 128, 128, 16};
  const StateValues state = state_per_rank(layer, 2, 2);
  EXPECT_EQ(state.conv, 4096 * 5);
  EXPECT_EQ(state.matrix, 16 * 128 * 128);
}

TEST(State, EveryRankHoldsACopyOfASingleMambaGroup) {
  // 128 heads of 64, and one group of B and C with 128 values each.
  const Recurrent layer{Recurrent::Kind::Mamba2, 8192 + 256, 4, 128, 64, 128, 1};
  EXPECT_EQ(state_per_rank(layer, 4).conv, (2048 + 256) * 3);
}

}  // namespace serving_state_test
}  // namespace kvgauge::serving
