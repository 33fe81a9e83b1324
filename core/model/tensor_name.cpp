#include "model/tensor_name.h"

#include "base/text.h"

namespace kvgauge {

std::optional<BlockTensorName> block_tensor_name(std::string_view name) {
  constexpr std::string_view kBlock = "blk.";
  constexpr std::size_t kMostDigits = 9;
  const std::size_t start = name.find(kBlock);
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view numbered = name.substr(start + kBlock.size());
  const std::size_t digits = numbered.find('.');
  if (digits > kMostDigits) return std::nullopt;
  const Count block = to_integer(numbered.substr(0, digits)).value_or(-1);
  if (block < 0) return std::nullopt;
  return BlockTensorName{name.substr(0, start), block, numbered.substr(digits + 1)};
}

}  // namespace kvgauge
