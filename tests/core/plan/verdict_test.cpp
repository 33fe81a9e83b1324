// A verdict covers all the memory, and only what can run gets one.

#include <fmt/core.h>

#include "kvgauge/kvgauge.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"

namespace kvgauge {
namespace plan_verdict_test {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Not;

constexpr std::string_view kOverlappingServer =
    "-- vllm serve Qwen/Qwen3-32B --quantization fp8 --max-model-len 9216 --enable-dbo";

Answer sized(std::string_view options) { return size(question_from(options)); }

cli::ExitStatus status_of(std::string_view options) {
  return run_line(fmt::format("size {}", options)).status;
}

std::string why_refused(std::string_view options) {
  const cli::Outcome outcome = run_line(fmt::format("size {}", options));
  return outcome.status == cli::kRefused ? outcome.messages : "(answered)";
}

TEST(CannotTell, NamesWhatWasNotCountedWhenTheRestWouldFit) {
  const std::string line = fmt::format("size --gpu l40s {}", kOverlappingServer);
  const cli::Outcome outcome = run_line(line);
  EXPECT_EQ(outcome.status, 4);
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("CANNOT TELL"), HasSubstr("leave out --enable-dbo")));

  const Json json = Json::parse(
      run_line(fmt::format("size --json --gpu l40s {}", kOverlappingServer)).output, "the answer");
  EXPECT_TRUE(json["fits"].is_null());
  EXPECT_TRUE(json["starts"].is_null());
  EXPECT_EQ(json["verdict"], Json("CANNOT TELL"));
  EXPECT_EQ(json["uncounted"], Json(Json::Array{Json("--enable-dbo")}));
}

TEST(CannotTell, StaysANoWhenTheRestDoesNotFit) {
  EXPECT_EQ(status_of(fmt::format("--gpu rtx4090 {}", kOverlappingServer)), cli::kAnsweredNo);
}

TEST(CannotTell, HoldsForEveryEngine) {
  for (const char* options : {
           "--ram 64GiB -- vllm serve qwen3-8b --kv-offloading-size 200 --kv-offloading-backend "
           "lmcache",
           "-- VLLM_MLA_DISABLE=1 vllm serve qwen3-8b",
           "-- sglang serve qwen3-8b --enable-lora",
           "--ram 64GiB -- sglang serve qwen3-8b --enable-lmcache",
           "--weights Q4_K_M -- llama-server -m qwen3-30b-a3b -c 4096 --rpc 127.0.0.1:50052",
           "qwen3-8b --weights Q4_K_M -- LLAMA_ARG_SWA_FULL=1 ollama serve",
           "--layers 4 --kv-heads 2 --head-dim 64 --context 4k --engine transformers",
       }) {
    EXPECT_EQ(status_of(fmt::format("--gpu h100 {}", options)), cli::kCannotTell) << options;
  }
}

TEST(CannotTell, IsNotTheAnswerToAnOrdinaryCommand) {
  for (const char* options : {
           "-- vllm serve qwen3-8b --kv-offloading-size 200 --kv-offloading-backend lmcache",
           "--ram 64GiB -- vllm serve qwen3-8b --kv-offloading-size 0 --runner generate -pcp 1",
           "-- vllm serve qwen3-8b --disable-lora --moe-backend triton --enable-auto-tool-choice",
           "-- sglang serve qwen3-8b --enable-lmcache --disable-custom-all-reduce",
           "-- llama-server -m qwen3-8b -c 4096 --moe-cache-mib 0 --jinja -bs",
           "qwen3-8b --weights Q4_K_M -- OLLAMA_VULKAN=1 ollama serve",
       }) {
    EXPECT_EQ(status_of(fmt::format("--gpu h100 {}", options)), cli::kAnswered) << options;
  }
}

TEST(CannotTell, IsTheAnswerOfATableInWhichNoRowFits) {
  const cli::Outcome table = run_line(
      fmt::format("size --gpu l40s --context 4k --sequences 1,200 {}", kOverlappingServer));
  EXPECT_EQ(table.status, cli::kCannotTell);
  EXPECT_THAT(table.output, AllOf(HasSubstr("cannot tell"), HasSubstr("does not fit"),
                                  HasSubstr("--enable-dbo")));
  EXPECT_EQ(status_of("--layers 4 --kv-heads 2 --head-dim 64 --context 4k --gpu h100 --engine all"),
            cli::kCannotTell);
}

TEST(CannotTell, ReachesReplaysAndReports) {
  const ScratchFolder folder;
  const std::string trace = folder.write("trace.csv", "time,input,output\n0,100,10\n1,200,10\n");
  const std::string sheet = (folder.path() / "sheet.toml").string();
  for (const std::string& line : {
           fmt::format("replay --trace {} --gpu l40s {}", trace, kOverlappingServer),
           fmt::format("fit --trace {} --gpu l40s {}", trace, kOverlappingServer),
           fmt::format("size --input 900 --output 90 --save {} --gpu l40s {}", sheet,
                       kOverlappingServer),
           fmt::format("report {}", sheet),
       }) {
    const cli::Outcome outcome = run_line(line);
    EXPECT_EQ(outcome.status, cli::kCannotTell) << line << outcome.messages;
    EXPECT_THAT(outcome.output, AllOf(HasSubstr("CANNOT TELL"), HasSubstr("leave out"))) << line;
  }
  EXPECT_THAT(run_line(fmt::format("verify {} --dry-run", sheet)).messages,
              HasSubstr("leave out --enable-dbo"));
}

TEST(UnknownFlags, AreRefusedAsTheEngineRefusesThem) {
  const std::pair<const char*, const char*> cases[] = {
      {"-- vllm serve qwen3-8b --max-modl-len 4096", "did you mean --max-model-len"},
      {"-- vllm serve qwen3-8b --max-num 4", "several flags that begin so"},
      {"-- vllm serve qwen3-8b --enforce-eager=true", "takes no value"},
      {"-- vllm serve qwen3-8b --enforce-eager true", "neither the model nor"},
      {"--engine vllm@0.35 -- vllm serve qwen3-8b --swap-space 4", "does not have this flag"},
      {"--engine sglang@1.0.1 -- sglang serve qwen3-8b --show-time-cost", "does not have"},
      {"-- sglang serve qwen3-8b --tp_size 1", "did you mean --tp-size"},
      {"-- llama-server -m qwen3-8b --ctx-size=512", "write --ctx-size 512"},
      {"-- llama-server -m qwen3-8b --ctx-sise 512", "did you mean --ctx-size"},
      {"-- llama-server -m qwen3-8b -c 512 99", "no argument without a flag"},
      {"--engine llama.cpp@b5649 -- llama-server -m qwen3-8b -ncmoe 4", "b5649 does not have"},
      {"-- ollama run qwen3-8b --num-ctx 512", "does not have this flag"},
      {"-- 'ollama serve & ollama run qwen3-8b --num-ctx 512'", "does not have this flag"},
  };
  for (const auto& [options, words] : cases) EXPECT_THAT(why_refused(options), HasSubstr(words));
  EXPECT_THAT(why_refused("-- llama-server -m qwen3-8b --api-key=hunter2"),
              AllOf(HasSubstr("--api-key"), Not(HasSubstr("hunter2"))));
}

TEST(UnknownFlags, CannotBeToldInAReleaseWhoseFlagsAreNotAllKnown) {
  for (const char* options : {
           "--engine vllm@0.99 -- vllm serve qwen3-8b --brand-new 4",
           "--engine vllm@0.19 -- vllm serve qwen3-8b --brand-new 4",
           "--engine sglang@9.0 -- sglang serve qwen3-8b --brand-new 4",
           "--engine llama.cpp@b99999 -- llama-server -m qwen3-8b -c 512 --brand-new 4",
       }) {
    EXPECT_THAT(sized(fmt::format("--gpu h100 {}", options)).verdict.uncounted,
                ElementsAre("--brand-new"));
    EXPECT_EQ(status_of(fmt::format("--gpu h100 {}", options)), cli::kCannotTell);
  }
}

TEST(UnknownFlags, OneOfAnotherReleaseIsAcceptedUntilAReleaseIsNamed) {
  const Answer answer = sized("--gpu h100 -- vllm serve qwen3-8b --swap-space 4");
  EXPECT_EQ(answer.verdict.fits, true);
  EXPECT_THAT(note_in(answer.notes, "older-release-assumed"), HasSubstr("rejects --swap-space"));
  EXPECT_EQ(answer.engine.release, "0.17.1");
}

TEST(UnknownFlags, AFalseEntryInAConfigFileIsNoFlag) {
  const ScratchFolder folder;
  const std::string file = folder.write("vllm.yaml", "headless: false\nenable-lora: false\n");
  EXPECT_EQ(status_of(fmt::format(
                "--gpu h100 --engine vllm@0.35 -- vllm serve qwen3-8b --config {}", file)),
            cli::kAnswered);
}

TEST(UnknownFlags, TheCommandOfALogRanAndIsNotRefused) {
  const ScratchFolder folder;
  const std::string log =
      folder.write("start.log",
                   "build_info: b9222-abcdef0\n"
                   "llama_context: n_ctx         = 512\n"
                   "llama_kv_cache:        CPU KV buffer size =    72.00 MiB\n");
  const Explanation explanation =
      explain(log, question_from("qwen3-8b --ram 64GiB -- llama-server -c 512 --of-a-fork"));
  ASSERT_TRUE(explanation.answer);
  EXPECT_TRUE(explanation.answer->verdict.cannot_tell);
  EXPECT_THAT(render(explanation), HasSubstr("leave out --of-a-fork"));
}

// These two ask for Q5_0, of which no copy is listed, so that no repository replaces the flags.
TEST(Projector, IsCountedWhereLlamaCppWouldLoadIt) {
  const auto with = [](std::string_view flags) {
    return sized(
        fmt::format("qwen3.6-27b --weights Q5_0 --gpu h100 -- llama-server -c 4096 {}", flags));
  };
  const Answer text = with("-m model.gguf");
  EXPECT_THAT(note_in(text.notes, "projector-not-loaded"), HasSubstr("--mmproj"));
  for (const char* flags :
       {"-hf org/Qwen3.6-27B-GGUF:Q5_0", "-m model.gguf --mmproj '<its projector>'"}) {
    const Answer images = with(flags);
    // A public log of llama-server shows 887.99 MiB for this model's 16-bit projector.
    const Bytes more = images.lines.weights.bytes - text.lines.weights.bytes;
    EXPECT_NEAR(static_cast<double>(more.count) / (1 << 20), 887.99, 9) << flags;
    EXPECT_GT(images.devices[0].lines.scratch.bytes, text.devices[0].lines.scratch.bytes);
  }
  EXPECT_EQ(with("-hf org/Qwen3.6-27B-GGUF:Q5_0 --no-mmproj").lines.weights.bytes,
            text.lines.weights.bytes);
}

TEST(Projector, DoesNotComeWithARepositoryThatTheCommandDidNotName) {
  const auto weights = [](std::string_view flags) {
    return sized(fmt::format("gemma-3-12b --weights Q4_K_M -- llama-server -c 4096 {}", flags))
        .lines.weights.bytes;
  };
  EXPECT_EQ(weights(""), weights("-m model.gguf"));
  EXPECT_LT(weights(""), weights("-hf org/gemma-GGUF:Q4_K_M"));
}

TEST(Projector, OllamaLoadsTheTowerWithTheModel) {
  const auto weights_on = [](std::string_view engine) {
    return sized(fmt::format("gemma-3-12b --weights Q5_0 --context 4k --gpu h100 --engine {}",
                             engine))
        .lines.weights.bytes;
  };
  for (const char* engine : {"ollama", "ollama@0.24"}) {
    // Gemma 3's tower has 421 million parameters, of 2 bytes each.
    const Bytes tower = weights_on(engine) - weights_on("llama.cpp");
    EXPECT_NEAR(static_cast<double>(tower.count), 2 * 421e6, 20e6) << engine;
  }
}

TEST(WeightFormats, OneThatTheEngineCannotLoadIsRefused) {
  EXPECT_THAT(why_refused("qwen3.6-27b --weights mlx-4bit --gpu p40"),
              HasSubstr("llama.cpp cannot load mlx-4bit"));
  const std::pair<const char*, const char*> cases[] = {
      {"llama.cpp", "awq"}, {"llama.cpp", "fp8"}, {"llama.cpp", "mxfp4"},
      {"ollama", "nvfp4"},  {"llama.cpp", "mlx"}, {"vllm", "mlx-8bit"},
      {"vllm", "Q4_K_M"},   {"sglang", "mlx"},    {"transformers", "mlx"}};
  for (const auto& [engine, format] : cases) {
    EXPECT_THAT(
        why_refused(fmt::format("qwen3-8b --context 4k --engine {} --weights {}", engine, format)),
        HasSubstr("cannot load"))
        << engine << " " << format;
  }
  EXPECT_EQ(status_of("gpt-oss-20b --context 4k --engine llama.cpp --weights mxfp4"), 0);
  EXPECT_EQ(status_of("qwen3-8b --context 4k --engine formula --weights mlx"), 0);
}

TEST(WeightFormats, AConversionToSixteenBitsIsSaid) {
  EXPECT_THAT(
      note_in(sized("deepseek-v3 --context 4k --engine llama.cpp").notes, "converted-weights"),
      HasSubstr("fp8"));
}

TEST(Machines, CardsThatAreNotOneMachineAreRefused) {
  const auto on = [](std::string_view cards, std::string_view engine) {
    return why_refused(fmt::format("qwen3-8b --context 4k --gpu {} --engine {}", cards, engine));
  };
  for (const char* engine : {"vllm", "sglang", "transformers"}) {
    EXPECT_THAT(on("rtx3090,rx7900xtx", engine), HasSubstr("one maker at a time"));
  }
  for (const char* engine : {"llama.cpp", "ollama", "vllm"}) {
    EXPECT_THAT(on("m4-max-36gb:2", engine), HasSubstr("not one machine"));
    EXPECT_THAT(on("rtx4090,m4-max-36gb", engine), HasSubstr("not one machine"));
  }
  EXPECT_THAT(on("gb10:2", "llama.cpp"), HasSubstr("a machine of its own"));
  EXPECT_EQ(on("gb10:2", "vllm"), "(answered)");
  EXPECT_EQ(on("rtx3090,rx7900xtx", "llama.cpp"), "(answered)");
}

TEST(Shortage, HalfAModelOnTheCpuIsNotClose) {
  const Verdict verdict =
      sized("qwen3-32b --engine transformers --context 8k --gpu rtx5090").verdict;
  EXPECT_EQ(verdict.fits, false);
  EXPECT_FALSE(verdict.close);
  EXPECT_THAT(verdict.reason, HasSubstr("GiB of weights are on the CPU"));
}

TEST(Shortage, OfUnifiedMemoryIsShownForTheWholeMachine) {
  const std::string options = "qwen3.6-27b --engine ollama --gpu m4-max-36gb --weights bf16";
  const Answer answer = sized(options);
  const std::string needed = readable(answer.host.usable.value().bytes - answer.host.free.value());
  EXPECT_THAT(answer.verdict.reason, AllOf(HasSubstr("layers on the CPU"), HasSubstr(needed)));
  const std::string text = run_line("size " + options).output;
  EXPECT_LT(text.find(needed + " of 36.00 GiB"), text.find("  weights"));
  EXPECT_THAT(text, HasSubstr(readable(answer.host.lines.weights.bytes)));
}

TEST(Shortage, TheLinesShowItWithTheEnginesMargin) {
  const cli::Outcome outcome = run_line("size qwen3-8b --gpu l4");
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("DOES NOT FIT"), HasSubstr("the engine keeps"),
                                    HasSubstr("over by")));
  for (const char* options : {
           "qwen3-8b --gpu l4",
           "--gpu rtx4090 -- vllm serve qwen3-8b --gpu-memory-utilization 0.7 --max-model-len 8k",
           "--gpu rtx4090 -- sglang serve qwen3-8b --mem-fraction-static 0.6",
       }) {
    const Answer answer = sized(options);
    EXPECT_EQ(answer.verdict.fits, false) << options;
    EXPECT_LT(answer.devices[0].free, Bytes{}) << options;
  }
}

TEST(Shortage, TheLinesShowWhatALoadLacksOfAPoolThatStarts) {
  for (const char* engine : {"vllm", "sglang"}) {
    const std::string options =
        fmt::format("qwen3-8b --context 4k --gpu rtx4090 --engine {} --sequences", engine);
    const Answer answer = sized(options + " 32");
    ASSERT_EQ(answer.verdict.starts, true) << engine;
    // 32 sequences x 4,096 positions x 144 KiB, and the blocks that are never handed out.
    const Bytes needed = answer.devices[0].lines.kv.bytes + answer.devices[0].load_lacks;
    EXPECT_NEAR(static_cast<double>(needed.count) / (1 << 30), 18, 0.02) << engine;
    EXPECT_THAT(render(answer), HasSubstr("load lacks"));
    EXPECT_EQ(sized(options + " 1").devices[0].load_lacks, Bytes{}) << engine;
  }
}

TEST(Shortage, TheMarginIsWhatTheEngineWasToldToKeepAndTheLinesAddUp) {
  const auto card_under = [](std::string_view options) {
    Budget card = sized(fmt::format("--gpu 24GiB {}", options)).devices.at(0);
    EXPECT_EQ(card.total.bytes + card.in_use + card.reserved + *card.free, card.usable->bytes);
    EXPECT_GE(card.free, Bytes{}) << options;
    return card;
  };
  // Half of the card is outside the budget, and only the driver's context stands in it.
  const Budget vllm = card_under("-- vllm serve qwen3-0.6b --gpu-memory-utilization 0.5");
  EXPECT_GT(vllm.reserved, 11 * kGiB);
  EXPECT_LT(vllm.free, 16 * kMiB);
  const Budget sglang = card_under("-- sglang serve qwen3-0.6b --mem-fraction-static 0.5");
  EXPECT_GT(sglang.reserved, 8 * kGiB);
  EXPECT_LT(sglang.free, 16 * kMiB);
  EXPECT_EQ(card_under("-- llama-server -m qwen3-32b -c 4096 --fit-target 3072").reserved,
            3 * kGiB);
  EXPECT_EQ(card_under("-- llama-server -m qwen3-0.6b -c 4096 -ngl 99").reserved, Bytes{});
  EXPECT_EQ(
      card_under("qwen3-32b --engine ollama@0.24 -- OLLAMA_GPU_OVERHEAD=2147483648 ollama serve")
          .reserved,
      2 * kGiB);
}

}  // namespace plan_verdict_test
}  // namespace kvgauge
