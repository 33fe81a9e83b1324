#include <fmt/core.h>

#include "kvgauge/kvgauge.h"
#include "support/expect.h"
#include "support/program.h"

namespace kvgauge::lmstudio {
namespace lmstudio_engine_test {

Answer sized(std::string_view options) { return size(question_from(options)); }

std::string refusal(std::string_view options) {
  return refusal_of([&] { sized(options); });
}

TEST(LmStudio, AGgufHasOneCacheForAllRequests) {
  const Answer answer = sized("--gpu rtx4090 -- lms load qwen3-8b@q4_k_m -c 8192 --gpu max");
  EXPECT_EQ(answer.weights->format, "Q4_K_M");
  // 36 layers x 4,096 bytes x 8,192 positions, although 4 requests may run
  EXPECT_EQ(answer.cache.kv.bytes, Bytes{1'207'959'552});
  EXPECT_EQ(answer.cache.kv.evidence, Evidence::FromSource);
  EXPECT_THAT(
      sized("--context 8k --sequences 2 -- lms load qwen3-8b@q4_k_m -c 8192").verdict.reason,
      HasSubstr("Context Length of 8,192"));
}

TEST(LmStudio, LoadsAGgufsProjectorWithIt) {
  const auto weights = [](const char* command) {
    return sized(fmt::format("gemma-3-4b --weights Q4_K_M --context 1k -- {}", command))
        .lines.weights;
  };
  EXPECT_GT(weights("lms load gemma-3-4b").bytes,
            weights("llama-server --no-mmproj").bytes + kMiB * 700);
}

TEST(LmStudio, AnMlxModelGivesEachRequestTheWholeLength) {
  const Answer answer =
      sized("--gpu m4-max-36gb --context 8k --sequences 2 -- lms load qwen3-8b@4bit -c 8192");
  EXPECT_EQ(answer.weights->format, "mlx-4bit");
  EXPECT_EQ(answer.cache.kv.bytes, Bytes{1'207'959'552} * 2);
  EXPECT_EQ(answer.verdict.fits, true);
}

TEST(LmStudio, OnMlxItReadsALongPromptInSmallerPieces) {
  const auto pieces = [](const char* context) {
    return sized(fmt::format("qwen3.6-35b-a3b --weights mlx-4bit --engine lmstudio --gpu "
                             "m4-max-36gb --context {}",
                             context))
        .lines.scratch.basis;
  };
  EXPECT_THAT(pieces("8k"), HasSubstr("2,048"));
  EXPECT_THAT(pieces("96k"), HasSubstr("1,024"));
}

TEST(LmStudio, AFixIsInItsOwnWordsAndCanBeAskedAgain) {
  constexpr const char* kLine =
      "--gpu rtx4070 --context 64k -- lms load llama-3.1-8b@q4_k_m -c 65536 --gpu max";
  const Answer answer = sized(kLine);
  ASSERT_FALSE(answer.fixes.empty());
  EXPECT_EQ(answer.fixes.front().summary, "K and V Cache Quantization Type Q8_0");
  EXPECT_EQ(sized(fmt::format("--kv-dtype q8_0 {}", kLine)).verdict.fits, true);
}

TEST(LmStudio, RefusesWhatItCannotTellOrLoad) {
  EXPECT_THAT(refusal("-- lms load qwen3-8b -c 4096"), HasSubstr("does not say which files"));
  EXPECT_THAT(refusal("-- lms load qwen3-8b@q4_k_m -c 4096 --gpu 2"), HasSubstr("from 0 to 1"));
  EXPECT_THAT(refusal("--set flash=1 -- lms load qwen3-8b@q4_k_m"), HasSubstr("flashAttention"));
  EXPECT_THAT(refusal("--kv-dtype q8 -- lms load qwen3.5-9b@4bit -c 4096"), HasSubstr("vision"));
}

}  // namespace lmstudio_engine_test
}  // namespace kvgauge::lmstudio
