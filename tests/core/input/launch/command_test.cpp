#include "engines/command.h"

#include <random>

#include "support/expect.h"

namespace kvgauge {
namespace launch_command_test {

using ::testing::ElementsAre;

TEST(Command, SetsVariablesApartFromTheProgram) {
  const Command command = command_from(shell_words("env A=1 B='x y' ./bin/llama-server.exe C=2"));
  EXPECT_EQ(variable_of(command, "B"), "x y");
  EXPECT_EQ(variable_of(command, "C"), std::nullopt);
  EXPECT_EQ(program_of(command), "llama-server");
}

TEST(Command, SplitsAPastedLine) {
  EXPECT_THAT(shell_words("a \\\n  \"b \\\" $HOME\" '' c\\ d"),
              ElementsAre("a", "b \" ${HOME}", "", "c d"));
  EXPECT_THAT(refusal_of([] { shell_words("a 'b"); }), HasSubstr("no closing"));
}

TEST(Command, QuotesWhatAShellWouldRun) {
  EXPECT_EQ(shell_text({{}, {"run", "$(rm x)", "it's"}}), R"(run '$(rm x)' 'it'\''s')");
}

TEST(Command, AnyWordsSurviveBeingPrinted) {
  std::mt19937 random(1);
  const std::string letters = "a -'\"\\$;|*\n\t{}&>(";
  for (int round = 0; round < 2000; ++round) {
    Command command{.words = {"run"}};
    for (int word = 0; word < 4; ++word) {
      std::string& text = command.words.emplace_back(random() % 6, ' ');
      for (char& letter : text) letter = letters[random() % letters.size()];
    }
    EXPECT_EQ(command_from(shell_words(shell_text(command))).words, command.words);
  }
}

TEST(Command, GivesTheSameWordsHoweverItIsPasted) {
  for (const char* pasted : {
           "run \\\r\n  -c 8",
           "run \\ \n  -c 8",
           "run \\ -c 8",
           "run `\r\n  -c 8",
           "run ^\r\n  -c 8",
           "\ufeffrun\u00a0\u2011c \u201c8\u201d",
           "$ run -c 8;",
           "!run -c 8",
           "#!/bin/sh\n# Bob's\nexec run -c 8  # was 4",
           "```bash\nrun -c 8\n```",
           "run > log -c 8 2>&1 &",
           "run -c 8 2>&1 | tee -a log",
           "set -euo pipefail\nrun\n-c\n8\n",
           "command: >\n  run\n  -c 8",
       }) {
    EXPECT_THAT(shell_words(pasted), ElementsAre("run", "-c", "8")) << pasted;
  }
}

TEST(Command, TakesEachShellsVariables) {
  for (const char* pasted : {"export A=1\nexport B=2\nrun", "export A=1 B=2 && run",
                             "A=1; B=2; run", "export A=1;B=2 run", "$env:A=\"1\";$env:B=2; run",
                             "set A=1\r\nset \"B=2\"\r\nrun", "$env:A=\"1\"; $Env:B = 2; run"}) {
    EXPECT_THAT(shell_words(pasted), ElementsAre("A=1", "B=2", "run")) << pasted;
  }
}

TEST(Command, KeepsWhatIsMeantAsItStands) {
  EXPECT_THAT(shell_words(R"(run -m C:\models\ -c 8 --x=a;b=c)"),
              ElementsAre("run", "-m", R"(C:\models\)", "-c", "8", "--x=a;b=c"));
  EXPECT_THAT(command_from(shell_words(R"(.\run.exe -m C:\models\a.gguf '>' "#" a|b)")).words,
              ElementsAre(R"(.\run.exe)", "-m", R"(C:\models\a.gguf)", ">", "#", "a|b"));
  EXPECT_THAT(shell_words("run -c '\u201c' \u2018{\u201ca\u201d: 1}\u2019"),
              ElementsAre("run", "-c", "\u201c", R"({"a": 1})"));
}

TEST(Command, APlaceholderIsOneWordWithOrWithoutItsQuotes) {
  const std::string printed = "llama-server -m '<a Q4_K_M GGUF of Qwen/Qwen3-8B>' -c 8";
  const Command bare =
      command_from(shell_words("llama-server -m <a Q4_K_M GGUF of Qwen/Qwen3-8B> -c 8 > log"));
  EXPECT_EQ(bare.words.at(2), "<a Q4_K_M GGUF of Qwen/Qwen3-8B>");
  EXPECT_EQ(shell_text(bare), printed);
  EXPECT_EQ(command_from(shell_words(printed)), bare);
}

TEST(Command, TextThatAnEditPutsInIsNeverRunByTheShell) {
  Command command = command_from(shell_words("vllm serve m --api-key $KEY"));
  command.words.insert(command.words.end(), {"${(rm x)}", "&&"});
  const std::string printed = R"(vllm serve m --api-key "${KEY}" '${(rm x)}' '&&')";
  EXPECT_EQ(shell_text(command), printed);
  EXPECT_EQ(shell_text(command_from(words_of(command))), printed);
}

TEST(Command, RefusesALongDashAndEndlessWords) {
  EXPECT_THAT(refusal_of([] {
                command_from({"run", "\u2013ngl"});
              }),
              HasSubstr("typographic dash"));
  EXPECT_THAT(refusal_of([] { command_from(std::vector<std::string>(4097, "-x")); }),
              HasSubstr("more than 4,096 words"));
}

}  // namespace launch_command_test
}  // namespace kvgauge
