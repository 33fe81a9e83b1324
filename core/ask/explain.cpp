#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "ask/answers.h"
#include "ask/intake.h"
#include "ask/subject.h"
#include "base/text.h"
#include "engines/log.h"
#include "input/catalog.h"
#include "input/cut_log.h"
#include "input/files/content.h"
#include "input/logged_model.h"
#include "message/message.h"
#include "model/figure.h"
#include "plan/answer.h"
#include "plan/card_list.h"
#include "plan/chosen_model.h"
#include "plan/explanation.h"
#include "plan/fixes.h"
#include "secrets/free_text.h"

namespace kvgauge {
namespace {

constexpr Bytes kLargestLog = 16 * kMiB;

struct EngineStart {
  const Engine* engine;
  LoggedStart start;
  Count unfinished_from = 0;  ///< The line of a later start that has nothing to read yet.
};

bool says_nothing(const LoggedStart& start) { return start.observations.empty() && !start.failure; }

/// The last start that has a figure or a failure, where later ones are still waiting or loading.
std::optional<EngineStart> earlier_start(Log log, const Engine& engine, LoggedStart later) {
  constexpr int kMostSkipped = 8;
  const Count unfinished_from = later.first_line;
  for (int skipped = 0; skipped < kMostSkipped && !later.ready; ++skipped) {
    log = {log.begin(), std::ranges::lower_bound(log, later.first_line, {}, &LogLine::number)};
    std::optional<LoggedStart> start = engine.read_log(log);
    if (!start) break;
    if (!says_nothing(*start)) return EngineStart{&engine, *std::move(start), unfinished_from};
    later = *std::move(start);
  }
  return std::nullopt;
}

/// An engine that wraps another prints that one's lines too, so the last in the list is asked
/// first.
std::optional<EngineStart> start_in(Log log, const std::string& place, const Question& question) {
  const std::string named = split(question.engine, '@').front();
  const Engine* wanted = named.empty() ? nullptr : &engine_named(named);
  for (const Engine* engine : std::views::reverse(all_engines())) {
    if (engine->read_log == nullptr || (wanted != nullptr && engine != wanted)) continue;
    std::optional<LoggedStart> start = engine->read_log(log);
    if (!start) continue;
    std::optional<EngineStart> found =
        says_nothing(*start) ? earlier_start(log, *engine, *start) : EngineStart{engine, *start};
    if (!found) {
      if (start->figures_need.empty()) {
        refuse(
            "{place}: a log of {engine}, but with no memory figure and no failure in it; paste it "
            "from the start of the server through the loading of a model",
            place, engine->title);
      }
      refuse(
          "{place}: a log of {engine}, but with no memory figure and no failure in it; paste it "
          "from the start of the server through the loading of a model, run with {setting}",
          place, engine->title, start->figures_need);
    }
    found->start.model = secrets::without_logins(std::move(found->start.model));
    return found;
  }
  return std::nullopt;
}

/// A cause may quote the log, and so repeat a secret among the settings that the log lists.
Failure failure_from(const LoggedFailure& failure, Log log, secrets::Values known) {
  static const RE2 kSettings("(?i)arg|config|env|export|cmd|command", RE2::Latin1);
  constexpr std::size_t kShortestSecret = 8;
  for (const LogLine& line : log) {
    if (!RE2::PartialMatch(line.text, kSettings)) continue;
    for (std::string& value : secrets::unknown_values_in(line.text)) {
      if (value.size() < kShortestSecret || !contains(failure.cause, value)) continue;
      known.push_back(std::move(value));
    }
  }
  return {secrets::quotable(failure.cause, std::move(known)), failure.advice, failure.line};
}

Explanation error_alone(Log log, const std::string& place, const Question& question) {
  const std::optional<StrayFailure> stray = stray_failure_in(log);
  if (!stray) {
    const std::string named = split(question.engine, '@').front();
    refuse(
        "{place}: nothing in it reads as the start-up log of {engines}, or as running out of "
        "memory; "
        "give what the server prints as it starts",
        place, named.empty() ? join(server_titles(), ", ") : named);
  }
  Explanation explanation;
  explanation.engine.title = stray->reporter;
  explanation.failure = failure_from(stray->failure, log, {});
  explanation.notes.push_back(
      remark("error-alone",
             say("The error alone gives no settings, so nothing is calculated. If a server printed "
                 "it, give its log from the start.")));
  return explanation;
}

/// The user's question, completed from the log.
Question question_for(const EngineStart& logged, Question question) {
  if (!contains(question.engine, "@")) {
    question.engine = logged.engine->name;
    if (!logged.start.release.empty()) question.engine += "@" + logged.start.release;
  }
  if (question.command.empty()) {
    question.command = words_of(logged.start.command);
    question.settings = logged.start.settings;
  }
  return question;
}

/// What a path on another machine stands for: the hub id of a folder in the hub's cache, or the
/// built-in model of the folder's name. Empty for neither.
std::string stand_in_for(const std::string& path) {
  static const RE2 kCached(R"(models--([\w.-]+?)--([\w.-]+)/snapshots/\w+/?$)");
  static const RE2 kFolder(R"(^[/.~].*?([^/]+)/?$)");
  std::string owner;
  std::string name;
  if (RE2::PartialMatch(path, kCached, &owner, &name)) return owner + "/" + name;
  if (!RE2::PartialMatch(path, kFolder, &name)) return {};
  const std::optional<BuiltIn> known = find_built_in(name);
  return known ? known->name : "";
}

/// The model that the user names; else the log's own, read if it is at hand and otherwise rebuilt
/// from what the log prints of it.
Subject subject_for(const LoggedStart& start, const std::string& place, Question question,
                    bool own_command, const Sources& sources, std::vector<Note>& notes) {
  if (names_model(question.model)) return Intake(question).subject(sources, true);
  if (start.described_model && !sources.has_file(start.model)) {
    Subject subject = read_hardware(question, sources, true);
    subject.model = std::make_shared<const Model>(
        model_from_log(*start.described_model, place, {question.model.assume_plain}));
    subject.model_argument = start.model;
    notes.push_back(remark(
        "model-from-log", say("The model's layers come from the log, and its weights are estimated "
                              "from the file's size there. Name the MODEL for exact ones.")));
    return subject;
  }
  if (start.model.empty() && !own_command) refuse("the log does not name its model");
  if (start.model != "-") question.model.name = start.model;
  try {
    return Intake(question).subject(sources, true);
  } catch (const InputError&) {
    question.model.name = stand_in_for(start.model);
    if (question.model.name.empty()) throw;
  }
  Subject subject = Intake(question).subject(sources, true);
  notes.push_back(
      remark("model-by-name",
             say("{path} cannot be read here, so by its name it is assumed to be {model}. "
                 "Name the MODEL if it is another, or quantised.",
                 printable(start.model), question.model.name)));
  return subject;
}

/// What a calculation was made from, beyond the model.
struct Basis {
  bool logged_pool = false;  ///< The cards are not known, so it starts from the log's own pool.
  bool draft_model = false;
  bool logged_tables = false;  ///< The model was rebuilt with the log's own figure for its tables.
};

/// Gives each flag that the log does not show the value that comes nearest to its buffers, where
/// without the flag some of them differ.
void settle_open_flags(const LoggedStart& start, const Subject& subject, Question& question,
                       std::vector<Note>& notes) {
  if (start.open_flags.empty()) return;
  const auto misfit_of = [&](const Question& tried) {
    return misfit_on_cards(answer_to(scenario_of(subject, tried)), start.observations);
  };
  Misfit least = misfit_of(question);
  for (const auto& [flag, values] : start.open_flags) {
    if (least.lines == 0) return;
    const Count differing = least.lines;
    Misfit nearest = least;
    std::string chosen;
    for (const std::string& value : values) {
      Question tried = question;
      tried.command.insert(tried.command.end(), {flag, value});
      const Misfit misfit = misfit_of(tried);
      if (misfit >= nearest) continue;
      nearest = misfit;
      chosen = value;
    }
    if (nearest.lines == differing) continue;
    least = nearest;
    question.command.insert(question.command.end(), {flag, chosen});
    notes.push_back(
        remark("flag-inferred",
               say("The log does not show {flag}. It is assumed to be {value}, which comes "
                   "nearest to the buffers on the cards.",
                   flag, chosen)));
  }
}

/// Takes the newest of the open releases with which fewer of the log's figures differ.
void settle_release(const EngineStart& logged, const Subject& subject, Question& question,
                    std::vector<Note>& notes) {
  if (logged.start.open_releases.empty() || contains(question.engine, "@")) return;
  const auto differing = [&](const Question& tried) {
    Explanation trial{.answer = answer_to(scenario_of(subject, tried))};
    add_lines(trial, logged.start.observations, false);
    return std::ranges::count(trial.lines, ExplainedLine::Match::Differs, &ExplainedLine::match);
  };
  auto fewest = differing(question);
  std::string chosen;
  for (const std::string& release : logged.start.open_releases) {
    Question tried = question;
    tried.engine = fmt::format("{}@{}", logged.engine->name, release);
    try {
      const auto count = differing(tried);
      if (count >= fewest) continue;
      fewest = count;
    } catch (const Error&) {
      continue;  // It does not load this model or take this command, so it is not the log's.
    }
    chosen = release;
    question = std::move(tried);
  }
  if (chosen.empty()) return;
  notes.push_back(remark("release-inferred",
                         say("The log names no release. It is assumed to be {release}, which comes "
                             "nearest to its buffers; --engine {name}@RELEASE sets another.",
                             chosen, logged.engine->name)));
}

/// What a card offers depends on its driver and system, so the log's figure goes before the list's.
/// One that is far from it is of another card than the user asks about.
void take_logged_sizes(const std::vector<LoggedCard>& logged, std::vector<Card>& cards) {
  constexpr double kSameCard = 0.1;
  for (std::size_t i = 0; i < std::min(logged.size(), cards.size()); ++i) {
    const std::optional<Bytes>& total = logged[i].total;
    Figure& usable = cards[i].usable;
    if (total && *total > scaled(usable.bytes, 1 - kSameCard) &&
        *total < scaled(usable.bytes, 1 + kSameCard)) {
      usable = exact(*total, Evidence::Observed);
    }
  }
}

/// A rule of thumb gives way to changes that were sized, where the calculation fails too.
void advise_from(const Answer& answer, Failure& failure) {
  failure.advice = answer.fixes.empty()
                       ? say("by the calculation no single change makes it fit; use a smaller "
                             "model or more memory")
                       : answer.fixes.front().summary;
}

Basis calculate(const EngineStart& logged, const std::string& place, const Question& asked,
                const Sources& sources, Explanation& explanation) {
  const LoggedStart& start = logged.start;
  Question question = question_for(logged, asked);
  Subject subject =
      subject_for(start, place, question, !asked.command.empty(), sources, explanation.notes);
  subject.command_ran = true;
  const Intake intake(question);
  question = intake.question();
  intake.add_note(explanation.notes);
  std::vector<Card>& cards = subject.hardware.cards;
  take_logged_sizes(start.cards, cards);
  if (cards.empty()) {
    cards = cards_of(start.cards, subject.known_cards);
    question.gpu = list_of(cards);
  }
  const bool pool_given = cards.empty() && !start.pool_flags.empty();
  if (pool_given) {
    question.command.insert(question.command.end(), start.pool_flags.begin(),
                            start.pool_flags.end());
  }
  if (asked.command.empty() && !cards.empty())
    settle_open_flags(start, subject, question, explanation.notes);
  settle_release(logged, subject, question, explanation.notes);
  const Scenario scenario = scenario_of(subject, question);
  explanation.answer = answer_to(scenario);
  if (start.failure && start.failure->remedy != Remedy::Unrelated &&
      explanation.answer->verdict.fits == false) {
    explanation.answer->fixes = fixes_for(scenario, subject, explanation.answer->verdict);
    if (start.failure->remedy == Remedy::Resize && !cards.empty())
      advise_from(*explanation.answer, *explanation.failure);
  }
  // A fix is asked again without the log, which alone named the model.
  for (Fix& fix : explanation.answer->fixes) {
    if (!names_model(fix.question.model)) fix.question.model.name = subject.model_argument;
  }
  // Without the cards, nothing shows that a larger pool would fit.
  std::erase_if(explanation.answer->fixes, [&](const Fix& fix) {
    return pool_given && contains(fix.summary, start.pool_flags.front());
  });
  explanation.engine = explanation.answer->engine;
  explanation.model = explanation.answer->model.name;
  const bool rebuilt = std::ranges::count(explanation.notes, "model-from-log", &Note::code) > 0;
  return {pool_given, !subject.companions.drafts.empty(),
          rebuilt && start.described_model->host_remainder.has_value()};
}

/// A figure that the model was rebuilt from confirms nothing by agreeing with it.
void mark_host_weights_given(Explanation& explanation) {
  for (ExplainedLine& line : explanation.lines) {
    if (line.place == "host" && line.item == "weights" && line.match == ExplainedLine::Match::Exact)
      line.match = ExplainedLine::Match::Given;
  }
}

void add_notes(const EngineStart& logged, const Question& asked, Explanation& explanation) {
  std::vector<Note>& notes = explanation.notes;
  if (logged.unfinished_from > 0) {
    notes.push_back(warning("later-start-unread",
                            say("the last load, from line {line}, shows no memory figure yet, so "
                                "this is an earlier one",
                                logged.unfinished_from)));
  }
  if (!explanation.started && !explanation.failure) {
    notes.push_back(remark(
        "log-cut-short",
        say("The log ends before the server is ready, so it does not show that it started.")));
  }
  if (!explanation.answer) return;
  const Answer& answer = *explanation.answer;
  notes.insert(notes.end(), answer.notes.begin(), answer.notes.end());
  if (logged.start.release.empty() && !contains(asked.engine, "@") &&
      std::ranges::count(notes, "release-inferred", &Note::code) == 0) {
    notes.push_back(remark("release-assumed", say("The log names no release, so {release} is "
                                                  "assumed; --engine {name}@RELEASE sets another.",
                                                  answer.engine.release, answer.engine.name)));
  }
  const bool differs = std::ranges::any_of(explanation.lines, [](const ExplainedLine& line) {
    return line.match == ExplainedLine::Match::Differs ||
           line.match == ExplainedLine::Match::NotCalculated;
  });
  if (differs && !logged.start.caveat.empty())
    notes.push_back(remark("log-counts-otherwise", logged.start.caveat));
  const bool lacked_room = logged.start.failure && logged.start.failure->remedy == Remedy::Resize;
  const bool surprising = lacked_room && answer.verdict.fits == true;
  if (lacked_room && answer.question.gpu.empty() && !answer.host.usable) {
    notes.push_back(
        remark("advice-unchecked", say("Add --gpu for changes that were sized for your cards.")));
  }
  if ((differs || surprising) && asked.command.empty()) {
    const std::string unseen =
        say("The log does not show {settings}. Add the command that was run, after --.",
            logged.start.unseen);
    notes.push_back(
        remark("settings-unseen",
               surprising ? say("By the calculation it fits.") + " " + unseen : unseen));
  }
}

}  // namespace

Explanation explain(const Source& log, const Question& question, const Sources& sources) {
  File file = sources.open(log);
  const std::string place = file.place();
  const std::vector<LogLine> lines = log_lines(read_log_text(std::move(file), kLargestLog));
  const std::optional<EngineStart> found = start_in(lines, place, question);
  if (!found) return error_alone(lines, place, question);
  const EngineStart& logged = *found;
  const LoggedStart& start = logged.start;

  Explanation explanation{.engine = summary_of(*logged.engine, start.release),
                          .model = start.model,
                          .started = start.ready};
  if (start.failure) {
    explanation.failure = failure_from(*start.failure, lines, Intake(question).left_out().values);
  }

  // What the user names must be readable; what only the log names need not be.
  read_hardware(question, sources, false);
  Basis basis;
  try {
    basis = calculate(logged, place, question, sources, explanation);
  } catch (const Error& error) {
    if (names_model(question.model) && !start.failure) {
      if (!question.command.empty()) throw;
      // This throws again unless the fault lay in the log's settings, such as its draft model.
      as_chosen(Intake(question).subject(sources, true).model, question.model);
    }
    explanation.notes.push_back(warning(
        "not-calculated",
        names_model(question.model)
            ? say("nothing is calculated: {cause}", error.what())
            : say("nothing is calculated: {cause}. Name the MODEL before the log", error.what())));
  }
  std::vector<Observation> observations = start.observations;
  for (Observation& seen : observations) {
    if (seen.of_draft && !basis.draft_model) seen.of = Observation::Of::Other;
  }
  add_lines(explanation, observations, basis.logged_pool);
  if (basis.logged_tables) mark_host_weights_given(explanation);
  if (basis.logged_pool) {
    explanation.notes.push_back(remark(
        "pool-from-log",
        say("The log does not say how large the cards are, so the calculation starts from its "
            "pool. Add --gpu to check the pool too.")));
  }
  if (const auto cut = cut_lines_warning(lines)) explanation.notes.push_back(*cut);
  add_notes(logged, question, explanation);
  return explanation;
}

}  // namespace kvgauge
