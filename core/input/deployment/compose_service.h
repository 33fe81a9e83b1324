#pragma once

#include "input/deployment/compose_project.h"
#include "input/deployment/container.h"

namespace kvgauge::deployment {

/// The container that Compose starts for a service.
ContainerSpec container_of_service(const ComposeService& service, const Context& context,
                                   ExpansionBudget& budget);

}  // namespace kvgauge::deployment
