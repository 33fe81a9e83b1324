#include "made_runs.h"

namespace kvgauge::made {
namespace report_cases_test {

TEST(ReportedCases, AreUntestedWithoutARunHoweverWellTheyFit) {
  const Report report = report_on(llama_sheet(), {});
  EXPECT_EQ(report.predicted, true);
  EXPECT_EQ(report.outcome, Outcome::Untested);
  for (const ReportedCase& one : report.cases) EXPECT_EQ(one.outcome, Outcome::Untested);
}

TEST(ReportedCases, PassWithTheCornerStillUntested) {
  const Report report = report_on(llama_sheet(), {passed_run(llama_sheet())});
  EXPECT_EQ(report.outcome, Outcome::Passed);
  EXPECT_EQ(report.cases.at(3).outcome, Outcome::Untested);
  EXPECT_EQ(report.cases[3].sequences, 4);
  EXPECT_EQ(report.cases[3].input, Positions{900});
}

TEST(ReportedCases, NeedARunOfTheirOwnLoad) {
  const Sheet longer =
      llama_sheet("--gpu l4", kFlags, "--input 400 --long-input 2000 --output 100 --sequences 4");
  const Report report = report_on(longer, {passed_run(llama_sheet())});
  EXPECT_EQ(report.cases[0].outcome, Outcome::Passed);
  EXPECT_EQ(report.cases[1].reason, "no run had this load");
  EXPECT_EQ(report.predicted, false);
  EXPECT_EQ(report.outcome, Outcome::Untested);
}

TEST(ReportedCases, KeepAFailureWhateverPassedBeforeOrAfter) {
  const MadeRun passed = passed_run(llama_sheet());
  MadeRun failed = passed;
  fail(failed.cases[2], "a request queued");
  const Report report = report_on(llama_sheet(), {passed, failed, passed});
  EXPECT_EQ(report.outcome, Outcome::Failed);
  EXPECT_THAT(report.cases[2].runs, ElementsAre("2.json"));
  EXPECT_THAT(report.cases[2].gap, HasSubstr("cannot be relied on"));
}

TEST(ReportedCases, KeepWhatAKilledRunFinished) {
  MadeRun run = passed_run(llama_sheet());
  run.finished = false;
  run.cases[2].outcome = Outcome::Untested;
  run.cases[2].reason = "the run was stopped during this case";
  const Report report = report_on(llama_sheet(), {run});
  EXPECT_EQ(report.cases[1].outcome, Outcome::Passed);
  EXPECT_EQ(report.cases[2].reason, "the run was stopped during this case");
  EXPECT_EQ(report.outcome, Outcome::Untested);
}

TEST(ReportedCases, FailWhenTheServerDidNotStartOrDied) {
  MadeRun run = passed_run(llama_sheet());
  run.checks = {{"alive", Outcome::Failed, "it was killed"}};
  EXPECT_EQ(report_on(llama_sheet(), {run}).outcome, Outcome::Failed);

  run.cases.clear();
  run.checks = {{"start", Outcome::Failed, "out of memory"}};
  const ReportedCase usual = report_on(llama_sheet(), {run}).cases[0];
  EXPECT_EQ(usual.reason, "it did not start: out of memory");
  EXPECT_THAT(usual.gap, HasSubstr("though it was calculated to fit"));
}

TEST(ReportedCases, ShowNothingOfACriterionThatCameLater) {
  Sheet strict = llama_sheet();
  strict.acceptance.json = true;
  const Report later = report_on(strict, {passed_run(llama_sheet())});
  EXPECT_EQ(later.outcome, Outcome::Untested);
  EXPECT_EQ(later.checks.at(1).outcome, Outcome::Untested);

  MadeRun run = passed_run(strict);
  run.cases[0].requests[0].acceptable = true;
  run.cases[1].requests[0].acceptable = false;
  EXPECT_EQ(report_on(strict, {run}).checks.at(1).detail, "1 of 2 answers met the criteria");
}

TEST(ReportedCases, FailWhenTheCacheIsKept) {
  MadeRun run = passed_run(llama_sheet());
  fail(run.cases.emplace_back(CaseResult{CaseResult::Kind::Release}), "kept after a cancel");
  EXPECT_EQ(report_on(llama_sheet(), {run}).outcome, Outcome::Failed);
}

TEST(ReportedRuns, GiveThePaceOfTheConcurrentCase) {
  MadeRun run = passed_run(llama_sheet());
  run.cases[2].requests.push_back({.id = "an earlier try", .sent = 0, .ended = 0.9});
  const ReportedPace pace = report_on(llama_sheet(), {run}).runs.at(0).concurrent.value();
  EXPECT_EQ(pace.first_token, 0.5);
  EXPECT_EQ(pace.tokens_per_second, 200);  // 4 x 100 tokens in 2 s
  EXPECT_EQ(pace.peak, 16 * kGiB);
}

}  // namespace report_cases_test
}  // namespace kvgauge::made
