#include "ask/launched.h"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <utility>

#include "ask/sheet_files.h"
#include "ask/subject.h"
#include "base/text.h"
#include "check/sites.h"
#include "engines/flags.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/word_list.h"
#include "plan/question_load.h"
#include "question/options.h"
#include "secrets/free_text.h"
#include "secrets/safe_command.h"

namespace kvgauge {
namespace {

using deployment::FoundServer;
using deployment::Unknown;
using deployment::where;

/// These speak of the whole run, and not of one server.
constexpr std::string_view kNotAnnotations =
    "files against server fail_on_close metrics interval lang shell";

std::filesystem::path folder_of(const deployment::Place& place) {
  return std::filesystem::path(place.file).parent_path();
}

void set_annotation(const deployment::Annotation& annotation, asking::Request& request) {
  std::string key = annotation.name;
  std::ranges::replace(key, '-', '_');
  const std::string label = std::string(deployment::kAnnotationPrefix) + printable(annotation.name);
  const asking::Option* option = asking::find_option(asking::Action::Check, key);
  if (option == nullptr || has_word(kNotAnnotations, key)) {
    std::vector<std::string> names;
    for (const asking::Option& other : asking::all_options()) {
      if (!other.belongs_to(asking::Action::Check) || has_word(kNotAnnotations, other.name))
        continue;
      names.push_back(other.spelling().substr(2));
    }
    refuse("{annotation} is not an option of check{hint}", label,
           did_you_mean(annotation.name, names));
  }
  const bool is_switch = option->is_flag() && has_word("true false", annotation.value);
  asking::set_option(request, *option,
                     is_switch ? Json(annotation.value == "true") : Json(trim(annotation.value)),
                     label);
}

/// The hub's name for the model that the server finds at a path to which the file downloads it.
std::string fetched_model(const FoundServer& found, const Question& question,
                          const Sources& sources) {
  if (std::ranges::all_of(found.models, &std::string::empty, &deployment::FetchedModel::path)) {
    return {};
  }
  std::string path;
  try {
    path = normal_path(model_argument_of(question, sources) + "/");
  } catch (const InputError&) {
    return {};  // It is met again when the server is sized.
  }
  for (const deployment::FetchedModel& fetched : found.models) {
    const std::string folder = normal_path(fetched.path + "/");
    if (fetched.path.empty() || !path.starts_with(folder)) continue;
    if (path == folder) return fetched.model;
    if (!lower(path).ends_with(".gguf/") || contains(fetched.model, ":")) continue;
    const std::string file = path.substr(folder.size(), path.size() - folder.size() - 1);
    std::string model = fetched.model;
    return model.insert(std::min(model.find('@'), model.size()), ":" + file);
  }
  return {};
}

bool reads_settings_from_variables(const Engine& engine) {
  return engine.set_by_variables || std::ranges::any_of(engine.flags(), [](const Flag& flag) {
           return flag.effect == Flag::Effect::Modelled && !flag.variable.empty();
         });
}

void weigh_unseen_variables(Launched& server) {
  for (const Unknown& unknown : server.found->unknowns) {
    if (unknown.kind != Unknown::Kind::Variables || server.obstacle) continue;
    if (reads_settings_from_variables(*server.engine)) {
      server.obstacle = {unknown.place,
                         say("{engine} takes settings from variables, and those of {name} are not "
                             "known. {why}",
                             server.engine->title, unknown.name, unknown.why)};
    } else {
      server.warnings.push_back(
          {unknown.place, say("the variables of {name} are not known, and are assumed to leave the "
                              "memory as it is. {why}",
                              unknown.name, unknown.why)});
    }
  }
}

/// Fills in the sheet, or else the obstacle.
void read_server(Launched& server) {
  const FoundServer& found = *server.found;
  const Sources& sources = *server.sources;
  asking::Request annotated{asking::Action::Check};
  for (const deployment::Annotation& annotation : found.annotations) {
    try {
      set_annotation(annotation, annotated);
    } catch (const InputError& error) {
      server.obstacle = {annotation.place, secrets::without_logins(error.what())};
      server.trouble = checking::Trouble::Input;
      return;
    }
  }
  const launch::Words words = deployment::texts_of(found.words);
  server.command = secrets::with_safe_errors(words, [&] { return command_from(words); });
  server.engine =
      secrets::with_safe_errors(words, [&] { return &engine_running(*server.command); });

  Sheet own{.question = annotated.question, .requests = annotated.requests.name};
  own.folder = folder_of(found.place);
  own.question.command = words;
  if (own.question.model.name.empty()) {
    own.question.model.name = fetched_model(found, own.question, sources);
  }
  server.sheet = own = located(own, sources);
  if (!annotated.sheet.name.empty()) {
    const Source file{folder_of(found.place) / annotated.sheet.name, nullptr};
    server.sheet = overridden(with_load_from(file, own, sources), own.question, sources);
  }
  if (annotated.min_speed) server.sheet.targets.min_speed = annotated.min_speed;
  if (annotated.max_first_token) server.sheet.targets.max_first_token = annotated.max_first_token;
  weigh_unseen_variables(server);
}

/// The models of a server that loads several, from its annotation or else from the file.
std::vector<std::string> models_loaded_by(const Launched& server) {
  std::vector<std::string> models;
  const auto add = [&](std::string_view model) {
    if (std::ranges::count(models, model) == 0) models.emplace_back(model);
  };
  if (server.engine == nullptr || server.engine->loaded_models_variable.empty()) return models;
  if (const std::string& named = server.sheet.question.model.name; !named.empty()) {
    for (const std::string& model : split(named, ',')) add(trim(model));
    return models;
  }
  for (const deployment::FetchedModel& fetched : server.found->models) {
    if (fetched.path.empty()) add(fetched.model);
  }
  return models;
}

std::string label_of_server(const Launched& server) {
  return server.name.empty() ? where(server.found->place) : printable(server.name);
}

Launched chosen_server(std::vector<Launched> servers, const std::string& name,
                       const std::string& file) {
  if (servers.empty()) refuse("{place}: it starts no server that kvgauge knows", where({file}));
  const std::string names = names_of(servers);
  std::erase_if(servers,
                [&](const Launched& one) { return !name.empty() && !is_called(one, name); });
  if (servers.size() == 1) return std::move(servers.front());
  if (servers.empty()) {
    refuse("--server {name}: no such server; choose from {names}", printable(name), names);
  }
  if (!name.empty()) {
    refuse("--server {name}: several servers have that name; give the line of one, such as {line}",
           printable(name), servers.front().found->place.line);
  }
  refuse(
      "{place}: it starts {servers}; choose one of {names} with --server, or judge them all with "
      "kvgauge check",
      where({file}), counted(std::ssize(servers), "server"), names);
}

/// Whether standard input is named for something else too, which is refused where that is read.
bool shares_input(const Source& model, const asking::Request& request) {
  const auto is_input = [](const Source& file) { return file.name == "-" && !file.contents; };
  return is_input(model) &&
         (is_input(request.trace) || is_input(request.requests) || is_input(request.log));
}

Note note_from(const deployment::Remark& said, Note::Level level) {
  return {level, "launch-file", fmt::format("{}: {}", where(said.place), said.text)};
}

/// The smallest of the machines on which the server may land.
checking::Site tightest_site(const std::vector<checking::Site>& sites, const Question& question,
                             const Sources& sources) {
  return std::ranges::min(sites, {}, [&](const checking::Site& site) {
    Bytes memory;
    const Subject subject =
        read_hardware({.gpu = site.gpu, .cards = question.cards}, sources, false);
    for (const Card& card : subject.hardware.cards) memory += card.usable.bytes;
    return std::pair(site.obstacle.has_value(), memory);
  });
}

void place_on_site(const Launched& server, RequestFromFile& made) {
  Question& question = made.request.question;
  const auto sites = checking::sites_for(*server.found, server.command, question);
  const checking::Site site = tightest_site(sites, question, *made.sources);
  if (sites.size() > 1) {
    made.notes.push_back(
        note_from({site.place,
                   say("it can be scheduled on {machines}; it is sized on the smallest, {machine}",
                       counted(std::ssize(sites), "machine"), printable(site.written))},
                  Note::Level::Remark));
  }
  for (const std::optional<deployment::Remark>& said : {site.shortage, site.warning}) {
    if (said) made.notes.push_back(note_from(*said, Note::Level::Warning));
  }
  if (site.obstacle) made.notes.push_back(note_from(*site.obstacle, Note::Level::Remark));
  question.gpu = site.gpu;
  question.ram = site.ram();
}

}  // namespace

deployment::Remark obstacle_from(const std::string& refusal, const FoundServer& found) {
  for (const Unknown& unknown : found.unknowns) {
    const std::string& name = unknown.name;
    const bool is_meant = name.starts_with('(') ? contains(refusal, "$" + name)
                                                : contains(refusal, "${" + name + "}") ||
                                                      contains(refusal, "${" + name + ":");
    if (unknown.kind != Unknown::Kind::Value || !is_meant) continue;
    return {unknown.place, say("{name} is not known, and memory depends on it. {why}",
                               name.starts_with('(') ? "$" + name : name, unknown.why)};
  }
  return {found.place, secrets::without_logins(refusal)};
}

std::vector<Launched> launched_by(const FoundServer& found, const LaunchInput::Entry& file,
                                  const Sources& sources) {
  auto seen = std::make_shared<HeldSources>(sources);
  for (const deployment::SeenFile& one : found.files) {
    const auto text = std::make_shared<const std::string>(one.text);
    seen->hold(one.path, text);
    seen->hold(folder_of(found.place) / one.path, text);
  }
  Launched server{.found = &found, .name = found.name, .sources = seen, .obstacle = found.obstacle};
  try {
    if (file.sheet) {
      server.sheet = *file.sheet;
      const launch::Words& words = file.sheet->question.command;
      if (!words.empty()) {
        server.command = secrets::with_safe_errors(words, [&] { return command_from(words); });
      }
    } else if (!server.obstacle) {
      read_server(server);
    }
  } catch (const InputError& error) {
    server.obstacle = obstacle_from(error.what(), found);
  }
  const std::vector<std::string> models = models_loaded_by(server);
  if (models.empty()) return {server};
  std::vector<Launched> each(models.size(), server);
  for (std::size_t i = 0; i < models.size(); ++i) {
    each[i].sheet.question.model.name = models[i];
    if (models.size() == 1) break;
    const std::string model = secrets::without_logins(models[i]);
    each[i].name = found.name.empty() ? model : fmt::format("{}/{}", found.name, model);
  }
  return each;
}

Sheet with_load_from(const Source& file, Sheet sheet, const Sources& sources) {
  const Sheet from = located(read_sheet(file, sources), sources);
  asking::Request theirs;
  theirs.question = from.question;
  asking::Request ours;
  ours.question = sheet.question;
  for (const asking::Option& option : asking::all_options()) {
    if (option.sheet.table != "load") continue;
    std::visit([&](auto* field) { *field = *std::get<decltype(field)>(option.field(theirs)); },
               option.field(ours));
  }
  sheet.question = ours.question;
  sheet.requests = from.requests;
  if (from.targets.any()) sheet.targets = from.targets;
  return sheet;
}

bool is_called(const Launched& server, const std::string& name) {
  const deployment::Place& place = server.found->place;
  return name == server.name || name == server.found->name || name == std::to_string(place.line) ||
         name == where(place);
}

std::string names_of(const std::vector<Launched>& servers) {
  constexpr std::size_t kMostNames = 20;
  std::vector<std::string> names;
  for (const Launched& server : servers) {
    names.push_back(names.size() < kMostNames ? label_of_server(server) : "...");
    if (names.size() > kMostNames) break;
  }
  return join(names, ", ");
}

std::optional<RequestFromFile> request_from_file(const asking::Request& request,
                                                 const Sources& sources) {
  RequestFromFile made{request, {}, nullptr};
  Question& options = made.request.question;
  Source file{"", std::make_shared<const std::string>(request.pasted)};
  if (request.pasted.empty()) {
    file = {options.model.name, options.model.contents};
    if (shares_input(file, request) || !names_launch_file(file, sources)) {
      if (request.server.empty()) return std::nullopt;
      refuse("--server chooses among the servers of a launch file, and none is given");
    }
    if (!options.command.empty()) {
      refuse("{place} has its own command; leave out the one after --", where({file.name}));
    }
    options.model.name.clear();
    options.model.contents = nullptr;
    options.model.bytes_after_headers.reset();
  }
  const LaunchInput input = read_launch_input({&file, 1}, sources, sources);
  for (const std::vector<deployment::Remark>* faults : {&input.errors, &input.strangers}) {
    if (!faults->empty()) throw InputError(faults->front().text);
  }
  const LaunchInput::Entry& entry = input.files.at(0);
  std::vector<Launched> all;
  for (const FoundServer& found : entry.found.servers) {
    std::ranges::move(launched_by(found, entry, sources), std::back_inserter(all));
  }
  Launched server = chosen_server(std::move(all), request.server, file.name);
  if (server.obstacle) {
    refuse("{place}: {cause}", where(server.obstacle->place), server.obstacle->text);
  }
  made.sources = server.sources;

  Question& own = server.sheet.question;
  const bool has_lengths = !request.variations.contexts.empty() || !request.trace.name.empty() ||
                           !request.metrics.empty() || !request.requests.name.empty();
  if (has_lengths) {
    own.context = own.input = own.long_input = std::nullopt;
    own.lengths.clear();
  }
  if (!request.metrics.empty()) {
    own.sequences = std::nullopt;
    own.output = std::nullopt;
  }
  if (!request.trace.name.empty() || request.rate) own.sequences = own.beams = std::nullopt;
  options = overridden(server.sheet, options, *made.sources).question;
  options.model.contents = request.pasted.empty() ? nullptr : request.question.model.contents;
  options.model.bytes_after_headers = request.question.model.bytes_after_headers;
  if (!has_lengths && !gives_length(options)) made.request.requests.name = server.sheet.requests;
  if (!request.min_speed) made.request.min_speed = server.sheet.targets.min_speed;
  if (!request.max_first_token) made.request.max_first_token = server.sheet.targets.max_first_token;
  place_on_site(server, made);

  for (const deployment::Remark& said : server.warnings)
    made.notes.push_back(note_from(said, Note::Level::Warning));
  for (const deployment::Remark& said : server.found->remarks) {
    made.notes.push_back(note_from(said, Note::Level::Remark));
  }
  if (!entry.found.together.empty()) {
    made.notes.push_back(
        note_from({{file.name},
                   say("this server is sized alone, but other servers in the file run at the same "
                       "time; kvgauge check judges them together")},
                  Note::Level::Warning));
  }
  for (const deployment::SeenFile& seen : server.found->files) {
    const auto names_it = [&](const std::string& word) { return word.ends_with(seen.path); };
    if (request.save.empty() || std::ranges::none_of(options.command, names_it)) continue;
    refuse(
        "--save: the server reads {path}, which exists only inside {place}, so no sheet can name "
        "it",
        printable(seen.path), where(seen.place));
  }
  if (!file.contents) {
    sources.check_outputs({{"--save", request.save, Output::Kind::Sheet}}, {file.name});
  }
  return made;
}

}  // namespace kvgauge
