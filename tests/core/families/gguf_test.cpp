#include "families/gguf.h"

#include "support/expect.h"
#include "support/models.h"

namespace kvgauge::families {
namespace families_gguf_test {

/// `keys` are written without the architecture's name.
Model gguf_model(const std::string& architecture, std::string_view keys,
                 std::vector<StoredTensor> tensors = {}) {
  GgufHeader header{.tensors = std::move(tensors)};
  header.metadata.set("general.architecture", architecture);
  const Json stated = Json::parse(keys, "keys");
  for (const auto& [key, value] : *stated.object()) {
    header.metadata.set(std::string(architecture).append(".").append(key), value);
  }
  return model_from_gguf(header, "model.gguf", /*assume_plain=*/false);
}

struct Pair {
  std::string architecture;
  std::string_view keys;
  std::string_view config;
};

// Each config leaves to its class what a published one would; the keys are what llama.cpp's
// converter writes for it. Depths are cut short.
const Pair kPairs[] = {
    {"llama", R"({"block_count": 4, "embedding_length": 4096, "feed_forward_length": 14336,
        "attention.head_count": 32, "attention.head_count_kv": 8})",
     R"({"model_type": "llama", "num_hidden_layers": 4, "num_key_value_heads": 8, "intermediate_size": 14336})"},
    {"gpt2",
     R"({"block_count": 12, "embedding_length": 768, "feed_forward_length": 3072, "attention.head_count": 12})",
     R"({"model_type": "gpt2"})"},
    {"falcon", R"({"block_count": 32, "embedding_length": 4544, "feed_forward_length": 18176,
        "attention.head_count": 71, "attention.head_count_kv": 1})",
     R"({"model_type": "falcon", "num_kv_heads": 71, "multi_query": true})"},
    {"gemma3", R"({"block_count": 26, "embedding_length": 1152, "feed_forward_length": 6912,
        "attention.head_count": 4, "attention.head_count_kv": 1, "attention.key_length": 256,
        "attention.value_length": 256, "attention.sliding_window": 512})",
     R"({"model_type": "gemma3_text", "hidden_size": 1152, "intermediate_size": 6912,
        "num_attention_heads": 4, "num_key_value_heads": 1, "sliding_window": 512})"},
    {"gemma4", R"({"block_count": 6, "embedding_length": 2304, "feed_forward_length": 9216,
        "attention.head_count": 8, "attention.head_count_kv": [4, 4, 4, 4, 4, 2],
        "attention.key_length": 512, "attention.value_length": 512, "attention.key_length_swa": 256,
        "attention.value_length_swa": 256, "attention.sliding_window": 512,
        "attention.sliding_window_pattern": [true, true, true, true, true, false]})",
     R"({"model_type": "gemma4_text", "num_hidden_layers": 6, "attention_k_eq_v": true, "num_global_key_value_heads": 2})"},
    {"gpt-oss", R"({"block_count": 24, "embedding_length": 2880, "feed_forward_length": 2880,
        "attention.head_count": 64, "attention.head_count_kv": 8, "attention.key_length": 64,
        "attention.sliding_window": 128, "expert_count": 32, "expert_used_count": 4})",
     R"({"model_type": "gpt_oss", "num_hidden_layers": 24, "num_local_experts": 32})"},
    {"llama4", R"({"block_count": 8, "embedding_length": 5120, "feed_forward_length": 16384,
        "attention.head_count": 40, "attention.head_count_kv": 8, "expert_count": 16,
        "expert_used_count": 1, "expert_feed_forward_length": 8192, "interleave_moe_layer_step": 2})",
     R"({"model_type": "llama4", "text_config": {"num_hidden_layers": 8, "interleave_moe_layer_step": 2}})"},
    {"deepseek2", R"({"block_count": 6, "nextn_predict_layers": 1, "embedding_length": 7168,
        "feed_forward_length": 18432, "attention.head_count": 128, "attention.head_count_kv": 1,
        "attention.kv_lora_rank": 512, "attention.key_length": 576, "attention.value_length": 512,
        "attention.key_length_mla": 192, "attention.value_length_mla": 128, "rope.dimension_count": 64,
        "leading_dense_block_count": 3, "expert_count": 256, "expert_used_count": 8,
        "expert_shared_count": 1, "expert_feed_forward_length": 2048})",
     R"({"model_type": "deepseek_v3", "num_hidden_layers": 5, "num_nextn_predict_layers": 1})"},
    {"qwen35", R"({"block_count": 8, "embedding_length": 4096, "feed_forward_length": 12288,
        "attention.head_count": 16, "attention.head_count_kv": 4, "attention.key_length": 256,
        "ssm.conv_kernel": 4, "ssm.inner_size": 4096, "ssm.state_size": 128, "ssm.time_step_rank": 32,
        "ssm.group_count": 16})",
     R"({"model_type": "qwen3_5", "text_config": {"num_hidden_layers": 8}})"},
    {"nemotron_h",
     R"({"block_count": 4, "embedding_length": 4096, "feed_forward_length": [0, 21504, 0, 21504],
        "attention.head_count": 32, "attention.head_count_kv": [0, 0, 8, 0], "ssm.conv_kernel": 4,
        "ssm.inner_size": 8192, "ssm.state_size": 128, "ssm.time_step_rank": 128, "ssm.group_count": 8})",
     R"({"model_type": "nemotron_h", "hybrid_override_pattern": "M-*-"})"},
    {"lfm2", R"({"block_count": 3, "embedding_length": 2048, "feed_forward_length": 8192,
        "attention.head_count": 32, "attention.head_count_kv": [0, 0, 8], "shortconv.l_cache": 3})",
     R"({"model_type": "lfm2", "num_hidden_layers": 3, "hidden_size": 2048, "block_ff_dim": 12288, "full_attn_idxs": [2]})"},
    {"mamba",
     R"({"block_count": 32, "embedding_length": 768, "feed_forward_length": 0, "attention.head_count": 0,
        "ssm.conv_kernel": 4, "ssm.inner_size": 1536, "ssm.state_size": 16, "ssm.time_step_rank": 48})",
     R"({"model_type": "mamba"})"},
};

TEST(GgufModel, GivesTheSameLayersAsTheConfig) {
  for (const Pair& pair : kPairs) {
    const Model stored = gguf_model(pair.architecture, pair.keys);
    const Model configured = model_from_json(pair.config);

    EXPECT_EQ(stored.layers, configured.layers) << pair.architecture;
    EXPECT_EQ(stored.draft_layers, configured.draft_layers) << pair.architecture;
    EXPECT_EQ(stored.family, configured.family);
    EXPECT_EQ(configured.gguf_architecture, pair.architecture);
  }
}

TEST(GgufModel, ReadsAnOldLatentFileAsLatentAndSaysThatItIsOld) {
  const Model model = gguf_model("deepseek2", R"({"block_count": 1, "embedding_length": 2048,
      "attention.head_count": 16, "attention.kv_lora_rank": 512, "attention.key_length": 192,
      "attention.value_length": 128, "rope.dimension_count": 64})");

  EXPECT_EQ(model.layers[0].mixers.at(0), Mixer(Latent{16, 512, 64, 128, 128}));
  EXPECT_TRUE(model.source.options.contains("expanded_latent"));
}

TEST(GgufModel, TellsFromTheTensorsWhichLayersHaveExperts) {
  const Model model = gguf_model(
      "llama", R"({"block_count": 2, "embedding_length": 64, "attention.head_count": 2,
                   "feed_forward_length": 96, "expert_count": 16, "expert_used_count": 2})",
      {{"blk.0.ffn_down.weight", {96, 64}}, {"blk.1.ffn_down_exps.weight", {96, 64, 16}}});

  EXPECT_EQ(model.layers[0].feed_forward, (FeedForward{96}));
  EXPECT_EQ(model.layers[1].feed_forward, (FeedForward{0, 16, 2, 96}));
}

TEST(GgufModel, RefusesKeysThatItsTensorsContradict) {
  const auto refusal = [](const std::vector<StoredTensor>& tensors) {
    return refusal_of([&] {
      gguf_model("llama", R"({"block_count": 2, "embedding_length": 64, "attention.head_count": 4,
                              "attention.head_count_kv": 2})",
                 tensors);
    });
  };
  const StoredTensor norm{"output_norm.weight", {64}};

  EXPECT_EQ(refusal({norm, {"blk.1.attn_k.weight", {64, 32}}}), "(not refused)");
  EXPECT_EQ(refusal({{"blk.2.nextn.enorm.weight", {64}}}), "(not refused)");
  EXPECT_THAT(refusal({norm, {"blk.0.attn_k.weight", {64, 32}}}),
              HasSubstr("\"llama.block_count\" is 2, but there are tensors for 1 block"));
  EXPECT_THAT(refusal({{"blk.2.attn_k.weight", {64, 32}}}), HasSubstr("tensors for 3 blocks"));
  EXPECT_THAT(
      refusal({{"blk.1.attn_v.weight", {64, 64}}}),
      HasSubstr("yields 64 values, but the \"llama.attention\" keys give 2 KV heads of 16"));
}

TEST(GgufModel, RefusesFilesWithoutACacheAndNamesAKeyThatIsWrong) {
  const auto refusal = [](const std::string& architecture, std::string_view keys) {
    return refusal_of([&] { gguf_model(architecture, keys); });
  };

  EXPECT_THAT(refusal("clip", "{}"), HasSubstr("is a multimodal projector"));
  EXPECT_THAT(refusal("t5encoder", "{}"), HasSubstr("is an encoder"));
  EXPECT_THAT(refusal("llada", "{}"), HasSubstr("is a diffusion model"));
  EXPECT_THAT(refusal("llama", "{}"), HasSubstr("model.gguf: \"llama.block_count\" is missing"));
  EXPECT_THAT(
      refusal("llama",
              R"({"block_count": 3, "embedding_length": 64, "attention.head_count": [2, 2]})"),
      HasSubstr("\"llama.attention.head_count\" has 2 items, fewer than the layers"));
  EXPECT_THAT(refusal("orchard", R"({"block_count": 3, "ssm.state_size": 16})"),
              HasSubstr("\"orchard.ssm.state_size\""));
}

TEST(GgufModel, ReadsLoopsAndEncoders) {
  const std::string sizes =
      R"({"block_count": 4, "embedding_length": 256, "feed_forward_length": 512,
      "attention.head_count": 4)";
  EXPECT_EQ(gguf_model("k2-horizon", sizes + "}").layers.size(), 4);
  EXPECT_EQ(gguf_model("nanbeige", sizes + R"(, "num_loops": 2})").layers[3].mixers.size(), 2);
  EXPECT_TRUE(gguf_model("nomic-bert", sizes + "}").encoder);
  EXPECT_EQ(gguf_model("qwen3", sizes + R"(, "pooling_type": 3})").purpose, Purpose::Embedding);
  EXPECT_EQ(gguf_model("bert", sizes + R"(, "pooling_type": 4})").purpose, Purpose::Ranking);
}

}  // namespace families_gguf_test
}  // namespace kvgauge::families
