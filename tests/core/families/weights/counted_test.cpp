#include "support/counted.h"

#include <fmt/core.h>

#include "message/message.h"
#include "support/expect.h"

namespace kvgauge::families::weights {
namespace weights_counted_test {

using ::testing::ElementsAre;

Model counted(std::string_view config) { return counted_model(Json::parse(config, "config.json")); }

Model quantised(std::string_view name, std::string_view settings) {
  return counted_built_in(name, fmt::format(R"({{"quantization_config": {}}})", settings));
}

// Each count is that of the model built by transformers 5.17 on the meta device.
TEST(Counted, EqualsTransformersForEachKindOfLayer) {
  const std::pair<const char*, Count> expected[] = {{"llama-3.1-8b", 8'030'261'248},
                                                    {"llama-3.2-1b", 1'235'814'400},
                                                    {"qwen2.5-7b", 7'615'616'512},
                                                    {"mixtral-8x7b", 46'702'792'704},
                                                    {"gpt-oss-20b", 20'914'757'184},
                                                    {"deepseek-v3.2", 671'877'929'216},
                                                    {"deepseek-v4-flash", 284'332'230'231},
                                                    {"qwen3.5-35b-a3b", 35'107'181'936},
                                                    {"gemma-3-27b", 27'432'406'640},
                                                    {"gemma-4-26b-a4b", 25'805'933'872},
                                                    {"llama-3.2-11b-vision", 10'670'220'835},
                                                    {"nemotron-3-super", 120'668'687'360},
                                                    {"falcon-h1-7b", 7'585'654'880},
                                                    {"lfm2-8b-a1b", 8'339'929'856},
                                                    {"phi-4", 14'659'507'200},
                                                    {"gpt2", 124'439'808}};
  for (const auto& [name, parameters] : expected) {
    const Model model = counted_built_in(name);
    EXPECT_EQ(parameters_of(model.weights), parameters) << name;
    EXPECT_EQ(parameters_of(model.blueprint), parameters) << name;
    EXPECT_EQ(model.blueprint.evidence, Evidence::Calculated) << name;
  }
}

// As transformers 5.27.1 builds them on the meta device.
TEST(Counted, IsWithinARowOfTransformersForNewerFamiliesAndEncoders) {
  const std::pair<const char*, double> expected[] = {
      {"qwen3.8-flash-next", 177'392'830'576}, {"glm-5.3-flash", 313'890'426'878},
      {"inkling-2-mini", 26'386'412'544},      {"minimax-m3", 427'040'132'864},
      {"gemma-4-12b", 11'959'730'176},         {"muse-glimmer-30b", 29'776'626'688},
      {"modernbert-base", 149'014'272}};
  for (const auto& [name, parameters] : expected) {
    const auto counted_here = static_cast<double>(parameters_of(counted_built_in(name).weights));
    EXPECT_NEAR(counted_here / parameters, 1, 1e-4) << name;
  }
}

TEST(Counted, AModelThatEmbedsHasNoProjectionToLogits) {
  EXPECT_EQ(bytes_of(counted_built_in("e5-mistral-7b").weights, Role::Output), Bytes{});
  EXPECT_GT(bytes_of(counted(R"({"model_type": "mistral"})").weights, Role::Output), Bytes{});
}

TEST(Counted, ALoopedLayerHasItsWeightsOnce) {
  // As transformers 5.27.1 builds it.
  EXPECT_EQ(parameters_of(counted(R"({"model_type": "dory"})").weights), 3'975'229'440);
}

TEST(Counted, AnEncoderIsCountedApartFromItsDecoder) {
  const Weights weights = counted(R"({"model_type": "t5", "dtype": "float32"})").weights;
  EXPECT_EQ(parameters_of(weights), 60'506'624);  // t5-small's checkpoint
  // 6 x (4 x 512 x 512 + 2 x 512 x 2048 + 2 x 512) + 512 + 32 x 8, in 4 bytes
  EXPECT_EQ(bytes_of(weights, Role::Encoder), Bytes{18'881'280} * 4);
}

// GPT-2's config names none, and its checkpoint is in 32 bits.
TEST(Counted, BytesAreAnEstimateWithoutADtype) {
  EXPECT_EQ(counted(R"({"model_type": "gpt2"})").weights.evidence, Evidence::Estimated);
  EXPECT_EQ(counted(R"({"model_type": "gpt2", "dtype": "float32"})").weights.evidence,
            Evidence::Calculated);
}

TEST(Counted, ExpertsMayWorkInANarrowerStream) {
  const Weights weights = counted(R"({"model_type": "kimi_linear", "hidden_size": 7168,
      "routed_expert_hidden_size": 3584, "moe_intermediate_size": 3072, "num_experts": 896})")
                              .weights;
  EXPECT_THAT(tensor_in(weights, "blk.1.ffn_up_exps.weight").shape, ElementsAre(3584, 3072, 896));
  EXPECT_THAT(tensor_in(weights, "blk.1.ffn_latent_down.weight").shape, ElementsAre(7168, 3584));
}

TEST(Counted, TensorsHaveTheNamesAndShapesOfAGguf) {
  const Weights blueprint = counted_built_in("qwen3-30b-a3b").blueprint;
  const Tensor experts = tensor_in(blueprint, "blk.47.ffn_down_exps.weight");
  EXPECT_THAT(experts.shape, ElementsAre(768, 2048, 128));
  EXPECT_EQ(experts.role, Role::Expert);
  EXPECT_EQ(experts.layer, 47);
  EXPECT_THAT(tensor_in(blueprint, "blk.0.attn_k.weight").shape, ElementsAre(2048, 512));
}

TEST(Counted, DraftLayersStandApart) {
  const Weights with = counted_built_in("deepseek-v3").weights;
  const Weights without =
      counted_built_in("deepseek-v3", R"({"num_nextn_predict_layers": 0})").weights;
  EXPECT_EQ(bytes_of(with), bytes_of(without));
  EXPECT_EQ(tensor_in(with, "blk.61.nextn.eh_proj.weight").role, Role::Draft);
  EXPECT_EQ(bytes_of(without, Role::Draft), Bytes{});
}

TEST(Counted, Mxfp4PacksOnlyTheExperts) {
  const Weights weights = counted_built_in("gpt-oss-20b").weights;
  EXPECT_EQ(bytes_of(weights), Bytes{13'761'264'768});  // total_size in the published index
  EXPECT_EQ(weights.format, "mxfp4");
  EXPECT_EQ(weights.evidence, Evidence::Estimated);
}

TEST(Counted, BlockFp8HasOneScaleForEachBlock) {
  const Weights weights =
      quantised("qwen3-8b", R"({"quant_method": "fp8", "weight_block_size": [128, 128]})").weights;
  EXPECT_EQ(tensor_in(weights, "blk.0.attn_q.weight").bytes, Bytes{4096} * 4096);
  EXPECT_EQ(tensor_in(weights, "blk.0.attn_q.weight_scale").bytes, Bytes{32} * 32 * 4);
  EXPECT_EQ(tensor_in(weights, "output.weight").format, "bf16");
}

TEST(Counted, ModulesThatAQuantiserLeavesOutKeepTheirDtype) {
  const Weights weights = quantised("qwen3-30b-a3b", R"({"quant_method": "awq", "bits": 4,
      "modules_to_not_convert": ["model.layers.0.", "self_attn"]})")
                              .weights;
  EXPECT_EQ(tensor_in(weights, "blk.0.ffn_up_exps.weight").format, "bf16");
  EXPECT_EQ(tensor_in(weights, "blk.1.attn_q.weight").format, "bf16");
  EXPECT_EQ(tensor_in(weights, "blk.1.ffn_gate_inp.weight").format, "bf16");
  EXPECT_EQ(tensor_in(weights, "blk.1.ffn_up_exps.weight").format, "int4");
}

TEST(Counted, ADraftLayerIsLeftOutUnderEitherOfItsNames) {
  const auto draft_with = [](std::string_view left_out) {
    const std::string settings =
        R"({"quant_method": "awq", "modules_to_not_convert": [")" + std::string(left_out) + "\"]}";
    const Weights weights = quantised("qwen3.6-27b", settings).weights;
    return tensor_in(weights, "blk.64.ffn_up.weight").format;
  };
  for (const char* name :
       {"mtp", "mtp.layers.0.mlp.up_proj", "mtp.layers.0*", "model.layers.64*"}) {
    EXPECT_EQ(draft_with(name), "bf16") << name;
  }
  EXPECT_EQ(draft_with("model.layers.0."), "int4");
}

TEST(Counted, EachGroupOfModulesHasItsOwnFormat) {
  const Weights weights = quantised("qwen3-8b", R"({"quant_method": "modelopt", "config_groups": {
      "a": {"weights": {"num_bits": 8, "type": "float"}, "targets": ["re:.*self_attn.*"]},
      "b": {"weights": {"num_bits": 4, "type": "float", "group_size": 16},
            "targets": ["lm_head", "model.layers.0.mlp.up_proj"]}}})")
                              .weights;
  EXPECT_EQ(weights.format, "fp8 and nvfp4");
  EXPECT_EQ(tensor_in(weights, "blk.9.attn_v.weight").format, "fp8");
  EXPECT_EQ(tensor_in(weights, "output.weight").format, "nvfp4");
  EXPECT_EQ(tensor_in(weights, "blk.0.ffn_up.weight").format, "nvfp4");
  EXPECT_EQ(tensor_in(weights, "blk.1.ffn_up.weight").format, "bf16");
}

TEST(Counted, AnUnknownQuantiserIsNotGuessed) {
  const Model model = quantised("qwen3-8b", R"({"quant_method": "aqlm"})");
  EXPECT_TRUE(model.weights.tensors.empty());
  EXPECT_FALSE(model.blueprint.tensors.empty());
  EXPECT_THAT(note_in(model.notes, "weights-unknown"), HasSubstr("aqlm"));
}

TEST(Counted, AnUnlistedFamilyIsAnEstimate) {
  const Weights weights = counted(R"({"model_type": "novel", "num_hidden_layers": 2,
      "hidden_size": 64, "num_attention_heads": 4, "intermediate_size": 128, "vocab_size": 100})")
                              .weights;
  // 2 x 100 x 64 + 64 + 2 x (4 x 64 x 64 + 3 x 64 x 128 + 2 x 64)
  EXPECT_EQ(parameters_of(weights), 95'040);
  EXPECT_EQ(weights.evidence, Evidence::Estimated);
  EXPECT_GT(weights.uncertainty, 0.1);
}

TEST(Counted, AMissingFieldLeavesANoteAndTheLayers) {
  const Model model = counted(R"({"model_type": "novel", "num_hidden_layers": 2,
      "hidden_size": 64, "num_attention_heads": 4})");
  EXPECT_EQ(model.layers.size(), 2);
  EXPECT_TRUE(model.weights.tensors.empty());
  EXPECT_THAT(note_in(model.notes, "weights-unknown"), HasSubstr("vocab_size"));
}

TEST(Counted, ExpertsInADenseFamilyLeaveANote) {
  const Model model = counted(R"({"model_type": "llama", "num_local_experts": 8})");
  EXPECT_TRUE(model.weights.tensors.empty());
  EXPECT_THAT(note_in(model.notes, "weights-unknown"), HasSubstr("llama has no experts"));
}

TEST(Counted, SizesBeyond64BitsLeaveANote) {
  const Model model = counted(R"({"model_type": "llama", "hidden_size": 4294967296,
      "intermediate_size": 4294967296, "num_attention_heads": 32, "num_hidden_layers": 1})");
  EXPECT_TRUE(model.weights.tensors.empty());
  EXPECT_NE(note_in(model.notes, "weights-unknown"), "");
}

TEST(Counted, AnUnknownTowerWidensTheRange) {
  const Weights weights =
      counted_built_in(
          "mistral-small-3.2",
          R"({"vision_config": {"model_type": "novel", "hidden_size": 1024, "num_hidden_layers": 24}})")
          .weights;
  EXPECT_EQ(weights.evidence, Evidence::Estimated);
  EXPECT_GT(bytes_of(weights, Role::Tower), Bytes{});
  EXPECT_THAT(weights.origin, HasSubstr("guess"));
}

TEST(Counted, DropsNoGroupOfModulesInSilence) {
  const Json group = Json::parse(R"({"weights": {"num_bits": 4}, "targets": ["m"]})", "group");
  Json groups;
  for (int i = 0; i < 65; ++i) groups.set(std::to_string(i), group);
  const Json settings = Json().set("quant_method", "modelopt").set("config_groups", groups);
  EXPECT_NE(note_in(quantised("qwen3-8b", settings.dump()).notes, "weights-unknown"), "");
}

}  // namespace weights_counted_test
}  // namespace kvgauge::families::weights
