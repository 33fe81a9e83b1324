#pragma once

// How a load that was scraped from a server becomes a question's, and what an answer says of it.

#include <optional>
#include <string_view>
#include <vector>

#include "kvgauge/answer.h"
#include "kvgauge/fit.h"
#include "metrics/scraped_load.h"
#include "plan/scenario.h"

namespace kvgauge {

/// The codes of the remarks without which a scraped load would be misread.
inline constexpr std::string_view kScrapedRemarks = "load-from-metrics metrics-limits server-pool";

/// The question, with its scraped load in the options that it leaves unset. `limit` is the longest
/// sequence that the server to be sized allows. Throws InputError if the concurrency is not known.
Question with_scraped_load(Question question, std::optional<Positions> limit);
/// The same, with the limit of the question's command or else of its model.
Question with_scraped_load(Question question, const Subject& subject);
/// The mean lengths alone, for arrivals at a rate.
Question with_scraped_lengths(Question question);

/// An answer's pool in tokens, counted as the scraped server counts its own. Nothing for another
/// engine's, or where either has none.
std::optional<ScrapedLoad::Measure> pool_beside(const ScrapedLoad& load, const Answer* answer);

/// The answer of `fit` whose pool is that of the question's cards. Null where it names none.
inline const Answer* answer_on_own_cards(const Fit& fit) {
  return fit.most_sequences ? &fit.most_sequences->answer : nullptr;
}

/// The load's notes and, where the server reports its pool, how that compares with the answer's.
std::vector<Note> notes_on_scraped(const ScrapedLoad& load, const Answer* answer);
/// Puts those before the answer's own, if its question has a scraped load.
void add_scraped_notes(Answer& answer);

}  // namespace kvgauge
