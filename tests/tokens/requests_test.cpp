// What each server hands to a template, shown by templates that print it.

#include <string>
#include <utility>
#include <vector>

#include "support/expect.h"
#include "support/tiny_tokenizer.h"

namespace kvgauge {
namespace tokens_requests_test {

constexpr const char* kShowMessages = "{{ messages | tojson }}";
constexpr const char* kLoopOverParts =
    "{% for m in messages %}{% for part in m.content %}[{{ part.text }}]{% endfor %}{% endfor %}";
constexpr const char* kHello = R"("messages": [{"role": "user", "content": "a"}])";
constexpr const char* kInParts = R"("messages": [{"role": "user", "content": [
    {"type": "text", "text": "a"}, {"type": "text", "text": ""}, {"type": "text", "text": "b"}]}])";
constexpr const char* kWithCall = R"("messages": [{"role": "assistant", "content": null,
    "tool_calls": [{"id": "1", "type": "function",
                    "function": {"name": "f", "arguments": "{\"n\":20.0}"}}]},
    {"role": "tool", "content": "r"}])";
constexpr const char* kShowArguments =
    "{% for m in messages %}{% for call in m.tool_calls %}{{ call.function.arguments | tojson }}"
    "{% endfor %}{% endfor %}";
constexpr const char* kBareTool =
    R"(, "tools": [{"function": {"strict": true, "name": "f"}, "type": "function"}])";

Tokenizer as_llamacpp(const std::string& source) {
  TokenizerFiles files = tiny_tokenizer_files(source);
  files.facts.rules = TokenizerFiles::kLlamaCpp;
  files.vocabulary = tiny_gguf_vocabulary().dump();
  return Tokenizer(files);
}

std::string by_vllm(const std::string& source, const std::string& members) {
  return Tokenizer(tiny_tokenizer_files(source)).render("{" + members + "}");
}

std::string by_llamacpp(const std::string& source, const std::string& members) {
  return as_llamacpp(source).render("{" + members + "}");
}

TEST(VllmRequest, JoinsPartsUnlessTheTemplateLoopsOverThem) {
  EXPECT_EQ(by_vllm("{{ messages[0].content }}", kInParts), "a\nb");
  EXPECT_EQ(by_vllm(kLoopOverParts, kInParts), "[a][][b]");
  EXPECT_EQ(by_vllm(kLoopOverParts, kHello), "[a]");
}

TEST(VllmRequest, ParsesArgumentsAndOrdersTools) {
  EXPECT_EQ(by_vllm(kShowArguments, kWithCall), R"({"n": 20.0})");
  EXPECT_EQ(by_vllm("{{ tools[0].function | tojson }}", std::string(kHello) + kBareTool),
            R"({"name": "f", "description": null, "parameters": null, "strict": true})");
  EXPECT_EQ(by_vllm("{{ tools }}", kHello), "None");
}

TEST(VllmRequest, MergesDeveloperMessagesUnlessTheTemplateKnowsThem) {
  const char* members = R"("messages": [{"role": "system", "content": "a"},
      {"role": "user", "content": "b"}, {"role": "developer", "content": "c"}])";
  EXPECT_EQ(by_vllm(kShowMessages, members),
            R"([{"role": "system", "content": "a\n\nc"}, {"role": "user", "content": "b"}])");
  EXPECT_EQ(by_vllm("{{ messages[2].role == 'developer' }}", members), "True");
}

TEST(VllmRequest, PassesReasoningDocumentsAndEffort) {
  EXPECT_EQ(by_vllm("{{ messages[0].reasoning_content }} {{ documents[0].text }} "
                    "{{ reasoning_effort }} {{ enable_thinking }}",
                    R"("messages": [{"role": "assistant", "reasoning": "r"}],
                       "documents": [{"text": "d"}], "reasoning_effort": "none")"),
            "r d none False");
}

TEST(VllmRequest, ContinuesAFinalMessage) {
  EXPECT_EQ(by_vllm(kTinyTemplate, std::string(kHello) + R"(, "continue_final_message": true,
                                                              "add_generation_prompt": false)"),
            "<s>a");
}

TEST(VllmRequest, TakesTheToolTemplateOnlyWithTools) {
  TokenizerFiles files = tiny_tokenizer_files("plain");
  files.tool_template = {"tools.jinja", "tools"};
  EXPECT_EQ(Tokenizer(files).render(fmt::format("{{{}}}", kHello)), "plain");
  EXPECT_EQ(Tokenizer(files).render(fmt::format("{{{}{}}}", kHello, kBareTool)), "tools");
}

TEST(LlamaCppRequest, HasOneBosWhetherOrNotTheTemplateWritesIt) {
  const std::string body = fmt::format("{{{}}}", kHello);
  EXPECT_EQ(as_llamacpp("{{ bos_token }}{{ messages[0].content }}").count(body).prompt, 2);
  EXPECT_EQ(as_llamacpp("{{ messages[0].content }}").count(body).prompt, 2);
}

TEST(LlamaCppRequest, KeepsEmptyPartsAndDropsUnknownKeysOfTools) {
  EXPECT_EQ(by_llamacpp("{{ messages[0].content }}", kInParts), "a\n\nb");
  EXPECT_EQ(by_llamacpp(kLoopOverParts, kHello), "[a]");
  EXPECT_EQ(by_llamacpp("{{ tools[0].function | tojson }}", std::string(kHello) + kBareTool),
            R"({"name": "f", "description": "", "parameters": {}})");
  EXPECT_EQ(by_llamacpp(kShowArguments, kWithCall), R"({"n": 20})");
}

TEST(LlamaCppRequest, FoldsASystemMessageThatTheTemplateWouldNotTake) {
  const char* source =
      "{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('no') }}{% endif %}"
      "[{{ m.content }}]{% endfor %}";
  EXPECT_EQ(by_llamacpp(source, R"("messages": [{"role": "developer", "content": "a"},
                                                {"role": "user", "content": "b"}])"),
            "[a\nb]");
}

TEST(LlamaCppRequest, TakesAFinalAssistantMessageAsTheStartOfTheAnswer) {
  EXPECT_EQ(by_llamacpp("{% for m in messages %}[{{ m.content }}]{% endfor %}"
                        "{% if add_generation_prompt %}>{% endif %}",
                        R"("messages": [{"role": "user", "content": "a"},
                                        {"role": "assistant", "content": "b"}])"),
            "[a]>b");
}

TEST(LlamaCppRequest, ClosesTheReasoningBeforeAnAnswerThatHasBegun) {
  EXPECT_EQ(by_llamacpp("{% for m in messages %}[{{ m.content }}]{% endfor %}"
                        "{% if add_generation_prompt %}<think>{% endif %}",
                        R"("messages": [{"role": "user", "content": "a"},
                             {"role": "assistant", "content": "b", "reasoning_content": "r"}])"),
            "[a]<think>r</think>b");
}

TEST(LlamaCppRequest, MovesReasoningToWhereGptOssLooksForIt) {
  EXPECT_EQ(by_llamacpp("<|channel|>{{ messages[0].thinking }}",
                        R"("messages": [{"role": "assistant", "reasoning_content": "r"},
                                        {"role": "user", "content": "a"}])"),
            "<|channel|>r");
}

TEST(RequestBody, NamesMediaAndCountsOnlyTheText) {
  const RequestTokens tokens = Tokenizer(tiny_tokenizer_files()).count(R"({"messages": [
      {"role": "user", "content": [{"type": "image_url"}, {"type": "text", "text": "x"},
        {"type": "image_url"}, {"type": "input_audio"}, {"type": "video_url"}, {"type": "file"}]}]})");
  EXPECT_EQ(tokens.prompt, 3);
  EXPECT_EQ(tokens.media.images, 2);
  EXPECT_EQ(tokens.media.audio, 1);
  EXPECT_EQ(tokens.media.videos, 1);
  EXPECT_EQ(tokens.media.files, 1);
}

TEST(RequestBody, IsRejectedWithTheFieldAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{", "not JSON"},
      {std::string(100'000, '['), "recursion limit"},
      {"[]", "the request is a list, expected an object"},
      {"{}", R"(has neither "messages" nor "prompt")"},
      {R"({"messages": "hi"})", R"("messages" is a string, expected a list of messages)"},
      {R"({"messages": []})", R"("messages" is an empty list)"},
      {R"({"messages": [{"content": "a"}]})", R"("messages[0].role" is missing)"},
      {R"({"messages": [{"role": "user", "content": 3}]})", R"("messages[0].content" is a number)"},
      {R"({"messages": [{"role": "user", "content": [{"type": "smell"}]}]})",
       R"("messages[0].content[0].type" is "smell")"},
      {R"({"messages": [{"role": "assistant",
                         "tool_calls": [{"function": {"name": "f", "arguments": "{"}}]}]})",
       R"(the arguments of the call to "f" are not JSON)"},
      {R"({"messages": [{"role": "user", "text": "a"}]})", R"("messages[0].content" is missing)"},
      {R"({"messages": [{"role": "assistant"}], "chat_template": "t"})", "with --chat-template"},
      {R"({"messages": [{"role": "assistant"}], "tools": [{}]})",
       R"("tools[0].function" is missing)"},
  };
  const Tokenizer tokenizer(tiny_tokenizer_files());
  for (const auto& [body, cause] : cases) {
    EXPECT_THAT(tokenizer.count(body).rejection, HasSubstr(cause));
  }
}

TEST(RequestBody, NeedsATemplateOnlyForAChat) {
  TokenizerFiles files = tiny_tokenizer_files();
  files.chat_template = {};
  EXPECT_THAT(Tokenizer(files).count(fmt::format("{{{}}}", kHello)).rejection,
              HasSubstr("--chat-template"));
  EXPECT_EQ(Tokenizer(files).count(R"({"prompt": "x"})").prompt, 2);
}

}  // namespace tokens_requests_test
}  // namespace kvgauge
