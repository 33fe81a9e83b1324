#include "made_runs.h"

namespace kvgauge::made {
namespace report_limits_test {

void add_step(MadeRun& run, std::int64_t input, Outcome outcome) {
  run.cases.push_back({.kind = CaseResult::Kind::Search,
                       .sequences = 4,
                       .input = Positions{input},
                       .output = Positions{100},
                       .outcome = outcome,
                       .reason = "out of memory",
                       .out_of_memory = outcome == Outcome::Failed});
}

TEST(ReportedLimits, AreCalculatedWithTheFlagsAsTheyAre) {
  const Report report = report_on(llama_sheet(), {});
  ASSERT_EQ(report.limits.size(), 3U);
  for (const ReportedLimit& limit : report.limits) {
    Question question = question_for(llama_sheet(), Case::Usual);
    question.sequences = limit.sequences;
    question.input = *limit.calculated - *question.output;
    EXPECT_EQ(size(question).verdict.fits, true);
    *question.input += Positions{1};
    EXPECT_EQ(size(question).verdict.fits, false);
    EXPECT_EQ(limit.passed, std::nullopt);
  }
}

TEST(ReportedLimits, LieBetweenTheLongestPassAndTheShortestFailure) {
  MadeRun run = passed_run(llama_sheet());
  add_step(run, 800, Outcome::Passed);
  add_step(run, 850, Outcome::Untested);
  add_step(run, 900, Outcome::Failed);
  add_step(run, 920, Outcome::Passed);
  const Report report = report_on(llama_sheet(), {run});
  EXPECT_EQ(report.outcome, Outcome::Passed);
  EXPECT_EQ(report.limits.back().passed, Positions{900});
  EXPECT_EQ(report.limits.back().failed, Positions{1000});
  EXPECT_THAT(render(report), HasSubstr("900 passed, 1,000 failed  901 to 999"));
  EXPECT_THAT(render(report), HasSubstr("a length failed that was calculated to fit"));
}

TEST(ReportedLimits, AreNotSetByAnUnacceptableAnswer) {
  MadeRun run = passed_run(llama_sheet());
  fail(run.cases[2], "no JSON");
  run.cases[2].checks = {{"resident", Outcome::Passed}, {"quality", Outcome::Failed}};
  EXPECT_EQ(report_on(llama_sheet(), {run}).limits.back().failed, std::nullopt);
}

TEST(ReportedLimits, AreReadFromARunsCountsInAnyLanguage) {
  const auto limit_after = [](const char* check, const auto& change) {
    MadeRun run = passed_run(llama_sheet());
    fail(run.cases[2], "không đạt");
    run.cases[2].checks = {{check, Outcome::Failed, "không đạt"}};
    change(run.cases[2].requests[0]);
    return report_on(llama_sheet(), {run}).limits.back().failed;
  };
  const auto counted_as = [](std::int64_t tokens) {
    return [=](RequestResult& request) { request.counted_input = Positions{tokens}; };
  };
  EXPECT_EQ(limit_after("input", counted_as(256)), Positions{500});
  EXPECT_EQ(limit_after("input", counted_as(401)), std::nullopt);

  const auto ended_early_by = [](const char* reason) {
    return [=](RequestResult& request) {
      request.counted_output = Positions{50};
      request.finish_reason = reason;
    };
  };
  EXPECT_EQ(limit_after("output", ended_early_by("length")), Positions{500});
  EXPECT_EQ(limit_after("output", ended_early_by("stop")), std::nullopt);

  const auto refused = [](bool too_long) {
    return [=](RequestResult& request) {
      request.error = "mất kết nối; nhật ký: context size 512";
      request.too_long = too_long;
    };
  };
  EXPECT_EQ(limit_after("completed", refused(true)), Positions{500});
  EXPECT_EQ(limit_after("completed", refused(false)), std::nullopt);
}

TEST(ReportedLimits, AreNotSetByAServerThatStalledThoughAnOlderRecordSaysSo) {
  MadeRun run = passed_run(llama_sheet());
  add_step(run, 900, Outcome::Failed);
  fail(run.cases.back(), "no token came for 600 s");
  run.limit = {.sequences = 4, .failed = Positions{1000}};
  EXPECT_EQ(report_on(llama_sheet(), {run}).limits.back().failed, std::nullopt);
}

}  // namespace report_limits_test
}  // namespace kvgauge::made
