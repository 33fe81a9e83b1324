#include "engines/vllm/pool.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "engines/serving/launch.h"
#include "message/message.h"
#include "model/figure.h"

namespace kvgauge::vllm {
namespace {

/// vLLM finds that its trial step misses up to this much of what it takes.
constexpr Bytes kUnprofiled = 150 * kMiB;

Ruling no(std::string reason) { return {.yes = false, .reason = std::move(reason)}; }

std::optional<Bytes> profiled_room(const Worker& worker, const Memory& memory, End end) {
  if (memory.pool) return memory.pool;
  if (!worker.available) return std::nullopt;
  return std::max(Bytes{}, *worker.available.*end);
}

std::optional<Bytes> room_of(const Worker& worker, const Memory& memory, End end) {
  return memory.blocks ? worker.block * *memory.blocks : profiled_room(worker, memory, end);
}

/// What this release's start-up check takes one request to need on a worker.
Bytes checked_need(const Plan& plan, const Worker& worker, Positions length) {
  const Settings& settings = plan.settings;
  const Rules& rules = settings.rules;
  const Layout& layout = plan.layout;
  const Bytes block = rules.checks_whole_model ? bytes_per_block(layout, {}) : worker.block;
  if (rules.check == StartCheck::AllGroups) return block * blocks_for(layout, length, settings);
  if (rules.check == StartCheck::FirstGroup)
    return block * blocks_for(layout.pages.front(), length, settings);
  Bytes sum;
  for (const Group& group : layout.groups) {
    for (const Slot& slot : group) {
      if (!on_stage(slot, settings.ranks.stages[worker.stage])) continue;
      const Page& page = layout.pages[slot.page];
      sum += page.bytes * blocks_for(page, length, settings);
    }
  }
  return sum;
}

Bytes checked_room(const Plan& plan, const Worker& worker, End end) {
  const Rules& rules = plan.settings.rules;
  const Memory& memory = plan.settings.memory;
  const std::optional<Bytes> profiled = profiled_room(worker, memory, end);
  const Bytes room = profiled && !rules.checks_override ? *profiled : *room_of(worker, memory, end);
  return std::max(Bytes{}, rules.checks_null_block ? room - worker.block : room);
}

/// The longest length up to `most` that passes the check; 0 if none does.
Positions longest_on(const Plan& plan, const Worker& worker, Positions most, End end) {
  const Bytes room = checked_room(plan, worker, end);
  if (checked_need(plan, worker, most) <= room) return most;
  Count fits = 0;
  for (Count fails = most.count; fails - fits > 1;) {
    const Count middle = fits + (fails - fits) / 2;
    (checked_need(plan, worker, Positions{middle}) <= room ? fits : fails) = middle;
  }
  return Positions{fits};
}

Ruling too_small(const Plan& plan, const Worker& worker, const Pools& pools, End end) {
  const Bytes room = checked_room(plan, worker, end);
  if (room == Bytes{} && worker.budget) {
    const Bytes taken = *worker.budget - *worker.available.*end;
    return no(
        say("no memory is left for cache blocks: the weights and the working memory take {taken} "
            "of the {budget} that vLLM may use",
            readable(taken), readable(std::max(Bytes{}, *worker.budget))));
  }
  const Bytes need = checked_need(plan, worker, pools.length);
  const auto told_apart = [&](Bytes bytes) {
    return readable(need) == readable(room) ? counted(bytes.count, "byte") : readable(bytes);
  };
  return no(
      say("one sequence of {positions} needs {size} of cache, and {room} is available; "
          "{advice}",
          counted(pools.length.count, "position"), told_apart(need), told_apart(room),
          pools.longest > Positions{}
              ? say("--max-model-len {longest} would start", pools.longest.count)
              : say("no length would start")));
}

/// vLLM checks that its budget is free. The pool is then allocated while the trial step's peak is
/// not.
Ruling ruling_on_budget(const Worker& worker, const Memory& memory, End end) {
  const Bytes free = std::max(Bytes{}, *worker.free_at_start.*end);
  if (free < *worker.budget) {
    return no(
        say("{free} is free at start-up, less than the {budget} that --gpu-memory-utilization "
            "{utilization} asks for",
            readable(free), readable(*worker.budget), memory.utilization));
  }
  const Bytes peak = worker.lines.scratch.bytes + worker.lines.outputs.bytes;
  if (memory.pool || memory.blocks || free + peak >= *worker.budget + kUnprofiled) return {};
  return no(
      say("--gpu-memory-utilization {utilization} asks for nearly all of the {free} that is "
          "free, so allocating the pool runs out of memory; lower it by 0.01",
          memory.utilization, readable(free)));
}

/// What stops vLLM before it looks at the pool's size.
Ruling ruling_on_cards(const Plan& plan, End end) {
  const Settings& settings = plan.settings;
  if (plan.unusable_cards) return *plan.unusable_cards;
  if (settings.formats.dtype == kBf16 && generation_of(settings) < 8) {
    return no(say("{name} has no bf16; use --dtype float16", settings.card->name));
  }
  const bool sparse = std::ranges::count(plan.layout.pages, say("indexer"), &Page::kind) > 0;
  if (sparse && generation_of(settings) < 9) {
    return no(say("vLLM has no kernel for sparse attention on the {name}; use an H100 or newer",
                  settings.card->name));
  }
  for (const Worker& worker : plan.workers) {
    if (worker.free_while_loading && *worker.free_while_loading.*end < Bytes{} &&
        *worker.available.*end > Bytes{}) {
      return no(
          say("the card is {size} short while the draft layers load, since they have an embedding "
              "and an output layer of their own until then",
              readable(Bytes{} - *worker.free_while_loading.*end)));
    }
    if (settings.memory.extensible || !worker.budget) continue;
    if (Ruling ruling = ruling_on_budget(worker, settings.memory, end); !ruling.yes) return ruling;
  }
  return {};
}

/// Graphs of a decode step are captured for every slot, each with a state block of its own.
Count blocks_for_slots(const Plan& plan) {
  const Settings& settings = plan.settings;
  const bool has_state =
      std::ranges::count(plan.layout.pages, Page::Keeps::State, &Page::keeps) > 0;
  const bool needed =
      has_state && settings.rules.needs_state_block_per_slot && settings.memory.graphs > 0;
  return needed ? settings.batching.sequences : 0;
}

Ruling ruling_on_slots(const Plan& plan, Count blocks) {
  if (blocks_for_slots(plan) <= blocks) return {};
  return no(say(
      "with recurrent layers, vLLM needs a block for each of the {sequences} that --max-num-seqs "
      "allows, and the pool has {blocks}; lower that flag to {most} or less",
      counted(blocks_for_slots(plan), "sequence"), grouped(blocks), blocks));
}

}  // namespace

Plan plan_of(const Job& job) {
  Plan plan{.settings = settings_of(job)};
  Settings& settings = plan.settings;
  Pages pages = pages_of(*job.model, settings);
  settings.evidence = weakest(settings.evidence, pages.evidence);
  settings.notes.insert(settings.notes.end(), pages.notes.begin(), pages.notes.end());
  plan.block_size = pages.block_size;
  plan.layout = layout_of(std::move(pages.pages), settings);
  plan.weights = loaded_weights(job.model, settings.formats);
  plan.unusable_cards =
      serving::unusable_cards(job, settings.ranks.devices, settings.rules.least_capability,
                              fmt::format("vLLM {}", to_string(settings.rules.release)));
  plan.workers = workers_of(job, *plan.weights, plan.layout, settings);
  plan.shared = shared_prefix_of(job, plan);
  return plan;
}

std::optional<Pools> pools_of(const Plan& plan, End end) {
  const Settings& settings = plan.settings;
  if (!room_of(plan.workers.front(), settings.memory, end)) return std::nullopt;
  constexpr Count kUnbounded = std::numeric_limits<Count>::max();
  Pools pools{.blocks = std::vector<Count>(settings.ranks.data, kUnbounded),
              .length = settings.batching.length,
              .longest = settings.batching.length};
  Count fewest = kUnbounded;
  const Worker* shortest = nullptr;
  for (std::size_t i = 0; i < plan.workers.size(); ++i) {
    const Worker& worker = plan.workers[i];
    if (worker.block == Bytes{}) continue;
    const Bytes room = *room_of(worker, settings.memory, end);
    const Count blocks = room.count / worker.block.count;
    pools.blocks[worker.replica] = std::min(pools.blocks[worker.replica], blocks);
    if (blocks < fewest) std::tie(fewest, pools.tightest, pools.room) = std::tuple(blocks, i, room);
    if (const Positions longest = longest_on(plan, worker, pools.longest, end);
        longest < pools.longest) {
      pools.longest = longest;
      shortest = &worker;
    }
  }
  if (settings.batching.fit_length && pools.longest > Positions{}) pools.length = pools.longest;

  pools.starts = ruling_on_cards(plan, end);
  if (pools.starts.yes && shortest != nullptr && pools.longest < pools.length) {
    pools.starts = too_small(plan, *shortest, pools, end);
  }
  if (pools.starts.yes) pools.starts = ruling_on_slots(plan, fewest);
  return pools;
}

Count least_blocks(const Plan& plan) {
  const Batching& batching = plan.settings.batching;
  const Positions length = batching.fit_length ? Positions{1} : batching.length;
  return std::max(blocks_for(plan.layout, length, plan.settings) + 1, blocks_for_slots(plan));
}

Count blocks_to_share(const Plan& plan, const Pools& pools) {
  const Count blocks = std::ranges::min(pools.blocks);
  const auto free =
      static_cast<Count>(plan.settings.batching.watermark * static_cast<double>(blocks));
  return std::max<Count>(0, blocks - 1 - free);
}

std::vector<Sequences> busiest_share(const Load& load, Count replicas) {
  std::vector<Sequences> share = load.groups;
  std::ranges::stable_sort(share, std::ranges::greater(), &Sequences::length);
  Count dealt = 0;
  for (Sequences& alike : share) {
    const Count before = ceil_div(dealt, replicas);
    dealt += alike.count;
    alike.count = ceil_div(dealt, replicas) - before;
  }
  return share;
}

Count blocks_for(const Plan& plan, const std::vector<Sequences>& sequences) {
  Quantity<struct BlockUnit> sum;
  for (const Sequences& alike : sequences) {
    sum += {product({alike.count, blocks_for(plan.layout, alike.length, plan.settings)})};
  }
  for (const Group& group : plan.layout.groups) {
    sum -= {blocks_saved(plan.layout.pages[group.front().page], sequences, plan)};
  }
  return sum.count;
}

Ruling ruling_on(const Load& load, const Plan& plan, const std::optional<Pools>& pools) {
  const Settings& settings = plan.settings;
  const Count replicas = settings.ranks.data;
  const Positions length = pools ? pools->length : settings.batching.length;
  if (longest_in(load) > length) {
    return no(say("a sequence of {positions} is longer than --max-model-len {length}",
                  counted(longest_in(load).count, "position"), length.count));
  }
  if (load.images > 0 && !settings.memory.towers) {
    return no(say("the load has images, and the command's flags turn them off"));
  }
  const Count at_once = ceil_div(sequences_in(load), replicas);
  if (at_once > settings.batching.running()) {
    return no(say("{flag} {running} runs fewer than the load's {sequences} at once",
                  settings.batching.active ? "--max-num-active-seqs" : "--max-num-seqs",
                  settings.batching.running(), counted(sequences_in(load), "sequence")));
  }
  if (plan.layout.pages.empty()) {
    Positions tokens;
    for (const Sequences& group : busiest_share(load, replicas))
      tokens += group.length * group.count;
    if (tokens.count > settings.batching.tokens) {
      return no(
          say("an encoder reads one batch at once, and the load's {tokens} are more than "
              "--max-num-batched-tokens {batch}",
              counted(tokens.count, "token"), settings.batching.tokens));
    }
  }
  if (!pools) return {};
  const Count needed = blocks_for(plan, busiest_share(load, replicas));
  const Count usable = std::max<Count>(0, std::ranges::min(pools->blocks) - 1);
  const Count shared = blocks_to_share(plan, *pools);
  if (needed <= (at_once > 1 ? shared : usable)) return {};
  if (needed <= usable) {
    return no(
        say("the load needs {blocks} and --watermark {watermark} admits requests into {shared}",
            counted(needed, "block"), settings.batching.watermark, grouped(shared)));
  }
  const Bytes block = plan.workers[pools->tightest].block;
  return no(
      say("the load needs {blocks} ({needed}) and the pool has {usable} ({usable_size}), so "
          "requests would wait or be preempted",
          counted(needed, "block"), readable(block * needed), grouped(usable),
          readable(block * usable)));
}

}  // namespace kvgauge::vllm
