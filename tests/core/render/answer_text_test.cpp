#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "base/text.h"
#include "kvgauge/kvgauge.h"
#include "message/message.h"
#include "render/speed_text.h"
#include "support/expect.h"
#include "support/program.h"

namespace kvgauge {
namespace render_answer_text_test {

using testing::AllOf;
using testing::Not;
using testing::StartsWith;

const std::string kExperts = "qwen3-30b-a3b --weights Q4_K_M --gpu rtx4070 --context 8k";

std::string text_for(const std::string& options) { return run_line("size " + options).output; }

TEST(AnswerText, OpensWithTheVerdictAndTheSpeedAndFitsOneScreen) {
  for (const char* options : {
           "qwen3-8b --gpu rtx4090 --context 8k --sequences 2",
           "qwen3-8b --gpu h100:2 --context 8k --sequences 32 --engine sglang",
           "qwen3-8b --gpu rtx3060 --context 4k --engine transformers",
           "gemma-3-12b --weights Q8_0 --gpu rtx3060 --context 32k --engine ollama",
           "qwen3-8b --gpu rtx3060,rtx4060 --ram 8GB -- llama-server -m x.gguf -ngl 99 -c 32768 "
           "-np 4",
       }) {
    const Answer answer = size(question_from(options));
    const std::string text = render(answer);
    EXPECT_LE(std::ranges::count(text, '\n'), 24) << text;
    EXPECT_THAT(text, testing::ContainsRegex("^(FITS|SPILLS|DOES NOT FIT)"));
    EXPECT_THAT(text, HasSubstr(counted(answer.cache.kv.bytes.count, "byte")));
    if (answer.speed) {
      EXPECT_THAT(split(text, '\n').front(), HasSubstr(speed_headline(*answer.speed)));
      EXPECT_THAT(text, HasSubstr("bound by"));
    }
    if (!answer.fixes.empty()) {
      EXPECT_THAT(text, HasSubstr(answer.fixes.front().summary));
    }
    const std::string whole = render(answer, {.detail = true});
    EXPECT_THAT(whole, AllOf(Not(HasSubstr(" cell")), Not(HasSubstr(" stream"))));
    for (const Fix& fix : answer.fixes) EXPECT_THAT(whole, HasSubstr(fix.summary));
  }
}

TEST(AnswerText, DetailAddsTheWorkingAndTheHost) {
  const std::string options = "qwen3-8b --weights Q4_K_M --gpu rtx4090 --context 8k";
  EXPECT_THAT(text_for(options), AllOf(Not(HasSubstr("36 layers x")), Not(HasSubstr("Host"))));
  EXPECT_THAT(text_for(options + " --detail"),
              AllOf(HasSubstr("36 layers x"), HasSubstr("Host"), HasSubstr("Pool")));
}

TEST(AnswerText, AnOffloadIsChosenOnlyWhereTheHostIsKnownToHoldIt) {
  const Answer answer = size(question_from(kExperts + " --ram 64GB"));
  EXPECT_THAT(render(answer), StartsWith("FITS, with the experts of"));
  EXPECT_THAT(answer.command, testing::Contains("--n-cpu-moe"));
  ASSERT_FALSE(answer.fixes.empty());
  for (const Fix& fix : answer.fixes)
    EXPECT_EQ(size(fix.question).verdict.spill, "") << fix.summary;

  EXPECT_THAT(text_for(kExperts), StartsWith("DOES NOT FIT"));
  EXPECT_THAT(text_for(kExperts + " --ram 4GB"), StartsWith("DOES NOT FIT"));
}

TEST(AnswerText, AnOffloadThatTheEngineWasForcedIntoSpills) {
  const std::string start = "qwen3-8b --gpu rtx3060 -- llama-server -m x.gguf -c 4096";
  EXPECT_THAT(text_for(start), StartsWith("SPILLS"));
  EXPECT_THAT(text_for(start + " -ngl 10"), StartsWith("FITS, with 27 layers on the CPU"));
  const Json json = json_from("size " + start + " -ngl 10");
  EXPECT_EQ(json["verdict"], Json("SPILLS"));
  EXPECT_EQ(json["spill"]["chosen"], Json(true));
}

TEST(AnswerText, AFixThatCostsSpeedSaysHowMuch) {
  const Answer answer = size(question_from(kExperts));
  const auto fix = std::ranges::find(answer.fixes, Fix::Cost::Speed, &Fix::cost);
  ASSERT_NE(fix, answer.fixes.end());
  const double with = size(fix->question).speed.value().decode.value;
  const double without = fix->speed_without.value().decode.value;
  EXPECT_EQ(fix->speed.value().decode.value, with);
  EXPECT_GT(without, 1.5 * with);
  EXPECT_THAT(render(answer), HasSubstr(fmt::format("about {} tokens a second, down from {}.",
                                                    roughly(with), roughly(without))));
  const Json json = Json::parse(render(answer, {Style::Format::Json}), "answer");
  const Json& lost = json["fixes"].array()->at(fix - answer.fixes.begin())["speed_lost"];
  EXPECT_NEAR(lost["decode"].real().value(), without - with, 1e-6);
}

TEST(AnswerText, AnEstimateHasTwoOrThreeDigits) {
  EXPECT_EQ(roughly(0.0712), "0.071");
  EXPECT_EQ(roughly(3), "3.0");
  EXPECT_EQ(roughly(9.97), "10");
  EXPECT_EQ(roughly(118.4), "118");
  EXPECT_EQ(roughly(12'345), "12,300");
}

}  // namespace render_answer_text_test
}  // namespace kvgauge
