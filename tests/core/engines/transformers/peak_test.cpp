#include <array>
#include <random>

#include "core/engines/transformers/jobs.h"
#include "support/counted.h"

namespace kvgauge::transformers {
namespace transformers_peak_test {

constexpr std::string_view kSmallMixtral = R"({"model_type": "mixtral", "hidden_size": 384,
    "num_hidden_layers": 4, "num_attention_heads": 8, "num_key_value_heads": 2, "head_dim": 48,
    "intermediate_size": 192, "num_local_experts": 8, "num_experts_per_tok": 4,
    "vocab_size": 4096, "dtype": "bfloat16"})";

constexpr std::string_view kSmallDeepseek = R"({"model_type": "deepseek_v3", "hidden_size": 384,
    "num_hidden_layers": 4, "num_attention_heads": 8, "num_key_value_heads": 8,
    "intermediate_size": 1280, "kv_lora_rank": 64, "qk_nope_head_dim": 64, "qk_rope_head_dim": 32,
    "v_head_dim": 64, "n_routed_experts": 8, "num_experts_per_tok": 4, "first_k_dense_replace": 1,
    "moe_intermediate_size": 192, "vocab_size": 4096, "dtype": "bfloat16"})";

constexpr std::string_view kSmallHybrid = R"({"model_type": "qwen3_5_text", "hidden_size": 384,
    "num_hidden_layers": 4, "num_attention_heads": 8, "num_key_value_heads": 2, "head_dim": 48,
    "intermediate_size": 1280, "linear_num_key_heads": 4, "linear_num_value_heads": 8,
    "linear_key_head_dim": 64, "linear_value_head_dim": 64, "vocab_size": 4096, "dtype": "bfloat16",
    "layer_types": ["linear_attention", "full_attention", "linear_attention", "full_attention"]})";

constexpr std::string_view kSmallMamba2 = R"({"model_type": "mamba2", "hidden_size": 384,
    "num_hidden_layers": 4, "num_heads": 8, "head_dim": 96, "state_size": 32, "n_groups": 1,
    "vocab_size": 4096, "dtype": "bfloat16"})";

Bytes peak_of(const Lines& lines) {
  return lines.kv.bytes + lines.state.bytes + lines.scratch.bytes + lines.outputs.bytes;
}

Lines on_gpu(const Job& job) { return sized(on_cards(job, 1, kGiB * 80)).devices.at(0); }

// The CPU allocator's peaks in transformers 5.27.1, from tools/transformers_peak/check_peak.py.
TEST(Peak, IsWithinFivePercentOfRealRuns) {
  const Load load = generating(2, 700, 3);
  const std::pair<Job, double> runs[] = {
      {job_of(kSmallLlama, load), 17'494'440},
      {job_of(kSmallLlama, load, {{"attn_implementation", "eager"}}), 89'252'840},
      {job_of(kSmallGemma, load), 18'253'256},
      {job_of(kSmallGemma, generating(4, 1100, 3), {{"prefill_chunk_size", "256"}}), 18'140'872},
      {job_of(kSmallMixtral, load), 32'748'904},
      {job_of(kSmallDeepseek, load), 103'107'244},
      {job_of(kSmallHybrid, load), 46'973'568},
      {job_of(kSmallMamba2, generating(2, 250, 3)), 30'452'656},
  };
  for (const auto& [job, real] : runs) {
    EXPECT_NEAR(static_cast<double>(peak_of(sized(job).host).count), real, real * 0.05)
        << job.model->family;
  }
}

// Qwen's speed benchmark: max_memory_allocated on an A100, with flash attention and 4.46.
TEST(Peak, CountsWhatTheAllocatorRoundsUpAndCublasKeeps) {
  constexpr std::string_view kQwen14b = R"({"model_type": "qwen2", "hidden_size": 5120,
      "num_hidden_layers": 48, "num_attention_heads": 40, "num_key_value_heads": 8,
      "intermediate_size": 13824, "vocab_size": 152064, "dtype": "bfloat16"})";
  const auto allocated = [&](Count input, const char* release) {
    Job job = job_of(kQwen14b, generating(1, input, 2048),
                     {{"attn_implementation", "flash_attention_2"}});
    job.model = std::make_shared<Model>(counted_model(Json::parse(kQwen14b, "config.json")));
    job = on_cards(std::move(job), 1, kGiB * 80);
    job.hardware.cards[0].vendor = Card::Vendor::Nvidia;
    job.hardware.cards[0].compute_capability = 80;
    job.options.dtype = "bf16";
    job.release = release;
    const Lines lines = sized(job).devices.at(0);
    return static_cast<double>((lines.weights.bytes + peak_of(lines)).count) / 0x1p30;
  };
  EXPECT_NEAR(allocated(1, "4.46.0"), 28.08, 0.02);
  EXPECT_NEAR(allocated(30720, "4.46.0"), 36.85, 0.05);
  // 144 matrices of 135 MiB and two of 1,485 no longer take a MiB more each.
  EXPECT_NEAR(allocated(1, "4.46.0") - allocated(1, "4.50.0"), 146 / 1024.0, 1e-6);
}

TEST(Peak, NamesTheMomentThatSetsIt) {
  const Load load = generating(1, 8192, 1);
  const auto moment = [&](const std::map<std::string, std::string>& settings) {
    return on_gpu(job_of(kLlama8b, load, settings)).scratch.basis;
  };

  EXPECT_EQ(moment({}), "prefill: feed-forward activations");
  EXPECT_EQ(moment({{"attn_implementation", "eager"}}), "prefill: eager attention scores");
  EXPECT_THAT(moment({{"prefill_chunk_size", "64"},
                      {"backend", "hqq"},
                      {"cache_implementation", "quantized"}}),
              HasSubstr("a quantized layer, expanded"));
}

TEST(Peak, KeepsLogitsOnlyWhereAsked) {
  const Load load = generating(2, 1000, 100);
  const Bytes row = Bytes{128'256} * 2;  // One byte for each word of both sequences.

  EXPECT_EQ(on_gpu(job_of(kLlama8b, load)).outputs.bytes, row * 4);
  EXPECT_EQ(
      on_gpu(job_of(kLlama8b, generating(2, 1000, 1), {{"logits_to_keep", "0"}})).outputs.bytes,
      row * 2 * 1000);
  EXPECT_EQ(on_gpu(job_of(kLlama8b, load, {{"output_scores", "True"}})).outputs.bytes,
            row * 4 * 100);
}

TEST(Peak, CountsWindowsThatHoldTheWholePrompt) {
  const Job job = job_of(kSmallGemma, generating(1, 10'000, 1));
  // 2 sliding layers x 384 bytes x (10,000 - 255) positions
  EXPECT_THAT(note_in(sized(job).notes, "windows-hold-prompt"), HasSubstr("7.1 MiB"));
}

TEST(Peak, HasFusedLatentAttentionOnlyOnAGpu) {
  const Job job = job_of(kSmallDeepseek, generating(1, 8192, 1));
  EXPECT_GT(sized(job).host.scratch.bytes, on_gpu(job).scratch.bytes * 10);
}

TEST(Peak, CopiedExpertWeightsInAGpusDecodeStepBeforeRelease527) {
  Job job = job_of(kSmallMixtral, generating(64, 4, 4));
  // 64 sequences x 4 experts x 3 matrices x 384 x 192 x 2 bytes
  const Bytes copies = kMiB * 108;

  EXPECT_LT(on_gpu(job).scratch.bytes, copies);
  job.release = "5.17";
  EXPECT_GT(on_gpu(job).scratch.bytes, copies);
}

TEST(Peak, RangeReachesDownToFusedScansOnAGpu) {
  const Figure scratch = on_gpu(job_of(kSmallMamba2, generating(1, 4096, 1))).scratch;
  EXPECT_LT(scratch.low * 4, scratch.bytes);
}

TEST(Peak, LinesAddUpForAnyLoadAndPlacement) {
  constexpr std::array kConfigs = {kSmallLlama,    kSmallGemma,  kSmallMixtral,
                                   kSmallDeepseek, kSmallHybrid, kSmallMamba2};
  constexpr std::array kCaches = {"dynamic", "static", "offloaded", "offloaded_static"};
  std::mt19937 random(1);
  const auto up_to = [&](Count most) {
    return std::uniform_int_distribution<Count>(1, most)(random);
  };
  for (int i = 0; i < 200; ++i) {
    Job job = job_of(kConfigs.at(random() % kConfigs.size()),
                     generating(up_to(8), up_to(3000), up_to(300)),
                     {{"cache_implementation", kCaches.at(random() % kCaches.size())},
                      {"prefill_chunk_size", std::to_string(up_to(4000))}});
    job = on_cards(with_weights(job, kGiB, kGiB), 1 + random() % 3, kGiB * up_to(8));
    const Allocation result = sized(job);
    Lines sum = result.host;
    for (const Lines& device : result.devices) sum += device;
    Bytes cache;
    for (const CacheGroup& group : result.groups) cache += group.bytes;

    EXPECT_EQ(sum.weights.bytes, kGiB * 6) << i;
    EXPECT_EQ(sum.kv.bytes + sum.state.bytes, cache) << i;
    EXPECT_LE(result.useful_bytes, sum.kv.bytes) << i;
    EXPECT_GE(sum.scratch.low, Bytes{}) << i;
  }
}

}  // namespace transformers_peak_test
}  // namespace kvgauge::transformers
