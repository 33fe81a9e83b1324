#include "question/options.h"

#include "support/expect.h"
#include "support/program.h"

namespace kvgauge::asking {
namespace question_options_test {

using ::testing::ElementsAre;

Request size_request(std::string_view json) {
  return request_from_json(Action::Size, Json::parse(json, ""));
}

TEST(Options, HaveOneRowForEachNameInAnAction) {
  for (const Option& option : all_options()) {
    for (int number = 0; number <= static_cast<int>(Action::Sheet); ++number) {
      const auto action = static_cast<Action>(number);
      if (!option.belongs_to(action)) continue;
      EXPECT_EQ(find_option(action, option.name), &option) << option.name;
    }
  }
}

TEST(Options, GiveTheKeysOfJsonAndTheArguments) {
  const Question question =
      question_from("m --kv-dtype fp8 --set a=b --assume-plain --lengths 1k,2 -- x y");
  const Json fields = question_json(question);
  EXPECT_EQ(fields.dump(), R"({"model":"m","assume_plain":true,"lengths":[1024,2],)"
                           R"("command":["x","y"],"kv_dtype":"fp8","set":{"a":"b"}})");
  EXPECT_EQ(question_json(request_from_json(Action::Size, fields).question), fields);
  EXPECT_THAT(arguments_of(question),
              ElementsAre("m", "--assume-plain", "--lengths", "1024", "--lengths", "2",
                          "--kv-dtype", "fp8", "--set", "a=b", "--", "x", "y"));
}

TEST(Options, MakeATableOfAListAndAQuestionOfOneValue) {
  EXPECT_EQ(size_request(R"({"context": "8k"})").question.context, Positions{8192});
  EXPECT_THAT(size_request(R"({"context": [8]})").variations.contexts, ElementsAre(Positions{8}));
  EXPECT_THAT(size_request(R"({"sequences": "1,2"})").variations.sequences, ElementsAre(1, 2));
}

TEST(Options, RefuseAKeyOfAnotherActionOrOfNone) {
  EXPECT_THAT(refusal_of([] { size_request(R"({"contxt": 1})"); }),
              HasSubstr("did you mean context?"));
  EXPECT_THAT(refusal_of([] { size_request(R"({"rate": 1})"); }), HasSubstr("not a known key"));
}

}  // namespace question_options_test
}  // namespace kvgauge::asking
