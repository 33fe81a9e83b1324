#include "quality.h"

#include "support/expect.h"
#include "verify/bursts.h"

namespace kvgauge::load_test {
namespace verify_quality_test {

TEST(Quality, EveryCriterionMustHold) {
  const Acceptance all{.text = "Paris", .pattern = R"(\d{4})", .json = true};
  EXPECT_EQ(fault_in("it", R"( {"city": "Paris", "year": 1889} )", all), "");
  EXPECT_EQ(fault_in("it", R"({"city": "Rome", "year": 1889})", all), "it lacks \"Paris\"");
  EXPECT_EQ(fault_in("it", R"({"city": "Paris"})", all), R"(it does not match \d{4})");
  EXPECT_EQ(fault_in("it", R"({"city": "Paris", "year": 1889} and so on)", all),
            "it is not valid JSON");
}

TEST(Quality, PythonsNumbersAreNotJson) {
  EXPECT_NE(fault_in("it", R"({"a": NaN})", {.json = true}), "");
  EXPECT_EQ(fault_in("it", R"({"a \" NaN": "Infinity"})", {.json = true}), "");
}

TEST(Quality, MarksEachReplyAndNamesTheFirstFault) {
  std::vector<Reply> replies = faithful_log(burst_of(3, 1, 1)).replies;
  replies[0].text = replies[2].text = "yes";
  replies[2].result.end = RequestResult::End::Error;
  EXPECT_EQ(judge_answers(replies, {.text = "yes"}).detail,
            "2 of 3 answers fell short: r2 lacks \"yes\"");
  EXPECT_EQ(replies[0].result.acceptable, true);
  EXPECT_EQ(replies[2].result.acceptable, false);
}

TEST(Quality, RefusesAPatternThatCannotBeRead) {
  EXPECT_THAT(refusal_of([] { expect_valid({.pattern = "(a"}); }), HasSubstr("missing )"));
}

}  // namespace verify_quality_test
}  // namespace kvgauge::load_test
