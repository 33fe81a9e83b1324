#include <fmt/core.h>

#include <filesystem>
#include <memory>
#include <string>

#include "support/expect.h"
#include "support/gguf_writer.h"
#include "support/mock_sites.h"
#include "support/tiny_tokenizer.h"

namespace kvgauge {
namespace loading_read_tokenizer_test {

constexpr const char* kChat = R"({"messages": [{"role": "user", "content": "a"}]})";

std::string gguf_with(const std::string& chat_template) {
  Json metadata = tiny_gguf_vocabulary("tokenizer.ggml.");
  metadata.set("general.architecture", "llama").set("llama.context_length", 2048);
  if (!chat_template.empty()) metadata.set("tokenizer.chat_template", chat_template);
  return gguf_bytes(metadata.dump());
}

class ReadTokenizer : public ::testing::Test {
 protected:
  /// Into a folder that has a tokenizer.json.
  std::string write(const std::string& name, const std::string& content) const {
    sites.home.write("model/tokenizer.json", tiny_tokenizer_json());
    return sites.home.write("model/" + name, content);
  }

  static Tokenizer read(const std::string& name) { return read_tokenizer({.name = name}); }
  static std::string refusal(const std::string& name) {
    return refusal_of([&] { read(name); });
  }

  MockSites sites;
  const std::string folder = sites.home.path() / "model";
};

TEST_F(ReadTokenizer, PrefersTheTemplatesOwnFileAndThenTheGivenOne) {
  write("tokenizer_config.json", R"({"chat_template": "in config"})");
  EXPECT_EQ(read(folder).render(kChat), "in config");
  write("chat_template.json", R"({"chat_template": "of processor"})");
  EXPECT_EQ(read(folder).render(kChat), "of processor");
  const std::string own = write("chat_template.jinja", "own");
  EXPECT_EQ(read(folder).render(kChat), "own");
  EXPECT_EQ(read(folder).facts().template_source, own);

  TokenizerOptions options;
  options.chat_template.name = write("given.jinja", "\xEF\xBB\xBF{{ messages | length }}\r\n");
  EXPECT_EQ(read_tokenizer({.name = folder}, options).render(kChat), "1");
  options.chat_template.name = write("go.tmpl", "{{ .Prompt }}");
  EXPECT_THAT(refusal_of([&] { read_tokenizer({.name = folder}, options); }),
              HasSubstr("not a chat template in Jinja"));
}

TEST_F(ReadTokenizer, ReadsNamedTemplatesAndTheOldMapOfSpecialTokens) {
  write("tokenizer_config.json", R"({"chat_template": [{"name": "tool_use", "template": "tools"},
      {"name": "default", "template": "{{ bos_token }}"}]})");
  write("special_tokens_map.json", R"({"bos_token": {"content": "<s>"}})");
  EXPECT_EQ(read(folder).render(kChat), "<s>");
  EXPECT_EQ(read(folder).render(R"({"messages": [{"role": "assistant"}], "tools": []})"), "tools");
}

TEST_F(ReadTokenizer, TakesTheContextFromTheModelBeforeTheTokenizer) {
  write("tokenizer_config.json", R"({"model_max_length": 1000000000000000019884624838656})");
  EXPECT_EQ(read(folder).facts().context, std::nullopt);
  write("tokenizer_config.json", R"({"model_max_length": 512})");
  EXPECT_EQ(read(folder).facts().context, Positions{512});
  const std::string config = write("config.json", R"({"model_type": "llama", "hidden_size": 64,
      "num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 4096})");
  EXPECT_EQ(read(config).facts().context, Positions{4096});
}

TEST_F(ReadTokenizer, SaysWhereVllmWouldNotUseTheTemplate) {
  write("chat_template.jinja", "<|channel|>");
  EXPECT_EQ(read(folder).facts().evidence, Evidence::Estimated);
  EXPECT_THAT(note_in(read(folder).facts().notes, "template-bypassed"), HasSubstr("Harmony"));
}

TEST_F(ReadTokenizer, PinsTheClock) {
  write("chat_template.jinja", "{{ strftime_now('%Y-%m-%d') }}");
  sites.set("SOURCE_DATE_EPOCH", "86400");
  EXPECT_EQ(read(folder).render(kChat), "1970-01-02");
  sites.set("SOURCE_DATE_EPOCH", "today");
  EXPECT_THAT(refusal(folder), HasSubstr("expected whole seconds"));
}

TEST_F(ReadTokenizer, ReadsAGgufByPathByFolderAndFromMemory) {
  const std::string path = write("tiny-Q8_0.gguf", gguf_with("from gguf"));
  const auto contents = std::make_shared<const std::string>(gguf_with("from gguf"));
  for (const Tokenizer& tokenizer : {read(path), read(folder), read(folder + ":Q8_0"),
                                     read_tokenizer({.name = "x", .contents = contents})}) {
    EXPECT_EQ(tokenizer.render(kChat), "from gguf");
    EXPECT_EQ(tokenizer.facts().rules, "llama.cpp");
    EXPECT_EQ(tokenizer.facts().context, Positions{2048});
  }
}

TEST_F(ReadTokenizer, GivesAGgufWithoutATemplateChatMl) {
  EXPECT_EQ(read(write("base.gguf", gguf_with(""))).render(kChat),
            "<|im_start|>user\na<|im_end|>\n<|im_start|>assistant\n");
}

TEST_F(ReadTokenizer, RefusesAGgufThatIsCutAnywhereInItsVocabulary) {
  const std::string whole = gguf_with("t");
  for (std::size_t size = 1; size + 64 < whole.size(); size += 97) {
    EXPECT_THAT(refusal(sites.home.write("cut.gguf", whole.substr(0, size))),
                HasSubstr("cut.gguf"));
  }
}

TEST_F(ReadTokenizer, ReadsFromTheHubAndOfflineFromItsCache) {
  sites.hub_files = {{"tokenizer.json", tiny_tokenizer_json()}, {"chat_template.jinja", "hub"}};
  EXPECT_EQ(read(MockSites::kId).render(kChat), "hub");

  sites.set("KVGAUGE_OFFLINE", "1");
  EXPECT_THAT(failure_of([] { read("llama-3.1-8b"); }), HasSubstr("meta-llama/"));
  const std::string cached = "hf/hub/models--org--name/";
  sites.home.write(cached + "refs/main", MockSites::kCommit);
  sites.home.write(fmt::format("{}snapshots/{}/tokenizer.json", cached, MockSites::kCommit),
                   tiny_tokenizer_json());
  EXPECT_EQ(read(MockSites::kId).encode("ab").size(), 1);
}

TEST_F(ReadTokenizer, CallsAnOllamaModelsCountsAnEstimate) {
  const std::string digits(64, 'a');
  const std::string blob = gguf_with("stored");
  sites.home.write("ollama/blobs/sha256-" + digits, blob);
  sites.home.write("ollama/manifests/registry.ollama.ai/library/tiny/latest",
                   fmt::format(R"({{"layers": [{{"mediaType": "application/vnd.ollama.image.model",
                                    "digest": "sha256:{}", "size": {}}}]}})",
                               digits, blob.size()));
  const Tokenizer tokenizer = read("ollama:tiny");
  EXPECT_EQ(tokenizer.render(kChat), "stored");
  EXPECT_EQ(tokenizer.facts().evidence, Evidence::Estimated);
}

TEST_F(ReadTokenizer, OpensNothingByNameWhenConfined) {
  const std::string chat_template = write("chat_template.jinja", "{{ messages }}");
  EXPECT_THAT(refusal_of([&] { read_tokenizer({.name = folder, .confined = true}); }),
              HasSubstr("no tokenizer is opened by name here"));
  TokenizerOptions options;
  options.chat_template.name = chat_template;
  EXPECT_THAT(refusal_of([&] { read_tokenizer({.name = "org/name", .confined = true}, options); }),
              HasSubstr("no file is opened by name here"));
}

TEST_F(ReadTokenizer, SaysWhatIsMissing) {
  write("tokenizer.json", "version https://git-lfs.github.com/spec/v1\n");
  EXPECT_THAT(refusal(folder), HasSubstr("LFS"));
  std::filesystem::remove(folder + "/tokenizer.json");
  EXPECT_THAT(refusal(folder), HasSubstr("no tokenizer.json and no GGUF"));
  sites.home.write("model/tokenizer.model", "");
  EXPECT_THAT(refusal(folder), HasSubstr("has tokenizer.model but no tokenizer.json"));
  EXPECT_THAT(refusal(folder + "/absent.gguf"), HasSubstr("no such file"));
  EXPECT_THAT(refusal(""), HasSubstr("name a model"));
}

TEST_F(ReadTokenizer, RefusesATemplateThatIsNotUtf8) {
  write("tokenizer_config.json", "{\"chat_template\": \"caf\xe9\"}");
  EXPECT_THAT(refusal(folder), HasSubstr("tokenizer_config.json:1: not valid UTF-8"));
  write("tokenizer_config.json", "{}");
  write("chat_template.jinja", "caf\xe9");
  EXPECT_THAT(refusal(folder), HasSubstr("chat_template.jinja:1: not valid UTF-8"));
}

TEST_F(ReadTokenizer, TakesAnEmptyTemplateForNone) {
  write("tokenizer_config.json", R"({"chat_template": ""})");
  EXPECT_THAT(read(folder).count(kChat).rejection, HasSubstr("has no chat template"));
}

}  // namespace loading_read_tokenizer_test
}  // namespace kvgauge
