#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/text.h"
#include "families/weights/quantisation.h"
#include "families/weights/weights.h"
#include "message/message.h"
#include "model/gguf_mix.h"
#include "model/shape.h"
#include "model/word_list.h"

namespace kvgauge::families::weights {
namespace {

using TensorsByName = std::unordered_map<std::string_view, const StoredTensor*>;

/// Lists the tensors' formats, the one with the most parameters first.
std::vector<std::string> formats_in(const Weights& weights) {
  std::map<std::string, double> parameters;
  for (const Tensor& tensor : weights.tensors) {
    if (tensor.parameters > 0) parameters[tensor.format] += static_cast<double>(tensor.parameters);
  }
  std::vector<std::string> formats;
  formats.reserve(parameters.size());
  for (const auto& entry : parameters) formats.push_back(entry.first);
  std::ranges::stable_sort(formats, std::greater{},
                           [&](const std::string& format) { return parameters[format]; });
  return formats;
}

bool has_role(const Weights& weights, Role role) {
  return std::ranges::count(weights.tensors, role, &Tensor::role) > 0;
}

/// `general.file_type` is only a label. It stands if the file holds its type, or what that type
/// falls back to, and otherwise the commonest type names the file.
std::string gguf_format(const Json& metadata, const std::vector<std::string>& formats) {
  if (formats.empty()) return "";
  const std::optional<GgufMix> mix = find_mix(metadata["general.file_type"].integer().value_or(-1));
  const auto is_blocked = [](std::string_view type) { return contains(type, "q"); };
  const bool holds = mix && (std::ranges::count(formats, mix->type) > 0 ||
                             (is_blocked(mix->type) && is_blocked(formats.front())));
  if (!holds) return upper(formats.front());
  if (is_blocked(mix->type) || formats.front() == mix->type) return std::string(mix->name);
  return formats.front() == "mxfp4" ? say("{name} with MXFP4 experts", mix->name)
                                    : upper(formats.front());
}

bool is_buffer(const std::string& name) {
  static const RE2 pattern(
      R"(\.(attn|attention)\.(bias|masked_bias)$|inv_freq$|position_ids$|causal_mask$)"
      R"(|\.(cos|sin)_cached$|embed_positions\._float_tensor$|^final_logits_bias$)"
      R"(|EncDecAttention\.relative_attention_bias)");
  return RE2::PartialMatch(name, pattern);
}

/// Returns "model.layers.0.mlp.up_proj" for "model.layers.0.mlp.up_proj.weight".
std::string module_of(const std::string& name) { return name.substr(0, name.rfind('.')); }

const StoredTensor* find_in(const TensorsByName& all, const std::string& name) {
  const auto found = all.find(name);
  return found == all.end() ? nullptr : found->second;
}

/// Finds scales, zero points and code books. A bare `scale` may be a norm's or a router's.
bool is_scale(const std::string& name, const TensorsByName& all) {
  static const RE2 pattern(
      R"([._](scales|scale_inv|weight_scale(_2)?|global_scale|zero_point)$|\.weight\.)"
      R"(|\.(qzeros|g_idx|weight_g_idx|weight_shape|biases|SCB|weight_format|pre_quant_scale)$)"
      R"(|(input|activation|\.[kvq]|\.kv|\.prob|_proj)_scale(_ub|_2)?$|\.(zero|su|sv|suh|svh)$)");
  if (RE2::PartialMatch(name, pattern)) return true;
  if (!name.ends_with(".scale")) return false;
  const StoredTensor* weight = find_in(all, module_of(name) + ".weight");
  return weight ? contains(weight->type, "8") : all.contains(module_of(name) + ".W_q");
}

/// What a tensor of packed integers really holds.
struct Packed {
  std::string format;
  Count bits;
};

std::optional<Packed> packed_in(const StoredTensor& tensor, const TensorsByName& all,
                                const Quantisation& quantisation) {
  const std::string& name = tensor.name;
  if (name.ends_with("_blocks") && tensor.type == "u8") return Packed{"mxfp4", 4};
  if (all.contains(name + ".absmax")) return Packed{"nf4", 4};
  if (!has_word("u8 i8 i32 u32", tensor.type)) return std::nullopt;
  const std::string module = module_of(name);
  const StoredTensor* scale = find_in(all, module + ".weight_scale");
  if (!scale) scale = find_in(all, module + ".scale");
  if (scale && (tensor.type == "u8" || scale->type == "f8_e8m0") && !name.ends_with(".W_q")) {
    return Packed{scale->type == "f8_e4m3" ? "nvfp4" : "mxfp4", 4};
  }
  const bool packed = name.ends_with(".qweight") || name.ends_with(".weight_packed") ||
                      name.ends_with(".W_q") || all.contains(module + ".scales");
  if (!packed) return std::nullopt;
  const Count bits = quantisation.bits_of(module);
  return Packed{fmt::format("int{}", bits), bits};
}

/// The row length comes first. AWQ and GPTQ store a matrix transposed; its scales give its rows.
std::vector<Count> unpacked_shape(const StoredTensor& tensor, Count parameters,
                                  const TensorsByName& all) {
  std::vector<Count> outer(tensor.shape.rbegin(), tensor.shape.rend());
  const std::ptrdiff_t packed_sides = tensor.name.ends_with("_blocks") ? 2 : 1;
  outer.erase(outer.begin(), outer.begin() + std::min<Count>(packed_sides, std::ssize(outer)));
  const StoredTensor* scales = find_in(all, module_of(tensor.name) + ".scales");
  if (tensor.name.ends_with(".qweight") && scales && !scales->shape.empty()) {
    outer = {scales->shape.back()};
  }
  outer.insert(outer.begin(), parameters / std::max<Count>(1, values_in(outer)));
  return outer;
}

Tensor tensor_from(const StoredTensor& stored, const TensorsByName& all,
                   const Quantisation& quantisation) {
  const std::optional<NumberFormat> format = find_format(stored.type);
  Tensor tensor{.name = stored.name,
                .shape = {stored.shape.rbegin(), stored.shape.rend()},
                .format = format ? std::string(format->name) : stored.type,
                .bytes = stored.bytes};
  if (is_scale(stored.name, all)) {
    tensor.format = "scales";
  } else if (const std::optional<Packed> packed = packed_in(stored, all, quantisation)) {
    tensor.format = packed->format;
    tensor.parameters = product({stored.bytes.count, 8}) / packed->bits;
    tensor.shape = unpacked_shape(stored, tensor.parameters, all);
  } else {
    tensor.parameters = values_in(stored.shape);
  }
  return tensor;
}

/// Files each expert's tensor under a name without its number, on top of the ones before.
class Stacker {
 public:
  void add(Tensor tensor) {
    static const RE2 number(R"((experts\.)(?:expert_)?\d+\.)");
    if (RE2::Replace(&tensor.name, number, R"(\1)")) {
      const auto [entry, first] = stacks_.try_emplace(tensor.name, tensors_.size());
      if (!first) {
        Tensor& stack = tensors_[entry->second];
        ++stack.shape.back();
        stack.parameters = sum_of({stack.parameters, tensor.parameters});
        stack.bytes += tensor.bytes;
        return;
      }
      tensor.shape.push_back(1);
    }
    tensors_.push_back(std::move(tensor));
  }

  std::vector<Tensor> take() { return std::move(tensors_); }

 private:
  std::vector<Tensor> tensors_;
  std::unordered_map<std::string, std::size_t> stacks_;
};

bool is_token_table(const Tensor& tensor) {
  static const RE2 pattern(
      R"((^|\.)(embed_tokens|shared|wte|word_embeddings|tok_embeddings|embed_in|embeddings?))"
      R"(\.weight$)");
  return tensor.role != Role::Tower && tensor.role != Role::Draft &&
         RE2::PartialMatch(tensor.name, pattern);
}

/// Keeps the first of the tables that an engine ties together, and returns the others' bytes.
Bytes drop_tied_copies(std::vector<Tensor>& tensors, bool tied) {
  const auto is_tied = [&](const Tensor& tensor) {
    return is_token_table(tensor) ||
           (tied && tensor.role == Role::Output && tensor.name.ends_with(".weight"));
  };
  auto kept = std::ranges::find_if(tensors, is_token_table);
  if (kept == tensors.end()) kept = std::ranges::find_if(tensors, is_tied);
  if (kept == tensors.end()) return {};
  kept->role = Role::Embedding;
  const Tensor table = *kept;
  Bytes dropped;
  std::erase_if(tensors, [&](const Tensor& tensor) {
    const bool copy = tensor.name != table.name && tensor.shape == table.shape &&
                      tensor.format == table.format && is_tied(tensor);
    if (copy) dropped += tensor.bytes;
    return copy;
  });
  return dropped;
}

}  // namespace

Weights weights_from_gguf(const GgufHeader& header, const Model& model) {
  Weights weights;
  weights.tensors.reserve(header.tensors.size());
  for (const StoredTensor& stored : header.tensors) {
    Tensor tensor{.name = stored.name,
                  .shape = stored.shape,
                  .format = stored.type,
                  .parameters = values_in(stored.shape),
                  .bytes = stored.bytes};
    place_by_gguf_name(tensor, model);
    weights.tensors.push_back(std::move(tensor));
  }
  const std::vector<std::string> formats = formats_in(weights);
  weights.format = gguf_format(header.metadata, formats);
  weights.tied = has_role(weights, Role::Embedding) && !has_role(weights, Role::Output);
  weights.origin = say("GGUF header: {formats}", join(formats, ", "));
  return weights;
}

Weights weights_from_safetensors(const std::vector<StoredTensor>& stored, const Model& model,
                                 const Json& config) {
  TensorsByName all;
  for (const StoredTensor& tensor : stored) all.emplace(tensor.name, &tensor);
  const Quantisation quantisation(config);
  Stacker stacker;
  Bytes buffers;
  for (const StoredTensor& tensor : stored) {
    if (is_buffer(tensor.name)) {
      buffers += tensor.bytes;
    } else {
      stacker.add(tensor_from(tensor, all, quantisation));
    }
  }

  Weights weights{.tensors = stacker.take(), .origin = say("safetensors headers")};
  for (Tensor& tensor : weights.tensors) place_by_checkpoint_name(tensor, model);
  const bool tied = model.blueprint.tensors.empty()
                        ? config["tie_word_embeddings"].boolean().value_or(false)
                        : model.blueprint.tied;
  const Bytes copies = drop_tied_copies(weights.tensors, tied);
  weights.tied = has_role(weights, Role::Embedding) && bytes_of(weights, Role::Output) < kMiB &&
                 (tied || !has_role(weights, Role::Output));
  const std::vector<std::string> formats = formats_in(weights);
  const bool scaled = std::ranges::count(weights.tensors, "scales", &Tensor::format) > 0;
  if (!formats.empty()) weights.format = formats.front();
  if (scaled && !quantisation.name().empty()) weights.format = quantisation.name();
  if (copies.count > 0)
    weights.origin = say("{origin}, less {size} of tied copies", weights.origin, readable(copies));
  if (buffers.count > 0) {
    weights.origin = say("{origin}, less {size} of buffers that no engine loads", weights.origin,
                         readable(buffers));
  }
  return weights;
}

}  // namespace kvgauge::families::weights
