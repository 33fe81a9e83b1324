#pragma once

#include <string>
#include <vector>

#include "kvgauge/answer.h"
#include "plan/scenario.h"

namespace kvgauge {

/// Whether `--engine` is "all", or a list with commas.
bool compares_engines(const Question& question);
/// Each as `--engine` takes one. In a list, a bare release is of the engine before it.
std::vector<std::string> engines_compared(const Question& question);

/// The question's load on each of those. One that refuses it keeps its place, with the cause.
Comparison comparison_of(const Subject& subject, const Question& question);

}  // namespace kvgauge
