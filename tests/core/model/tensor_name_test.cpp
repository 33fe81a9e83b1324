#include "model/tensor_name.h"

#include <gtest/gtest.h>

#include <string>

namespace kvgauge {
namespace model_tensor_name_test {

std::string parts_in(std::string_view name) {
  const std::optional<BlockTensorName> parts = block_tensor_name(name);
  if (!parts) return "none";
  return std::string(parts->stack) + "|" + std::to_string(parts->block) + "|" +
         std::string(parts->rest);
}

TEST(BlockTensorName, HasAStackANumberAndTheRest) {
  EXPECT_EQ(parts_in("blk.31.ffn_up.weight"), "|31|ffn_up.weight");
  EXPECT_EQ(parts_in("enc.blk.0.attn_q.weight"), "enc.|0|attn_q.weight");
}

TEST(BlockTensorName, IsAbsentWithoutAWholeNumberOfUpToNineDigits) {
  for (const char* name :
       {"output.weight", "blk.3", "blk..a", "blk.-1.a", "blk.x.a", "blk.1234567890.a"}) {
    EXPECT_EQ(parts_in(name), "none") << name;
  }
}

}  // namespace model_tensor_name_test
}  // namespace kvgauge
