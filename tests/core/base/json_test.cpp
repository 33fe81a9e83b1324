#include "base/json.h"

#include <cmath>

#include "support/expect.h"

namespace kvgauge {
namespace base_json_test {

std::string refusal_of_text(const std::string& text) {
  return refusal_of([&] { Json::parse(text, "a.json"); });
}

TEST(Json, KeepsKeyOrderAndNesting) {
  const std::string text = R"({"b":[1,{"c":null},[]],"a":{},"d":"x","e":true,"f":0.5})";
  EXPECT_EQ(Json::parse(text, "a.json").dump(), text);
}

TEST(Json, ReadsWhatPythonAndWindowsWrite) {
  const Json value = Json::parse("{\r\n\"limit\": Infinity, \"n\": 4096.0}", "a.json");
  EXPECT_TRUE(std::isinf(*value["limit"].real()));
  EXPECT_EQ(value["limit"].integer(), std::nullopt);
  EXPECT_EQ(value["n"].integer(), 4096);
}

TEST(Json, TakesTheLastOfARepeatedKey) {
  EXPECT_EQ(Json::parse(R"({"a": 1, "a": 2})", "a.json")["a"].integer(), 2);
}

TEST(Json, GivesNothingForAMismatch) {
  const Json value = Json::parse(R"({"a": "8", "big": 18446744073709551615})", "a.json");
  EXPECT_EQ(value["a"].integer(), std::nullopt);
  EXPECT_EQ(value["big"].integer(), std::nullopt);
  EXPECT_TRUE(value["a"]["b"]["c"].is_null());
}

TEST(Json, NamesTheLineAndColumnOfAFault) {
  EXPECT_THAT(refusal_of_text("{\n  \"a\": 1\n  \"b\": 2}"), HasSubstr("a.json:3:3: not valid"));
  EXPECT_THAT(refusal_of_text("{\"a\": [1, 2"), HasSubstr("ends early"));
}

TEST(Json, RefusesDeepNestingWithoutRecursing) {
  EXPECT_THAT(refusal_of_text(std::string(1'000'000, '[')), HasSubstr("nested more than 64 deep"));
}

TEST(Json, WritesValidUtf8Always) {
  EXPECT_EQ(Json("caf\xc3\xa9 \xff").dump(), "\"caf\xc3\xa9 ?\"");
}

TEST(Json, NamesTheSlipsThatPeopleMake) {
  EXPECT_THAT(refusal_of_text("{\"a\": 1,\n}"), HasSubstr("a comma before the closing bracket"));
  EXPECT_THAT(refusal_of_text("{\"a\": 1 // one\n}"), HasSubstr("a comment"));
  EXPECT_THAT(refusal_of_text("{\u201ca\u201d: 1}"), HasSubstr("curly quote"));
  EXPECT_THAT(refusal_of_text("```json\n{}"), HasSubstr("a Markdown fence"));
}

}  // namespace base_json_test
}  // namespace kvgauge
