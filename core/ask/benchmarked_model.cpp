#include "ask/benchmarked_model.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "base/text.h"
#include "input/built_in.h"
#include "message/message.h"
#include "model/weight_plan.h"
#include "plan/chosen_model.h"

namespace kvgauge {
namespace {

/// A table of results rounds to three digits, and converters differ in small tensors.
constexpr double kSameSize = 0.02;
/// Between them they come within a few percent of any GGUF's size.
constexpr std::string_view kStandInFormats =
    "F32 F16 Q8_0 Q6_K Q5_K_M Q5_K_S Q4_K_M Q4_0 IQ4_XS Q3_K_L Q3_K_M Q3_K_S IQ3_XXS Q2_K IQ2_M "
    "IQ2_XXS IQ1_S";
constexpr double kFarthestStandIn = 0.2;

double gap_between(Count own, double described) {
  return std::abs(static_cast<double>(own) / described - 1);
}

std::string architecture_in(const BenchmarkedModel& described) {
  return split(described.label, ' ').front();
}

bool has_shape_of(const Model& model, const BenchmarkedModel& described) {
  return model.gguf_architecture == architecture_in(described) && !model.weights.tensors.empty() &&
         gap_between(parameters_of(gguf_weights(model)), described.parameters) <= kSameSize;
}

double size_gap(const Model& model, const BenchmarkedModel& described) {
  return gap_between(bytes_of(gguf_weights(model)).count, described.bytes);
}

/// A table of results does not name every format as its file does, but it gives the size.
std::shared_ptr<const Model> in_nearest_format(const std::shared_ptr<const Model>& model,
                                               const BenchmarkedModel& described) {
  std::shared_ptr<const Model> nearest = model;
  double least = size_gap(*model, described);
  for (const std::string& format : split(kStandInFormats, ' ')) {
    if (least <= kSameSize) break;
    std::shared_ptr<const Model> planned = as_chosen(model, {.weights = format});
    if (const double gap = size_gap(*planned, described); gap < least) {
      least = gap;
      nearest = std::move(planned);
    }
  }
  if (least > kFarthestStandIn) {
    refuse("no format gives {model} the size that is stated for it", printable(described.label));
  }
  return nearest;
}

/// Dense models have about one layer for each 128 values of their width.
Model plain_model_like(const BenchmarkedModel& described) {
  const auto in_blocks = [](double values) {
    return std::max<Count>(1, std::llround(values / 256)) * 256;
  };
  const Count width = in_blocks(std::cbrt(described.parameters * 128 / 12));
  const Count layers = std::min<Count>(width / 128, 128);
  const auto square = static_cast<double>(width * width);
  const double network =
      (described.parameters - 8 * square) / static_cast<double>(layers) - 2.5 * square;
  const Json config =
      Json::Object{{"model_type", "llama"},
                   {"num_hidden_layers", layers},
                   {"hidden_size", width},
                   {"intermediate_size", in_blocks(network / 3 / static_cast<double>(width))},
                   {"num_attention_heads", width / 64},
                   {"num_key_value_heads", width / 256},
                   {"vocab_size", 8 * width},
                   {"max_position_embeddings", 131072},
                   {"tie_word_embeddings", true},
                   {"torch_dtype", "float16"}};
  return read_contents({"stand-in.json", std::make_shared<const std::string>(config.dump())});
}

FoundModel stand_in_for(const BenchmarkedModel& described) {
  static const RE2 kExperts(R"((?i)moe|\bA\d+(?:\.\d+)?B|\dx\d|\dE\b)");
  const std::string label = printable(described.label);
  bool only_experts = false;
  bool any_dense = false;
  for (const BuiltIn& built_in : built_ins()) {
    auto model = std::make_shared<const Model>(model_of_built_in(built_in, {}));
    if (model->gguf_architecture != architecture_in(described)) continue;
    if (has_shape_of(*model, described)) {
      return {in_nearest_format(model, described),
              say("The benchmark's {model} is assumed to have the shape of {name}.", label,
                  built_in.name)};
    }
    any_dense = any_dense || bytes_of(model->weights, Role::Expert) == Bytes{};
    only_experts = !any_dense;
  }
  if (only_experts || RE2::PartialMatch(described.label, kExperts)) {
    refuse(
        "{model} has experts, and its shape is not known; run llama-bench with -o json, and "
        "keep the model where that output names it",
        label);
  }
  return {in_nearest_format(std::make_shared<const Model>(plain_model_like(described)), described),
          say("The file of the benchmark's {model} was not found, so it is assumed to be a dense "
              "model of the usual shape.",
              label)};
}

FoundModel find_gguf(const BenchmarkedModel& described, const Subject& subject,
                     const std::string& folder, const Sources& sources) {
  const std::filesystem::path path = described.name;
  for (const std::string file : {path, folder / path, folder / path.filename()}) {
    if (described.name.empty() || !sources.has_file(file)) continue;
    auto model = std::make_shared<const Model>(sources.model(file, {}));
    if (size_gap(*model, described) <= kSameSize) return {std::move(model), {}};
  }
  if (!has_shape_of(*subject.model, described)) return stand_in_for(described);
  return {in_nearest_format(subject.model, described), {}};
}

FoundModel find_served(const std::string& name, const Subject& subject, const Sources& sources) {
  const auto last_part = [](const std::string& path) {
    return lower(std::filesystem::path(path + "/").parent_path().filename().string());
  };
  const Model& own = *subject.model;
  if (name.empty()) {
    return {subject.model,
            say("The benchmark does not name its model, which is assumed to be {name}.", own.name)};
  }
  for (const std::string& known : {own.name, own.source.hub_id, subject.model_argument}) {
    if (last_part(known) == last_part(name)) return {subject.model, {}};
  }
  // A path on the server's machine often ends in the name of the repository.
  const bool gone = !sources.has_path(name) && find_built_in(last_part(name));
  return {std::make_shared<const Model>(sources.model(gone ? last_part(name) : name, {})), {}};
}

}  // namespace

FoundModel find_benchmarked(const BenchmarkedModel& described, const Subject& subject,
                            const std::string& folder, const Sources& sources) {
  return described.parameters > 0 ? find_gguf(described, subject, folder, sources)
                                  : find_served(described.name, subject, sources);
}

}  // namespace kvgauge
