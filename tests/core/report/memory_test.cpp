#include "made_runs.h"

namespace kvgauge::made {
namespace report_memory_test {

using Match = ReportedMemory::Match;

ReportedMemory with_peak(Bytes peak, bool out_of_memory = false) {
  MadeRun run = passed_run(llama_sheet());
  run.cases[0].phases = {phase_with("prefill", {peak}, kGiB),
                         phase_with("generation", {kGiB}, kGiB)};
  if (out_of_memory) fail(run.cases[0], "out of memory", true);
  return row_of(report_on(llama_sheet(), {run}), Case::Usual, "GPU 0", "peak");
}

TEST(MemoryRows, SetsTheHighestPhaseLessOtherProgramsBesideTheTotal) {
  const Figure total = size(llama_sheet().question).devices.at(0).total;
  const ReportedMemory row = with_peak(kGiB + total.high);
  EXPECT_EQ(row.observed, total.high);
  EXPECT_EQ(row.calculated->bytes, total.bytes);
  EXPECT_EQ(row.match, Match::InRange);
  EXPECT_THAT(row.counter, HasSubstr("NVML memory used (all processes"));
}

TEST(MemoryRows, ExplainsAGapByItsCounter) {
  EXPECT_EQ(with_peak(22 * kGiB).match, Match::Above);
  EXPECT_THAT(with_peak(22 * kGiB).gap, HasSubstr("counts the whole card"));
  EXPECT_THAT(with_peak(2 * kGiB).gap, HasSubstr("can miss a brief peak"));
}

TEST(MemoryRows, NeverTakesAnOutOfMemoryPeakForTheNeed) {
  const ReportedMemory row =
      with_peak(kGiB + size(llama_sheet().question).devices.at(0).total.bytes, true);
  EXPECT_TRUE(row.lower_bound);
  EXPECT_EQ(row.match, Match::Untested);
  EXPECT_THAT(row.gap, HasSubstr("lower bound"));
}

TEST(MemoryRows, SetsTheLogBesideTodaysCalculation) {
  MadeRun run = passed_run(llama_sheet());
  // 2 x 32 layers x 8 heads x 128 x 2 bytes x 4,096 cells
  const auto cache = static_cast<double>((512 * kMiB).count);
  run.buffers = {{"GPU 0", "KV cache", ExplainedLine::Unit::Byte, cache + 4000, 5243},
                 {"GPU 0", "weights", ExplainedLine::Unit::Byte, 1000, 5243},
                 {"GPU 0", "LoRA", ExplainedLine::Unit::Byte, 1000, 5243}};
  const Report report = report_on(llama_sheet(), {run});
  EXPECT_EQ(row_of(report, {}, "GPU 0", "KV cache").match, Match::Exact);
  EXPECT_EQ(row_of(report, {}, "GPU 0", "weights").match, Match::Below);
  EXPECT_EQ(row_of(report, {}, "GPU 0", "LoRA").match, Match::NotCalculated);
  EXPECT_EQ(row_of(report, Case::Usual, "GPU 0", "scratch").match, Match::Untested);
}

TEST(MemoryRows, KeepsPyTorchsCountersApartAndReadsTheCacheFromItsTensors) {
  const Sheet sheet =
      sheet_for(fmt::format("llama-3.1-8b --engine transformers --gpu l4 {}", kLoad));
  MadeRun run = passed_run(sheet);
  run.server.url.clear();
  // 128 KiB a position x 4 x 500
  run.cases[2].cache = ObservedCache{Bytes{262'144'000}, {}, 4, Positions{500}, "DynamicCache"};
  run.cases[2].phases[0].counters = {
      {"torch.cuda.memory_allocated", "tensors", 0, Counter::Unit::Byte, 0, 100},
      {"torch.cuda.memory_reserved", "blocks", 0, Counter::Unit::Byte, 0, 300}};
  const Report report = report_on(sheet, {run});
  EXPECT_EQ(row_of(report, Case::Concurrent, "all", "KV cache").match, Match::Exact);

  const Budget& card = report.cases[2].calculated->devices.at(0);
  std::vector<Bytes> peaks;
  for (const ReportedMemory& row : report.memory) {
    if (row.item != "peak of tensors") continue;
    peaks.push_back(*row.observed);
    EXPECT_EQ(row.calculated->bytes, card.total.bytes - card.lines.runtime.bytes);
  }
  EXPECT_THAT(peaks, ElementsAre(Bytes{100}, Bytes{300}));
}

}  // namespace report_memory_test
}  // namespace kvgauge::made
