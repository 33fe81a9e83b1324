#pragma once

#include <map>
#include <optional>
#include <string>

#include "engines/job.h"
#include "engines/transformers/exceptions.h"
#include "engines/transformers/releases.h"

namespace kvgauge::transformers {

/// A QuantizedCache's `cache_config`.
struct Quantization {
  enum class Backend { Quanto, Hqq, Fp8 };

  Backend backend = Backend::Quanto;
  Count bits = 4;
  Count group_size = 64;
  Count residual_length = 128;
  Count key_axis = 0;
  Count value_axis = 0;
};

struct DeviceMap {
  enum class Kind { Balanced, BalancedLowZero, Sequential, OneCard, Host };

  Kind kind = Kind::Balanced;
  std::size_t card = 0;  ///< For OneCard.
  /// `max_memory`, by card. Once it is given, a card that it leaves out is not used.
  std::map<std::size_t, Bytes> card_limits;
  std::optional<Bytes> host_limit;
};

/// The arguments of `from_pretrained` and `generate` that decide memory, with their defaults.
struct Settings {
  enum class Attention { Sdpa, Eager, Flash };
  enum class Experts { Grouped, Batched, Loop };

  Version release;
  int rules_left_out = 0;  ///< As in the job.
  Exceptions exceptions;
  NumberFormat dtype = kF32;
  Attention attention = Attention::Sdpa;
  Experts experts = Experts::Grouped;
  DeviceMap device_map;
  std::size_t devices = 0;  ///< The job's cards, or as many as the settings imply.

  std::optional<Positions> reserved;  ///< A static cache's length.
  bool offloaded = false;
  std::optional<Quantization> quantization;

  std::optional<Positions> prefill_chunk;
  Count logits_to_keep = 1;  ///< 0 keeps every position's.
  Count kept_scores = 0;     ///< How many of `output_scores` and `output_logits` are on.

  Rules rules() const { return kReleases.rules_of(release, rules_left_out); }
  bool has(Feature feature) const { return rules().features.has(feature); }
  bool has_sdpa() const { return !exceptions.no_sdpa.include(release); }
  bool has_own_sdpa() const { return exceptions.own_sdpa.include(release); }
};

/// Throws InputError for an unknown setting, and for values that the release rejects.
Settings settings_of(const Job& job);

/// The run would take the format of checkpoint files that were not given.
bool assumes_dtype(const Job& job, const Settings& settings);

}  // namespace kvgauge::transformers
