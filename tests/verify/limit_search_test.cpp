#include "limit_search.h"

#include <random>

#include "support/expect.h"

namespace kvgauge::load_test {
namespace verify_limit_search_test {

TEST(LimitSearch, BracketsAnyEdgeFromAnyStart) {
  std::mt19937_64 random(5);
  for (int round = 0; round < 500; ++round) {
    const Positions edge{static_cast<Count>(2 + random() % 100'000)};
    const Positions start{static_cast<Count>(random() % 200'000)};
    int steps = 0;
    const Edge found = find_edge(start, Positions{131'072}, 200, [&](Positions length) {
      ++steps;
      return length <= edge;
    });
    ASSERT_LE(found.below.value(), edge);
    ASSERT_GT(found.above.value(), edge);
    EXPECT_LE(found.above->count - found.below->count, std::max<Count>(1, edge.count / 200));
    EXPECT_LE(steps, 30);
  }
}

TEST(LimitSearch, EndsAtItsBounds) {
  const Edge open = find_edge(Positions{10}, Positions{99}, 200, [](Positions) { return true; });
  EXPECT_EQ(open.below, Positions{99});
  EXPECT_FALSE(open.above);
  const Edge shut = find_edge(Positions{10}, Positions{99}, 200, [](Positions) { return false; });
  EXPECT_FALSE(shut.below);
}

TEST(LimitSearch, VariesTheInputWhileThereIsRoomForTheOutput) {
  const Shape shape{4, Positions{400}, Positions{113}};
  EXPECT_EQ(at_length(shape, Positions{1000}).output, Positions{113});
  EXPECT_EQ(at_length(shape, Positions{300}).output, Positions{113});
  EXPECT_EQ(at_length(shape, Positions{100}).input, Positions{50});
}

TEST(LimitSearch, PredictsToThePosition) {
  const Predictor fits = [](const Shape& shape) { return shape.length() <= Positions{70'001}; };
  EXPECT_EQ(predicted_limit({1, Positions{9}, Positions{1}}, Positions{1 << 20}, fits),
            Positions{70'001});
}

}  // namespace verify_limit_search_test
}  // namespace kvgauge::load_test
