#pragma once

#include <stdexcept>

#include "fuzz/parts.h"
#include "kvgauge/error.h"
#include "kvgauge/question.h"
#include "plan/scenario.h"

namespace kvgauge::fuzz {

/// False if `work` was refused. Any other exception is a fault, and passes through.
template <typename Work>
bool accepts(Work work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// A rule that does not hold is a fault.
inline void require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

/// The built-in ones.
const std::vector<Card>& known_cards();

/// Inspects the model, and sizes one load on every engine.
void size_everywhere(Model model, Count cards);

/// Opens nothing: a model that is not built in is replaced by one that is, and the files that the
/// command names are taken from `files`.
Subject subject_of(const Question& question, const Parts& files);
void size_question(const Subject& subject, const Question& question);
/// Some of a command's flags are read by its scheduler alone.
void replay_three_requests(const Subject& subject, const Question& question);

}  // namespace kvgauge::fuzz
