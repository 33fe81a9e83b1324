#include <algorithm>
#include <vector>

#include "core/replay/traces.h"

namespace kvgauge::replaying {
namespace replay_stepped_run_test {

constexpr const char* kServer = "llama-3.1-8b -- llama-server -c 8192";

ReplayQuestion on_cards(const std::string& options, const std::string& rows) {
  ReplayQuestion question = asking(options, rows);
  question.prefill_rate = question.decode_rate = std::nullopt;
  return question;
}

TEST(SteppedReplay, ARequestJoinsAtTheFirstStepAfterItsArrival) {
  ReplayQuestion question = on_cards(kServer, "0,100,50\n10.5,100,5\n");
  question.step_time = 1;
  std::vector<ReplayStep> steps;
  const Replay result =
      replay(question, {}, [&](const ReplayStep& step) { steps.push_back(step); });
  ASSERT_EQ(steps.size(), 50U);
  EXPECT_EQ(result.run.steps, 50);
  EXPECT_EQ(steps[10].running, 1);
  EXPECT_EQ(steps[11].prefill_tokens, 100);
  EXPECT_EQ(steps[49].blocks, 149);
  EXPECT_DOUBLE_EQ(result.run.wait.peak, 0.5);
}

TEST(SteppedReplay, EveryRequestHasOneOutcomeAndTheCacheKeepsToItsRoom) {
  for (const char* options : {kServer, "gemma-3-12b -- llama-server -c 4096 -np 3",
                              "llama-3.1-8b --engine ollama --context 1024"}) {
    for (unsigned seed = 0; seed < 3; ++seed) {
      ReplayQuestion question = asking(options, random_rows(seed, 150));
      question.timeout = 60;
      const Replay result = replay(question);
      const Outcomes& all = result.run.outcomes;
      EXPECT_EQ(all.finished + all.cut_short + all.rejected + all.failed + all.cancelled, 150);
      EXPECT_LE(result.run.cache.peak, *result.capacity.cache);
      EXPECT_LE(result.run.useful.peak, result.run.cache.peak);
      EXPECT_LE(result.run.resident.peak, *result.capacity.sequences);
      EXPECT_LE(result.run.wait.peak, 60.5);
    }
  }
}

TEST(SteppedReplay, WarnsThatAFullUnifiedCacheFailsRequests) {
  const Replay result = replay(asking(kServer, burst(4, 2000, 100)));
  EXPECT_EQ(result.run.outcomes.failed, 4);
  EXPECT_THAT(note_in(result.notes, "requests-fail"), HasSubstr("fails every running request"));
}

TEST(SteppedReplay, OllamaCutsALongPromptWithoutAnError) {
  const auto longest_prompt = [](const std::string& release) {
    Count longest = 0;
    const Replay result =
        replay(asking("llama-3.1-8b --context 4096 --engine ollama@" + release, "0,9000,1\n"), {},
               [&](const ReplayStep& step) { longest = std::max(longest, step.blocks); });
    EXPECT_EQ(result.run.outcomes.cut_short, 1);
    return longest;
  };
  EXPECT_EQ(longest_prompt("0.24.0"), 4096);
  EXPECT_EQ(longest_prompt("0.33.0"), 2050);
}

TEST(SteppedReplay, ASpeedFromTheCardsIsAnEstimateThatFallsWithTheLoad) {
  const std::string server = " -- llama-server -c 65536 -np 8 -ngl 99";
  const Replay alone = replay(on_cards("llama-3.1-8b --gpu h100" + server, burst(1, 8000, 100)));
  const Replay loaded = replay(on_cards("llama-3.1-8b --gpu h100" + server, burst(8, 8000, 100)));
  const Replay slower = replay(on_cards("llama-3.1-8b --gpu l40s" + server, burst(1, 8000, 100)));
  EXPECT_EQ(alone.evidence, Evidence::Estimated);
  EXPECT_TRUE(alone.speed.from_cards);
  // 15 GB of weights at 3,350 GB a second allow no more.
  EXPECT_LT(*alone.speed.decode_rate, 223);
  EXPECT_GT(loaded.run.seconds, alone.run.seconds);
  EXPECT_GT(slower.run.seconds, alone.run.seconds);
}

TEST(SteppedReplay, OneRequestTakesAsLongAsSizeEstimates) {
  for (const std::string server :
       {"llama-server -c 32768 -np 1 -ngl 99", "vllm serve m", "sglang serve --model-path m"}) {
    const std::string start = "llama-3.1-8b --gpu h100 ";
    const ReplayRun run =
        replay(on_cards(fmt::format("{}-- {}", start, server), burst(1, 30000, 200))).run;
    const Speed speed =
        size(question_from(fmt::format("{}--input 30000 --output 200 -- {}", start, server)))
            .speed.value();
    EXPECT_NEAR(run.first_token.peak / speed.first_token.value, 1, 0.03) << server;
    EXPECT_NEAR(199 / (run.seconds - run.first_token.peak) / speed.decode.value, 1, 0.03) << server;
  }
}

TEST(SteppedReplay, ReplicasThatShareNothingKeepTheirOwnTime) {
  // The first replica's long prompt must not hold up the second one's answer.
  const std::string rows = "0,100000,1\n0,10,200\n";
  for (const std::string server :
       {"vllm serve m -dp 2", "sglang serve --model-path m --dp-size 2"}) {
    const ReplayRun run = replay(on_cards("llama-3.1-8b --gpu h100:2 -- " + server, rows)).run;
    EXPECT_NEAR(run.seconds / run.first_token.peak, 1, 0.002) << server;
    EXPECT_EQ(run.outcomes.finished, 2);
    EXPECT_EQ(run.resident.peak, 2);
  }
  const ReplayRun pooled =
      replay(on_cards("qwen3-30b-a3b --gpu h200:2 -- vllm serve m -dp 2", "0,30000,1\n0,10,200\n"))
          .run;
  EXPECT_GT(pooled.seconds, 1.2 * pooled.first_token.peak);
}

TEST(SteppedReplay, ReplicasGiveEveryRequestOneOutcome) {
  ReplayQuestion question =
      asking("llama-3.1-8b --gpu h100:3 -- vllm serve m -dp 3", random_rows(1, 150));
  question.timeout = 15;
  question.max_sequences = 12;
  const ReplayRun run = replay(question).run;
  EXPECT_GT(run.outcomes.finished, 0);
  EXPECT_GT(run.outcomes.cancelled, 0);
  EXPECT_EQ(run.outcomes.finished + run.outcomes.cancelled, 150);
  EXPECT_LE(run.resident.peak, 12);
}

TEST(SteppedReplay, NothingIsReplayedOnAnEngineThatDoesNotStart) {
  const Replay result = replay(
      asking("llama-3.1-70b --gpu rtx4090 -- llama-server -c 8192 -ngl 99", burst(2, 10, 10)));
  EXPECT_EQ(result.starts, false);
  EXPECT_THAT(result.reason, HasSubstr("is over by"));
  EXPECT_TRUE(result.series.empty());
}

TEST(SteppedReplay, ALimitOnSequencesReachesTheFlagsThatAreChosen) {
  ReplayQuestion question = asking("llama-3.1-8b --gpu h100", burst(20, 10, 10));
  question.max_sequences = 8;
  const Replay result = replay(question);
  EXPECT_THAT(result.command, testing::IsSupersetOf({"--max-num-seqs", "8"}));
  EXPECT_EQ(result.run.resident.peak, 8);
}

TEST(SteppedReplay, AWatcherCanStopIt) {
  const Watcher stop = [](const Progress& progress) {
    if (progress.doing == "replaying") throw SystemError("stopped");
  };
  EXPECT_THROW(replay(asking(kServer, burst(2, 10, 10)), stop), SystemError);
}

}  // namespace replay_stepped_run_test
}  // namespace kvgauge::replaying
