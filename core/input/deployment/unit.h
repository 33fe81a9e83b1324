#pragma once

#include <any>

#include "input/deployment/found.h"

/// The format of systemd's services, their drop-ins, and Podman's `.container` units.
namespace kvgauge::deployment {

bool is_unit(const LaunchFile& file);
void gather_unit(const LaunchFile& file, std::any& gathered);
Found read_unit(const LaunchFile& file, const Context& context);

}  // namespace kvgauge::deployment
