#include "engines/sglang/releases.h"

namespace kvgauge::sglang {
namespace {

// clang-format off
constexpr ReleaseRow<Rules> kChanges[] = {
    {{0, 5, 17}, [](Rules& r) { r.graphs_split_attention_prefill = true; },
     Message("Prefill graphs are captured with data-parallel attention too.")},
    {{0, 5, 17}, [](Rules& r) { r.context_caps_prefill_graphs = false; },
     Message("--context-length no longer caps the prefill graphs.")},
    {{0, 5, 17}, [](Rules& r) { r.spare_state_slot = true; },
     Message("One slot of recurrent state is kept spare.")},
    {{0, 5, 17}, [](Rules& r) { r.state_follows_stages = true; },
     Message("Each stage keeps the recurrent state of its own layers only.")},
    {{0, 5, 17}, [](Rules& r) { r.counts_packed_latents = true; },
     Message("The pool is sized by the real size of packed latents.")},
    {{0, 5, 18}, [](Rules& r) { r.graphs_latent_prefill = true; },
     Message("Prefill graphs are captured for latent attention too.")},
    {{0, 5, 18}, [](Rules& r) { r.skips_idle_indexers = true; },
     Message("Layers that run no indexer keep no keys for one.")},
    {{0, 5, 18}, [](Rules& r) { r.sets_image_cache_aside = true; },
     Message("The cache of image embeddings comes out of the pool.")},
    {{0, 5, 18}, [](Rules& r) { r.text_only_flag = true; }},
    {{0, 5, 20}, [](Rules& r) { r.chunk_under_35_gib = 4096; },
     Message("On cards under 35 GiB, the default chunk is 4,096 tokens, not 2,048.")},
    {{0, 5, 20}, [](Rules& r) { r.batch_under_35_gib = 48; r.wide_batch_under_35_gib = 160; },
     Message("On cards under 35 GiB, decode graphs are captured for batches twice as large.")},
    {{0, 5, 20}, [](Rules& r) { r.graphs_pipeline_prefill = false; },
     Message("No prefill graphs are captured with pipeline stages.")},
    {{0, 5, 22}, [](Rules& r) { r.graph_batch = GraphBatch::CappedByRequests; },
     Message("--max-running-requests caps the batch of the decode graphs.")},
    {{0, 5, 22}, [](Rules& r) { r.attention_dp_flag = true; }},
    {{0, 5, 23}, [](Rules& r) { r.evidence = Evidence::Calculated; }},
    {{1, 0, 0}, [](Rules& r) { r.batch_under_35_gib = 128; r.batch_under_60_gib = 128; },
     Message("On cards under 60 GiB, decode graphs are captured for batches of 128.")},
    {{1, 0, 0}, [](Rules& r) { r.graph_batch = GraphBatch::SetByRequests; },
     Message("--max-running-requests sets the batch of the decode graphs.")},
    {{1, 0, 0}, [](Rules& r) { r.fraction_is_set_last = true; },
     Message("The default static fraction is set after the chunk and the kernels are chosen.")},
    {{1, 0, 0}, [](Rules& r) { r.windows_for_any_family = true; },
     Message("Sliding layers of any family get a pool of their own.")},
    {{1, 0, 0}, [](Rules& r) { r.fa4_for_odd_heads = true; },
     Message("Heads of an unusual size get the fa4 kernel.")},
    {{1, 0, 0}, [](Rules& r) { r.replays_drafts = true; },
     Message("Delta-rule layers keep a drafted token's inputs, not a whole state.")},
    {{1, 0, 0}, [](Rules& r) { r.cuts_fp8_blocks = true; },
     Message("A rank's part of an expert may end inside a block of fp8 scales.")},
};
// clang-format on

constexpr RemovedFlag kRemovedFlags[] = {
    {"--cuda-graph-max-bs", {0, 5, 19}, "--cuda-graph-max-bs-decode"},
    {"--cuda-graph-bs", {0, 5, 19}, "--cuda-graph-bs-decode"},
    {"--mamba-scheduler-strategy", {0, 5, 19}, "--mamba-radix-cache-strategy"},
    {"--disable-piecewise-cuda-graph", {0, 5, 19}, "--disable-prefill-cuda-graph"},
    {"--disable-cuda-graph",
     {0, 5, 23},
     "--disable-decode-cuda-graph --disable-prefill-cuda-graph"},
    {"--enable-dp-attention", {0, 5, 23}, "--attn-dp-size", "--dp-size"},
};

}  // namespace

constinit const ReleaseTable<Rules> kReleases = {
    .engine = "sglang", .title = "SGLang", .rows = kChanges, .newest = kNewestRelease};

Rules rules_of(const Version& release, int left_out) {
  Rules rules = kReleases.rules_of(release, left_out);
  rules.release = release;
  if (release < kOldestRelease) rules.evidence = Evidence::Estimated;
  return rules;
}

std::span<const RemovedFlag> removed_flags() { return kRemovedFlags; }

}  // namespace kvgauge::sglang
