#include "plan/upgrade.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "kvgauge/kvgauge.h"
#include "support/expect.h"
#include "support/program.h"

namespace kvgauge {
namespace ask_upgrade_test {

std::vector<UpgradeStep> steps_for(const std::string& options) {
  return compare(question_from(options)).entries.back().steps;
}

const UpgradeStep* step_saying(const std::vector<UpgradeStep>& steps, const std::string& words) {
  const auto found = std::ranges::find_if(
      steps, [&](const UpgradeStep& step) { return step.cause.find(words) != std::string::npos; });
  return found == steps.end() ? nullptr : &*found;
}

TEST(Upgrade, EachReleaseIsSizedAsAloneAndTheStepsLeadFromOneToTheOther) {
  const std::string question = "qwen3-8b --gpu h100 --context 8k --engine ";
  const Comparison both = compare(question_from(question + "vllm@0.19,0.36"));
  KeyFigures reached = key_figures(size(question_from(question + "vllm@0.19")));
  ASSERT_GT(both.entries[1].steps.size(), 2U);
  for (const UpgradeStep& step : both.entries[1].steps) {
    EXPECT_EQ(step.before.pool, reached.pool) << step.cause;
    reached = step.after;
  }
  EXPECT_EQ(reached.pool, size(question_from(question + "vllm@0.36")).pool->size.bytes);
}

TEST(Upgrade, NamesARuleOnlyWhereItBearsOnTheCommand) {
  const std::string question =
      "--gpu h100 --engine vllm@0.19,vllm@0.20 -- vllm serve Qwen/Qwen3-8B";
  const std::vector<UpgradeStep> steps = steps_for(question);
  const UpgradeStep* share = step_saying(steps, "0.92 by default");
  ASSERT_NE(share, nullptr);
  EXPECT_EQ(share->release, "0.20.0");
  // Two hundredths of the card's 80 GB.
  EXPECT_NEAR(static_cast<double>((*share->after.pool - *share->before.pool).count), 1.7e9, 5e7);
  EXPECT_EQ(step_saying(steps_for(question + " --gpu-memory-utilization 0.9"), "0.92"), nullptr);
}

TEST(Upgrade, UndoesTheRulesOnTheWayBack) {
  const std::vector<UpgradeStep> steps =
      steps_for("--gpu h100 --engine vllm@0.20,vllm@0.19 -- vllm serve Qwen/Qwen3-8B");
  ASSERT_FALSE(steps.empty());
  EXPECT_THAT(steps.back().cause,
              HasSubstr("No longer true in the older release: --gpu-memory-utilization"));
  EXPECT_LT(steps.back().after.pool, steps.back().before.pool);
}

TEST(Upgrade, CallsADifferenceOutsideTheTableUnexplained) {
  // One family's image tower got prefill graphs, which only the table of families knows.
  const std::vector<UpgradeStep> steps =
      steps_for("qwen3.6-35b-a3b --gpu h200 --context 8k --engine sglang@0.5.15,0.5.16");
  ASSERT_FALSE(steps.empty());
  EXPECT_EQ(steps[0].kind, UpgradeStep::Kind::Unexplained);
}

TEST(Upgrade, FindsTheRulesOfEveryEngineThatHasATable) {
  const std::pair<const char*, const char*> cases[] = {
      {"qwen3-8b --gpu rtx4090 --context 8k --engine sglang@0.5.19,0.5.20", "default chunk"},
      {"qwen3-8b --gpu h100 --context 8k --engine transformers@4.57,5.0", "not in f32"},
      {"qwen3-8b --gpu h100 --context 8k --engine llama.cpp@b9445,b9553", "Logits"},
      {"qwen3-8b --weights Q4_K_M --gpu h100 --engine ollama@0.15.0,0.15.5", "default context"}};
  for (const auto& [question, words] : cases) {
    EXPECT_NE(step_saying(steps_for(question), words), nullptr) << question;
  }
}

TEST(Upgrade, TheLastReleaseDecides) {
  const std::string command = " -- vllm serve Qwen/Qwen3-8B --swap-space 4";
  const cli::Outcome broken = run_line("size --gpu h100 --engine vllm@0.17,0.36" + command);
  EXPECT_NE(broken.status, cli::kAnswered);
  EXPECT_THAT(broken.output, HasSubstr("--swap-space"));
  EXPECT_EQ(run_line("size --gpu h100 --engine vllm@0.36,0.17" + command).status, cli::kAnswered);
  EXPECT_THAT(run_line("size qwen3-8b --engine vllm@0.19,vllm@x").messages,
              HasSubstr("not a release number"));
}

}  // namespace ask_upgrade_test
}  // namespace kvgauge
