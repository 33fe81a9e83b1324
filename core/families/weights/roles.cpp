#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "families/weights/weights.h"
#include "model/tensor_name.h"

namespace kvgauge::families::weights {
namespace {

struct Pattern {
  Pattern(Role matched, const char* pattern) : role(matched), name(pattern) {}

  Role role;
  RE2 name;
};

/// The first pattern that a name holds decides. What matches none is whole on every rank.
template <typename Patterns>
Role role_among(const Patterns& patterns, std::string_view name) {
  const auto found = std::ranges::find_if(patterns, [&](const Pattern& pattern) {
    return RE2::PartialMatch({name.data(), name.size()}, pattern.name);
  });
  return found == std::end(patterns) ? Role::Replicated : found->role;
}

/// The first row that applies decides. Compiling these as patterns would take longer than the rest
/// of an answer.
Role gguf_role(std::string_view name) {
  using Words = std::initializer_list<std::string_view>;
  const auto starts = [&](Words words) {
    return std::ranges::any_of(words,
                               [&](std::string_view word) { return name.starts_with(word); });
  };
  const auto holds = [&](Words words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return contains(name, word); });
  };
  if (starts({"v.", "a.", "mm.", "resampler.", "adapter."})) return Role::Tower;
  if (starts({"enc."})) return Role::Encoder;
  if (holds({".nextn."})) return Role::Draft;
  if (starts({"per_layer_token_embd.", "token_embd.", "position_embd.", "token_types."})) {
    return Role::Embedding;
  }
  if (starts({"output."})) return Role::Output;
  if (holds({"norm", "gate_inp", "attn_q_a", "attn_kv_a", "indexer", "shortconv.conv"})) {
    return Role::Replicated;
  }
  if (holds({"_exps", "_chexps"})) return Role::Expert;
  if (holds({"ffn_gate", "ffn_up", "ffn_down"})) {
    // Old files number each expert: "blk.0.ffn_up.3.weight".
    const std::size_t dot = name.find('.', name.find("ffn_"));
    const bool numbered = dot < name.size() - 1 && name[dot + 1] >= '0' && name[dot + 1] <= '9';
    return numbered ? Role::Expert : Role::FeedForward;
  }
  if (holds({"channel_mix"})) return Role::FeedForward;
  if (holds({"attn_k.", "attn_v."})) return Role::KeyValue;
  return holds({"attn_", "ssm_", "shortconv", "time_mix"}) ? Role::Heads : Role::Replicated;
}

void set_layer(Tensor& tensor, Count layer, const Model& model) {
  if (tensor.role == Role::Tower || tensor.role == Role::Encoder) return;
  const Count layers = std::ssize(model.layers);
  // Some checkpoints number their draft layers from 0 again.
  tensor.layer = tensor.role == Role::Draft && layer < layers ? layers + layer : layer;
  if (layers > 0 && layer >= layers) tensor.role = Role::Draft;
}

}  // namespace

void place_by_gguf_name(Tensor& tensor, const Model& model) {
  tensor.role = gguf_role(tensor.name);
  const std::optional<BlockTensorName> name = block_tensor_name(tensor.name);
  if (name && (name->stack.empty() || name->stack == "dec.")) set_layer(tensor, name->block, model);
}

void place_by_checkpoint_name(Tensor& tensor, const Model& model) {
  static const Pattern patterns[] = {
      {Role::Tower,
       R"(vision|visual|audio|image_|(^|\.)(vit|mlp1|resampler|connector|aligner)[._]|projector)"
       R"(|patch_merger|(^|\.)(talker|token2wav|code2wav)\.)"},
      {Role::Draft, R"((^|\.)(mtp|nextn)[._])"},
      {Role::Output, R"((^|\.)(lm_head|embed_out|output_layer)\.|^(output|head|proj_out)\.)"},
      {Role::Encoder, R"(^(model\.)?encoder\.)"},
      {Role::Replicated, R"(norm|LayerNorm|(^|[._])ln[._\d]|indexer|router|\.gate\.|expert_gate)"
                         R"(|(q_a|kv_a)_proj|\.w(q_a|kv_a)\.)"},
      {Role::Embedding, R"((^|\.)(embed(_tokens(_per_layer)?|_positions|_in|dings?)?|shared)"
                        R"(|w[tp]e|(word|tok|position)_embeddings|ngram_embedding)\.)"},
      {Role::Expert, R"(\.(experts|switch_mlp|moe)\.|block_sparse_moe\.(input|output)_linear)"},
      {Role::FeedForward, R"(mlp|feed_forward|ffn|\.fc\d|DenseReluDense|shared_expert)"
                          R"(|\.(up|down)_proj|\d\.(intermediate|output)\.dense)"},
      {Role::KeyValue, R"(\.([kv]_proj|w[kv]|[kv])\.)"},
      {Role::Heads, R"((?i)attn|attention|mixer|mamba|\.conv\.|temporal)"},
  };
  static const RE2 block(R"((?:^|\.)(?:layers?|h|blocks?|mtp)\.(\d+)\.)");
  // In a model that is all encoder, those blocks are the layers.
  std::string_view name = tensor.name;
  if (model.encoder && name.starts_with("encoder.")) name.remove_prefix(name.find('.'));
  tensor.role = role_among(patterns, name);
  int layer = 0;
  if (RE2::PartialMatch(tensor.name, block, &layer)) set_layer(tensor, layer, model);
}

}  // namespace kvgauge::families::weights
