#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engines/engine.h"
#include "input/known_cards.h"
#include "kvgauge/question.h"

namespace kvgauge {

/// All that a question names, already read.
struct Subject {
  std::shared_ptr<const Model> model;  ///< As its files describe it.
  std::string model_argument;
  Companions companions;
  Hardware hardware;
  KnownCards known_cards;    ///< Read only when the question involves cards.
  bool command_ran = false;  ///< The question's command is that of a log.
  std::optional<std::chrono::year_month> this_month;
  std::shared_ptr<const speed::Correction> correction;  ///< From the question's `measured`.
};

/// A question made ready for its engine.
struct Scenario {
  const Engine* engine = nullptr;
  Job job;
  /// Asking it gives this scenario again. Its command is empty when kvgauge chooses the flags.
  Question question;
  std::vector<Note> notes;  ///< What had to be assumed.
};

/// The engine of the command or of `--engine`. With neither it is the formula, unless `must_place`
/// asks for one that can rule a card in: vLLM, or llama.cpp for weights or cards that vLLM does not
/// take.
const Engine& engine_for(const Question& question, const Subject& subject, bool must_place);

/// Throws InputError for a question that contradicts itself or its model.
Scenario scenario_of(const Subject& subject, const Question& question);

// The same scenario with one thing changed, and its command rewritten to match. Each throws
// InputError where the engine would refuse the result.

/// `keep_slots` is for a change of length alone, to flags that were sized with no load.
Scenario with_load(Scenario scenario, const Load& load, bool keep_slots = false);
Scenario with_cards(Scenario scenario, const std::vector<Card>& cards);
Scenario with_weights(Scenario scenario, const Subject& subject, const std::string& format);
Scenario with_job(Scenario scenario, const Job& job);

/// The value of --cache in its one spelling. Throws InputError for an unknown kind.
std::string cache_kind_from(const std::string& typed);

/// How the job's command names its model; empty if it names none.
std::string model_in_command(const Scenario& scenario);

}  // namespace kvgauge
