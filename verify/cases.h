#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "kvgauge/run.h"
#include "kvgauge/sheet.h"
#include "kvgauge/units.h"
#include "model/arithmetic.h"

namespace kvgauge::load_test {

/// So many sequences of one length, all resident at once.
struct Shape {
  Count sequences = 1;
  Positions input;
  Positions output;

  Positions length() const { return input + output; }
};

/// Whether `size` says that a shape fits. Nothing where it has nothing to judge against.
using Predictor = std::function<std::optional<bool>(const Shape&)>;

Shape shape_of(const Sheet& sheet, Case which);
/// The longest that one client sends to so many sequences at once.
Positions longest_sendable(Count sequences);

/// A case that has not been run.
CaseResult planned_case(CaseResult::Kind kind, const Shape& shape, const Predictor& predict);
/// The three cases, the corner and the release, in the order in which they run. Refuses one that
/// cannot be sent.
std::vector<CaseResult> planned_cases(const Sheet& sheet, bool corner, const Predictor& predict);

/// As `Run::outcome` defines it.
Outcome overall_outcome(const Run& run);

}  // namespace kvgauge::load_test
