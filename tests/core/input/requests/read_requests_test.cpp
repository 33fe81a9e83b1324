#include "input/requests/read_requests.h"

#include <fmt/core.h>

#include <random>

#include "base/json.h"
#include "local_files.h"
#include "support/expect.h"
#include "support/requests.h"

namespace kvgauge {
namespace requests_read_requests_test {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::Field;

std::vector<Request> requests_of(const std::string& text, const std::string& name = "input") {
  std::vector<Request> all;
  for_each_request(open_source(text_source(text, name)), [&](Request request) {
    all.push_back(std::move(request));
    return true;
  });
  return all;
}

Request only_request(const std::string& text) {
  std::vector<Request> all = requests_of(text);
  EXPECT_EQ(all.size(), 1);
  return all.at(0);
}

std::vector<std::string> prompts_of(const std::string& text) {
  std::vector<std::string> prompts;
  for (const Request& request : requests_of(text)) {
    prompts.push_back(*Json::parse(request.body, "body")["prompt"].string());
  }
  return prompts;
}

std::string messages_of(const Request& request) {
  return Json::parse(request.body, "body")["messages"].dump();
}

std::string refusal_for(const std::string& text, const std::string& name = "input") {
  return refusal_of([&] { requests_of(text, name); });
}

/// `{"prompt":"a"}` and a line end, as gzip.
const std::string kZippedPrompt =
    "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\xab\x56\x2a\x28\xca\xcf\x2d\x28\x51\xb2\x52\x4a\x54\xaa\xe5\x02\x00\xf9\x8d\xad\xea\x0f\x00\x00\x00"s;

TEST(ReadRequests, PassesAnOpenAiBodyOnAsWritten) {
  const std::string body = R"({"messages": [{"role": "user", "content": "hi"}], "seed": 20.0})";
  const Request request = only_request(body);
  EXPECT_EQ(request.body, body);
  EXPECT_EQ(request.kind, Request::Kind::Chat);
  EXPECT_EQ(request.max_tokens, std::nullopt);
}

TEST(ReadRequests, GivesTheSamePromptsFromEveryLayout) {
  for (const std::string text : {
           "{\"prompt\": \"a\"}\n{\"prompt\": \"b\"}",
           "\xef\xbb\xbf{\"prompt\": \"a\"}\r\n\r\n# a remark\r\n{\"prompt\": \"b\"}\r\n",
           "{\"prompt\": \"a\"}\r{\"prompt\": \"b\"}\r",
           R"([{"prompt": "a"}, {"prompt": "b"}])",
           "[\n  {\n    \"prompt\": \"a\"\n  },\n  {\"prompt\": \"b\"},\n]\n",
           "{\n  \"prompt\": \"a\"\n}\n{\n  \"prompt\": \"b\"\n}\n",
           R"({"requests": [{"prompt": "a"}, {"prompt": "b"}]})",
           R"({"prompt": ["a", "b"]})",
           R"(["a", "b"])",
           "[\n  // first\n  {\"prompt\": \"a\"},\n  // second\n  {\"prompt\": \"b\"}\n]",
           "a\n\nb\n",
       }) {
    EXPECT_THAT(prompts_of(text), ElementsAre("a", "b")) << text;
  }
  EXPECT_THAT(prompts_of("\xff\xfe\xe9\0\n\0b\0"s), ElementsAre("é", "b"));
}

TEST(ReadRequests, NumbersEachByTheLineWhereItStarts) {
  EXPECT_THAT(requests_of("[\n{\"prompt\":\n\"a\"},\n\n{\"prompt\": \"b\"}]"),
              ElementsAre(Field(&Request::line, 2), Field(&Request::line, 5)));
}

TEST(ReadRequests, UnpacksJoinedGzipFilesAndRefusesOneCutShort) {
  EXPECT_THAT(prompts_of(kZippedPrompt + kZippedPrompt), ElementsAre("a", "a"));
  EXPECT_THAT(refusal_for(kZippedPrompt.substr(0, 20)), HasSubstr("the gzip data ends early"));
}

TEST(ReadRequests, TakesTheBodyAndTheIdFromABatchFile) {
  const Request request = only_request(
      R"({"custom_id": "r1", "url": "/v1/chat/completions", "body": {"messages": [], "n": 3}})");
  EXPECT_EQ(request.id, "r1");
  EXPECT_EQ(request.body, R"({"messages": [], "n": 3})");
  EXPECT_EQ(request.sequences, 3);
}

TEST(ReadRequests, OpensABodyThatWasLoggedAsAString) {
  EXPECT_THAT(prompts_of(R"({"request_body": "{\"prompt\": \"a\"}"})"), ElementsAre("a"));
}

TEST(ReadRequests, ReadsTheOutputLimitAndTheSequencesUnderTheirOtherNames) {
  const auto with = [](std::string_view more) {
    return only_request(fmt::format(R"({{"prompt": "a", {}}})", more));
  };
  EXPECT_EQ(with(R"("max_tokens": 5, "max_completion_tokens": 7)").max_tokens, 7);
  EXPECT_EQ(with(R"("options": {"num_predict": 9})").max_tokens, 9);
  EXPECT_EQ(with(R"("n_predict": -1)").max_tokens, std::nullopt);
  EXPECT_EQ(with(R"("max_tokens": null)").max_tokens, std::nullopt);
  EXPECT_EQ(with(R"("n": 2, "best_of": 5)").sequences, 5);
  EXPECT_EQ(with(R"("extra_body": {"beam_width": 4})").sequences, 4);
}

TEST(ReadRequests, CountsTokenIdsItself) {
  EXPECT_THAT(requests_of(R"({"prompt": [[1, 2, 3], [4]]})"),
              ElementsAre(Field(&Request::token_ids, 3), Field(&Request::token_ids, 1)));
}

TEST(ReadRequests, KeepsShareGptsLastAnswerOutOfTheRequest) {
  const Request request = only_request(R"({"system": "s", "conversations": [
      {"from": "human", "value": "q"}, {"from": "gpt", "value": "a"}]})");
  EXPECT_EQ(messages_of(request),
            R"([{"role":"system","content":"s"},{"role":"user","content":"q"}])");
  EXPECT_EQ(request.answer, R"("a")");
}

TEST(ReadRequests, JoinsAlpacasInstructionAndInput) {
  EXPECT_EQ(messages_of(only_request(R"({"instruction": "i", "input": "x", "output": "o"})")),
            R"([{"role":"user","content":"i\nx"}])");
}

TEST(ReadRequests, RewritesAnthropicsToolUseAsCallsAndResults) {
  const Request request = only_request(R"({"system": "s", "messages": [
      {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "f", "input": {}}]},
      {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "r"}]}]})");
  EXPECT_EQ(messages_of(request),
            R"([{"role":"system","content":"s"},{"role":"assistant","content":[],"tool_calls":)"
            R"([{"id":"1","type":"function","function":{"name":"f","arguments":"{}"}}]},)"
            R"({"role":"tool","content":"r","tool_call_id":"1"}])");
}

TEST(ReadRequests, RewritesTheResponsesApiButNotAHistoryOnTheServer) {
  EXPECT_EQ(messages_of(only_request(R"({"instructions": "s", "input": "q"})")),
            R"([{"role":"system","content":"s"},{"role":"user","content":"q"}])");
  EXPECT_THAT(refusal_for(R"({"input": "q", "previous_response_id": "r"})"),
              HasSubstr("its history is on the server"));
}

TEST(ReadRequests, NamesABadLineAndItsCause) {
  const auto second = [](const std::string& line) {
    return refusal_for("{\"prompt\": \"a\"}\n" + line + "\n");
  };
  EXPECT_EQ(second(R"({"messages": "hi"})"),
            R"(input:2: "messages" is a string, expected a list of messages)");
  EXPECT_EQ(second(R"({"prompt": "a", "n": 0})"), R"(input:2: "n" is 0, expected 1 to 65,536)");
  EXPECT_THAT(second(R"({"prompt": "a)"), HasSubstr("input:2: the JSON ends early"));
  EXPECT_THAT(second(R"({"prompt": "a", "n": 1.5})"), HasSubstr(R"("n" is 1.5, expected a whole)"));
  EXPECT_THAT(second(R"({"mesages": []})"), HasSubstr(R"(should "mesages" be "messages"?)"));
  EXPECT_THAT(second(R"({"input_length": 5})"), HasSubstr("give such a trace to --trace"));
}

TEST(ReadRequests, NeverTakesABrokenFileForPlainText) {
  EXPECT_THAT(refusal_for("My log\n{\"prompt\": \"a\"}\n"), HasSubstr("input:1: not valid JSON"));
  EXPECT_THAT(refusal_for("[{\"prompt\": \"a\"},\n"), HasSubstr("the list is never closed"));
  EXPECT_THAT(refusal_for("id,prompt\n1,a\n", "a.csv"), HasSubstr("a table, where requests"));
  EXPECT_THAT(refusal_for("PK\x03\x04"), HasSubstr("a workbook or a zip archive"));
  EXPECT_THAT(refusal_for("caf\xe9\n"), HasSubstr("input:1: not valid UTF-8"));
  EXPECT_THAT(refusal_for(""), HasSubstr("the file is empty"));
}

TEST(ReadRequests, FindsEveryRecordWhateverItsTextAndLength) {
  std::mt19937 random(4);
  std::vector<std::string> prompts(200);
  Json::Array list;
  std::string lines;
  for (std::string& prompt : prompts) {
    prompt.resize(random() % 50 == 0 ? 70'000 : random() % 40);
    for (char& c : prompt) c = "\"\\{}[],: \na"[random() % 11];
    list.emplace_back(Json::Object{{"prompt", prompt}});
    lines += list.back().dump() + "\n";
  }
  EXPECT_TRUE(prompts_of(lines) == prompts);
  EXPECT_TRUE(prompts_of(Json(list).dump()) == prompts);
  EXPECT_TRUE(prompts_of(Json(list).dump(true)) == prompts);
}

TEST(ReadRequests, FindsAListBelowAComment) {
  EXPECT_THAT(prompts_of("// exported\n[\n  {\n    \"prompt\": \"a\"\n  }\n]\n"), ElementsAre("a"));
}

TEST(ReadRequests, NamesTextThatProgramsWrite) {
  const std::pair<const char*, const char*> texts[] = {
      {"# HELP up Whether it is up.\nvllm:num_requests_running{model=\"a b\"} 3.0\n", "Prometheus"},
      {"llamacpp:prompt_tokens_total 12\nprocess_start_time_seconds 1.7e+09\n", "Prometheus"},
      {"INFO 05-10 18:17:03 [core.py:71] Started\nINFO:     127.0.0.1 - POST\n", "server's log"},
      {"time=2025-05-10T18:17:03Z level=INFO\n[GIN] 2025/05/10 - 18:17:03 | 200\n", "server's log"},
      {"llama_context: n_ctx = 4096\nsrv  init: ready\n", "server's log"},
      {"data: {\"choices\": []}\n\ndata: [DONE]\n", "streamed answer"},
      {"0.5,1200,30\n0.7,40,2\n", "table of numbers"},
      {"services:\n  llm:\n    image: vllm/vllm-openai\n", "file of settings"},
      {"<!doctype html>\n<p>Sign in</p>\n", "an HTML page"},
  };
  for (const auto& [text, kind] : texts) EXPECT_THAT(refusal_for(text), HasSubstr(kind)) << text;
}

TEST(ReadRequests, TakesPromptsThatOnlyResembleSuchText) {
  for (const std::string text : {"Q: why?\nQ: how?\n", "1. Name a bird\n2. Name a fish\n",
                                 "12 + 30\nWhat is 2\n", "ERROR 42 means what?\nTell me a joke\n",
                                 "translate: good day\nsummarize: a long text\n"}) {
    EXPECT_EQ(prompts_of(text).size(), 2) << text;
  }
}

TEST(ReadRequests, NamesTheLineOfABrokenItemOfAList) {
  EXPECT_THAT(refusal_for("[{\"prompt\": \"a\"},\n{\"prompt\": 'b'},\n{\"prompt\": \"c\"}]"),
              HasSubstr("input:2: not valid JSON: a single or curly quote"));
}

}  // namespace requests_read_requests_test
}  // namespace kvgauge
