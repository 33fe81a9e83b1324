#include "engines/transformers/releases.h"

namespace kvgauge::transformers {
namespace {

// clang-format off
constexpr ReleaseRow<Rules> kChanges[] = {
    {{4, 50, 0}, adds<Feature::WarmsAllocator>,
     Message("The weights share one segment of the allocator, not one each.")},
    {{4, 56, 0}, [](Rules& r) { r.evidence = Evidence::FromSource; }},
    {{4, 56, 0}, [](Rules& r) { r.whole_windows = false; },
     Message("Sliding layers keep only their window, not every position.")},
    {{5, 0, 0}, adds<Feature::KeepsCheckpointDtype>,
     Message("A model is loaded in its checkpoint's format, not in f32.")},
    {{5, 0, 0}, adds<Feature::GroupedExperts>,
     Message("Experts run together, not one after another.")},
    {{5, 0, 0}, adds<Feature::SharesHeads>,
     Message("Fused attention no longer repeats each KV head for its queries.")},
    {{5, 5, 0}, [](Rules& r) { r.own_state_caches = false; },
     Message("Hybrid models share one class of cache.")},
    {{5, 14, 0}, [](Rules& r) { r.state_in_f32 = true; },
     Message("Recurrent state is kept in f32.")},
    {{5, 15, 0}, [](Rules& r) { r.expands_latent = false; },
     Message("Latent attention is cached as latents, not as keys and values for every head.")},
    {{5, 17, 0}, [](Rules& r) { r.evidence = Evidence::Calculated; }},
    {{5, 18, 0}, [](Rules& r) { r.evidence = Evidence::FromSource; }},
    {{5, 18, 0}, [](Rules& r) { r.expands_sparse = false; },
     Message("Latent attention with an indexer is cached as latents too.")},
    {{5, 18, 0}, adds<Feature::ContractedScan>,
     Message("The Mamba-2 scan no longer stores each product that it sums.")},
    {{5, 18, 0}, adds<Feature::BalancesByLargest>,
     Message("A balanced device map leaves room for the embedding.")},
    {{5, 18, 0}, adds<Feature::DropsFullMask>,
     Message("A batch without padding has no mask for each sequence.")},
    {{5, 19, 0}, adds<Feature::QuantizedBeams>},
    {{5, 20, 0}, adds<Feature::CountsWholeChunks>,
     Message("A quantized cache counts all the tokens of a step.")},
    {{5, 21, 0}, adds<Feature::Fp8Cache>},
    {{5, 23, 0}, adds<Feature::PacksQueryGroups>,
     Message("A masked decode step no longer repeats each KV head.")},
    {{5, 23, 0}, adds<Feature::RepeatsKeysInScan>,
     Message("A delta net keeps no copy of its repeated keys.")},
    {{5, 26, 0}, [](Rules& r) { r.pads_groups = true; },
     Message("Compressed entries have room for the unfinished group.")},
    {{5, 26, 0}, adds<Feature::WeighsExpertsOnce>,
     Message("The experts' weighted output is no longer copied.")},
    {{5, 27, 0}, [](Rules& r) { r.evidence = Evidence::Calculated; }},
    {{5, 27, 0}, adds<Feature::DecodesGrouped>,
     Message("A decode step no longer copies the weights of the chosen experts.")},
};
// clang-format on

}  // namespace

constinit const ReleaseTable<Rules> kReleases = {
    .engine = "transformers",
    .title = "transformers",
    .rows = kChanges,
    .newest = kNewestRelease,
    .same_until = {kNewestRelease.major, kNewestRelease.minor, 9999},
};

}  // namespace kvgauge::transformers
