#pragma once

#include <optional>
#include <vector>

#include "kvgauge/units.h"

namespace kvgauge::os {

/// The process and all its descendants; none if it is gone.
std::vector<int> process_tree(int pid);
/// The sum of their resident sets. Nothing if the process is gone.
std::optional<Bytes> resident_memory(int pid);

}  // namespace kvgauge::os
