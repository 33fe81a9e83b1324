#include "tokenizer.h"

#include <array>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "support/expect.h"
#include "support/tiny_tokenizer.h"

namespace kvgauge {
namespace tokens_tokenizer_test {

using ::testing::ElementsAre;

std::string completion_of(const std::string& text) { return Json().set("prompt", text).dump(); }

Tokenizer with_stages(std::string_view changes, std::string_view config = "{}") {
  TokenizerFiles files = tiny_tokenizer_files();
  files.vocabulary = tiny_tokenizer_json(changes);
  files.config = Json::parse(config, "config");
  return Tokenizer(files);
}

Tokenizer of_gguf(const Json& vocabulary) {
  TokenizerFiles files = tiny_tokenizer_files();
  files.facts.rules = TokenizerFiles::kLlamaCpp;
  files.vocabulary = vocabulary.dump();
  return Tokenizer(files);
}

std::string random_text(std::mt19937& random) {
  constexpr std::array kPieces = {"a",  "b", "ab", "c", " ",  "  ", "\n",  "1",    "2",
                                  "'s", ".", "é",  "▁", "\t", "<s", "<s>", "</s>", "e\u0301"};
  std::string text;
  for (auto left = random() % 12; left > 0; --left) text += kPieces[random() % kPieces.size()];
  return text;
}

TEST(Tokenizer, SetsWhatTheTemplateAddsApartFromTheContent) {
  const RequestTokens tokens = Tokenizer(tiny_tokenizer_files()).count(R"({"messages": [
      {"role": "system", "content": "ab ab"}, {"role": "user", "content": "xyz"}]})");

  EXPECT_TRUE(tokens.is_chat);
  EXPECT_EQ(tokens.content, 5);  // ab, Ġab, x, y, z
  EXPECT_EQ(tokens.prompt, 8);   // with one <s>, not two, and two </s>
}

TEST(Tokenizer, GivesACompletionItsBosUnlessToldNotTo) {
  TokenizerFiles files = tiny_tokenizer_files();
  EXPECT_EQ(Tokenizer(files).count(R"({"prompt": "ab"})").prompt, 2);
  EXPECT_EQ(Tokenizer(files).count(R"({"prompt": "ab", "add_special_tokens": false})").prompt, 1);
  files.special_tokens = false;
  EXPECT_EQ(Tokenizer(files).count(R"({"prompt": "ab"})").prompt, 1);
}

TEST(Tokenizer, DecodesWhatItEncodedWithoutSpecialTokens) {
  const Tokenizer tokenizer(tiny_tokenizer_files());
  EXPECT_EQ(tokenizer.decode(tokenizer.encode("ab é</s>\n", true)), "ab é\n");
  EXPECT_EQ(tokenizer.decode({}), "");
  EXPECT_EQ(tokenizer.facts().vocabulary, 17 + 94);
}

TEST(Tokenizer, NeverTruncatesAsItsFileAsks) {
  TokenizerFiles files = tiny_tokenizer_files();
  files.vocabulary = R"({"truncation": {"max_length": 2, "strategy": "LongestFirst", "stride": 0},
    "pre_tokenizer": {"type": "Whitespace"},
    "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}})";
  EXPECT_EQ(Tokenizer(files).count(completion_of("one two three four")).prompt, 4);
}

TEST(Tokenizer, AddsTheTokensThatOnlyTheConfigHas) {
  const Tokenizer tokenizer = with_stages("{}", R"({"additional_special_tokens": ["<x>"],
      "pad_token": {"content": "<y>"}, "added_tokens_decoder": {"111": {"content": "<z>"}}})");
  EXPECT_EQ(tokenizer.encode("<x><y><z>").size(), 3);
}

TEST(Tokenizer, RebuildsTheLlamaClassAsTransformersDoes) {
  const char* stages = R"({"pre_tokenizer": null, "normalizer": {"type": "Sequence", "normalizers":
    [{"type": "Prepend", "prepend": "▁"},
     {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]}})";
  const char* llama = R"({"tokenizer_class": "LlamaTokenizer", "legacy": true})";

  EXPECT_EQ(with_stages(stages).encode("</s> ab").size(), 3);         // </s>, ▁, ▁ab
  EXPECT_EQ(with_stages(stages, llama).encode("</s> ab").size(), 2);  // </s>, ▁ab
  // DeepSeek V3 names that class for a byte-level vocabulary.
  EXPECT_EQ(with_stages("{}", llama).encode("x x").size(), 3);
}

// `encode` is the tokenizers crate from end to end; `count` cuts the text and remembers the pieces.
TEST(Tokenizer, CountsAsManyAsItEncodesWhateverTheStages) {
  const auto metaspace = [](const char* scheme) {
    return fmt::format(R"({{"pre_tokenizer": {{"type": "Metaspace", "replacement": "▁",
                            "prepend_scheme": "{}", "split": false}}}})",
                       scheme);
  };
  const auto before_bytes = [](const char* stage) {
    return fmt::format(R"({{"pre_tokenizer": {{"type": "Sequence", "pretokenizers": [{},
      {{"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false}}]}}}})",
                       stage);
  };
  const std::vector<std::string> pipelines = {
      "{}",
      metaspace("first"),
      metaspace("always"),
      metaspace("never"),
      before_bytes(R"({"type": "Digits", "individual_digits": true})"),
      before_bytes(R"({"type": "Split", "pattern": {"Regex": "b+"}, "behavior": "Isolated",
                       "invert": false})"),
      before_bytes(R"({"type": "Split", "pattern": {"Regex": "\\S+"}, "behavior": "Removed",
                       "invert": true})"),
      R"({"normalizer": {"type": "NFC"}})",
      R"({"normalizer": {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
          "pre_tokenizer": {"type": "Split", "pattern": {"String": " "},
                            "behavior": "MergedWithPrevious", "invert": false}})",
      R"({"normalizer": {"type": "Prepend", "prepend": "▁"}, "pre_tokenizer": null,
          "added_tokens": [{"content": "<s>", "normalized": true}, {"content": "  "}]})",
      R"({"added_tokens": [{"content": "<s>", "special": true, "lstrip": true},
                           {"content": "</s>", "special": true, "rstrip": true}]})",
      R"({"added_tokens": [{"content": "ab", "single_word": true}]})",
  };
  std::mt19937 random(1);
  for (const std::string& stages : pipelines) {
    const Tokenizer tokenizer = with_stages(stages);
    for (int i = 0; i < 400; ++i) {
      const std::string text = random_text(random);
      ASSERT_EQ(tokenizer.count(completion_of(text)).prompt, tokenizer.encode(text, true).size())
          << Json(text).dump() << " with " << stages;
    }
  }
}

TEST(Tokenizer, CountsTheSameFromSeveralThreads) {
  const Tokenizer tokenizer(tiny_tokenizer_files());
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      std::mt19937 random(2);
      for (int i = 0; i < 500; ++i) {
        const std::string text = random_text(random);
        ASSERT_EQ(tokenizer.count(completion_of(text)).prompt, tokenizer.encode(text, true).size());
      }
    });
  }
}

TEST(Tokenizer, RefusesAFileThatIsNoTokenizer) {
  TokenizerFiles files = tiny_tokenizer_files();
  files.vocabulary = R"({"hidden_size": 8})";
  EXPECT_THAT(refusal_of([&] { Tokenizer{files}; }), HasSubstr("tokenizer.json: not a tokenizer"));
}

TEST(GgufVocabulary, MergesSentencePiecesByScoreAndFallsBackToBytes) {
  const Tokenizer tokenizer = of_gguf(tiny_gguf_vocabulary());
  // "bc" outranks "ab", which leaves "a" free to join the space before it.
  EXPECT_THAT(tokenizer.encode("abc", true), ElementsAre(1, 9, 7));
  EXPECT_THAT(tokenizer.encode("é"), ElementsAre(3, 10 + 0xC3, 10 + 0xA9));
  EXPECT_THAT(tokenizer.encode("a</s>a"), ElementsAre(9, 2, 9));
  EXPECT_EQ(tokenizer.decode(tokenizer.encode("abc é")), "abc é");
}

TEST(GgufVocabulary, FollowsTheFilesOwnSwitches) {
  const Tokenizer tokenizer = of_gguf(tiny_gguf_vocabulary()
                                          .set("add_bos_token", false)
                                          .set("add_eos_token", true)
                                          .set("add_space_prefix", false));
  EXPECT_THAT(tokenizer.encode("a", true), ElementsAre(4, 2));
}

TEST(GgufVocabulary, SplitsByteLevelTextAsItsPreSays) {
  const auto split_as = [](const char* pre) {
    return of_gguf(
        Json::parse(R"({"model": "gpt2", "tokens": ["1", "2", "12"], "merges": ["1 2"]})", "test")
            .set("pre", pre));
  };
  EXPECT_THAT(split_as("gpt-2").encode("1212"), ElementsAre(2, 2));
  EXPECT_THAT(split_as("llama-bpe").encode("1212"), ElementsAre(2, 0, 1));
  EXPECT_THAT(split_as("qwen2").encode("12"), ElementsAre(0, 1));
  EXPECT_EQ(split_as("qwen2").facts().evidence, Evidence::Calculated);
  for (const char* pre : {"tekken", "kimi-k2", "seed-coder", "viking", "dbrx", ""}) {
    EXPECT_EQ(split_as(pre).facts().evidence, Evidence::FromSource) << pre;
  }
  EXPECT_THAT(refusal_of([&] { split_as("novel"); }), HasSubstr("not known, \"novel\""));
}

TEST(GgufVocabulary, RefusesOtherKinds) {
  EXPECT_THAT(refusal_of([] { of_gguf(tiny_gguf_vocabulary().set("model", "rwkv")); }),
              HasSubstr("kind \"rwkv\" cannot be read from a GGUF"));
  EXPECT_THAT(refusal_of([] { of_gguf(Json::Object{}); }), HasSubstr("holds no vocabulary"));
}

}  // namespace tokens_tokenizer_test
}  // namespace kvgauge
