// How the outermost shell starts: from a file, a Slurm job, or the process of a container or unit.

#include <algorithm>
#include <optional>
#include <utility>

#include "input/deployment/shell/interpreter.h"
#include "input/deployment/slurm.h"
#include "message/message.h"

namespace kvgauge::deployment::shell {

void Interpreter::run_file(const LaunchFile& file) {
  here_ = ledger_.origin_at({file.name, 1});
  const ScriptFile script{
      value_of(file.text, here_), here_,
      resolved(kStartingFolder, launch::program_name(file.name.empty() ? "-" : file.name))};
  state_.set("HOME", variable_with(value_of("~", {})));
  state_.set("0", variable_with(value_of(script.path, {})));
  set_arguments({}, 1);
  take_job(script);
  session_.open_files.push_back(script.path);
  run_to_end(script);
}

void Interpreter::run_process(const Process& process) {
  const auto value_from = [&](const Word& word) {
    const Origin origin = ledger_.origin_at(word.place);
    Value value = value_of("", origin);
    for (launch::Piece& piece : launch::pieces_of(word.text)) {
      if (!piece.is_reference) {
        value.push_back({std::move(piece.text), origin});
        continue;
      }
      const auto unknown = std::ranges::find(process.unknowns, piece.text, &Unknown::name);
      append(value,
             ledger_.add(unknown == process.unknowns.end()
                             ? Gap{piece.text, origin, say("The file does not set it.")}
                             : Gap{piece.text, ledger_.origin_at(unknown->place), unknown->why}));
    }
    return value;
  };
  if (process.words.empty() && !process.keeps_entry) return;
  const Place& place = (process.words.empty() ? process.container : process.words).at(0).place;
  here_ = session_.latest_in_file = ledger_.origin_at(place);
  const Value start = process.folder.empty() ? folder() : value_from({process.folder, place});
  state_.set("PWD", variable_with(start));
  for (const Unknown& unknown : process.unknowns) {
    if (unknown.kind != Unknown::Kind::Variables) continue;
    state_.set(
        kUnreadVariables,
        variable_with(ledger_.add({unknown.name, ledger_.origin_at(unknown.place), unknown.why})));
  }
  for (const SeenFile& file : process.files) {
    const Origin origin = ledger_.origin_at(file.place);
    state_.set(file_key(value_of(file.path, origin)), variable_with(value_of(file.text, origin)));
  }
  for (const Word& word : process.container) site_.before.push_back(value_from(word));
  Values options;
  for (const Word& word : process.variables) {
    const Value assignment = value_from(word);
    const std::string name = word.text.substr(0, word.text.find('='));
    if (!is_variable_name(name)) continue;
    Variable variable = variable_with(slice(assignment, name.size() + 1));
    variable.exported = true;
    if (!process.container.empty()) site_.inherited[name] = marked(variable.items[0]);
    state_.set(name, std::move(variable));
    options.insert(options.end(), {value_of("-e", origin_of(assignment)), assignment});
  }
  if (!process.container.empty()) {
    options.insert(options.end(), {value_of("--entrypoint", here_), value_of("", here_)});
    site_.before.insert(site_.before.end() - 1, options.begin(), options.end());
    site_.options_at = std::min<std::size_t>(2, process.container.size() - 1);
    site_.folder_inside = kStartingFolder;
    site_.folder_outside = value_of(site_.folder_inside, {});
    const launch::Words texts = marked_words(site_.before);
    std::span<const std::string> rest = texts;
    if (const auto container = launch::take_container(rest))
      site_.mounts = launch::mounts_of(*container);
  }
  const auto run_command = [&](const std::vector<Word>& command) {
    if (command.empty()) return;
    Values words;
    for (const Word& word : command) words.push_back(value_from(word));
    here_ = session_.latest_in_file = ledger_.origin_at(command.front().place);
    run_program(std::move(words));
  };
  for (const std::vector<Word>& command : process.preparing) {
    try {
      run_command(command);
    } catch (const InputError&) {
      ledger_.spend(
          0);  // Only a limit ends the reading, since no server depends on the syntax here.
      session_.open_files.clear();
    }
  }
  session_.launches.forget_servers();
  session_.texts.clear();
  session_.documents.clear();
  session_.reached.clear();
  state_.running = {{}};
  if (process.keeps_entry) {
    here_ = session_.latest_in_file = ledger_.origin_at(place);
    Values whole = whole_words({});
    whole.erase(whole.end() - 3, whole.end() - 1);  // The empty --entrypoint.
    for (const Word& word : process.words) whole.push_back(value_from(word));
    for (const auto& given : site_.inherited) state_.set(given.first, {});
    state_.set("PWD", variable_with(value_of(std::string(kStartingFolder), {})));
    site_ = {};
    is_own_image_ = true;
    return run_program(std::move(whole));
  }
  run_command(process.words);
  std::ranges::for_each(process.others, run_command);
}

void Interpreter::take_job(const ScriptFile& script) {
  std::optional<SlurmJob> job = slurm_job_in(marked(script.text), ledger_.place_of(script.origin));
  if (!job) return;
  for (const auto& [name, value, place] : job->variables) {
    const Origin origin = ledger_.origin_at(place);
    state_.set(name,
               variable_with(
                   value ? value_of(*value, origin)
                         : ledger_.add({name, origin, say("Slurm sets it when the job starts.")})));
  }
  state_.set("SLURM_SUBMIT_DIR", variable_with(folder()));
  site_.common.details.name = job->name;
  site_.common.details.resources = std::move(job->resources);
}

}  // namespace kvgauge::deployment::shell
