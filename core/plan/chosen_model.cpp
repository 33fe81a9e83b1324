#include "plan/chosen_model.h"

#include <algorithm>

#include "base/text.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/weight_plan.h"

namespace kvgauge {
namespace {

constexpr Count kMostLayers = 4096;
constexpr Count kWidest = Count{1} << 20;
constexpr Count kLongestWindow = Count{1} << 30;

Count dimension(std::string_view option, const std::optional<Count>& value, Count most) {
  if (!value) {
    refuse("{option} is missing; give a MODEL, or all of --layers, --kv-heads and --head-dim",
           option);
  }
  if (*value < 1 || *value > most) {
    refuse("{option} {value}: must be from 1 to {most}", option, *value, grouped(most));
  }
  return *value;
}

void replace_kv_heads(Model& model, Count kv_heads) {
  std::optional<Count> own;
  bool changed = false;
  for (Layer& layer : model.layers) {
    for (Mixer& mixer : layer.mixers) {
      auto* attention = std::get_if<Attention>(&mixer);
      if (attention == nullptr) continue;
      own = own.value_or(attention->kv_heads);
      changed = changed || attention->kv_heads != kv_heads;
      attention->kv_heads = kv_heads;
      if (model.source.kind == Provenance::Kind::Dimensions) attention->heads = kv_heads;
      attention->heads = std::max(attention->heads, kv_heads);
    }
  }
  if (!own) refuse("--kv-heads: no layer of {name} keeps its cache by KV head", model.name);
  if (!changed || model.source.kind == Provenance::Kind::Dimensions) return;
  model.source.reshaped = true;
  model.notes.push_back(
      warning("kv-heads-overridden",
              say("{name} was trained with {kv_heads}. Another number describes another model, not "
                  "a setting or a saving; the weights shown are still the trained model's",
                  model.name, counted(*own, "KV head"))));
}

/// Gives some of the layers a window. The full ones are spread evenly and the last is one of them,
/// as in the models that mix the two.
void add_windows(Model& model, const ModelChoice& choice) {
  if (!choice.window) refuse("--sliding-layers needs their window; add --window");
  const Positions window{dimension("--window", choice.window->count, kLongestWindow)};
  const Count layers = std::ssize(model.layers);
  const Count sliding = choice.sliding_layers.value_or(layers);
  if (sliding < 0 || sliding > layers) {
    refuse("--sliding-layers {value}: must be from 0 to {layers}, which is --layers", sliding,
           layers);
  }
  const Count full = layers - sliding;
  for (Count i = 0; i < layers; ++i) {
    if ((i + 1) * full / layers > i * full / layers) continue;
    std::get<Attention>(model.layers[i].mixers.front()).reach = SlidingWindow{window};
  }
  if (sliding > 0) {
    model.name = say("{layers} ({sliding} sliding)", model.name, grouped(sliding));
  }
}

}  // namespace

bool gives_dimensions(const ModelChoice& choice) {
  return choice.layers || choice.head_dim || choice.key_dim || choice.value_dim || choice.window ||
         choice.sliding_layers;
}

Model model_from_dimensions(const ModelChoice& choice) {
  const Count layers = dimension("--layers", choice.layers, kMostLayers);
  const Count kv_heads = dimension("--kv-heads", choice.kv_heads, kWidest);
  const auto width = [&](std::string_view option, const std::optional<Count>& own) {
    const bool apart = own || (!choice.head_dim && (choice.key_dim || choice.value_dim));
    return apart ? dimension(option, own, kWidest)
                 : dimension("--head-dim", choice.head_dim, kWidest);
  };
  const Attention attention{kv_heads, kv_heads, width("--key-dim", choice.key_dim),
                            width("--value-dim", choice.value_dim), Full{}};
  Model model{.name = counted(layers, "layer")};
  model.layers.assign(layers, Layer{.mixers = {attention}});
  if (choice.window || choice.sliding_layers) add_windows(model, choice);
  return model;
}

std::shared_ptr<const Model> as_chosen(std::shared_ptr<const Model> model,
                                       const ModelChoice& choice) {
  if (!choice.kv_heads && choice.weights.empty()) return model;
  Model changed = *model;
  if (choice.kv_heads) replace_kv_heads(changed, dimension("--kv-heads", choice.kv_heads, kWidest));
  if (!choice.weights.empty()) {
    if (model->weights.tensors.empty()) {
      refuse(
          "--weights {weights}: the weights of {name} are not known; give a whole config or a GGUF",
          choice.weights, model->name);
    }
    changed.source.replaced_format = model->weights.format;
    Weights planned = weights_as(*model, choice.weights);
    // Files that already have the format are what a command would load.
    if (lower(planned.format) != lower(model->weights.format)) changed.weights = std::move(planned);
  }
  return std::make_shared<const Model>(std::move(changed));
}

}  // namespace kvgauge
