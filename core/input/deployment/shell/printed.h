#pragma once

#include <optional>

#include "input/deployment/shell/value.h"

namespace kvgauge::deployment::shell {

/// What a command prints, for the few whose output follows from their words and input alone: echo,
/// printf, dirname, basename, realpath, seq, and the simplest uses of cat, tr and wc. Nothing for
/// any other. `folder` is the one in which it runs.
std::optional<Value> printed_by(const Values& words, const std::optional<Value>& input,
                                const Value& folder, Ledger& ledger);

}  // namespace kvgauge::deployment::shell
