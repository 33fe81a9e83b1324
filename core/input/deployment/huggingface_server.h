#pragma once

#include "input/deployment/container.h"

namespace kvgauge::deployment {

/// KServe's Hugging Face server is vLLM behind flags of its own. Rewrites a container that runs it
/// as the vLLM command that takes the same memory, and leaves any other as it is.
void rewrite_huggingface_server(ContainerSpec& container);

}  // namespace kvgauge::deployment
