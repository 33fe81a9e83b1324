#pragma once

#include <optional>

#include "input/deployment/pod.h"

namespace kvgauge::deployment {

/// The vLLM servers that Ray Serve LLM makes of a RayService: one for each model and each group of
/// pods that it may land on. Nothing for another kind, or a service without such an application.
std::optional<Found> read_ray_service(const Manifest& manifest);

}  // namespace kvgauge::deployment
