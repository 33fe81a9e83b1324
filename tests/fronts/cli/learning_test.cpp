// What someone who is learning the method asks: a model by hand, exact bytes, and kinds of cache.

#include <fmt/core.h>

#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"

namespace kvgauge {
namespace cli_learning_test {

using ::testing::ContainsRegex;
using ::testing::Not;
using ::testing::StartsWith;

constexpr const char* kMixedLayers =
    "size --layers 48 --sliding-layers 40 --window 1024 --kv-heads 8 --head-dim 256";

TEST(ByHand, MixesFullAndSlidingLayersAndShowsBothProducts) {
  const std::string line = fmt::format("{} --context 32k", kMixedLayers);
  // 2 x 8 heads x 256 x 2 bytes x (8 layers x 32,768 + 40 layers x 1,024), as in Gemma 3 12B.
  EXPECT_EQ(json_from(line)["cache"]["kv_bytes"].integer(), 2'483'027'968);
  EXPECT_EQ(json_from("size gemma-3-12b --context 32k")["cache"]["kv_bytes"].integer(),
            2'483'027'968);
  const std::string text = run_line(line).output;
  EXPECT_THAT(text, HasSubstr("= 8 layers x 2 x 8 KV heads x 256 x 2 bytes x 32,768 positions"));
  EXPECT_THAT(text, HasSubstr("= 40 layers x 2 x 8 KV heads x 256 x 2 bytes x 1,024 positions"));
}

TEST(ByHand, KeepsItsWindowsOnAnEngineAndSaysSo) {
  for (const char* engine : {"llama.cpp", "mlx", "transformers"}) {
    const std::string options = fmt::format("--context 32k --engine {}", engine);
    const std::string line = fmt::format("{} {}", kMixedLayers, options);
    EXPECT_EQ(json_from(line)["cache"]["kv_bytes"],
              json_from("size gemma-3-12b " + options)["cache"]["kv_bytes"]);
    EXPECT_THAT(run_line(line).messages, HasSubstr("name the model to be sure"));
  }
}

TEST(ByHand, GivesEveryLayerAWindowThatStandsAlone) {
  EXPECT_EQ(
      json_from(
          "size --layers 2 --kv-heads 1 --head-dim 4 --window 10 --context 99")["cache"]["kv_bytes"]
          .integer(),
      2 * 2 * 4 * 2 * 10);
}

TEST(ByHand, RefusesWindowsThatDescribeNoModel) {
  const auto refusal = [](const char* options) {
    return run_line(fmt::format("size --kv-heads 1 --context 9 {}", options)).messages;
  };
  EXPECT_THAT(refusal("--layers 2 --head-dim 4 --sliding-layers 1"), HasSubstr("add --window"));
  EXPECT_THAT(refusal("--layers 2 --head-dim 4 --sliding-layers 3 --window 4"),
              HasSubstr("from 0 to 2"));
  EXPECT_THAT(refusal("--layers 2 --head-dim 4 --window 0"), HasSubstr("--window 0"));
  EXPECT_THAT(refusal("qwen3-8b --window 4"), HasSubstr("not both"));
}

TEST(ByHand, IsKeptByASheet) {
  const ScratchFolder folder;
  const std::string sheet = folder.write("hand.toml", "");
  run_line(fmt::format("{} --context 32k --save {}", kMixedLayers, sheet));
  EXPECT_EQ(json_from("size " + sheet)["cache"]["kv_bytes"].integer(), 2'483'027'968);
}

TEST(ExactBytes, TellApartRowsThatRoundAlike) {
  // 131,072 bytes a position.
  const std::string line = "size llama-3.1-8b --context 8192,8193";
  EXPECT_THAT(run_line(line).output,
              ContainsRegex("1.00 GiB +1,073,741,824 .*\n.*1.00 GiB +1,073,872,896"));
  EXPECT_THAT(run_line(line + " --markdown").output, HasSubstr("| 1.00 GiB | 1,073,872,896 |"));
  EXPECT_THAT(run_line("size llama-3.1-8b --context 8k --engine all").output,
              ContainsRegex("the formula +bf16 +1.00 GiB +1,073,741,824"));
}

constexpr const char* kLoadOfCaches = "size llama-3.1-8b --gpu rtx4090 --input 2k --output 512";

TEST(CacheKinds, StandSideBySideAsEachIsSizedAlone) {
  const Json table =
      json_from(fmt::format("{} --context 8k --kv-dtype int2 --cache all", kLoadOfCaches));
  const std::vector<std::string> alone = {"dynamic", "static --context 8k",
                                          "quantized --kv-dtype int2", "offloaded"};
  ASSERT_EQ(table["rows"].array()->size(), alone.size());
  for (std::size_t i = 0; i < alone.size(); ++i) {
    const Json one =
        json_from(fmt::format("{} --engine transformers --cache {}", kLoadOfCaches, alone[i]));
    for (const char* key : {"cache", "devices", "host", "verdict", "call"}) {
      EXPECT_EQ(table["rows"].array()->at(i)[key], one[key]) << alone[i] << ": " << key;
    }
  }
}

TEST(CacheKinds, ShowWhereEachIsHeldAndHowToRunIt) {
  const std::string text =
      run_line(fmt::format("{} --context 8k --cache all", kLoadOfCaches)).output;
  EXPECT_THAT(text, ContainsRegex("static +bf16 +1.00 GiB +1,073,741,824 +1.00 GiB +0 B .* fits"));
  EXPECT_THAT(text, ContainsRegex("offloaded .* fits with offload"));
  EXPECT_THAT(text, HasSubstr("model.generate(**inputs, max_new_tokens=512, "
                              "cache_implementation=\"static\", max_cache_len=8192)"));
}

TEST(CacheKinds, SayWhyOneHasNoRowAndRefuseAnUnknownOne) {
  const cli::Outcome outcome =
      run_line("size qwen3-0.6b --gpu m3-max-128gb --context 1k --cache all");
  EXPECT_EQ(outcome.status, cli::kAnswered);
  EXPECT_THAT(outcome.output, HasSubstr("The offloaded cache cannot be sized"));
  EXPECT_THAT(run_line("size qwen3-0.6b --context 1k --cache static,paged").messages,
              HasSubstr("--cache paged: no such kind"));
}

TEST(ShellOption, ReachesEveryCommandAndIsReadBack) {
  const std::string question =
      "size qwen3-8b --gpu rtx3060 --context 32k --engine ollama --set num_batch=256";
  const Json posix = json_from(question);
  const Json answer = json_from(question + " --shell powershell");
  const std::string line = *answer["command"].string();
  EXPECT_THAT(line, StartsWith("$env:OLLAMA_CONTEXT_LENGTH = '32768'; "));
  EXPECT_THAT(run_line(question + " --shell powershell").output, HasSubstr(line));
  const cli::Outcome again =
      cli::run({"size", "qwen3-8b", "--gpu", "rtx3060", "--context", "32k", "--json", "--", line});
  EXPECT_EQ(Json::parse(again.output, again.messages)["devices"], posix["devices"]);
  EXPECT_THAT(run_line(question + " --shell cmd").messages, HasSubstr("posix or powershell"));
}

TEST(MeantWeights, AreThoseThatTheEnginesUsersGet) {
  const auto format = [](const std::string& question) {
    return *json_from("size --gpu rtx4090 --context 4k " + question)["weights"]["format"].string();
  };
  EXPECT_EQ(format("qwen3-8b --engine ollama"), "Q4_K_M");
  EXPECT_EQ(format("qwen3-8b --engine lmstudio"), "Q4_K_M");
  EXPECT_EQ(format("qwen3-8b --engine ollama --weights bf16"), "BF16");
  EXPECT_EQ(format("qwen3-8b --engine llama.cpp"), "BF16");
  EXPECT_EQ(format("qwen3-8b -- ollama run qwen3:8b-q8_0"), "Q8_0");
  EXPECT_THAT(format("qwen3-8b -- ollama run qwen3:8b-fp16"), HasSubstr("F16"));
  EXPECT_EQ(format("-- lms load qwen3-8b@q6_k -c 4096"), "Q6_K");
  EXPECT_THAT(format("gpt-oss-20b --engine ollama"), HasSubstr("MXFP4"));
}

TEST(MeantWeights, AreThoseOfTheCommandThatAModelStandsIn) {
  for (const char* model : {"-hf unsloth/Qwen3-8B-GGUF:Q4_K_M", "-m /srv/Qwen3-8B-Q4_K_M.gguf"}) {
    const Json answer = json_from(fmt::format("size qwen3-8b -- llama-server {} -c 8192", model));
    EXPECT_EQ(answer["weights"]["format"], Json("Q4_K_M"));
    EXPECT_THAT(*answer["command"].string(), HasSubstr(model));
  }
}

TEST(NextStep, IsOneThatWorks) {
  const ScratchFolder folder;
  const std::string sheet = folder.write("s.toml", "");
  const std::string question = "size qwen3-8b --gpu rtx4090 --context 4k --engine ";
  const std::vector<std::string> lines = {question + "vllm --save " + sheet, "size " + sheet};
  for (const std::string& line : lines) {
    EXPECT_THAT(run_line(line).output, HasSubstr("To test it: kvgauge verify"));
  }
  EXPECT_THAT(run_line("size --context 2k " + sheet).output, HasSubstr("Add --save"));
  const std::string studio = run_line(question + "lmstudio").output;
  EXPECT_THAT(studio, HasSubstr("--url http://127.0.0.1:1234"));
  EXPECT_THAT(studio, Not(HasSubstr("--launch")));
}

TEST(NextStep, HasALineForEachNode) {
  const std::string text =
      run_line("size llama-3.1-405b --gpu h100:16 --engine vllm --context 8k").output;
  EXPECT_THAT(text,
              ContainsRegex("Run +vllm serve .* --node-rank 0\n +vllm serve .* --node-rank 1"));
}

TEST(NextStep, NamesTheContainersCards) {
  const Json answer = json_from(
      "size qwen3-32b --gpu h100:2 -- docker run --gpus 1 vllm/vllm-openai --model Qwen/Qwen3-32B "
      "-tp 2");
  EXPECT_THAT(*answer["fixes"].array()->at(0)["summary"].string(),
              StartsWith("docker run --gpus 2"));
}

TEST(Labels, CallNoLargeSpillClose) {
  const std::string question =
      "size qwen3-32b --engine transformers --gpu rtx5090 --context 8k --set "
      "prefill_chunk_size=4096";
  ASSERT_EQ(json_from(question)["close"], Json(true));
  const std::string text = run_line(question).output;
  EXPECT_THAT(text, StartsWith("SPILLS, with 37 layers on the CPU"));
  EXPECT_THAT(text, HasSubstr("could still run out"));
}

TEST(Labels, GiveAPickTheFormatOfItsExperts) {
  EXPECT_THAT(run_line("fit --gpu rtx4060-ti-16gb --engine llama.cpp --weights Q8_0 --all").output,
              ContainsRegex("gpt-oss-20b +MXFP4"));
}

}  // namespace cli_learning_test
}  // namespace kvgauge
