#include "model/length_spread.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <vector>

#include "support/expect.h"

namespace kvgauge {
namespace model_length_spread_test {

TEST(LengthSpread, OfOneLengthIsThatLengthTimesTheRequests) {
  const LengthSpread spread({{Positions{3000}, 7}});
  EXPECT_EQ(spread.mean(), Positions{3000});
  EXPECT_EQ(spread.together(1000), Positions{3'000'000});
}

TEST(LengthSpread, IsAboveTheSampled99thPercentileAndNearIt) {
  std::mt19937 random(5);
  std::vector<Count> lengths(2000);
  std::map<Positions, Count> requests;
  for (Count& length : lengths) {
    length = std::llround(100 * std::exp2(static_cast<double>(random() % 700) / 100));
    ++requests[Positions{length}];
  }
  const LengthSpread spread(requests);
  for (const Count at_once : {1, 8, 64, 256}) {
    std::vector<Count> totals(2000);
    for (Count& total : totals) {
      for (Count i = 0; i < at_once; ++i) total += lengths[random() % lengths.size()];
    }
    std::ranges::sort(totals);
    const Count sampled = totals[totals.size() * 99 / 100];
    EXPECT_GE(spread.together(at_once).count, sampled) << at_once;
    EXPECT_LE(spread.together(at_once).count, sampled * 5 / 4) << at_once;
  }
}

TEST(LengthSpread, ComesDownToTheMeanForManyRequests) {
  const LengthSpread spread({{Positions{100}, 9}, {Positions{9100}, 1}});
  EXPECT_EQ(spread.together(1), Positions{9100});
  EXPECT_NEAR(static_cast<double>(spread.together(1'000'000).count), 1e9, 1e7);
}

}  // namespace model_length_spread_test
}  // namespace kvgauge
