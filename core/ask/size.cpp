#include <memory>
#include <utility>
#include <vector>

#include "ask/answers.h"
#include "ask/intake.h"
#include "ask/offers.h"
#include "deploy/fit.h"
#include "plan/chosen_model.h"
#include "plan/comparison.h"
#include "plan/fixes.h"
#include "plan/from_metrics.h"
#include "plan/offload.h"
#include "plan/variations.h"
#include "plan/worksheet.h"

namespace kvgauge {

std::string_view version() { return KVGAUGE_VERSION; }

Worksheet inspect(const ModelChoice& model, const Sources& sources) {
  return worksheet_of(as_chosen(Intake({.model = model}).subject(sources).model, model));
}

Answer size(const Question& question, const Sources& sources) {
  const Intake intake(question);
  const Subject subject = intake.subject(sources);
  const Scenario scenario = scenario_of(subject, with_scraped_load(intake.question(), subject));
  Answer answer = answer_allowing_offload(scenario);
  answer.fixes = fixes_for(scenario, subject, answer.verdict);
  add_scraped_notes(answer);
  intake.add_note(answer.notes);
  return answer;
}

AnswerTable size(const Question& question, const Variations& variations, const Sources& sources) {
  Question first = question;
  if (!variations.kv_heads.empty()) first.model.kv_heads = variations.kv_heads.front();
  const Intake intake(question);
  const Subject subject = Intake(first).subject(sources);
  Question asked = intake.question();
  // A list replaces the scraped figure, as one value does.
  if (asked.scraped && !variations.contexts.empty()) asked.context = variations.contexts.front();
  if (asked.scraped && !variations.sequences.empty())
    asked.sequences = variations.sequences.front();
  AnswerTable table = answer_table(subject, with_scraped_load(asked, subject), variations);
  for (Answer& row : table.rows) {
    add_scraped_notes(row);
    intake.add_note(row.notes);
  }
  return table;
}

Comparison compare(const Question& question, const Sources& sources) {
  const Intake intake(question);
  const Subject subject = intake.subject(sources);
  Comparison comparison = comparison_of(subject, with_scraped_load(intake.question(), subject));
  for (Comparison::Entry& entry : comparison.entries) {
    if (!entry.answer) continue;
    add_scraped_notes(*entry.answer);
    intake.add_note(entry.answer->notes);
  }
  return comparison;
}

Fit fit(const Question& question, const Source& offers, const PlanOptions& options,
        const Sources& sources) {
  const Intake intake(question);
  const Subject subject = intake.subject(sources, true);
  Question asked = with_scraped_load(intake.question(), subject);
  const std::shared_ptr<const ScrapedLoad> scraped = std::exchange(asked.scraped, nullptr);
  Fit result = deploy::fit_for(subject, asked, offers_in(offers, sources), options);
  if (scraped) {
    const std::vector<Note> notes = notes_on_scraped(*scraped, answer_on_own_cards(result));
    result.notes.insert(result.notes.begin(), notes.begin(), notes.end());
    result.scraped = scraped;
  }
  intake.add_note(result.notes);
  return result;
}

}  // namespace kvgauge
