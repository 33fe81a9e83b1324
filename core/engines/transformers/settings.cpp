#include "engines/transformers/settings.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "engines/transformers/releases.h"
#include "engines/transformers/setting_values.h"
#include "message/message.h"

namespace kvgauge::transformers {
namespace {

using Backend = Quantization::Backend;

constexpr Count kMostDevices = 1024;

std::optional<NumberFormat> compute_format(std::string_view name) {
  const std::optional<NumberFormat> format = find_format(name);
  return format == kF32 || format == kF16 || format == kBf16 ? format : std::nullopt;
}

/// The config's, or else that of the first tensor in the files, which is the embedding. Bare
/// dimensions have no checkpoint, and get 16 bits.
NumberFormat checkpoint_dtype(const Model& model) {
  if (model.source.kind == Provenance::Kind::Dimensions) return kF16;
  if (const auto named = model.dtype ? compute_format(model.dtype->name) : std::nullopt)
    return *named;
  const std::vector<Tensor>& tensors = model.weights.tensors;
  const auto embedding = std::ranges::find(tensors, Role::Embedding, &Tensor::role);
  return embedding == tensors.end() ? kF32 : compute_format(embedding->format).value_or(kF32);
}

NumberFormat dtype_of(const Job& job, const Settings& settings) {
  const std::string typed = lower(job.options.dtype);
  if (typed.empty() && !settings.has(Feature::KeepsCheckpointDtype)) return kF32;
  if (typed.empty() || typed == "auto") return checkpoint_dtype(*job.model);
  if (const auto format = compute_format(typed)) return *format;
  refuse(
      "--dtype {dtype}: transformers computes in f32, f16 or bf16; a storage format goes to "
      "--weights or --kv-dtype",
      printable(job.options.dtype));
}

Settings::Attention attention_of(const SettingValues& values, const Job& job,
                                 const Settings& settings) {
  using enum Settings::Attention;
  const std::string name = "attn_implementation";
  const Settings::Attention attention =
      values
          .choice<Settings::Attention>(name, {{"sdpa", Sdpa},
                                              {"eager", Eager},
                                              {"flash_attention_2", Flash},
                                              {"flash_attention_3", Flash},
                                              {"flash_attention_4", Flash},
                                              {"flex_attention", Flash}})
          .value_or(settings.has_sdpa() ? Sdpa : Eager);
  if (attention == Sdpa && !settings.has_sdpa()) {
    values.reject(name, say("transformers {release} has no sdpa for {family}; use eager",
                            to_string(settings.release), job.model->family));
  }
  return attention;
}

Settings::Experts experts_of(const SettingValues& values, const Settings& settings) {
  using enum Settings::Experts;
  return values
      .choice<Settings::Experts>(
          "experts_implementation",
          {{"auto", Grouped}, {"grouped_mm", Grouped}, {"batched_mm", Batched}, {"eager", Loop}})
      .value_or(settings.has(Feature::GroupedExperts) ? Grouped : Loop);
}

std::size_t card_from(const SettingValues& values, const std::string& name, std::string_view text,
                      const Hardware& hardware) {
  if (text.starts_with("cuda:")) text.remove_prefix(text.find(':') + 1);
  const std::optional<Count> card = text == "cuda" || text == "mps" ? 0 : to_integer(text);
  if (!card || *card < 0) {
    values.reject(name,
                  name == "device_map"
                      ? say("expected auto, balanced, balanced_low_0, sequential, cuda:N or cpu")
                      : say("expected a card's number or cpu before each colon"));
  }
  const Count cards = hardware.cards.empty() ? kMostDevices : std::ssize(hardware.cards);
  if (*card >= cards) {
    values.reject(name,
                  say("there is no card {card}; they count from 0 to {last}", *card, cards - 1));
  }
  return static_cast<std::size_t>(*card);
}

/// "0:20GiB,cpu:64GiB", or the same as a Python dictionary.
void read_max_memory(const SettingValues& values, const Hardware& hardware, DeviceMap& map) {
  const std::string name = "max_memory";
  std::optional<std::string> text = values.text(name);
  if (!text) return;
  std::erase_if(*text, [](char c) { return c == '{' || c == '}' || c == ' '; });
  for (const std::string& item : split(*text, ',')) {
    const std::vector<std::string> parts = split(item, ':');
    const std::optional<Bytes> limit = parts.size() == 2 ? to_bytes(parts[1]) : std::nullopt;
    if (!limit)
      values.reject(name, say("expected a size for each device, as in 0:20GiB,cpu:64GiB"));
    if (parts[0] == "cpu") {
      map.host_limit = limit;
    } else {
      map.card_limits[card_from(values, name, parts[0], hardware)] = *limit;
    }
  }
}

DeviceMap device_map_of(const SettingValues& values, const Hardware& hardware) {
  using enum DeviceMap::Kind;
  static const std::map<std::string, DeviceMap::Kind> kKinds = {{"auto", Balanced},
                                                                {"balanced", Balanced},
                                                                {"balanced_low_0", BalancedLowZero},
                                                                {"sequential", Sequential},
                                                                {"cpu", Host}};
  const std::string typed = values.text("device_map").value_or("auto");
  DeviceMap map{.kind = kKinds.contains(typed) ? kKinds.at(typed) : OneCard};
  if (map.kind == OneCard) map.card = card_from(values, "device_map", typed, hardware);
  read_max_memory(values, hardware, map);
  return map;
}

std::size_t devices_of(const Settings& settings, const Hardware& hardware) {
  const DeviceMap& map = settings.device_map;
  if (!hardware.cards.empty()) return hardware.cards.size();
  if (map.kind == DeviceMap::Kind::Host) return 0;
  if (map.kind == DeviceMap::Kind::OneCard) return map.card + 1;
  if (!map.card_limits.empty()) return map.card_limits.rbegin()->first + 1;
  return settings.offloaded ? 1 : 0;
}

/// "int4", "qint2", "4bit", or 8 for fp8. Nothing for a format that is not quantised.
std::optional<Count> cache_bits(const std::string& kv_dtype, NumberFormat dtype) {
  const std::string typed = lower(kv_dtype);
  if (typed.empty() || typed == "auto") return std::nullopt;
  if (const auto plain = compute_format(typed)) {
    if (plain->block_bytes == dtype.block_bytes) return std::nullopt;
    refuse(
        "--kv-dtype {typed}: transformers keeps the cache in the model's format, here {name}; use "
        "--dtype {typed}",
        typed, dtype.name);
  }
  if (find_format(typed) == kFp8) return 8;
  for (const Count bits : {1, 2, 3, 4, 8}) {
    const std::string spellings =
        fmt::format("int{0} uint{0} qint{0} i{0} q{0} {0}bit {0}-bit", bits);
    if (std::ranges::count(split(spellings, ' '), typed) > 0) return bits;
  }
  refuse(
      "--kv-dtype {kv_dtype}: not a cache format of transformers; choose from int4, int2, int8, "
      "int3, int1 and fp8",
      printable(kv_dtype));
}

constexpr std::array kGroupSettings = {"nbits", "q_group_size", "residual_length", "axis_key",
                                       "axis_value"};

Quantization fp8_quantization(const SettingValues& values, const Settings& settings) {
  if (!settings.has(Feature::Fp8Cache)) {
    refuse(
        "transformers {release} has no fp8 cache, which came in {first_release}; try --kv-dtype "
        "int8",
        to_string(settings.release), to_string(kReleases.first_with(Feature::Fp8Cache)));
  }
  for (const char* name : kGroupSettings) {
    if (values.text(name))
      values.reject(name, say("the fp8 backend has no groups; use quanto or hqq"));
  }
  return {.backend = Backend::Fp8, .bits = 8};
}

Count axis_of(const SettingValues& values, const std::string& name, Backend backend) {
  const std::pair<std::string_view, Count> other =
      backend == Backend::Hqq ? std::pair{"1", 1} : std::pair{"-1", -1};
  return values.choice<Count>(name, {{"0", 0}, other}).value_or(0);
}

/// With no backend named, it is quanto for the bits that quanto has, as in transformers, and HQQ
/// for the others.
Quantization quantization_of(const SettingValues& values, const Job& job,
                             const Settings& settings) {
  const std::string& kv_dtype = job.options.kv_dtype;
  const std::optional<Count> asked = cache_bits(kv_dtype, settings.dtype);
  const bool asks_fp8 = find_format(kv_dtype) == kFp8;
  const auto named = values.choice<Backend>(
      "backend", {{"quanto", Backend::Quanto}, {"hqq", Backend::Hqq}, {"fp8", Backend::Fp8}});
  if (named && asked && asks_fp8 != (named == Backend::Fp8)) {
    values.reject("backend", say("it does not store --kv-dtype {kv_dtype}; drop one", kv_dtype));
  }
  if (asks_fp8 || named == Backend::Fp8) return fp8_quantization(values, settings);

  const Count bits =
      values.choice<Count>("nbits", {{"1", 1}, {"2", 2}, {"3", 3}, {"4", 4}, {"8", 8}})
          .value_or(asked.value_or(4));
  if (asked && asked != bits) {
    values.reject("nbits", say("it contradicts --kv-dtype {kv_dtype}; drop one", kv_dtype));
  }
  const bool quanto_has_it = bits == 2 || bits == 4;
  const Backend backend = named.value_or(quanto_has_it ? Backend::Quanto : Backend::Hqq);
  if (backend == Backend::Quanto && !quanto_has_it) {
    values.reject("backend", say("quanto has 2 or 4 bits, not {bits}; use hqq", bits));
  }
  const Quantization usual;
  return {backend,
          bits,
          values.integer("q_group_size", 1).value_or(usual.group_size),
          values.integer("residual_length", 0).value_or(usual.residual_length),
          axis_of(values, "axis_key", backend),
          axis_of(values, "axis_value", backend)};
}

/// By transformers' name for it. A quantised `--kv-dtype` alone asks for the quantized cache.
std::string cache_kind(const SettingValues& values, const Job& job, NumberFormat dtype) {
  const std::string option = job.options.kind == "padded" ? "dynamic" : job.options.kind;
  const std::optional<std::string> named = values.choice<std::string>(
      "cache_implementation", {{"dynamic", "dynamic"},
                               {"static", "static"},
                               {"quantized", "quantized"},
                               {"offloaded", "offloaded"},
                               {"offloaded_static", "offloaded_static"},
                               // Deprecated names, which older checkpoints still carry.
                               {"sliding_window", "static"},
                               {"hybrid", "static"},
                               {"hybrid_chunked", "static"},
                               {"offloaded_hybrid", "offloaded_static"},
                               {"offloaded_hybrid_chunked", "offloaded_static"}});
  if (named && !option.empty() && !contains(*named, option)) {
    values.reject("cache_implementation", say("it contradicts --cache {option}; drop one", option));
  }
  std::string kind = named.value_or(option);
  if (!cache_bits(job.options.kv_dtype, dtype)) return kind;
  if (kind.empty() || kind == "quantized") return "quantized";
  refuse(
      "--kv-dtype {kv_dtype}: the {kind} cache of transformers is not quantised; use --cache "
      "quantized",
      job.options.kv_dtype, kind);
}

void read_cache(const SettingValues& values, const Job& job, Settings& settings) {
  const std::string kind = cache_kind(values, job, settings.dtype);
  settings.offloaded = contains(kind, "offloaded");
  const std::optional<Count> length = values.integer("max_cache_len", 1);
  if (contains(kind, "static")) {
    const Positions asked = job.load->reserved.value_or(Positions{});
    settings.reserved = std::max({asked, Positions{length.value_or(0)}, longest_in(*job.load)});
  } else if (length) {
    values.reject("max_cache_len", say("only a static cache has one; add --cache static"));
  }
  if (kind == "quantized") {
    settings.quantization = quantization_of(values, job, settings);
    return;
  }
  const auto needs_quantized = [&](const std::string& name) {
    if (values.text(name))
      values.reject(name, say("it needs a quantized cache; add --cache quantized"));
  };
  needs_quantized("backend");
  std::ranges::for_each(kGroupSettings, needs_quantized);
}

}  // namespace

Settings settings_of(const Job& job) {
  const SettingValues values(job.options.settings);
  Settings settings{.release = kReleases.named(job.release), .rules_left_out = job.rules_left_out};
  settings.exceptions = exceptions_for(*job.model);
  settings.dtype = dtype_of(job, settings);
  settings.attention = attention_of(values, job, settings);
  settings.experts = experts_of(values, settings);
  read_cache(values, job, settings);
  settings.device_map = device_map_of(values, job.hardware);
  settings.devices = devices_of(settings, job.hardware);

  if (const auto chunk = values.integer("prefill_chunk_size", 1)) {
    settings.prefill_chunk = Positions{*chunk};
  }
  const std::optional<Count> logits = values.integer("logits_to_keep", 0);
  if (logits && !settings.exceptions.keeps_last_logits) {
    values.reject("logits_to_keep", say("{family} does not take it; drop it", job.model->family));
  }
  settings.logits_to_keep = logits.value_or(settings.exceptions.keeps_last_logits ? 1 : 0);
  settings.kept_scores =
      (values.is_true("output_scores") ? 1 : 0) + (values.is_true("output_logits") ? 1 : 0);
  return settings;
}

bool assumes_dtype(const Job& job, const Settings& settings) {
  const Model& model = *job.model;
  const bool has_files = model.source.kind == Provenance::Kind::Safetensors ||
                         model.source.kind == Provenance::Kind::Gguf;
  const bool follows_checkpoint = job.options.dtype.empty()
                                      ? settings.has(Feature::KeepsCheckpointDtype)
                                      : lower(job.options.dtype) == "auto";
  return follows_checkpoint && !model.dtype && !has_files;
}

}  // namespace kvgauge::transformers
