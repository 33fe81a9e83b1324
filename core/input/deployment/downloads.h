#pragma once

#include <vector>

#include "input/deployment/container.h"

namespace kvgauge::deployment {

/// The models that a container fetches for others, such as an init container, with paths as it
/// sees them. `command` is its own, or that of one of its hooks.
std::vector<FetchedModel> models_fetched_by(const ContainerSpec& container,
                                            const std::vector<PlacedText>& command,
                                            const Context& context);

}  // namespace kvgauge::deployment
