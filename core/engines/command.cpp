// The reader of launch text, given what the engines declare about themselves.

#include "engines/command.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "engines/engine.h"
#include "engines/flags.h"
#include "engines/launch_text.h"
#include "input/deployment/compose.h"
#include "input/deployment/read.h"
#include "input/files/decoded.h"
#include "input/launch/expansion.h"
#include "input/launch/shell_words.h"
#include "input/launch/surroundings.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge {
namespace {

launch::FlagUse use_of_flag(const Engine& engine, std::string_view typed) {
  std::string name(typed.substr(0, typed.find('=')));
  std::ranges::replace(name, '_', '-');
  const std::string negated = "!" + name;
  for (const Flag& flag : engine.flags()) {
    if (!contains(flag.names, name)) continue;
    if (!has_word(flag.names, name) && !has_word(flag.names, negated)) continue;
    return flag.effect == Flag::Effect::Harmless ? launch::FlagUse::Harmless
                                                 : launch::FlagUse::Memory;
  }
  return launch::FlagUse::Unknown;
}

bool variable_matters(const Engine& engine, const std::string& name) {
  static const RE2 kHarmless(
      R"(KEY|TOKEN$|HOST|PORT$|_IP$|LOG|DEBUG|ORIGINS|KEEP_ALIVE|TIMEOUT|_MODELS$|CACHE$|ROOT$|DIR$)");
  if (name.ends_with("_VISIBLE_DEVICES")) return true;
  const std::span<const Flag> flags = engine.flags();
  if (const auto row = std::ranges::find(flags, name, &Flag::variable); row != flags.end()) {
    return row->effect != Flag::Effect::Harmless;
  }
  return has_word(engine.variables, name.substr(0, name.find('_'))) &&
         !RE2::PartialMatch(name, kHarmless);
}

/// Whether the word at `index` is the value of a flag that cannot affect memory.
bool is_harmless_value(const Engine& engine, const launch::Words& words, std::size_t index) {
  const bool joined = words[index].starts_with('-');
  const std::string& typed = words[joined ? index : index - 1];
  std::string name = typed.substr(0, joined ? typed.find('=') : std::string::npos);
  std::ranges::replace(name, '_', '-');
  return std::ranges::any_of(engine.flags(), [&](const Flag& flag) {
    return flag.effect == Flag::Effect::Harmless && flag.takes != Flag::Takes::Nothing &&
           has_word(flag.names, name);
  });
}

/// Gives a default to each reference on which memory depends, and refuses one that has none.
class ReferenceSettler {
 public:
  ReferenceSettler(Command command, const Engine& engine)
      : command_(std::move(command)), engine_(engine), around_(launch::surroundings_of(command_)) {}

  Command settled() && {
    for (auto& [name, value] : command_.environment) {
      if (variable_matters(engine_, name) && !settle(value)) launch::refuse_unexpanded(name, value);
    }
    if (launch::Container* container = launch::container_in(around_)) settle_options(*container);
    settle_arguments();
    return launch::with_surroundings(std::move(command_), std::move(around_));
  }

 private:
  /// Says whether the value is now known.
  bool settle(std::string& text) {
    if (std::ranges::count(around_.unexpanded, text) == 0) return true;
    if (launch::is_left_out(text)) return true;
    text = launch::with_defaults(text, command_.environment);
    if (launch::references_in(text).empty()) {
      text = launch::text_in(text);
      return true;
    }
    around_.unexpanded.push_back(text);
    return false;
  }

  void settle_options(launch::Container& container) const {
    for (auto& [name, value, joined] : container.options) {
      if (!value) continue;
      if (name == "--gpus" || (name == "--device" && contains(*value, "/gpu="))) {
        value = launch::with_defaults(*value, {});
        if (!launch::references_in(*value).empty()) launch::refuse_unexpanded(name, *value);
      } else if (has_word("-e --env", name) && !contains(*value, "=") &&
                 variable_matters(engine_, *value) && !variable_of(command_, *value)) {
        launch::refuse_unexpanded(name, "${" + *value + "}");
      } else if (name == "--env-file" && engine_.set_by_variables) {
        refuse(
            "--env-file {value}: {title} takes its settings from variables, and that file is not "
            "read; give them with -e",
            printable(*value), engine_.title);
      }
    }
  }

  void settle_arguments() {
    launch::Words& words = command_.words;
    std::vector<std::pair<std::string, std::string>> unknown;
    for (std::size_t i = 1; i < words.size(); ++i) {
      if (std::ranges::count(around_.unexpanded, words[i]) == 0) continue;
      if (is_harmless_value(engine_, words, i)) continue;
      if (!settle(words[i])) {
        const bool follows_flag = !words[i].starts_with('-') && words[i - 1].starts_with('-');
        unknown.emplace_back(follows_flag ? words[i - 1] : program_of(command_), words[i]);
      } else if (words[i].empty()) {
        words.erase(words.begin() + static_cast<std::ptrdiff_t>(i--));  // As of `${MORE:-}`.
      }
    }
    for (const auto& [place, word] : unknown) {
      if (!names_file(word)) launch::refuse_unexpanded(place, word);
    }
  }

  /// Whether it is needed is known only when the file is to be read.
  bool names_file(const std::string& word) const {
    const std::string value = word.starts_with('-') ? launch::assignment_in(word).second : word;
    try {
      return std::ranges::any_of(engine_.inputs(command_, {}), [&](const Input& input) {
        return input.argument.ends_with(value);
      });
    } catch (const InputError&) {
      return false;
    }
  }

  Command command_;
  const Engine& engine_;
  launch::Surroundings around_;
};

}  // namespace

std::span<const launch::Server> all_servers() {
  static const std::vector<launch::Server> kServers = [] {
    std::vector<launch::Server> servers;
    for (const Engine* engine : all_engines()) {
      if (engine->recognises == nullptr) continue;
      const auto use = [engine](std::string_view flag) { return use_of_flag(*engine, flag); };
      servers.push_back({engine->recognises, engine->is_client, engine->images, use,
                         engine->model_asked_for, engine->router});
    }
    return servers;
  }();
  return kServers;
}

bool is_pasted_file(std::string_view text) {
  text = without_mark(text);
  // A line for a shell, however it is continued, is printed back whole, and so keeps its own
  // reader.
  const bool may_be_file = contains(trim(text), "\n") || trim(text).starts_with("{");
  std::string lines(text);
  std::erase(lines, '\r');
  return may_be_file && deployment::is_launch_file({"", std::move(lines)});
}

std::vector<std::string> shell_words(std::string_view text) {
  text = without_mark(text);
  const bool is_compose = text.starts_with("services:") || contains(text, "\nservices:");
  return is_compose ? deployment::pasted_compose_words(text, all_servers())
                    : launch::split_line(text);
}

Command command_from(const std::vector<std::string>& words) {
  Command command = launch::read_command(words, all_servers());
  if (!command.surroundings) return command;
  for (const Engine* engine : all_engines()) {
    if (engine->recognises == nullptr || !engine->recognises(command)) continue;
    return ReferenceSettler(std::move(command), *engine).settled();
  }
  return command;
}

std::string release_of(const Command& command) {
  const launch::Container* container = launch::container_of(command);
  if (container != nullptr && container->known != nullptr) {
    return launch::release_in_tag(container->image);
  }
  // Commands that kvgauge 0.1 printed for a compose file carry the tag's release in this.
  return variable_of(command, "KVGAUGE_RELEASE").value_or("");
}

}  // namespace kvgauge
