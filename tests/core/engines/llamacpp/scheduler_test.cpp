#include "engines/llamacpp/scheduler.h"

#include <random>
#include <tuple>
#include <vector>

#include "core/engines/llamacpp/served.h"

namespace kvgauge::llamacpp {
namespace llamacpp_scheduler_test {

using Kind = Event::Kind;

std::unique_ptr<Scheduler> server_with(const std::string& flags, std::string_view config = kLlama8b,
                                       const Conditions& conditions = {}) {
  return scheduler_of(job_of(model_of(config), flags), conditions);
}

/// Every step until the server is idle, one by one.
std::vector<Step> steps_for(Scheduler& server, const std::vector<Arrival>& arrivals) {
  for (const Arrival& arrival : arrivals) server.add(arrival);
  std::vector<Step> steps;
  while (!server.idle()) steps.push_back(server.step());
  return steps;
}

std::vector<Arrival> alike(Count count, Count input, Count output) {
  std::vector<Arrival> arrivals;
  for (Count id = 0; id < count; ++id) arrivals.push_back({id, input, output});
  return arrivals;
}

/// The `tokens` of each event of this kind.
std::vector<Count> events_in(const std::vector<Step>& steps, Kind kind) {
  std::vector<Count> tokens;
  for (const Step& step : steps) {
    for (const Event& event : step.events) {
      if (event.kind == kind) tokens.push_back(event.tokens);
    }
  }
  return tokens;
}

using testing::ElementsAre;
using testing::SizeIs;

TEST(LlamaCppAdmission, QueuesWhatHasNoSlotAndGivesEachSlotAWholeStream) {
  const auto steps = steps_for(*server_with("-c 2048 -np 2"), alike(5, 100, 10));
  EXPECT_EQ(steps.front().level.running, 2);
  EXPECT_EQ(steps.front().level.waiting, 3);
  // 128 KiB for each cell.
  EXPECT_EQ(steps.front().level.allocated, 256 * kMiB);
  EXPECT_EQ(steps.front().level.useful, 25 * kMiB);
  EXPECT_THAT(steps, SizeIs(30));
}

// The figures of the next two are those of llama-server b9222.
TEST(LlamaCppAdmission, AFullUnifiedCacheFailsEveryRunningRequest) {
  EXPECT_THAT(events_in(steps_for(*server_with("-c 2048"), alike(4, 400, 113)), Kind::Finished),
              SizeIs(4));
  const auto steps = steps_for(*server_with("-c 2048"), alike(5, 400, 114));
  EXPECT_THAT(events_in(steps, Kind::Failed), SizeIs(4));
  EXPECT_THAT(events_in(steps, Kind::Finished), SizeIs(1));
}

TEST(LlamaCppAdmission, ARequestThatEndsMakesRoomWithinItsStep) {
  EXPECT_THAT(events_in(steps_for(*server_with("-c 4096"), alike(4, 1500, 1)), Kind::Finished),
              SizeIs(4));
  EXPECT_THAT(events_in(steps_for(*server_with("-c 4096"), alike(4, 1500, 200)), Kind::Failed),
              SizeIs(4));
}

TEST(LlamaCppAdmission, RefusesAPromptThatFillsTheSlotAndCutsAnAnswerThatDoes) {
  const auto steps = steps_for(*server_with("-c 512 -np 1"), {{0, 512, 1}, {1, 500, 20}});
  EXPECT_THAT(events_in(steps, Kind::Rejected), SizeIs(1));
  EXPECT_THAT(events_in(steps, Kind::Finished), ElementsAre(8));
}

TEST(LlamaCppAdmission, AShiftDropsHalfTheContextAndTheAnswerGoesOn) {
  const auto steps = steps_for(*server_with("-c 512 -np 1 --context-shift"), {{0, 500, 20}});
  EXPECT_THAT(steps, SizeIs(20));
  EXPECT_EQ(steps.back().level.blocks, 519 - 255);
}

TEST(LlamaCppAdmission, PromptsShareTheBatchThatAnswersLeave) {
  const auto steps = steps_for(*server_with("-c 4096 -np 2 -b 100"), alike(2, 150, 5));
  EXPECT_EQ(steps[1].batch.prefill, 100);
  EXPECT_EQ(steps[2].batch.prefill, 99);
  EXPECT_EQ(steps[2].batch.decode, 1);
  const auto apart = steps_for(*server_with("-c 4096 -np 2 -b 100 -nocb"), alike(2, 150, 5));
  EXPECT_EQ(apart[2].batch.prefill, 0);
}

TEST(LlamaCppAdmission, SeveralAnswersTakeASlotEachAndShareTheirPrompt) {
  const auto steps = steps_for(*server_with("-c 2048"), {{0, 1000, 11, 0, 3}, {1, 10, 1, 0, 5}});
  EXPECT_EQ(steps.back().level.running, 3);
  EXPECT_EQ(steps.back().level.blocks, 1000 + 3 * 10);
  EXPECT_THAT(events_in(steps, Kind::Rejected), SizeIs(1));
}

TEST(LlamaCppAdmission, ACancelledRequestGivesBackItsSlotOrItsPlace) {
  const auto server = server_with("-c 1024 -np 1");
  for (const Arrival& arrival : alike(3, 100, 50)) server->add(arrival);
  server->step();
  server->cancel(0);
  server->cancel(1);
  const Step& step = server->step();
  EXPECT_EQ(step.events.front().id, 2);
  EXPECT_EQ(step.level.waiting, 0);
  EXPECT_EQ(step.level.blocks, 100);
}

TEST(LlamaCppAdmission, ReusesAPromptFromItsSlotOrFromTheHost) {
  const std::vector<std::uint64_t> first = {1, 2, 3, 4};
  const std::vector<std::uint64_t> other = {5, 6, 7, 8};
  const std::vector<std::uint64_t> turn = {1, 2, 3, 9};
  const auto hits = [&](const std::string& flags, const std::vector<std::uint64_t>& between) {
    const auto server = server_with("-c 1024 -np 1 " + flags, kLlama8b, {.prefix_block = 100});
    return events_in(
        steps_for(*server,
                  {{0, 400, 5, 0, 1, first}, {1, 400, 5, 0, 1, between}, {2, 400, 5, 0, 1, turn}}),
        Kind::Admitted);
  };
  EXPECT_THAT(hits("", first), ElementsAre(0, 399, 300));
  EXPECT_THAT(hits("", other), ElementsAre(0, 0, 300));
  EXPECT_THAT(hits("--cache-ram 0", other), ElementsAre(0, 0, 0));
  EXPECT_THAT(hits("--no-cache-prompt", first), ElementsAre(0, 0, 0));
}

TEST(LlamaCppAdmission, APoolStandsForTheLargestContextThatItHolds) {
  const auto server = server_with("-c 512 -np 2", kLlama8b, {.pool = kGiB + 63 * kMiB});
  EXPECT_THAT(server->terms().pool_flags, ElementsAre("-c", "8192"));
  EXPECT_THAT(refusal_of([] { server_with("-np 2", kLlama8b, {.pool = kMiB}); }),
              HasSubstr("takes 64 MiB"));
}

TEST(LlamaCppAdmission, RepeatsEqualTheStepsThatTheyStandFor) {
  const auto figures = [](const Level& level, const Level& growth, Count times) {
    return std::tuple(
        level.running, level.blocks + growth.blocks * times, level.tokens + growth.tokens * times,
        level.allocated + growth.allocated * times, level.useful + growth.useful * times);
  };
  std::mt19937 random(1);
  const auto upto = [&](Count most) { return 1 + static_cast<Count>(random() % most); };
  Count repeated = 0;
  for (const auto& [config, flags] : {std::pair{kGemma12b, "-c 4096"},
                                      {kGemma12b, "-c 6144 -np 3 -nocb -b 512"},
                                      {kLlama8b, "-c 3072 -np 2 --context-shift"},
                                      {kQwen35, "-c 4096 -np 5 -kvu"}}) {
    std::vector<Arrival> arrivals;
    for (Count id = 0; id < 25; ++id) arrivals.push_back({id, upto(1200), upto(1300), 0, upto(2)});
    const std::vector<Step> single = steps_for(*server_with(flags, config), arrivals);
    const auto server = server_with(flags, config);
    for (const Arrival& arrival : arrivals) server->add(arrival);
    std::size_t at = 0;
    while (!server->idle()) {
      const Step step = server->step();
      for (Count times = 0; times <= step.repeats; ++times, ++at) {
        ASSERT_EQ(figures(step.level, step.growth, times), figures(single.at(at).level, {}, 0))
            << flags << ", step " << at;
        ASSERT_EQ(single[at].events.size(), times == 0 ? step.events.size() : 0);
      }
      if (step.repeats > 0) server->repeat(step.repeats);
      repeated += step.repeats;
    }
    EXPECT_EQ(at, single.size());
  }
  EXPECT_GT(repeated, 10'000);
}

}  // namespace llamacpp_scheduler_test
}  // namespace kvgauge::llamacpp
