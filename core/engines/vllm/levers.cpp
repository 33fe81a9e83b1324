#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "engines/vllm/arguments.h"
#include "engines/vllm/engine.h"
#include "engines/vllm/pool.h"
#include "message/message.h"

namespace kvgauge::vllm {
namespace {

using enum Change::Cost;

struct Subject {
  const Job& job;
  const Plan& plan;
  const Settings& settings;
  const std::optional<Pools>& pools;

  Change change(std::string summary, const Flags& flags, Change::Cost cost,
                std::string price) const {
    Job changed = job;
    changed.command = flags.command();
    changed.options = {};
    return {std::move(summary), cost, std::move(price), std::move(changed)};
  }
  Change with(std::string_view flag, const std::string& value, Change::Cost cost = None,
              std::string price = {}) const {
    return change(fmt::format("{} {}", flag, value), typed_flags(*job.command).set(flag, value),
                  cost, std::move(price));
  }
  Change with_switch(std::string_view flag, Change::Cost cost, std::string price) const {
    return change(std::string(flag), typed_flags(*job.command).set_toggle(flag, true), cost,
                  std::move(price));
  }
};

/// Raises the utilisation up to what is free at start-up. A share above that fails, so it is
/// lowered.
Lever utilization(const Subject& subject) {
  constexpr std::string_view kFlag = "--gpu-memory-utilization";
  const Memory& memory = subject.settings.memory;
  Count most = 97;
  for (const Worker& worker : subject.plan.workers) {
    if (!worker.free_at_start) return {};
    const Bytes whole = subject.job.hardware.cards[worker.device].usable.bytes;
    most =
        std::min(most, (worker.free_at_start->low * 100).count / std::max<Count>(1, whole.count));
  }
  const auto share = [](Count percent) { return static_cast<double>(percent) / 100; };
  const auto at = [&](Count percent) {
    return subject.with(kFlag, fmt::format("{}", share(percent)));
  };
  if (memory.extensible) {
    if (memory.utilization >= 1) return {};
    return {subject.with(kFlag, "1", Change::Cost::None,
                         say("the pool takes what is free, less a margin, as it does by default "
                             "in this release"))};
  }
  if (most < 1) return {};
  if (memory.utilization > share(most)) return {at(most)};
  Lever lever;
  if (memory.utilization < 0.95 && most > 95) lever.push_back(at(95));
  if (memory.utilization < share(most)) lever.push_back(at(most));
  return lever;
}

/// Just what the load, or one full-length sequence, takes.
Lever fixed_pool(const Subject& subject) {
  const Settings& settings = subject.settings;
  if ((!settings.memory.pool && !settings.memory.blocks) || subject.job.model->encoder) return {};
  Count blocks = blocks_for(subject.plan.layout, settings.batching.length, settings);
  if (subject.job.load) {
    blocks = std::max(
        blocks, blocks_for(subject.plan, busiest_share(*subject.job.load, settings.ranks.data)));
  }
  if (settings.memory.blocks)
    return {subject.with("--num-gpu-blocks-override", std::to_string(blocks + 1))};
  const Bytes block = std::ranges::max_element(subject.plan.workers, {}, &Worker::block)->block;
  const Count mebibytes = ceil_div((block * (blocks + 1)).count, kMiB.count);
  return {subject.with("--kv-cache-memory-bytes", fmt::format("{}M", mebibytes))};
}

Lever length(const Subject& subject) {
  const std::optional<Load>& load = subject.job.load;
  if (!load || longest_in(*load) >= subject.settings.batching.length) return {};
  return {subject.with("--max-model-len", std::to_string(longest_in(*load).count))};
}

/// The sampler's peak and the graphs grow with the slots.
Lever slots(const Subject& subject) {
  const Settings& settings = subject.settings;
  const Count least = settings.batching.active.value_or(1);
  if (const std::optional<Load>& load = subject.job.load) {
    const Count needed = std::max(least, ceil_div(sequences_in(*load), settings.ranks.data));
    if (needed >= settings.batching.sequences) return {};
    return {subject.with("--max-num-seqs", std::to_string(needed))};
  }
  Lever lever;
  for (const Count fewer : {256, 64, 16, 4}) {
    if (fewer >= settings.batching.sequences || fewer < least) continue;
    lever.push_back(subject.with("--max-num-seqs", std::to_string(fewer), Speed,
                                 say("at most {fewer} requests run at once", fewer)));
  }
  return lever;
}

Lever batch(const Subject& subject) {
  const Settings& settings = subject.settings;
  const Count least = std::max(settings.batching.sequences,
                               settings.memory.towers ? settings.exceptions.least_batch : 0);
  Lever lever;
  for (const Count fewer : {4096, 2048, 1024, 512}) {
    // A state is cached at the end of a block, so a batch must hold a whole one.
    if (fewer >= settings.batching.tokens || fewer < std::max(least, subject.plan.block_size))
      continue;
    lever.push_back(subject.with("--max-num-batched-tokens", std::to_string(fewer), Speed,
                                 say("long prompts take more steps")));
  }
  return lever;
}

Lever eager(const Subject& subject) {
  if (subject.settings.memory.graphs == 0) return {};
  return {subject.with_switch("--enforce-eager", Speed,
                              say("without CUDA graphs, each token takes longer"))};
}

Lever text_only(const Subject& subject) {
  if (!subject.settings.memory.towers || subject.settings.exceptions.reads_audio) return {};
  Change change = subject.with("--limit-mm-per-prompt", R"({"image":0,"video":0,"audio":0})",
                               Quality, say("the server takes text only"));
  change.kind = Change::Kind::TowerOffCards;
  return {change};
}

Lever context_parallel(const Subject& subject) {
  const Ranks& ranks = subject.settings.ranks;
  Lever lever;
  for (Count more = ranks.context + 1; more <= ranks.tensor; ++more) {
    if (obstacle_to_context(*subject.job.model, ranks.tensor, more)) continue;
    lever.push_back(subject.with("--decode-context-parallel-size", std::to_string(more), Speed,
                                 say("the ranks exchange more for each token")));
  }
  return lever;
}

Lever small_cache(const Subject& subject) {
  if (subject.settings.formats.cache.key_bits < 16 || subject.job.model->encoder) return {};
  return {subject.with("--kv-cache-dtype", "fp8", Quality,
                       say("an 8-bit cache can change answers slightly"))};
}

Lever small_weights(const Subject& subject) {
  const Weights& weights = *subject.plan.weights;
  const std::optional<NumberFormat> format = find_format(weights.format);
  // Below Ampere, vLLM has no kernel for fp8 weights.
  if (!subject.settings.card || !format || bits_per_value(*format) < 16 ||
      generation_of(subject.settings) < 8)
    return {};
  return {subject.with("--quantization", "fp8", Quality,
                       say("8-bit weights can change answers slightly"))};
}

Lever offload(const Subject& subject) {
  const Plan& plan = subject.plan;
  if (!subject.settings.card || subject.settings.card->shared) return {};
  const Worker& worker = plan.workers[subject.pools ? subject.pools->tightest : 0];
  const Count most = (worker.lines.weights.bytes + worker.offloaded).count / kGiB.count;
  Lever lever;
  for (Count size = worker.offloaded.count / kGiB.count + 1; size <= most; size += 1 + size / 8) {
    const Bytes moved = serving::offloaded_per_token(*subject.job.model, *plan.weights,
                                                     kGiB * size * std::ssize(plan.workers));
    lever.push_back(
        subject.with("--cpu-offload-gb", std::to_string(size), Speed,
                     say("{moved} moves from the host for each token", readable(moved))));
  }
  return lever;
}

}  // namespace

std::vector<Lever> levers_of(const Job& job) {
  const Plan plan = plan_of(job);
  const std::optional<Pools> pools = pools_of(plan, &Figure::bytes);
  std::vector<Lever> all;
  for (const auto make : {length, slots, utilization, fixed_pool, batch, eager, context_parallel,
                          small_cache, text_only, small_weights, offload}) {
    if (Lever lever = make({job, plan, plan.settings, pools}); !lever.empty())
      all.push_back(std::move(lever));
  }
  return all;
}

}  // namespace kvgauge::vllm
