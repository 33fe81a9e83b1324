#pragma once

#include "input/launch/router.h"

namespace kvgauge::llamacpp {

/// llama-server without a model of its own, as common/preset.cpp and server-models.cpp have it.
extern const launch::Router kRouter;

}  // namespace kvgauge::llamacpp
