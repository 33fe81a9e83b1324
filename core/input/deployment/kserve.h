#pragma once

#include "input/deployment/pod.h"

namespace kvgauge::deployment {

/// The servers that KServe's controller makes of an InferenceService or LLMInferenceService.
Found read_kserve(const Manifest& manifest);

}  // namespace kvgauge::deployment
