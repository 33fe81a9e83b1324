// What a server has from its shell: the words that lead to it, its variables and its files.

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "input/deployment/shell/interpreter.h"
#include "message/message.h"

namespace kvgauge::deployment::shell {

Values Interpreter::exported() {
  Values variables;
  for (const auto& [name, held] : state_.variables()) {
    ledger_.spend(1);
    if (!held || !held->exported || held->is_array || held->items.empty() ||
        !is_variable_name(name))
      continue;
    variables.push_back(assignment_word(name, held->items[0]));
    ledger_.spend(variables.back());
    expander_.assumed.insert(held->assumed.begin(), held->assumed.end());
  }
  return variables;
}

/// The command with all that leads to it from the outermost shell, except the folder of that.
Values Interpreter::whole_words(const Values& words) {
  Values whole = site_.before;
  if (site_.options_at && marked(folder()) != site_.folder_inside) {
    whole.insert(whole.begin() + static_cast<std::ptrdiff_t>(*site_.options_at),
                 {value_of("-w", here_), folder()});
  }
  Values own;
  for (const auto& given : site_.inherited) {
    const State::Held held = state_.find(given.first);
    if (held && held->exported && !held->items.empty()) continue;
    own.insert(own.end(), {value_of("-u", here_), value_of(given.first, here_)});
  }
  for (Value& variable : is_remote(marked_words(words)) ? Values{} : exported()) {
    const auto [name, value] = launch::assignment_in(marked(variable));
    const auto given = site_.inherited.find(name);
    if (given == site_.inherited.end() || given->second != value)
      own.push_back(std::move(variable));
  }
  if (!own.empty() && (!whole.empty() || marked(own[0]) == "-u"))
    whole.push_back(value_of("env", here_));
  whole.insert(whole.end(), own.begin(), own.end());
  whole.insert(whole.end(), words.begin(), words.end());
  return whole;
}

void Interpreter::start_server(const Values& words, const Route& route,
                               std::optional<std::string> obstacle) {
  Launch launch = site_.common;
  launch.words = whole_words(words);
  launch.folder = site_.options_at ? site_.folder_outside : folder();
  launch.own_folder = folder();
  launch.has_own_image = launch.has_own_image || (route.in_container && !is_own_image_);
  launch.server = route.server;
  // A relative path in the words starts from the folder of the server's file.
  const auto folder_of = [&](Origin origin) {
    const std::string name = ledger_.place_of(origin).file;
    return resolved(kStartingFolder, name.substr(0, name.rfind('/') + 1));
  };
  launch.origin = folder_of(here_) == folder_of({}) ? here_ : session_.latest_in_file;
  launch.assumed.insert(expander_.assumed.begin(), expander_.assumed.end());
  const launch::Words texts = marked_words(words);
  read_leading_words(std::span(texts).first(std::min(route.before, texts.size())), launch);
  if (!route.guessed.empty()) {
    launch.assumed.insert(ledger_.remark(
        here_,
        contains(route.guessed, "\x01")
            ? say("The first word of this line is assumed to be a wrapper that runs the rest.")
            : say("{program} is assumed to run the command that follows it.",
                  printable(route.guessed))));
  }
  if (state_.find(kUnreadVariables) && !route.in_container) {
    const Gap& gap = expander_.unread_variables();
    launch.details.unknowns.push_back(
        {gap.name, ledger_.place_of(gap.origin), gap.why, Unknown::Kind::Variables});
  }
  add_files(words, launch);
  if (obstacle) launch.details.obstacle = {ledger_.place_of(here_), std::move(*obstacle)};
  session_.launches.start(std::move(launch), state_.running);
}

void Interpreter::add_files(const Values& words, Launch& launch) {
  Values named = words;
  for (Value& variable : exported()) named.push_back(std::move(variable));
  for (std::size_t i = 1; i < named.size(); ++i) {
    const std::string path = path_in(named[i]);
    const State::Held file = state_.find(file_key(ledger_.unmarked(path, here_)));
    if (!file || file->items.empty()) continue;
    const Value& text = file->items[0];
    if (const std::optional<std::size_t> index = first_gap(text)) {
      const std::string flag = marked(named[path == marked(named[i]) ? i - 1 : i]);
      const bool matters = flag.starts_with('-') && launch.server != nullptr &&
                           launch.server->use_of_flag &&
                           launch.server->use_of_flag(flag) != launch::FlagUse::Harmless;
      const Gap& gap = ledger_.gap(*index);
      if (!matters) continue;
      launch.details.obstacle =
          is_variable_name(gap.name) || to_integer(gap.name)
              ? Remark{ledger_.place_of(gap.origin),
                       say("The script writes {name} into a file that the server reads, and its "
                           "value is not known.",
                           gap.name)}
              : Remark{ledger_.place_of(here_), say("The script writes a file that the server "
                                                    "reads, and its text is not known.")};
    } else {
      ledger_.spend(text);
      launch.assumed.insert(file->assumed.begin(), file->assumed.end());
      launch.details.files.push_back(
          {path, marked(text), ledger_.place_of(text.empty() ? here_ : text.front().origin)});
    }
  }
}

}  // namespace kvgauge::deployment::shell
