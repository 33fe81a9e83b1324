#include <fmt/core.h>

#include "families/weights/weights.h"
#include "model/shape.h"
#include "support/counted.h"
#include "support/expect.h"

namespace kvgauge::families::weights {
namespace weights_stored_test {

using ::testing::ElementsAre;

StoredTensor stored(const std::string& name, const std::vector<Count>& shape,
                    const std::string& type = "bf16") {
  const Count wide = type.ends_with("32") ? 4 : 1;
  const NumberFormat format = find_format(type).value_or(NumberFormat{"", 1, wide});
  return {name, shape, type, bytes_of(values_in(shape), format)};
}

Model with_layers(int count) {
  Model model;
  model.layers.resize(count);
  return model;
}

Weights checkpoint(const std::vector<StoredTensor>& tensors, std::string_view config = "{}") {
  return weights_from_safetensors(tensors, with_layers(2), Json::parse(config, "config.json"));
}

Weights gguf(const std::vector<StoredTensor>& tensors, std::string_view metadata = "{}") {
  return weights_from_gguf({Json::parse(metadata, "metadata"), {}, tensors}, with_layers(2));
}

TEST(StoredGguf, TellsRolesAndLayersByName) {
  const std::pair<const char*, Role> expected[] = {
      {"token_embd.weight", Role::Embedding},     {"output.weight", Role::Output},
      {"output_norm.weight", Role::Replicated},   {"blk.1.attn_q.weight", Role::Heads},
      {"blk.1.attn_k.weight", Role::KeyValue},    {"blk.1.attn_kv_a_mqa.weight", Role::Replicated},
      {"blk.1.ffn_up_exps.weight", Role::Expert}, {"blk.1.ffn_up_shexp.weight", Role::FeedForward},
      {"blk.2.attn_q.weight", Role::Draft},       {"v.blk.7.attn_q.weight", Role::Tower},
      {"enc.blk.0.attn_q.weight", Role::Encoder}, {"blk.0.ffn_gate_inp.weight", Role::Replicated}};
  for (const auto& [name, role] : expected) {
    EXPECT_EQ(gguf({stored(name, {32})}).tensors.at(0).role, role) << name;
  }
  EXPECT_EQ(gguf({stored("blk.1.attn_q.weight", {32})}).tensors.at(0).layer, 1);
  EXPECT_EQ(gguf({stored("v.blk.1.attn_q.weight", {32})}).tensors.at(0).layer, std::nullopt);
}

TEST(StoredGguf, IsTiedWithoutAnOutput) {
  const Weights weights = gguf({stored("token_embd.weight", {256, 10}, "q6_k")});
  EXPECT_TRUE(weights.tied);
  EXPECT_EQ(bytes_of(weights), Bytes{2100});  // 10 blocks of 210 bytes
  EXPECT_EQ(parameters_of(weights), 2560);
}

TEST(StoredGguf, TrustsTheFileTypeOnlyIfTheTensorsAgree) {
  const auto format = [](const char* type, int file_type) {
    return gguf({stored("blk.0.ffn_up_exps.weight", {256, 10}, type)},
                fmt::format(R"({{"general.file_type": {}}})", file_type))
        .format;
  };
  EXPECT_EQ(format("q4_k", 15), "Q4_K_M");
  EXPECT_EQ(format("q5_0", 15), "Q4_K_M");  // what Q4_K falls back to
  EXPECT_EQ(format("q4_k", 1), "Q4_K");
  EXPECT_EQ(format("f16", 15), "F16");
  EXPECT_EQ(format("q8_0", 999), "Q8_0");
}

TEST(StoredGguf, AnAdapterHasNoDraftLayers) {
  const GgufHeader header{{}, {}, {stored("blk.30.attn_q.weight.lora_a", {64, 8})}};
  EXPECT_EQ(bytes_of(weights_from_gguf(header, {})), Bytes{1024});
}

TEST(StoredCheckpoint, TellsRolesByName) {
  const std::pair<const char*, Role> expected[] = {
      {"model.embed_tokens.weight", Role::Embedding},
      {"model.layers.0.self_attn.v_proj.weight", Role::KeyValue},
      {"model.layers.0.self_attn.o_proj.weight", Role::Heads},
      {"model.layers.0.self_attn.q_a_proj.weight", Role::Replicated},
      {"model.layers.0.mlp.gate.weight", Role::Replicated},
      {"model.layers.0.mlp.gate_proj.weight", Role::FeedForward},
      {"model.layers.0.mlp.shared_experts.up_proj.weight", Role::FeedForward},
      {"model.layers.0.mlp.experts.gate_up_proj", Role::Expert},
      {"backbone.layers.0.mixer.in_proj.weight", Role::Heads},
      {"h.1.attn.c_attn.weight", Role::Heads},
      {"encoder.block.5.layer.0.SelfAttention.q.weight", Role::Encoder},
      {"transformer.encoder.layers.0.mlp.dense_h_to_4h.weight", Role::FeedForward},
      {"model.visual.blocks.9.attn.qkv.weight", Role::Tower},
      {"model.layers.2.eh_proj.weight", Role::Draft},
      {"mtp.layers.0.mlp.up_proj.weight", Role::Draft}};
  for (const auto& [name, role] : expected) {
    EXPECT_EQ(checkpoint({stored(name, {4, 4})}).tensors.at(0).role, role) << name;
  }
}

TEST(StoredCheckpoint, CountsTiedWeightsOnceWhenBothAreStored) {
  const std::vector<StoredTensor> both = {stored("lm_head.weight", {100, 8}),
                                          stored("model.embed_tokens.weight", {100, 8})};
  const Weights tied = checkpoint(both, R"({"tie_word_embeddings": true})");
  EXPECT_EQ(parameters_of(tied), 800);
  EXPECT_TRUE(tied.tied);
  EXPECT_THAT(tied.origin, HasSubstr("tied copies"));
  EXPECT_EQ(parameters_of(checkpoint(both)), 1600);
  EXPECT_FALSE(checkpoint(both).tied);
}

TEST(StoredCheckpoint, TheOnlyCopyOfATiedTableIsTheEmbedding) {
  const Weights weights =
      checkpoint({stored("lm_head.weight", {100, 8})}, R"({"tie_word_embeddings": true})");
  EXPECT_EQ(bytes_of(weights, Role::Embedding), Bytes{1600});
}

TEST(StoredCheckpoint, LeavesOutMasksAndFrequencies) {
  const Weights weights = checkpoint({stored("h.0.attn.bias", {1, 1, 1024, 1024}, "f32"),
                                      stored("h.0.attn.c_attn.bias", {24}, "f32"),
                                      stored("h.0.attn.rotary_emb.inv_freq", {64}, "f32")});
  EXPECT_EQ(parameters_of(weights), 24);
  EXPECT_THAT(weights.origin, HasSubstr("buffers"));
}

TEST(StoredCheckpoint, StacksALayersExperts) {
  std::vector<StoredTensor> tensors;
  tensors.reserve(12);
  for (int expert = 0; expert < 12; ++expert) {
    tensors.push_back(
        stored(fmt::format("model.layers.1.mlp.experts.{}.w1.weight", expert), {8, 4}));
  }
  const Weights weights = checkpoint(tensors);
  ASSERT_EQ(weights.tensors.size(), 1);
  EXPECT_THAT(weights.tensors[0].shape, ElementsAre(4, 8, 12));
  EXPECT_EQ(weights.tensors[0].layer, 1);
  EXPECT_EQ(bytes_of(weights, Role::Expert), Bytes{768});
}

struct Layout {
  const char* format;
  const char* config;
  std::vector<StoredTensor> tensors;
};

// Each holds one matrix of 256 inputs and 64 outputs, as its quantiser writes it.
TEST(StoredCheckpoint, CountsPackedMatricesAsTheirParameters) {
  const std::string up = "model.layers.0.mlp.up_proj";
  const Layout layouts[] = {
      {"awq",
       R"({"quant_method": "awq", "bits": 4})",
       {stored(up + ".qweight", {256, 8}, "i32"), stored(up + ".qzeros", {2, 8}, "i32"),
        stored(up + ".scales", {2, 64}, "f16")}},
      {"gptq",
       R"({"quant_method": "gptq", "bits": 8})",
       {stored(up + ".qweight", {64, 64}, "i32"), stored(up + ".g_idx", {256}, "i32"),
        stored(up + ".scales", {2, 64}, "f16")}},
      {"nf4",
       R"({"quant_method": "bitsandbytes", "load_in_4bit": true})",
       {stored(up + ".weight", {8192, 1}, "u8"), stored(up + ".weight.absmax", {256}, "f32")}},
      {"fp8",
       R"({"quant_method": "fp8"})",
       {stored(up + ".weight", {64, 256}, "f8_e4m3"),
        stored(up + ".weight_scale_inv", {1, 2}, "f32")}},
      {"mxfp4",
       R"({"quant_method": "mxfp4"})",
       {stored(up + "_blocks", {64, 8, 16}, "u8"), stored(up + "_scales", {64, 8}, "u8")}},
      {"nvfp4",
       R"({"quant_algo": "NVFP4"})",
       {stored(up + ".weight", {64, 128}, "u8"), stored(up + ".weight_scale", {64, 16}, "f8_e4m3"),
        stored(up + ".weight_scale_2", {}, "f32"), stored(up + ".input_scale", {}, "f32")}},
      {"int4",
       R"({"quant_method": "compressed-tensors",
                   "config_groups": {"a": {"weights": {"num_bits": 4, "type": "int"}}}})",
       {stored(up + ".weight_packed", {64, 32}, "i32"), stored(up + ".weight_scale", {64, 2}),
        stored(up + ".weight_shape", {2}, "i64")}},
      {"mlx-4bit",
       R"({"bits": 4, "group_size": 64, "model.layers.0.mlp.up_proj": {"bits": 6}})",
       {stored(up + ".weight", {64, 48}, "u32"), stored(up + ".scales", {64, 4}),
        stored(up + ".biases", {64, 4})}},
  };
  for (const Layout& layout : layouts) {
    const Weights weights =
        checkpoint(layout.tensors, fmt::format(R"({{"quantization_config": {}}})", layout.config));
    Bytes all;
    for (const StoredTensor& tensor : layout.tensors) all += tensor.bytes;
    EXPECT_EQ(parameters_of(weights), 256 * 64) << layout.format;
    EXPECT_EQ(bytes_of(weights, Role::FeedForward), all) << layout.format;
    EXPECT_EQ(weights.format, layout.format);
  }
}

TEST(StoredCheckpoint, ARoutersScaleIsAParameter) {
  EXPECT_EQ(parameters_of(checkpoint({stored("model.layers.0.router.scale", {16})})), 16);
}

}  // namespace weights_stored_test
}  // namespace kvgauge::families::weights
