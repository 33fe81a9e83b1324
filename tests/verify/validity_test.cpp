#include "validity.h"

#include "report/record/run.h"
#include "support/expect.h"
#include "verify/bursts.h"

namespace kvgauge::load_test {
namespace verify_validity_test {

using ::testing::ElementsAre;
using ::testing::StartsWith;

class Validity : public ::testing::Test {
 protected:
  std::string verdict() const {
    CaseResult result{.checks = validity_of(burst, log)};
    conclude(result);
    return std::string(name_of(result.outcome)) + ": " + result.reason;
  }
  bool repeats() const { return is_worth_repeating(burst, log, validity_of(burst, log)); }
  RequestResult& second() { return log.replies[1].result; }

  Burst burst = burst_of(4, 900, 100);
  BurstLog log = faithful_log(burst);
};

TEST_F(Validity, PassesWorkThatWasDone) {
  EXPECT_EQ(verdict(), "passed: ");
  EXPECT_FALSE(repeats());
}

TEST_F(Validity, OneTokenOfInputOrOutputTooFewFails) {
  second().counted_output = Positions{99};
  EXPECT_THAT(verdict(), StartsWith("failed: r2 stopped early, after 99 of 100"));
  second().counted_input = Positions{899};
  EXPECT_THAT(verdict(), StartsWith("failed: r2 was cut"));
  second().counted_input = Positions{901};
  EXPECT_THAT(verdict(), HasSubstr("and 901 by the server's"));
}

TEST_F(Validity, MissingCountsAreUntestedAndAFailureOutranksThem) {
  log.replies[0].result.counted_input.reset();
  EXPECT_THAT(verdict(), StartsWith("untested: r1 has no token count"));
  log.replies[3].cut = true;
  EXPECT_THAT(verdict(), StartsWith("failed: r4 outgrew"));
}

TEST_F(Validity, AnOutputThatCannotBeForcedMayFallOnePercentShort) {
  burst.force_output = false;
  second().counted_output = Positions{90};
  EXPECT_EQ(verdict(), "passed: ");
  second().counted_output = Positions{89};
  EXPECT_THAT(verdict(), StartsWith("untested: r2 stopped early"));
  EXPECT_TRUE(repeats());
}

TEST_F(Validity, APrefixHitFailsBeyondWhatPromptsMustShare) {
  burst.prompts[1].opening = Positions{30};
  second().cached_input = Positions{30};
  EXPECT_EQ(verdict(), "passed: ");
  second().cached_input = Positions{31};
  EXPECT_THAT(verdict(), StartsWith("failed: r2 had 31 of its 900 tokens served"));
}

TEST_F(Validity, ASilentPrefixCacheNeedsAReasonToBeTrusted) {
  second().cached_input.reset();
  EXPECT_THAT(verdict(), StartsWith("untested: r2 may have been in the prefix cache"));
  log.untouched = true;
  EXPECT_EQ(verdict(), "passed: ");
  burst.prompts[1].repeated = Positions{500};
  EXPECT_THAT(verdict(), StartsWith("untested: r2 begins with 500 tokens"));
  log.isolated = true;
  EXPECT_EQ(verdict(), "passed: ");
  log.prefix_hits = Positions{496};
  EXPECT_THAT(verdict(), StartsWith("failed: the server counts 496 tokens"));
}

TEST_F(Validity, EverySequenceMustBeWithinOnePercentWhenTheFirstEnds) {
  log.replies[2].output_at_first_end = Positions{90};
  EXPECT_EQ(verdict(), "passed: ");
  log.replies[2].output_at_first_end = Positions{89};
  EXPECT_THAT(verdict(), StartsWith("untested: when the first ended, 1 of 4"));
  EXPECT_TRUE(repeats());
}

TEST_F(Validity, ARequestThatQueuedFailsHoweverShortItsOutput) {
  burst.output = Positions{1};
  log = faithful_log(burst);
  log.replies[3].output_at_first_end = Positions{};
  EXPECT_THAT(verdict(), StartsWith("failed: 1 of 4 sequences queued"));
}

TEST_F(Validity, TooFewSlotsAndPreemptionAreNotTriedAgain) {
  log.slots = 3;
  EXPECT_THAT(verdict(), HasSubstr("queued behind the server's 3 slots"));
  EXPECT_FALSE(repeats());
  log.slots = 4;
  log.preempted = 1;
  EXPECT_THAT(verdict(), StartsWith("failed: the server preempted a sequence"));
  EXPECT_FALSE(repeats());
}

TEST_F(Validity, LeadsAreTheHeadStartsThatPrefillCanExplain) {
  log.replies[0].started_after = Positions{1};
  log.replies[2].started_after = log.replies[3].started_after = Positions{3};
  EXPECT_THAT(leads_after(burst, log),
              ElementsAre(Positions{3}, Positions{2}, Positions{0}, Positions{0}));
  log.replies[3].started_after = Positions{60};  // 2,700 tokens take six steps at most.
  EXPECT_THAT(leads_after(burst, log),
              ElementsAre(Positions{6}, Positions{4}, Positions{2}, Positions{0}));
}

TEST(NoMemory, IsToldFromOtherErrors) {
  EXPECT_TRUE(tells_of_no_memory("torch.OutOfMemoryError: CUDA out of memory."));
  EXPECT_TRUE(tells_of_no_memory("Context size has been exceeded."));
  EXPECT_TRUE(tells_of_no_memory("model requires more system memory (9 GiB) than is available"));
  EXPECT_FALSE(tells_of_no_memory("request (600 tokens) exceeds the available context size"));
  EXPECT_FALSE(tells_of_no_memory("fitting params to device memory"));
}

TEST(Repeating, AnAnswerThatWasEndedForRepeatingIsUntestedAndTriedAgain) {
  Burst burst = burst_of(2, 4000, 40);
  burst.force_output = false;
  BurstLog log = faithful_log(burst);
  log.replies[0] = {.result = {.id = "r1", .finish_reason = kEndedForRepeating}};
  CaseResult result{.checks = validity_of(burst, log)};
  EXPECT_TRUE(is_worth_repeating(burst, log, result.checks));
  conclude(result);
  EXPECT_EQ(result.outcome, Outcome::Untested);
  EXPECT_THAT(result.reason, HasSubstr("kept repeating one token"));
}

TEST(Limits, OnlyAWantOfRoomShowsALimit) {
  const auto for_room = [](const char* error) {
    const Burst burst = burst_of(1, 400, 40);
    BurstLog log = faithful_log(burst);
    log.replies[0].result.end = RequestResult::End::Error;
    log.replies[0].result.error = error;
    CaseResult result{.checks = validity_of(burst, log), .requests = {log.replies[0].result}};
    conclude(result);
    return failed_for_room(result);
  };
  EXPECT_TRUE(for_room("status 400: request (600 tokens) exceeds the available context size"));
  EXPECT_TRUE(for_room("status 400: This model's maximum context length is 512 tokens."));
  EXPECT_TRUE(for_room("status 400: Input length (600 tokens) exceeds the maximum allowed length"));
  EXPECT_FALSE(for_room("no token came for 600 s; --timeout allows longer"));
  EXPECT_FALSE(for_room("status 500: context canceled"));
  EXPECT_FALSE(for_room("the connection broke; it was killed; its log ends: context size 512"));
}

}  // namespace verify_validity_test
}  // namespace kvgauge::load_test
