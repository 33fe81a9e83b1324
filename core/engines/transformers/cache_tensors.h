#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/transformers/releases.h"
#include "model/model.h"

namespace kvgauge::transformers {

/// One batch in a DynamicCache or a StaticCache. Every sequence is padded to the longest.
struct CacheRequest {
  Version release = kNewestRelease;
  int rules_left_out = 0;      ///< As in the job.
  NumberFormat dtype = kBf16;  ///< The model's compute format.
  Count batch = 1;
  Positions positions;
  std::optional<Positions> reserved;  ///< A static cache's `max_cache_len`; nothing for dynamic.
  Positions encoder_positions;        ///< 0 leaves cross-attention empty.
};

struct CacheTensor {
  std::vector<Count>
      shape;  ///< The batch first. Keys and values: [batch, heads, positions, width].
  NumberFormat format;
  bool operator==(const CacheTensor&) const = default;
};

Bytes bytes_of(const CacheTensor& tensor);

/// What the cache holds for one mixer of one layer.
struct CacheEntry {
  enum class Holds { Sequence, Window, Index, Compressed, Encoder, State };

  Count layer = 0;
  Holds holds = Holds::Sequence;
  std::string kind;  ///< "full", "sliding 1,024", "latent, expanded", "Mamba-2".
  /// Sequence, Window and Encoder: the keys, then the values. A latent takes the keys' place and
  /// its rotary part the values'.
  std::vector<CacheTensor> tensors;
  Bytes bytes;          ///< Of the tensors. Counts as state for Holds::State, else as KV.
  Bytes useful;         ///< Of KV bytes, the part that holds tokens which a query can still see.
  Bytes per_position;   ///< One more position in one sequence, before any window fills.
  std::string working;  ///< The product that gives `bytes`, with the numbers filled in.
};

struct CacheContents {
  std::vector<CacheEntry> entries;           ///< By layer. A layer that holds nothing has none.
  Evidence evidence = Evidence::Calculated;  ///< The model's own evidence included.
  std::vector<Note> notes;                   ///< About the release and the family's exceptions.
};

/// The tensors' own sizes after a prefill and a decode step. A dynamic window is a view, so the
/// storage behind it is larger: by one position after a decode step, and the whole prompt after the
/// prefill. Throws InputError where the release has no such cache for the model.
CacheContents cache_contents(const Model& model, const CacheRequest& request);

Bytes kv_bytes_of(const CacheContents& contents);
Bytes state_bytes_of(const CacheContents& contents);
/// Entries with the same kind and working, joined.
std::vector<CacheGroup> groups_of(const std::vector<CacheEntry>& entries);

}  // namespace kvgauge::transformers
