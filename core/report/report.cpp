#include "kvgauge/report.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "deploy/offer_ranking.h"
#include "engines/engine.h"
#include "message/message.h"
#include "model/figure.h"
#include "plan/answer.h"
#include "plan/chosen_model.h"
#include "plan/worksheet.h"
#include "report/counters.h"
#include "report/differences.h"
#include "report/findings.h"

namespace kvgauge::reporting {
namespace {

void add_runs(Report& report, const Setup& setup, std::vector<StoredRun> records) {
  for (StoredRun& record : records) {
    ReportedRun run{record.name, {}, devices_words(record), differences(setup, record)};
    run.concurrent = pace_of(record.run);
    const bool for_offer = std::ranges::any_of(report.offers, [&](const ReportedOffer& offer) {
      return std::ranges::count(offer.runs, run.name) > 0;
    });
    if (!run.differences.empty() && !for_offer) {
      report.notes.push_back(
          warning("run-differs", say("{run} does not count for this sheet: {differences}", run.name,
                                     join(run.differences, "; "))));
    }
    run.run = std::move(record.run);
    report.runs.push_back(std::move(run));
  }
}

/// The load in the format that the engine keeps it in, where the formula knows that format.
std::optional<CacheSummary> by_formula(const Setup& setup) {
  Question question = setup.answer.question;
  question.engine = formula_engine().name;
  question.command.clear();
  question.settings.clear();
  question.block_size.reset();
  if (question.cache != "static") question.cache.clear();
  const std::string& format = setup.answer.cache.format;
  question.kv_dtype = find_format(format) ? format : "";
  try {
    return answer_to(scenario_of(setup.subject, question)).cache;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

Report report_of(const Setup& setup, std::vector<StoredRun> records,
                 std::span<const Offer> offers) {
  const StoredRuns made = counting(setup, records);

  Report report{std::string(version()), setup.answer, cards_words(setup.subject.hardware.cards)};
  if (setup.subject.hardware.cards.empty() && !setup.answer.devices.empty()) {
    report.devices = say("no card is named");
  }
  report.cases = reported_cases(setup, made);
  report.checks = reported_checks(setup, made);
  report.predicted = prediction_for(report.cases);
  report.cannot_tell =
      !report.predicted && std::ranges::any_of(report.cases, [](const ReportedCase& one) {
        return one.calculated && one.calculated->verdict.cannot_tell;
      });
  report.outcome = outcome_of(report.cases, report.checks);
  report.memory = reported_memory(report.cases, made);
  report.speeds = reported_speeds(setup, report.cases, made);
  report.limits = reported_limits(setup, made);
  report.assumptions = assumptions_of(setup, made);
  report.worksheet = worksheet_of(as_chosen(setup.subject.model, setup.answer.question.model));
  report.formula = by_formula(setup);
  if (!offers.empty()) {
    report.offers = reported_offers(setup, offers, records);
    report.price_unit = deploy::price_unit(offers.front());
  }
  add_runs(report, setup, std::move(records));
  return report;
}

}  // namespace kvgauge::reporting
