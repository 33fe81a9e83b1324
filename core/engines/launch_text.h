#pragma once

#include <span>
#include <string_view>

#include "input/launch/read.h"

namespace kvgauge {

/// What the readers of launch text need to know about each engine that has a command line.
std::span<const launch::Server> all_servers();

/// Whether a text that is given as a command is a whole launch file.
bool is_pasted_file(std::string_view text);

}  // namespace kvgauge
