#pragma once

#include <string_view>

namespace kvgauge::fuzz {

/// Reads the first part as a launch file without a name, and the others under their names, as one
/// folder. One input in eight then goes through the whole of `check`.
void launch_files(std::string_view input);

}  // namespace kvgauge::fuzz
