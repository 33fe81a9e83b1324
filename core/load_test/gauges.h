#pragma once

#include <string_view>

#include "load_test/dialect.h"

namespace kvgauge::load_test {

/// The gauges in a server's reply, without figures that no gauge can have: those that are negative,
/// not finite, or too large to be a count.
Gauges read_gauges(const Dialect& dialect, std::string_view body);

}  // namespace kvgauge::load_test
