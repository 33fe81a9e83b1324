#include "engines/transformers/quantized_cache.h"

#include "core/engines/transformers/jobs.h"

namespace kvgauge::transformers {
namespace transformers_quantized_cache_test {

constexpr Count kValues = 65'536;  // For each position: 2 x 32 layers x 8 heads x 128.

Job quantizing(const Load& load, const std::map<std::string, std::string>& settings = {},
               std::string_view config = kLlama8b) {
  Job job = job_of(config, load, settings);
  job.options.kind = "quantized";
  return job;
}

Bytes cache_bytes(const Job& job) { return sized(job).host.kv.bytes; }

/// A group of 64 takes its packed bytes, and a 16-bit scale and zero point.
Bytes packed(Count positions, Count group_bytes) {
  return Bytes{kValues / 64 * (group_bytes + 4)} * positions;
}

Bytes plain(Count positions) { return Bytes{kValues * 2} * positions; }

TEST(QuantizedCache, PacksThePromptAndKeepsNewPositionsPlain) {
  EXPECT_EQ(cache_bytes(quantizing(generating(1, 1000, 100))), packed(1000, 32) + plain(100));
}

TEST(QuantizedCache, PacksEverythingAgainWhenTheResidualFills) {
  EXPECT_EQ(cache_bytes(quantizing(generating(1, 1000, 128))), packed(1128, 32));
  EXPECT_EQ(cache_bytes(quantizing(generating(1, 1000, 300))), packed(1256, 32) + plain(44));
}

TEST(QuantizedCache, TakesOneDecodeStepWhenNoOutputIsGiven) {
  EXPECT_EQ(cache_bytes(quantizing(uniform(1, Positions{1001}))), packed(1000, 32) + plain(1));
}

TEST(QuantizedCache, PutsTenThreeBitValuesInAWord) {
  // 64 values take 7 words.
  EXPECT_EQ(cache_bytes(quantizing(generating(1, 872, 128), {{"nbits", "3"}})), packed(1000, 28));
}

TEST(QuantizedCache, HasOneScaleForEachFp8TensorAndNoResidual) {
  Job job = quantizing(generating(1, 900, 100), {{"backend", "fp8"}});
  EXPECT_EQ(cache_bytes(job), Bytes{kValues} * 1000 + Bytes{4} * 64);
  job.release = "5.17";
  EXPECT_THAT(refusal(job), HasSubstr("came in 5.21"));
}

TEST(QuantizedCache, LeftEverySecondChunkPlainBeforeRelease520) {
  Job job = quantizing(generating(1, 1024, 1), {{"prefill_chunk_size", "512"}});
  const auto packed_in_prompt = [&] {
    const Settings settings = settings_of(job);
    return quantized_positions(settings, batch_of(*job.load, settings.prefill_chunk), 1024);
  };

  EXPECT_EQ(packed_in_prompt(), 1024);
  job.release = "5.17";
  EXPECT_EQ(packed_in_prompt(), 512);
}

TEST(QuantizedCache, HoldsNothingForALatentWithoutARotaryPart) {
  Job job = quantizing(generating(1, 872, 128));
  Model model = *job.model;
  model.layers = {{{Latent{.heads = 8, .kv_rank = 512, .nope_dim = 64, .value_dim = 64}}, {}}};
  job.model = std::make_shared<Model>(model);

  EXPECT_EQ(cache_bytes(job), Bytes{36} * 8 * 1000);  // 8 groups for each position.
}

TEST(QuantizedCache, RefusesWhatTransformersCannotRun) {
  const Load load = generating(2, 1001, 1);
  EXPECT_THAT(refusal(quantizing(load, {}, kSmallGemma)), HasSubstr("only full attention"));
  // 2 heads x 48 x 1,001 positions is no multiple of 64.
  EXPECT_THAT(refusal(quantizing(load, {}, kSmallLlama)), HasSubstr("divides 96"));
  EXPECT_THAT(refusal(quantizing(load, {{"nbits", "3"}, {"axis_key", "1"}})), HasSubstr("axis 1"));

  Job beams = quantizing(load);
  beams.load->beams = 2;
  EXPECT_EQ(refusal(beams), "(not refused)");
  beams.release = "5.17";
  EXPECT_THAT(refusal(beams), HasSubstr("use 5.19"));
}

}  // namespace transformers_quantized_cache_test
}  // namespace kvgauge::transformers
