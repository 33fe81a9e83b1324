#include "model/weight_plan.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "message/message.h"
#include "model/fitted.h"
#include "model/gguf_mix.h"
#include "model/packing.h"
#include "model/word_list.h"

namespace kvgauge {
namespace {

/// Publishers choose other group sizes, importance matrices and types for single tensors.
constexpr double kRecipeUncertainty = 0.03;
/// Tensors under a checkpoint's own names do not show which of them a mix would favour.
constexpr double kUnnamedUncertainty = 0.1;
constexpr double kCastUncertainty = 0.001;

/// These are calibrated by running the model in transformers, which does not load its draft layers,
/// so checkpoints usually have those in 16 bits.
constexpr std::string_view kCalibratedFormats = "awq gptq int4 nvfp4";

struct Recipe {
  std::string_view names;  ///< The first is the one shown.
  Packing packing;
};

const std::vector<Recipe>& recipes() {
  static const std::vector<Recipe> table = {
      {"fp8 f8 float8 fp8_e4m3 fp8-dynamic", fp8_by_block(128, 128)},
      {"int8 w8a8 w8a16 8bit 8-bit bnb-8bit", int8_by_row()},
      {"awq", awq(4, 128)},
      {"gptq", gptq(4, 128)},
      {"int4 w4a16 4bit 4-bit", grouped_integers(4, 128)},
      {"nf4 bnb bnb-4bit bitsandbytes", nf4(true)},
      {"nvfp4 fp4", nvfp4()},
      {"mxfp4", mxfp4()},
      {"mlx-4bit mlx", mlx(4, 64)},
      {"mlx-3bit", mlx(3, 64)},
      {"mlx-5bit", mlx(5, 64)},
      {"mlx-6bit", mlx(6, 64)},
      {"mlx-8bit", mlx(8, 64)},
      {"mlx-mxfp4", mxfp4()},
      {"mlx-mxfp8", {.format = "fp8", .group_columns = 32, .group_bits = 8}},
      {"mlx-nvfp4", nvfp4()},
  };
  return table;
}

std::optional<NumberFormat> find_plain(std::string_view name) {
  const std::optional<NumberFormat> format = find_format(name);
  return format == kF32 || format == kF16 || format == kBf16 ? format : std::nullopt;
}

NumberFormat sixteen_bits(const Model& model) { return model.dtype == kBf16 ? kBf16 : kF16; }

/// The blueprint serves unless a checkpoint's own headers show that it is off by over 1%.
bool blueprint_serves(const Model& model) {
  if (model.blueprint.tensors.empty()) return false;
  const Count stored = parameters_of(model.weights);
  return stored == 0 || std::abs(parameters_of(model.blueprint) - stored) <= stored / 100;
}

/// The tensors to plan from, in 16 bits and without scales.
Weights unquantised(const Model& model, double uncertainty) {
  Weights weights = blueprint_serves(model) ? model.blueprint : model.weights;
  std::erase_if(weights.tensors, [](const Tensor& tensor) { return tensor.parameters == 0; });
  for (Tensor& tensor : weights.tensors) store_as(tensor, sixteen_bits(model));
  weights.evidence = Evidence::Estimated;
  weights.uncertainty += uncertainty;
  weights.origin = say("planned from the shapes of its tensors");
  return weights;
}

bool has_scales(const Weights& weights) {
  return std::ranges::count(weights.tensors, "scales", &Tensor::format) > 0;
}

Weights as_gguf(const Model& model, const GgufMix& mix, double uncertainty) {
  const bool from_gguf = model.source.kind == Provenance::Kind::Gguf;
  const bool named = from_gguf || blueprint_serves(model);
  Weights weights = unquantised(model, named ? uncertainty : kUnnamedUncertainty);
  // What a mix passes over keeps the type that it has in the file.
  if (from_gguf && !has_scales(model.weights)) weights.tensors = model.weights.tensors;
  std::erase_if(weights.tensors, [](const Tensor& tensor) { return tensor.role == Role::Tower; });
  const std::optional<NumberFormat> experts =
      has_mxfp4_experts(model.weights) ? find_format("mxfp4") : std::nullopt;
  for (Tensor& tensor : weights.tensors) {
    if (is_kept_in_f32(tensor)) {
      store_as(tensor, kF32);
    } else if (experts && tensor.role == Role::Expert) {
      store_as(tensor, *experts);
    }
  }
  apply_mix(weights, mix, model);
  return weights;
}

const fitted::DynamicMix* find_dynamic(std::string_view format) {
  const auto* found =
      std::ranges::find(fitted::kDynamicMixes, upper(format), &fitted::DynamicMix::name);
  return found == std::end(fitted::kDynamicMixes) ? nullptr : found;
}

Weights as_dynamic(const Model& model, const fitted::DynamicMix& mix) {
  const double likely = (mix.size.low + mix.size.high) / 2;
  Weights weights = as_gguf(model, find_mix(mix.nearest).value(), 0);
  for (Tensor& tensor : weights.tensors) {
    if (!find_plain(tensor.format) && tensor.format != "mxfp4")
      tensor.bytes = scaled(tensor.bytes, likely);
  }
  weights.format = mix.name;
  weights.uncertainty += mix.size.high / likely - 1;
  weights.origin =
      say("planned as {mix}, and scaled by the published files of other models", mix.nearest);
  return weights;
}

Weights as_packed(const Model& model, const Recipe& recipe) {
  Weights weights = unquantised(model, kRecipeUncertainty);
  weights.format = split(recipe.names, ' ').front();
  if (weights.format == model.weights.format && !model.weights.tensors.empty()) {
    // The checkpoint itself shows best which modules its quantiser packs.
    weights.tensors = model.weights.tensors;
    return weights;
  }
  const bool all_matrices = recipe.names.starts_with("mlx");
  const bool keeps_draft = has_word(kCalibratedFormats, weights.format);
  std::vector<Tensor> tensors;
  for (Tensor& tensor : weights.tensors) {
    const bool table = tensor.role == Role::Embedding || tensor.role == Role::Output;
    const bool kept = keeps_draft && tensor.role == Role::Draft;
    if (!kept && (is_projection(tensor) || (all_matrices && table && tensor.shape.size() == 2))) {
      append_packed(tensors, std::move(tensor), recipe.packing);
    } else {
      tensors.push_back(std::move(tensor));
    }
  }
  weights.tensors = std::move(tensors);
  return weights;
}

bool is_gguf_already(const Model& model) {
  const Weights& own = model.weights;
  return (model.source.kind == Provenance::Kind::Gguf || is_gguf_format(own.format)) &&
         !has_scales(own);
}

/// An f32 checkpoint is converted to 16 bits; only `--weights f32` keeps 32.
NumberFormat converted_to(const Model& model) {
  const std::optional<NumberFormat> plain = find_plain(model.weights.format);
  return plain && (plain != kF32 || model.dtype != kF32) ? *plain : sixteen_bits(model);
}

[[noreturn]] void refuse_format(std::string_view format) {
  std::vector<std::string> names = mix_names();
  for (const Recipe& recipe : recipes()) names.push_back(split(recipe.names, ' ').front());
  for (const fitted::DynamicMix& mix : fitted::kDynamicMixes) names.emplace_back(mix.name);
  const std::string hint = did_you_mean(format, names);
  refuse("--weights {format}: not a format that can be planned{hint}", printable(format),
         hint.empty() ? say("; try bf16, fp8, awq, nvfp4, or a GGUF mix such as Q4_K_M") : hint);
}

}  // namespace

bool has_mxfp4_experts(const Weights& weights) {
  return std::ranges::any_of(weights.tensors, [](const Tensor& tensor) {
    return tensor.role == Role::Expert && tensor.format == "mxfp4";
  });
}

Weights weights_as(const Model& model, std::string_view format) {
  const std::optional<NumberFormat> plain = find_plain(format);
  const std::optional<GgufMix> mix = find_mix(plain ? plain->name : format);
  const auto recipe = std::ranges::find_if(
      recipes(), [&](const Recipe& each) { return has_word(each.names, lower(format)); });
  const fitted::DynamicMix* dynamic = find_dynamic(format);
  if (!mix && dynamic == nullptr && recipe == recipes().end()) refuse_format(format);
  if (model.weights.tensors.empty() && model.blueprint.tensors.empty()) {
    refuse(
        "--weights {format}: the weights of {name} are not known; give its config, checkpoint or "
        "GGUF",
        format, printable(model.name));
  }
  if (dynamic != nullptr) return as_dynamic(model, *dynamic);
  if (!mix) return as_packed(model, *recipe);
  if (!plain) return as_gguf(model, *mix, kRecipeUncertainty);
  if (model.source.kind == Provenance::Kind::Gguf) return as_gguf(model, *mix, kCastUncertainty);
  return weights_in(unquantised(model, kCastUncertainty), *plain);
}

Weights weights_in(const Weights& weights, NumberFormat dtype) {
  Weights cast = weights;
  for (Tensor& tensor : cast.tensors) {
    if (tensor.parameters > 0 && find_plain(tensor.format)) store_as(tensor, dtype);
  }
  if (find_plain(cast.format) || cast.format.empty()) cast.format = dtype.name;
  return cast;
}

Weights gguf_weights(const Model& model) {
  if (model.weights.tensors.empty() || is_gguf_already(model)) return model.weights;
  Weights weights = as_gguf(model, find_mix(converted_to(model).name).value(), kCastUncertainty);
  if (has_mxfp4_experts(weights)) weights.format = say("{name} with MXFP4 experts", weights.format);
  return weights;
}

std::string gguf_format_of(const Model& model) {
  if (model.weights.tensors.empty()) return {};
  if (is_gguf_already(model)) return model.weights.format;
  return has_mxfp4_experts(model.weights) ? "MXFP4" : upper(converted_to(model).name);
}

std::string mlx_format_of(std::string_view values) {
  return values.starts_with("int") ? fmt::format("mlx-{}bit", values.substr(3))
                                   : fmt::format("mlx-{}", values);
}

bool is_gguf_format(std::string_view format) {
  return (find_mix(format) && !find_plain(format)) || find_dynamic(format) != nullptr;
}

}  // namespace kvgauge
