#include "core/engines/vllm/serve.h"
#include "support/scheduling.h"

namespace kvgauge::vllm {
namespace vllm_scheduler_test {

using namespace scheduling;
using testing::ElementsAre;
using testing::IsEmpty;

std::unique_ptr<Scheduler> started(std::string_view config, const std::string& flags,
                                   std::string_view release = "", Conditions conditions = {}) {
  conditions.prefix_block = kPrefixBlock;
  const std::string usual = "--max-model-len 4096 --enforce-eager ";
  return engine().scheduler(job_for(config, usual + flags, "", release), conditions);
}

History replayed(std::string_view config, const std::string& flags,
                 const std::vector<Client>& clients, std::string_view release = "") {
  return drive(*started(config, flags, release), clients);
}

/// The figures are those of vLLM 0.35.0's own engine core on the CPU.
TEST(VllmScheduler, MatchesTheRealOneUnderPressure) {
  const auto totals = [](std::string_view config, const std::string& blocks) {
    const std::string flags = "--max-num-batched-tokens 1024 --num-gpu-blocks-override " + blocks;
    return replayed(config, flags, crowd()).totals();
  };
  EXPECT_THAT(totals(kPlain, "70"), ElementsAre(1577, 12099, 88503, 37, 11968));
  EXPECT_THAT(totals(kSliding, "150"), ElementsAre(1834, 12099, 223407, 25, 4032));
  EXPECT_THAT(totals(kRecurrent, "40"), ElementsAre(2659, 12111, 84332, 37, 2880));
}

TEST(VllmScheduler, RunningRequestsComeFirstAndAPromptTakesTheRestOfTheBudget) {
  const History history =
      replayed(kPlain, "--max-num-batched-tokens 256", {{0, 10, 4}, {1, 600, 1}});
  EXPECT_THAT(history.prefill, ElementsAre(10, 255, 255, 90));
  EXPECT_THAT(history.decode, ElementsAre(0, 1, 1, 1));
  EXPECT_THAT(history.blocks, ElementsAre(1, 1 + 4, 1 + 8, 1 + 10));  // Of 64 positions.
}

TEST(VllmScheduler, PreemptsTheNewestWhichFindsItsBlocksAgain) {
  const History history = replayed(kPlain, "--max-model-len 256 --num-gpu-blocks-override 6",
                                   {{0, 128, 3}, {0, 128, 3}});
  EXPECT_THAT(history.ids(Kind::Preempted), ElementsAre(1));
  EXPECT_THAT(history.tokens(Kind::Admitted), ElementsAre(0, 0, 128));
  EXPECT_THAT(history.ids(Kind::Finished), ElementsAre(0, 1));
}

TEST(VllmScheduler, Since19AdmissionNeedsRoomForTheWholePrompt) {
  const std::string flags =
      "--max-model-len 1024 --num-gpu-blocks-override 70 --max-num-batched-tokens 512";
  const std::vector<Client> clients = {{0, 400, 50}, {0, 800, 1}};
  EXPECT_THAT(replayed(kPlain, flags, clients, "0.19").ids(Kind::Preempted), IsEmpty());
  EXPECT_THAT(replayed(kPlain, flags, clients, "0.18").ids(Kind::Preempted),
              testing::Not(IsEmpty()));
}

TEST(VllmScheduler, FreesTheBlocksBehindAWindow) {
  // 2,010 positions: 32 blocks of full attention, and 300 of them span 6 in each sliding group.
  EXPECT_EQ(replayed(kSliding, "", {{0, 2000, 11}}).blocks.back(), 32 + 2 * 6);
  EXPECT_EQ(replayed(kSliding, "", {{0, 2000, 11}}).blocks.front(), 3 * 32);
}

TEST(VllmScheduler, SharedBlocksCountOnceAndTheLastTokenIsComputedAgain) {
  const std::vector<Client> clients = {
      {0, 1024, 5, {1, 2}}, {1, 1024, 1, {1, 2}}, {1, 600, 1, {1, 3}}};
  const History history = replayed(kPlain, "", clients);
  EXPECT_THAT(history.tokens(Kind::Admitted), ElementsAre(0, 960, 512));
  EXPECT_EQ(history.blocks[1], 17 + 1 + 2);
  EXPECT_THAT(replayed(kPlain, "--no-enable-prefix-caching", clients).tokens(Kind::Admitted),
              ElementsAre(0, 0, 0));
}

TEST(VllmScheduler, ACancelledRequestMakesRoomAtOnce) {
  const History history = replayed(kPlain, "--max-num-seqs 1",
                                   {{.input = 100, .output = 900, .leaves = 2}, {0, 10, 1}});
  EXPECT_THAT(history.blocks, ElementsAre(2, 2, 1));
  EXPECT_THAT(history.ids(Kind::Finished), ElementsAre(1));
}

TEST(VllmScheduler, RefusesOrCutsWhatExceedsTheLength) {
  const History history = replayed(
      kPlain, "", {{0, 4096, 1}, {.input = 4000, .output = 1, .max_tokens = 97}, {0, 4090, 10}});
  EXPECT_THAT(history.ids(Kind::Rejected), ElementsAre(0, 1));
  EXPECT_THAT(history.tokens(Kind::Finished), ElementsAre(4));
}

TEST(VllmScheduler, TheLeastPoolStartsAndItsFlagsGiveTheSamePool) {
  for (const std::string_view config : {kPlain, kSliding, kRecurrent}) {
    const Terms endless = started(config, "")->terms();
    EXPECT_FALSE(endless.capacity);
    const Terms least = started(config, "", "", {.pool = endless.least_pool})->terms();
    const std::string flags = least.pool_flags.at(0) + " " + least.pool_flags.at(1);
    EXPECT_EQ(started(config, flags)->terms().capacity, least.capacity);
    EXPECT_THAT(
        refusal_of([&] { started(config, "", "", {.pool = endless.least_pool - Bytes{1}}); }),
        HasSubstr("would not start"));
  }
}

TEST(VllmScheduler, SaysWhatWasNotRunAndWhatIsLeftOut) {
  EXPECT_EQ(started(kPlain, "")->terms().evidence, Evidence::Calculated);
  EXPECT_EQ(started(kPlain, "", "0.16")->terms().evidence, Evidence::FromSource);
  for (const char* flags : {"-pp 2", "--enable-prefill-hold", "--cache-aware-admission-window 8",
                            "--spec-method ngram --spec-tokens 3"}) {
    const Terms terms = started(kPlain, flags)->terms();
    EXPECT_EQ(terms.evidence, Evidence::Estimated);
    EXPECT_THAT(note_in(terms.notes, "unmodelled-admission"), HasSubstr("does not follow"));
  }
}

TEST(VllmScheduler, RefusesValuesThatVllmDoes) {
  EXPECT_THAT(refusal_of([] { started(kPlain, "--watermark 1"); }), HasSubstr("under 1"));
  EXPECT_THAT(refusal_of([] { started(kSliding, "--prefix-cache-retention-interval 100"); }),
              HasSubstr("multiple of the block, 64"));
}

TEST(VllmScheduler, IsSoundOnRandomTraffic) {
  for (const std::string_view config : {kPlain, kSliding, kRecurrent}) {
    for (const auto& [flags, release] : {std::pair{"", ""},
                                         {"-dp 2 --no-async-scheduling", ""},
                                         {"--async-scheduling-depth 3", ""},
                                         {"--no-enable-prefix-caching --watermark 0.1", ""},
                                         {"--enable-prefix-caching", "0.18"}}) {
      SCOPED_TRACE(std::string(config) + flags);
      const Bytes least = started(config, flags, release)->terms().least_pool;
      expect_sound([&, flags = flags, release = release] {
        return started(config, flags, release, {.pool = least});
      });
    }
    expect_sound([&] { return started(config, ""); });
  }
}

}  // namespace vllm_scheduler_test
}  // namespace kvgauge::vllm
