#pragma once

#include <cmath>

namespace kvgauge {

/// The root of the sum of squares. std::hypot's last bit differs between C libraries, and a square
/// root's does not.
inline double in_quadrature(double first, double second) {
  return std::sqrt(first * first + second * second);
}

}  // namespace kvgauge
