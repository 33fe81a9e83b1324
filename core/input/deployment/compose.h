#pragma once

#include <span>
#include <string_view>

#include "input/deployment/found.h"

/// The format of Docker Compose.
namespace kvgauge::deployment {

bool is_compose(const LaunchFile& file);
Found read_compose(const LaunchFile& file, const Context& context);

/// The `docker run` that does what the one server of a pasted file does. It is given no variables
/// and no other files.
launch::Words pasted_compose_words(std::string_view text, std::span<const launch::Server> servers);

}  // namespace kvgauge::deployment
