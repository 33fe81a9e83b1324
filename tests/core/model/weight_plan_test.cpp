#include "model/weight_plan.h"

#include "base/text.h"
#include "engines/engine.h"
#include "model/gguf_mix.h"
#include "support/counted.h"
#include "support/expect.h"

namespace kvgauge {
namespace model_weight_plan_test {

std::string type_in(const Model& model, std::string_view format, std::string_view tensor) {
  return tensor_in(weights_as(model, format), tensor).format;
}

TEST(PlannedWeights, KeepADraftLayerThatCalibrationNeverRuns) {
  const Model model = counted_built_in("qwen3.6-27b");
  EXPECT_EQ(type_in(model, "awq", "blk.63.ffn_up.weight"), "int4");
  EXPECT_EQ(type_in(model, "awq", "blk.64.ffn_up.weight"), "bf16");
  EXPECT_EQ(type_in(model, "fp8", "blk.64.ffn_up.weight"), "fp8");
}

// The types in these tests are those that llama-quantize b9222 prints in a dry run.
TEST(GgufMix, Q4KMGivesSixBitsToTheOutputAndSomeLayers) {
  const Model model = counted_built_in("llama-3.1-8b");
  const Weights weights = weights_as(model, "q4_k_m");
  EXPECT_EQ(weights.format, "Q4_K_M");
  EXPECT_EQ(weights.evidence, Evidence::Estimated);
  const std::pair<const char*, const char*> expected[] = {
      {"token_embd.weight", "q4_k"},     {"output.weight", "q6_k"},
      {"blk.3.attn_v.weight", "q6_k"},   {"blk.4.attn_v.weight", "q4_k"},
      {"blk.6.ffn_down.weight", "q6_k"}, {"blk.7.ffn_down.weight", "q4_k"},
      {"blk.0.attn_q.weight", "q4_k"},   {"blk.0.attn_norm.weight", "f32"}};
  for (const auto& [name, type] : expected)
    EXPECT_EQ(tensor_in(weights, name).format, type) << name;
}

TEST(GgufMix, RowsThatAreNoMultipleOfABlockFallBack) {
  const Model model = counted_built_in("qwen2.5-0.5b");  // rows of 896
  EXPECT_EQ(type_in(model, "Q4_K_M", "blk.0.attn_q.weight"), "q5_0");
  EXPECT_EQ(type_in(model, "Q4_K_M", "token_embd.weight"), "q8_0");
  EXPECT_EQ(type_in(model, "IQ3_S", "blk.0.ffn_up.weight"), "iq4_nl");
}

TEST(GgufMix, EightExpertsRaiseKeysAndValues) {
  const Model model = counted_built_in("mixtral-8x7b");
  EXPECT_EQ(type_in(model, "Q2_K", "blk.0.attn_k.weight"), "q8_0");
  EXPECT_EQ(type_in(model, "Q2_K", "blk.0.ffn_gate_inp.weight"), "f32");
  EXPECT_EQ(type_in(model, "MXFP4_MOE", "blk.0.ffn_up_exps.weight"), "mxfp4");
  EXPECT_EQ(type_in(model, "MXFP4_MOE", "blk.0.attn_q.weight"), "q8_0");
}

TEST(GgufMix, AHybridsGroupedQueriesRaiseItsValues) {
  EXPECT_EQ(type_in(counted_built_in("qwen3.5-9b"), "IQ4_XS", "blk.0.attn_qkv.weight"), "q5_k");
}

TEST(WeightPlan, NoFormatChangesTheParameters) {
  const Model model = counted_built_in("qwen3-0.6b");
  std::vector<std::string> formats = mix_names();
  formats.insert(formats.end(), {"fp8", "INT8", "awq", "gptq", "int4", "bnb", "nvfp4", "mxfp4"});
  for (const std::string& format : formats) {
    EXPECT_EQ(parameters_of(weights_as(model, format)), 596'049'920) << format;
  }
}

TEST(WeightPlan, EachLadderDescends) {
  const Model model = counted_built_in("llama-3.1-8b");
  for (const Engine* engine : all_engines()) {
    Bytes above = kGiB * 1000;
    for (const std::string& format : split(engine->formats.ladder, ' ')) {
      const Bytes bytes = bytes_of(weights_as(model, format));
      EXPECT_LT(bytes, above) << format;
      above = bytes;
    }
  }
}

TEST(WeightPlan, AwqKeepsEmbeddingsAndAddsScalesAndZeroPoints) {
  // 6,525,288,448 packed values at 4 + 20/128 bits, and 1,090,328,064 others in 2 bytes
  EXPECT_EQ(bytes_of(weights_as(counted_built_in("qwen2.5-7b"), "AWQ")), Bytes{5'570'747'392});
}

TEST(WeightPlan, PlansAWiderFormatForAQuantisedCheckpoint) {
  const Weights weights = weights_as(counted_built_in("gpt-oss-20b"), "bfloat16");
  EXPECT_EQ(bytes_of(weights), Bytes{20'914'757'184} * 2);
}

TEST(WeightPlan, AGgufIsPlannedFromItsOwnTensors) {
  const Model config = counted_built_in("llama-3.2-1b");
  Model gguf = config;
  gguf.source.kind = Provenance::Kind::Gguf;
  gguf.weights = weights_as(config, "Q2_K");
  gguf.blueprint = {};
  EXPECT_EQ(bytes_of(weights_as(gguf, "Q6_K")), bytes_of(weights_as(config, "Q6_K")));
  EXPECT_EQ(bytes_of(weights_as(gguf, "fp8")), bytes_of(weights_as(config, "fp8")));
  EXPECT_EQ(bytes_of(gguf_weights(gguf)), bytes_of(gguf.weights));
}

TEST(WeightPlan, RefusesAnUnknownFormatAndUnknownWeights) {
  const Model model = counted_built_in("qwen3-0.6b");
  EXPECT_THAT(refusal_of([&] { weights_as(model, "Q4_KM"); }), HasSubstr("Q4_K_M"));
  EXPECT_THAT(refusal_of([] { weights_as({}, "fp8"); }), HasSubstr("not known"));
}

TEST(WeightPlan, ADtypeCastsOnlyWhatIsNotQuantised) {
  const Weights stored = counted_built_in("gpt-oss-20b").weights;
  const Weights cast = weights_in(stored, kF32);
  EXPECT_EQ(bytes_of(cast, Role::Embedding), bytes_of(stored, Role::Embedding) * 2);
  EXPECT_EQ(tensor_in(cast, "blk.0.ffn_up_exps.weight").format, "mxfp4");
  EXPECT_EQ(cast.format, "mxfp4");
  EXPECT_EQ(weights_in(counted_built_in("phi-4").weights, kF32).evidence, Evidence::Calculated);
}

TEST(WeightPlan, TheConverterDropsTowersAndKeepsMxfp4) {
  const Weights gemma = gguf_weights(counted_built_in("gemma-3-4b"));
  EXPECT_EQ(bytes_of(gemma, Role::Tower), Bytes{});
  EXPECT_EQ(tensor_in(gemma, "output_norm.weight").format, "f32");
  EXPECT_EQ(gemma.format, "BF16");
  const Weights sparse = gguf_weights(counted_built_in("gpt-oss-20b"));
  EXPECT_EQ(tensor_in(sparse, "blk.0.ffn_up_exps.weight").format, "mxfp4");
}

TEST(WeightPlan, OnlyMixesAreGgufFormats) {
  EXPECT_TRUE(is_gguf_format("iq4_xs"));
  EXPECT_FALSE(is_gguf_format("F16"));
  EXPECT_FALSE(is_gguf_format("mxfp4"));
}

}  // namespace model_weight_plan_test
}  // namespace kvgauge
