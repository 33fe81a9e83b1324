#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace kvgauge::deployment::shell {

/// Nothing stands for a number that is not known.
using Number = std::optional<std::int64_t>;

struct NumberVariables {
  std::function<Number(const std::string& name)> get;
  std::function<void(const std::string& name, Number number)> set;
};

/// The value of what stands in `$((...))` once its dollars are filled in, with bash's operators on
/// 64 bits. Not known where it holds the mark of a gap, or where bash would fail.
Number calculated(std::string_view expression, const NumberVariables& variables);

}  // namespace kvgauge::deployment::shell
