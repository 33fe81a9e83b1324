#include <filesystem>

#include "ask/subject.h"
#include "base/text.h"
#include "engines/transformers/call.h"
#include "engines/transformers/setting_values.h"
#include "engines/transformers/settings.h"
#include "input/catalog.h"
#include "input/hub_name.h"
#include "library.h"
#include "message/message.h"
#include "transformers/runner.h"

namespace kvgauge::load_test::in_process {
namespace {

namespace fs = std::filesystem;

using transformers::DeviceMap;
using transformers::Settings;
using transformers::SettingValues;
using Kind = Provenance::Kind;

void refuse_plans(const ModelChoice& choice, const Model& model) {
  if (model.source.kind == Kind::Dimensions || choice.kv_heads) {
    refuse("transformers cannot be sized from layers and heads alone; name a real model");
  }
  if (!choice.weights.empty()) {
    refuse(
        "weights in {weights} are only planned, and a test needs real files; name a checkpoint in "
        "that format",
        printable(choice.weights));
  }
}

Json located_at(const std::string& source, Json files, bool random_weights) {
  return Json::Object{
      {"source", source}, {"files", std::move(files)}, {"random_weights", random_weights}};
}

/// A config with no weights beside it, and a built-in name, stand for random weights.
Json checkpoint_of(const std::string& name, const Model& model) {
  const Kind kind = model.source.kind;
  const fs::path place = model.source.place;
  Json files = Json::Object{};
  if (kind == Kind::BuiltIn && !contains(name, "/")) {
    return located_at(model.name, files, true).set("config", find_built_in(name).value().config);
  }
  if (kind == Kind::Gguf) files.set("gguf_file", place.filename().string());
  const bool names_config = kind == Kind::Config && contains(lower(name), ".json");
  if (!model.source.hub_id.empty()) {
    if (!model.source.revision.empty()) files.set("revision", model.source.revision);
    if (const auto page = hub::parse_address(name)) files.set("subfolder", page->folder);
    return located_at(kind == Kind::BuiltIn ? name : model.source.hub_id, files, names_config);
  }
  if (!fs::is_regular_file(place)) {
    refuse("{model}: transformers loads only from this machine or the hub; download it",
           printable(name));
  }
  const fs::path folder = fs::absolute(place).parent_path();
  const bool pickled = fs::exists(folder / "pytorch_model.bin") ||
                       fs::exists(folder / "pytorch_model.bin.index.json");
  const bool random_weights = kind == Kind::Config && !(pickled && fs::is_directory(name));
  return located_at(random_weights ? fs::absolute(place) : folder, files, random_weights);
}

std::string device_map_of(const DeviceMap& map, const SettingValues& values) {
  if (map.kind == DeviceMap::Kind::OneCard) return fmt::format("cuda:{}", map.card);
  return values.text("device_map").value_or("auto");
}

/// The arguments of `from_pretrained`. What the question leaves to transformers is left to it here
/// too, so that a wrong assumption about its defaults shows in the run. Random weights have no
/// format of their own, and take the one that was sized.
Json loading_of(const Job& job, const Settings& settings, Count cards, bool random_weights) {
  const SettingValues values(job.options.settings);
  Json loading = Json::Object{};
  if (lower(job.options.dtype) == "auto" && !random_weights) {
    loading.set("dtype", "auto");
  } else if (!job.options.dtype.empty() || random_weights) {
    loading.set("dtype", settings.dtype == kF32   ? "float32"
                         : settings.dtype == kF16 ? "float16"
                                                  : "bfloat16");
  }
  for (const char* name : {"attn_implementation", "experts_implementation"}) {
    if (const auto value = values.text(name)) loading.set(name, *value);
  }
  if (cards == 0) return loading;

  const DeviceMap& map = settings.device_map;
  Json limits;
  for (const auto& [card, limit] : map.card_limits) limits.set(std::to_string(card), limit.count);
  if (map.host_limit) limits.set("cpu", map.host_limit->count);
  return loading.set("device_map", device_map_of(map, values)).set("max_memory", limits);
}

}  // namespace

Json setup_for(const Question& question) {
  const Subject subject = read_subject(question, local_sources());
  refuse_plans(question.model, *subject.model);
  Job job = scenario_of(subject, question).job;
  // Each case brings its own lengths, so a static cache reserves only what the sheet states.
  Load& load = job.load.value();
  load.groups = {{load.beams, Positions{1}}};
  const Settings settings = transformers::settings_of(job);
  const bool on_host = settings.device_map.kind == DeviceMap::Kind::Host;
  const Count cards = on_host ? 0 : static_cast<Count>(settings.devices);

  const std::optional<Bytes> ram = job.hardware.ram;
  Json setup = checkpoint_of(question.model.name, *subject.model);
  const bool random_weights = setup["random_weights"].boolean() == true;
  return setup.set("loading", loading_of(job, settings, cards, random_weights))
      .set("generation", transformers::generation_arguments(job, settings))
      .set("encoder_positions", load.encoder_positions.value_or(Positions{}).count)
      .set("cards", cards)
      .set("ram", ram ? Json(ram->count) : Json());
}

}  // namespace kvgauge::load_test::in_process
