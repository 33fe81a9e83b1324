#include "speed/step_model.h"

#include <gmock/gmock.h>

#include "kvgauge/error.h"

namespace kvgauge::speed {
namespace speed_step_model_test {

/// One layer with 1 GB of dense weights and 8 GB in 8 experts, of which a token reaches 2, on a
/// card of 1 TB a second that reaches all its peaks and has no fixed costs.
StepModel ideal(const Givens& givens = {}) {
  Model model{.layers = {Layer{.feed_forward = {.experts = 8, .active_experts = 2}}}};
  model.weights.tensors = {
      {.role = Role::Heads, .layer = 0, .format = "bf16", .bytes = Bytes{1'000'000'000}},
      {.role = Role::Expert, .layer = 0, .format = "bf16", .bytes = Bytes{8'000'000'000}},
      {.role = Role::Embedding, .format = "bf16", .bytes = Bytes{5'000'000'000}}};
  Execution execution{.kernels = "vllm"};
  execution.weights = std::make_shared<const Weights>(model.weights);
  execution.stages.push_back({0, 1, true, {0}});
  Hardware hardware;
  hardware.cards.push_back({.id = "ideal", .bandwidth = 1e12});
  StepModel steps = step_model_of(model, execution, hardware, givens).value();
  steps.use(ConstantsTable("vllm\tany\n"));
  return steps;
}

TEST(StepModel, ReadsTheDenseWeightsAndOnlyTheExpertsThatAreReached) {
  EXPECT_NEAR(ideal().step({.answers = 1}).total(), (1 + 2) * 1e-3, 1e-9);
  // A second token reaches a quarter of the six that are left.
  EXPECT_NEAR(ideal().step({.answers = 2}).total(), (1 + 3.5) * 1e-3, 1e-9);
  EXPECT_NEAR(ideal().prompt(1000).total(), (1 + 8) * 1e-3, 1e-9);
}

TEST(StepModel, ACorrectionScalesItsOwnTerm) {
  const auto seconds = [](const Correction& correction) {
    return ideal({.correction = correction}).step({.answers = 1}).total();
  };
  const Factors half{.bandwidth = 0.5};
  EXPECT_NEAR(seconds({.cards = half, .kernels = "vllm", .card_ids = {"ideal"}}), 6e-3, 1e-9);
  EXPECT_NEAR(seconds({.host = half, .kernels = "vllm", .card_ids = {"ideal"}}), 3e-3, 1e-9);
  EXPECT_NEAR(seconds({.cards = half, .kernels = "sglang", .card_ids = {"ideal"}}), 3e-3, 1e-9);
  EXPECT_NEAR(seconds({.cards = half, .kernels = "vllm", .card_ids = {"other"}}), 3e-3, 1e-9);
}

TEST(SpeedConstants, AClassChangesSomeOfThoseForAny) {
  const ConstantsTable table("# A comment.\nx\tany\tstep=2\tlayer=3\nx\tapple\tlayer=5\n");
  EXPECT_EQ(table.find("x", "apple")->step, 2);
  EXPECT_EQ(table.find("x", "apple")->layer, 5);
  EXPECT_EQ(table.find("x", "intel")->layer, 3);
  EXPECT_EQ(table.find("y", "apple"), nullptr);
  EXPECT_THROW(ConstantsTable("x\tany\tlayers=3\n"), InputError);
}

}  // namespace speed_step_model_test
}  // namespace kvgauge::speed
