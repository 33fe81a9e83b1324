#include "families/config.h"

#include <fmt/core.h>

#include <random>

#include "families/class_defaults.h"
#include "families/table.h"
#include "support/expect.h"
#include "support/models.h"

namespace kvgauge::families {
namespace families_config_test {

/// A letter for each layer: Full, Window, Chunk, Latent, Borrowed, Recurrent, X for images.
std::string letters_of(const Model& model) {
  std::string letters;
  for (const Layer& layer : model.layers) {
    const auto* own = find_mixer<Attention>(layer);
    if (own != nullptr) {
      letters += "FWC"[own->reach.index()];
    } else {
      letters += layer.mixers.empty() ? '-' : "?L??BXR"[layer.mixers.front().index()];
    }
  }
  return letters;
}

Attention attention_in(const Model& model, std::size_t layer) {
  return std::get<Attention>(model.layers.at(layer).mixers.at(0));
}

std::string origin_of(const Model& model, std::string_view name) {
  const auto fact = std::ranges::find(model.facts, name, &Fact::name);
  return fact == model.facts.end() ? "(no such fact)" : fact->origin;
}

std::string refusal_for(const std::string& config) {
  return refusal_of([&] { model_from_json(config); });
}

std::string llama_with(std::string_view fields) {
  return fmt::format(R"({{"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 512,
                          "num_attention_heads": 8, {}}})",
                     fields);
}

std::string orchard_with(std::string_view fields) {
  return fmt::format(R"({{"model_type": "orchard", "n_layer": 2, "n_embd": 512, "n_head": 8, {}}})",
                     fields);
}

TEST(Config, TakesKvHeadsAndHeadSizeWhereGiven) {
  EXPECT_EQ(
      attention_in(model_from_json(llama_with(R"("num_key_value_heads": 2, "head_dim": 96)")), 0),
      (Attention{8, 2, 96, 96}));
  EXPECT_EQ(attention_in(model_from_json(llama_with(R"("num_key_value_heads": null)")), 0),
            (Attention{8, 8, 64, 64}));
}

TEST(Config, FillsANestedTextConfigFromItsClass) {
  // LLaVA-1.5 gives no sizes at all: those of Llama-2-7B apply.
  const Model model = model_from_json(R"({"model_type": "llava", "torch_dtype": "float16",
      "text_config": {"model_type": "llama", "vocab_size": 32064}})");

  EXPECT_EQ(model.layers.size(), 32);
  EXPECT_EQ(attention_in(model, 0), (Attention{32, 32, 128, 128}));
  EXPECT_EQ(model.dtype, kF16);
  EXPECT_TRUE(model.multimodal);
  EXPECT_EQ(origin_of(model, "layers"), "llama default");
  EXPECT_EQ(origin_of(model, "vocabulary"), "text_config.vocab_size");
  EXPECT_EQ(note_in(model.notes, "default-sizes"), "");
}

TEST(Config, GivesALoopedLayerACacheForEachPass) {
  const auto passes_in = [](std::string_view fields) {
    std::string passes;
    const std::string config = fmt::format(R"({{"model_type": "dory", {}}})", fields);
    for (const Layer& layer : model_from_json(config).layers) {
      passes += std::to_string(layer.mixers.size());
    }
    return passes;
  };
  const std::string pairs = R"("num_hidden_layers": 4, "n_input_layers": 1, "n_output_layers": 1)";
  // As a checkpoint states the same model, with its networks as blocks of their own.
  const std::string blocks = R"("num_hidden_layers": 8, "n_input_layers": 2, "n_output_layers": 2,
      "layer_types": ["sliding_attention", "mlp", "sliding_attention", "mlp",
                      "sliding_attention", "mlp", "full_attention", "mlp"])";

  EXPECT_EQ(passes_in(pairs + R"(, "n_recurrent_loops": 3)"), "10303010");
  EXPECT_EQ(passes_in(blocks + R"(, "n_recurrent_loops": 3)"), "10303010");
  EXPECT_EQ(passes_in(blocks + R"(, "recurrent_kv_cache_mode": "last_loop")"), "10101010");
  EXPECT_EQ(letters_of(model_from_json(R"({"model_type": "dory", )" + pairs + "}")), "W-W-W-F-");
  EXPECT_EQ(letters_of(model_from_json(R"({"model_type": "dory", )" + blocks + "}")), "W-W-W-F-");
  EXPECT_THAT(refusal_for(R"({"model_type": "dory", "n_recurrent_loops": 65})"),
              HasSubstr("at most 64"));
  EXPECT_THAT(refusal_for(R"({"model_type": "dory", "num_hidden_layers": 12})"),
              HasSubstr("overlaps the input layers"));
}

TEST(Config, ReadsALatentFamilyWithoutLatentKeysAsOrdinary) {
  const Model model = model_from_json(R"({"model_type": "deepseek_vl_v2", "language_config": {
      "model_type": "deepseek_v2", "hidden_size": 1280, "num_attention_heads": 10,
      "num_key_value_heads": 10, "kv_lora_rank": null, "qk_nope_head_dim": 0,
      "qk_rope_head_dim": 0, "v_head_dim": 0, "use_mla": false}})");

  EXPECT_EQ(attention_in(model, 0), (Attention{10, 10, 128, 128}));
  EXPECT_EQ(model.evidence, Evidence::FromSource);
}

TEST(Config, WarnsWhenAWholeConfigGivesNoSizes) {
  EXPECT_THAT(note_in(model_from_json(R"({"model_type": "llama"})").notes, "default-sizes"),
              HasSubstr("num_hidden_layers, hidden_size, num_attention_heads"));
}

TEST(Config, ReadsOldFieldNames) {
  const Model model =
      model_from_json(R"({"model_type": "gpt2", "n_layer": 3, "n_embd": 1280, "n_head": 20})");

  EXPECT_EQ(attention_in(model, 2), (Attention{20, 20, 64, 64}));
  EXPECT_EQ(origin_of(model, "layers"), "n_layer");
  EXPECT_EQ(model.trained_length, Positions{1024});
  EXPECT_TRUE(model.fixed_positions);
}

// Each expected pattern is the `layer_types` that transformers 5.27 derives.
TEST(Config, DerivesThePatternsThatFilesLeaveOut) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {R"("gemma2")", "WFWFWFWF"},
      {R"("gemma3_text")", "WWWWWFWW"},
      {R"("gemma4_text")", "WWWWWFWF"},
      {R"("gemma3n_text", "num_kv_shared_layers": 2)", "WWWWFWBB"},
      {R"("llama4_text", "no_rope_layers": [])", "CCCFCCCF"},
      {R"("exaone4", "sliding_window_pattern": "LLG")", "WWFWWFWW"},
      {R"("qwen2", "sliding_window": 4096, "max_window_layers": 6)", "FFFFFFFF"},
      {R"("qwen2", "use_sliding_window": true, "max_window_layers": 6)", "FFFFFFWW"},
      {R"("mistral")", "WWWWWWWW"},
      {R"("mistral", "sliding_window": null)", "FFFFFFFF"},
      {R"("qwen3_next")", "RRRFRRRF"},
      {R"("jamba")", "RRRRFRRR"},
      {R"("nemotron_h", "hybrid_override_pattern": "M-M*EM")", "R-RF-R"},
      {R"("mllama_text_model")", "FFFXFFFF"},
  };
  for (const auto& [fields, letters] : cases) {
    EXPECT_EQ(letters_of(model_from_json(
                  fmt::format(R"({{"model_type": {}, "num_hidden_layers": 8}})", fields))),
              letters)
        << fields;
  }
}

TEST(Config, GivesGemma4sFullLayersTheirOwnHeads) {
  const Model published = model_from_json(R"({"model_type": "gemma4_text", "num_hidden_layers": 6,
      "attention_k_eq_v": true, "num_global_key_value_heads": 2})");
  const Model saved = model_from_json(R"({"model_type": "gemma4_text", "num_hidden_layers": 6,
      "per_layer_config": {"05": {"head_dim": 512, "num_key_value_heads": 2}}})");

  EXPECT_EQ(attention_in(published, 5), (Attention{8, 2, 512, 512}));
  EXPECT_EQ(published.layers, saved.layers);
}

TEST(Config, CountsTheDecoderOfAnEncoderDecoder) {
  const Model model = model_from_json(R"({"model_type": "whisper", "num_hidden_layers": 32,
      "encoder_layers": 32, "decoder_layers": 4, "d_model": 1280, "decoder_attention_heads": 20})");

  ASSERT_EQ(model.layers.size(), 4);
  EXPECT_EQ(model.layers[3].mixers.at(1), Mixer(Cross{{20, 20, 64, 64}}));
  EXPECT_EQ(model.encoder_length, Positions{1500});
}

TEST(Config, KeepsDraftLayersApartAndExpertsAfterTheDenseLayers) {
  const Model model = model_from_json(R"({"model_type": "deepseek_v3", "num_hidden_layers": 5,
      "num_nextn_predict_layers": 1})");

  EXPECT_EQ(letters_of(model), "LLLLL");
  EXPECT_EQ(model.layers[2].feed_forward, (FeedForward{18432}));
  EXPECT_EQ(model.layers[3].feed_forward, (FeedForward{2048, 256, 8, 2048}));
  EXPECT_EQ(model.draft_layers, std::vector{model.layers[4]});
}

TEST(Config, ReadsTheCacheFormatThatACheckpointAsksFor) {
  EXPECT_EQ(
      model_from_json(
          llama_with(
              R"("quantization_config": {"kv_cache_scheme": {"num_bits": 8, "type": "float"}})"))
          .kv_dtype,
      kFp8);
  EXPECT_EQ(
      model_from_json(llama_with(R"("quantization_config": {"kv_cache_scheme": null})")).kv_dtype,
      std::nullopt);
}

TEST(Config, IgnoresADtypeInWhichNothingComputes) {
  const Model model = model_from_json(R"({"model_type": "llama", "torch_dtype": "int8"})");

  EXPECT_EQ(model.dtype, std::nullopt);
  EXPECT_THAT(note_in(model.notes, "unknown-dtype"), HasSubstr("\"torch_dtype\" names i8"));
}

TEST(Config, EstimatesAnUnlistedFamily) {
  const Model model = model_from_json(orchard_with(R"("num_kv_heads": 2)"));

  EXPECT_EQ(attention_in(model, 1), (Attention{8, 2, 64, 64}));
  EXPECT_EQ(model.evidence, Evidence::Estimated);
}

TEST(Config, RefusesWhatNothingExplainsUnlessToldToAssume) {
  for (const char* field :
       {R"("ssm_cfg": {"d_state": 16})", R"("mamba_d_conv": 4)", R"("full_attention_interval": 4)",
        R"("layer_types": ["folded", "folded"])", R"("layer_types": ["mamba", "attention"])"}) {
    const std::string_view text = field;
    EXPECT_THAT(refusal_for(orchard_with(field)),
                HasSubstr(std::string(text.substr(0, text.find(':')))));
    const Model model = model_from_json(orchard_with(field), {.assume_plain = true});
    EXPECT_EQ(letters_of(model), "FF");
    EXPECT_NE(note_in(model.notes, "assumed-plain"), "");
  }
}

TEST(Config, RefusesEncoders) {
  EXPECT_THAT(refusal_for(R"({"model_type": "vit"})"), HasSubstr("generates no text"));
  EXPECT_EQ(model_from_json(R"({"model_type": "gpt_neox", "is_decoder": false})").layers.size(),
            44);
}

TEST(Config, NamesTheFileAndTheFieldThatIsWrong) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {R"("num_hidden_layers": null)", "\"num_hidden_layers\" is null"},
      {R"("num_hidden_layers": 100000)", "\"num_hidden_layers\" gives 100,000 layers"},
      {R"("head_dim": 0)", "\"head_dim\" is 0, expected a whole number"},
      {R"("head_dim": -64)", "\"head_dim\" is -64"},
      {R"("head_dim": "64")", "\"head_dim\" is \"64\""},
      {R"("head_dim": 1e300)", "\"head_dim\" is "},
      {R"("num_key_value_heads": 3)", "\"num_key_value_heads\" is 3, which does not divide"},
      {R"("hidden_size": 513)", "\"hidden_size\" is 513, which does not divide"},
      {R"("layer_types": ["full_attention"])", "\"layer_types\" has 1 item, fewer than"},
      {R"("layer_types": ["sliding_attention", "attention"])", "\"sliding_window\" is missing"},
  };
  for (const auto& [field, message] : cases) {
    EXPECT_THAT(refusal_for(llama_with(field)), HasSubstr(fmt::format("config.json: {}", message)));
  }
  EXPECT_THAT(refusal_for(R"({"model_type": "gpt2", "n_layer": 3, "num_hidden_layers": 4})"),
              HasSubstr("its other name"));
}

TEST(FamilyTable, AnswersOrRefusesWhateverAFieldHolds) {
  const Json values = Json::parse(
      R"([null, 0, -1, 1, 3, 4294967296, 1e30, 0.5, true, "", "x", [], [0], [[]], {}])", "values");
  std::mt19937 random(2);
  Count answered = 0;
  for (const Family& family : table::kFamilies) {
    const Json defaults = config_class_of(family.name).value_or(Json())["defaults"];
    for (int trial = 0; defaults.object() != nullptr && trial < 3; ++trial) {
      Json config = Json::Object{{"model_type", family.name}, {"num_hidden_layers", 6}};
      config.set(defaults.object()->at(random() % defaults.object()->size()).first,
                 values.array()->at(random() % values.array()->size()));
      // Anything but an InputError fails the test.
      const std::string refusal =
          refusal_of([&] { model_from_config(config, "config.json", false); });
      answered += refusal == "(not refused)" ? 1 : 0;
    }
  }
  EXPECT_GT(answered, 100);
}

TEST(ConfigModel, TellsWhatAModelIsFor) {
  const auto purpose = [](std::string_view config) { return model_from_json(config).purpose; };

  EXPECT_EQ(purpose(R"({"model_type": "bert"})"), Purpose::Embedding);
  EXPECT_EQ(purpose(R"({"model_type": "bert", "is_decoder": true})"), Purpose::Generation);
  EXPECT_EQ(purpose(R"({"model_type": "qwen3", "architectures": ["Qwen3Model"]})"),
            Purpose::Embedding);
  EXPECT_EQ(purpose(R"({"model_type": "gpt2", "architectures": ["GPT2LMHeadModel"]})"),
            Purpose::Generation);
  EXPECT_EQ(
      purpose(
          R"({"model_type": "xlm-roberta", "architectures": ["XLMRobertaForSequenceClassification"]})"),
      Purpose::Ranking);
  EXPECT_TRUE(model_from_json(R"({"model_type": "eurobert", "num_hidden_layers": 2,
      "hidden_size": 64, "num_attention_heads": 4})")
                  .encoder);
  EXPECT_FALSE(model_from_json(R"({"model_type": "qwen3", "pooled_for_embedding": true})").encoder);
}

}  // namespace families_config_test
}  // namespace kvgauge::families
