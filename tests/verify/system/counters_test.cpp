#include "system/counters.h"

#include <unistd.h>

#include <atomic>

#include "support/expect.h"
#include "support/files.h"

namespace kvgauge::os {
namespace system_counters_test {

TEST(Counters, ReadsEachCardThatHasMemoryOfItsOwn) {
  const ScopedVariable cards("MOCK_NVML_DEVICES",
                             "NVIDIA GB10,121,0,0,0,0\nNVIDIA L4,89,23034,434,100,0");
  const std::vector<Counter> counters = device_counters(read_nvml(KVGAUGE_MOCK_NVML));
  ASSERT_EQ(counters.size(), 1U);
  EXPECT_EQ(counters[0].scope, "all processes");
  EXPECT_EQ(counters[0].card, "NVIDIA L4");
  EXPECT_EQ(counters[0].usable, 22600 * kMiB);
  EXPECT_EQ(counters[0].read(), 100 * kMiB);
}

TEST(Counters, HasNoCardsWithoutTheDriver) {
  EXPECT_TRUE(device_counters(read_nvml("libkvgauge-no-such-driver.so")).empty());
}

TEST(Counters, SeesMemoryThatThisProcessTouches) {
  const Counter host = host_counter(getpid());
  const Bytes before = host.read().value();
  const std::string touched((64 * kMiB).count, 'x');
  EXPECT_GT(host.read().value() - before, 60 * kMiB) << touched.size();
}

TEST(Sampler, KeepsAPeakThatHasPassedAndStartsAfreshInEachPhase) {
  std::atomic<Count> value = 10;
  std::atomic<Count> last_read = 0;
  const auto read = [&] {
    const Bytes now{last_read = value.load()};
    last_read.notify_all();
    return now;
  };
  Sampler sampler({{.name = "level", .read = read}, {.read = [] { return std::nullopt; }}});
  value = 90;
  last_read.wait(10);
  value = 30;

  const std::vector<Reading> first = sampler.next_phase();
  ASSERT_EQ(first.size(), 1U);
  EXPECT_EQ(first[0].baseline, Bytes{10});
  EXPECT_EQ(first[0].peak, Bytes{90});
  EXPECT_EQ(first[0].last, Bytes{30});
  EXPECT_EQ(sampler.next_phase().at(0).peak, Bytes{30});
}

}  // namespace system_counters_test
}  // namespace kvgauge::os
