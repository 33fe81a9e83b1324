#include "families/gguf.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "families/image_rules.h"
#include "families/layers.h"
#include "families/lookup.h"
#include "families/rules.h"
#include "message/message.h"
#include "model/tensor_name.h"

namespace kvgauge::families {
namespace {

std::string architecture_of(const GgufHeader& header, std::string_view place) {
  constexpr std::size_t kLongest = 100;
  const Json& type = header.metadata["general.type"];
  if (type == Json("adapter") || header.metadata.find("adapter.type") != nullptr) {
    refuse("{place}: is an adapter, with no layers of its own; give the model that it adapts",
           place);
  }
  if (type == Json("imatrix")) {
    refuse("{place}: is an importance matrix for quantising; give the model itself", place);
  }
  const std::string* name = header.metadata["general.architecture"].string();
  if (name == nullptr || name->empty() || name->size() > kLongest) {
    refuse("{place}: has no usable \"general.architecture\"; of a split model, give the first part",
           place);
  }
  if (*name == "clip" || type == Json("mmproj") || type == Json("projector")) {
    refuse("{place}: is a multimodal projector, with no cache of its own; give the model beside it",
           place);
  }
  return printable(*name);
}

/// llama.cpp numbers the kinds of pooling: 0 is none, and 4 ranks.
Purpose purpose_of(const GgufHeader& header, const std::string& architecture, bool encoder) {
  constexpr Count kRank = 4;
  const Count pooling = header.metadata[architecture + ".pooling_type"].integer().value_or(0);
  const bool scores =
      std::ranges::count(header.tensors, "cls.output.weight", &StoredTensor::name) > 0;
  if (pooling == kRank || (encoder && scores)) return Purpose::Ranking;
  return pooling > 0 || encoder ? Purpose::Embedding : Purpose::Generation;
}

/// Returns the architecture's own keys, without its name.
Json own_keys(const GgufHeader& header, const std::string& architecture) {
  Json::Object keys;
  const std::string prefix = architecture + ".";
  for (const auto& [key, value] : *header.metadata.object()) {
    if (!key.starts_with(prefix) || contains(key, ".vision.") || contains(key, ".audio.")) continue;
    keys.emplace_back(key.substr(prefix.size()), value);
  }
  return keys;
}

std::optional<BlockTensorName> name_in_decoder(const StoredTensor& tensor) {
  const std::optional<BlockTensorName> name = block_tensor_name(tensor.name);
  return name && name->stack.empty() ? name : std::nullopt;
}

/// Only the tensors tell which layers have experts, and how wide the shared ones are.
void take_widths_from_tensors(std::vector<Layer>& layers, const GgufHeader& header, Count active) {
  std::map<Count, FeedForward> found;
  for (const StoredTensor& tensor : header.tensors) {
    const std::optional<BlockTensorName> name = name_in_decoder(tensor);
    if (!name || name->block >= std::ssize(layers) || tensor.shape.size() < 2) continue;
    const Count index = name->block;
    if (std::ranges::max(tensor.shape) > kLargestField) continue;
    if (name->rest == "ffn_down.weight" || name->rest == "ffn_down_shexp.weight")
      found[index].width += tensor.shape[0];
    if (name->rest == "ffn_down_exps.weight" && tensor.shape.size() == 3) {
      found[index].experts = tensor.shape[2];
      found[index].active_experts = std::min(active, tensor.shape[2]);
      found[index].expert_width = tensor.shape[0];
    }
  }
  for (const auto& [index, network] : found) layers[index].feed_forward = network;
}

/// Refuses a header whose keys give other blocks than it lists tensors for.
void check_gguf_depth(const Model& model, const GgufHeader& header, std::string_view place) {
  Count listed = 0;
  bool has_drafts = false;
  bool is_whole = false;
  for (const StoredTensor& tensor : header.tensors) {
    if (const auto name = name_in_decoder(tensor)) listed = std::max(listed, name->block + 1);
    has_drafts = has_drafts || contains(tensor.name, ".nextn.");
    is_whole = is_whole || tensor.name == "output_norm.weight";
  }
  // Draft blocks may be stated and left out, or held and not stated.
  const Count layers = std::ssize(model.layers);
  const Count stated = layers + std::ssize(model.draft_layers);
  if ((is_whole && listed > 0 && listed < layers) || (listed > stated && !has_drafts)) {
    refuse(
        "{place}: \"{gguf_architecture}.block_count\" is {stated}, but there are tensors for "
        "{blocks}; the header is damaged",
        place, model.gguf_architecture, stated, counted(listed, "block"));
  }
}

/// Refuses a header whose keys give other KV heads than its key and value projections yield.
void check_gguf_projections(const Model& model, const GgufHeader& header, std::string_view place) {
  for (const StoredTensor& tensor : header.tensors) {
    const std::optional<BlockTensorName> name = name_in_decoder(tensor);
    if (!name || name->block >= std::ssize(model.layers) || tensor.shape.size() != 2) continue;
    const bool is_key = name->rest == "attn_k.weight";
    if (!is_key && name->rest != "attn_v.weight") continue;
    const Attention* attention = find_mixer<Attention>(model.layers[name->block]);
    if (attention == nullptr) continue;
    const Count width = is_key ? attention->key_dim : attention->value_dim;
    if (tensor.shape[1] == product({attention->kv_heads, width})) continue;
    refuse(
        "{place}: tensor {name} yields {shape} values, but the \"{gguf_architecture}.attention\" "
        "keys give {kv_heads} of {width}; the header contradicts itself",
        place, tensor.name, grouped(tensor.shape[1]), model.gguf_architecture,
        counted(attention->kv_heads, "KV head"), grouped(width));
  }
}

}  // namespace

Model model_from_gguf(const GgufHeader& header, std::string_view place, bool assume_plain) {
  const std::string architecture = architecture_of(header, place);
  const auto [known, family] = find_architecture(architecture);
  if (!known.refusal.empty()) refuse("{place}: {cause}", place, say(known.refusal, architecture));
  const bool encoder = family != nullptr && family->layers.encoder_by_default;
  if (!encoder && header.metadata[architecture + ".attention.causal"].boolean() == false) {
    refuse("{place}: {architecture} is not causal here, so it keeps no KV cache", place,
           architecture);
  }

  LayerRules rules = family != nullptr ? family->layers : LayerRules{};
  rules.attention = known.attention != nullptr ? known.attention : attention::as_stated;
  rules.depth = nullptr;
  rules.padding_positions = 0;
  if (known.pattern != nullptr) rules.pattern = known.pattern;

  Model model;
  model.family = family != nullptr ? std::string(family->name) : architecture;
  model.gguf_architecture = architecture;
  model.mix_traits = known.mix;
  model.evidence = known.evidence;
  model.encoder = encoder;
  model.purpose = purpose_of(header, architecture, encoder);
  if (family == nullptr) {
    weigh_unlisted_family(model, own_keys(header, architecture), place, architecture + ".",
                          assume_plain);
  }
  const Fields fields = gguf_fields(header, architecture, rules, known.built_in, place);
  describe_layers(model, rules, fields, assume_plain);
  if (!known.counts_passes) check_gguf_depth(model, header, place);
  if (!assume_plain) check_gguf_projections(model, header, place);
  take_widths_from_tensors(model.layers, header,
                           fields.at_layer(0).count_or("num_experts_per_tok", 1));
  model.multimodal = header.metadata.find(architecture + ".vision.block_count") != nullptr;
  model.images = image_rule_of_gguf(architecture);
  if (fields.count_or("kv_lora_rank", 0) > 0 && !fields.has("qk_head_dim")) {
    model.source.options["expanded_latent"] = "1";
  }
  if (const std::string* splitter = header.metadata["tokenizer.ggml.pre"].string()) {
    model.source.options["tokenizer_pre"] = *splitter;
  }
  return model;
}

}  // namespace kvgauge::families
