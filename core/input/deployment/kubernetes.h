#pragma once

#include <any>

#include "input/deployment/found.h"

/// The format of Kubernetes manifests, as YAML or JSON.
namespace kvgauge::deployment {

bool is_kubernetes(const LaunchFile& file);
Found read_kubernetes(const LaunchFile& file, const Context& context);
void gather_kubernetes(const LaunchFile& file, std::any& gathered);

}  // namespace kvgauge::deployment
