#pragma once

#include <span>
#include <string_view>

#include "engines/releases.h"

namespace kvgauge::sglang {

inline constexpr Version kOldestRelease{0, 5, 15};
inline constexpr Version kNewestRelease{1, 0, 1};
inline constexpr int kLeastCapability = 75;  ///< It stops on any older card.

/// How `--max-running-requests` bears on the largest batch that a decode graph is captured for.
enum class GraphBatch { Unrelated, CappedByRequests, SetByRequests };

/// The rules in force in one release. The defaults are those of the oldest.
struct Rules {
  Version release;
  Evidence evidence = Evidence::FromSource;

  // The default static fraction.
  std::int64_t chunk_under_35_gib = 2048;
  std::int64_t batch_under_35_gib = 24;  ///< Both for fewer than 4 tensor ranks.
  std::int64_t batch_under_60_gib = 32;
  std::int64_t wide_batch_under_35_gib = 80;
  GraphBatch graph_batch = GraphBatch::Unrelated;
  bool graphs_latent_prefill = false;
  bool graphs_split_attention_prefill = false;
  bool graphs_pipeline_prefill = true;
  bool context_caps_prefill_graphs = true;
  bool fraction_is_set_last = false;  ///< After the chunk is divided and the kernels are chosen.

  // The pools.
  bool spare_state_slot = false;
  bool state_follows_stages = false;
  bool counts_packed_latents = false;
  bool skips_idle_indexers = false;
  bool sets_image_cache_aside = false;
  bool windows_for_any_family = false;
  bool fa4_for_odd_heads = false;
  bool replays_drafts = false;  ///< A delta rule keeps a draft token's inputs, not a whole state.

  bool cuts_fp8_blocks = false;    ///< A rank's part of an expert may end inside a block of scales.
  bool attention_dp_flag = false;  ///< `--attn-dp-size` exists.
  bool text_only_flag = false;     ///< `--language-model-only` exists.
};

extern const ReleaseTable<Rules> kReleases;

/// Older releases get the oldest rules, as an estimate, and newer ones the newest.
Rules rules_of(const Version& release, int left_out = 0);

struct RemovedFlag {
  std::string_view name;
  Version last_release;
  std::string_view replacement;
  std::string_view replaces_also = {};  ///< A flag that the replacement also stands in for.
};

/// Those that bear on memory, the earliest removed first.
std::span<const RemovedFlag> removed_flags();

}  // namespace kvgauge::sglang
