#include <fmt/core.h>

#include "base/embedded.h"
#include "base/text.h"
#include "core/replay/traces.h"
#include "engines/command.h"
#include "input/known_cards.h"
#include "kvgauge/kvgauge.h"
#include "support/files.h"

namespace kvgauge {
namespace deploy_plans_test {

using ::testing::Not;

Fit fitted(const std::string& options, Targets targets = {}, const std::string& offers = {}) {
  const ScratchFolder folder;
  return fit(question_from(options), offers.empty() ? "" : folder.write("offers.csv", offers),
             {targets});
}

Plan plan_for(const std::string& options, Targets targets = {}) {
  return fitted(options, targets).fewest_cards.at(0);
}

std::string line_of(const std::vector<std::string>& command) {
  return shell_text(command_from(command));
}

TEST(Plans, AreStillSuggestedWithTheHostsMemoryAlone) {
  const Fit on_cpu = fitted("llama-3.2-1b --engine llama.cpp --context 4k --ram 64GiB");
  EXPECT_TRUE(on_cpu.longest_context);
  EXPECT_FALSE(on_cpu.fewest_cards.empty());
  const Fit needs_card = fitted("llama-3.2-1b --engine vllm --context 4k --ram 64GiB");
  EXPECT_TRUE(needs_card.fits) << needs_card.reason;
  EXPECT_FALSE(needs_card.fewest_cards.empty());
}

TEST(Plans, AreAboutTenAndNeverSeveralLaptops) {
  const Question question = question_from("llama-3.1-8b --context 4k --sequences 200");
  const Fit few = fit(question);
  EXPECT_THAT(few.fewest_cards.size(), testing::AllOf(testing::Ge(5), testing::Le(10)));
  const Fit all = fit(question, "", {.all = true});
  EXPECT_GT(all.fewest_cards.size(), 40);
  const KnownCards known = KnownCards::built_in_and({});
  for (const Plan& plan : all.fewest_cards) {
    const Card& card = *std::ranges::find(known.all(), plan.id, &Card::id);
    EXPECT_LE(plan.count, stands_alone(card) ? 1 : plan.nodes * card.most_per_node) << plan.id;
    EXPECT_TRUE(plan.speed) << plan.id;
  }
}

TEST(Plans, DrawOnCardsThatAreKnown) {
  const KnownCards known = KnownCards::built_in_and({});
  for (const std::string& id : split(embedded_file("usual_cards.txt"), '\n')) {
    if (id.empty() || id.starts_with('#')) continue;
    EXPECT_EQ(std::ranges::count(known.all(), id, &Card::id), 1) << id;
  }
}

TEST(Plans, AreTheSameHoweverTheLoadIsStated) {
  const auto shape = [](const Plan& plan) {
    return fmt::format("{} of {}", plan.replicas, plan.gpu);
  };
  const Targets targets{.min_speed = 30};
  const Plan plan = plan_for("llama-3.1-8b --gpu l40s --context 4096 --sequences 30", targets);
  EXPECT_GT(plan.count, 1);
  const std::string lengths = join(std::vector<std::string>(30, "4096"), ",");
  for (const std::string& options : std::vector<std::string>{
           "--gpu l40s --input 3072 --output 1024 --sequences 30",
           "--gpu l40s --lengths " + lengths, "--gpu l40s:8 --context 4096 --sequences 30"}) {
    EXPECT_EQ(shape(plan_for("llama-3.1-8b " + options, targets)), shape(plan)) << options;
  }
  const Fit any_card = fitted("llama-3.1-8b --context 4096 --sequences 30", targets);
  const auto listed = std::ranges::find(any_card.fewest_cards, "l40s", &Plan::id);
  ASSERT_NE(listed, any_card.fewest_cards.end());
  EXPECT_EQ(shape(*listed), shape(plan));
}

TEST(Plans, LeaveAMarginOnATargetUnlessItTakesTooManyCards) {
  const std::string load = "qwen3-32b --input 4000 --output 1000 --sequences 200 --gpu ";
  const Plan roomy = plan_for(load + "b200", {.min_speed = 30});
  EXPECT_GE(roomy.service.value().decode.value(), 33);

  // The user's own four cards meet the target, so the plan stays within them.
  const Fit own = fitted(load + "b200:4", {.min_speed = 30});
  EXPECT_TRUE(own.fits);
  EXPECT_EQ(own.fewest_cards.at(0).count, 4);
  EXPECT_THAT(roomy.count, testing::AllOf(testing::Gt(4), testing::Le(6)));
  EXPECT_THAT(render(own), HasSubstr("under 10% to spare"));

  // A second card would double the price.
  const auto rented = [](double speed) {
    return fitted("llama-3.1-8b --context 2k --sequences 8", {.min_speed = speed},
                  "card,price\nh100,1\n");
  };
  const double speed = rented(1).offers.at(0).plan.value().service.value().decode.value();
  const Fit near = rented(0.95 * speed);
  EXPECT_EQ(near.offers.at(0).copies, 1);
  EXPECT_THAT(render(near), HasSubstr("near target"));
}

TEST(Plans, SayWhyNoNumberOfCardsIsFastEnough) {
  // 15 GiB of weights are read at 300 GB/s on each of at most 8 cards.
  const Fit found = fitted("llama-3.1-8b --gpu l4 --context 4k", {.min_speed = 500});
  EXPECT_FALSE(found.fits);
  EXPECT_THAT(found.fewest_cards, testing::IsEmpty());
  EXPECT_THAT(found.reason, HasSubstr("under --min-speed 500"));
}

TEST(Plans, HoldTheLimitsToTheTargets) {
  const std::string options = "llama-3.1-8b --gpu rtx4090 --input 500 --output 100";
  const Fit fast = fitted(options, {.min_speed = 45});
  EXPECT_LT(fast.most_sequences.value().value, fitted(options).most_sequences.value().value);
  EXPECT_GE(fast.most_sequences->answer.speed.value().decode.value, 45);
}

TEST(Plans, GiveEachReplicaItsCardsAndItsPort) {
  const Plan plan =
      plan_for("llama-3.1-8b --gpu h100 --input 4k --output 100 --sequences 40", {.min_speed = 25});
  ASSERT_GT(plan.replicas, 1);
  ASSERT_EQ(std::ssize(plan.commands), plan.replicas);
  EXPECT_THAT(line_of(plan.commands[1]), HasSubstr("--port 8001"));
  EXPECT_THAT(
      line_of(plan.commands[1]),
      testing::StartsWith(fmt::format("CUDA_VISIBLE_DEVICES={}", plan.count / plan.replicas)));
  EXPECT_EQ(plan.speed.value().clients, 40);
}

TEST(Plans, FindAContextThatMeetsTheTargets) {
  const Fit found =
      fitted("llama-3.1-8b --gpu l40s --context 4k --sequences 20", {.min_speed = 35});
  EXPECT_FALSE(found.fits);
  EXPECT_LT(found.longest_context.value().value, 4096);
  EXPECT_GE(found.longest_context->answer.speed.value().decode.value, 35);
}

TEST(Plans, RefuseTargetsThatMeanNothing) {
  EXPECT_THAT(run_line("fit llama-3.1-8b --gpu 24GiB --min-speed 20").messages,
              HasSubstr("bandwidth is not known"));
  EXPECT_THAT(run_line("fit llama-3.1-8b --min-speed 0").messages,
              HasSubstr("--min-speed 0: must be"));
  EXPECT_THAT(run_line("fit llama-3.1-8b --max-first-token -1").messages,
              HasSubstr("--max-first-token -1: must be"));
  EXPECT_THAT(run_line("fit llama-3.1-8b --rate 2").messages,
              HasSubstr("add --input and --output"));
}

TEST(Nodes, HaveTheEnginesOwnFlags) {
  // 641 GiB of weights, and 8 x 80 GB in a node.
  const std::string offer = "card,count,price\nh100,8,20\n";
  const RankedOffer vllm = fitted("deepseek-v3.2 --engine vllm", {}, offer).offers.at(0);
  EXPECT_EQ(vllm.copies, 2);
  EXPECT_EQ(vllm.cost, 40);
  const Plan& plan = vllm.plan.value();
  EXPECT_EQ(plan.replicas, 1);
  EXPECT_EQ(plan.nodes, 2);
  ASSERT_EQ(plan.commands.size(), 2);
  EXPECT_THAT(line_of(plan.commands[0]),
              HasSubstr("--tensor-parallel-size 8 --pipeline-parallel-size 2"));
  EXPECT_THAT(line_of(plan.commands[0]), HasSubstr("--nnodes 2 --master-addr"));
  EXPECT_THAT(line_of(plan.commands[1]), testing::EndsWith("--node-rank 1 --headless"));

  const Plan sglang = fitted("deepseek-v3.2 --engine sglang", {}, offer).offers.at(0).plan.value();
  EXPECT_THAT(line_of(sglang.commands.at(1)),
              testing::ContainsRegex("--nnodes 2 --dist-init-addr .* --node-rank 1"));
}

TEST(Nodes, AreWholeInAFix) {
  const Answer answer =
      size(question_from("deepseek-v3.2 --engine vllm --gpu h100:8 --context 8k"));
  const auto fix =
      std::ranges::find(answer.fixes, "h100:16", [](const Fix& one) { return one.question.gpu; });
  ASSERT_NE(fix, answer.fixes.end());
  const Answer fixed = size(fix->question);
  EXPECT_THAT(note_in(fixed.notes, "several-nodes"), HasSubstr("--node-rank 1 --headless"));
  Question pasted = fixed.question;
  pasted.command = fixed.command;
  EXPECT_EQ(size(pasted).command, fixed.command);
}

TEST(Nodes, EachHaveTheirLineInALimitAndAFix) {
  const auto expect_pairs = [](const std::string& text, int least) {
    int first = 0;
    int second = 0;
    for (const std::string& line : split(text, '\n')) {
      first += line.ends_with("--node-rank 0") ? 1 : 0;
      second += line.ends_with("--node-rank 1 --headless") ? 1 : 0;
    }
    EXPECT_GE(first, least) << text;
    EXPECT_EQ(second, first) << text;
  };
  expect_pairs(render(fitted("deepseek-v3.2 --engine vllm --gpu h100:16")), 3);
  const Question too_few = question_from("deepseek-v3.2 --engine vllm --gpu h100:8 --context 8k");
  Answer answer = size(too_few);
  std::erase_if(answer.fixes, [](const Fix& fix) { return fix.question.gpu != "h100:16"; });
  expect_pairs(render(answer), 1);
}

TEST(Limits, NameTheSettingsThatTheirCommandCannotHold) {
  const Fit spilled = fitted(
      "qwen3-8b --engine lmstudio --weights Q4_K_M --gpu rtx4090 --context 32k --sequences 12");
  ASSERT_TRUE(spilled.offloaded);
  EXPECT_THAT(render(spilled), HasSubstr("offloadKVCacheToGpu=false"));
}

TEST(Nodes, AreJoinedByRayInAnOldVllm) {
  const std::string line =
      line_of(size(question_from("llama-3.1-70b --engine vllm@0.10.0 --gpu h100:16")).command);
  EXPECT_THAT(line, HasSubstr("--distributed-executor-backend ray"));
  EXPECT_THAT(line, Not(HasSubstr("--nnodes")));
}

TEST(Offers, HaveACostForAnHourAndForAMillionTokens) {
  const RankedOffer offer =
      fitted("llama-3.1-8b --context 2k --sequences 8", {}, "card,price\nh100,$48/day\n")
          .offers.at(0);
  EXPECT_EQ(offer.cost, 48);
  EXPECT_EQ(offer.cost_per_hour, 2);
  EXPECT_NEAR(offer.cost_per_million_tokens.value(),
              2 / (offer.plan->speed->throughput.value * 3600) * 1e6, 1e-9);
}

TEST(Offers, ChangePlacesWithATarget) {
  const std::string offers = "name,card,price\nslow,l4,0.3\nfast,h100,2.5\n";
  const std::string options = "llama-3.1-8b --context 2k --sequences 8";
  EXPECT_EQ(fitted(options, {}, offers).offers.at(0).name, "slow");
  const Fit fast = fitted(options, {.min_speed = 40}, offers);
  EXPECT_EQ(fast.offers.at(0).name, "fast");
  EXPECT_THAT(fast.offers.at(1).reason, HasSubstr("alone"));
}

TEST(Offers, AreRankedForATrace) {
  const ScratchFolder folder;
  ReplayQuestion question = replaying::asking("llama-3.1-8b", replaying::burst(10, 2000, 20));
  question.prefill_rate = question.decode_rate = std::nullopt;
  const TraceFit found =
      fit_trace(question, {}, {}, folder.write("offers.csv", "card,price\nl4,1\nh100,1.5\n"));
  EXPECT_TRUE(found.fits);
  EXPECT_EQ(found.offers.at(0).gpu, "h100");
  EXPECT_GT(found.offers.at(1).copies, 1);
}

TEST(Rate, GivesThePlanOfATraceWithSuchRequests) {
  ReplayQuestion traced = replaying::asking("llama-3.1-8b", replaying::burst(1000, 900, 20));
  traced.prefill_rate = traced.decode_rate = std::nullopt;
  traced.rate = 1.5;
  ReplayQuestion rated{.question = question_from("llama-3.1-8b --input 900 --output 20"),
                       .rate = 1.5};
  const ScratchFolder folder;
  const std::string offers = folder.write("offers.csv", "card,price\nl4,1\n");
  const Plan one = fit_trace(traced, {}, {}, offers).offers.at(0).plan.value();
  const Plan other = fit_trace(rated, {}, {}, offers).offers.at(0).plan.value();
  EXPECT_EQ(one.replicas, other.replicas);
  EXPECT_EQ(one.service.value().first_token, other.service.value().first_token);
}

TEST(Turns, KeepEveryClientResidentAndAgreeWithTheEstimate) {
  const Question question =
      question_from("llama-3.1-8b --gpu h100 --input 1000 --output 200 --sequences 20");
  const ReplayRun run = replay({.question = question, .one_speed = true}).run;
  EXPECT_EQ(run.resident.peak, 20);
  EXPECT_EQ(run.outcomes.finished, 60);
  EXPECT_NEAR(size(question).speed.value().decode.value * run.token.peak, 1, 0.1);
}

}  // namespace deploy_plans_test
}  // namespace kvgauge
