#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engines/flags.h"
#include "engines/job.h"
#include "engines/omissions.h"
#include "engines/serving/adapter_slots.h"
#include "engines/serving/split.h"
#include "engines/serving/weight_offload.h"
#include "engines/sglang/exceptions.h"
#include "engines/sglang/releases.h"

namespace kvgauge::sglang {

/// Each of `data` replicas is a pipeline, and each of its stages is `tensor` ranks. Those form
/// `attention_groups` groups, which share the feed-forward networks and serve their own requests.
struct Ranks {
  Count tensor = 1;
  Count attention_groups = 1;
  Count data = 1;
  Count expert_cuts = 1;  ///< The ranks that each hold a part of one expert.
  std::vector<serving::Stage> stages;
  /// For each rank, its place among the job's cards. Without cards, its own number.
  std::vector<std::size_t> devices;

  Count attention() const { return tensor / attention_groups; }
  /// Each has its own pools.
  Count schedulers() const { return data * attention_groups; }
};

struct Speculation {
  Count tokens = 0;      ///< Verified in one step; 0 without speculation.
  Count ahead = 1;       ///< Positions that a request takes before it fills them.
  Count layers = 0;      ///< Of the draft, in the cache.
  bool budgeted = true;  ///< Otherwise their cache comes out of the reserve.
  /// Recurrent layers keep the inputs of draft tokens, not a state for each.
  bool replays = false;
  std::shared_ptr<const Model> draft;  ///< Null when they are the model's own.
  bool draft_is_head = false;          ///< It reads the served model's hidden states.
};

struct Formats {
  NumberFormat dtype = kBf16;
  NumberFormat cache = kBf16;
  bool packed_latents = false;  ///< fp8 with scales, and the rotary part in 16 bits.
  NumberFormat state = kF32;
  std::string quantization;       ///< What the weights become as they load, or "".
  bool marlin_experts = false;    ///< Marlin computes MXFP4 experts.
  bool rebuilds_experts = false;  ///< Their kernel needs them in new tensors after loading.
};

struct Batching {
  Positions context;
  std::optional<Count> requests;  ///< `--max-running-requests`, for each scheduler.
  Count chunk = 0;                ///< Tokens of one prefill step of a scheduler; 0 for no chunks.
  Count prefill_tokens = 0;       ///< Of one step over all attention groups, chunks or not.
  bool overlap = true;            ///< The scheduler runs a step ahead of the GPU.
  bool prefix_cache = true;
  bool is_context_given = false;  ///< By `--context-length`, and not by the model.
};

struct Paging {
  std::string backend;
  Count page = 1;
  std::optional<Count> most_tokens;  ///< `--max-total-tokens`.
  std::optional<Positions> window;   ///< The longest, where windows have a pool of their own.
  double window_ratio = 0;
  bool compressed = false;     ///< Its state slots hold positions that await compression.
  std::optional<Count> slots;  ///< Of recurrent state, for each scheduler, where flags fix them.
  double state_ratio = 0;
  Count slots_per_request = 0;  ///< 0 without recurrent layers.
};

struct Graphs {
  Count batch = 0;  ///< The largest decode batch that is captured, or would be.
  bool decode = true;
  Count prefill_sizes = 0;  ///< Prefill lengths that are captured.
};

struct Towers {
  bool loaded = false;
  bool served = false;
  bool whole = false;  ///< Not split over the ranks.
};

/// `--mem-fraction-static`. It has a range when its default rests on an unknown vision tower.
struct Fraction {
  double value = 0;
  double low = 0;
  double high = 0;
  bool given = false;
};

/// What the host keeps besides the processes.
struct Offload {
  serving::WeightOffload weights;

  double cache_ratio = 0;  ///< Of the hierarchical cache to the pools; 0 without one.
  Bytes cache_size;        ///< For each rank, in place of the ratio.
  std::optional<Bytes> cache_limit;

  Count resident_experts = 0;  ///< Of each layer, on the card; 0 unless experts are paged.
  bool experts_fill = false;   ///< They take what the pools leave.
  bool experts_on_disk = false;
  std::optional<Bytes> experts_limit;  ///< On the host, with the rest on the disk.
};

/// What a command makes of a model on some cards, after SGLang's defaults and checks.
struct Settings {
  Rules rules;
  Exceptions exceptions;
  bool pools = false;  ///< It embeds or ranks, and samples no tokens.
  Ranks ranks;
  std::optional<Card> card;  ///< The smallest in use, which picks the defaults and the kernels.
  Speculation speculation;
  Formats formats;
  Towers towers;
  Batching batching;
  Paging paging;
  Graphs graphs;
  Fraction fraction;
  serving::AdapterSlots adapters;
  Offload offload;
  Evidence evidence = Evidence::Calculated;  ///< Of the rules that these settings call on.
  std::vector<Note> notes;
  std::vector<Omission> omissions;  ///< Their warnings are among the notes.
};

/// Throws InputError for what SGLang would reject on any hardware.
Settings settings_of(const Job& job);

/// The rules of the release that the job or its image's tag names, or else of the newest that
/// takes these flags.
Rules rules_for(const Job& job, const Flags& flags);

/// `--max-prefill-tokens`, unless it is given.
inline constexpr Count kPrefillTokens = 16384;

/// SGLang refuses a context beyond the trained length unless this variable is 1.
inline constexpr std::string_view kAllowLong = "SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN";

}  // namespace kvgauge::sglang
