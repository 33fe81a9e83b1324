#include "input/model_files.h"

#include "support/expect.h"
#include "support/memory_file.h"
#include "support/tiny_model.h"

namespace kvgauge {
namespace input_model_files_test {

using Files = std::map<std::string, std::string>;

Model read(const Files& files, const std::string& choice = "", const ReadOptions& options = {}) {
  return read_folder(memory_folder(files), {choice}, options);
}

std::string refusal_for(const Files& files, const std::string& choice = "") {
  return refusal_of([&] { read(files, choice); });
}

// 2 x 100 x 64 embeddings, a norm, and 2 layers of 2 x 64 x (64 + 32) + 3 x 64 x 128 + 2 norms
constexpr Count kTinyParameters = 12'800 + 64 + 2 * (12'288 + 24'576 + 128);

const Files kCheckpoint = {{"config.json", kTinyConfig},
                           {"model.safetensors", safetensors_bytes({kTinyEmbedding})}};

TEST(ModelFolder, HasItsWeightsFromTheHeaders) {
  for (const char* choice : {"", "model.safetensors"}) {
    const Model model = read(kCheckpoint, choice);
    EXPECT_EQ(model.source.kind, Provenance::Kind::Safetensors);
    EXPECT_EQ(bytes_of(model.weights), Bytes{12'800});
  }
}

TEST(ModelFolder, WarnsOfWeightsFarFromTheConfigsCount) {
  EXPECT_THAT(note_in(read(kCheckpoint).notes, "weights-differ"),
              HasSubstr("holds 6,400 parameters, but the config describes 86,848"));
}

TEST(ModelFolder, HeadersGiveWeightsThatTheConfigCannot) {
  const Model model =
      read({{"config.json",
             R"({"model_type": "llama", "quantization_config": {"quant_method": "aqlm"}})"},
            {"model.safetensors", safetensors_bytes({kTinyEmbedding})}});
  EXPECT_EQ(bytes_of(model.weights), Bytes{12'800});
  EXPECT_EQ(note_in(model.notes, "weights-unknown"), "");
}

TEST(ModelFolder, WarnsOfLayersWithoutWeights) {
  const Model model =
      read({{"config.json", kTinyConfig}, {"model.safetensors", safetensors_bytes({kTinyQuery})}});
  EXPECT_THAT(note_in(model.notes, "layers-absent"),
              HasSubstr("1 layer, but the config describes 2"));
}

TEST(ModelFolder, HasThemCountedFromAConfigGivenAlone) {
  EXPECT_EQ(parameters_of(read(kCheckpoint, "config.json").weights), kTinyParameters);
}

TEST(ModelFolder, HasThemCountedWhereThereAreNoHeaders) {
  const Model pickled =
      read({{"config.json", kTinyConfig}, {"m.gguf", tiny_gguf()}, {"pytorch_model.bin", "PK"}});
  EXPECT_EQ(pickled.source.kind, Provenance::Kind::Config);
  EXPECT_EQ(parameters_of(pickled.weights), kTinyParameters);

  const Model cloned =
      read({{"config.json", kTinyConfig}, {"model.safetensors", "version https://git-lfs"}});
  EXPECT_EQ(parameters_of(cloned.weights), kTinyParameters);
  EXPECT_THAT(note_in(cloned.notes, "weights-missing"), HasSubstr("counted from the config"));
}

TEST(ModelFolder, TakesItsQuantisationFromModelOptsOwnFile) {
  const Model model = read({{"config.json", kTinyConfig}, {"hf_quant_config.json", R"(
      {"quantization": {"quant_algo": "FP8", "kv_cache_quant_algo": "FP8"}})"}});
  EXPECT_EQ(model.weights.format, "fp8");
  EXPECT_EQ(model.kv_dtype, kFp8);
}

TEST(ModelFolder, AppliesOverridesToLayersAndWeightsAlike) {
  const Model model =
      read(kCheckpoint, "config.json", {.overrides = R"({"num_hidden_layers": 1})"});
  EXPECT_EQ(model.layers.size(), 1);
  EXPECT_EQ(parameters_of(model.weights), kTinyParameters - (12'288 + 24'576 + 128));
}

TEST(ModelFolder, ChoosesAmongFormsOfOneModelButNotAmongModels) {
  Files files = {{"m-F16.gguf", tiny_gguf("f16")},
                 {"m-Q8_0.gguf", tiny_gguf("q8_0")},
                 {"mmproj-F16.gguf", tiny_projector()}};
  const Model model = read(files);
  EXPECT_EQ(model.name, "m-Q8_0");
  EXPECT_THAT(note_in(model.notes, "gguf-chosen"), HasSubstr("F16, Q8_0"));
  EXPECT_FALSE(model.projector);
  EXPECT_EQ(read(files, "f16").name, "m-F16");
  files["other-Q4_K_M.gguf"] = tiny_gguf();
  EXPECT_THAT(refusal_for(files), HasSubstr("several models; name one of m-F16.gguf, m-Q8_0.gguf"));
}

TEST(ModelFolder, NamesTheBaseModelOfAnAdapter) {
  const Files adapter = {
      {"adapter_config.json", R"({"peft_type": "LORA", "base_model_name_or_path": "org/base"})"},
      {"adapter_model.safetensors", safetensors_bytes({kTinyQuery})}};
  for (const char* choice : {"", "adapter_config.json", "adapter_model.safetensors"}) {
    EXPECT_THAT(refusal_for(adapter, choice), HasSubstr("size its base model, org/base"));
  }
}

TEST(ModelFolder, SaysWhatItLacks) {
  EXPECT_THAT(refusal_for({}), HasSubstr("f has no config.json and no GGUF"));
  EXPECT_THAT(refusal_for({{"llm/config.json", kTinyConfig}}), HasSubstr("at llm/config.json"));
  EXPECT_THAT(refusal_for({{"params.json", R"({"dim": 64, "n_layers": 2})"}}),
              HasSubstr("f/params.json: a params.json in Mistral's or Meta's own layout"));
  EXPECT_THAT(refusal_for({{"m.safetensors", safetensors_bytes({kTinyQuery})}}, "m.safetensors"),
              HasSubstr("put config.json beside them"));
  EXPECT_THAT(refusal_for({{"tokenizer.json", R"({"added_tokens": []})"}}, "tokenizer.json"),
              HasSubstr("not a language model's config"));
}

}  // namespace input_model_files_test
}  // namespace kvgauge
