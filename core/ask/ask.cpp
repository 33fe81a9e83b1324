#include "ask/ask.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

#include "ask/answers.h"
#include "ask/check.h"
#include "ask/intake.h"
#include "ask/launched.h"
#include "ask/metrics.h"
#include "ask/picks.h"
#include "ask/requests_load.h"
#include "ask/sheet_files.h"
#include "ask/subject.h"
#include "base/text.h"
#include "message/message.h"
#include "plan/comparison.h"
#include "plan/from_metrics.h"
#include "plan/question_load.h"
#include "question/options.h"
#include "render/documents.h"
#include "render/picks.h"

namespace kvgauge::asking {
namespace {

/// The log of steps is held in memory until the replay is whole.
constexpr std::int64_t kMostStepsLogged = 5'000'000;

bool is_named(const Source& file) { return !file.name.empty() || file.contents; }

void add_warning(const Note& note, Result& result) {
  if (std::ranges::count(result.warnings, note.text, &Note::text) == 0) {
    result.warnings.push_back(note);
  }
}

void add_warnings(const std::vector<Note>& notes, Result& result) {
  for (const Note& note : notes) {
    if (note.level == Note::Level::Warning) add_warning(note, result);
  }
}

template <typename Value>
Result result_of(const Value& value, std::optional<bool> yes = {}, bool cannot_tell = false) {
  Result result;
  result.value = value;
  result.yes = yes;
  result.cannot_tell = cannot_tell;
  if constexpr (requires { value.notes; }) add_warnings(value.notes, result);
  return result;
}

/// Answers one request.
class Answering {
 public:
  Answering(const Request& request, const Sources& sources, const Watcher& watcher)
      : request_(request), sources_(sources), watcher_(watcher) {}

  Result result() {
    switch (request_.action) {
      case Action::Inspect:
        return inspected();
      case Action::Size:
      case Action::Sheet:
        return sized();
      case Action::Fit:
        return is_named(request_.trace) || request_.rate ? fitted_to_trace() : fitted();
      case Action::Count:
        return tokens_counted();
      case Action::Replay:
        return replayed();
      case Action::Explain:
        return explained();
      case Action::Check:
        return checked();
      case Action::Models:
        return result_of(built_in_models());
      case Action::Cards:
        break;
    }
    return result_of(CardList{sources_.cards(request_.question.cards)});
  }

 private:
  bool has_lists() const {
    const Variations& lists = request_.variations;
    return !lists.contexts.empty() || !lists.sequences.empty() || !lists.kv_heads.empty() ||
           !lists.kv_dtypes.empty() || !lists.caches.empty();
  }

  bool model_is_sheet() const { return names_sheet(request_.question.model.name); }

  /// The question and its files: the options, over the sheet if MODEL is one. With `new_inputs`,
  /// the sheet's input lengths are dropped. Metrics replace its whole load.
  Sheet whole_question(bool new_inputs = false) const {
    Sheet sheet;
    sheet.question = request_.question;
    if (model_is_sheet()) {
      Question options = request_.question;
      const Source file{std::exchange(options.model.name, ""),
                        std::exchange(options.model.contents, nullptr)};
      sheet = located(read_sheet(file, sources_), sources_);
      if (!request_.metrics.empty()) {
        sheet.question.sequences = std::nullopt;
        sheet.question.output = std::nullopt;
      }
      if (new_inputs || !request_.metrics.empty()) {
        sheet.question.context = sheet.question.input = sheet.question.long_input = std::nullopt;
        sheet.question.lengths.clear();
      }
      const std::vector<Positions>& contexts = request_.variations.contexts;
      if (!contexts.empty()) options.context = contexts.front();
      sheet = overridden(sheet, options, sources_);
    }
    if (is_named(request_.requests)) sheet.requests = request_.requests.name;
    if (!request_.tokenizer.empty()) sheet.tokenizer = request_.tokenizer;
    if (is_named(request_.chat_template)) sheet.chat_template = request_.chat_template.name;
    if (request_.min_speed) sheet.targets.min_speed = request_.min_speed;
    if (request_.max_first_token) sheet.targets.max_first_token = request_.max_first_token;
    return sheet;
  }

  CountQuestion count_question(const Sheet& sheet) const {
    CountQuestion question;
    question.model = sheet.question.model;
    question.requests = {sheet.requests, request_.requests.contents};
    question.chat_template = request_.chat_template;
    question.per_request = request_.per_request;
    question.keep_going = request_.keep_going;
    question.no_special_tokens = request_.no_special_tokens;
    question.one_prompt = request_.one_prompt;
    question.as_chat = request_.as_chat;
    question.context = sheet.question.context;
    question.output = sheet.question.output;
    question.threads = request_.threads;
    return question;
  }

  std::shared_ptr<const ScrapedLoad> scraped_load(const Question& question) const {
    return chosen_load(scraped_loads(request_, sources_), question);
  }

  /// `whole_question`, with the load counted from the requests where there are any: the option's,
  /// or those of a sheet that gives no length.
  Sheet question_with_load() {
    const bool given = is_named(request_.requests);
    Sheet sheet = whole_question(given);
    sheet.question.scraped = scraped_load(sheet.question);
    if (sheet.question.scraped) return sheet;
    if (!given && (sheet.requests.empty() || gives_length(sheet.question))) return sheet;
    if (!request_.variations.contexts.empty()) {
      refuse("--requests and a list in --context both give the lengths; keep one");
    }
    const TokenCounts counts = lengths_for(sheet, count_question(sheet), sources_, watcher_);
    const Question filled = with_load(sheet.question, counts);
    load_notes_ = notes_on_load(counts, sheet.question, filled);
    sheet.question = filled;
    // A sheet names only requests that can be sent again.
    if (sheet.requests == "-" || counts.tokenizer.empty()) sheet.requests.clear();
    return sheet;
  }

  Result inspected() const {
    Question question = whole_question().question;
    question.model.name = model_argument_of(question, sources_);
    return result_of(inspect(question.model, sources_));
  }

  Result explained() const {
    if (!is_named(request_.log)) {
      refuse("explain needs a log: give its file, or - for standard input");
    }
    return result_of(explain(request_.log, whole_question().question, sources_));
  }

  Result checked() const {
    const checking::Check check = check_files(request_, sources_, watcher_);
    Result result = result_of(check, check.fits, !check.fits);
    for (const checking::Remark& said : check.warnings) {
      const std::string text = fmt::format("{}: {}", deployment::where(said.place), said.text);
      result.warnings.push_back({Note::Level::Warning, "launch-file", text});
    }
    return result;
  }

  Result tokens_counted() const {
    const Sheet sheet = whole_question();
    CountQuestion question = count_question(sheet);
    // A sheet's context is the length of its load, and no limit on a request.
    question.context = request_.question.context;
    const bool by_model_alone = !model_is_sheet() && sheet.question.command.empty();
    return result_of(by_model_alone ? count(question, sources_, watcher_)
                                    : count_for(sheet, question, sources_, watcher_));
  }

  void check_save() const {
    if (request_.save.empty()) return;
    const ModelChoice& model = request_.question.model;
    const Source model_file{model.name, model.contents};
    for (const Source* file :
         {&model_file, &request_.requests, &request_.chat_template, &request_.question.measured}) {
      if (file->contents) {
        refuse("a sheet names files by their paths, and {name} was given without one", file->name);
      }
    }
  }

  Result sized() {
    const std::vector<Output> outputs = {{"--save", request_.save, Output::Kind::Sheet}};
    check_save();
    // Counting requests may take long, and only after it are all the inputs known.
    sources_.check_outputs(outputs, {});
    const Sheet sheet = question_with_load();
    sources_.check_outputs(outputs, files_named_in(sheet));
    if (!compares_engines(sheet.question) && !has_lists()) return one_answer(sheet);
    if (!request_.save.empty() || request_.action == Action::Sheet) {
      refuse("--save stores a single configuration; give one engine, and no list of values");
    }
    Result result =
        compares_engines(sheet.question) ? side_by_side(sheet.question) : table_of(sheet.question);
    add_warnings(load_notes_, result);
    return result;
  }

  /// The file that is being saved, or else MODEL where no option changes what it asks.
  std::string sheet_of_question() const {
    if (!request_.save.empty()) return request_.save;
    const bool as_written = model_is_sheet() && !is_named(request_.requests) &&
                            question_json(request_.question).object()->size() == 1;
    return as_written ? request_.question.model.name : "";
  }

  Result one_answer(const Sheet& sheet) const {
    Answer answer = size(sheet.question, sources_);
    answer.notes.insert(answer.notes.begin(), load_notes_.begin(), load_notes_.end());
    std::ranges::copy(changes_since(sheet, answer), std::back_inserter(answer.notes));
    answer.sheet = sheet_of_question();
    Result result = result_of(answer, answer.verdict.fits, answer.verdict.cannot_tell);
    if (request_.action == Action::Sheet) {
      result.value = sheet_to_save(answer, sheet, "", sources_);
    } else if (!request_.save.empty()) {
      save(sheet_to_save(answer, sheet, request_.save, sources_), request_.save, sources_);
      // What is only a remark on an answer makes a saved command differ from the one typed.
      const auto note = std::ranges::find(answer.notes, "left-out", &Note::code);
      if (note != answer.notes.end()) add_warning(*note, result);
    }
    return result;
  }

  Result side_by_side(const Question& question) const {
    if (has_lists()) refuse("engines side by side take one load, not a list");
    const Comparison comparison = compare(question, sources_);
    Result result = result_of(comparison, comparison.fits, comparison.cannot_tell);
    for (const Comparison::Entry& entry : comparison.entries) {
      if (entry.answer) add_warnings(entry.answer->notes, result);
    }
    return result;
  }

  Result table_of(const Question& question) const {
    const AnswerTable table = size(question, request_.variations, sources_);
    Result result = result_of(table, table.fits, table.cannot_tell);
    for (const Answer& row : table.rows) add_warnings(row.notes, result);
    return result;
  }

  Result fitted() {
    Request given = request_;
    for (const Option& option : all_options()) {
      if (option.needs_trace && !option_value(option, given).is_null()) {
        refuse("{option} belongs to a trace; add --trace FILE", option.spelling());
      }
    }
    const Sheet sheet = question_with_load();
    const Question& question = sheet.question;
    if (has_lists()) refuse("fit takes one value for each option, not a list");
    if (compares_engines(question)) refuse("fit takes one engine; size compares them all");
    if (asks_for_picks(request_)) {
      Question loaded = with_scraped_load(question, std::nullopt);
      const std::shared_ptr<const ScrapedLoad> scraped = std::exchange(loaded.scraped, nullptr);
      Picks picks = picks_for(request_, loaded, sources_);
      if (scraped) std::ranges::copy(scraped->notes, std::back_inserter(picks.notes));
      return result_of(picks, !picks.models.empty());
    }
    Fit found = fit(question, request_.offers, {sheet.targets, request_.all}, sources_);
    found.notes.insert(found.notes.begin(), load_notes_.begin(), load_notes_.end());
    return result_of(found, found.fits, found.cannot_tell);
  }

  /// The load of a sheet gives way to a trace. A rate keeps its usual lengths.
  ReplayQuestion replay_question() const {
    const Source& trace = is_named(request_.trace) ? request_.trace : request_.requests;
    Sheet sheet = whole_question(is_named(trace));
    if (has_lists()) refuse("a replay takes one value for each option, not a list");
    if (compares_engines(sheet.question)) refuse("a replay takes one engine, not several");
    if (request_.seed && !request_.rate) {
      refuse("--seed applies only to random arrivals; add --rate");
    }
    ReplayQuestion question;
    question.question = sheet.question;
    if (model_is_sheet() && (is_named(trace) || request_.rate)) {
      question.question.sequences = question.question.beams = std::nullopt;
      question.question.long_input = request_.question.long_input;
    }
    question.tokenizer = sheet.tokenizer;
    question.chat_template = sheet.chat_template;
    question.trace = trace;
    question.replicas = request_.replicas.value_or(1);
    question.columns = request_.columns;
    question.rate = request_.rate;
    question.seed = request_.seed.value_or(0);
    question.prefill_rate = request_.prefill_rate;
    question.decode_rate = request_.decode_rate;
    question.step_time = request_.step_time;
    question.max_sequences = request_.max_sequences;
    question.pool = request_.pool;
    question.timeout = request_.timeout;
    question.points = request_.points.value_or(question.points);
    question.one_speed = request_.one_speed;
    return question;
  }

  Result fitted_to_trace() const {
    const bool counts = is_named(request_.requests) || is_named(request_.chat_template) ||
                        !request_.tokenizer.empty();
    if (is_named(request_.trace) && (counts || request_.keep_going)) {
      refuse("--trace gives the load; leave out --requests and its options");
    }
    if (request_.keep_going) refuse("--keep-going: with --rate, every request must be counted");
    const Targets targets = whole_question().targets;
    const ServiceLimits usual;
    // A target for the first token covers the wait before it.
    const double max_wait = std::max(0.0, targets.max_first_token.value_or(usual.max_wait));
    const ServiceLimits limits{request_.max_wait.value_or(max_wait),
                               request_.percentile.value_or(usual.percentile),
                               request_.max_preemptions.value_or(usual.max_preemptions)};
    ReplayQuestion asked = replay_question();
    asked.question.scraped = scraped_load(asked.question);
    asked.question = with_scraped_lengths(std::move(asked.question));
    const std::shared_ptr<const ScrapedLoad> scraped =
        std::exchange(asked.question.scraped, nullptr);
    TraceFit found =
        fit_trace(asked, limits, request_.offers, {targets, request_.all}, sources_, watcher_);
    if (scraped) std::ranges::copy(scraped->notes, std::back_inserter(found.notes));
    return result_of(found, found.fits, found.cannot_tell);
  }

  void check_replay_outputs(const ReplayQuestion& question) const {
    const std::vector<Output> outputs = {{"--series", request_.series, Output::Kind::Series},
                                         {"--chart", request_.chart, Output::Kind::Chart},
                                         {"--steps", request_.steps, Output::Kind::Steps}};
    for (const Output& output : outputs) {
      if (output.path == "-") {
        refuse("{option} -: name a file; --csv prints the series", output.option);
      }
    }
    sources_.check_outputs(outputs, files_named_in({.question = question.question,
                                                    .tokenizer = question.tokenizer,
                                                    .chat_template = question.chat_template,
                                                    .requests = question.trace.name}));
  }

  void write_replay(const Replay& made, const std::string& steps) const {
    if (!request_.steps.empty()) {
      if (steps.empty()) {
        refuse("--steps: the formula has no scheduler steps to write; add an --engine");
      }
      sources_.write(request_.steps, steps);
    }
    if (!request_.series.empty()) {
      sources_.write(request_.series, render(made, {Style::Format::Csv}));
    }
    if (!request_.chart.empty()) {
      sources_.write(request_.chart, render_chart(made, {.decimal = request_.decimal}));
    }
  }

  Result replayed() const {
    const ReplayQuestion question = replay_question();
    check_replay_outputs(question);
    std::string steps;
    std::int64_t logged = 0;
    const StepWatcher log = [&](const ReplayStep& step) {
      if (++logged > kMostStepsLogged) {
        refuse("--steps: the replay has over {limit} steps; log a shorter trace", kMostStepsLogged);
      }
      steps += render_step(step, logged == 1);
    };
    const Replay made =
        replay(question, sources_, watcher_, request_.steps.empty() ? nullptr : log);
    if (made.starts != false) write_replay(made, steps);
    return result_of(made, made.starts, made.cannot_tell);
  }

  const Request& request_;
  const Sources& sources_;
  const Watcher& watcher_;
  std::vector<Note> load_notes_;  ///< On how the requests became the load.
};

bool takes_launch_file(Action action) {
  return action != Action::Check && action != Action::Models && action != Action::Cards;
}

/// What the reader of a launch file said comes before the answer's own notes.
void add_file_notes(const std::vector<Note>& notes, Result& result) {
  const auto add = [&](auto& value) {
    if constexpr (requires { value.notes; }) {
      value.notes.insert(value.notes.begin(), notes.begin(), notes.end());
    }
  };
  std::visit(add, result.value);
  add_warnings(notes, result);
}

}  // namespace

Result ask(const Request& request, const Sources& sources, const Watcher& watcher) {
  const InLanguage language(request.lang.empty() ? current_language()
                                                 : language_from(request.lang));
  const InShell shell(shell_from(request.shell));
  const std::optional<RequestFromFile> filed =
      takes_launch_file(request.action) ? request_from_file(request, sources) : std::nullopt;
  const Request& asked = filed ? filed->request : request;
  Result result = Answering(asked, filed ? *filed->sources : sources, watcher).result();
  if (filed) add_file_notes(filed->notes, result);
  result.language = current_language();
  result.shell = current_shell();
  const Intake intake(asked.question);
  result.shareable = intake.question();
  result.left_out = intake.left_out().places;
  return result;
}

std::string render_result(const Result& result, const Style& style) {
  const InLanguage language(result.language);
  const InShell shell(result.shell);
  const auto rendered = [&]<typename Value>(const Value& value) {
    if constexpr (std::is_same_v<Value, Sheet>) {
      return render(value);
    } else {
      return render(value, style);
    }
  };
  return std::visit(rendered, result.value);
}

Json result_json(const Result& result) {
  const InLanguage language(result.language);
  const InShell shell(result.shell);
  const auto body = []<typename Value>(const Value& value) -> Json {
    if constexpr (std::is_same_v<Value, Sheet>) {
      return Json::Object{};
    } else {
      return document_body(value);
    }
  };
  return std::visit(body, result.value);
}

}  // namespace kvgauge::asking
