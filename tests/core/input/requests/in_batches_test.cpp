#include "input/requests/in_batches.h"

#include <atomic>
#include <stdexcept>

#include "local_files.h"
#include "support/expect.h"
#include "support/requests.h"

namespace kvgauge {
namespace requests_in_batches_test {

constexpr Count kManyLines = 50'000;

void in_batches_of_lines(Count threads, const Watcher& watcher,
                         const std::function<Delivery(std::span<const LogEntry>)>& work) {
  std::string lines;
  for (Count i = 0; i < kManyLines; ++i) lines += "a\n";
  TextStream text(open_source(text_source(lines)));
  RecordReader records(text, RecordLayout::TextLines);
  in_batches(records, threads, {text, "testing", watcher}, work);
}

TEST(InBatches, DeliversInOrderAndReadsOnlyALittleAhead) {
  Count delivered = 0;
  std::atomic<Count> started = 0;
  in_batches_of_lines(3, {}, [&](std::span<const LogEntry> batch) -> Delivery {
    started += std::ssize(batch);
    return [&, batch] {
      EXPECT_LT(started - delivered, kManyLines / 3);
      for (const LogEntry& record : batch) ASSERT_EQ(record.line, ++delivered);
    };
  });
  EXPECT_EQ(delivered, kManyLines);
}

TEST(InBatches, ThrowsTheEarliestError) {
  const auto fail = [](std::span<const LogEntry> batch) -> Delivery {
    throw InputError(std::to_string(batch.front().line));
  };
  EXPECT_EQ(refusal_of([&] { in_batches_of_lines(4, {}, fail); }), "1");
}

TEST(InBatches, StopsWhenTheWatcherThrows) {
  const Watcher interrupt = [](const Progress& progress) {
    EXPECT_EQ(progress.total, 2 * kManyLines);
    throw std::logic_error("interrupted");
  };
  const auto nothing = [](std::span<const LogEntry>) -> Delivery { return [] { FAIL(); }; };
  EXPECT_THROW(in_batches_of_lines(2, interrupt, nothing), std::logic_error);
}

}  // namespace requests_in_batches_test
}  // namespace kvgauge
