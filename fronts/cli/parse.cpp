#include "cli/parse.h"

#include <CLI/CLI.hpp>

#include <algorithm>

#include "base/text.h"
#include "cli/help.h"
#include "engines/command.h"
#include "engines/launch_text.h"
#include "message/message.h"
#include "question/options.h"

namespace kvgauge::cli {
namespace {

bool is_positional(const Option& option) {
  return option.kind == Option::Kind::Argument || option.kind == Option::Kind::Arguments;
}

bool is_typed(const Option& option, const std::vector<std::string>& arguments) {
  return std::ranges::any_of(arguments, [&](std::string_view word) {
    return word.substr(0, word.find('=')) == option.name;
  });
}

void add_option(CLI::App& app, const Option& option) {
  using enum Option::Kind;
  if (option.kind == Flag) {
    app.add_flag_callback(option.name, [take = option.take] { take(""); });
    return;
  }
  if (option.kind == Argument) {
    app.add_option_function<std::string>(option.name, option.take);
    return;
  }
  const auto take_each = [option](const std::vector<std::string>& all) {
    if (option.kind == Value && all.size() > 1) {
      refuse("{option} is given more than once; keep one", option.name);
    }
    std::ranges::for_each(all, option.take);
  };
  app.add_option_function<std::vector<std::string>>(option.name, take_each)
      ->allow_extra_args(option.kind == Arguments);
}

/// Refuses the first word that nothing took, with the nearest command or option.
void refuse_extras(CLI::App& app, Subcommand* chosen) {
  const std::vector<std::string> extras = app.remaining(true);
  if (extras.empty()) return;
  const std::string word = split(extras.front(), '=').front();
  std::vector<std::string> choices;
  if (chosen == nullptr) {
    for (const CLI::App* command : app.get_subcommands({})) choices.push_back(command->get_name());
    const std::string hint = asking::hint_for(word, choices);
    if (!hint.empty()) refuse("{word}: no such command{hint}", word, hint);
    refuse("{word}: no such command; choose from {commands}", word, join(choices, ", "));
  }
  choices.emplace_back("--help");
  const Options options = options_of(*chosen);
  for (const Option& option : options.all()) {
    if (!is_positional(option)) choices.push_back(option.name);
  }
  asking::refuse_option(chosen->about().name, word, choices, chosen->about().takes_engine_command);
}

/// The words after `--`. One word that holds the whole command is split as a shell would, and one
/// that holds a launch file stays whole.
std::vector<std::string> engine_command(const Subcommand& command, std::vector<std::string> words) {
  if (!command.about().takes_engine_command) {
    refuse("{command} takes no engine's command after --", command.about().name);
  }
  if (words.empty()) refuse("nothing follows --; put the engine's command there, or leave it out");
  const bool is_line = words.size() == 1 && contains(words.front(), " ");
  return is_line && !is_pasted_file(words.front()) ? shell_words(words.front()) : words;
}

}  // namespace

Parsed parse(const Subcommands& commands, const std::vector<std::string>& arguments) {
  CLI::App app;
  app.set_version_flag("--version", fmt::format("kvgauge {}", version()));
  app.add_option_function<std::string>(
      "--lang", [](const std::string& code) { asking::language_from(code); });
  app.require_subcommand(0, 1)->allow_extras();

  Parsed parsed;
  for (const std::unique_ptr<Subcommand>& command : commands) {
    CLI::App* added = app.add_subcommand(command->about().name)->allow_extras();
    // Declaring every option would take a twentieth of a local answer's time.
    added->preparse_callback([added, &command, &parsed, &arguments](std::size_t /*words_left*/) {
      const Options options = options_of(*command);
      for (const Option& option : options.all()) {
        if (is_positional(option) || is_typed(option, arguments)) add_option(*added, option);
      }
      parsed.command = command.get();
    });
  }

  const auto separator = std::ranges::find(arguments, "--");
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(separator), arguments.rend()));
  } catch (const CLI::CallForVersion& request) {
    return {.text = fmt::format("{}\n", request.what())};
  } catch (const CLI::CallForHelp&) {
    return {.text =
                parsed.command == nullptr ? program_help(commands) : command_help(*parsed.command)};
  } catch (const CLI::ArgumentMismatch& error) {
    // The parser's words start with the option's name.
    refuse("{option} takes one value; see --help", split(error.what(), ':').front());
  } catch (const CLI::ConversionError&) {
    refuse("a switch such as --json takes no value; leave out the = and what follows it");
  } catch (const CLI::ParseError& error) {
    refuse("the command line cannot be read: {detail}", error.what());
  }
  if (parsed.command != nullptr && parsed.command->about().is_absent) return parsed;
  refuse_extras(app, parsed.command);
  if (parsed.command == nullptr) return {.text = program_help(commands)};
  if (separator != arguments.end()) {
    parsed.engine_command = engine_command(*parsed.command, {separator + 1, arguments.end()});
  }
  return parsed;
}

}  // namespace kvgauge::cli
