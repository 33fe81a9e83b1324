#pragma once

#include <vector>

#include "input/deployment/found.h"

namespace kvgauge::deployment {

/// Gives the servers of a file of lines the annotations of its comments `# kvgauge: context=32k
/// sequences=8`. A comment holds for each server below it, until another gives the same name. One
/// with no server below it holds for all. A server with `skip=true` is taken out, with a remark.
void add_comments(const LaunchFile& file, Found& found);

}  // namespace kvgauge::deployment
