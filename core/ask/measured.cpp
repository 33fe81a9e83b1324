#include "ask/measured.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "ask/benchmarked_model.h"
#include "ask/sheet_files.h"
#include "ask/subject.h"
#include "base/text.h"
#include "input/benchmarks/benchmark.h"
#include "input/files/content.h"
#include "message/message.h"
#include "model/card_name.h"
#include "model/figure.h"
#include "plan/comparison.h"
#include "plan/offload.h"
#include "plan/speed.h"
#include "report/differences.h"
#include "report/record/record.h"
#include "report/record/run.h"
#include "report/record/timing.h"
#include "secrets/safe_command.h"
#include "speed/calibration.h"

namespace kvgauge {
namespace {

constexpr Bytes kLargestMeasurement = 128 * kMiB;
/// Each is read or planned, and laid out by its engine.
constexpr std::size_t kMostMeasuredModels = 16;
constexpr std::size_t kMostMeasuredSetups = 100;
constexpr std::size_t kMostMeasuredTimes = 1000;
/// Cards of one class are never so many times slower or faster than each other's estimates.
constexpr double kSuspectFactor = 2;

/// Sets the times in a file beside the models of the setups that they were measured on.
class Measurement {
 public:
  Measurement(const Question& question, const Subject& subject, const Sources& sources,
              std::string place)
      : question_(question),
        subject_(subject),
        sources_(sources),
        place_(std::move(place)),
        known_(sources.cards(question.cards)) {}

  void add(const Run& run) {
    if (const Check* other = failed_check(run, "model")) {
      refuse("{place}: its server was not what its sheet describes: {cause}", place_,
             other->detail);
    }
    const std::vector<Timing> timings = timings_in(run);
    if (timings.empty()) refuse("{place}: no case of this run passed and was timed", place_);
    if (timings.size() > kMostMeasuredTimes) refuse("{place}: it has too many cases", place_);
    const speed::StepModel model = steps_of(scenario_that_ran(run));
    for (const Timing& timing : timings) samples_.push_back({model, timing});
  }

  void add(const std::vector<BenchmarkTest>& tests) {
    std::vector<std::pair<BenchmarkSetup, speed::StepModel>> made;
    for (const BenchmarkTest& test : tests) {
      auto found = std::ranges::find_if(made, [&](auto& one) { return one.first == test.setup; });
      if (found == made.end()) {
        if (made.size() == kMostMeasuredSetups) {
          refuse("{place}: it has more than {most} setups; keep those that are most like yours",
                 place_, kMostMeasuredSetups);
        }
        found = made.insert(found, {test.setup, steps_of(test)});
      }
      samples_.push_back({found->second, test.timing});
    }
  }

  speed::Correction correction() const {
    speed::Correction correction = speed::correction_from(samples_);
    const speed::StepModel& first = samples_.front().model;
    correction.kernels = first.execution.kernels;
    correction.host_bandwidth = first.host_bandwidth;
    for (const Card& card : cards_) correction.card_ids.push_back(card.id);
    correction.source = place_;
    correction.setup = say("{engine} on {cards}", engine_, reporting::cards_words(cards_));
    correction.notes = notes_;
    add_summary(correction);
    return correction;
  }

 private:
  void note(Note made) {
    if (std::ranges::count(notes_, made.text, &Note::text) == 0) notes_.push_back(std::move(made));
  }

  /// The measured speed over the estimated one, in the geometric mean; 0 where none was measured.
  double speed_ratio(bool of_prompts) const {
    double sum = 0;
    double count = 0;
    for (const auto& [model, timing] : samples_) {
      if ((timing.of == Timing::Of::Prompt) != of_prompts) continue;
      sum += std::log(speed::seconds_of(model, timing).total() / timing.seconds);
      ++count;
    }
    return count > 0 ? std::exp(sum / count) : 0;
  }

  void add_summary(speed::Correction& correction) const {
    std::vector<std::string> parts;
    bool suspect = false;
    for (const bool of_prompts : {false, true}) {
      const double ratio = speed_ratio(of_prompts);
      if (ratio == 0) continue;
      suspect = suspect || std::max(ratio, 1 / ratio) > kSuspectFactor;
      parts.push_back(of_prompts ? say("prompts at {share:.0f}%", 100 * ratio)
                                 : say("answers at {share:.0f}%", 100 * ratio));
    }
    const std::string found = say(
        "{file} shows {setup} running {speeds} of the estimated speed", place_, correction.setup,
        parts.size() == 1 ? parts[0] : say("{first} and {second}", parts[0], parts[1]));
    correction.notes.insert(
        correction.notes.begin(),
        suspect && !correction.host.timed()
            ? warning("measured-far",
                      say("{finding}; check that it ran that model on those cards", found))
            : remark("measured", found));
  }

  /// Without any earlier correction, and with what the question says of the host.
  speed::StepModel steps_of(Scenario scenario) {
    scenario.question.correction = nullptr;
    scenario.question.ram_bandwidth = question_.ram_bandwidth;
    if (!scenario.question.acceptance) scenario.question.acceptance = question_.acceptance;
    const std::vector<Card>& cards = scenario.job.hardware.cards;
    std::optional<speed::StepModel> model;
    if (!scenario.engine->is_formula) {
      model = step_model_of(scenario, scenario.engine->allocate(scenario.job));
    }
    if (!model) {
      refuse(
          "{place}: there is no estimate to correct for {engine} on {cards}; name an engine, "
          "and with --gpu a card that kvgauge cards lists",
          place_, scenario.engine->title, reporting::cards_words(cards));
    }
    if (!cards.empty() && !cards_.empty() && cards.front().id != cards_.front().id) {
      refuse("{place}: it has results from both {card} and {other_card}; give one machine's",
             place_, cards_.front().name, cards.front().name);
    }
    if (cards.size() > cards_.size()) cards_ = cards;
    engine_ = scenario.engine->title;
    return *std::move(model);
  }

  /// The sheet of a run, with the subject that it names if that is the run's own model.
  std::optional<Scenario> as_run(const Run& run, Question question) const {
    question.measured = {};
    question.cards = question_.cards;
    const bool shown = reporting::shows_devices(run);
    const bool unnamed = question.gpu.empty() || lower(question.gpu) == "auto";
    if (shown || unnamed) question.gpu.clear();
    Subject subject = read_subject(question, sources_, false);
    if (shown) {
      subject.hardware.cards = reporting::cards_like(reporting::used_devices(run).devices, known_);
    } else if (unnamed) {
      subject.hardware.cards = subject_.hardware.cards;
    }
    const Answer answer = answer_allowing_offload(scenario_of(subject, question));
    const auto weighs_alike = [&] {
      const Bytes bytes = answer.weights->size.bytes;
      return *run.weights > scaled(bytes, 0.9) && *run.weights < scaled(bytes, 1.1);
    };
    if (answer.model.layers != run.model.layers ||
        (run.weights && answer.weights && !weighs_alike())) {
      return std::nullopt;
    }
    question.command = answer.command;
    return scenario_of(subject, question);
  }

  /// The run's model is sought from the record's folder and from its sheet's, then as the one that
  /// the question names, and then on the hub.
  Scenario scenario_that_ran(const Run& run) const {
    const Sheet sheet = read_sheet(
        {say("the sheet in {file}", place_), std::make_shared<const std::string>(run.sheet)},
        sources_);
    std::vector<Question> tries;
    for (const std::string& file : {question_.measured.name, run.sheet_name}) {
      Sheet moved = sheet;
      moved.folder = std::filesystem::path(file).parent_path() / sheet.folder;
      tries.push_back(located(moved, sources_).question);
    }
    const auto try_model = [&](ModelChoice model) {
      model.weights = sheet.question.model.weights;
      tries.emplace_back(sheet.question).model = std::move(model);
    };
    if (subject_.model->name == run.model.name) {
      try_model({.name = subject_.model_argument, .contents = question_.model.contents});
    }
    if (!run.model.hub_id.empty()) try_model({.name = run.model.hub_id});
    std::string cause;
    for (const Question& question : tries) {
      try {
        const auto attempt = [&] { return as_run(run, question); };
        if (auto scenario = secrets::with_safe_errors(question.command, attempt)) return *scenario;
        if (cause.empty()) cause = say("the files of that name now hold another model");
      } catch (const InputError& error) {
        if (cause.empty()) cause = error.what();
      }
    }
    refuse("{place}: the setup that it ran, with {model}, cannot be read here: {cause}", place_,
           printable(run.model.name), cause);
  }

  /// A name that is sold in several sizes means the question's own.
  std::vector<Card> cards_for(const BenchmarkSetup& setup) {
    const std::vector<Card>& asked = subject_.hardware.cards;
    std::vector<Card> cards;
    for (const std::string& name : setup.cards.value_or(std::vector<std::string>{})) {
      const std::vector<const Card*> called = variants_called(name, known_);
      if (called.empty()) continue;
      const auto own = std::ranges::find_if(asked, [&](const Card& card) {
        return std::ranges::count(called, card.id, &Card::id) > 0;
      });
      cards.push_back(own != asked.end() ? *own : *called.front());
    }
    if (!cards.empty() || (setup.cards && setup.cards->empty())) return cards;
    if (asked.empty()) {
      refuse("{place}: it names no card that kvgauge knows; say with --gpu which it ran on",
             place_);
    }
    note(remark(
        "measured-setup",
        setup.command.empty()
            ? say("{file} does not describe its server, which is assumed to have had this "
                  "engine, these flags and these cards.",
                  place_)
            : say("{file} names no known card, and is assumed to have run on these.", place_)));
    return asked;
  }

  std::shared_ptr<const Model> model_for(const BenchmarkedModel& described) {
    for (const auto& [known, model] : models_) {
      if (known == described) return model;
    }
    if (models_.size() == kMostMeasuredModels) {
      refuse("{place}: it has more than {most} models; keep those that are most like yours", place_,
             kMostMeasuredModels);
    }
    const std::string folder = std::filesystem::path(question_.measured.name).parent_path();
    FoundModel found = find_benchmarked(described, subject_, folder, sources_);
    if (!found.assumption.empty()) note(remark("measured-model", std::move(found.assumption)));
    return models_.emplace_back(described, std::move(found.model)).second;
  }

  /// The question itself under the benchmark's load, for a client that says nothing of its server.
  Question served_as_asked(const Timing& timing, bool same_model) const {
    Question question{.input = timing.input,
                      .output = timing.output,
                      .sequences = std::max<Count>(1, std::llround(timing.together))};
    if (lower(question_.engine) != "all")
      question.engine =
          compares_engines(question_) ? engines_compared(question_).back() : question_.engine;
    question.dtype = question_.dtype;
    question.kv_dtype = question_.kv_dtype;
    if (same_model) {
      question.model.weights = question_.model.weights;
      question.command = question_.command;
    } else if (!question_.command.empty()) {
      question.engine = engine_running(command_from(question_.command)).name;
    }
    return question;
  }

  speed::StepModel steps_of(const BenchmarkTest& test) {
    const BenchmarkSetup& setup = test.setup;
    Subject subject = subject_;
    subject.hardware.cards = cards_for(setup);
    try {
      subject.model = model_for(setup.model);
      const bool same_model = subject.model == subject_.model;
      if (!same_model) subject.model_argument.clear();
      Question question = served_as_asked(test.timing, same_model);
      if (!setup.command.empty()) question = {.command = setup.command};
      speed::StepModel model = steps_of(scenario_of(subject, question));
      model.execution.sequences = 0;  // The clients that it counted did run at once.
      return model;
    } catch (const InputError& error) {
      if (std::string_view(error.what()).starts_with(place_)) throw;
      refuse("{place}:{line}: {cause}", place_, test.line, error.what());
    }
  }

  const Question& question_;
  const Subject& subject_;
  const Sources& sources_;
  std::string place_;
  std::vector<Card> known_;

  std::vector<std::pair<BenchmarkedModel, std::shared_ptr<const Model>>> models_;
  std::vector<speed::Sample> samples_;
  std::vector<Card> cards_;  ///< The most that any sample ran on.
  std::string engine_;
  std::vector<Note> notes_;
};

}  // namespace

std::shared_ptr<const speed::Correction> read_correction(const Question& question,
                                                         const Subject& subject,
                                                         const Sources& sources) {
  if (question.measured.name.empty() && !question.measured.contents) return nullptr;
  File file = sources.open(question.measured);
  const std::string place = file.place();
  const std::string text = read_log_text(std::move(file), kLargestMeasurement);
  Measurement measurement(question, subject, sources, place);
  if (contains(text, "\"run_record\"")) {
    measurement.add(safe_run(parse_record(text, place)));
  } else if (const auto tests = benchmark_tests(text, place); !tests.empty()) {
    secrets::with_safe_errors(question.command, [&] { measurement.add(tests); });
  } else {
    refuse(
        "{place}: it holds no speed; --measured takes a record of kvgauge verify, or what "
        "llama-bench or vllm bench serve prints or saves",
        place);
  }
  return std::make_shared<const speed::Correction>(measurement.correction());
}

}  // namespace kvgauge
