#include "replay/histogram.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace kvgauge::replaying {
namespace replay_histogram_test {

TEST(Histogram, PercentilesAreAtMostAThousandthTooHigh) {
  std::mt19937_64 random(3);
  std::vector<Count> values(1000);
  Histogram histogram;
  for (Count& value : values) {
    const auto bits = random();
    value = static_cast<Count>(bits >> (20 + bits % 40));
    histogram.add(value, 1);
  }
  std::ranges::sort(values);
  const Spread<Count> spread = histogram.spread();
  for (const auto& [found, rank] :
       {std::pair{spread.median, 499}, {spread.p95, 949}, {spread.p99, 989}}) {
    EXPECT_GE(found, values[rank]);
    EXPECT_LE(found, values[rank] + values[rank] / 1000);
  }
  EXPECT_EQ(spread.peak, values.back());
}

TEST(Histogram, ARangeWeighsEachOfItsValuesAlike) {
  Histogram histogram;
  histogram.add_range(0, 1'000'000, 5);
  EXPECT_NEAR(static_cast<double>(histogram.spread().median), 500'000, 500);
  EXPECT_NEAR(static_cast<double>(histogram.spread().p95), 950'000, 950);
}

}  // namespace replay_histogram_test
}  // namespace kvgauge::replaying
