
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "engines/transformers/batch.h"
#include "engines/transformers/engine.h"
#include "engines/transformers/loading.h"
#include "input/launch/printed.h"
#include "kvgauge/error.h"
#include "message/message.h"
#include "model/figure.h"

namespace kvgauge::transformers {
namespace {

using Cost = Change::Cost;

Change setting(Job job, const std::string& name, const std::string& value, Cost cost = Cost::None,
               std::string price = {}) {
  job.options.settings[name] = value;
  return {printed_option("--set", name + "=" + value), cost, std::move(price), std::move(job)};
}

/// `cache_implementation` is changed if the question chose the cache with that setting.
Change cache(Job job, const std::string& kind) {
  const bool named = job.options.settings.contains("cache_implementation");
  if (job.options.kind.empty() && named) return setting(job, "cache_implementation", kind);
  if (kind == "offloaded_static") return setting(job, "cache_implementation", kind);
  job.options.kind = kind;
  return {.summary = "--cache " + kind, .job = std::move(job)};
}

Lever fused_attention(const Job& job, const Settings& settings) {
  if (settings.attention != Settings::Attention::Eager) return {};
  return {setting(job, "attn_implementation", "sdpa")};
}

Lever last_logits(const Job& job, const Settings& settings) {
  if (settings.logits_to_keep == 1) return {};
  return {setting(job, "logits_to_keep", "1")};
}

Lever chunked_prefill(const Job& job, const Settings& settings) {
  // Mamba's scan starts every chunk from an empty state, and an encoder is never chunked.
  const bool unsuited = std::ranges::any_of(job.model->layers, [](const Layer& layer) {
    const auto* recurrent = find_mixer<Recurrent>(layer);
    const auto* cross = find_mixer<Cross>(layer);
    return (recurrent != nullptr && recurrent->kind == Recurrent::Kind::Mamba) ||
           (cross != nullptr && !cross->images_only);
  });
  Lever lever;
  for (const Count chunk : {8192, 4096, 2048, 1024, 512, 256}) {
    if (!unsuited && Positions{chunk} < batch_of(*job.load, settings.prefill_chunk).chunk) {
      lever.push_back(setting(job, "prefill_chunk_size", std::to_string(chunk)));
    }
  }
  return lever;
}

Lever looped_experts(const Job& job, const Settings& settings) {
  const bool has_experts = job.model->layers.back().feed_forward.experts > 0;
  if (!has_experts || settings.experts == Settings::Experts::Loop) return {};
  return {setting(job, "experts_implementation", "eager", Cost::Speed,
                  say("the experts run one after another"))};
}

Lever sixteen_bits(const Job& job, const Settings& settings) {
  if (settings.dtype != kF32) return {};
  const auto lacks_bf16 = [](const Card& card) {
    return !card.formats.empty() && std::ranges::count(card.formats, "bf16") == 0;
  };
  Job changed = job;
  changed.options.dtype = std::ranges::any_of(job.hardware.cards, lacks_bf16) ? "f16" : "bf16";
  return {{"--dtype " + changed.options.dtype, Cost::Quality,
           say("16-bit arithmetic can change answers slightly"), changed}};
}

Lever quantized_cache(const Job& job, const Settings& settings) {
  const Count now = settings.quantization ? settings.quantization->bits : 16;
  const std::string eight = settings.has(Feature::Fp8Cache) ? "fp8" : "int8";
  Lever lever;
  for (const auto& [bits, format] : {std::pair<Count, std::string>{8, eight}, {4, "int4"}}) {
    if (bits >= now) continue;
    Change change = cache(job, "quantized");
    change.job.options.kv_dtype = format;
    change.summary += " --kv-dtype " + format;
    change.cost = Cost::Quality;
    change.price = say("a cache of {bits} bits can change answers, and slows each step", bits);
    lever.push_back(std::move(change));
  }
  return lever;
}

Lever offloaded_cache(const Job& job, const Settings& settings) {
  const auto shares_host_memory = [](const Card& card) { return card.shared.has_value(); };
  if (settings.offloaded || job.hardware.cards.empty() ||
      std::ranges::any_of(job.hardware.cards, shares_host_memory)) {
    return {};
  }
  return {cache(job, settings.reserved ? "offloaded_static" : "offloaded")};
}

Lever other_maps(const Job& job, const Settings& settings) {
  if (job.hardware.cards.empty()) return {};
  if (settings.device_map.kind != DeviceMap::Kind::Balanced) {
    return {setting(job, "device_map", "auto")};
  }
  if (job.hardware.cards.size() == 1) return {};
  return {setting(job, "device_map", "balanced_low_0"), setting(job, "device_map", "sequential")};
}

/// Gives the weights ever less of each card. The host's limit must be named too, or what is left
/// goes to disk.
Lever memory_limits(const Job& job, const Settings& settings) {
  constexpr int kSteps = 20;
  const DeviceMap::Kind kind = settings.device_map.kind;
  if (job.hardware.cards.empty() || kind == DeviceMap::Kind::OneCard ||
      kind == DeviceMap::Kind::Host) {
    return {};
  }
  const Bytes host =
      job.hardware.ram.value_or(bytes_of(loading_of(job, settings).weights) * 2 + kGiB);
  Lever lever;
  for (int step = kSteps - 1; step > 0; --step) {
    std::vector<std::string> limits;
    for (const Card& card : job.hardware.cards) {
      const Count free = std::max(Bytes{}, card.usable.bytes - card.in_use).count / kMiB.count;
      limits.push_back(fmt::format("{}:{}MiB", limits.size(), free * step / kSteps / 100 * 100));
    }
    limits.push_back(fmt::format("cpu:{}GiB", host.count / kGiB.count));
    lever.push_back(setting(job, "max_memory", join(limits, ",")));
  }
  return lever;
}

Bytes moved_per_token(const Allocation& allocation) {
  return allocation.spill ? allocation.spill->per_token : Bytes{};
}

bool leaves_cards_idle(const Allocation& allocation) {
  const auto is_idle = [](const Lines& lines) { return total(lines).bytes == Bytes{}; };
  return allocation.spill && std::ranges::all_of(allocation.devices, is_idle);
}

/// Drops the changes that transformers would refuse, and gives a cost in speed to those that move
/// more data between the host and a card.
Lever vetted(Lever lever, Bytes moved_now) {
  Lever kept;
  for (Change& change : lever) {
    try {
      const Allocation allocation = engine().allocate(change.job);
      if (leaves_cards_idle(allocation)) continue;
      if (moved_per_token(allocation) > moved_now && change.cost == Cost::None) {
        change.cost = Cost::Speed;
        change.price = say("{spill}: {per_token} moved for each token", allocation.spill->what,
                           readable(allocation.spill->per_token));
      }
      kept.push_back(std::move(change));
    } catch (const InputError&) {
      continue;
    }
  }
  return kept;
}

}  // namespace

std::vector<Lever> levers_of(const Job& job) {
  const Settings settings = settings_of(job);
  const Bytes moved_now = moved_per_token(engine().allocate(job));
  std::vector<Lever> levers;
  for (const auto make : {fused_attention, last_logits, chunked_prefill, other_maps, sixteen_bits,
                          quantized_cache, looped_experts, offloaded_cache, memory_limits}) {
    Lever lever = vetted(make(job, settings), moved_now);
    if (!lever.empty()) levers.push_back(std::move(lever));
  }
  return levers;
}

}  // namespace kvgauge::transformers
