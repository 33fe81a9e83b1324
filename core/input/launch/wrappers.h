#pragma once

#include <optional>
#include <span>
#include <string>

#include "input/launch/surroundings.h"

namespace kvgauge::launch {

/// What a wrapper does to the variables that were set before it.
enum class Passes {
  All,
  /// All, but one that is added must follow it: the shell's own `time` must start its step.
  AllFromBehind,
  None,
};

struct ReadWrapper {
  Wrapper wrapper;
  Passes passes = Passes::All;
  Words kept;     ///< The names that it passes although it passes none.
  Words removed;  ///< The names that it holds back although it passes all.
  /// NAME=value words may follow it.
  bool takes_variables = false;
  bool on_windows = false;  ///< Windows has it too, and means the same by it.
};

/// The known wrapper with which `words` begin, with its own options and operands.
std::optional<ReadWrapper> wrapper_at(std::span<const std::string> words);

/// `sh -c` or the like, where `words` begin with that and its text follows.
std::optional<Shell> shell_at(std::span<const std::string> words);

}  // namespace kvgauge::launch
