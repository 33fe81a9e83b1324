#include <algorithm>

#include "base/text.h"
#include "engines/flags.h"
#include "engines/serving/rank_weights.h"
#include "engines/vllm/adapters.h"
#include "engines/vllm/contents.h"
#include "engines/vllm/engine.h"
#include "engines/vllm/execution.h"
#include "engines/vllm/notes.h"
#include "engines/vllm/overhead.h"
#include "engines/vllm/scheduler.h"
#include "message/message.h"
#include "model/figure.h"

namespace kvgauge::vllm {
namespace {

/// The pools as estimated, and at both ends of the estimates' ranges.
struct Outlook {
  std::optional<Pools> likely;
  std::optional<Pools> low;
  std::optional<Pools> high;
};

Outlook outlook_of(const Plan& plan) {
  return {pools_of(plan, &Figure::bytes), pools_of(plan, &Figure::low),
          pools_of(plan, &Figure::high)};
}

Ruling with_doubt(Ruling likely, const Ruling& low, const Ruling& high) {
  likely.close = low.yes != high.yes;
  return likely;
}

/// What the lines describe: each replica's sequences, and the blocks of each replica's pool.
struct Picture {
  std::vector<Sequences> sequences;
  std::vector<Count> blocks;
  bool is_pool = false;  ///< Otherwise the blocks are the least that those sequences need.
  bool is_load = false;  ///< Otherwise the sequences are the full-length ones that fit, or one.
};

Count full_sequences(const Plan& plan, const Pools& pools) {
  const Count each = blocks_for(plan.layout, pools.length, plan.settings);
  const Count alone = each < std::ranges::min(pools.blocks) ? 1 : 0;
  return std::clamp(blocks_to_share(plan, pools) / each, alone, plan.settings.batching.running());
}

Picture picture_of(const Job& job, const Plan& plan, const std::optional<Pools>& pools) {
  const Count replicas = plan.settings.ranks.data;
  const std::vector<Sequences> one = {{1, pools ? pools->length : plan.settings.batching.length}};
  const std::vector<Sequences> asked = job.load ? busiest_share(*job.load, replicas) : one;
  const Count needed = blocks_for(plan, asked);
  if (pools && pools->starts.yes) {
    if (job.load && needed < std::ranges::min(pools->blocks))
      return {asked, pools->blocks, true, true};
    return {{{full_sequences(plan, *pools), pools->length}}, pools->blocks, true, false};
  }
  // vLLM does not start without room for one full-length sequence, whatever the load.
  Count least = std::max(needed, blocks_for(plan, one)) + 1;
  if (pools) least = std::max(least, least_blocks(plan));
  return {asked, std::vector<Count>(replicas, least), false, job.load.has_value()};
}

Figure pool_figure(const Plan& plan, const Outlook& outlook) {
  const Pools& pools = *outlook.likely;
  const Settings& settings = plan.settings;
  if (settings.memory.pool || settings.memory.blocks) {
    return exact(pools.room, settings.evidence, say("fixed by a flag"));
  }
  return estimate(pools.room, outlook.low->room, outlook.high->room,
                  say("what the other lines leave"));
}

Pool pool_of(const Plan& plan, const Outlook& outlook) {
  const Pools& pools = *outlook.likely;
  const Count blocks = std::ranges::min(pools.blocks);
  return {.size = pool_figure(plan, outlook),
          .blocks = blocks,
          .block_size = Positions{plan.block_size},
          .sequences = static_cast<double>(blocks) /
                       static_cast<double>(blocks_for(plan.layout, pools.length, plan.settings)),
          .longest_sequence = pools.longest};
}

void place(Allocation& allocation, const Plan& plan, const Picture& picture,
           const Outlook& outlook) {
  const Settings& settings = plan.settings;
  const bool varies = picture.is_pool && !settings.memory.pool && !settings.memory.blocks;
  Contents contents = contents_of(plan, picture.sequences, picture.blocks);
  allocation.reserved.resize(allocation.devices.size());
  for (const Worker& worker : plan.workers) {
    allocation.reserved[worker.device] = worker.reserved;
    const Bytes state = contents.state[worker.stage];
    const auto kv_of = [&](const std::vector<Count>& blocks) {
      return std::max(Bytes{}, worker.block * blocks[worker.replica] - state);
    };
    const std::string blocks = counted(picture.blocks[worker.replica], "block");
    std::string basis = picture.is_pool
                            ? say("{format}; a pool of {blocks} of {block_size}",
                                  allocation.cache_format, blocks, grouped(plan.block_size))
                            : say("{format}; needs {blocks} of {block_size}",
                                  allocation.cache_format, blocks, grouped(plan.block_size));
    Lines& lines = allocation.devices[worker.device] = worker.lines;
    lines.state =
        exact(state, settings.evidence, state > Bytes{} ? say("in blocks of the pool") : "");
    lines.kv = varies ? estimate(kv_of(picture.blocks), kv_of(outlook.low->blocks),
                                 kv_of(outlook.high->blocks), std::move(basis))
                      : exact(kv_of(picture.blocks), settings.evidence, std::move(basis));
    if (worker.offloaded > Bytes{})
      allocation.host.weights += share_of(*plan.weights, worker.offloaded);
  }
  allocation.groups = std::move(contents.groups);
}

void place_copies(Allocation& allocation, const Connector& connector) {
  Figure copies = exact(connector.on_host, Evidence::FromSource, say("blocks copied to the host"));
  for (const Lines& lines : allocation.devices) {
    if (connector.mirrors_pool) copies += lines.kv + lines.state;
  }
  if (copies.bytes == Bytes{}) return;
  allocation.host.kv = copies;
  allocation.groups.push_back({say("on the host"), 0, copies.bytes, copies.basis});
}

/// The busiest replica's blocks, and the null block, against each worker's pool.
std::vector<Bytes> load_lacks(const Load& load, const Plan& plan, const Pools& pools,
                              std::size_t devices) {
  const Count needed = blocks_for(plan, busiest_share(load, plan.settings.ranks.data)) + 1;
  std::vector<Bytes> lacks(devices);
  for (const Worker& worker : plan.workers) {
    lacks[worker.device] = worker.block * std::max<Count>(0, needed - pools.blocks[worker.replica]);
  }
  return lacks;
}

Count parameters_loaded(const Plan& plan) {
  const Settings& settings = plan.settings;
  Count sum = parameters_of(*plan.weights);
  for (const Tensor& tensor : plan.weights->tensors) {
    if (tensor.role == Role::Draft && settings.speculation.own_layers) sum += tensor.parameters;
    if (tensor.role == Role::Tower && !settings.memory.towers) sum -= tensor.parameters;
  }
  return sum;
}

void rule(Allocation& allocation, const Job& job, const Plan& plan, const Outlook& outlook) {
  if (outlook.likely) {
    allocation.starts =
        with_doubt(outlook.likely->starts, outlook.low->starts, outlook.high->starts);
  }
  if (!job.load) return;
  const Ruling holds =
      with_doubt(ruling_on(*job.load, plan, outlook.likely),
                 ruling_on(*job.load, plan, outlook.low), ruling_on(*job.load, plan, outlook.high));
  if (outlook.likely || !holds.yes) allocation.holds_load = holds;
}

/// An encoder has no pool, so vLLM takes only what its lines show, whatever share it may use.
/// Workers in processes of their own answer through ring buffers of ten chunks of 24 MiB, and the
/// native offload keeps its blocks in /dev/shm too. vLLM checks the room for each before it starts.
/// That was read in 0.36; an earlier release may only fail once the room is used up.
Bytes shared_memory_of(const Job& job, const Settings& settings) {
  constexpr Bytes kRingBuffer = 241 * kMiB;
  if (settings.rules.release < Version{0, 36, 0}) return {};
  const bool has_rings =
      settings.ranks.tensor * std::ssize(settings.ranks.stages) > 1 &&
      flag_value(job.command.value(), "--distributed-executor-backend").value_or("mp") == "mp";
  const bool one_node = flag_value(job.command.value(), "--nnodes").value_or("1") == "1";
  return std::max(has_rings ? kRingBuffer : Bytes{},
                  one_node ? settings.connector.in_shared_memory : Bytes{});
}

/// What is the same for an encoder and a decoder.
Allocation allocation_without_memory(const Job& job, const Plan& plan) {
  const Settings& settings = plan.settings;
  return {.release = to_string(settings.rules.release),
          .devices = std::vector<Lines>(std::max(job.hardware.cards.size(), plan.workers.size())),
          .complete = !plan.weights->tensors.empty(),
          .uncounted = uncounted_of(settings.omissions, job.hardware),
          .weight_format = plan.weights->format,
          .parameters = parameters_loaded(plan),
          .cache_format = std::string(settings.formats.cache.shown)};
}

Allocation allocate_encoder(const Job& job, const Plan& plan) {
  const Settings& settings = plan.settings;
  Allocation allocation = allocation_without_memory(job, plan);
  allocation.notes = settings.notes;
  const Batching& batching = settings.batching;
  const Count at_once = std::min(batching.running(), batching.tokens / batching.length.count);
  allocation.capacity = Sequences{at_once * settings.ranks.data, batching.length};
  allocation.host.runtime = host_runtime(settings);
  for (const Worker& worker : plan.workers) allocation.devices[worker.device] = worker.lines;
  if (const std::optional<Pools> checked = pools_of(plan, &Figure::bytes)) {
    allocation.starts = checked->starts;
  }
  if (job.load) allocation.holds_load = ruling_on(*job.load, plan, std::nullopt);
  return allocation;
}

}  // namespace

Allocation allocate(const Job& job) {
  const Plan plan = plan_of(job);
  if (job.model->encoder) return allocate_encoder(job, plan);
  const Settings& settings = plan.settings;
  const Outlook outlook = outlook_of(plan);
  const std::optional<Pools>& pools = outlook.likely;
  const Picture picture = picture_of(job, plan, pools);
  const Count replicas = settings.ranks.data;

  Allocation allocation = allocation_without_memory(job, plan);
  allocation.useful_bytes = picture.is_load ? useful_bytes(plan, job.load->groups)
                                            : useful_bytes(plan, picture.sequences) * replicas;
  allocation.bytes_per_position = bytes_per_position(plan);
  if (job.load && sequences_in(*job.load) > plan.shared.copies)
    allocation.shared = plan.shared.length;
  allocation.capacity = Sequences{1, settings.batching.length};
  allocation.notes = notes_on(job, plan, pools);
  allocation.host.runtime = host_runtime(settings) + adapters_on_host(job, settings);
  allocation.shared_memory = shared_memory_of(job, settings);
  allocation.execution = execution_of(job, plan);
  place(allocation, plan, picture, outlook);
  place_copies(allocation, settings.connector);
  rule(allocation, job, plan, outlook);
  if (job.load && picture.is_pool) {
    allocation.load_lacks = load_lacks(*job.load, plan, *pools, allocation.devices.size());
  }
  if (pools) {
    allocation.pool = pool_of(plan, outlook);
    allocation.capacity = {std::max<Count>(1, full_sequences(plan, *pools) * replicas),
                           pools->length};
  }
  if (const Bytes offloaded = allocation.host.weights.bytes; offloaded > Bytes{}) {
    allocation.spill = {say("{offloaded} of weights on the host", readable(offloaded)),
                        settings.offload.group > 0
                            ? offloaded
                            : serving::offloaded_per_token(*job.model, *plan.weights, offloaded)};
  }
  if (settings.exceptions.ngrams_on_host) {
    allocation.host.weights += share_of(*plan.weights, serving::ngram_tables(*plan.weights));
  }
  return allocation;
}

std::unique_ptr<Scheduler> scheduler_of(const Job& job, const Conditions& conditions) {
  Plan plan = plan_of(job);
  if (conditions.pool) fix_pool(plan, *conditions.pool);
  const Outlook outlook = outlook_of(plan);
  const auto pool = outlook.likely ? std::optional(pool_of(plan, outlook)) : std::nullopt;
  return scheduler_of(job, plan, outlook.likely, pool, conditions.prefix_block);
}

}  // namespace kvgauge::vllm
