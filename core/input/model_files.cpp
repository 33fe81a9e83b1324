#include "input/model_files.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/text.h"
#include "families/config.h"
#include "families/gguf.h"
#include "families/weights/weights.h"
#include "input/files/content.h"
#include "input/formats/extents.h"
#include "input/formats/gguf_set.h"
#include "input/formats/safetensors.h"
#include "input/formats/safetensors_set.h"
#include "input/overrides.h"
#include "input/processor_files.h"
#include "message/message.h"
#include "model/figure.h"

namespace kvgauge {
namespace {

namespace fs = std::filesystem;

/// A config that lists a format for every module takes a few MiB.
constexpr Bytes kLargestConfig = 16 * kMiB;
constexpr std::size_t kLongestModelName = 64;

constexpr const char* kConfig = "config.json";
constexpr const char* kAdapterConfig = "adapter_config.json";
constexpr const char* kNativeConfig = "params.json";
constexpr const char* kPoolingModules = "modules.json";
constexpr const char* kModelOptConfig = "hf_quant_config.json";

Json read_config(const Folder& folder, const std::string& name) {
  return read_json_object(folder.open(name), kLargestConfig);
}

/// Files that lie among a model's and are mistaken for its config.
void refuse_other_json(const Json& json, const std::string& place) {
  if (json.find("peft_type") != nullptr) {
    const std::string* base = json["base_model_name_or_path"].string();
    refuse("{place}: an adapter, which has no cache of its own; size its base model{base}", place,
           base != nullptr && !base->empty() ? ", " + printable(*base) : "");
  }
  if (json.find("model_type") != nullptr) return;
  if (json.find("dim") != nullptr && json.find("n_layers") != nullptr) {
    refuse(
        "{place}: a params.json in Mistral's or Meta's own layout, which does not name its family; "
        "give the model's config.json, a GGUF of it, or --layers, --kv-heads and --head-dim",
        place);
  }
  for (const char* key : {"tokenizer_class", "added_tokens", "weight_map", "_diffusers_version"}) {
    if (json.find(key) == nullptr) continue;
    refuse("{place}: has \"{key}\", so it is not a language model's config; give config.json",
           place, key);
  }
}

/// NVIDIA's ModelOpt keeps what others put under `quantization_config` in a file of its own.
void add_modelopt_quantisation(Json& config, const Folder& folder) {
  if (!config["quantization_config"].is_null() || !folder.has(kModelOptConfig)) return;
  const Json stated = read_config(folder, kModelOptConfig);
  Json quantisation = stated["quantization"].object() != nullptr ? stated["quantization"] : stated;
  config.set("quantization_config", quantisation.set("quant_method", "modelopt"));
}

/// Adds to a config what the files beside it say about the model.
void add_neighbours(Json& config, const Folder& folder) {
  add_modelopt_quantisation(config, folder);
  if (folder.has(kPoolingModules)) config.set(families::kPooledField, true);
}

Json folder_config(const Folder& folder) {
  Json config = read_config(folder, kConfig);
  add_neighbours(config, folder);
  return config;
}

/// A folder's own name, or the repository's for a snapshot in the hub's cache.
std::string name_of(const Folder& folder) {
  const fs::path path = (fs::path(folder.start) / folder.place / ".").lexically_normal();
  const fs::path own = path.parent_path();
  const std::string cached = own.parent_path().parent_path().filename();
  return cached.starts_with("models--") ? cached.substr(cached.rfind("--") + 2)
                                        : own.filename().string();
}

/// Changes `config` by the overrides, so that the caller goes on with the same one.
Model counted_model(Json& config, const std::string& place, const ReadOptions& options) {
  refuse_other_json(config, place);
  apply_overrides(config, options.overrides);
  Model model = families::model_from_config(config, place, options.assume_plain);
  families::weights::count_weights(model, config);
  model.name = model.family;
  model.source.kind = Provenance::Kind::Config;
  model.source.place = place;
  return model;
}

void warn_of_absent_layers(Model& model) {
  Count stored = 0;
  for (const Tensor& tensor : model.weights.tensors) {
    stored = std::max(stored, tensor.layer.value_or(-1) + 1);
  }
  // Tensors under names that tell no layer prove nothing.
  if (stored == 0 || stored >= std::ssize(model.layers)) return;
  model.notes.push_back(
      warning("layers-absent",
              say("{place} has weights for {layers}, but the config describes {other_layers}.",
                  model.source.place, counted(stored, "layer"), model.layers.size())));
}

/// A folder may hold one part of a model, or the config of another.
void warn_of_other_count(Model& model, const Weights& counted) {
  const Count stored = parameters_of(model.weights);
  const Count expected = parameters_of(counted);
  const bool comparable = expected > 0 && counted.uncertainty == 0;
  if (!comparable || (stored > expected / 2 && stored / 2 < expected)) return;
  model.notes.push_back(
      warning("weights-differ",
              say("{place} holds {stored} parameters, but the config describes {expected}.",
                  model.source.place, grouped(stored), grouped(expected))));
}

/// The folder's config, with the weights of the set that `set_name` stands for, if any.
Model read_checkpoint(const Folder& folder, const std::string& set_name,
                      const ReadOptions& options) {
  Json config = folder_config(folder);
  Model model = counted_model(config, folder.place_of(kConfig), options);
  model.name = name_of(folder);
  model.images = image_rule_in(folder, config);
  if (set_name.empty()) return model;

  SafetensorsSet set = read_safetensors_set(folder, set_name);
  std::ranges::move(set.notes, std::back_inserter(model.notes));
  if (set.tensors.empty()) return model;
  const Weights counted = std::exchange(
      model.weights, families::weights::weights_from_safetensors(set.tensors, model, config));
  std::erase_if(model.notes, [](const Note& note) { return note.code == "weights-unknown"; });
  model.source.kind = Provenance::Kind::Safetensors;
  model.source.place = folder.place_of(set_name);
  warn_of_absent_layers(model);
  warn_of_other_count(model, counted);
  return model;
}

Model read_safetensors_model(const Folder& folder, const std::string& name,
                             const ReadOptions& options) {
  if (folder.has(kConfig)) return read_checkpoint(folder, name, options);
  if (folder.has(kAdapterConfig)) {
    refuse_other_json(read_config(folder, kAdapterConfig), folder.place_of(name));
  }
  refuse("{name}: weights alone do not tell the heads or the windows; put config.json beside them",
         folder.place_of(name));
}

Model read_json_model(File file, const Folder& folder, const std::string& name,
                      const ReadOptions& options) {
  if (contains(name, ".safetensors.index.")) return read_safetensors_model(folder, name, options);
  const std::string place = file.place();
  Json config = read_json_object(std::move(file), kLargestConfig);
  if (name == kConfig) add_neighbours(config, folder);
  Model model = counted_model(config, place, options);
  if (name == kConfig) {
    model.images = image_rule_in(folder, config);
    model.name = name_of(folder);
  } else if (name.ends_with(".json")) {
    model.name = printable(fs::path(name).stem().string());
  }
  return model;
}

bool has_pickled_weights(const Folder& folder) {
  return folder.has("pytorch_model.bin") || folder.has("pytorch_model.bin.index.json");
}

bool are_one_model(const std::vector<std::string>& ggufs) {
  return std::ranges::all_of(ggufs, [&](const std::string& name) {
    return lower(parse_gguf_name(name).model) == lower(parse_gguf_name(ggufs.front()).model);
  });
}

bool names_a_file(const std::string& choice) {
  return choice.ends_with(".gguf") || choice.ends_with(".json") || choice.ends_with(".safetensors");
}

void expect_file(const Folder& folder, const std::string& name) {
  if (folder.has(name)) return;
  refuse("{place} has no file {name}{hint}", folder.place, printable(name),
         printable(did_you_mean(name, folder.list())));
}

Model read_named(const Folder& folder, const std::string& name, const Selection& selection,
                 const ReadOptions& options) {
  expect_file(folder, name);
  const fs::path path = name;
  const Folder own = path.has_parent_path() ? folder.inner(path.parent_path()) : folder;
  Model model = read_file(folder.open(name), own, path.filename(), options);
  if (!selection.repository || model.source.kind != Provenance::Kind::Gguf) return model;
  if (const std::optional<std::string> projector = choose_projector(folder.list(), name)) {
    model.projector = read_folder_weights(folder, *projector);
    model.multimodal = true;
  }
  return model;
}

Model read_chosen_gguf(const Folder& folder, const std::vector<std::string>& ggufs,
                       const Selection& selection, const ReadOptions& options) {
  const std::string name = select_gguf(folder, ggufs, selection);
  Model model = read_named(folder, name, selection, options);
  if (selection.choice.empty() && ggufs.size() > 1) {
    model.notes.push_back(
        remark("gguf-chosen",
               say("Sized {name}. For another, add a colon and one of {ggufs} to the model's name.",
                   printable(name), list_ggufs(ggufs))));
  }
  return model;
}

[[noreturn]] void refuse_without_model(const Folder& folder,
                                       const std::vector<std::string>& names) {
  for (const char* other : {kAdapterConfig, kNativeConfig, "model_index.json"}) {
    if (folder.has(other)) refuse_other_json(read_config(folder, other), folder.place_of(other));
  }
  const auto inner = std::ranges::find_if(
      names, [](const std::string& name) { return name.ends_with("/config.json"); });
  if (inner == names.end())
    refuse("{place} has no config.json and no GGUF of a model", folder.place);
  refuse("{place} has no config.json and no GGUF of a model; there is one at {path}", folder.place,
         printable(*inner));
}

}  // namespace

Model model_of_config(Json config, const std::string& place, const ReadOptions& options) {
  return counted_model(config, place, options);
}

Model model_of_gguf(GgufFile file, const std::string& place, const ReadOptions& options) {
  apply_overrides(file.header.metadata, options.overrides);
  Model model = families::model_from_gguf(file.header, place, options.assume_plain);
  model.weights = families::weights::weights_from_gguf(file.header, model);
  const std::string* stated_name = file.header.metadata["general.name"].string();
  model.name =
      printable(stated_name != nullptr ? stated_name->substr(0, kLongestModelName) : model.family);
  model.source.kind = Provenance::Kind::Gguf;
  model.source.place = place;
  if (file.missing > Bytes{}) model.notes.push_back(cut_short_warning(place, file.missing));
  if (file.header.tensors.empty()) {
    model.notes.push_back(
        warning("weights-missing",
                say("{place} lists no tensors, so its weights are not counted.", place)));
  }
  return model;
}

Weights weights_of_gguf(const GgufFile& file) {
  return families::weights::weights_from_gguf(file.header, Model{});
}

Weights read_folder_weights(const Folder& folder, const std::string& choice) {
  const std::string name =
      names_a_file(choice) ? choice : choose_gguf(gguf_models(folder.list()), choice, folder.place);
  expect_file(folder, name);
  return weights_of_gguf(read_gguf_set(folder.open(name), folder, name));
}

Model read_file(File file, const Folder& folder, const std::string& name,
                const ReadOptions& options) {
  const Content content = content_of(file);
  if (content == Content::Json) return read_json_model(std::move(file), folder, name, options);
  if (content == Content::Safetensors) {
    if (!file.size() || !folder.has(name)) {
      refuse("{place}: weights alone do not tell the heads or the windows; give the model's folder",
             file.place());
    }
    return read_safetensors_model(folder, name, options);
  }
  const std::string place = file.place();
  Model model = model_of_gguf(read_gguf_set(std::move(file), folder, name), place, options);
  if (name.ends_with(".gguf")) model.name = printable(parse_gguf_part(name).stem);
  return model;
}

std::string select_gguf(const Folder& folder, const std::vector<std::string>& ggufs,
                        const Selection& selection) {
  if (!selection.repository && !are_one_model(ggufs)) {
    refuse("{place} holds several models; name one of {ggufs}", folder.place, list_names(ggufs));
  }
  return choose_gguf(ggufs, selection.choice, folder.place);
}

bool offers_model(const Folder& folder, const std::string& choice) {
  if (names_a_file(choice)) return folder.has(choice);
  const std::vector<std::string> ggufs = gguf_models(folder.list());
  if (choice.empty()) return folder.has(kConfig) || !ggufs.empty();
  return std::ranges::any_of(ggufs, [&](auto& name) { return has_quantisation(name, choice); });
}

Model read_folder(const Folder& folder, const Selection& selection, const ReadOptions& options) {
  if (names_a_file(selection.choice)) {
    return read_named(folder, selection.choice, selection, options);
  }
  const std::vector<std::string> names = folder.list();
  const std::vector<std::string> ggufs = gguf_models(names);
  const std::string set = choose_safetensors(names);
  // Publishers of GGUFs often add a config.json that says no more than the family.
  const bool has_checkpoint = folder.has(kConfig) && (!set.empty() || has_pickled_weights(folder));
  const bool as_gguf = options.prefer_gguf || !has_checkpoint;
  if (!selection.choice.empty() || (as_gguf && !ggufs.empty())) {
    return read_chosen_gguf(folder, ggufs, selection, options);
  }
  if (!folder.has(kConfig)) refuse_without_model(folder, names);
  return read_checkpoint(folder, set, options);
}

}  // namespace kvgauge
