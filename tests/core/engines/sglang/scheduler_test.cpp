#include "core/engines/sglang/jobs.h"
#include "support/scheduling.h"

namespace kvgauge::sglang {
namespace sglang_scheduler_test {

using namespace scheduling;
using testing::ElementsAre;
using testing::IsEmpty;

std::unique_ptr<Scheduler> started(std::string_view config, const std::string& flags,
                                   Conditions conditions = {}) {
  const std::string usual =
      "--context-length 4096 --page-size 1 --chunked-prefill-size 1024 --attention-backend triton ";
  Job job = job_for("llama-3.1-8b", "", usual + flags);
  job.model = std::make_shared<Model>(counted_model(Json::parse(config, "the test")));
  conditions.prefix_block = kPrefixBlock;
  return engine().scheduler(job, conditions);
}

History replayed(std::string_view config, const std::string& flags,
                 const std::vector<Client>& clients) {
  return drive(*started(config, flags), clients);
}

/// The figures are those of SGLang 1.0.1's own scheduler on the CPU.
TEST(SglangScheduler, MatchesTheRealOneUnderPressure) {
  const std::string flags = "--max-total-tokens 4500 --schedule-conservativeness 0.1";
  EXPECT_THAT(replayed(kPlain, flags, crowd()).totals(),
              ElementsAre(1720, 12405, 5555577, 13, 6144));
}

TEST(SglangScheduler, DecodingWaitsForPrefill) {
  const History history = replayed(kPlain, "", {{0, 10, 3}, {1, 1500, 1}});
  EXPECT_THAT(history.prefill, ElementsAre(10, 1024, 476, 0, 0));
  EXPECT_THAT(history.decode, ElementsAre(0, 0, 0, 1, 1));
}

TEST(SglangScheduler, ReservesForWhatARequestMayGenerate) {
  const auto peak = [](Count limit) {
    const Client client{.input = 100, .output = 10, .max_tokens = limit};
    return std::ranges::max(replayed(kPlain, "--max-total-tokens 4096", {4, client}).running);
  };
  EXPECT_EQ(peak(10), 4);
  EXPECT_EQ(peak(3000), 1);  // 0.7 x 3,000 for the first leaves no 3,100 for a second.
}

TEST(SglangScheduler, RetractsTheLeastOutputAndThenTheLongestPrompt) {
  const History history = replayed(kPlain, "--max-total-tokens 1000 --schedule-conservativeness 0",
                                   {{0, 100, 400}, {1, 200, 400}, {2, 50, 400}});
  EXPECT_THAT(history.ids(Kind::Preempted), testing::Not(IsEmpty()));
  EXPECT_EQ(history.ids(Kind::Preempted).at(0), 1);
  EXPECT_THAT(history.ids(Kind::Finished), testing::UnorderedElementsAre(0, 1, 2));
}

TEST(SglangScheduler, SharesAPrefixToTheToken) {
  const std::vector<Client> clients = {
      {0, 1000, 9, {1, 2}}, {3, 1000, 1, {1, 2}}, {3, 600, 1, {1, 3}}};
  EXPECT_THAT(replayed(kPlain, "", clients).tokens(Kind::Admitted), ElementsAre(0, 999, 512));
  EXPECT_THAT(replayed(kPlain, "--page-size 64", clients).tokens(Kind::Admitted),
              ElementsAre(0, 960, 512));
  EXPECT_THAT(replayed(kPlain, "--disable-radix-cache", clients).tokens(Kind::Admitted),
              ElementsAre(0, 0, 0));
}

TEST(SglangScheduler, SeveralAnswersWaitForTheirPromptToBeCached) {
  const History history = replayed(kPlain, "", {{.input = 500, .output = 2, .sequences = 3}});
  EXPECT_THAT(history.prefill, ElementsAre(500, 3, 0));
  EXPECT_THAT(history.ids(Kind::Finished), ElementsAre(0));
}

TEST(SglangScheduler, TheWindowPoolKeepsOnlyTheEndOfAPrompt) {
  // 512 bytes a layer: one layer has every position, and two have the window and the answer.
  EXPECT_EQ(replayed(kSliding, "", {{0, 3000, 11}}).allocated.back(), 512 * (3010 + 2 * (300 + 9)));
}

TEST(SglangScheduler, StateSlotsLimitTheRunningRequests) {
  const History history =
      replayed(kRecurrent, "--max-mamba-cache-size 3 --disable-radix-cache", {8, {0, 10, 5}});
  EXPECT_EQ(std::ranges::max(history.running), 3);
}

TEST(SglangScheduler, APoolSmallerThanTheContextRefusesAndCuts) {
  const History history = replayed(kPlain, "--max-total-tokens 1000", {{0, 995, 1}, {0, 900, 200}});
  EXPECT_THAT(history.ids(Kind::Rejected), ElementsAre(0));
  EXPECT_THAT(history.tokens(Kind::Finished), ElementsAre(200 - 98));
}

TEST(SglangScheduler, AFullQueueTurnsRequestsAway) {
  EXPECT_THAT(replayed(kPlain, "--max-queued-requests 2", {4, {0, 10, 5}}).ids(Kind::Rejected),
              ElementsAre(2, 3));
}

TEST(SglangScheduler, APoolsFlagsGiveTheSamePool) {
  for (const std::string_view config : {kPlain, kSliding, kRecurrent}) {
    const Terms terms = started(config, "", {.pool = 64 * kMiB})->terms();
    std::string flags;
    for (const std::string& word : terms.pool_flags) flags += word + " ";
    EXPECT_EQ(started(config, flags)->terms().capacity, terms.capacity.value());
    EXPECT_NO_THROW(started(config, "", {.pool = terms.least_pool}));
    EXPECT_THAT(refusal_of([&] { started(config, "", {.pool = terms.least_pool - Bytes{1}}); }),
                HasSubstr("would not start"));
  }
}

TEST(SglangScheduler, SaysWhatIsLeftOut) {
  EXPECT_EQ(started(kPlain, "")->terms().evidence, Evidence::Calculated);
  EXPECT_EQ(started(kRecurrent, "")->terms().evidence, Evidence::Estimated);
  EXPECT_THAT(
      note_in(started(kPlain, "--schedule-policy lpm")->terms().notes, "unmodelled-admission"),
      HasSubstr("--schedule-policy"));
}

TEST(SglangScheduler, IsSoundOnRandomTraffic) {
  for (const std::string_view config : {kPlain, kSliding, kRecurrent}) {
    for (const std::string flags :
         {"", "--schedule-conservativeness 0.05", "--page-size 16 --dp-size 2",
          "--disable-overlap-schedule --max-queued-requests 9", "--chunked-prefill-size -1",
          "--disable-radix-cache --swa-full-tokens-ratio 0.2"}) {
      SCOPED_TRACE(std::string(config) + flags);
      const std::string pools = " --max-total-tokens 4400 --max-mamba-cache-size 40";
      expect_sound([&] { return started(config, flags + pools); });
    }
    expect_sound([&] { return started(config, ""); });
  }
}

}  // namespace sglang_scheduler_test
}  // namespace kvgauge::sglang
