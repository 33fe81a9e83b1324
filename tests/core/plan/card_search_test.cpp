#include "plan/card_search.h"

#include "ask/subject.h"
#include "library.h"
#include "support/expect.h"
#include "support/program.h"

namespace kvgauge {
namespace plan_card_search_test {

/// 0 for none.
Count fewest_by_counting_up(const Scenario& scenario, const Card& card) {
  for (const Count count : server_sizes(*scenario.engine, card)) {
    const Candidate candidate =
        candidate_of([&] { return with_cards(scenario, std::vector(count, card)); });
    if (candidate.meets({})) return count;
  }
  return 0;
}

class CardSearchOf : public ::testing::TestWithParam<const char*> {};

TEST_P(CardSearchOf, SkipsOnlyCountsThatFail) {
  const Question question = question_from(
      std::string("--gpu t4,v100-32gb,rtx3060,rtx4090,h100,mi300x,gb10 ") + GetParam());
  Subject subject = read_subject(question, local_sources(), true);
  const std::vector<Card> cards = std::exchange(subject.hardware.cards, {});
  Scenario scenario = scenario_of(subject, question);
  scenario = with_load(scenario, *scenario.job.load);

  CardSearch search({}, scenario);
  Count most = 0;
  for (const Card& card : cards) {
    const std::optional<Candidate> found = search.fewest(card);
    const Count count = found ? std::ssize(found->scenario->job.hardware.cards) : 0;
    EXPECT_EQ(count, fewest_by_counting_up(scenario, card)) << card.id;
    most = std::max(most, count);
  }
  EXPECT_GT(most, 1);
}

INSTANTIATE_TEST_SUITE_P(
    Engines, CardSearchOf,
    ::testing::Values("llama-3.1-8b --engine vllm --context 8k --sequences 32",
                      "gemma-3-12b --engine sglang --context 32k --sequences 4",
                      "gemma-3-12b --engine llama.cpp --weights Q8_0 --context 32k --sequences 4",
                      "gemma-3-12b --engine ollama --context 8k --sequences 2",
                      "llama-3.1-8b --engine transformers --context 2k",
                      "--context 8k --sequences 8 -- vllm serve llama-3.1-8b "
                      "--kv-cache-memory-bytes 2G"));

TEST(LastLayout, IsMadeAnewForOtherFlags) {
  const Question question = question_from("gemma-3-12b -- llama-server -c 65536 -fa on");
  const Subject subject = read_subject(question, local_sources(), false);
  const auto scratch_of = [&](const Question& asked) {
    return judge(scenario_of(subject, asked)).host.lines.scratch.bytes;
  };
  const Bytes with_flash = scratch_of(question);
  EXPECT_GT(scratch_of(question_from("gemma-3-12b -- llama-server -c 65536 -fa off")), with_flash);
  EXPECT_EQ(scratch_of(question), with_flash);
}

}  // namespace plan_card_search_test
}  // namespace kvgauge
