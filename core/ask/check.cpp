#include "ask/check.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "ask/intake.h"
#include "ask/launched.h"
#include "ask/metrics.h"
#include "ask/requests_load.h"
#include "ask/sheet_files.h"
#include "ask/subject.h"
#include "base/text.h"
#include "check/changes.h"
#include "check/together.h"
#include "deploy/targets.h"
#include "input/files/content.h"
#include "message/message.h"
#include "model/figure.h"
#include "plan/card_list.h"
#include "plan/chosen_model.h"
#include "plan/comparison.h"
#include "plan/from_metrics.h"
#include "plan/question_load.h"
#include "secrets/free_text.h"

namespace kvgauge {
namespace {

using checking::CheckedServer;
using checking::Member;
using checking::Trouble;

/// Which servers take something from each line. Several do from a macro, an anchor or a variable.
class LineUsers {
 public:
  explicit LineUsers(const deployment::Found& file) {
    for (const deployment::FoundServer& server : file.servers) {
      const auto add = [&](const deployment::Place& place) {
        if (place.line > 0) users_[{place.file, place.line}].insert(&server);
      };
      for (const deployment::Word& word : server.words) add(word.place);
      add(server.resources.cards_place);
      add(server.resources.memory_place);
      add(server.resources.shared_memory_place);
    }
  }

  void warn_of_shared_edits(const deployment::FoundServer* own, CheckedServer& server) const {
    std::set<Line> said;
    for (const checking::FileFix& fix : server.fixes) {
      for (const checking::Edit& edit : fix.edits) {
        const auto users = users_.find({edit.place.file, edit.place.line});
        if (users == users_.end() || users->second.size() < 2 || !users->second.contains(own) ||
            !said.insert(users->first).second) {
          continue;
        }
        server.warnings.push_back(
            {edit.place,
             say("{servers} share this line, so a fix that edits it may change them all",
                 counted(std::ssize(users->second), "server"))});
      }
    }
  }

 private:
  using Line = std::pair<std::string, int>;

  std::map<Line, std::set<const deployment::FoundServer*>> users_;
};

class FileChecker {
 public:
  FileChecker(const asking::Request& request, const std::vector<ScrapedLoad>& scraped,
              const Sources& sources, const Watcher& watcher)
      : request_(request),
        scraped_(scraped),
        given_(sources),
        sources_(sources),
        watcher_(watcher) {
    const auto hold = [&](const Source& file) {
      if (file.contents && !file.name.empty()) sources_.hold(file.name, file.contents);
    };
    std::ranges::for_each(request.files, hold);
    hold(request.sheet);
  }

  checking::Check check() && {
    check_options();
    const LaunchInput input = read_launch_input(request_.files, given_, sources_);
    std::vector<std::vector<Launched>> launched = servers_in(input);
    match_metrics(launched);
    check_.files = std::ssize(input.files);
    check_.errors = input.errors;
    check_.warnings = input.warnings;
    for (std::size_t i = 0; i < input.files.size(); ++i) {
      if (watcher_) watcher_({"checking", static_cast<Count>(i), check_.files});
      add_file(input.files[i].found, std::exchange(launched[i], {}));
    }
    for (const deployment::Remark& stranger : input.strangers) {
      if (!sources_.was_opened(stranger.place.file)) check_.errors.push_back(stranger);
    }
    conclude();
    return std::move(check_);
  }

 private:
  /// A slip in an option is one refusal, and not a verdict on every server.
  void check_options() const {
    if (request_.files.empty()) {
      refuse("check needs files: give launch files or a folder, or - for standard input");
    }
    const Question& options = request_.question;
    read_hardware(options, sources_, false);
    if (!options.engine.empty()) engine_named(split(options.engine, '@').front());
    if (gives_length(options)) load_of(options);
    deploy::check_targets({request_.min_speed, request_.max_first_token}, Model{});
    if (!request_.sheet.name.empty()) read_sheet(request_.sheet, sources_);
  }

  std::vector<std::vector<Launched>> servers_in(const LaunchInput& input) const {
    std::vector<std::vector<Launched>> by_file;
    std::vector<Launched> all;
    Count chosen = 0;
    for (const LaunchInput::Entry& file : input.files) {
      std::vector<Launched>& servers = by_file.emplace_back();
      for (const deployment::FoundServer& found : file.found.servers) {
        std::ranges::move(launched_by(found, file, sources_), std::back_inserter(servers));
      }
      chosen += std::ranges::count_if(servers, [&](const Launched& one) { return is_chosen(one); });
      if (chosen == 0) all.insert(all.end(), servers.begin(), servers.end());
    }
    if (chosen == 0 && !all.empty()) {
      refuse("--server {name}: no such server; choose from {names}", printable(request_.server),
             names_of(all));
    }
    if (chosen > 1 && names_model(request_.question.model)) {
      refuse(
          "--model stands in for the model of one server, and there are {number}; choose one with "
          "--server, or give each the annotation or label kvgauge/model",
          chosen);
    }
    return by_file;
  }

  bool is_chosen(const Launched& server) const {
    return request_.server.empty() || is_called(server, request_.server);
  }

  /// A load is of the servers that name its model. One that no server names is of the only server,
  /// or of the only one that runs its engine.
  void match_metrics(const std::vector<std::vector<Launched>>& launched) {
    if (scraped_.empty()) return;
    std::vector<const Launched*> chosen;
    for (const std::vector<Launched>& servers : launched) {
      for (const Launched& server : servers) {
        if (is_chosen(server)) chosen.push_back(&server);
      }
    }
    for (const ScrapedLoad& load : scraped_) {
      std::vector<const Launched*> own;
      std::ranges::copy_if(chosen, std::back_inserter(own), [&](const Launched* server) {
        return is_model_of(load, server->sheet.question);
      });
      if (own.empty()) {
        std::ranges::copy_if(chosen, std::back_inserter(own), [&](const Launched* server) {
          return chosen.size() == 1 || server->engine == load.engine;
        });
        if (own.size() > 1 || (scraped_.size() > 1 && !load.model.empty())) own.clear();
      }
      for (const Launched* server : own) {
        scraped_of_.emplace(server, std::make_shared<const ScrapedLoad>(load));
      }
    }
    if (scraped_of_.empty() && !chosen.empty()) {
      refuse(
          "--metrics: the scrapes do not say which server they came from; choose one with "
          "--server, and give only its scrapes");
    }
  }

  /// The options over the server's own sheet. One that is not chosen runs on the same machine, and
  /// keeps its own model and load.
  Sheet sheet_for(const Launched& server, std::vector<Note>& notes) const {
    const Sources& sources = *server.sources;
    Question options = request_.question;
    if (!is_chosen(server)) {
      options = {.gpu = options.gpu, .ram = options.ram, .cards = options.cards};
      return overridden(server.sheet, options, sources);
    }
    // A release of one engine says nothing about the servers of another.
    if (server.engine != nullptr &&
        !is_spelling_of(server.engine->name, split(options.engine, '@').front())) {
      options.engine.clear();
    }
    Sheet sheet = server.sheet;
    if (!request_.sheet.name.empty()) sheet = with_load_from(request_.sheet, sheet, sources);
    Question& own = sheet.question;
    if (!request_.requests.name.empty()) {
      sheet.requests = request_.requests.name;
      own.context = own.input = own.long_input = std::nullopt;
      own.lengths.clear();
    }
    const auto scraped = scraped_of_.find(&server);
    if (scraped != scraped_of_.end()) {
      own.context = own.input = own.long_input = own.output = std::nullopt;
      own.sequences = std::nullopt;
      own.lengths.clear();
      sheet.requests.clear();
    } else if (!scraped_.empty()) {
      notes.push_back(
          warning("no-metrics",
                  say("the metrics come from another server, so they are ignored for this one")));
    }
    sheet = overridden(sheet, options, sources);
    if (scraped != scraped_of_.end()) own.scraped = scraped->second;
    if (options.model.contents) own.model.contents = options.model.contents;
    if (request_.min_speed) sheet.targets.min_speed = request_.min_speed;
    if (request_.max_first_token) sheet.targets.max_first_token = request_.max_first_token;
    if (!request_.requests.name.empty() || (!sheet.requests.empty() && !gives_length(own))) {
      CountQuestion question;
      question.model = own.model;
      question.requests = {sheet.requests, request_.requests.contents};
      question.context = own.context;
      question.output = own.output;
      const TokenCounts counts = lengths_for(sheet, question, sources, watcher_);
      const Question filled = with_load(own, counts);
      notes = notes_on_load(counts, own, filled);
      own = filled;
    }
    return sheet;
  }

  std::vector<checking::Placed> placed_on_sites(const Launched& server) const {
    std::vector<Note> notes;
    const Sheet sheet = sheet_for(server, notes);
    if (server.engine != nullptr && !names_model(sheet.question.model) &&
        !gives_dimensions(sheet.question.model) &&
        model_argument_of(sheet.question, *server.sources).empty()) {
      refuse(
          "the file names no model for this server; name one in the annotation or label "
          "kvgauge/model, in the comment # kvgauge: model=NAME of a script, or with --model");
    }
    std::vector<checking::Placed> all;
    for (checking::Site& site :
         checking::sites_for(*server.found, server.command, sheet.question)) {
      Question question = sheet.question;
      question.gpu = site.gpu;
      question.ram = site.ram();
      try {
        read_hardware(question, *server.sources, false);
      } catch (const InputError& error) {
        site.obstacle = {site.place.line > 0 ? site.place : server.found->place, error.what()};
        if (!site.written.empty() && !std::string_view(error.what()).ends_with('.')) {
          site.obstacle->text =
              say("{problem}. Name the card with --gpu or in the annotation kvgauge/gpu; this line "
                  "need not change",
                  error.what());
        }
        site.machine_ram = site.memory_limit = question.ram = std::nullopt;
        site.gpu = question.gpu = "";
      }
      const Intake intake(question);
      checking::Placed placed{.found = server.found,
                              .site = std::move(site),
                              .subject = intake.subject(*server.sources),
                              .question = intake.question(),
                              .targets = sheet.targets,
                              .notes = notes};
      placed.question = with_scraped_load(std::move(placed.question), placed.subject);
      intake.add_note(placed.notes);
      placed.cards = checking::card_names_for(server.command.value_or(Command{}),
                                              placed.subject.hardware.cards.size());
      // A sheet has no `engine` here, and its cards are exactly those that it names.
      if (server.engine != nullptr) placed = checking::with_cards_needed(std::move(placed));
      all.push_back(std::move(placed));
    }
    return all;
  }

  Member member_of(const Launched& server, const deployment::Found& file) const {
    Member member{.name = server.name,
                  .server = static_cast<std::size_t>(server.found - file.servers.data()),
                  .found = server.found,
                  .trouble = server.trouble};
    if (server.found->resources.cards == 0 && request_.question.gpu.empty()) {
      member.sees.emplace();
    } else if (server.command) {
      member.sees = checking::card_names_for(*server.command, kMostCards);
    }
    if (server.obstacle) {
      member.obstacle = *server.obstacle;
      return member;
    }
    try {
      member.sites = placed_on_sites(server);
    } catch (const InputError& error) {
      member.obstacle = obstacle_from(error.what(), *server.found);
    } catch (const SystemError& error) {
      member.obstacle = {server.found->place, secrets::without_logins(error.what())};
      member.trouble = Trouble::System;
    }
    return member;
  }

  /// Whether its reason is that the model which its command names cannot be read here.
  static bool lacks_model(const Launched& server, const CheckedServer& checked) {
    if (names_model(server.sheet.question.model)) return false;
    try {
      const std::string model = model_argument_of(server.sheet.question, *server.sources);
      return !model.empty() && contains(checked.verdict.reason, model);
    } catch (const Error&) {
      return false;
    }
  }

  void add_file(const deployment::Found& file, const std::vector<Launched>& launched) {
    std::ranges::copy(file.remarks, std::back_inserter(check_.warnings));
    if (std::ranges::none_of(launched, [&](const Launched& one) { return is_chosen(one); })) return;
    std::vector<Member> members;
    members.reserve(launched.size());
    for (const Launched& server : launched) members.push_back(member_of(server, file));
    std::vector<CheckedServer> servers = checking::judge_together(members, file.together);
    const std::size_t first = check_.servers.size();
    const LineUsers users(file);
    for (std::size_t i = 0; i < servers.size(); ++i) {
      if (!is_chosen(launched[i])) continue;
      CheckedServer& server = check_.servers.emplace_back(std::move(servers[i]));
      if (!request_.server.empty()) server.beside.clear();
      for (std::size_t& other : server.beside) other += first;
      users.warn_of_shared_edits(launched[i].found, server);
      std::ranges::copy(launched[i].warnings, std::back_inserter(server.warnings));
      std::ranges::copy(launched[i].found->remarks, std::back_inserter(server.remarks));
      if (!server.answer) {
        if (!launched[i].obstacle && members[i].sites.empty() && lacks_model(launched[i], server)) {
          server.remarks.push_back(
              {{},
               say("Name its model with --model, or in the annotation or label "
                   "kvgauge/model")});
        }
        continue;
      }
      std::ranges::copy(changes_since(launched[i].sheet, *server.answer),
                        std::back_inserter(server.answer->notes));
    }
  }

  void conclude() {
    check_.fails_on_close = request_.fail_on_close;
    if (!check_.errors.empty()) check_.trouble = Trouble::Input;
    bool all_fit = !check_.servers.empty() && check_.errors.empty();
    for (const CheckedServer& server : check_.servers) {
      const Verdict& verdict = server.verdict;
      check_.trouble = std::max(check_.trouble, server.trouble);
      if (verdict.fits == false || (verdict.fits && verdict.close && request_.fail_on_close)) {
        check_.fits = false;
      }
      all_fit = all_fit && verdict.fits == true;
    }
    if (all_fit && !check_.fits) check_.fits = true;
  }

  const asking::Request& request_;
  const std::vector<ScrapedLoad>& scraped_;
  std::map<const Launched*, std::shared_ptr<const ScrapedLoad>> scraped_of_;
  const Sources& given_;
  HeldSources sources_;  ///< With the files that were sent, for what one of them refers to.
  const Watcher& watcher_;
  checking::Check check_;
};

/// A pipe can be read only once, so its contents are kept. False for anything else.
bool hold_if_piped(Source& file, const Sources& sources) {
  const bool is_pipe =
      file.name == "-" ||
      (sources.has_path(file.name) && !sources.has_file(file.name) && !sources.entries(file.name));
  if (file.contents || !is_pipe) return false;
  constexpr Bytes kLimit{static_cast<Count>(deployment::kLargestFile)};
  file.contents = std::make_shared<const std::string>(read_log_text(sources.open(file), kLimit));
  return true;
}

/// Judges the files on each release of a list. The last one's verdict is the check's.
checking::Check check_releases(asking::Request request, const std::vector<ScrapedLoad>& scraped,
                               const Sources& sources, const Watcher& watcher) {
  const std::vector<std::string> releases = engines_compared(request.question);
  const auto engine = [](const std::string& choice) {
    return &engine_named(split(choice, '@')[0]);
  };
  if (std::ranges::count(releases, engine(releases[0]), engine) != std::ssize(releases)) {
    refuse("--engine {engines}: a file names its engine, so check compares releases of one",
           printable(request.question.engine));
  }
  if (!request.against.empty()) refuse("--against and a list in --engine both compare; keep one");
  for (Source& file : request.files) hold_if_piped(file, sources);
  checking::Check last;
  std::vector<checking::ServerChange> changes;
  for (const std::string& release : releases) {
    request.question.engine = release;
    checking::Check next = FileChecker(request, scraped, sources, watcher).check();
    if (&release != releases.data()) {
      std::ranges::move(checking::changes_between(last, next), std::back_inserter(changes));
    }
    last = std::move(next);
  }
  last.changes = std::move(changes);
  return last;
}

/// No fault of the earlier version changes the verdict on the new one.
void add_changes_since(asking::Request request, const std::vector<ScrapedLoad>& scraped,
                       const Sources& sources, const Watcher& watcher, checking::Check& check) {
  const std::vector<Source> current = std::exchange(request.files, request.against);
  checking::Check earlier;
  try {
    // What `git show` pipes has no folder or name of its own, so it stands in its file's place.
    if (current.size() == 1 && request.files.size() == 1 && sources.has_file(current[0].name) &&
        hold_if_piped(request.files[0], sources)) {
      request.files[0].name = current[0].name;
    }
    earlier = FileChecker(request, scraped, sources, watcher).check();
  } catch (const InputError& error) {
    earlier.errors.push_back({{}, error.what()});
  }
  for (const deployment::Remark& error : earlier.errors) {
    check.warnings.push_back(
        {{request.against.front().name},
         say("the earlier version was not read whole, so a server may be shown as added: {cause}",
             error.text)});
  }
  check.changes = checking::changes_between(earlier, check);
  // A server may be missing only because its file could not be read.
  std::erase_if(*check.changes, [&](const checking::ServerChange& change) {
    return !change.after && !check.errors.empty();
  });
}

}  // namespace

checking::Check check_files(const asking::Request& request, const Sources& sources,
                            const Watcher& watcher) {
  const std::vector<ScrapedLoad> scraped = scraped_loads(request, sources);
  if (compares_engines(request.question)) return check_releases(request, scraped, sources, watcher);
  checking::Check check = FileChecker(request, scraped, sources, watcher).check();
  if (!request.against.empty()) add_changes_since(request, scraped, sources, watcher, check);
  return check;
}

}  // namespace kvgauge
