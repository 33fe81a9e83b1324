#include "engines/release_choice.h"

#include "plan/scenario.h"
#include "support/counted.h"
#include "support/expect.h"

namespace kvgauge {
namespace engines_release_choice_test {

using std::chrono::year;

Scenario scenario_for_line(const std::string& line, const std::string& engine = "",
                           std::optional<Month> month = {}) {
  Question question;
  question.engine = engine;
  question.command = shell_words(line);
  static const auto kModel = std::make_shared<const Model>(counted_built_in("qwen3-8b"));
  return scenario_of({.model = kModel, .this_month = month}, question);
}

std::string release_for_line(const std::string& line) {
  const Scenario scenario = scenario_for_line(line);
  return scenario.engine->allocate(scenario.job).release;
}

TEST(ReleaseChoice, IsTheNewestThatTakesTheWholeCommand) {
  // By the help and the source of each release.
  EXPECT_EQ(release_for_line("llama-server -c 4096 -lm none"), "v1.1.0");
  EXPECT_EQ(release_for_line("llama-server -c 4096 -dt 0.1"), "v0.9.0");
  EXPECT_EQ(release_for_line("llama-server -c 4096 -dt 0.1 --no-mmap"), "v0.1.0");
  EXPECT_EQ(release_for_line("llama-server -c 4096 --draft-max 8"), "b8646");
  EXPECT_EQ(release_for_line("llama-server -c 4096 --draft-max 8 -fa"), "b6191");
  EXPECT_EQ(release_for_line("ollama serve"), "0.40.19");
  EXPECT_EQ(release_for_line("sglang serve --disable-cuda-graph"), "0.5.23");
  EXPECT_EQ(release_for_line("sglang serve --disable-cuda-graph --cuda-graph-max-bs 8"), "0.5.19");
  EXPECT_EQ(release_for_line("vllm serve m --swap-space 4 --rope-theta 10000"), "0.11.0");
}

TEST(ReleaseChoice, SaysWhichFlagRuledTheNewestOut) {
  EXPECT_THAT(note_in(scenario_for_line("llama-server --mlock").notes, "older-release-assumed"),
              HasSubstr("llama.cpp v1.1.0 rejects --mlock, so this is sized for v0.1.0"));
}

TEST(ReleaseChoice, LeavesANamedReleaseAndACommandThatNoneTakesToBeRefused) {
  const auto refusal = [](const std::string& line, const std::string& engine) {
    return refusal_of([&] {
      const Scenario scenario = scenario_for_line(line, engine);
      scenario.engine->allocate(scenario.job);
    });
  };
  EXPECT_THAT(refusal("llama-server --mlock", "llama.cpp@v1.1.0"), HasSubstr("--load-mode"));
  EXPECT_THAT(refusal("llama-server --mlock --moe-cache-mib 0", ""), HasSubstr("--load-mode"));
}

TEST(ReleaseChoice, WarnsOnceTheNewestKnownIsThreeMonthsOld) {
  const auto warning_in = [](Month month, const std::string& engine = "") {
    return note_in(scenario_for_line("llama-server", engine, month).notes, "old-rules");
  };
  const Month published = month_of("llama.cpp", "v1.1.0").value();
  EXPECT_EQ(warning_in(published + std::chrono::months{2}), "");
  EXPECT_THAT(warning_in(published + std::chrono::months{3}), HasSubstr("3 months old"));
  EXPECT_EQ(warning_in(year{2030} / 1, "llama.cpp@b9222"), "");
}

TEST(ReleaseChoice, EachEnginesNewestReleaseHasItsDate) {
  const auto model = std::make_shared<const Model>(counted_built_in("qwen3-8b"));
  for (const Engine* engine : all_engines()) {
    if (engine->is_formula) continue;
    Question question;
    question.engine = engine->name;
    question.context = Positions{1024};
    const Scenario scenario = scenario_of({.model = model}, question);
    const std::string release = engine->allocate(scenario.job).release;
    EXPECT_TRUE(month_of(engine->name, release)) << engine->name << " " << release;
  }
}

TEST(ReleaseChoice, ReadsTheReleaseInAServersVersion) {
  EXPECT_EQ(release_in_version("b9222-9a532ae"), "b9222");
  EXPECT_EQ(release_in_version("0.35.0rc1+cu130"), "0.35.0");
  EXPECT_EQ(release_in_version("b1-3c585b3"), "");
  EXPECT_EQ(release_in_version("0.0.0"), "");
}

}  // namespace engines_release_choice_test
}  // namespace kvgauge
