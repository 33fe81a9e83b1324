// Every plan meets its targets when it is replayed, and with one replica fewer it misses them or
// their margin. The questions are seeded, and each plan goes back to `replay` or `size` as a user
// would pass it.

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "base/text.h"
#include "deploy/targets.h"
#include "kvgauge/replay.h"
#include "model/arithmetic.h"
#include "question/options.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"

namespace kvgauge {
namespace deploy_properties_test {

/// `slack` allows for percentiles that are up to 0.1% high.
bool meets(const ReplayRun& run, double Spread<double>::*at, const Targets& targets, double slack) {
  return run.token.*at * targets.min_speed.value_or(0) <= slack &&
         (!targets.max_first_token || run.first_token.*at <= *targets.max_first_token * slack);
}

constexpr double kHigh = 1.002;

/// The slack by which one replica fewer is judged. Only a plan with a margin may have paid for it.
double slack_for_fewer(const Targets& targets, const Plan& plan) {
  return deploy::is_near_target(targets, plan) ? 1 : 1 / (1 + deploy::kTargetMargin);
}

class PlanProperty : public ::testing::TestWithParam<std::string> {
 protected:
  template <typename Value>
  Value any_of(std::initializer_list<Value> values) {
    return *(values.begin() + random_() % values.size());
  }

  std::string any_model() {
    const bool gguf = GetParam() == "llama.cpp" || GetParam() == "ollama";
    const char* model =
        any_of({"llama-3.1-8b", "qwen3-8b", "gemma-3-12b", "qwen3.5-27b", "qwen3.6-35b-a3b"});
    return fmt::format("{} --engine {} {}", model, GetParam(), gguf ? "--weights Q4_K_M" : "");
  }

  Targets any_targets() {
    Targets targets;
    const int which = any_of({0, 1, 2, 2});
    if (which != 0) targets.min_speed = any_of({10, 20, 30, 50});
    if (which != 1) targets.max_first_token = any_of({1, 2, 5});
    return targets;
  }

  /// One offer, which spares the search for limits that named cards would bring.
  std::string any_offer() {
    const char* card = any_of({"h100", "l40s", "a100-80gb", "rtx5090", "rtx4090", "h200"});
    return folder_.write("offers.csv",
                         fmt::format("card,count,price\n{},{},1\n", card, any_of({1, 2, 4, 8})));
  }

  std::string any_rows(int requests) {
    const unsigned gap = any_of({50U, 200U, 1000U});
    const unsigned longest = any_of({500U, 2000U, 4000U});
    std::string rows = "timestamp,input_tokens,output_tokens\n";
    double seconds = 0;
    for (int i = 0; i < requests; ++i) {
      const auto input = 1 + random_() % longest;
      rows += fmt::format("{:.3f},{},{}\n", seconds, input, 1 + random_() % 200);
      seconds += static_cast<double>(random_() % gap) / 1000;
    }
    return rows;
  }

  /// KVGAUGE_ROUNDS multiplies the rounds, for a longer search than the quick tests make.
  static int rounds(int usual) {
    const char* factor = std::getenv("KVGAUGE_ROUNDS");
    return usual * static_cast<int>(to_integer(factor != nullptr ? factor : "").value_or(1));
  }

 private:
  std::mt19937 random_{13};
  ScratchFolder folder_;
};

TEST_P(PlanProperty, ATracesPlanIsEnoughAndNoMore) {
  constexpr int kRequests = 60;
  int plans = 0;
  int with_replicas = 0;
  for (int round = 0; round < rounds(3); ++round) {
    ReplayQuestion question{.question = question_from(any_model()), .one_speed = true};
    question.trace = {"trace.csv", std::make_shared<const std::string>(any_rows(kRequests))};
    const Targets targets = any_targets();
    const ServiceLimits limits{.max_wait = any_of({1.0, 5.0}), .percentile = any_of({95.0, 100.0})};
    const auto at = limits.percentile == 95 ? &Spread<double>::p95 : &Spread<double>::peak;
    const std::optional<Plan> plan =
        fit_trace(question, limits, {}, any_offer(), {targets}).offers.at(0).plan;
    if (!plan) continue;
    question.question.gpu = plan->gpu;
    question.question.command = plan->answer.command;
    SCOPED_TRACE(fmt::format("round {}: {} replicas of {}", round, plan->replicas,
                             join(asking::arguments_of(question.question), " ")));
    const auto serves = [&](Count replicas, double slack) {
      question.replicas = replicas;
      const ReplayRun run = replay(question).run;
      return run.outcomes.finished == kRequests && run.outcomes.preemptions == 0 &&
             run.wait.*at <= limits.max_wait * std::max(1.0, slack) &&
             meets(run, at, targets, slack);
    };
    EXPECT_TRUE(serves(plan->replicas, kHigh));
    ++plans;
    if (plan->replicas == 1) continue;
    EXPECT_FALSE(serves(plan->replicas - 1, slack_for_fewer(targets, *plan)));
    ++with_replicas;
  }
  EXPECT_GT(plans, 0);
  RecordProperty("plans", plans);
  RecordProperty("with_replicas", with_replicas);
}

TEST_P(PlanProperty, ASteadyLoadsPlanIsEnoughAndNoMore) {
  int plans = 0;
  int with_replicas = 0;
  int by_estimate_alone = 0;
  for (int round = 0; round < rounds(3); ++round) {
    Question question = question_from(any_model());
    question.input = Positions{any_of({300, 1500, 4000})};
    question.output = Positions{any_of({100, 400})};
    const Count clients = any_of({12, 40, 100});
    question.sequences = clients;
    const Targets targets = any_targets();
    const std::optional<Plan> plan = fit(question, any_offer(), {targets}).offers.at(0).plan;
    if (!plan) continue;
    question.gpu = plan->gpu;
    SCOPED_TRACE(fmt::format("round {}: {} replicas of {}", round, plan->replicas,
                             join(asking::arguments_of(question), " ")));
    const auto holds = [](const Answer& answer) {
      return answer.verdict.fits == true && answer.verdict.spill.empty();
    };
    const auto estimated = [&](const Answer& answer, double slack) {
      return answer.speed.value().decode.value * slack >= targets.min_speed.value_or(0);
    };
    const auto replayed = [&](double slack) {
      const ReplayRun run = replay({.question = question, .one_speed = true}).run;
      return run.outcomes.finished == 3 * *question.sequences &&
             meets(run, &Spread<double>::peak, targets, slack);
    };
    question.sequences = ceil_div(clients, plan->replicas);
    const Answer share = size(question);
    EXPECT_EQ(share.command, plan->answer.command);
    EXPECT_TRUE(holds(share) && estimated(share, 1) && replayed(kHigh));
    ++plans;
    if (plan->replicas == 1) continue;
    ++with_replicas;
    question.sequences = ceil_div(clients, plan->replicas - 1);
    const Answer more = size(question);
    const double slack = slack_for_fewer(targets, *plan);
    if (!holds(more) || !replayed(slack)) continue;
    EXPECT_FALSE(estimated(more, slack));
    ++by_estimate_alone;
  }
  EXPECT_GT(plans, 0);
  RecordProperty("plans", plans);
  RecordProperty("with_replicas", with_replicas);
  RecordProperty("by_estimate_alone", by_estimate_alone);
}

INSTANTIATE_TEST_SUITE_P(Servers, PlanProperty,
                         ::testing::Values("vllm", "sglang", "llama.cpp", "ollama"));

}  // namespace deploy_properties_test
}  // namespace kvgauge
