#pragma once

#include <string>

#include "ask/ask.h"

namespace kvgauge::asking {

/// The line for the request's shell that has `kvgauge size` give this result. It names each file
/// as the request does, and leaves out what might be secret.
std::string size_line(Request request, const Result& result);

}  // namespace kvgauge::asking
