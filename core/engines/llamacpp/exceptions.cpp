#include "engines/llamacpp/exceptions.h"

#include "base/text.h"
#include "engines/exception_table.h"
#include "message/message.h"

namespace kvgauge::llamacpp {
namespace {

using families::Unlisted;

constexpr Architecture read_in_10(Count first_build, unsigned traits = 0, Count index_keys = 1) {
  return {.first_build = first_build,
          .traits = traits,
          .read_in = kVersion10,
          .index_keys = index_keys};
}

// clang-format off
constexpr ArchitectureRow<Architecture> kArchitectures[] = {
    {{"llama", "arctic", "baichuan", "bailingmoe", "bloom", "codeshell", "command-r", "dbrx",
      "deci", "deepseek", "exaone", "falcon", "gemma", "gpt2", "gptneox", "granite", "granitemoe",
      "internlm2", "jais", "minicpm", "nemotron", "olmo", "openelm", "orion", "phi2", "phimoe",
      "plamo", "qwen", "qwen2", "qwen2moe", "qwen2vl", "qwen3", "qwen3moe", "refact", "stablelm",
      "starcoder", "starcoder2", "xverse", "arwkv7", "rwkv6", "rwkv6qwen2", "rwkv7",
      "chatglm", "glm4", "phi3"},
     {}},
    {{"chameleon"}, {.traits = kCopiesLogits}},
    {{"bitnet", "mamba", "mpt", "olmoe"}, {.traits = kNoTensorSplit}},
    {{"deepseek2"}, {.traits = kNoTensorSplit | kDropsDraftLayers}},
    {{"cohere2", "gemma2", "gemma3"}, {.traits = kWindows}},
    {{"llama4"}, {.traits = kWindows, .window = 8192}},
    {{"olmo2"}, {.traits = kWindows | kNoTensorSplit, .windows_from = 6999}},
    {{"minicpm3"}, {.traits = kExpandsLatent | kNoTensorSplit}},
    {{"plm"}, {.traits = kExpandsLatent}},
    {{"grok"}, {.traits = kNoFlashAttention | kNoTensorSplit}},
    {{"t5"}, {.traits = kEncoderDecoder | kNoTensorSplit}},

    {{"arcee", "dots1", "ernie4_5", "hunyuan-dense", "hunyuan-moe", "smollm3"},
     {.first_build = 6191}},
    {{"ernie4_5-moe"}, {.first_build = 6191, .traits = kDropsDraftLayers}},
    {{"glm4moe"}, {.first_build = 6191, .traits = kKeepsDraftLayers}},
    {{"falcon-h1", "granitehybrid", "jamba", "mamba2", "plamo2"},
     {.first_build = 6191, .traits = kNoTensorSplit}},
    {{"exaone4", "gpt-oss"}, {.first_build = 6191, .traits = kWindows}},
    {{"gemma3n", "lfm2"}, {.first_build = 6191, .traits = kWindows | kNoTensorSplit}},
    {{"smallthinker"}, {.first_build = 6191, .traits = kWindows, .window = 4096}},
    {{"seed_oss"}, {.first_build = 6402}},
    {{"nemotron_h"}, {.first_build = 6402, .traits = kNoTensorSplit}},
    {{"bailingmoe2"}, {.first_build = 6999, .traits = kKeepsDraftLayers}},
    {{"apertus", "cogvlm", "grovemoe", "pangu-embedded", "qwen3vl", "qwen3vlmoe"},
     {.first_build = 6999}},
    {{"lfm2moe", "minimax-m2"}, {.first_build = 6999, .traits = kNoTensorSplit}},
    {{"afmoe"}, {.first_build = 7126, .traits = kWindows}},
    {{"mistral3", "qwen3next"}, {.first_build = 7327}},
    {{"nemotron_h_moe"}, {.first_build = 7423, .traits = kNoTensorSplit}},
    {{"maincoder"}, {.first_build = 7700}},
    {{"mimo2", "plamo3"}, {.first_build = 7700, .traits = kWindows}},
    {{"exaone-moe"}, {.first_build = 7880, .traits = kWindows | kKeepsDraftLayers | kCachesDraftLayers}},
    {{"jais2", "paddleocr"}, {.first_build = 8224}},
    {{"qwen35"}, {.first_build = 8224, .traits = kDrafts}},
    {{"qwen35moe"}, {.first_build = 8224, .traits = kDrafts | kLogitsAboveMask}},
    {{"glm-dsa"}, {.first_build = 8224, .traits = kLateIndexer | kNoTensorSplit | kKeepsDraftLayers}},
    {{"kimi-linear"}, {.first_build = 8224, .traits = kNoTensorSplit}},
    {{"step35"}, {.first_build = 8224, .traits = kWindows}},
    {{"deepseek2-ocr"}, {.first_build = 8606}},
    {{"mistral4"}, {.first_build = 8606, .traits = kNoTensorSplit}},
    {{"gemma4"}, {.first_build = 8646, .traits = kWindows}},
    {{"hunyuan_vl"}, {.first_build = 9222}},

    {{"talkie"}, {.first_build = 9445}},
    {{"deepseek32"}, {.first_build = 9445, .traits = kIndexer | kNoTensorSplit}},
    {{"mellum"}, {.first_build = 9553, .traits = kWindows}},
    {{"hy_v3"}, {.first_build = kVersion01}},
    {{"cohere2moe", "laguna", "muse-glimmer"}, {.first_build = kVersion01, .traits = kWindows}},
    {{"kimi-k3", "minimax-01"}, {.first_build = kVersion01, .traits = kNoTensorSplit}},
    {{"bailingmoe3"}, {.first_build = kVersion05, .traits = kNoTensorSplit}},
    {{"granite_swa"}, {.first_build = kVersion05, .traits = kWindows}},

    {{"graniteswitch", "nanbeige"}, read_in_10(kVersion01)},
    {{"deepseek4"}, read_in_10(kVersion01, kWindows | kCompresses)},
    {{"minimax-m3"}, read_in_10(kVersion01, kIndexer | kIndexerValues | kNoTensorSplit)},
    {{"hrm_text"}, read_in_10(kVersion05)},
    {{"maple", "spark2_5"}, read_in_10(kVersion05, kWindows)},
    {{"qwen4exp"}, read_in_10(kVersion05, kIndexer, 2)},
    {{"glm5-next"}, read_in_10(kVersion05, kIndexer, 3)},
    {{"hy_v4"}, read_in_10(kVersion05, kIndexer | kNoTensorSplit)},
    {{"dots3note"}, read_in_10(kVersion05, kWindows | kIndexer | kNoTensorSplit)},
    {{"k2-horizon", "metis16", "moshi", "sensenova_u1"}, read_in_10(kVersion10)},
    {{"clover_moe", "xing4_0", "zaya1"}, read_in_10(kVersion10, kNoTensorSplit)},
    {{"beam", "domynedge", "kolibri1", "lfm3", "maion-coder", "muse-spark", "ricursive"},
     read_in_10(kVersion10, kWindows)},
    {{"flint", "inkling2", "inkling2_loop", "limite"},
     read_in_10(kVersion10, kWindows | kNoTensorSplit)},
    {{"deepseek41"}, read_in_10(kVersion10, kWindows | kCompresses)},
    {{"kimi-k31"}, read_in_10(kVersion10, kIndexer | kNoTensorSplit)},
    {{"mistral-large4"}, read_in_10(kVersion10, kIndexer | kWidestLatent | kNoTensorSplit)},

    // These are encoders.
    {{"bert"}, {.traits = kUngated}},
    {{"jina-bert-v2", "nomic-bert", "nomic-bert-moe"}, {}},
    {{"neo-bert"}, {.first_build = 6191}},
    {{"gemma-embedding", "jina-bert-v3"}, {.first_build = 6402}},
    {{"modern-bert"}, {.first_build = 7700}},
    {{"eurobert"}, {.first_build = 8224}},
    {{"gemma-embedding2"}, read_in_10(kVersion10)},

    {{Unlisted{"dflash"}, Unlisted{"eagle3"}, Unlisted{"gemma4-assistant"}},
     {.traits = kOnlyDrafts}},
};
// clang-format on
static_assert(names_each_once(kArchitectures));

constexpr Architecture kOrdinaryArchitecture{.traits = kWindows};

}  // namespace

const Architecture& architecture_of(const Model& model, const Release& release) {
  const std::string& name = model.gguf_architecture;
  if (name.empty() && model.source.kind == Provenance::Kind::Dimensions) {
    return kOrdinaryArchitecture;
  }
  if (name.empty()) {
    refuse(
        "{name}: no llama.cpp architecture is known for {family} models, so there is no GGUF to "
        "size; give a GGUF if one exists, or choose another --engine",
        model.name, printable(model.family));
  }
  const Architecture* found = find_row(kArchitectures, name);
  if (found == nullptr) {
    refuse(
        "{name}: no known release of llama.cpp runs the architecture \"{architecture}\"; --engine "
        "formula sizes its layers",
        model.name, printable(name));
  }
  if (found->is(kOnlyDrafts)) {
    refuse(
        "{name}: \"{architecture}\" only drafts for another model; size that one, with this file "
        "as -md",
        model.name, name);
  }
  if (found->first_build > release.ceiling) {
    refuse(
        "{name}: llama.cpp {release} cannot load the architecture \"{architecture}\"; try --engine "
        "llama.cpp@{first_build}",
        model.name, release.name, name, name_of_build(found->first_build));
  }
  return *found;
}

}  // namespace kvgauge::llamacpp
