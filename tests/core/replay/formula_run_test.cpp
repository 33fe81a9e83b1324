#include <algorithm>
#include <sstream>
#include <vector>

#include "core/replay/traces.h"

namespace kvgauge::replaying {
namespace replay_formula_run_test {

constexpr Bytes kKiB{1024};

TEST(FormulaReplay, QueuedRequestsHoldNoCache) {
  ReplayQuestion question = asking(kKibModel, burst(20, 1000, 10));
  question.max_sequences = 2;
  const Replay result = replay(question);
  EXPECT_EQ(result.run.resident.peak, 2);
  EXPECT_EQ(result.run.queued.peak, 18);
  EXPECT_EQ(result.run.cache.peak, kKiB * 2 * 1010);
  // Ten rounds of 1 s for the prompt and 1 s for the answer.
  EXPECT_DOUBLE_EQ(result.run.seconds, 20);
  EXPECT_DOUBLE_EQ(result.run.wait.peak, 18);
  EXPECT_DOUBLE_EQ(result.run.first_token.peak, 19);
  EXPECT_DOUBLE_EQ(result.at_half_speed->seconds, 40);
  EXPECT_DOUBLE_EQ(result.at_twice_speed->seconds, 10);
  EXPECT_EQ(result.evidence, Evidence::Calculated);
}

TEST(FormulaReplay, APoolAdmitsInOrderAndRejectsWhatCanNeverFit) {
  ReplayQuestion question = asking(kKibModel, "0,590,10\n0,590,10\n0,90,10\n0,2000,10\n");
  question.pool = 1000 * kKiB;
  const ReplayRun run = replay(question).run;
  EXPECT_EQ(run.queued.peak, 2);
  EXPECT_EQ(run.outcomes.finished, 3);
  EXPECT_EQ(run.outcomes.rejected, 1);
}

TEST(FormulaReplay, AClientThatGivesUpFreesItsCacheOrItsPlace) {
  ReplayQuestion question = asking(kKibModel, "0,1000,1000\n0,1000,10\n4,1000,10\n");
  question.max_sequences = 1;
  question.timeout = 3;
  const ReplayRun run = replay(question).run;
  EXPECT_EQ(run.outcomes.cancelled, 2);
  EXPECT_EQ(run.outcomes.finished, 1);
  EXPECT_EQ(run.cache.peak, 1020 * kKiB);
}

TEST(FormulaReplay, OneRequestPeaksAtWhatSizeGives) {
  for (const char* model : {"gemma-3-12b", "qwen3-next-80b-a3b", "deepseek-v3"}) {
    const Answer sized = size(question_from(std::string(model) + " --context 3000"));
    EXPECT_EQ(replay(asking(model, "0,900,2100\n")).run.cache.peak,
              sized.cache.kv.bytes + sized.cache.state.bytes)
        << model;
  }
}

TEST(FormulaReplay, BlocksAreAllocatedButNotAllUseful) {
  const ReplayRun run =
      replay(asking(std::string(kKibModel) + "--block-size 256", "0,290,10\n")).run;
  EXPECT_EQ(run.cache.peak, 512 * kKiB);
  EXPECT_EQ(run.useful.peak, 300 * kKiB);
}

TEST(FormulaReplay, PeaksEqualThoseOfEveryRequestSummedAtEachEnd) {
  struct Row {
    double start = 0;
    double input = 0;
    double output = 0;
    double end() const { return start + input / 1000 + output / 10; }
  };
  for (unsigned seed = 0; seed < 5; ++seed) {
    const std::string text = random_rows(seed, 200);
    std::istringstream lines(text);
    std::vector<Row> rows;
    char comma = 0;
    for (Row row; lines >> row.start >> comma >> row.input >> comma >> row.output;)
      rows.push_back(row);
    double most_positions = 0;
    Count most_resident = 0;
    for (const Row& ending : rows) {
      const double now = ending.end() - 1e-7;
      double positions = 0;
      Count resident = 0;
      for (const Row& row : rows) {
        if (now < row.start || now > row.end()) continue;
        positions += row.input + std::max(row.output - (row.end() - now) * 10, 0.0);
        ++resident;
      }
      most_positions = std::max(most_positions, positions);
      most_resident = std::max(most_resident, resident);
    }
    const Replay result = replay(asking(kKibModel, text));
    EXPECT_EQ(result.run.resident.peak, most_resident);
    EXPECT_NEAR(static_cast<double>(result.run.cache.peak.count), most_positions * 1024, 2);
    EXPECT_EQ(std::ranges::max(result.series, {}, &SeriesPoint::cache).cache,
              result.run.cache.peak);
    EXPECT_LE(result.series.size(), 500U);
  }
}

}  // namespace replay_formula_run_test
}  // namespace kvgauge::replaying
