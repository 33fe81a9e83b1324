#include "engines/mlx/exceptions.h"

#include <algorithm>

#include "engines/exception_table.h"
#include "engines/mlx/releases.h"
#include "message/message.h"

namespace kvgauge::mlx_lm {
namespace {

using enum Exceptions::Windows;
using enum Exceptions::Quantising;

// mlx-lm finds a class by the `model_type` at the top of a config, and has classes for types that
// families/table.h lacks. So these names are plain text, and tools/mlx_sweep checks them.
// clang-format off
constexpr ExceptionRow<families::Literal, Exceptions> kModelTypes[] = {
    {{"Klear", "apertus", "bailing_moe", "bitnet", "cohere", "dbrx", "deepseek", "dots1",
      "ernie4_5", "ernie4_5_moe", "exaone", "gemma", "glm", "glm4", "glm4_moe", "gpt2",
      "gpt_neox", "gptj", "granite", "granitemoe", "helium", "hunyuan",
      "hunyuan_v1_dense", "internlm2", "internlm3", "lille-130m", "llama4_text", "llava", "mimo",
      "minicpm", "mixtral", "nanochat", "nemotron", "olmo2", "olmoe", "openelm",
      "phi3", "phimoe", "pixtral", "qwen", "qwen2", "qwen2_5_vl",
      "qwen2_moe", "qwen2_vl", "qwen3", "qwen3_moe", "qwen3_vl", "qwen3_vl_moe", "seed_oss",
      "smollm3", "solar_open", "starcoder2", "talkie", "telechat3"}, {}},
    {{"minimax", "minimax_m2", "mistral3"}, {.unpacks_fp8 = true}},
    {{"phi", "phi-msft", "phixtral", "stablelm"}, {.quantising = Fails}},
    {{"gemma2"}, {.quantising = Fails, .plain_attention = true, .batch_fails = true}},
    {{"gpt_bigcode"}, {.batch_fails = true}},
    {{"phi3small"}, {.quantising = Fails, .batch_fails = true}},
    {{"nanbeige", "nemotron-nas"}, {.own_caches = true}},

    {{"iquestcoder", "llama", "mistral", "xverse"},
     {.own_caches = true, .windows = IfListed}},
    {{"ministral3"}, {.own_caches = true, .windows = IfListed, .unpacks_fp8 = true}},
    {{"afmoe", "cohere2", "exaone4", "exaone_moe", "gemma3", "gemma3_text", "gemma3n", "gemma4",
      "gemma4_text", "gemma4_unified", "gpt_oss", "laguna", "llama4", "mellum", "muse_glimmer",
      "olmo3", "plamo3", "spark2_5", "step3p5"},
     {.own_caches = true, .windows = Always}},
    {{"mimo_v2_flash"}, {.own_caches = true, .windows = Always, .unpacks_fp8 = true}},
    {{"muse_spark"}, {.own_caches = true, .windows = Always, .loads_towers = true}},

    {{"deepseek_v2", "minicpm3", "youtu_llm"}, {.expands_latents = true}},
    {{"glm4_moe_lite", "kimi_k25", "kimi_vl"}, {.quantising = Fails}},
    {{"deepseek_v3", "joyai_llm_flash", "kimi_k2", "mistral4"},
     {.quantising = Fails, .unpacks_fp8 = true}},
    {{"deepseek_v32", "glm_moe_dsa"},
     {.own_caches = true, .quantising = Ignored, .doubles_index = true, .unpacks_fp8 = true}},
    {{"longcat_flash"}, {.own_caches = true, .quantising = Ignored}},
    {{"minimax_m3_vl"}, {.own_caches = true, .quantising = Ignored, .unpacks_fp8 = true}},

    {{"falcon_mamba", "granitemoehybrid", "jamba", "lfm2", "lfm2-vl",
      "lfm2_moe", "mamba", "mamba2", "nemotron_h", "olmo_hybrid", "prism_hadamard_qwen35",
      "qwen3_5", "qwen3_5_moe", "qwen3_next", "rwkv7"},
     {.own_caches = true, .keeps_state = true}},
    {{"kimi_k3", "kimi_linear"}, {.own_caches = true, .quantising = Fails, .keeps_state = true}},
    {{"bailing_moe_linear"}, {.own_caches = true, .keeps_state = true, .whole_periods = true}},
    {{"bailing_hybrid"}, {.own_caches = true, .quantising = Fails, .keeps_state = true,
                          .whole_periods = true, .only_class = "BailingMoeV3ForCausalLM"}},
    {{"falcon_h1"}, {.own_caches = true, .quantising = Ignored, .keeps_state = true}},
    {{"recurrent_gemma"}, {.own_caches = true, .windows = Always, .keeps_state = true}},

    {{"afm7", "baichuan_m1", "deepseek_v41", "deepseek_v41_text", "gear", "iquestloopcoder",
      "longcat_flash_ngram", "olmo", "plamo", "plamo2"}, {.unsized = true}},
};
// clang-format on
static_assert(names_each_once(kModelTypes));

constexpr Exceptions kPlainDecoder;

bool is_followed(const Model& model, const Exceptions& traits) {
  if (traits.whole_periods && find_mixer<Recurrent>(model.layers.back()) != nullptr) return false;
  const auto named = model.source.options.find("class");
  const bool is_its_class =
      named != model.source.options.end() && named->second == traits.only_class;
  return !traits.unsized && (traits.only_class.empty() || is_its_class);
}

const Exceptions* find_exceptions(const Model& model) {
  if (model.source.kind != Provenance::Kind::Dimensions) {
    return find_row(kModelTypes, model.model_type);
  }
  static constexpr Exceptions kWithWindows{.own_caches = true, .windows = Always};
  const bool slides = std::ranges::any_of(model.layers, [](const Layer& layer) {
    const auto* attention = find_mixer<Attention>(layer);
    return attention != nullptr && limit_of(attention->reach);
  });
  return slides ? &kWithWindows : &kPlainDecoder;
}

}  // namespace

Exceptions exceptions_for(const Model& model) {
  if (model.source.kind == Provenance::Kind::Gguf) {
    refuse("{name}: mlx-lm loads no GGUF; give an MLX checkpoint, or use --engine llama.cpp",
           model.name);
  }
  const Exceptions* found = find_exceptions(model);
  if (found == nullptr) {
    refuse("{name}: mlx-lm {release} has no model of the type \"{type}\"; try --engine llama.cpp",
           model.name, to_string(kNewestRelease), model.model_type);
  }
  if (model.purpose != Purpose::Generation) {
    refuse("{name}: mlx-lm only generates text, and this model does not; try --engine llama.cpp",
           model.name);
  }
  if (!is_followed(model, *found)) {
    refuse("{name}: the caches that mlx-lm keeps for the type \"{type}\" are not modelled",
           model.name, model.model_type);
  }
  return *found;
}

}  // namespace kvgauge::mlx_lm
