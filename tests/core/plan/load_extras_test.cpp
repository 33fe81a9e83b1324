#include <fmt/core.h>

#include "kvgauge/count.h"
#include "kvgauge/kvgauge.h"
#include "question/cases.h"
#include "support/expect.h"
#include "support/program.h"
#include "support/requests.h"

namespace kvgauge {
namespace plan_load_extras_test {

Answer answer_with(std::string_view options) { return size(question_from(options)); }

std::int64_t image_tokens(std::string_view model, std::string_view images) {
  return answer_with(fmt::format("{} --input 1 --images {}", model, images))
      .load.image_tokens.count;
}

TEST(LoadImages, TakeTheTokensOfTheirProcessor) {
  // From transformers 5.27's processors, by tools/image_check, with the template's markers.
  EXPECT_EQ(image_tokens("Qwen/Qwen2.5-VL-7B-Instruct", "1920x1080"), 69 * 39 + 2);
  EXPECT_EQ(image_tokens("Qwen/Qwen3.5-9B", "32x32"), 8 * 8 + 2);
  EXPECT_EQ(image_tokens("google/gemma-3-4b-it", "3x4032x3024"), 3 * 260);
  EXPECT_EQ(image_tokens("google/gemma-4-31B-it", "1024x768"), 19 * 14 + 2);
  EXPECT_EQ(image_tokens("mistralai/Mistral-Small-3.2-24B-Instruct-2506", "1920x1080"), 31 * 56);
  EXPECT_EQ(image_tokens("meta-llama/Llama-4-Scout-17B-16E-Instruct", "336x336,1024x768"),
            147 + (12 * 145 + 147));
}

TEST(LoadImages, AddToAnInputAndArePartOfAContext) {
  const auto length = [](std::string_view load) {
    return answer_with(fmt::format("google/gemma-3-4b-it --images 2x640x480 {}", load))
        .load.longest;
  };
  EXPECT_EQ(length("--input 100 --output 50"), Positions{670});
  EXPECT_EQ(length("--context 4k"), Positions{4096});
  EXPECT_THAT(refusal_of([&] { length("--context 512"); }), HasSubstr("no room for text"));
}

TEST(LoadImages, AreRefusedWhereTheyMeanNothing) {
  EXPECT_THAT(refusal_of([] { image_tokens("qwen3-8b", "64x64"); }), HasSubstr("only text"));
  for (const char* images : {"64", "0x64", "64x64x64x64", "1080p", "64x99999"}) {
    EXPECT_THAT(refusal_of([&] { image_tokens("google/gemma-3-4b-it", images); }),
                HasSubstr("such as 1024x768"));
  }
  const Answer text_only = answer_with(
      "--input 9 --images 64x64 --gpu h100 -- vllm serve Qwen/Qwen3.5-9B --language-model-only");
  EXPECT_EQ(text_only.verdict.fits, false);
}

TEST(LoadImages, GetACommandThatReadsThem) {
  const std::string load = "gemma-3-4b --gpu h100 --input 9 --images 64x64 ";
  const Answer llama = answer_with(load + "--weights TQ2_0");
  EXPECT_EQ(llama.verdict.fits, true);
  EXPECT_THAT(llama.command, ::testing::Contains("--mmproj"));
  EXPECT_EQ(answer_with(load + "--weights Q4_K_M -- llama-server -m a.gguf -c 4096").verdict.fits,
            false);

  const Answer sglang = answer_with(load + "--engine sglang");
  EXPECT_EQ(sglang.verdict.fits, true);
  EXPECT_THAT(sglang.command, ::testing::Contains("--enable-multimodal"));
}

TEST(LoadImages, AModelStandsInForAProjectorOnAnotherMachine) {
  const auto weights = [](const std::string& model, const std::string& flags) {
    const Answer answer =
        answer_with(model + " --weights Q4_K_M -- llama-server -m a.gguf -c 512 " + flags);
    return answer.lines.weights.bytes;
  };
  // Gemma 3's published F16 projector has 851 MB.
  const Bytes added = weights("gemma-3-4b", "--mmproj elsewhere.gguf") - weights("gemma-3-4b", "");
  EXPECT_NEAR(static_cast<double>(added.count), 851e6, 10e6);
  EXPECT_THAT(refusal_of([&] { weights("qwen3-8b", "--mmproj elsewhere.gguf"); }),
              HasSubstr("no such file"));
}

TEST(LoadImages, BecomeTextInALoadTest) {
  const Question asked = question_in_case(
      question_from(
          "google/gemma-3-4b-it --input 100 --output 9 --images 64x64 --shared-prefix 50"),
      Case::Usual, [](const Question& question) { return size(question); });
  EXPECT_EQ(asked.input, Positions{360});
  EXPECT_EQ(asked.images, "");
  EXPECT_FALSE(asked.shared_prefix);
}

TEST(LoadImages, AreCountedFromTheHeadersInRequests) {
  const WordTokenizer words;
  const ScratchFolder folder;
  std::filesystem::copy(words.path(), folder.path());
  folder.write("config.json", R"({"model_type": "qwen3_vl"})");
  folder.write("preprocessor_config.json", R"({"size": {"longest_edge": 262144}})");
  // The headers of a PNG of 320x320, and of a GIF of 1024x1024 that the folder's limit halves.
  const TokenCounts counts = count({.model = {.name = folder.path()}, .requests = text_source(R"(
{"messages": [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAUAAAAFA"}}]}]}
{"messages": [{"role": "user", "content": "a", "images": ["R0lGODlhAAQABAAA", "cat.png", "iVBORw0K"]}]})")});
  EXPECT_EQ(counts.image_tokens.least, 10 * 10 + 2);
  EXPECT_EQ(counts.image_tokens.most, 16 * 16 + 2);
  EXPECT_EQ(counts.media.images, 2);
}

Answer with_prefix(std::string_view options) {
  return answer_with(fmt::format("--context 4096 --sequences 9 --shared-prefix 3000 {}", options));
}

TEST(SharedPrefix, IsKeptOnceInWholeBlocks) {
  // Llama 3.1 8B keeps 128 KiB for each position. vLLM adds its null block, and SGLang two pages.
  const Bytes position{131'072};
  EXPECT_EQ(with_prefix("llama-3.1-8b").cache.kv.bytes, position * (9 * 4096 - 8 * 3000));
  EXPECT_EQ(with_prefix("llama-3.1-8b --engine vllm --block-size 16").cache.kv.bytes,
            position * (9 * 4096 - 8 * 2992 + 16));
  EXPECT_EQ(with_prefix("-- sglang serve llama-3.1-8b --page-size 64").cache.kv.bytes,
            position * (9 * 4096 - 8 * 2944 + 2 * 64));
}

TEST(SharedPrefix, SavesNothingWithoutAPrefixCache) {
  for (const char* options :
       {"-- vllm serve llama-3.1-8b --no-enable-prefix-caching",
        "-- sglang serve llama-3.1-8b --disable-radix-cache", "llama-3.1-8b --engine llama.cpp",
        "llama-3.1-8b --engine transformers"}) {
    const Answer answer = with_prefix(options);
    EXPECT_GE(answer.cache.kv.bytes, Bytes{131'072} * 9 * 4095) << options;
    EXPECT_THAT(note_in(answer.notes, "prefix-not-shared"), HasSubstr("its own copy")) << options;
  }
}

TEST(SharedPrefix, LeavesWindowsAndStateToEachSequence) {
  // Gemma 3 4B has 5 full layers of 4 KiB a position, and its 29 windows have moved on.
  const Answer alone = answer_with("google/gemma-3-4b-it --context 4096 --sequences 9");
  EXPECT_EQ(alone.cache.kv.bytes - with_prefix("google/gemma-3-4b-it").cache.kv.bytes,
            Bytes{4096} * 5 * 8 * 3000);
  const std::string hybrid =
      "-- vllm serve Qwen/Qwen3.5-9B --max-model-len 4096 --enable-prefix-caching";
  const Answer unshared = answer_with("--context 4096 --sequences 9 " + hybrid);
  EXPECT_EQ(with_prefix(hybrid).cache.state.bytes, unshared.cache.state.bytes);
  EXPECT_LT(with_prefix(hybrid).cache.kv.bytes, unshared.cache.kv.bytes);
}

TEST(SharedPrefix, IsPartOfThePrompt) {
  EXPECT_THAT(refusal_of([] { answer_with("qwen3-8b --input 100 --shared-prefix 101"); }),
              HasSubstr("the shortest has 100 tokens"));
}

}  // namespace plan_load_extras_test
}  // namespace kvgauge
