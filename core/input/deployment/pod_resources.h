#pragma once

#include "input/deployment/pod.h"

namespace kvgauge::deployment {

/// Fills in the cards, machines, memory and shared memory of one of the pod's containers. The
/// variables of `spec` must be there already.
void add_pod_resources(const Yaml& container, const Pod& pod, const Manifest& manifest,
                       ContainerSpec& spec);

/// The bytes of a Kubernetes quantity: "96Gi", "1.5G", "129e6".
std::optional<Bytes> kubernetes_quantity(std::string_view text);

}  // namespace kvgauge::deployment
