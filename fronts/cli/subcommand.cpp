#include "cli/subcommand.h"

#include "base/text.h"
#include "cli/commands/ask.h"
#include "message/message.h"
#include "question/options.h"

namespace kvgauge::cli {

Subcommands all_subcommands() {
  using asking::Action;
  Subcommands all;
  for (const Action action : {Action::Inspect, Action::Size, Action::Fit, Action::Count,
                              Action::Replay, Action::Explain, Action::Check}) {
    all.push_back(std::make_unique<AskCommand>(action));
  }
  for (const auto make : {verify_command, report_command, serve_command}) all.push_back(make());
  for (const Action action : {Action::Models, Action::Cards}) {
    all.push_back(std::make_unique<AskCommand>(action));
  }
  for (const auto make : {completion_command, manual_command}) all.push_back(make());
  return all;
}

Options options_of(Subcommand& command) {
  Options options;
  command.declare(options);
  // `run` has chosen the language before the line is parsed, so this only checks the value.
  const asking::Option& lang = *asking::find_option(asking::Action::Size, "lang");
  options.group(lang.group)
      .add({Option::Kind::Value,
            lang.spelling(),
            std::string(lang.value),
            lang.help,
            {},
            [](const std::string& code) { asking::language_from(code); }});
  return options;
}

std::string usage_of(const Option& option) {
  const bool shows_value = option.name.starts_with('-') && !option.value.empty();
  return shows_value ? option.name + " " + option.value : option.name;
}

void add_warning(const Note& note, Outcome& outcome) {
  const std::string line = say("kvgauge: warning: {note}", printable(note.text)) + "\n";
  if (!contains(outcome.messages, line)) outcome.messages += line;
}

ExitStatus status_of(std::optional<bool> yes, bool cannot_tell) {
  if (cannot_tell) return kCannotTell;
  return yes == false ? kAnsweredNo : kAnswered;
}

}  // namespace kvgauge::cli
