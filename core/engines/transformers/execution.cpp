#include "engines/transformers/execution.h"

#include <algorithm>
#include <utility>

namespace kvgauge::transformers {
namespace {

std::vector<Execution::Stage> stages_of(const Generation& generation) {
  const Placement& placement = generation.placement;
  const Count layers = std::ssize(placement.layers);
  std::vector<Execution::Stage> stages;
  Site last = 0;
  for (Count layer = 0; layer <= layers; ++layer) {
    const Site site = layer < layers ? placement.layers[layer] : placement.output;
    if (stages.empty() || site != last) {
      Execution::Stage& stage = stages.emplace_back();
      stage.first = layer;
      if (site != generation.host()) stage.cards = {site};
      stage.cache_on_host = generation.settings.offloaded ? 1 : 0;
    }
    stages.back().end = std::min(layer + 1, layers);
    stages.back().closes = layer == layers;
    last = site;
  }
  return stages;
}

}  // namespace

Execution execution_of(const Generation& generation, Weights weights) {
  const Settings& settings = generation.settings;
  const Placement& placement = generation.placement;
  Execution execution{.kernels = "transformers",
                      // A quantised cache is expanded again for every step.
                      .cache_bits = bits_per_value(settings.dtype),
                      .step_tokens = settings.prefill_chunk.value_or(Positions{}).count,
                      .prompts = Execution::Prompts::Together,
                      .eager = true,
                      .flash_attention = settings.attention != Settings::Attention::Eager,
                      .expands_latents = true};
  execution.repeats_heads = !execution.flash_attention || !settings.has(Feature::SharesHeads);
  execution.weights = std::make_shared<const Weights>(std::move(weights));
  execution.stages = stages_of(generation);
  for (Execution::Stage& stage : execution.stages) {
    if (placement.streamed == Bytes{} || stage.cards != std::vector{placement.streamed_to})
      continue;
    const Bytes all = placement.streamed + placement.weights[placement.streamed_to];
    stage.dense_on_host = stage.experts_on_host =
        static_cast<double>(placement.streamed.count) / static_cast<double>(all.count);
  }
  return execution;
}

}  // namespace kvgauge::transformers
