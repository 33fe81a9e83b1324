#include "input/built_in.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "input/model_files.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/weight_plan.h"

namespace kvgauge {
namespace {

/// "7b", "0.5B", "350M", "1T", "70 billion".
std::optional<double> parameter_count(const std::string& text) {
  static const RE2 kCount(R"((\d{1,6}(?:\.\d{1,6})?) ?(m|b|t)(?:illion|rillion|n)?)");
  double number = 0;
  std::string unit;
  if (!RE2::FullMatch(lower(text), kCount, &number, &unit) || number == 0) return std::nullopt;
  return number * (unit == "m" ? 1e6 : unit == "b" ? 1e9 : 1e12);
}

std::vector<std::string> built_ins_of_about(double parameters) {
  constexpr std::size_t kNamed = 4;
  std::vector<std::pair<double, std::string>> by_distance;
  for (const BuiltIn& built_in : built_ins()) {
    const auto own = static_cast<double>(built_in.parameters);
    by_distance.emplace_back(std::abs(std::log(own / parameters)), built_in.name);
  }
  std::ranges::sort(by_distance);
  by_distance.resize(std::min(by_distance.size(), kNamed));
  std::vector<std::string> names;
  names.reserve(by_distance.size());
  for (const auto& [distance, name] : by_distance) names.push_back(name);
  return names;
}

/// Of the copies called `name`, the one that `selector` chooses. As in llama.cpp, no selector means
/// Q4_K_M, and that also finds UD-Q4_K_M.
const Copy* chosen_copy(const BuiltIn& built_in, const std::string& name,
                        const std::string& selector) {
  const std::string wanted = selector.empty() ? "q4_k_m" : lower(selector);
  const Copy* dynamic = nullptr;
  for (const Copy& copy : built_in.copies) {
    if (lower(copy.name) != lower(name)) continue;
    if (copy.kind != Copy::Kind::Gguf) return selector.empty() ? &copy : nullptr;
    if (lower(copy.selector) == wanted) return &copy;
    if (lower(copy.selector) == "ud-" + wanted) dynamic = &copy;
  }
  return dynamic;
}

}  // namespace

Model model_of_built_in(const BuiltIn& built_in, const ReadOptions& options) {
  Model model = model_of_config(built_in.config, built_in.name, options);
  model.name = built_in.name;
  model.source.kind = Provenance::Kind::BuiltIn;
  model.source.hub_id = built_in.hub_id;
  return model;
}

std::optional<Model> model_of_copy(std::string_view argument, const ReadOptions& options,
                                   const std::string& cause) {
  constexpr std::string_view kOllama = "ollama:";
  const bool is_tag = argument.starts_with(kOllama);
  if (is_tag) argument.remove_prefix(kOllama.size());
  const std::size_t colon = is_tag ? std::string_view::npos : argument.find(':');
  const std::string name(argument.substr(0, colon));
  const std::string selector(colon == std::string_view::npos ? "" : argument.substr(colon + 1));
  const std::optional<BuiltIn> built_in = find_published_as(name);
  const Copy* copy = built_in ? chosen_copy(*built_in, name, selector) : nullptr;
  if (copy == nullptr || is_tag != (copy->kind == Copy::Kind::Ollama)) return std::nullopt;

  Model model = model_of_built_in(*built_in, options);
  const bool is_gguf = is_tag || copy->kind == Copy::Kind::Gguf;
  if (!is_gguf || copy->format != gguf_format_of(model)) {
    model.weights = weights_as(model, copy->format);
  }
  if (!is_tag) model.source.hub_id = copy->name;
  model.notes.push_back(
      remark("copy-built-in", say("{cause}, so this uses the built-in facts of {name}, with "
                                  "weights planned as {format}.",
                                  cause, model.name, copy->format)));
  return model;
}

void refuse_unknown_name(const std::string& name, bool with_store) {
  if (const std::optional<double> parameters = parameter_count(name)) {
    refuse(
        "{name}: a parameter count does not give a cache's size, which depends on the layers and "
        "KV heads; name the model. The built-in ones nearest that size are {models}",
        name, join(built_ins_of_about(*parameters), ", "));
  }
  std::vector<std::string> names;
  for (const BuiltIn& built_in : built_ins()) names.push_back(built_in.name);
  const std::string shown = printable(name);
  if (contains(name, ":")) {
    refuse(
        "{name}: no such file, folder or built-in model; for an Ollama model, write ollama:{name}",
        shown);
  }
  if (const std::string hint = did_you_mean(name, names); !hint.empty()) {
    refuse("{name}: no such file, folder or built-in model{hint}", shown, hint);
  }
  if (with_store) {
    refuse(
        "{name}: no such file, folder or built-in model; a hub id is written org/name, and an "
        "Ollama model ollama:name",
        shown);
  }
  refuse("{name}: no such file, folder or built-in model; a hub id is written org/name", shown);
}

}  // namespace kvgauge
