#include "secrets/safe_command.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>
#include <variant>

#include "base/text.h"
#include "engines/engine.h"
#include "engines/flags.h"
#include "input/launch/surroundings.h"
#include "load_test/server.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::secrets {
namespace {

using launch::Words;

constexpr std::string_view kOperandVariable = "ARGUMENT";

/// The variable in which an engine's users keep what a flag takes, where there is one.
std::string_view usual_variable(const Engine& engine, std::string_view flag) {
  if (has_word("-hft --hf-token", flag)) return "HF_TOKEN";
  return flag == "--api-key" ? engine.server->key_variable : "";
}

/// An address from which a script waits for its server, or downloads a model.
bool is_plain_address(const std::string& word) {
  static const RE2 kPlain(
      R"((?:https?://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|huggingface\.co)(?:[:/].*)?)");
  return RE2::FullMatch(word, kPlain);
}

class CommandScreen {
 public:
  CommandScreen(Command command, Screen& screen)
      : command_(std::move(command)), around_(launch::surroundings_of(command_)), screen_(screen) {
    const auto engines = all_engines();
    const auto found = std::ranges::find_if(engines, [&](const Engine* engine) {
      return engine->recognises != nullptr && engine->recognises(command_);
    });
    if (found != engines.end()) engine_ = *found;
  }

  Command screened() && {
    Words words = command_.words;
    for (std::string& word : words) word = as_word(word);
    if (engine_ != nullptr) {
      engine_arguments(words);
    } else {
      step(words);
    }
    for (std::string& word : words) word = as_text(word);
    command_.words = std::move(words);
    for (launch::Variables* variables : {&command_.environment, &around_.inherited}) {
      for (auto& [name, text] : *variables) text = as_text(variable(name, as_word(text)));
    }
    for (launch::Part& part : around_.parts)
      std::visit([this](auto& one) { surrounding(one); }, part);
    // The user's own shell has the values, and one in a container or under sudo does not.
    for (launch::Part& part : around_.parts) {
      auto* shell = std::get_if<launch::Shell>(&part);
      if (shell == nullptr) continue;
      std::ranges::move(screen_.references(), std::back_inserter(shell->references));
    }
    return launch::with_surroundings(std::move(command_), std::move(around_));
  }

 private:
  std::string as_word(const std::string& text) const { return launch::word_for(text, around_); }

  std::string as_text(const std::string& word) {
    if (launch::references_in(word).empty()) return launch::text_in(word);
    around_.unexpanded.push_back(word);
    return word;
  }

  std::string variable(const std::string& name, const std::string& word) {
    const auto is_modelled = [&](const Flag& flag) {
      return flag.variable == name && flag.effect == Flag::Effect::Modelled;
    };
    if (engine_ != nullptr && std::ranges::any_of(engine_->flags(), is_modelled)) {
      return screen_.value(name, word, Holds::Plain, name);
    }
    return screen_.variable(name, word);
  }

  std::string assignment(const std::string& word) {
    const auto [name, value] = launch::assignment_in(word);
    return name + "=" + variable(name, value);
  }

  /// The words that name the engine, such as `python -m sglang.launch_server`.
  std::size_t program_words() const {
    Command start;
    for (const std::string& word : command_.words) {
      start.words.push_back(word);
      if (engine_->recognises(start)) break;
    }
    // Ollama is known by its program alone, which a verb follows.
    const bool verb_follows = engine_->set_by_variables && start.words.size() == 1;
    return std::min(start.words.size() + (verb_follows ? 1 : 0), command_.words.size());
  }

  void engine_arguments(Words& words) {
    const std::size_t first = program_words();
    const Flags flags({.words = words}, {engine_->flags(), first, true});
    std::vector<bool> is_positional(words.size(), true);
    // Only a model's name is known to be harmless without a flag, and these take none.
    bool model_named = !engine_->plain.model_operand ||
                       (engine_->set_by_variables && !engine_->is_client(command_));
    for (const Flags::Occurrence& found : flags.occurrences()) {
      // vLLM's -O3 holds its value, so the next word is not one.
      const bool whole =
          found.flag == nullptr && found.spelling.size() == 3 && found.spelling.starts_with("-O");
      const std::size_t count = whole ? 1 : found.words;
      flag(found, std::span(words).subspan(found.first_word, count));
      for (std::size_t i = 0; i < count; ++i) is_positional[found.first_word + i] = false;
      model_named = model_named || has_word("--model --model-path", found.spelling);
    }
    for (std::size_t i = first; i < words.size(); ++i) {
      if (!is_positional[i]) continue;
      words[i] = operand(words[i], !std::exchange(model_named, true));
    }
  }

  /// `words` are the flag and its values.
  void flag(const Flags::Occurrence& found, std::span<std::string> words) {
    static const LazyRE2 kDotted{R"(--?[a-z][a-z_-]*(?:\.[\w-]+)+\+?)"};
    std::string spelling = found.spelling;
    std::string name = spelling;
    Holds holds = Holds::Unknown;
    bool is_modelled = false;
    if (found.flag != nullptr) {
      name = found.name;
      is_modelled = found.flag->effect == Flag::Effect::Modelled;
      holds = is_modelled ? Holds::Plain : flag_holds(*engine_, name);
      if (!is_modelled && found.flag->takes == Flag::Takes::Nothing) holds = Holds::Unknown;
    } else if (RE2::FullMatch(spelling, *kDotted)) {
      // vLLM's way of writing one key of a JSON value, whose numbers are kept.
      holds = key_holds(spelling.substr(spelling.rfind('.') + 1));
      const auto is_number = [](const std::string& value) { return to_real(value).has_value(); };
      if (std::ranges::all_of(found.values, is_number)) holds = Holds::Plain;
    } else {
      spelling = screen_.flag_name(spelling);
      name = spelling.substr(0, spelling.find("${"));
    }
    const auto screened = [&](const std::string& word) {
      // The engine's reader says where the JSON of a flag that it needs is broken.
      if (is_modelled && word.starts_with('{')) expect_json(name, word);
      return screen_.value(name, word, holds, usual_variable(*engine_, name));
    };
    words.front() = found.joined
                        ? spelling + "=" + screened(words.front().substr(found.spelling.size() + 1))
                        : spelling;
    for (std::string& word : words.subspan(1)) word = screened(word);
  }

  void expect_json(const std::string& flag, const std::string& word) const {
    Json::parse(word, fmt::format("{} {}", engine_->name, flag));
  }

  /// A simple command that is not the engine's.
  void step(Words& words) {
    const PlainProgram* known = nullptr;
    bool has_program = false;
    int operands = 0;
    std::string option;  // The one that the next word may be the value of.
    for (std::size_t i = 0; i < words.size(); ++i) {
      std::string& word = words[i];
      const std::string before = std::exchange(option, "");
      if (launch::is_redirection(word)) {
        if (!word.ends_with('1') && !word.ends_with('2')) ++i;
      } else if (word.starts_with('-') && word.size() > 1) {
        option = step_option(word, known);
      } else if (!before.empty()) {
        word = option_value(before, word, known);
      } else if (is_variable_setting(word)) {
        word = assignment(word);
      } else if (!has_program || is_engine_client(launch::program_name(word))) {
        const std::string program = launch::program_name(word);
        known = plain_program(program, i + 1 < words.size() ? words[i + 1] : "");
        has_program =
            !has_word("if while until then else do ! { sudo env nohup time exec", program);
        operands = known != nullptr ? known->operands : 0;
        word = screen_.address(word);
      } else if (!is_common_verb(word) && (known == nullptr || !has_word(known->verbs, word))) {
        word = words.front() == "printf" ? modelfile_line(word) : operand(word, operands-- > 0);
      }
    }
  }

  std::string operand(const std::string& word, bool plain) {
    const Holds holds = plain || is_plain_address(word) ? Holds::Plain : Holds::Unknown;
    return screen_.value(say("an argument"), word, holds, kOperandVariable);
  }

  /// Such lines are piped to `ollama create`. Its prompts and templates take no memory.
  std::string modelfile_line(const std::string& line) {
    const std::string instruction = line.substr(0, line.find(' '));
    if (instruction == line) return operand(line, false);
    const bool plain = has_word("FROM ADAPTER DRAFT PARAMETER", upper(instruction));
    if (!plain && !has_word("SYSTEM TEMPLATE LICENSE", upper(instruction)))
      return operand(line, false);
    return instruction + " " + operand(line.substr(instruction.size() + 1), plain);
  }

  /// Base64 ends in '=', and `vllm==0.11` is a requirement.
  static bool is_variable_setting(const std::string& word) {
    static const RE2 kSetting(R"((?s)(?:[A-Z_][A-Z0-9_]*=|\w+=[^=]).*)", RE2::Latin1);
    return RE2::FullMatch(word, kSetting);
  }

  /// Gives the option's name if its value may follow.
  std::string step_option(std::string& word, const PlainProgram* known) {
    const std::size_t equals = word.find('=');
    const std::string typed = word.substr(0, equals);
    const bool listed = known != nullptr && has_word(known->options, typed);
    const std::string name = listed ? typed : screen_.flag_name(typed);
    std::string place = name.substr(0, name.find("${"));
    if (equals == std::string::npos) {
      word = name;
      return place;
    }
    word = name + "=" + option_value(place, word.substr(equals + 1), known);
    return "";
  }

  std::string option_value(const std::string& option, const std::string& word,
                           const PlainProgram* known) {
    static const RE2 kSetting(R"((?s)[A-Z_][A-Z0-9_]*=[^=].*)", RE2::Latin1);
    if (RE2::FullMatch(word, kSetting)) return assignment(word);
    const bool plain =
        (known != nullptr && has_word(known->options, option)) || is_plain_address(word);
    return screen_.value(option, word, plain ? Holds::Plain : Holds::Unknown);
  }

  void surrounding(launch::Script& script) {
    for (launch::Step& other : script.before) step(other.words);
    for (launch::Step& other : script.after) step(other.words);
  }

  void surrounding(launch::Assignments& assignments) {
    for (auto& [name, word] : assignments.variables) word = variable(name, word);
  }

  void surrounding(launch::Wrapper& wrapper) {
    if (!wrapper.harmless) step(wrapper.words);
  }

  void surrounding(launch::Shell& shell) {
    for (std::string& word : shell.arguments) word = operand(word, false);
  }

  void surrounding(launch::Container& container) {
    static const RE2 kName("[A-Z_][A-Z0-9_]*|[a-z]+_proxy");
    for (std::string& word : container.program) word = screen_.address(word);
    container.image = screen_.address(container.image);
    for (launch::Container::Option& option : container.options) {
      if (!option.value) continue;
      std::string& word = *option.value;
      const bool sets_variable = has_word("-e --env", option.name);
      if (sets_variable && launch::is_assignment(word)) {
        word = assignment(word);
      } else if (!sets_variable || !RE2::FullMatch(word, kName)) {
        word = screen_.value(option.name, word, container_option_holds(option.name, word));
      }
    }
  }

  Command command_;
  launch::Surroundings around_;
  Screen& screen_;
  const Engine* engine_ = nullptr;
};

}  // namespace

std::vector<std::string> safe_command(const std::vector<std::string>& words, Screen& screen) {
  if (words.empty()) return words;
  try {
    const Command command = command_from(words);
    Words safe = words_of(CommandScreen(command, screen).screened());
    // The reader drops a setting that a later one replaces, and the typed words still hold that.
    const Words read = words_of(command);
    const auto is_read = [&](const std::string& word) {
      return std::ranges::count(read, word) > 0;
    };
    return safe == read && std::ranges::all_of(words, is_read) ? words : safe;
  } catch (const InputError& error) {
    throw InputError(with_hidden(error.what(), unknown_values_in(join(words, " "))));
  }
}

std::string safe_message(const std::string& message, const std::vector<std::string>& words) {
  Screen screen;
  safe_command(words, screen);
  return with_hidden(message, screen.left_out().values);
}

}  // namespace kvgauge::secrets
