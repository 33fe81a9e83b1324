#include "kvgauge/count.h"

#include <fmt/core.h>

#include "support/expect.h"
#include "support/program.h"
#include "support/requests.h"

namespace kvgauge {
namespace count_test {

std::string prompt_of_words(int words, std::string_view more = {}) {
  std::string text;
  for (int i = 0; i < words; ++i) text += "w ";
  return fmt::format("{{\"prompt\": \"{}\"{}}}\n", text, more);
}

constexpr const char* kChat = R"({"messages": [{"role": "system", "content": "be brief"},)"
                              R"( {"role": "user", "content": "a b c"}], "max_tokens": 10, "n": 2})"
                              "\n";

class Counting : public ::testing::Test {
 protected:
  TokenCounts counts_of(const std::string& requests, CountQuestion question = {}) const {
    question.model.name = words_.path();
    question.requests = text_source(requests);
    return count(question);
  }
  std::string line_for(const std::string& requests, std::string_view options) const {
    return fmt::format("count {} {} {}", words_.path(), folder_.write("r.jsonl", requests),
                       options);
  }

 private:
  WordTokenizer words_;
  ScratchFolder folder_;
};

TEST_F(Counting, SetsTheTemplateAndTheOutputApart) {
  const TokenCounts counts = counts_of(kChat);
  // BOS, two roles and the answer's opening, around five words.
  EXPECT_EQ(counts.input.total, 9);
  EXPECT_EQ(counts.template_tokens.total, 4);
  EXPECT_EQ(counts.output.total, 10);
  EXPECT_EQ(counts.reserved.total, 2 * (9 + 10));
}

TEST_F(Counting, FindsTheRequestsThatExceedTheContextWithTheirOutput) {
  const std::string requests = prompt_of_words(89, R"(, "max_tokens": 10)") +
                               prompt_of_words(89, R"(, "max_tokens": 11)") + prompt_of_words(98) +
                               prompt_of_words(99);
  const RequestSample over = counts_of(requests).over_context;
  ASSERT_EQ(over.requests, 2);
  EXPECT_EQ(over.first[0].line, 2);
  EXPECT_EQ(over.first[1].line, 4);
  EXPECT_EQ(counts_of(requests, {.context = Positions{101}}).over_context.requests, 0);
  EXPECT_EQ(counts_of(requests, {.output = Positions{2}}).over_context.requests, 3);
}

TEST_F(Counting, NamesMediaAsNotCounted) {
  const TokenCounts counts = counts_of(R"({"messages": [{"role": "user", "content": [
      {"type": "text", "text": "a"}, {"type": "image_url", "image_url": {"url": "x"}},
      {"type": "input_audio", "input_audio": {"data": "x", "format": "wav"}}]}]})");
  EXPECT_THAT(note_in(counts.notes, "media-not-counted"),
              HasSubstr("1 image, 1 audio clip in 1 request"));
  EXPECT_THAT(render(counts), HasSubstr("not counted: 1 image"));
}

TEST_F(Counting, ReadsPlainTextByLineAsAWholeOrAsChat) {
  const std::string text = "a b\nc\n";
  EXPECT_EQ(counts_of(text).input.total, 3 + 2);
  EXPECT_EQ(counts_of(text, {.no_special_tokens = true}).input.total, 3);
  EXPECT_EQ(counts_of(text, {.one_prompt = true}).input.total, 3 + 1);
  EXPECT_EQ(counts_of(text, {.one_prompt = true, .as_chat = true}).input.total, 3 + 3);
}

TEST_F(Counting, ReservesADataSetsAnswerUnlessAnOutputIsGiven) {
  const std::string text =
      R"({"conversations": [{"from": "human", "value": "q"}, {"from": "gpt", "value": "x y"}]})";
  EXPECT_EQ(counts_of(text).input.total, 4);
  EXPECT_EQ(counts_of(text).output.total, 2);
  EXPECT_EQ(counts_of(text, {.output = Positions{50}}).output.total, 50);
}

TEST_F(Counting, CallsAShapeThatAServerWouldConvertAnEstimate) {
  EXPECT_EQ(counts_of(R"({"instructions": "s", "input": "q"})").evidence, Evidence::Estimated);
}

TEST_F(Counting, KeepsTheOrderOnAnyNumberOfThreads) {
  std::string requests;
  for (int i = 0; i < 5000; ++i) requests += prompt_of_words(i % 17);
  for (const int threads : {1, 5}) {
    const TokenCounts counts = counts_of(requests, {.per_request = true, .threads = threads});
    ASSERT_EQ(counts.requests.size(), 5000);
    for (int i = 0; i < 5000; ++i) ASSERT_EQ(counts.requests[i].tokens.count, i % 17 + 1);
  }
  EXPECT_TRUE(counts_of(requests).requests.empty());
}

TEST_F(Counting, StopsAtABadLineOrKeepsItsPlace) {
  const std::string requests = prompt_of_words(1) + "{\"messages\": 3}\n" + prompt_of_words(2);
  const cli::Outcome stopped = run_line(line_for(requests, ""));
  EXPECT_EQ(stopped.status, cli::kRefused);
  EXPECT_THAT(stopped.messages, HasSubstr(R"(r.jsonl:2: "messages" is a number)"));

  const Json answer = json_from(line_for(requests, "--keep-going --per-request"));
  const Json::Array& listed = *answer["requests"].array();
  EXPECT_TRUE(listed.at(1)["tokens"].is_null());
  EXPECT_THAT(*listed.at(1)["error"].string(), HasSubstr("expected a list"));
  EXPECT_EQ(listed.at(2)["tokens"].integer(), 3);
  EXPECT_EQ(answer["input"]["requests"].integer(), 2);
}

TEST_F(Counting, AnswersWhenEveryRequestIsRejected) {
  const cli::Outcome outcome = run_line(line_for("{\"messages\": 3}\n", "--keep-going"));
  EXPECT_EQ(outcome.status, cli::kAnswered);
  EXPECT_THAT(outcome.output, HasSubstr("Rejected 1 request, on line 1"));
  EXPECT_THAT(outcome.messages, HasSubstr("warning: 1 request rejected"));
}

TEST_F(Counting, KeepsAnIdAsTextInCsv) {
  EXPECT_THAT(
      run_line(line_for(prompt_of_words(1, R"(, "id": "=1+1")"), "--per-request --csv")).output,
      HasSubstr("\n1,'=1+1,2,0,,1,,,\n"));
}

TEST_F(Counting, RefusesAQuestionThatCannotBeAsked) {
  EXPECT_THAT(refusal_of([&] { counts_of("[]"); }), HasSubstr("it holds no requests"));
  EXPECT_THAT(refusal_of([&] { counts_of("a", {.threads = 0}); }), HasSubstr("--threads 0"));
  EXPECT_THAT(run_line("count - -").messages, HasSubstr("only one input can be standard input"));
  EXPECT_THAT(run_line("count requests.jsonl").messages, HasSubstr("needs a MODEL and then"));
  CountQuestion confined{.requests = {"requests.jsonl"}};
  confined.model.confined = true;
  EXPECT_THAT(refusal_of([&] { count(confined); }), HasSubstr("no file is opened"));
}

TokenCounts usual_counts() {
  TokenCounts counts;
  counts.input.requests = 100;
  counts.sequences.median = 2;
  counts.shapes = {{Positions{300}, Positions{100}, 2, 90},
                   {Positions{4000}, Positions{600}, 2, 10}};
  return counts;
}

TEST(WithLoad, HasTheLongestRequestAndOthersAboveTheMean) {
  const Question question = with_load({.sequences = 1000}, usual_counts());
  EXPECT_EQ(question.output, Positions{150});
  EXPECT_EQ(question.long_input, Positions{4600 - 150});
  // The mean input is 670. That of 1,000 requests has a standard deviation of 40.
  EXPECT_GT(question.input, Positions{670 + 93});
  EXPECT_LT(question.input, Positions{670 + 140});
  EXPECT_EQ(question.beams, 2);
}

TEST(WithLoad, KeepsWhatTheUserSaid) {
  const Question longer =
      with_load({.input = Positions{5000}, .output = Positions{1}, .beams = 1}, usual_counts());
  EXPECT_EQ(longer.input, Positions{5000});
  EXPECT_EQ(longer.long_input, std::nullopt);
  EXPECT_EQ(longer.output, Positions{1});
  EXPECT_EQ(longer.beams, 1);
  EXPECT_EQ(with_load({.context = Positions{8192}}, usual_counts()).input, std::nullopt);
  EXPECT_THAT(refusal_of([] { with_load({}, {}); }), HasSubstr("it gives no load"));
}

TEST_F(Counting, NamesMediaThatStandBesideTheText) {
  const TokenCounts counts = counts_of(
      R"({"messages": [{"role": "user", "content": "a", "images": ["x", "y"]}]}
{"prompt": "a", "system": "b", "images": ["x"]}
{"prompt": "a", "multi_modal_data": {"video": "x"}}
{"conversations": [{"from": "human", "value": "a"}], "image": "x.jpg", "audios": ["x.wav"]}
{"messages": [{"role": "user", "content": "a"}], "audio": {"voice": "x"}, "images": []})");
  EXPECT_THAT(note_in(counts.notes, "media-not-counted"),
              HasSubstr("4 images, 1 audio clip, 1 video in 4 requests"));
}

TEST_F(Counting, LeavesNoPartOfAPromptOut) {
  // BOS, three roles and the answer's opening, around five words.
  EXPECT_EQ(
      counts_of(R"({"instruction": "a", "context": "b c", "history": [["d", "e"]]})").input.total,
      10);
  EXPECT_THAT(refusal_of([&] { counts_of(R"({"prompt": "a", "suffix": "b"})"); }),
              HasSubstr(R"(its "suffix")"));
  EXPECT_THAT(refusal_of([&] { counts_of(R"({"prompt": "a", "context": [1, 2]})"); }),
              HasSubstr("its earlier turns"));
}

}  // namespace count_test
}  // namespace kvgauge
