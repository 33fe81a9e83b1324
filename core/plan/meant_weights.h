#pragma once

#include "plan/scenario.h"

namespace kvgauge {

/// A config or a built-in name does not say which GGUF of the model is meant. Without --weights,
/// this gives the scenario the format that its command names, or else the engine's usual one.
void assume_weights(Scenario& scenario);

}  // namespace kvgauge
