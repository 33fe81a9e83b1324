// The command in an answer starts the model, in the format, that was sized.

#include <fmt/core.h>

#include "engines/command.h"
#include "kvgauge/kvgauge.h"
#include "kvgauge/sheet.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/mock_sites.h"
#include "support/program.h"
#include "support/tiny_model.h"

namespace kvgauge {
namespace plan_printed_command_test {

using ::testing::Not;
using ::testing::StartsWith;

std::string text_of(const std::vector<std::string>& words) {
  return shell_text(command_from(words));
}

std::string command_of(std::string_view options) {
  return text_of(size(question_from(options)).command);
}

constexpr std::string_view kLoad = "--gpu l40s --context 9216 --sequences 2";

TEST(PrintedCommand, HasVllmQuantiseASixteenBitCheckpointToFp8) {
  EXPECT_EQ(command_of(fmt::format("qwen3-32b --weights fp8 {}", kLoad)),
            "vllm serve Qwen/Qwen3-32B --quantization fp8 --max-model-len 9216 --max-num-seqs 2");
}

TEST(PrintedCommand, HasAPlaceholderWhereLoadingWouldNotGiveTheSizedBytes) {
  EXPECT_THAT(command_of(fmt::format("qwen2.5-32b --weights awq {}", kLoad)),
              StartsWith("vllm serve '<an awq checkpoint of Qwen/Qwen2.5-32B>' --max-model-len"));
  // Both would first put all 61 GiB of bf16 on the card.
  for (const char* engine : {"sglang", "vllm@0.11"}) {
    const std::string command =
        command_of(fmt::format("qwen2.5-32b --weights fp8 --engine {} {}", engine, kLoad));
    EXPECT_THAT(command, HasSubstr(" '<an fp8 checkpoint of Qwen/Qwen2.5-32B>' "));
    EXPECT_THAT(command, Not(HasSubstr("--quantization")));
  }
}

TEST(PrintedCommand, NamesAPublishedCopyInTheFormatThatWasSized) {
  const auto command = [](std::string_view options) {
    return command_of(fmt::format("{} {}", options, kLoad));
  };
  EXPECT_THAT(command("qwen3-32b --weights awq"), StartsWith("vllm serve Qwen/Qwen3-32B-AWQ --"));
  EXPECT_THAT(command("qwen3-32b --weights fp8 --engine sglang"),
              HasSubstr("--model-path Qwen/Qwen3-32B-FP8 --"));
  EXPECT_THAT(command("qwen3-8b --weights q4_k_m"),
              StartsWith("llama-server -hf unsloth/Qwen3-8B-GGUF:Q4_K_M -c"));
  EXPECT_THAT(command("qwen3-8b --weights Q8_0 --engine ollama"),
              HasSubstr("ollama run qwen3:8b-q8_0"));
  // The library has no such tag.
  EXPECT_THAT(command("qwen3-8b --weights Q6_K --engine ollama"),
              HasSubstr("ollama run hf.co/unsloth/Qwen3-8B-GGUF:Q6_K"));
}

TEST(PrintedCommand, NamesNoCopyOfAnotherModelOrThatTheEngineCannotPull) {
  for (const char* options :
       {"meta-llama/Llama-3.1-8B --weights Q4_K_M", "qwen3-8b --kv-heads 4 --weights Q4_K_M",
        "qwen3-coder-next --weights Q6_K --engine ollama",
        "qwen3.5-9b --weights Q6_K --engine ollama"}) {
    EXPECT_THAT(command_of(fmt::format("{} {}", options, kLoad)), HasSubstr(" GGUF of "));
  }
  EXPECT_THAT(command_of("qwen3.5-9b --weights Q4_K_M -- llama-server --spec-type draft-mtp"),
              HasSubstr(" GGUF of "));
}

TEST(PrintedCommand, CountsTheProjectorThatComesWithARepository) {
  const auto weights = [](std::string_view command) {
    const std::string line = fmt::format("qwen3.5-9b --weights Q4_K_M --gpu l4 {}", command);
    return size(question_from(line)).lines.weights.bytes;
  };
  // The repository's mmproj-F16.gguf has 0.9 GB.
  const Bytes projector = weights("--context 4k") - weights("-- llama-server -m any.gguf -c 4096");
  EXPECT_NEAR(static_cast<double>(projector.count), 0.9e9, 0.05e9);
}

TEST(PrintedCommand, ThatNamesACopySaysOfflineThatItsFilesWereNotRead) {
  for (const char* command :
       {"llama-server -hf unsloth/Qwen3-8B-GGUF:Q4_K_M", "vllm serve Qwen/Qwen3-8B-AWQ"}) {
    const Answer answer = size(question_from(fmt::format("--gpu l40s -- {}", command)));
    EXPECT_EQ(text_of(answer.command), command);
    EXPECT_EQ(answer.lines.weights.evidence, Evidence::Estimated);
    EXPECT_EQ(std::ranges::count(answer.notes, "copy-built-in", &Note::code), 1);
  }
}

TEST(PrintedCommand, ThatHasSglangQuantiseMustHoldTheSixteenBitWeightsFirst) {
  const std::string command = "sglang serve --model-path qwen3-32b --quantization fp8";
  const Verdict small = size(question_from(fmt::format("{} -- {}", kLoad, command))).verdict;
  EXPECT_EQ(small.starts, false);
  EXPECT_THAT(small.reason, HasSubstr("first loads 61.02 GiB"));
  EXPECT_EQ(size(question_from("--gpu h100 -- " + command)).verdict.starts, true);
}

TEST(PrintedCommand, KeepsTheCheckpointWhenItHasTheFormatAlready) {
  EXPECT_THAT(command_of("qwen3-8b --weights bf16 --gpu l40s --context 4k"),
              StartsWith("vllm serve Qwen/Qwen3-8B --max-model-len"));
}

TEST(PrintedCommand, IsRefusedWhileItHasItsPlaceholder) {
  const std::string command = command_of("qwen2.5-3b --weights Q4_K_M --gpu l4 --context 4k");
  EXPECT_THAT(refusal_of([&] { size(question_from("--gpu l4 -- " + command)); }),
              HasSubstr("<a Q4_K_M GGUF of Qwen/Qwen2.5-3B> is a placeholder"));
}

TEST(PrintedCommand, GivesLlamaCppNoNameThatLoadsNothing) {
  const ScratchFolder folder;
  const std::string config = folder.write("tiny.json", kTinyConfig);
  EXPECT_EQ(command_of("-- llama-server -m qwen3.5-9b -c 4096"),
            "llama-server -c 4096 --no-mmproj -hf unsloth/Qwen3.5-9B-GGUF:BF16");
  EXPECT_EQ(command_of("--weights Q8_0 -- llama-server -m Qwen/Qwen2.5-3B -c 4096"),
            "llama-server -m '<a Q8_0 GGUF of Qwen/Qwen2.5-3B>' -c 4096");
  EXPECT_EQ(command_of(fmt::format("-- llama-server -m {} -c 256", config)),
            "llama-server -m '<a BF16 GGUF of tiny>' -c 256");
}

TEST(PrintedCommand, NamesTheFileThatWasChosenFromAFolder) {
  const ScratchFolder folder;
  folder.write("tiny-F16.gguf", tiny_gguf());
  const std::string small = folder.write("tiny-Q8_0.gguf", tiny_gguf("q8_0"));
  EXPECT_THAT(command_of(fmt::format("{}:Q8_0 --engine llama.cpp", folder.path().string())),
              StartsWith("llama-server -m " + small));
}

TEST(PrintedCommand, FetchesAGgufFromTheHubAsLlamaCppDoes) {
  MockSites sites;
  sites.hub_files = {{"tiny-Q8_0.gguf", tiny_gguf("q8_0")}};
  EXPECT_EQ(command_of("-- llama-server -m org/name:Q8_0"), "llama-server -hf org/name:Q8_0");
  EXPECT_EQ(command_of("https://huggingface.co/org/name/blob/main/tiny-Q8_0.gguf -- llama-server"),
            "llama-server -hf org/name -hff tiny-Q8_0.gguf");
  EXPECT_EQ(
      command_of(fmt::format("org/name@{} -- llama-server", MockSites::kCommit)),
      fmt::format("llama-server -mu https://huggingface.co/org/name/resolve/{}/tiny-Q8_0.gguf",
                  MockSites::kCommit));
}

TEST(PrintedCommand, GivesAServerTheFolderOfACheckpointAndNeverAConfigAlone) {
  const ScratchFolder folder;
  const std::string config = folder.write("config.json", kTinyConfig);
  EXPECT_THAT(command_of(config + " --engine vllm --context 256"),
              StartsWith("vllm serve '<a bf16 checkpoint of "));
  const std::string weights =
      folder.write("model.safetensors", safetensors_bytes({kTinyEmbedding, kTinyQuery}));
  EXPECT_THAT(command_of(weights + " --engine vllm --context 256"),
              StartsWith(fmt::format("vllm serve {} --max", folder.path().string())));
}

TEST(PrintedCommand, StartsTheModelThatReplacedItsOwn) {
  EXPECT_EQ(command_of("llama-3.1-8b -- vllm serve Qwen/Qwen3-32B --revision v2 --port 9000"),
            "vllm serve meta-llama/Llama-3.1-8B-Instruct --port 9000");
  EXPECT_EQ(command_of("qwen3-8b -- python -m sglang.launch_server --model-path Qwen/Qwen3-32B"),
            "python -m sglang.launch_server --model-path Qwen/Qwen3-8B");
  EXPECT_EQ(command_of("qwen3-8b --weights Q4_K_M -- llama-server -hf org/other-GGUF:Q4_K_M"),
            "llama-server -hf unsloth/Qwen3-8B-GGUF:Q4_K_M");
  EXPECT_EQ(command_of("qwen3-8b -- vllm serve --port 9000"),
            "vllm serve Qwen/Qwen3-8B --port 9000");
}

TEST(PrintedCommand, KeepsANameThatAgreesWithTheModelAndItsFormat) {
  for (const char* command : {"llama-server -m /models/Qwen3-8B-Q4_K_M.gguf",
                              "llama-server -hf unsloth/Qwen3-8B-GGUF:Q4_K_M"}) {
    EXPECT_EQ(command_of(fmt::format("qwen3-8b --weights Q4_K_M -- {}", command)), command);
    EXPECT_THAT(command_of(fmt::format("qwen3-8b --weights Q8_0 -- {}", command)),
                "llama-server -hf unsloth/Qwen3-8B-GGUF:Q8_0");
  }
  EXPECT_EQ(command_of("qwen3-8b --weights awq -- vllm serve Qwen/Qwen3-8B-AWQ"),
            "vllm serve Qwen/Qwen3-8B-AWQ");
  EXPECT_EQ(command_of("qwen3-8b -- vllm serve Qwen/Qwen3-8B-AWQ"), "vllm serve Qwen/Qwen3-8B");
}

TEST(PrintedCommand, IsTheSameInFitOffersAndSheets) {
  const ScratchFolder folder;
  const Question question = question_from("qwen3-32b --weights fp8 --context 9216 --sequences 2");
  const Fit ranked = fit(question, folder.write("offers.csv", "card,price\nl40s,1\n"));
  const Answer& rented = ranked.offers.at(0).plan.value().answer;
  EXPECT_THAT(text_of(rented.command), HasSubstr("--quantization fp8"));
  EXPECT_THAT(render(sheet_of(rented)), HasSubstr("--quantization fp8"));
  EXPECT_THAT(text_of(fit(rented.question).longest_context.value().answer.command),
              HasSubstr("--quantization fp8"));
}

TEST(PrintedCommand, OfAFixIsWholeAndLoadsTheFixsOwnWeights) {
  const std::string line = "--gpu rtx3060 -- llama-server -m llama-3.1-8b -c 8192 -ngl 99";
  const Answer answer = size(question_from(line));
  const auto fix = std::ranges::find_if(
      answer.fixes, [](const Fix& one) { return one.summary == "--weights Q8_0"; });
  ASSERT_NE(fix, answer.fixes.end());
  const std::string whole =
      "llama-server -c 8192 -ngl 99 -hf lmstudio-community/Meta-Llama-3.1-8B-Instruct-GGUF:Q8_0";
  EXPECT_EQ(text_of(fix->command), whole);
  EXPECT_THAT(run_line("size " + line).output, HasSubstr(whole));
}

TEST(PrintedCommand, OfALogsFixNamesTheLoggedModel) {
  const auto log = std::make_shared<const std::string>(
      "INFO 01-02 03:04:05 [core.py:1] Initializing a V1 LLM engine (v0.19.0) with config: "
      "model='Qwen/Qwen3-8B', dtype=torch.bfloat16, max_seq_len=40960, tensor_parallel_size=1\n"
      "ValueError: No available memory for the cache blocks.\n");
  const Explanation explained = explain({"log", log}, {.gpu = "rtx4080"});
  ASSERT_FALSE(explained.answer.value().fixes.empty());
  for (const Fix& fix : explained.answer->fixes) {
    EXPECT_THAT(text_of(fix.command), HasSubstr("Qwen/Qwen3-8B")) << fix.summary;
  }
}

}  // namespace plan_printed_command_test
}  // namespace kvgauge
