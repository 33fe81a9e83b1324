#include "deploy/fit.h"

#include <algorithm>

#include "base/text.h"
#include "deploy/card_plans.h"
#include "deploy/limits.h"
#include "deploy/steady_demand.h"
#include "deploy/targets.h"
#include "message/message.h"
#include "model/figure.h"
#include "picks/other_way.h"
#include "plan/answer.h"
#include "plan/card_kinds.h"
#include "plan/offload.h"
#include "plan/question_load.h"
#include "plan/search.h"

namespace kvgauge::deploy {
namespace {

constexpr Positions kUsualContext{8192};

/// The load for a question with no length: what its flags ask for, or else a usual one.
void assume_length(const Subject& subject, Question& question, std::vector<Note>& notes) {
  if (gives_length(question)) return;
  if (question.command.empty()) {
    const Positions trained = subject.model->trained_length.value_or(kUsualContext);
    question.context = std::max(std::min(kUsualContext, trained),
                                question.output.value_or(Positions{}) + Positions{1});
    notes.push_back(assumed_context(*question.context));
    return;
  }
  // Without cards, the capacity is what the flags say, not what memory would make of them.
  Subject flags_alone = subject;
  flags_alone.hardware = {};
  const LoadSummary capacity = answer_to(scenario_of(flags_alone, question)).load;
  question.context = capacity.longest;
  if (!question.sequences) question.sequences = capacity.sequences;
}

void fit_to_memory(Standard standard, const Subject& subject, const Scenario& scenario,
                   bool length_given, Fit& fit) {
  const Load& load = *scenario.job.load;
  const bool own_command = !scenario.question.command.empty();
  // A spill that the user's own flags cause at the smallest load is theirs to keep.
  if (own_command)
    standard.spill = candidate_with(scenario, 1, shortest_length(load)).verdict.spill;
  find_limits(standard, scenario, fit);
  for (const std::string& format : weight_formats_for(scenario)) {
    const Candidate candidate =
        held_to(fit.targets, standard,
                candidate_of([&] { return with_weights(scenario, subject, format); }));
    if (!candidate.meets(standard)) continue;
    fit.largest_weights = answer_to(*candidate.scenario, candidate.judgement);
    break;
  }

  const Candidate held = length_given || fit.targets.any()
                             ? candidate_of([&] { return scenario; })
                             : candidate_with(scenario, requests_in(load), shortest_length(load));
  const Candidate asked = held_to(fit.targets, standard, held);
  fit.fits = asked.meets(standard) || own_cards_suffice(subject, fit);
  if (fit.fits) return;
  fit.reason = asked.obstacle();
  if (held.meets(standard)) return;

  const std::optional<Candidate> offloaded = best_offload(standard, scenario);
  if (!offloaded) return;
  fit.offloaded = answer_to(*offloaded->scenario, offloaded->judgement);
  // It is a yes only where the host is known to hold its part, and the flags are kvgauge's to
  // choose.
  if (own_command || !fit.offloaded->host.usable) return;
  Standard spilling = standard;
  spilling.spill = offloaded->verdict.spill;
  const Candidate slowed = held_to(fit.targets, spilling, *offloaded);
  fit.fits = slowed.meets(spilling);
  fit.reason = fit.fits ? "" : say("with {spill}, {cause}", spilling.spill, slowed.obstacle());
  if (fit.frontier.empty()) find_limits(spilling, *offloaded->scenario, fit);
}

/// The warnings, which hold for any load. Remarks are about the one load that was sized.
std::vector<Note> lasting_notes(const Answer& answer) {
  std::vector<Note> notes = answer.notes;
  std::erase_if(notes, [](const Note& note) { return note.level != Note::Level::Warning; });
  return notes;
}

}  // namespace

Fit fit_for(const Subject& subject, const Question& question, std::span<const Offer> offers,
            const PlanOptions& options) {
  check_targets(options.targets, *subject.model);
  const bool names_memory = !subject.hardware.cards.empty() || subject.hardware.ram;
  if (!offers.empty() && !subject.hardware.cards.empty()) {
    refuse("--offers names the cards; leave out --gpu");
  }
  if (subject.model->weights.tensors.empty()) {
    refuse("fit needs the weights, which are not known for {name}; name a whole model",
           subject.model->name);
  }
  for (const Card& card : subject.hardware.cards) {
    if (!options.targets.any() || card.bandwidth > 0) continue;
    refuse(
        "--gpu {id}: its memory bandwidth is not known, so no target can be checked; name the "
        "card, or describe it in a --cards file",
        card.id);
  }
  Question asked = question;
  const Engine& engine = engine_for(asked, subject, true);
  if (engine.is_formula) {
    refuse("the formula can only show that a card is too small; choose another --engine for fit");
  }
  if (asked.engine.empty()) asked.engine = engine.name;

  Fit fit;
  fit.targets = options.targets;
  fit.hardware = hardware_words(subject.hardware);
  assume_length(subject, asked, fit.notes);
  Scenario scenario = scenario_of(subject, asked);
  scenario = with_load(scenario, *scenario.job.load);
  const Answer answer = answer_to(scenario);
  fit.model = answer.model;
  fit.engine = answer.engine;
  fit.load = answer.load;
  std::ranges::copy(lasting_notes(answer), std::back_inserter(fit.notes));

  const Standard standard{.uncounted = !answer.verdict.uncounted.empty()};
  // The host's memory alone decides nothing for an engine that needs a card.
  const bool needs_card =
      subject.hardware.cards.empty() && !answer.verdict.fits && !answer.verdict.cannot_tell;
  const bool asks_of_own = names_memory && offers.empty();
  fit.reason =
      find_plans(SteadyDemand(standard, scenario, options.targets), subject, offers, options, fit);
  fit.fits = fit.reason.empty();
  if (asks_of_own && needs_card) {
    fit.hardware.clear();
  } else if (asks_of_own) {
    fit.reason.clear();
    fit_to_memory(standard, subject, scenario, gives_length(question), fit);
  }
  if (asks_of_own && question.engine.empty() && question.command.empty() &&
      (needs_card || !fit.fits || fit.offloaded)) {
    fit.other_way = picks::other_way(subject, scenario, options.targets);
  }
  if (fit.fits && standard.uncounted) {
    fit.fits = false;
    fit.cannot_tell = true;
    fit.reason = say("these limits leave out what is not counted: {uncounted}",
                     join(answer.verdict.uncounted, ", "));
  }
  return fit;
}

}  // namespace kvgauge::deploy
