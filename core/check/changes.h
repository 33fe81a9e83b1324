#pragma once

// What differs between two checks: of two versions of the files, or of two releases.

#include <vector>

#include "check/check.h"

namespace kvgauge::checking {

/// One for each server of `after`, in order, and then one for each that only `before` has. Servers
/// are matched by name.
std::vector<ServerChange> changes_between(const Check& before, const Check& after);

}  // namespace kvgauge::checking
