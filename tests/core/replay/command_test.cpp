#include <fstream>
#include <iterator>

#include "core/replay/traces.h"
#include "support/files.h"

namespace kvgauge::replaying {
namespace replay_command_test {

class ReplayCommand : public testing::Test {
 protected:
  std::string line(const std::string& command, const std::string& more) const {
    return fmt::format("{} --trace {} {}", command, trace_, more);
  }
  std::string path(const std::string& name) const { return folder_.path() / name; }
  std::string contents(const std::string& name) const {
    std::ifstream file(path(name));
    return {std::istreambuf_iterator<char>(file), {}};
  }

  ScratchFolder folder_;
  std::string trace_ =
      folder_.write("trace.csv", "timestamp,input_tokens,output_tokens\n" + burst(5, 1000, 10));
  std::string rated_ = "llama-3.1-8b --prefill-rate 1000 --decode-rate 10 ";
};

TEST_F(ReplayCommand, JsonHasTheFixedPointers) {
  const Json json = json_from(line("replay", rated_ + "--max-sequences 2"));
  EXPECT_EQ(json["totals"]["requests"].integer(), 5);
  EXPECT_EQ(json["totals"]["input_tokens"].integer(), 5000);
  EXPECT_EQ(json["totals"]["output_tokens"].integer(), 50);
  EXPECT_EQ(json["peak"]["resident"].integer(), 2);
  EXPECT_EQ(json["peak"]["queued"].integer(), 3);
  EXPECT_EQ(json["peak"]["cache_bytes"].integer(), 2 * 1010 * 131'072);
}

TEST_F(ReplayCommand, TextHasAChartAndTheOtherSpeeds) {
  const std::string text = run_line(line("replay", rated_ + "--max-sequences 2")).output;
  EXPECT_THAT(text, HasSubstr("queued │█"));
  EXPECT_THAT(text, testing::ContainsRegex("wait, p99 +4 s +8 s +2 s"));
}

TEST_F(ReplayCommand, WritesTheSeriesTheChartAndTheSteps) {
  const cli::Outcome outcome = run_line(line(
      "replay", fmt::format("{} --series {} --chart {} --steps {} -- llama-server -c 4096 -np 2",
                            rated_, path("s.csv"), path("c.svg"), path("steps.csv"))));
  ASSERT_EQ(outcome.status, cli::kAnswered) << outcome.messages;
  EXPECT_THAT(contents("s.csv"),
              testing::StartsWith("seconds,resident,queued,cache_bytes,useful_bytes\n0,2,3,"));
  EXPECT_THAT(contents("c.svg"), testing::AllOf(HasSubstr("<svg"), HasSubstr("queued")));
  EXPECT_THAT(contents("steps.csv"), HasSubstr("\n0.000000,2000,0,2,3,2000,"));
}

TEST_F(ReplayCommand, NeverWritesOverItsTrace) {
  const std::string before = contents("trace.csv");
  EXPECT_EQ(run_line(line("replay", rated_ + "--series " + path("./trace.csv"))).status,
            cli::kRefused);
  EXPECT_EQ(contents("trace.csv"), before);
}

TEST_F(ReplayCommand, ANoIsExitStatusOne) {
  EXPECT_EQ(run_line(line("replay", rated_ + "--gpu 8GiB --engine llama.cpp")).status,
            cli::kAnsweredNo);
  EXPECT_EQ(run_line(line("fit", rated_ + "--engine llama.cpp --gpu 8GiB")).status,
            cli::kAnsweredNo);
  EXPECT_EQ(run_line(line("fit", rated_ + "--engine llama.cpp --gpu h100")).status, cli::kAnswered);
}

TEST_F(ReplayCommand, FitGivesAPoolThatTheCardsHaveNoRoomFor) {
  const Json json = json_from(line("fit", rated_ + "--gpu 16GiB"));
  EXPECT_EQ(json["fits"].boolean(), false);
  EXPECT_EQ(json["smallest_pool"]["starts"].boolean(), false);
  EXPECT_GT(json["smallest_pool"]["pool"]["bytes"].integer(), 2 * 1010 * 131'072);
}

TEST_F(ReplayCommand, TheTraceReplacesTheLoadOfASheet) {
  run_line("size llama-3.1-8b --context 512 --sequences 2 --save " + path("sheet.toml"));
  const Json json =
      json_from(line("replay", path("sheet.toml") + " --prefill-rate 1000 --decode-rate 10"));
  EXPECT_EQ(json["peak"]["cache_bytes"].integer(), 5 * 1010 * 131'072);
}

TEST_F(ReplayCommand, RefusesWhatItCannotReplay) {
  const std::pair<std::string, const char*> cases[] = {
      {line("replay", "llama-3.1-8b"), "give --prefill-rate and --decode-rate"},
      {line("replay", "llama-3.1-8b --decode-rate 10"), "--prefill-rate is missing"},
      {line("replay", "llama-3.1-8b --decode-rate 0 --prefill-rate 1"), "--decode-rate 0"},
      {line("replay", "llama-3.1-8b --step-time 1"), "the formula has no steps"},
      {line("replay", "llama-3.1-8b --gpu 80GiB --engine llama.cpp"), "bandwidth is not known"},
      {line("replay", rated_ + "--engine transformers"), "schedules requests"},
      {line("replay", rated_ + "--max-sequences 0"), "--max-sequences 0"},
      {line("replay", rated_ + "--context 8k -- llama-server"), "the command sets"},
      {line("replay", rated_ + "--engine ollama --pool 1GiB"), "OLLAMA_NUM_PARALLEL"},
      {line("fit", rated_ + "--sequences 4"), "use --max-sequences"},
      {line("fit", rated_ + "--percentile 101"), "--percentile 101"},
      {line("fit", rated_ + "--requests a.jsonl"), "leave out --requests"},
      {"fit llama-3.1-8b --max-wait 2", "add --trace"},
      {"replay " + rated_, "add --trace"}};
  for (const auto& [typed, message] : cases) {
    const cli::Outcome outcome = run_line(typed);
    EXPECT_EQ(outcome.status, cli::kRefused) << typed;
    EXPECT_THAT(outcome.messages, HasSubstr(message));
  }
}

}  // namespace replay_command_test
}  // namespace kvgauge::replaying
