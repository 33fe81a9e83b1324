#pragma once

#include "input/deployment/found.h"

/// The configuration of llama-swap, which starts a model's command when a request asks for it.
namespace kvgauge::deployment {

bool is_llama_swap(const LaunchFile& file);
Found read_llama_swap(const LaunchFile& file, const Context& context);

}  // namespace kvgauge::deployment
