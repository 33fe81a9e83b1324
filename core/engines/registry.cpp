#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"
#include "engines/engine.h"
#include "engines/formula/engine.h"
#include "engines/llamacpp/engine.h"
#include "engines/lmstudio/engine.h"
#include "engines/mlx/engine.h"
#include "engines/ollama/engine.h"
#include "engines/sglang/engine.h"
#include "engines/transformers/engine.h"
#include "engines/vllm/engine.h"
#include "load_test/server.h"
#include "message/message.h"

namespace kvgauge {
namespace {

std::string letters_of(std::string_view name) {
  std::string letters = lower(name);
  std::erase_if(letters, [](unsigned char c) { return std::isalpha(c) == 0; });
  return letters;
}

Json json_words(std::string_view list) {
  const std::vector<std::string> words =
      list.empty() ? std::vector<std::string>{} : split(list, ' ');
  return Json::Array(words.begin(), words.end());
}

}  // namespace

std::span<const Engine* const> all_engines() {
  // clang-format off
  static const std::array kEngines = {
      &formula::engine(),
      &transformers::engine(),
      &llamacpp::engine(),
      &mlx_lm::engine(),
      &ollama::engine(),
      &lmstudio::engine(),
      &vllm::engine(),
      &sglang::engine(),
  };
  // clang-format on
  return kEngines;
}

bool is_spelling_of(std::string_view name, std::string_view typed) {
  return letters_of(name) == letters_of(typed);
}

std::vector<std::string> engine_names() {
  std::vector<std::string> names;
  for (const Engine* engine : all_engines()) names.emplace_back(engine->name);
  return names;
}

std::vector<std::string> server_titles() {
  std::vector<std::string> titles;
  for (const Engine* engine : all_engines()) {
    if (engine->recognises != nullptr) titles.emplace_back(engine->title);
  }
  return titles;
}

const Engine& engine_named(std::string_view name) {
  for (const Engine* engine : all_engines()) {
    if (is_spelling_of(engine->name, name)) return *engine;
  }
  refuse("--engine {name}: no such engine; choose from {names}", name, join(engine_names(), ", "));
}

const Engine& engine_running(const Command& command) {
  for (const Engine* engine : all_engines()) {
    if (engine->recognises != nullptr && engine->recognises(command)) return *engine;
  }
  refuse(
      "after --: \"{command}\" does not start an engine that kvgauge knows; give the command of "
      "{titles}, or for a container of another image the command and variables inside it",
      printable(program_of(command)), join(server_titles(), ", "));
}

const Engine& formula_engine() { return formula::engine(); }

const Engine& default_engine(std::span<const Card> cards, std::string_view weight_format,
                             bool is_gguf) {
  const Engine* best = &formula_engine();
  int highest = 0;
  for (const Engine* engine : all_engines()) {
    if (engine->preference == nullptr || !std::ranges::all_of(cards, engine->runs_on)) continue;
    const int preference = engine->preference(weight_format, is_gguf);
    if (preference <= highest) continue;
    best = engine;
    highest = preference;
  }
  return *best;
}

Json engines_json() {
  Json::Array engines;
  for (const Engine* engine : all_engines()) {
    Json entry = Json::Object{};
    entry.set("name", std::string(engine->name));
    entry.set("title", std::string(engine->title));
    entry.set("weights", json_words(engine->formats.weights));
    entry.set("caches", json_words(engine->formats.caches));
    entry.set("usual_weights",
              engine->usual_weights.empty() ? Json() : Json(engine->usual_weights));
    entry.set("loads_gguf", engine->loads_gguf || engine->is_formula);
    entry.set("is_formula", engine->is_formula);
    entry.set("runs_in_process", engine->runs_in_process);
    entry.set("pooled", engine->reserves == Engine::Reserves::Pool);
    entry.set("port", engine->server != nullptr ? Json(engine->server->default_port) : Json());
    engines.push_back(std::move(entry));
  }
  return engines;
}

}  // namespace kvgauge
