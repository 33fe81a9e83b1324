#include "count/tally.h"

#include <algorithm>
#include <random>

#include "support/expect.h"

namespace kvgauge {
namespace count_tally_test {

ValueTally tally_of(const std::vector<Count>& values) {
  ValueTally tally;
  for (const Count value : values) tally.add(value);
  return tally;
}

TEST(ValueTally, TakesThePercentileAtItsRankRoundedUp) {
  const Distribution found = tally_of({40, 10, 30, 20}).distribution();
  EXPECT_EQ(found.least, 10);
  EXPECT_EQ(found.median, 20);
  EXPECT_EQ(found.p95, 40);
  EXPECT_EQ(found.total, 100);
}

TEST(ValueTally, AgreesWithASortedListAndBinsEveryValueOnce) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Count offset = random() % 2 == 0 ? 0 : static_cast<Count>(random() % 5000);
    const Count range = Count{1} << (random() % 20);
    std::vector<Count> values(1 + random() % 300);
    for (Count& value : values) value = offset + static_cast<Count>(random() % range);
    const ValueTally tally = tally_of(values);
    std::ranges::sort(values);

    const Distribution found = tally.distribution();
    EXPECT_EQ(found.median, values[(values.size() - 1) / 2]);
    EXPECT_EQ(found.p99, values[(values.size() * 99 - 1) / 100]);
    EXPECT_EQ(found.most, values.back());

    const std::vector<HistogramBin> bins = tally.histogram();
    EXPECT_LE(bins.size(), 18);
    Count next = values.front();
    for (const HistogramBin& bin : bins) {
      EXPECT_EQ(bin.from.count, next);
      EXPECT_EQ(bin.requests, std::ranges::upper_bound(values, bin.to.count) -
                                  std::ranges::lower_bound(values, bin.from.count));
      next = bin.to.count + 1;
    }
    EXPECT_GT(next, values.back());
  }
}

}  // namespace count_tally_test
}  // namespace kvgauge
