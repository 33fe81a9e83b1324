#pragma once

#include "input/deployment/found.h"

/// The format of a router's presets: the INI file of llama-server's `--models-preset`.
namespace kvgauge::deployment {

bool is_presets(const LaunchFile& file);
/// As a router would read it that is given no other flags.
Found read_presets(const LaunchFile& file, const Context& context);

/// Puts the models of its presets in the place of each router among a file's servers.
Found with_routers_opened(Found found, const LaunchFile& file, const Context& context);

}  // namespace kvgauge::deployment
