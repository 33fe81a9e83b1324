#include "load_test.h"

#include "cases.h"
#include "kvgauge/verify.h"
#include "support/expect.h"
#include "verify/bursts.h"

namespace kvgauge::load_test {
namespace verify_load_test_test {

/// Holds 2,048 positions in all, and goes away after so many bursts.
class PoolTarget : public Target {
 public:
  void start(Run& /*run*/, const Tick& /*tick*/) override {}
  Abilities abilities() const override { return {.forces_output = forces}; }

  BurstLog run(const Burst& burst, Run& /*run*/, const Tick& /*tick*/) override {
    if (bursts.size() == life) throw SystemError("it is gone");
    bursts.push_back(burst);
    BurstLog log = faithful_log(burst);
    if ((burst.prompts[0].length + burst.output) * std::ssize(burst.prompts) > Positions{2048}) {
      log.replies[0].result.end = RequestResult::End::OutOfMemory;
    }
    if (bursts.size() > paused_after && bursts.size() <= paused_after + paused_for) {
      log.replies[0].result.end = RequestResult::End::Error;
      log.replies[0].result.error = "no token came for 600 s";
    }
    return log;
  }

  std::vector<Check> check_release(const Burst& /*burst*/, const Tick& /*tick*/) override {
    return {{"after-end", release, ""}};
  }

  bool forces = true;
  std::size_t life = 1000;
  std::size_t paused_after = 0;
  std::size_t paused_for = 0;
  Outcome release = Outcome::Untested;
  std::vector<Burst> bursts;
};

Sheet sheet_from(const std::string& load) {
  const std::string text =
      "version = 1\n[model]\nname = 'llama-3.1-8b'\n[engine]\n"
      "command = 'llama-server -m llama-3.1-8b -c 2048'\n[load]\n" +
      load;
  return read_sheet({"sheet.toml", std::make_shared<const std::string>(text)});
}

class LoadTests : public ::testing::Test {
 protected:
  kvgauge::Run carried_out(const std::string& load, const VerifyOptions& options = {}) {
    const Sheet sheet = sheet_from(load);
    kvgauge::Run run = dry_run(sheet, options);
    PromptMaker prompts(letter_codec(), {}, 1);
    LoadTest test{sheet, [](const Shape&) { return std::nullopt; }};
    if (options.find_limit) test.search_up_to = Positions{8192};
    test.announce = [](const std::string&) {};
    test.tick = [] {};
    test.keep = [this](const kvgauge::Run& now) { kept.push_back(now); };
    carry_out(test, target, prompts, run);
    return run;
  }

  static constexpr const char* kLoad =
      "input = 400\nlong_input = 1900\noutput = 100\nsequences = 4";
  PoolTarget target;
  std::vector<kvgauge::Run> kept;
};

TEST_F(LoadTests, ChangeOneDimensionAtATimeAndLeaveTheCornerUntested) {
  const kvgauge::Run run = carried_out(kLoad);
  std::vector<std::pair<Count, Count>> sent;
  sent.reserve(target.bursts.size());
  for (const Burst& burst : target.bursts) {
    sent.emplace_back(std::ssize(burst.prompts), burst.prompts[0].length.count);
  }
  EXPECT_EQ(sent, (std::vector<std::pair<Count, Count>>{{1, 400}, {1, 1900}, {4, 400}}));
  EXPECT_EQ(run.cases[3].outcome, Outcome::Untested);
  EXPECT_EQ(run.cases[3].predicted, false);
  EXPECT_EQ(run.outcome, Outcome::Passed);
}

TEST_F(LoadTests, TheCornerDecidesOnceItIsAskedFor) {
  const kvgauge::Run run = carried_out(kLoad, {.corner = true});
  EXPECT_TRUE(run.cases[3].out_of_memory);
  EXPECT_EQ(run.outcome, Outcome::Failed);
  EXPECT_THAT(render(run), HasSubstr("lower bounds"));
}

TEST_F(LoadTests, ACacheThatIsKeptFailsTheRun) {
  target.release = Outcome::Failed;
  EXPECT_EQ(carried_out(kLoad).outcome, Outcome::Failed);
}

TEST_F(LoadTests, NoRecordOnTheWayClaimsAPass) {
  carried_out(kLoad);
  kept.pop_back();
  ASSERT_FALSE(kept.empty());
  for (const kvgauge::Run& run : kept) EXPECT_EQ(run.outcome, Outcome::Untested);
}

TEST_F(LoadTests, ATargetThatGoesAwayLeavesTheRestUntested) {
  target.life = 1;
  const kvgauge::Run run = carried_out(kLoad);
  EXPECT_EQ(run.cases[0].outcome, Outcome::Passed);
  EXPECT_EQ(run.cases[2].outcome, Outcome::Untested);
  EXPECT_EQ(run.outcome, Outcome::Failed);
}

TEST_F(LoadTests, TheSearchFindsTheTargetsEdgeAndNotThePrediction) {
  const kvgauge::Run run = carried_out(kLoad, {.find_limit = true});
  EXPECT_EQ(run.limit->predicted, Positions{513});
  EXPECT_THAT(run.limit->passed->count, ::testing::AnyOf(511, 512));
  EXPECT_EQ(run.limit->failed, Positions{513});
  EXPECT_EQ(run.outcome, Outcome::Passed);
}

TEST_F(LoadTests, APauseDuringTheSearchDoesNotMoveTheLimit) {
  target.paused_after = 4;
  target.paused_for = 1;
  const kvgauge::Run run = carried_out(kLoad, {.find_limit = true});
  EXPECT_THAT(run.limit->passed->count, ::testing::AnyOf(511, 512));
  EXPECT_EQ(run.limit->failed, Positions{513});
}

TEST_F(LoadTests, AServerThatStaysPausedEndsTheSearchWithoutALimit) {
  target.paused_after = 3;
  target.paused_for = 1000;
  const kvgauge::Run run = carried_out(kLoad, {.find_limit = true});
  EXPECT_EQ(run.limit->failed, std::nullopt);
  EXPECT_THAT(run.limit->limited_by, HasSubstr("could not be confirmed"));
  EXPECT_EQ(target.bursts.size(), 5U);
}

TEST_F(LoadTests, TheLengthGoesIntoThePromptWhereOutputCannotBeForced) {
  target.forces = false;
  EXPECT_NE(note_in(carried_out(kLoad).notes, "length-in-prompt"), "");
  EXPECT_EQ(target.bursts[1].prompts[0].length, Positions{1980});
  EXPECT_EQ(target.bursts[1].output, Positions{20});
}

TEST(DryRun, ShowsTheCommandWithoutItsKey) {
  Sheet sheet = sheet_from("input = 400\noutput = 124\nsequences = 4");
  sheet.question.command.insert(sheet.question.command.end(), {"--api-key", "abc"});
  const kvgauge::Run run = dry_run(sheet, {});
  EXPECT_EQ(run.cases[2].predicted, false);
  EXPECT_THAT(render(run), HasSubstr(R"(-c 2048 --api-key "${LLAMA_API_KEY:?left out}")"));
  EXPECT_THAT(render(run, {.format = Style::Format::Json}), ::testing::Not(HasSubstr("abc")));
}

TEST(DryRun, RefusesWhatARunWould) {
  const auto refusal = [](const char* load, const VerifyOptions& options) {
    return refusal_of([&] { dry_run(sheet_from(load), options); });
  };
  EXPECT_THAT(refusal("context = 99", {.url = "localhost:1", .launch = true}),
              HasSubstr("not both"));
  EXPECT_THAT(refusal("context = 99", {.url = "http://a:b@localhost"}), HasSubstr("no password"));
  EXPECT_THAT(refusal("context = 99", {.timeout = 0}), HasSubstr("--timeout 0"));
  EXPECT_THAT(refusal("context = 99", {.api = "tgi"}), HasSubstr("--api tgi: expected"));
  EXPECT_THAT(refusal("context = 99\nsequences = 10001", {}), HasSubstr("more than verify sends"));
}

}  // namespace verify_load_test_test
}  // namespace kvgauge::load_test
