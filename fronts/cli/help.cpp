#include "cli/help.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "input/launch/printed.h"
#include "input/launch/shell_words.h"
#include "kvgauge/shell.h"

namespace kvgauge::cli {
namespace {

std::string help_heading(const std::string& title) { return fmt::format("\n{}:\n", title); }

std::string help_entry(std::string_view term, const std::string& meaning) {
  return fmt::format("  {:<28}  {}\n", term, meaning);
}

std::string help_on_help() { return help_entry("-h, --help", say("Print this help")); }

std::string help_examples(const std::vector<const char*>& examples) {
  std::string text = help_heading(say("Examples"));
  for (const char* line : examples) {
    const bool as_written = current_shell() == ShellSyntax::Posix || contains(line, ">");
    text += fmt::format("  {}\n", as_written ? line : printed_line(launch::split_line(line)));
  }
  return text;
}

}  // namespace

std::string program_help(const Subcommands& commands) {
  std::string text =
      fmt::format("{}\n{}\n", say("How much memory a language model needs for your load."),
                  say("Usage: kvgauge COMMAND [OPTIONS]"));
  text += help_heading(say("Commands"));
  for (const std::unique_ptr<Subcommand>& command : commands) {
    text += help_entry(command->about().name, say(command->about().summary));
  }
  const Option lang = options_of(*commands.front()).all().back();
  text += help_heading(say("Options")) + help_on_help() +
          help_entry("--version", say("Print the version")) +
          help_entry(usage_of(lang), say(lang.help));
  return text + help_examples({"kvgauge size llama-3.1-8b --context 8k --sequences 4",
                               "kvgauge fit gemma-3-12b --weights Q4_K_M --gpu rtx4090",
                               "kvgauge explain server.log", "kvgauge size --help"});
}

std::string command_help(Subcommand& command) {
  const Subcommand::About about = command.about();
  const Options options = options_of(command);
  std::string call = about.name;
  std::string arguments;
  std::vector<Message> groups;
  for (const Option& option : options.all()) {
    if (!option.name.starts_with('-')) {
      call +=
          fmt::format(" [{}{}]", option.name, option.kind == Option::Kind::Arguments ? "..." : "");
      arguments += help_entry(option.name, say(option.help));
    } else if (std::ranges::count(groups, option.group) == 0) {
      groups.push_back(option.group);
    }
  }
  const std::string usage =
      about.takes_engine_command
          ? say("Usage: kvgauge {command} [OPTIONS] [-- ENGINE COMMAND]", call)
          : say("Usage: kvgauge {command} [OPTIONS]", call);
  std::string text = fmt::format("{}\n{}\n", say(about.summary), usage);
  if (!arguments.empty()) text += help_heading(say("Arguments")) + arguments;
  for (const Message group : groups) {
    text += help_heading(say(group));
    for (const Option& option : options.all()) {
      if (option.group == group && option.name.starts_with('-')) {
        text += help_entry(usage_of(option), say(option.help));
      }
    }
  }
  return text + help_on_help() + help_examples(about.examples);
}

}  // namespace kvgauge::cli
