#pragma once

// What changes between two releases of an engine, and which rule changes it.

#include <vector>

#include "kvgauge/answer.h"
#include "plan/scenario.h"

namespace kvgauge {

KeyFigures key_figures(const Answer& answer);

/// Speeds within half a percent, and room within a hundredth of a sequence, count as the same.
bool same_speed(const KeyFigures& one, const KeyFigures& other);
bool same_room(const KeyFigures& one, const KeyFigures& other);
bool same_verdict(const Verdict& one, const Verdict& other);
bool same_figures(const KeyFigures& one, const KeyFigures& other);

/// The steps from one answer to another, which are of one question on two releases of an engine.
/// The rules between them are applied one at a time, the oldest first, and the question is sized
/// after each. None if the answers have the same figures.
std::vector<UpgradeStep> release_steps(const Subject& subject, const Question& question,
                                       const Answer& from, const Answer& to);

}  // namespace kvgauge
