#include "engines/llamacpp/router.h"

#include <algorithm>

#include "base/text.h"
#include "engines/llamacpp/flag_table.h"
#include "model/word_list.h"

namespace kvgauge::llamacpp {
namespace {

using launch::Router;

constexpr std::string_view kRouterFlags =
    "--models-preset --models-dir --models-max --models-autoload --no-models-autoload --mmproj -mm";
constexpr std::string_view kRouterVariables =
    "LLAMA_ARG_MODELS_PRESET LLAMA_ARG_MODELS_DIR LLAMA_ARG_MODELS_MAX";
constexpr std::string_view kKeysWithoutFlags = "version load-on-startup stop-timeout";
constexpr std::string_view kFlagsNamingModels = "-m -mu -hf -dr";
constexpr std::size_t kUsualLoadedModels = 4;

std::string_view first_spelling(const Flag& flag) {
  return flag.names.substr(0, flag.names.find(' '));
}

/// A row without a variable that is not modelled lists many flags, so each spelling is its own.
std::string option_name_of(const Flag& flag, std::string_view spelling) {
  const bool is_one = flag.effect == Flag::Effect::Modelled || !flag.variable.empty();
  return std::string(is_one ? first_spelling(flag) : spelling);
}

std::optional<Router::Routing> routing_of(const Command& command) {
  if (program_in(command) != Program::Server) return std::nullopt;
  const Flags flags = flags_of(command);
  if (std::ranges::any_of(split(kFlagsNamingModels, ' '),
                          [&](const std::string& name) { return flags.has(name); })) {
    return std::nullopt;
  }
  Router::Routing routing{flags.text("--models-preset").value_or(""),
                          flags.text("--models-dir").value_or("")};
  if (routing.presets.empty() && routing.folder.empty()) return std::nullopt;
  const std::string most = flag_value(command, "--models-max")
                               .value_or(variable_of(command, "LLAMA_ARG_MODELS_MAX")
                                             .value_or(std::to_string(kUsualLoadedModels)));
  // 0 sets no limit, and one that is not known may be 0.
  if (to_integer(most) > 0) routing.at_most = to_integer(most);
  routing.own_variables = split(kRouterVariables, ' ');
  for (const Flags::Occurrence& given : flags.occurrences()) {
    if (given.flag == nullptr || given.words == 0) continue;
    if (!has_word(kRouterFlags, given.name)) {
      routing.options.push_back(option_name_of(*given.flag, given.name));
      continue;
    }
    for (std::size_t i = 0; i < given.words; ++i) routing.own_words.push_back(given.first_word + i);
  }
  return routing;
}

/// A key is a flag without its dashes, or its variable.
std::optional<Router::Option> option_for(const std::string& key, const std::string& value) {
  if (has_word(kKeysWithoutFlags, key) || has_word(kRouterVariables, key) ||
      key.starts_with("models-")) {
    return Router::Option{key};
  }
  for (const Flag& flag : flag_table()) {
    const std::vector<std::string> spellings = split(flag.names, ' ');
    const auto own = std::ranges::find_if(spellings, [&](const std::string& spelling) {
      return flag.variable == key || std::string_view(spelling).substr(std::min(
                                         spelling.find_first_not_of("!-"), spelling.size())) == key;
    });
    if (own == spellings.end()) continue;
    Router::Option option{option_name_of(flag, *own),
                          {*own, value},
                          has_word(kFlagsNamingModels, first_spelling(flag))};
    if (flag.takes != Flag::Takes::Nothing) return option;

    const bool is_on = own->starts_with('!') ? !has_word("on enabled true 1", value)
                                             : !has_word("off disabled false 0", value);
    const auto opposite = std::ranges::find_if(
        spellings, [&](const std::string& spelling) { return spelling.starts_with('!') != is_on; });
    const std::string chosen = own->starts_with('!') != is_on ? *own
                               : opposite == spellings.end()  ? ""
                                                              : *opposite;
    option.words.clear();
    if (!chosen.empty()) option.words = {chosen.substr(is_on ? 0 : 1)};
    return option;
  }
  // The table has the variables of all that bears on memory, and a flag that it lacks is reported
  // as on a command line.
  if (key == upper(key)) return std::nullopt;
  return Router::Option{
      key, value == "true" ? launch::Words{"--" + key} : launch::Words{"--" + key, value}};
}

/// A section is named after a model in the cache, or after a file in the folder.
launch::Words model_for(const std::string& section, const std::string& folder) {
  if (contains(section, "/")) return {"-hf", section};
  if (folder.empty()) return {};
  return {"-m", folder + "/" + section + ".gguf"};
}

}  // namespace

const launch::Router kRouter = {"llama-server", kUsualLoadedModels, routing_of, option_for,
                                model_for};

}  // namespace kvgauge::llamacpp
