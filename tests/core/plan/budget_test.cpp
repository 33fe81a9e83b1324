#include "plan/budget.h"

#include <fmt/core.h>

#include "kvgauge/kvgauge.h"
#include "support/expect.h"
#include "support/program.h"

namespace kvgauge {
namespace plan_budget_test {

Answer answer_for(std::string_view options) { return size(question_from(options)); }

/// 10 GiB of weights and an estimate of 1 to 3 GiB, 2 most likely, on one card.
Verdict verdict_on(Bytes usable) {
  static constexpr Engine kEngine{.allocate = [](const Job&) {
    return Allocation{.devices = {{.weights = exact(10 * kGiB, Evidence::Calculated),
                                   .scratch = estimate(2 * kGiB, kGiB, 3 * kGiB, "")}}};
  }};
  const Model model{.weights = {.tensors = {Tensor{}}}};
  const Card card{.name = "card", .usable = exact(usable, Evidence::Observed)};
  return judge({&kEngine, {.model = std::make_shared<Model>(model), .hardware = {{card}}}}).verdict;
}

TEST(Budget, IsCloseWhileTheLimitLiesInsideTheRange) {
  const auto ruling = [](Bytes usable) {
    const Verdict verdict = verdict_on(usable);
    return std::pair(*verdict.fits, verdict.close);
  };
  EXPECT_EQ(ruling(13 * kGiB), std::pair(true, false));
  EXPECT_EQ(ruling(12 * kGiB), std::pair(true, true));
  EXPECT_EQ(ruling(12 * kGiB - Bytes{1}), std::pair(false, true));
  EXPECT_EQ(ruling(11 * kGiB - Bytes{1}), std::pair(false, false));
  EXPECT_EQ(verdict_on(10 * kGiB).reason, "card is over by 2.00 GiB");
}

TEST(Budget, TheFormulaRulesACardOutButNeverIn) {
  EXPECT_EQ(answer_for("llama-3.1-8b --engine formula --context 4k --gpu 12GiB").verdict.fits,
            false);
  EXPECT_EQ(answer_for("llama-3.1-8b --engine formula --context 4k --gpu h100").verdict.fits,
            std::nullopt);
}

TEST(Budget, NeverRulesInWithoutTheWeights) {
  EXPECT_EQ(
      answer_for("--layers 4 --kv-heads 2 --head-dim 64 --context 4k --gpu h100").verdict.fits,
      std::nullopt);
}

TEST(Budget, WarnsOfATotalWithoutWeights) {
  const Answer answer =
      answer_for("--layers 4 --kv-heads 2 --head-dim 64 --context 4k --engine llama.cpp");
  EXPECT_THAT(note_in(answer.notes, "totals-incomplete"), HasSubstr("leave out the weights"));
}

TEST(Budget, JudgesEachCardNotTheirSum) {
  // 15 GiB of weights, half on each card, although the two have 48 GiB together.
  const Answer answer =
      answer_for("--gpu 44GiB,4GiB -- llama-server -m llama-3.1-8b -c 4096 -ngl 99 -ts 1,1");
  EXPECT_EQ(answer.verdict.fits, false);
  EXPECT_GT(answer.devices[0].free, Bytes{0});
  EXPECT_LT(answer.devices[1].free, Bytes{0});
}

TEST(Budget, JudgesALoadAgainstThePoolOfTheUsersFlags) {
  const auto verdict = [](int output) {
    return answer_for(
               fmt::format(
                   "--input 400 --output {} --sequences 4 -- llama-server -m llama-3.1-8b -c 2048",
                   output))
        .verdict;
  };
  // Each request holds input + output - 1 of the 2,048 cells.
  EXPECT_EQ(verdict(113).fits, true);
  EXPECT_EQ(verdict(113).starts, std::nullopt);
  EXPECT_EQ(verdict(114).fits, false);
}

TEST(Budget, CachesThatAServerSavesLaterDoNotStopItStarting) {
  const Answer answer =
      answer_for("--weights Q4_K_M --ram 12GiB -- llama-server -m gemma-3-12b -c 16384");
  EXPECT_EQ(answer.verdict.starts, true);
  EXPECT_THAT(note_in(answer.notes, "saved-caches-outgrow-host"), HasSubstr("as it runs"));
}

TEST(Budget, ChoosesTheEngineByTheFormOfTheWeights) {
  EXPECT_EQ(answer_for("llama-3.1-8b --context 4k").engine.name, "formula");
  EXPECT_EQ(answer_for("llama-3.1-8b --context 4k --gpu h100").engine.name, "vllm");
  EXPECT_EQ(answer_for("llama-3.1-8b --context 4k --gpu h100 --weights Q4_K_M").engine.name,
            "llama.cpp");
}

TEST(Budget, WarnsOfAFormatThatTheCardLacks) {
  EXPECT_NE(note_in(answer_for("llama-3.1-8b --engine transformers --context 1k --gpu t4").notes,
                    "card-lacks-bf16"),
            "");
}

TEST(Comparison, SaysWhyAnEngineDiffersFromTheFormula) {
  const Comparison all = compare(question_from("gemma-3-12b --context 5000 --sequences 2"));
  ASSERT_EQ(all.entries.size(), all_engines().size());
  const Bytes plain = all.entries.front().answer->cache.kv.bytes;
  for (const Comparison::Entry& entry : all.entries) {
    ASSERT_TRUE(entry.answer) << entry.reason;
    EXPECT_EQ(entry.reason.empty(), entry.answer->cache.kv.bytes == plain) << entry.engine.name;
  }
}

}  // namespace plan_budget_test
}  // namespace kvgauge
