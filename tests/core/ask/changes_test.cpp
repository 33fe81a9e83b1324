#include <fmt/core.h>

#include <string>

#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"

namespace kvgauge {
namespace ask_changes_test {

std::string container_line(const char* name, const char* tag, const char* flags, int card = 0) {
  return fmt::format(
      "docker run -d --name {} --gpus device={} vllm/vllm-openai:{} --model Qwen/Qwen3-8B {}\n",
      name, card, tag, flags);
}

class CheckChanges : public ::testing::Test {
 protected:
  cli::Outcome compared(const std::string& before, const std::string& after,
                        const std::string& options = "--json") {
    return run_line(fmt::format("check {} --against {} --gpu h100:2 {}",
                                folder_.write("new/start.sh", after),
                                folder_.write("old/start.sh", before), options));
  }
  static Json::Array changes_in(const cli::Outcome& outcome) {
    return *Json::parse(outcome.output, "output")["changes"].array();
  }

  ScratchFolder folder_;
};

TEST_F(CheckChanges, GivesEachFlagAndEachRuleItsOwnStep) {
  const Json change =
      changes_in(compared(container_line("chat", "v0.19.0", "--max-model-len 8192"),
                          container_line("chat", "v0.20.0", "--max-model-len 16384 --port 81")))
          .at(0);
  EXPECT_THAT(change["edits"].dump(), HasSubstr("v0.19.0 becomes vllm/vllm-openai:v0.20.0"));
  EXPECT_THAT(change["edits"].dump(), HasSubstr("--port 81 is added"));
  const Json::Array& steps = *change["steps"].array();
  ASSERT_EQ(steps.size(), 3U);
  EXPECT_THAT(*steps[0]["cause"].string(), HasSubstr("0.92 by default"));
  EXPECT_EQ(steps[2]["cause"], Json("--max-model-len 8192 becomes --max-model-len 16384."));
  EXPECT_EQ(steps[0]["before"]["pool_bytes"], change["before"]["pool_bytes"]);
  EXPECT_EQ(steps[2]["after"]["sequences"], change["after"]["sequences"]);
}

TEST_F(CheckChanges, FollowsAContainerOntoMoreCards) {
  const Json steps =
      changes_in(compared(container_line("chat", "v0.30.0", "--max-model-len 8192"),
                          "docker run --name chat --gpus all --ipc=host vllm/vllm-openai:v0.30.0 "
                          "--model Qwen/Qwen3-8B --max-model-len=8192 -tp 2\n"))
          .at(0)["steps"];
  ASSERT_EQ(steps.array()->size(), 1U) << steps.dump();
  EXPECT_EQ(steps.array()->at(0)["cause"], Json("-tp 2 is added."));
}

TEST_F(CheckChanges, MatchesServersByName) {
  const auto two = [](const char* first, const char* second) {
    return container_line(first, "v0.30.0", "", 0) + container_line(second, "v0.30.0", "", 1);
  };
  const Json::Array changes = changes_in(compared(two("chat", "old"), two("chat", "new")));
  ASSERT_EQ(changes.size(), 3U);
  EXPECT_EQ(changes[0]["status"], Json("unchanged"));
  EXPECT_EQ(changes[1]["status"], Json("added"));
  EXPECT_EQ(changes[2]["status"], Json("removed"));
  EXPECT_EQ(changes[2]["name"], Json("old"));
}

TEST_F(CheckChanges, HasTheStatusOfTheNewVersion) {
  const std::string fits = container_line("chat", "v0.30.0", "");
  const std::string fails = container_line("chat", "v0.30.0", "--gpu-memory-utilization 0.1");
  EXPECT_EQ(compared(fails, fits).status, cli::kAnswered);
  EXPECT_EQ(compared("vllm serve 'unclosed", fits).status, cli::kAnswered);
  const cli::Outcome broken = compared(fits, fails, "--markdown");
  EXPECT_NE(broken.status, cli::kAnswered);
  EXPECT_THAT(broken.output, HasSubstr(R"(verdict "fits" to "does not fit")"));
}

TEST_F(CheckChanges, RepeatsNoSecret) {
  const cli::Outcome outcome = compared(container_line("chat", "v0.30.0", "--api-key hunter2"),
                                        container_line("chat", "v0.30.0", "--hf-token hunter3"));
  EXPECT_THAT(outcome.output, HasSubstr("--api-key"));
  EXPECT_THAT(outcome.output, ::testing::Not(HasSubstr("hunter")));
}

TEST_F(CheckChanges, SetsReleasesSideBySide) {
  const std::string file = folder_.write("start.sh", container_line("chat", "v0.30.0", ""));
  const Json change =
      changes_in(run_line("check --json --gpu h100 --engine vllm@0.19,0.20 " + file)).at(0);
  EXPECT_EQ(change["before"]["engine"]["release"], Json("0.19.0"));
  EXPECT_THAT(change["steps"].dump(), HasSubstr("0.92 by default"));
}

TEST_F(CheckChanges, GivesAScrapedLoadOnlyToTheServerOfItsModel) {
  const std::string file = folder_.write(
      "start.sh", container_line("a", "v0.30.0", "--served-model-name first", 0) +
                      container_line("b", "v0.30.0", "--served-model-name second", 1));
  const std::string scrape = folder_.write("b.prom", R"(
vllm:num_requests_running{model_name="second"} 900
vllm:request_prompt_tokens_count{model_name="second"} 2
vllm:request_prompt_tokens_sum{model_name="second"} 8000
vllm:request_generation_tokens_count{model_name="second"} 2
vllm:request_generation_tokens_sum{model_name="second"} 400
)");
  const Json json = json_from(fmt::format("check {} --gpu h100:2 --metrics {}", file, scrape));
  const Json::Array& servers = *json["servers"].array();
  EXPECT_EQ(servers.at(0)["fits"].boolean(), true);
  EXPECT_EQ(servers.at(1)["load"]["longest"].integer(), 4200);
  EXPECT_EQ(servers.at(1)["fits"].boolean(), false);
}

}  // namespace ask_changes_test
}  // namespace kvgauge
