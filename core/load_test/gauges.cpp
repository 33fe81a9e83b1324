#include "load_test/gauges.h"

#include <optional>

namespace kvgauge::load_test {

Gauges read_gauges(const Dialect& dialect, std::string_view body) {
  constexpr double kLargestExactCount = 0x1p53;
  const auto is_count = [](double value) { return value >= 0 && value <= kLargestExactCount; };
  Gauges gauges = dialect.gauges_in(body);
  for (std::optional<Gauges::Level>* level : {&gauges.running, &gauges.waiting, &gauges.cache}) {
    if (*level && !is_count((*level)->value)) level->reset();
  }
  for (std::optional<double>* total : {&gauges.generated, &gauges.preempted, &gauges.prefix_hits}) {
    if (!is_count(total->value_or(0))) total->reset();
  }
  return gauges;
}

}  // namespace kvgauge::load_test
