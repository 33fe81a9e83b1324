#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engines/job.h"
#include "engines/omissions.h"
#include "engines/serving/adapter_slots.h"
#include "engines/serving/mixers.h"
#include "engines/serving/split.h"
#include "engines/serving/weight_offload.h"
#include "engines/vllm/cache_format.h"
#include "engines/vllm/exceptions.h"
#include "engines/vllm/releases.h"

namespace kvgauge::vllm {

/// Each of `data` replicas is a pipeline, and each of its stages is `tensor` ranks.
struct Ranks {
  Count tensor = 1;
  Count data = 1;
  Count context = 1;      ///< Of the tensor ranks, how many share out one request's positions.
  Count expert_cuts = 1;  ///< The ranks that each hold a part of one expert.
  std::vector<serving::Stage> stages;
  /// For each rank, its place among the job's cards. Without cards, its own number.
  std::vector<std::size_t> devices;
};

struct Speculation {
  Count tokens = 0;         ///< 0 without speculation.
  bool own_layers = false;  ///< The model's own draft layers propose them.
  std::shared_ptr<const Model> draft;
  bool draft_is_head = false;  ///< It reads the served model's hidden states.

  /// Whether tokens are proposed from the text so far, with no model.
  bool looks_up() const { return tokens > 0 && !own_layers && !draft; }
};

struct Formats {
  NumberFormat dtype = kBf16;
  CacheFormat cache;
  NumberFormat conv = kBf16;
  std::optional<NumberFormat> state;  ///< Nothing leaves it to the kind of layer.
  std::string quantization;           ///< What the weights become as they load, or "".
};

struct Batching {
  Positions length;         ///< `--max-model-len`.
  bool fit_length = false;  ///< It is lowered to what the pool holds.
  Count tokens = 0;         ///< `--max-num-batched-tokens`.
  bool tokens_by_card = false;
  Count sequences = 0;          ///< `--max-num-seqs`, for each replica.
  std::optional<Count> active;  ///< `--max-num-active-seqs`: how many of those may run.
  double watermark = 0;         ///< The share of the pool that admitting a request leaves free.
  Count batches = 1;            ///< Batches whose tokens a window must hold at once.
  Count depth = 1;  ///< Steps that are planned before the first of them has given its output.
  bool chunked = true;

  Count running() const { return active.value_or(sequences); }
};

struct Paging {
  std::optional<Count> block_size;  ///< Only when the user sets it.
  std::string backend;              ///< In capitals, or "".
  bool drops_windows = false;       ///< `--disable-sliding-window`.
  bool groups_windows = true;
  bool groups_chunks = true;
  StateCaching state_caching = StateCaching::None;
};

struct Memory {
  double utilization = 0;
  bool extensible = false;  ///< The pool takes what is free after warm-up, less a margin.
  std::optional<Bytes> pool;
  std::optional<Count> blocks;
  Count graphs = 0;  ///< Batch sizes for which a CUDA graph is captured.
  bool budgets_graphs = false;
  bool compiles = false;  ///< With torch.compile.
  bool under_wsl = false;
  bool towers = false;  ///< Vision and audio towers are loaded,
  bool profiles_towers = false;
  bool whole_towers = false;  ///< and are not split over the ranks.
};

/// What copies blocks of the cache to the host or to other servers.
struct Connector {
  Bytes on_host;              ///< Pinned at start-up, over all replicas.
  Bytes in_shared_memory;     ///< The part of that which may lie in /dev/shm.
  bool mirrors_pool = false;  ///< The host also has a buffer as large as the pools.
  bool groups_layers = true;  ///< It works with the hybrid cache manager.
};

/// What a command makes of a model on some cards, after vLLM's defaults and checks.
struct Settings {
  Rules rules;
  Exceptions exceptions;
  std::optional<Card> card;  ///< The first rank's, which picks the defaults and the kernels.
  bool pools = false;        ///< It embeds or ranks, and samples no tokens.
  Ranks ranks;
  Speculation speculation;
  Formats formats;
  bool second_runner = false;  ///< It has a sampler, graphs and pipelines of its own.
  Batching batching;
  Paging paging;
  Memory memory;
  serving::AdapterSlots adapters;
  serving::WeightOffload offload;
  Connector connector;
  Evidence evidence = Evidence::Calculated;  ///< Of the rules that these settings call on.
  std::vector<Note> notes;
  std::vector<Omission> omissions;  ///< Their warnings are among the notes.
};

/// Throws InputError for what vLLM would reject on any hardware.
Settings settings_of(const Job& job);

/// Unless this is set, vLLM refuses a length beyond the trained one.
inline constexpr std::string_view kAllowLong = "VLLM_ALLOW_LONG_MAX_MODEL_LEN";

/// Why this many ranks cannot share out a request's positions, if they cannot.
std::optional<std::string> obstacle_to_context(const Model& model, Count tensor, Count context);

/// NVIDIA's major compute capability. Without one, an H100's kernels are assumed.
int generation_of(const Settings& settings);

bool is_on(const Settings& settings, Card::Vendor vendor);

using serving::first_mixer;

}  // namespace kvgauge::vllm
