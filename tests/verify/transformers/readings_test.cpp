#include "transformers/readings.h"

#include <string_view>
#include <vector>

#include "support/expect.h"

namespace kvgauge::load_test::in_process {
namespace transformers_readings_test {

/// To two prompts of 10 and 7 tokens, with 3 to generate.
std::vector<Reply> replies_to(std::string_view answer) {
  Burst burst;
  burst.prompts.resize(2);
  burst.prompts[0].length = Positions{10};
  burst.prompts[1].length = Positions{7};
  burst.output = Positions{3};
  return replies_in(Json::parse(answer, "answer"), burst, {}, 0, 1);
}

TEST(TransformersReadings, AnAnswerThatEndsEarlyShowsInEveryReply) {
  const auto replies = replies_to(R"({"inputs": [10, 7], "outputs": [[4, 5, 6], [2]]})");

  EXPECT_EQ(replies[0].result.finish_reason, "length");
  EXPECT_EQ(replies[1].result.finish_reason, "stop");
  EXPECT_EQ(replies[1].result.counted_output, Positions{1});
  EXPECT_EQ(replies[0].output_at_first_end, Positions{1});
}

TEST(TransformersReadings, ACacheThatSawFewerPositionsWasCut) {
  EXPECT_FALSE(replies_to(R"({"inputs": [10, 7], "outputs": [[4, 5, 6], [4, 5, 6]],
                              "cache": {"positions": 13}})")[0]
                   .cut);
  EXPECT_TRUE(replies_to(R"({"inputs": [10, 7], "outputs": [[4, 5, 6], [4, 5, 6]],
                             "cache": {"positions": 8}})")[0]
                  .cut);
}

TEST(TransformersReadings, OnlyWantOfMemoryIsOutOfMemory) {
  EXPECT_EQ(replies_to(R"({"error": "full", "out_of_memory": true})")[1].result.end,
            RequestResult::End::OutOfMemory);
  EXPECT_EQ(replies_to(R"({"error": "IndexError", "out_of_memory": false})")[1].result.end,
            RequestResult::End::Error);
}

TEST(TransformersReadings, ACacheThatWasNeverSeenIsNotShownToBeFreed) {
  const auto outcome = [](std::string_view answer) {
    return release_in(Json::parse(answer, "answer"), true).outcome;
  };
  EXPECT_EQ(outcome(R"({"tensors": 4, "kept": 0})"), Outcome::Passed);
  EXPECT_EQ(outcome(R"({"tensors": 4, "kept": 1})"), Outcome::Failed);
  EXPECT_EQ(outcome(R"({"tensors": 0, "kept": 0})"), Outcome::Untested);
}

TEST(TransformersReadings, ACounterKeepsItsDeviceAndItsSource) {
  const Json answer = Json::parse(R"({"phases": [{"name": "prefill", "counters": [
      {"device": "cuda:1", "source": "torch.cuda.memory_reserved", "baseline": 5, "peak": 9},
      {"device": "cpu", "source": "resident set"}]}]})",
                                  "answer");

  const std::vector<Counter> counters = phases_in(answer, RunClock()).at(0).counters;

  EXPECT_EQ(counters[0].name, "torch.cuda.memory_reserved");
  EXPECT_EQ(counters[0].device, 1);
  EXPECT_EQ(counters[0].peak, 9);
  EXPECT_EQ(counters[1].device, std::nullopt);
}

TEST(Readings, SayWhyTheRunnerFailed) {
  const auto error = [](const char* answer) { return error_of(Json::parse(answer, "")); };
  EXPECT_EQ(error("{}"), "");
  EXPECT_EQ(error(R"({"error": "not-text", "refused": "pixel_values"})"),
            "it takes pixel_values, and verify sends only text");
  EXPECT_EQ(error(R"({"error": "MemoryError", "held": {"mebibytes": 2048, "by": "sheet"}})"),
            "the process was held to 2,048 MiB, the sheet's ram: MemoryError");
}

}  // namespace transformers_readings_test
}  // namespace kvgauge::load_test::in_process
