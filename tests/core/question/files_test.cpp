#include "support/files.h"

#include <fmt/core.h>

#include <fstream>

#include "kvgauge/sheet.h"
#include "support/expect.h"
#include "support/program.h"
#include "support/tiny_model.h"

namespace kvgauge {
namespace question_files_test {

using ::testing::ElementsAre;
using ::testing::Not;

/// Runs each test in a new working directory.
class SheetFiles : public ::testing::Test {
 protected:
  void SetUp() override { std::filesystem::current_path(folder.path()); }
  void TearDown() override { std::filesystem::current_path(before); }

  static std::string text_of(const char* path) {
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::filesystem::path before = std::filesystem::current_path();
  ScratchFolder folder;
};

TEST_F(SheetFiles, GiveTheAnswerOfTheQuestionThatWasSaved) {
  for (const char* options :
       {"--layers 4 --kv-heads 2 --head-dim 64 --lengths 10,20 --kv-dtype fp8",
        "qwen3-8b --engine transformers --cache static --context 4k --input 100 --output 10",
        "qwen3-8b --gpu h100 --input 1k --long-input 8k --output 1k --sequences 8 --kv-dtype fp8",
        "qwen3-8b --engine sglang --gpu l4 --context 32k --sequences 64",
        "qwen3-8b --engine ollama --weights Q4_K_M --gpu rtx3060 --context 8k",
        "--gpu rtx3060 --ram 32GiB -- llama-server -m gemma-3-12b -c 131072 -np 4 -ngl 99"}) {
    const Json saved = json_from(fmt::format("size --save s.toml {}", options));
    const Json again = json_from("size s.toml");
    for (const char* part : {"cache", "devices", "host", "load", "engine", "command", "fits"}) {
      EXPECT_EQ(again[part], saved[part]) << part << " of " << options;
    }
    EXPECT_THAT(again.dump(), Not(HasSubstr("sheet-changed"))) << options;
  }
}

TEST_F(SheetFiles, FindTheirFilesFromAnyFolder) {
  folder.write("models/tiny.gguf", tiny_gguf());
  folder.write("models/chat.jinja", "");
  folder.write("llama-server/x", "");
  folder.write("sheets/x", "");
  ASSERT_EQ(run_line("size --save sheets/s.toml -- "
                     "LLAMA_ARG_CHAT_TEMPLATE_FILE=models/chat.jinja llama-server -m "
                     "models/tiny.gguf -c 256")
                .status,
            cli::kAnswered);
  EXPECT_THAT(text_of("sheets/s.toml"), HasSubstr(R"(folder = "..")"));

  std::filesystem::current_path("llama-server");
  EXPECT_THAT(located(read_sheet({.name = "../sheets/s.toml"})).question.command,
              ElementsAre("LLAMA_ARG_CHAT_TEMPLATE_FILE=../models/chat.jinja", "llama-server", "-m",
                          "../models/tiny.gguf", "-c", "256"));
  EXPECT_EQ(run_line("inspect ../sheets/s.toml").status, cli::kAnswered);
}

TEST_F(SheetFiles, NameNoFolderWithoutRelativePaths) {
  folder.write("sheets/x", "");
  run_line("size qwen3-8b --context 1k --save sheets/s.toml");
  EXPECT_THAT(text_of("sheets/s.toml"), Not(HasSubstr("folder =")));
}

TEST_F(SheetFiles, YieldToOptions) {
  run_line("size qwen3-8b --gpu h100 --input 1k --long-input 2k --output 1k --save s.toml");
  EXPECT_EQ(json_from("size s.toml --sequences 3")["load"]["sequences"].integer(), 3);
  EXPECT_EQ(json_from("size s.toml --context 1500")["load"]["longest"].integer(), 1500);
  EXPECT_EQ(*json_from("size s.toml --engine sglang")["engine"]["name"].string(), "sglang");
  EXPECT_EQ(run_line("size s.toml --engine all").status, cli::kAnswered);
  EXPECT_EQ(json_from("fit s.toml")["fits"].boolean(), true);
}

TEST_F(SheetFiles, KeepAPersonsEditsWhenSavedAgain) {
  folder.write("s.toml", "version = 1\n[acceptance]\ntext = 'yes'");
  run_line("size qwen3-8b --context 2k --save s.toml");
  const Sheet sheet = read_sheet({.name = "s.toml"});
  EXPECT_EQ(sheet.acceptance.text, "yes");
  EXPECT_EQ(sheet.question.context, Positions{2048});
}

TEST_F(SheetFiles, NeverReplaceAnotherKindOfFile) {
  folder.write("other.toml", "[project]");
  EXPECT_EQ(run_line("size qwen3-8b --save other.toml").status, cli::kRefused);
  EXPECT_EQ(text_of("other.toml"), "[project]");
}

TEST_F(SheetFiles, WarnWhenTheModelsFileHasChanged) {
  folder.write("tiny.gguf", tiny_gguf("f16"));
  run_line("size tiny.gguf --context 100 --save s.toml");
  folder.write("tiny.gguf", tiny_gguf("q8_0"));
  EXPECT_THAT(run_line("size s.toml").messages, HasSubstr("was saved with weights in"));
}

TEST_F(SheetFiles, PinAHubModelToItsCommit) {
  const std::string commit(40, 'a');
  const Sheet sheet{.question = {.model = {.name = "org/name:Q4_K_M@v1"}}, .revision = commit};
  EXPECT_EQ(located(sheet).question.model.name, "org/name:Q4_K_M@" + commit);
}

TEST_F(SheetFiles, PinAHubModelToATagAndKeepItsQuantisation) {
  const Sheet sheet{.question = {.model = {.name = "org/name@v1:Q4_K_M"}}, .revision = "v2"};
  EXPECT_EQ(located(sheet).question.model.name, "org/name:Q4_K_M@v2");
}

TEST_F(SheetFiles, KeepATokenizerOnlyForTheSameModel) {
  folder.write("s.toml", "version = 1\n[model]\nname = 'qwen3-8b'\ntokenizer = 'org/name'");
  run_line("size qwen3-8b --context 2k --save s.toml");
  EXPECT_EQ(read_sheet({.name = "s.toml"}).tokenizer, "org/name");
  run_line("size llama-3.1-8b --context 2k --save s.toml");
  EXPECT_EQ(read_sheet({.name = "s.toml"}).tokenizer, "");
}

TEST_F(SheetFiles, NeverHoldAKey) {
  const std::string line = "size --save s.toml -- vllm serve qwen3-8b";
  EXPECT_THAT(run_line(line).messages, Not(HasSubstr("leaves out")));
  EXPECT_THAT(run_line(line + " --api-key abc").messages, HasSubstr("leaves out these: --api-key"));
  EXPECT_THAT(text_of("s.toml"), Not(HasSubstr("abc")));
}

}  // namespace question_files_test
}  // namespace kvgauge
