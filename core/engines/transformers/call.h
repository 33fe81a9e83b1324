#pragma once

#include <string>

#include "base/json.h"
#include "engines/transformers/settings.h"

namespace kvgauge::transformers {

/// The arguments of `generate` that do not depend on the lengths of one call.
Json generation_arguments(const Job& job, const Settings& settings);

/// The call of `generate` in Python, for the job's load. Empty for a model that generates nothing.
std::string call_for(const Job& job);

}  // namespace kvgauge::transformers
