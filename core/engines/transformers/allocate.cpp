#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "engines/transformers/engine.h"
#include "engines/transformers/execution.h"
#include "engines/transformers/lines.h"
#include "engines/transformers/loading.h"
#include "engines/transformers/notes.h"
#include "engines/transformers/offloaded_cache.h"
#include "engines/transformers/quantized_cache.h"
#include "message/message.h"
#include "model/figure.h"

namespace kvgauge::transformers {
namespace {

void check_length(const Model& model, const Batch& batch) {
  if (!model.fixed_positions || !model.trained_length) return;
  if (batch.length <= *model.trained_length) return;
  refuse(
      "{name}: its table of learned positions has {rows}, so transformers cannot run {positions}; "
      "use --context {trained_length}",
      model.name, counted(model.trained_length->count, "row"),
      counted(batch.length.count, "position"), model.trained_length->count);
}

void check_offloading(const Settings& settings, const Hardware& hardware) {
  if (settings.device_map.kind == DeviceMap::Kind::Host) {
    refuse("--cache offloaded moves the cache off a GPU, and device_map=cpu uses none; drop one");
  }
  if (std::ranges::count(hardware.cards, Card::Vendor::Apple, &Card::vendor) > 0) {
    refuse("--cache offloaded needs CUDA streams, which an Apple GPU lacks; use --cache dynamic");
  }
}

CacheRequest request_of(const Settings& settings, const Batch& batch) {
  return {.release = settings.release,
          .rules_left_out = settings.rules_left_out,
          .dtype = settings.dtype,
          .batch = batch.rows,
          .positions = batch.length,
          .reserved = settings.reserved,
          .encoder_positions = batch.source};
}

CacheContents cache_of(const Job& job, const Settings& settings, const Batch& batch) {
  const Model& model = *job.model;
  CacheContents cache = cache_contents(model, request_of(settings, batch));
  if (settings.quantization) {
    check_quantizable(model, settings, batch);
    for (CacheEntry& entry : cache.entries) entry = quantized(std::move(entry), settings, batch);
  }
  // Offloading was never run on a GPU.
  if (settings.offloaded) cache.evidence = weakest(cache.evidence, Evidence::FromSource);
  // Bare dimensions have no checkpoint that could prove the format wrong.
  if (assumes_dtype(job, settings) && model.source.kind != Provenance::Kind::Dimensions) {
    cache.evidence = Evidence::Estimated;
  }
  return cache;
}

/// What the sequences would hold without padding, in the cache's format.
Bytes useful_bytes(const Generation& generation) {
  Bytes useful;
  for (const Sequences& group : generation.job.load->groups) {
    if (generation.settings.quantization) {
      const double share = static_cast<double>(group.count) *
                           static_cast<double>(group.length.count) /
                           (static_cast<double>(generation.batch.rows) *
                            static_cast<double>(generation.batch.length.count));
      useful += scaled(kv_bytes_of(generation.cache), share);
      continue;
    }
    CacheRequest request = request_of(generation.settings, generation.batch);
    request.batch = group.count;
    request.positions = group.length;
    for (const CacheEntry& entry : cache_contents(*generation.job.model, request).entries) {
      useful += entry.useful;
    }
  }
  return useful;
}

std::optional<Spill> spill_of(const Generation& generation) {
  const Placement& placement = generation.placement;
  const std::vector<Bytes> layers = offloaded_by_layer(generation);
  const Bytes cache = std::accumulate(layers.begin(), layers.end(), Bytes{});
  std::vector<std::string> parts;
  if (placement.streamed_layers > 0) {
    parts.push_back(counted(placement.streamed_layers, "layer"));
  } else if (placement.streamed > Bytes{}) {
    parts.push_back(say("the output head"));
  }
  if (cache > Bytes{}) parts.push_back(say("the KV cache"));
  if (!parts.empty()) {
    const bool forced =
        placement.streamed > Bytes{} && generation.settings.device_map.card_limits.empty();
    const std::string all =
        parts.size() == 1 ? parts[0] : say("{first} and {second}", parts[0], parts[1]);
    return Spill{say("{parts} on the CPU", all), placement.streamed + cache, forced};
  }
  const bool wants_cards = generation.settings.devices > 0 &&
                           generation.settings.device_map.kind != DeviceMap::Kind::Host;
  if (!wants_cards || placement.input != generation.host()) return std::nullopt;
  return Spill{say("the whole model on the CPU"), placement.weights[generation.host()]};
}

}  // namespace

Allocation allocate(const Job& job) {
  const Model& model = *job.model;
  const Settings settings = settings_of(job);
  Batch batch = batch_of(*job.load, settings.prefill_chunk);
  if (model.purpose != Purpose::Generation) batch.prompt = batch.chunk = batch.length;
  check_length(model, batch);
  if (settings.offloaded) check_offloading(settings, job.hardware);
  Loading loading = loading_of(job, settings);
  const Generation generation{job, settings, batch, cache_of(job, settings, batch),
                              loading.placement};

  std::vector<Lines> sites = lines_of(generation, loading.weights);
  for (Site site = 0; site < sites.size(); ++site) sites[site].weights = loading.shares[site];
  Allocation result{.release = to_string(settings.release),
                    .host = sites.back(),
                    .devices = {sites.begin(), sites.end() - 1},
                    .complete = knows_activations(model),
                    .weight_format = loading.weights.format,
                    .parameters = parameters_of(loading.weights),
                    .cache_format = cache_format_of(settings),
                    .groups = groups_of(generation.cache.entries),
                    .useful_bytes = useful_bytes(generation),
                    .spill = spill_of(generation)};
  if (job.load->images > 0) result.uncounted.push_back(say("the activations of the vision tower"));
  for (const CacheEntry& entry : generation.cache.entries)
    result.bytes_per_position += entry.per_position;
  if (generation.placement.streamed > Bytes{} && !can_stream(loading.weights)) {
    result.starts = Ruling{
        .yes = false, .reason = say("bitsandbytes refuses a device_map with weights on the CPU")};
  }
  for (const std::vector<Note>& notes :
       {generation.cache.notes, loading.notes, notes_on(generation)}) {
    result.notes.insert(result.notes.end(), notes.begin(), notes.end());
  }
  result.execution = execution_of(generation, std::move(loading.weights));
  return result;
}

}  // namespace kvgauge::transformers
