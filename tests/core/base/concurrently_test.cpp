#include "base/concurrently.h"

#include <latch>

#include "message/message.h"
#include "support/expect.h"

namespace kvgauge {
namespace base_concurrently_test {

TEST(Concurrently, RunsEveryTaskOnce) {
  std::vector<int> runs(100);
  for_each_concurrently(runs.size(), 8, [&](std::size_t i) { ++runs[i]; });
  EXPECT_THAT(runs, ::testing::Each(1));
}

TEST(Concurrently, ThrowsTheFirstErrorOfTasksThatRanTogether) {
  std::latch all_started(4);
  const auto task = [&](std::size_t i) {
    all_started.arrive_and_wait();
    if (i > 0) refuse("task {index}", i);
  };
  EXPECT_EQ(refusal_of([&] { for_each_concurrently(4, 4, task); }), "task 1");
}

}  // namespace base_concurrently_test
}  // namespace kvgauge
