#include "input/launch/powershell.h"

#include <random>

#include "engines/command.h"
#include "input/launch/printed.h"
#include "kvgauge/shell.h"
#include "support/expect.h"

namespace kvgauge {
namespace launch_powershell_test {

using ::testing::ElementsAre;
using ::testing::StartsWith;

std::string for_powershell(std::string_view posix) {
  const InShell shell(ShellSyntax::PowerShell);
  return printed_line(shell_words(posix));
}

TEST(PowerShell, LeavesAPlainLineAsItIs) {
  const std::string line = "llama-server -hf org/name:Q4_K_M -c 8192 -m '<a GGUF of x>'";
  EXPECT_EQ(for_powershell(line), line);
}

TEST(PowerShell, SetsVariablesAndCallsAQuotedProgram) {
  EXPECT_EQ(for_powershell("A=0,1 'C:\\my tools\\run.exe' \"it's\""),
            "$env:A = '0,1'; & 'C:\\my tools\\run.exe' 'it''s'");
}

TEST(PowerShell, QuotesWhatItWouldSplitOrKeep) {
  EXPECT_EQ(for_powershell("kvgauge size --context 4k,8k -- run -cc.mode=0 @a"),
            "kvgauge size --context '4k,8k' '--' run '-cc.mode=0' '@a'");
}

TEST(PowerShell, EscapesJsonForEveryRelease) {
  EXPECT_EQ(for_powershell(R"(run '{"a": 1}')"),
            R"(& { $PSNativeCommandArgumentPassing = 'Legacy'; run '{\"a\": 1}' })");
}

TEST(PowerShell, SaysWhatOnlyAPosixShellRuns) {
  for (const char* part : {"numactl", "source", "$(nproc)"}) {
    const std::string posix = part[0] == '$' ? "run \"$(nproc)\"" : std::string(part) + " x && run";
    const std::string line = for_powershell(posix);
    EXPECT_THAT(line, StartsWith(std::string("# PowerShell has no equivalent of ") + part));
    EXPECT_EQ(shell_words(line), shell_words(posix));
  }
}

TEST(PowerShell, ReadsBackStepsAndReferences) {
  for (const char* posix :
       {R"(A=1 B='x y' run ~/m.gguf "${PWD}/a:/b" "${KEY:?left out}" "${N:-4}" "${C}")",
        "cd models && run --flag && other 'a b'",
        "ollama serve & sleep 2 && kill -0 $! && printf '%s\\n' 'FROM a' 'PARAMETER b \"1\"' | "
        "ollama create x -f /dev/stdin && ollama run x",
        "docker run --gpus '\"device=0\"' image && printf '%s\\n' 'FROM \"a\"' | docker exec -i "
        "c ollama create x -f /dev/stdin"}) {
    const std::string line = for_powershell(posix);
    EXPECT_THAT(line, ::testing::Not(StartsWith("#")));
    EXPECT_EQ(shell_words(line), shell_words(posix)) << line;
  }
}

TEST(PowerShell, ReadsAPastedLineByItsOwnQuotes) {
  EXPECT_THAT(shell_words("$env:A=\"D:\\models\\\" # it's here\r\nrun `\r\n  'it''s' \"`$5\""),
              ElementsAre("A=D:\\models\\", "run", "it's", "$5"));
  EXPECT_THAT(refusal_of([] { shell_words("& run 'a"); }), HasSubstr("no closing"));
}

TEST(PowerShell, AnyWordsSurviveBeingPrinted) {
  const InShell shell(ShellSyntax::PowerShell);
  std::mt19937 random(1);
  const std::vector<std::string> letters = {"a", " ", "-", "'",  "\"", "\\",    "$",
                                            ";", "|", "`", "\n", "{",  "}",     "&",
                                            ">", "(", ",", "#",  ".",  "\u2019"};
  for (int round = 0; round < 500; ++round) {
    Command command{.environment = {{"A", "v"}}, .words = {"run", "", "", ""}};
    for (std::string* text : {&command.environment[0].second, &command.words[1], &command.words[2],
                              &command.words[3]}) {
      for (auto left = random() % 6; left > 0; --left) *text += letters[random() % letters.size()];
    }
    if (round % 2 == 0) command.environment.clear();
    const std::string line = printed_line(words_of(command));
    const Command read = command_from(shell_words(line));
    EXPECT_EQ(read.words, command.words) << line;
    EXPECT_EQ(read.environment, command.environment) << line;
  }
}

}  // namespace launch_powershell_test
}  // namespace kvgauge
