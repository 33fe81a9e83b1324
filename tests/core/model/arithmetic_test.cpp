#include "model/arithmetic.h"

#include "model/number_format.h"
#include "support/expect.h"

namespace kvgauge {
namespace model_arithmetic_test {

TEST(Arithmetic, RefusesWhatLeaves64Bits) {
  EXPECT_THROW(product({Count{1} << 32, Count{1} << 31}), InputError);
  EXPECT_THROW(kGiB * (Count{1} << 33), InputError);
  EXPECT_THROW(scaled(kGiB, 1e30), InputError);
}

TEST(Arithmetic, NeverConfusesGibAndGb) {
  EXPECT_EQ(readable(Bytes{4'026'531'840}), "3.75 GiB");
  EXPECT_EQ(readable(Bytes{4'026'531'840}, true), "4.03 GB");
  EXPECT_EQ(to_bytes("24GiB"), 24 * kGiB);
  EXPECT_EQ(to_bytes("24 gb"), Bytes{24'000'000'000});
  EXPECT_EQ(to_bytes("24G"), std::nullopt);
}

TEST(NumberFormat, CountsABlocksScales) {
  // q8_0 keeps 32 values in 32 bytes and one 16-bit scale.
  EXPECT_EQ(bytes_of(1024, *find_format("Q8_0")), Bytes{1088});
  EXPECT_EQ(find_format("torch.bfloat16"), kBf16);
}

TEST(Figure, ASumTakesTheWeakestEvidenceAndBothRanges) {
  const Figure sum =
      exact(Bytes{10}, Evidence::FromSource) + estimate(Bytes{5}, Bytes{4}, Bytes{7}, "");
  EXPECT_EQ(sum.evidence, Evidence::Estimated);
  EXPECT_EQ(std::tuple(sum.low, sum.bytes, sum.high), std::tuple(Bytes{14}, Bytes{15}, Bytes{17}));
}

}  // namespace model_arithmetic_test
}  // namespace kvgauge
