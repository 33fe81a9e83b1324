#pragma once

#include "engines/releases.h"

namespace kvgauge::transformers {

inline constexpr Version kNewestRelease{5, 27, 1};

/// A change in how transformers loads or runs a model.
enum class Feature {
  WarmsAllocator,        ///< Before, each large weight took a segment of its own from the driver.
  KeepsCheckpointDtype,  ///< Before, a model was loaded in f32 unless told otherwise.
  GroupedExperts,        ///< Before, experts ran one after another.
  SharesHeads,           ///< Before, fused attention repeated each KV head for its queries.
  ContractedScan,        ///< Before, the Mamba-2 scan stored each product that it summed.
  BalancesByLargest,     ///< Before, a balanced map's margin ignored the embedding's size.
  DropsFullMask,         ///< Before, a batch without padding still had a mask for each sequence.
  QuantizedBeams,        ///< Before, beam search failed on a quantized cache.
  CountsWholeChunks,     ///< Before, a quantized cache took every step to be one position.
  Fp8Cache,
  PacksQueryGroups,   ///< Before, a masked decode step repeated each KV head for its queries.
  RepeatsKeysInScan,  ///< Before, a delta net kept a 16-bit copy of its repeated keys.
  WeighsExpertsOnce,  ///< Before, the experts' weighted output was copied to put it in order.
  DecodesGrouped,     ///< Before, a GPU's decode step copied the weights of the chosen experts.
};

/// The rules of one release. The defaults are those of the oldest.
struct Rules {
  Evidence evidence = Evidence::Estimated;  ///< Of the rules for its cache.
  bool whole_windows = true;     ///< A dynamic cache keeps every position of a sliding layer.
  bool expands_latent = true;    ///< MLA is cached as a key and a value for every head.
  bool expands_sparse = true;    ///< The same, for MLA that has an indexer.
  bool state_in_f32 = false;     ///< Otherwise a recurrent state has the model's format.
  bool own_state_caches = true;  ///< Each hybrid model has a cache class of its own.
  /// Compressed entries have room for the unfinished group, whose buffer has a fixed size.
  bool pads_groups = false;
  Features<Feature> features;
};

extern const ReleaseTable<Rules> kReleases;

}  // namespace kvgauge::transformers
