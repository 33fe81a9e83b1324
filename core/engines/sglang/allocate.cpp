#include "engines/sglang/allocate.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "engines/serving/rank_weights.h"
#include "engines/sglang/engine.h"
#include "engines/sglang/execution.h"
#include "engines/sglang/notes.h"
#include "engines/sglang/offload.h"
#include "engines/sglang/overhead.h"
#include "engines/sglang/start.h"
#include "message/message.h"
#include "model/figure.h"

namespace kvgauge::sglang {
namespace {

Count layers_in(const CellGroup& group) {
  return std::reduce(group.layers.begin(), group.layers.end());
}

std::vector<CacheGroup> groups_of(const Start& start) {
  const Settings& settings = start.settings;
  const Count ranks = settings.ranks.tensor * settings.ranks.data;
  std::vector<CacheGroup> groups;
  for (const CellGroup& group : start.cells.groups) {
    const Count layers = layers_in(group);
    const Count rows = rows_of(start.pools, group.pool, settings);
    const std::string working =
        fmt::format("{} x {} x {}", counted(layers, "layer"), counted(group.each.count, "byte"),
                    holds_state(group.pool) ? counted(rows, "slot") : counted(rows, "token"));
    groups.push_back({group.kind, layers, group.each * layers * rows * ranks,
                      ranks > 1 ? say("{product} x {ranks} ranks", working, ranks) : working});
  }
  return groups;
}

/// Over the ranks that serve a sequence, copies included.
Bytes bytes_for(const Start& start, Positions length) {
  Bytes sum;
  for (const CellGroup& group : start.cells.groups) {
    if (holds_state(group.pool)) continue;
    sum += group.each * layers_in(group) * std::min(length, group.limit.value_or(length)).count;
  }
  return sum * start.settings.ranks.attention();
}

Sequences capacity_of(const Start& start) {
  const Settings& settings = start.settings;
  if (!start.starts || fault_in(start.pools, settings)) return {1, settings.batching.context};
  const Positions length = std::max(Positions{1}, longest_held(start.pools, settings));
  const auto each = static_cast<Count>(sequences_held(start.pools, length, settings));
  return {std::max<Count>(1, product({each, settings.ranks.schedulers()})), length};
}

/// Says which pool is too small for the load, if any is.
std::optional<std::string> shortfall(const Pools& pools, const Pools& need,
                                     const Settings& settings) {
  const auto lack = [&](const std::string& needed, Count room) {
    return settings.ranks.schedulers() > 1
               ? say("the load needs {needed} on each scheduler, and there is room for {room}",
                     needed, grouped(room))
               : say("the load needs {needed}, and there is room for {room}", needed,
                     grouped(room));
  };
  if (need.tokens > pools.tokens) return lack(counted(need.tokens, "token"), pools.tokens);
  if (need.window_tokens > pools.window_tokens) {
    return lack(counted(need.window_tokens, "window token"), pools.window_tokens);
  }
  if (need.slots > pools.slots) return lack(counted(need.slots, "state slot"), pools.slots);
  if (need.requests > pools.requests) {
    return lack(counted(need.requests, "running request"), pools.requests);
  }
  return std::nullopt;
}

std::optional<Ruling> ruling_on_load(const Load& load, const Start& start) {
  const Settings& settings = start.settings;
  if (longest_in(load) > settings.batching.context) {
    return Ruling{
        false, false,
        say("a sequence of {positions} is beyond the context length, {context}",
            counted(longest_in(load).count, "position"), grouped(settings.batching.context.count))};
  }
  if (load.images > 0 && !settings.towers.served) {
    return Ruling{false, false,
                  say("the load has images, and with these flags SGLang serves this model as text; "
                      "add --enable-multimodal")};
  }
  const Pools need = pools_for(load, settings);
  if (const auto lack = shortfall(start.pools, need, settings)) {
    return Ruling{false, !shortfall(start.most, need, settings), *lack};
  }
  if (!start.starts) return std::nullopt;
  return Ruling{true, shortfall(start.fewest, need, settings).has_value()};
}

/// SGLang starts with any pool, and limits its requests to that. This is its ordinary way with a
/// model's own length, but breaks the promise of a length that the command states.
std::optional<Ruling> ruling_on_context(const Start& start) {
  const Settings& settings = start.settings;
  if (!start.starts || !start.starts->yes || !settings.batching.is_context_given) {
    return std::nullopt;
  }
  // A page of the pool is never used, also where `--max-total-tokens` equals the context.
  const auto holds = [&](const Pools& pools) {
    return longest_held(pools, settings).count + settings.paging.page >=
           settings.batching.context.count;
  };
  if (holds(start.pools)) return Ruling{true, !holds(start.fewest)};
  return Ruling{false, holds(start.most),
                say("--context-length is {context}, and the pool holds no request beyond about "
                    "{tokens}",
                    grouped(settings.batching.context.count),
                    counted(longest_held(start.pools, settings).count, "token"))};
}

/// What one rank of the stage would need beyond its pools to hold the load.
Bytes load_lacks(const Load& load, const Start& start, std::size_t stage) {
  const Settings& settings = start.settings;
  const Pools need = pools_for(load, settings);
  Bytes lacks;
  for (const PoolKind kind :
       {PoolKind::Tokens, PoolKind::Windows, PoolKind::States, PoolKind::Drafts}) {
    const Count rows = rows_of(need, kind, settings) - rows_of(start.pools, kind, settings);
    lacks += start.cells.in(kind, stage) * std::max<Count>(0, rows);
  }
  return lacks;
}

void place(const Job& job, const Start& start, Allocation& allocation) {
  const Settings& settings = start.settings;
  const std::vector<std::size_t>& devices = settings.ranks.devices;
  allocation.devices.resize(std::max(devices.size(), job.hardware.cards.size()));
  allocation.reserved.resize(allocation.devices.size());
  allocation.load_lacks.resize(allocation.devices.size());
  for (std::size_t rank = 0; rank < devices.size(); ++rank) {
    const std::size_t stage = stage_of(rank, settings.ranks);
    allocation.reserved[devices[rank]] = reserved_on(job, start, stage);
    if (job.load) allocation.load_lacks[devices[rank]] = load_lacks(*job.load, start, stage);
    Lines& lines = allocation.devices[devices[rank]];
    lines = start.stages[stage];
    lines.kv.basis =
        fmt::format("{}; {}", settings.formats.cache.name, counted(start.pools.tokens, "token"));
    lines.state.basis =
        fmt::format("{}; {}", settings.formats.state.name, counted(start.pools.slots, "slot"));
  }
  allocation.host.runtime = host_runtime(std::ssize(devices));
  if (settings.exceptions.ngrams_on_host) {
    const Weights& weights = job.model->weights;
    allocation.host.weights += share_of(weights, serving::ngram_tables(weights));
  }
}

Count parameters_loaded(const Model& model, const Settings& settings) {
  const bool own_draft = settings.speculation.layers > 0 && !settings.speculation.draft;
  Count parameters = parameters_of(model.weights);
  for (const Tensor& tensor : model.weights.tensors) {
    if (tensor.role == Role::Draft && own_draft) parameters += tensor.parameters;
    if (tensor.role == Role::Tower && !settings.towers.loaded) parameters -= tensor.parameters;
  }
  return parameters;
}

}  // namespace

Pool pool_of(const Start& start) {
  const Settings& settings = start.settings;
  const Lines fullest = std::ranges::max(
      start.stages, {}, [](const Lines& lines) { return lines.kv.bytes + lines.state.bytes; });
  const Count page = settings.paging.page;
  const bool capped =
      settings.paging.most_tokens && start.pools.tokens + page > *settings.paging.most_tokens;
  return {.size = start.budget && !capped ? *start.budget : fullest.kv + fullest.state,
          .blocks = start.pools.tokens / page + 1,
          .block_size = Positions{page},
          .sequences = sequences_held(start.pools, settings.batching.context, settings) *
                       static_cast<double>(settings.ranks.schedulers()),
          .longest_sequence = longest_held(start.pools, settings)};
}

Allocation allocate(const Job& job) {
  const Start start = start_of(job);
  const Settings& settings = start.settings;
  const std::string& quantization = settings.formats.quantization;
  Allocation allocation{
      .release = to_string(settings.rules.release),
      .complete = !job.model->weights.tensors.empty(),
      .uncounted = uncounted_of(settings.omissions, job.hardware),
      .weight_format = quantization.empty() ? job.model->weights.format : quantization,
      .parameters = parameters_loaded(*job.model, settings),
      .cache_format = std::string(settings.formats.cache.name),
      .groups = groups_of(start),
      .bytes_per_position = bytes_for(start, Positions{1}),
      .capacity = capacity_of(start),
      .starts = start.starts,
      .notes = notes_on(job, start)};
  allocation.execution = execution_of(job, start);
  place(job, start, allocation);
  place_on_host(job, start, allocation);
  if (start.starts) allocation.pool = pool_of(start);
  allocation.holds_load = job.load ? ruling_on_load(*job.load, start) : ruling_on_context(start);

  Bytes allocated;
  for (const Lines& lines : allocation.devices) allocated += lines.kv.bytes;
  for (const Sequences& group : job.load ? job.load->groups : std::vector{*allocation.capacity}) {
    allocation.useful_bytes += bytes_for(start, group.length) * group.count;
  }
  if (job.load) {
    allocation.shared = shared_prefix_of(*job.load, settings);
    allocation.useful_bytes -= bytes_for(start, allocation.shared) * (sequences_in(*job.load) - 1);
  }
  allocation.useful_bytes = std::min(allocation.useful_bytes, allocated);
  return allocation;
}

}  // namespace kvgauge::sglang
