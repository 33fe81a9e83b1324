#pragma once

#include "input/deployment/found.h"

/// The format of Dockerfiles. The folder of the file is taken for the build's context.
namespace kvgauge::deployment {

bool is_dockerfile(const LaunchFile& file);
Found read_dockerfile(const LaunchFile& file, const Context& context);

}  // namespace kvgauge::deployment
