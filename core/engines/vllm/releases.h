#pragma once

#include <string_view>
#include <vector>

#include "engines/releases.h"
#include "model/fitted.h"
#include "model/layer.h"

namespace kvgauge::vllm {

/// The newest release whose rules are known, and the default.
inline constexpr Version kNewestRelease{0, 36, 0};

/// What the start-up check takes one request to need.
enum class StartCheck {
  EachLayer,   ///< Every layer's own pages, without the padding of its group.
  FirstGroup,  ///< The first group's blocks alone, so that too small a pool can pass.
  AllGroups,
};

/// What prefix caching keeps of a recurrent layer's state.
enum class StateCaching {
  None,   ///< Only the current state.
  Align,  ///< Also the state at the last block boundary.
  All,    ///< The state at every block boundary.
};

/// The models that the second model runner serves by default, beside those that had it early.
enum class SecondRunner { None, Dense, All };

/// Whether what torch.compile allocates on a first start counts in the peak that sizes the pool.
enum class CompilePeak { No, Perhaps, Yes };

/// The rules of one release. The defaults are those of the oldest.
struct Rules {
  Version release;
  Evidence evidence = Evidence::Estimated;

  int least_capability = 70;     ///< The oldest cards that its packages have kernels for.
  bool cuts_fp8_blocks = false;  ///< A rank's part of an expert may end inside a block of scales.

  Count block_size = 16;
  bool latent_blocks_fixed = true;      ///< A card's latent kernel is assumed before it is chosen.
  bool window_blocks_smallest = false;  ///< Sliding layers ignore the block size.
  Count latent_hybrid_alignment = 1;
  bool aligns_unquantised_layers = false;
  bool reads_checkpoint_kv_dtype = false;
  bool reads_gguf = true;
  bool yarn_extends_length = true;  ///< Otherwise only max_position_embeddings does.

  bool groups_windows = false;
  bool groups_chunks = false;
  double group_slack = 1;  ///< Layer counts within this ratio are padded up to the larger.
  bool groups_ignore_shape = false;
  bool scales_blocks = false;  ///< A small page is made equal by holding more positions,
  bool pads_pages = false;     ///< or, where the sizes do not divide, by padding.
  bool packs_pages = false;

  bool chunks_short_prompts =
      false;  ///< Otherwise only a length beyond 32K is prefilled in chunks.
  bool counts_batches_in_flight = false;
  bool lookup_is_synchronous = true;  ///< Speculation by n-grams turns async scheduling off.
  bool large_cards_batch_more = false;
  bool batch_holds_image = false;  ///< The default batch grows to an image that cannot be cut.

  SecondRunner second_runner = SecondRunner::None;
  Version second_runner_families;  ///< The families that had it by this release have it early.
  bool second_runner_quantised = false;  ///< The models that had it early may be quantised.

  bool caches_state_by_default = false;
  bool caches_aligned_state = false;
  bool caches_all_state = false;
  bool prefers_all_state = true;
  std::vector<Recurrent::Kind> speculative_inputs = {Recurrent::Kind::DeltaNet};
  std::vector<Recurrent::Kind> prefill_checkpoints;  ///< These take one more block.
  bool aligns_to_checkpoints = false;
  bool needs_state_block_per_slot = false;

  StartCheck check = StartCheck::EachLayer;
  bool checks_whole_model = false;  ///< All stages' layers are set against one stage's memory.
  bool checks_override = false;
  bool checks_null_block = false;
  bool fits_length = false;  ///< `--max-model-len auto`.

  bool schedules_ahead = false;   ///< By default: a step is planned before the last one's output.
  bool reserves_prompt = false;   ///< Admission needs free blocks for the whole prompt,
  bool caps_reservation = false;  ///< but no more than a window can hold.
  bool reuses_unnamed_first = false;   ///< No cached block is evicted while another is free.
  bool marks_junctions = false;        ///< Windows and states are cached where prompts part,
  bool retains_sparsely = false;       ///< and by default only there and at a prompt's end.
  bool caches_before_last = false;     ///< A prompt's cached state leaves a token to compute.
  bool follows_conversations = false;  ///< An answer's last state is kept for the next turn.
  bool chunks_for_others = false;      ///< A long prompt is cut short only if it is not alone.
  bool routes_by_usage = false;        ///< A replica's queue weighs more as its pool fills.

  double utilization = 0.9;
  double sampler_bytes =
      fitted::kVllmOldSamplerBytes;  ///< For each logit, beside the logit itself.
  double second_sampler_bytes = fitted::kVllmPlainSamplerBytes;
  fitted::Scaled libraries = fitted::kVllmOldLibraries;
  bool measures_after_nccl = false;  ///< NCCL's first buffers are then outside the budget.
  CompilePeak compile_peak = CompilePeak::No;
  bool budgets_graphs = false;
  bool budgets_rocm_graphs = false;
  bool budgets_second_runner_graphs = false;
  bool extensible = false;
  Bytes rocm_margin = 3 * kGiB;  ///< The least that the extensible cache leaves free there.
};

extern const ReleaseTable<Rules> kReleases;

Rules rules_of(const Version& release, int left_out = 0);

}  // namespace kvgauge::vllm
