#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "record_file.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"
#include "support/tiny_model.h"

namespace kvgauge {
namespace cli_outputs_test {

namespace fs = std::filesystem;

/// Runs each test in a new working directory, with one file of each kind that a question reads.
class Outputs : public ::testing::Test {
 protected:
  void SetUp() override {
    fs::current_path(folder_.path());
    folder_.write("tiny.gguf", tiny_gguf());
    folder_.write("trace.csv", "timestamp,input_tokens,output_tokens\n0,100,10\n");
    folder_.write("cards.toml", "");
    folder_.write("logo.svg", "<svg xmlns=\"http://www.w3.org/2000/svg\"/>");
    folder_.write("index.html", "<!doctype html><p>Mine");
    ASSERT_EQ(run_line("size --save s.toml --cards cards.toml -- llama-server -m tiny.gguf -c 512")
                  .status,
              cli::kAnswered);
  }
  void TearDown() override { fs::current_path(before_); }

  static std::map<std::string, std::string> files() {
    std::map<std::string, std::string> all;
    for (const fs::directory_entry& entry : fs::directory_iterator(".")) {
      std::ifstream file(entry.path());
      all[entry.path().filename()] = {std::istreambuf_iterator<char>(file), {}};
    }
    return all;
  }

  static void expect_refused(const std::string& line, const char* cause) {
    const auto before = files();
    const cli::Outcome outcome = run_line(line);
    EXPECT_EQ(outcome.status, cli::kRefused) << line;
    EXPECT_THAT(outcome.messages, HasSubstr(cause)) << line;
    EXPECT_TRUE(files() == before) << line;
  }

  const std::string replay_ = "replay s.toml --trace trace.csv --prefill-rate 99 --decode-rate 9 ";
  fs::path before_ = fs::current_path();
  ScratchFolder folder_;
};

TEST_F(Outputs, NeverReplaceAnInputOrAFileOfAnotherKind) {
  fs::create_symlink("cards.toml", "soft");
  fs::create_hard_link("cards.toml", "hard");
  for (const std::string& start :
       {replay_ + "--series", replay_ + "--chart", replay_ + "--steps",
        std::string("report s.toml --html"), std::string("verify s.toml --launch --record"),
        std::string("size s.toml --save")}) {
    for (const char* file : {"cards.toml", "soft", "hard"}) {
      expect_refused(fmt::format("{} {}", start, file), "a file that this command uses");
    }
    for (const char* file : {"tiny.gguf", "trace.csv", "logo.svg", "index.html", "s.toml"}) {
      if (start.starts_with("size") && file == std::string("s.toml")) continue;
      expect_refused(fmt::format("{} {}", start, file), file);
    }
    expect_refused(start + " absent/file", "no such file");
    expect_refused(start + " .", "a folder");
  }
}

TEST_F(Outputs, AreNeverTheSameFile) {
  fs::create_symlink("new.csv", "link");
  expect_refused(replay_ + "--series new.csv --steps ./new.csv", "a file of its own");
  expect_refused(replay_ + "--series link --steps new.csv", "a file of its own");
}

TEST_F(Outputs, ReplaceOnlyTheirOwnKind) {
  run_line("size qwen3-8b --context 1k --save plain.toml");
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(run_line(replay_ + "--series a --steps b --chart c").status, cli::kAnswered);
    EXPECT_EQ(run_line("report plain.toml --html d").status, cli::kAnswered);
  }
  expect_refused(replay_ + "--steps new --series b", "other than a replay's series");
}

TEST_F(Outputs, TwoRunsInOneSecondGetSeparateRecords) {
  const auto before = files();
  {
    const DatedRecordFile first("s.toml");
    const DatedRecordFile second("s.toml");
    EXPECT_NE(first.path(), second.path());
    EXPECT_THAT(second.path(), ::testing::MatchesRegex(R"(s\.[0-9-]+\.run\.json)"));
  }
  EXPECT_TRUE(files() == before);
}

TEST_F(Outputs, SavingOverASheetKeepsItsCommentsInPlace) {
  folder_.write("own.toml", R"(# Ours, since March.
version = 1
[model]
name = "qwen3-8b"  # Not the 14B.
# The budget is Lan's.
[load]
# From the logs.
lengths = [
  100,  # A greeting.
  200,
]
sequences = 2
# gpu = "l40s"
[acceptance]
text = """# no
comment"""
# The end.)");
  ASSERT_EQ(run_line("size qwen3-8b --context 2k --save own.toml").status, cli::kAnswered);
  const std::string text = files()["own.toml"];
  EXPECT_THAT(text, HasSubstr("# Ours, since March.\nversion = 1\n"));
  EXPECT_THAT(text, ::testing::ContainsRegex("name = \"qwen3-8b\" +# Not the 14B.\n"));
  EXPECT_THAT(text, HasSubstr("# The budget is Lan's.\n[load]\n"));
  EXPECT_THAT(text, HasSubstr("# From the logs.\n# A greeting.\n"));
  EXPECT_THAT(text, HasSubstr("# gpu = \"l40s\"\n[acceptance]\n"));
  EXPECT_THAT(text, ::testing::EndsWith("\n# The end.\n"));

  ASSERT_EQ(run_line("size own.toml --save own.toml").status, cli::kAnswered);
  EXPECT_EQ(files()["own.toml"], text);
}

}  // namespace cli_outputs_test
}  // namespace kvgauge
