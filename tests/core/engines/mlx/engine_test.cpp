// tools/mlx_sweep compares the same rules with the real mlx-lm.

#include <fmt/core.h>

#include "base/text.h"
#include "engines/mlx/arguments.h"
#include "engines/mlx/growth.h"
#include "kvgauge/kvgauge.h"
#include "support/expect.h"
#include "support/program.h"

namespace kvgauge::mlx_lm {
namespace mlx_engine_test {

using ::testing::AllOf;
using ::testing::Not;

Answer sized(std::string_view options) { return size(question_from(options)); }

std::string refusal(std::string_view options) {
  return refusal_of([&] { sized(options); });
}

std::string command_of(const Answer& answer) { return join(answer.command, " "); }

Explanation explained(const std::string& log, std::string_view options = "") {
  return explain(Source{"log", std::make_shared<const std::string>(log)}, question_from(options));
}

TEST(MlxGrowth, APlainCacheGrowsInStepsOf256) {
  EXPECT_EQ(growing({.prompt = 250, .output = 6}).at_end, 256);
  EXPECT_EQ(growing({.prompt = 250, .output = 7}).at_end, 512);
}

TEST(MlxGrowth, AnOddPieceCutsTheUnusedEndBeforeItGrows) {
  // 512 for the first piece, then 384 + 512, and at 768 tokens nothing is cut: 896 + 256.
  EXPECT_EQ(growing({.prompt = 1000, .output = 1, .piece = 384}).at_end, 1152);
}

TEST(MlxGrowth, AWindowHoldsAWholePieceBesideItWhileItReads) {
  const Held held = rotating({.prompt = 5000, .output = 1}, 1024);
  EXPECT_EQ(held.at_end, 1024);
  EXPECT_EQ(held.in_prefill, 1023 + 2048);
  // Below the window, it grows from the prompt's exact length.
  EXPECT_EQ(rotating({.prompt = 300, .output = 3}, 4096).at_end, 299 + 256);
}

TEST(MlxGrowth, AChunkKeepsOneStepMoreThanItself) {
  EXPECT_EQ(chunked({.prompt = 9000, .output = 3}, 8192).at_end, 8192 + 256);
  EXPECT_EQ(chunked({.prompt = 300, .output = 3}, 8192).at_end, 512);
}

TEST(Mlx, IgnoresMistralsWindowAndKeepsGemmas) {
  // 32 layers x 4,096 bytes x 8,192 positions
  EXPECT_EQ(sized("mistral-7b --engine mlx --context 8k").cache.kv.bytes, kGiB);
  // 1,024 bytes x (4 full layers x 8,192 + 22 sliding x 512)
  EXPECT_EQ(sized("gemma-3-1b --engine mlx --context 8k").cache.kv.bytes, Bytes{45'088'768});
}

TEST(Mlx, PadsABatchToItsLongestSequence) {
  const Answer answer = sized("qwen3-0.6b --engine mlx --lengths 100,100,2048");
  EXPECT_EQ(answer.cache.kv.bytes, Bytes{114'688} * 2048 * 3);
  EXPECT_EQ(answer.cache.useful_bytes, Bytes{114'688} * 2248);
}

TEST(Mlx, KeepsADeltaNetsMatrixInF32) {
  // 24 layers x (3 x 8,192 x 2 bytes + 32 x 128 x 128 x 4 bytes)
  EXPECT_EQ(sized("qwen3.5-9b --engine mlx --context 1k").cache.state.bytes, Bytes{51'511'296});
}

TEST(Mlx, QuantisesOnlyFromTheStartThatIsSet) {
  const auto with = [](const char* context) {
    return sized(fmt::format("qwen3-0.6b --context {} -- mlx_lm.generate --kv-bits 4", context));
  };
  EXPECT_EQ(with("4k").cache.format, "bf16");
  EXPECT_THAT(note_in(with("4k").notes, "cache-not-yet-quantised"), HasSubstr("5,000"));
  // 28 layers x 2,048 values x 4.5 bits x 8,192 positions
  EXPECT_EQ(with("8k").cache.kv.bytes, Bytes{264'241'152});
}

TEST(Mlx, RefusesAQuantisedCacheWhereMlxLmStops) {
  const std::pair<const char*, const char*> cases[] = {
      {"gpt-oss-20b --engine mlx --kv-dtype q8", "sliding layers"},
      {"deepseek-v3 --engine mlx --kv-dtype q8", "cannot read a quantised cache"},
      {"qwen3-8b -- mlx_lm.generate --kv-bits 8 --max-kv-size 512", "--max-kv-size"},
      {"qwen3-8b -- mlx_lm.generate --kv-bits 7", "takes only 2, 3, 4, 5, 6, 8"},
      {"smollm2-135m -- mlx_lm.generate --kv-bits 8 --kv-group-size 128", "64 wide"}};
  for (const auto& [options, cause] : cases) {
    EXPECT_THAT(refusal(fmt::format("--context 8k {}", options)), HasSubstr(cause));
  }
}

TEST(Mlx, MaxKvSizeAppliesOnlyWhereTheModelChoosesNoCaches) {
  const auto limited = [](const char* model) {
    return sized(fmt::format("{} --context 8k -- mlx_lm.generate --max-kv-size 1024", model));
  };
  EXPECT_EQ(limited("qwen3-0.6b").cache.kv.bytes, Bytes{114'688} * 1024);
  EXPECT_EQ(limited("llama-3.1-8b").cache.kv.bytes, kGiB);
  EXPECT_THAT(note_in(limited("llama-3.1-8b").notes, "flag-ignored"), HasSubstr("--max-kv-size"));
  EXPECT_THAT(refusal("qwen3-8b --context 8k -- mlx_lm.server --max-kv-size 1024"),
              HasSubstr("mlx_lm.server 0.32.2 does not have this flag"));
}

TEST(Mlx, AQuantisedCacheServesOneRequestAtATime) {
  const Answer answer = sized("qwen3-0.6b --engine mlx --kv-dtype q8 --context 1k --sequences 2");
  EXPECT_EQ(answer.verdict.fits, false);
  EXPECT_THAT(answer.verdict.reason, HasSubstr("one at a time"));
}

TEST(Mlx, ItsWeightsChooseItOnAMacAndLoadNoTower) {
  const Answer answer = sized("qwen3.5-9b --weights mlx-4bit --gpu m4-max-36gb --context 8k");
  EXPECT_EQ(answer.engine.name, "mlx");
  EXPECT_EQ(answer.verdict.fits, true);
  EXPECT_TRUE(answer.speed);
  // 8.95 billion parameters without the tower, at 4.5 bits
  EXPECT_NEAR(static_cast<double>(answer.lines.weights.bytes.count), 5.04e9, 0.03e9);
  EXPECT_EQ(sized("qwen3.5-9b --gpu m4-max-36gb --context 8k").engine.name, "llama.cpp");
}

TEST(Mlx, ScoresGrowWithTheLengthOnlyWithoutAFusedKernel) {
  const auto growth = [](const char* model) {
    const auto at = [&](const char* context) {
      return sized(fmt::format("{} --context {} -- mlx_lm.generate", model, context)).lines.scratch;
    };
    return at("64k").bytes - at("32k").bytes;
  };
  // Heads that are 256 wide: 16 x 2,048 x 32,768 x 2 bytes more.
  EXPECT_GE(growth("qwen3.5-9b"), kGiB * 2);
  EXPECT_LT(growth("qwen3-8b"), kMiB * 256);
}

TEST(Mlx, ThePrintedCommandKeepsOnlyThePromptsThatFit) {
  constexpr const char* kLoad = "qwen3-8b --weights mlx-4bit --gpu m4-max-36gb --context 40k";
  // 28.08 GiB less 4.3 of weights and 1 of scratch holds four caches of 5.6 GiB.
  const Answer chosen = sized(kLoad);
  EXPECT_THAT(command_of(chosen), HasSubstr("--prompt-cache-size 3"));
  EXPECT_LE(chosen.devices.at(0).total.bytes, chosen.devices.at(0).usable->bytes);
  EXPECT_THAT(
      note_in(sized(fmt::format("{} -- mlx_lm.server", kLoad)).notes, "saved-caches-outgrow-card"),
      HasSubstr("--prompt-cache-size 3"));
}

TEST(Mlx, AKeptPromptHoldsTheBatchThatItCameFrom) {
  const Answer answer =
      sized("qwen3-0.6b --context 1k --sequences 4 -- mlx_lm.server --prompt-cache-size 2");
  EXPECT_EQ(answer.lines.saved.bytes, answer.cache.kv.bytes * 2);
}

TEST(Mlx, SaysHowToRaiseTheWiredLimitOnlyWhereThatLeavesRoom) {
  const auto advice = [](const char* weights) {
    const Answer answer =
        sized(fmt::format("qwen3-32b --weights {} --gpu m4-max-36gb --context 18k", weights));
    EXPECT_EQ(answer.verdict.fits, false);
    return note_in(answer.notes, "wired-limit");
  };
  EXPECT_THAT(advice("mlx-6bit"), HasSubstr("sudo sysctl iogpu.wired_limit_mb=30720"));
  EXPECT_EQ(advice("mlx-8bit"), "");
}

TEST(Mlx, ADraftAddsItsWeightsAndItsCache) {
  const Answer answer = sized("qwen3-8b --context 1k -- mlx_lm.generate --draft-model qwen3-0.6b");
  EXPECT_EQ(answer.cache.kv.bytes, Bytes{147'456 + 114'688} * 1024);
  EXPECT_EQ(answer.lines.weights.bytes, Bytes{8'190'735'360 + 596'049'920} * 2);
  EXPECT_THAT(refusal("qwen3.5-9b --context 1k -- mlx_lm.generate --draft-model qwen3-0.6b"),
              HasSubstr("recurrent state"));
}

TEST(Mlx, RefusesWhatItCannotRun) {
  EXPECT_THAT(refusal("deepseek-v4-flash --engine mlx --context 1k"), HasSubstr("has no model"));
  EXPECT_THAT(refusal("qwen3-8b --engine mlx --context 1k --gpu h100"), HasSubstr("one Mac"));
  EXPECT_THAT(refusal("qwen3-8b --engine mlx --context 1k --weights Q4_K_M"),
              HasSubstr("cannot load"));
  EXPECT_THAT(refusal("qwen3-8b --context 1k -- mlx_lm.server --prompt-cache-bytes 4GiB"),
              HasSubstr("such as 500MB"));
}

TEST(MlxArguments, KnowsEachWayToStartIt) {
  const auto program = [](const char* line) { return program_in({.words = split(line, ' ')}); };
  EXPECT_EQ(program("/opt/env/bin/mlx_lm.server"), Program::Server);
  EXPECT_EQ(program("python3 -u -m mlx_lm server"), Program::Server);
  EXPECT_EQ(program("python -m mlx_lm.generate"), Program::Generate);
  EXPECT_EQ(program("mlx_lm chat"), Program::Chat);
  EXPECT_EQ(program("mlx_lm.convert"), Program::None);
}

TEST(MlxArguments, ATestOfGenerateRunsTheServerWithItsSettings) {
  const Command typed{.words = split("mlx_lm generate --model m -p hello --kv-bits=8", ' ')};
  EXPECT_EQ(join(as_server(typed).words, " "), "mlx_lm server --model m --kv-bits=8");
}

TEST(MlxLog, MetalsErrorIsAnsweredInMlxLmsFlags) {
  const std::string log =
      "libc++abi: terminating due to uncaught exception of type std::runtime_error: [METAL] "
      "Command buffer execution failed: Insufficient Memory "
      "(00000008:kIOGPUCommandBufferCallbackErrorOutOfMemory)\n";
  EXPECT_THAT(explained(log).failure->advice,
              AllOf(HasSubstr("--prefill-step-size"), Not(HasSubstr("-ngl"))));
  const Explanation with_load =
      explained(log, "qwen3.6-35b-a3b --weights mlx-4bit --gpu m3-max-48gb");
  EXPECT_THAT(with_load.failure->advice, ::testing::StartsWith("--prefill-step-size"));
}

}  // namespace mlx_engine_test
}  // namespace kvgauge::mlx_lm
