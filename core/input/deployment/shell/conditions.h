#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "input/deployment/shell/state.h"

/// `test`, `[ ]` and `[[ ]]`.
namespace kvgauge::deployment::shell {

struct Operand {
  Value value;
  /// In `[[ ]]`, the same as a pattern. Nothing where it is compared as text.
  std::optional<std::string> pattern;
};

/// Whether a file is known to be there. Nothing else is known of any file.
using FileIsThere = std::function<bool(const Value& path)>;

Status tested(std::span<const Operand> operands, const Ledger& ledger, const FileIsThere& is_there);

Status negated(Status status);

}  // namespace kvgauge::deployment::shell
