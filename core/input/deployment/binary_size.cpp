#include "input/deployment/binary_size.h"

#include <re2/re2.h>

#include <cmath>
#include <cstdint>

#include "base/text.h"

namespace kvgauge::deployment {

std::optional<Bytes> binary_size(const std::string& text) {
  static const RE2 kSize(R"((?i)(\d{1,15}(?:\.\d+)?) ?(?:([kmgt])i?)?b?)", RE2::Latin1);
  double number = 0;
  std::string unit;
  if (!RE2::FullMatch(text, kSize, &number, &unit)) return std::nullopt;
  if (!unit.empty()) {
    number *= std::pow(1024.0, static_cast<double>(std::string_view("kmgt").find(lower(unit)) + 1));
  }
  constexpr double kLargestSize = 0x1p60;
  if (number > kLargestSize) return std::nullopt;
  return Bytes{static_cast<std::int64_t>(number)};
}

}  // namespace kvgauge::deployment
