#pragma once

#include <optional>
#include <string_view>

#include "model/arithmetic.h"

namespace kvgauge {

/// A GGUF's name for a tensor of a block, such as "enc.blk.3.ffn_up.weight".
struct BlockTensorName {
  std::string_view stack;  ///< "enc.", or nothing for the blocks of a plain decoder.
  Count block = 0;
  std::string_view rest;  ///< "ffn_up.weight".
};

/// Nothing for a tensor outside the blocks. The result points into `name`.
std::optional<BlockTensorName> block_tensor_name(std::string_view name);

}  // namespace kvgauge
