#include "base/text.h"
#include "cli/parse.h"
#include "engines/command.h"
#include "support/expect.h"
#include "support/program.h"

namespace kvgauge::cli {
namespace cli_help_test {

std::string offered_for(const std::string& words) {
  return run_line("completion -- " + words).output;
}

TEST(Help, GivesEachCommandExamplesThatItsOptionsAccept) {
  for (const auto& command : all_subcommands()) {
    const Subcommand::About about = command->about();
    ASSERT_FALSE(about.examples.empty()) << about.name;
    EXPECT_THAT(run({about.name, "--help"}).output, HasSubstr(about.examples.front()));
    for (const std::string_view example : about.examples) {
      const auto words = shell_words(example.substr(0, example.find_first_of("|>")));
      if (words.front() != "kvgauge") continue;
      EXPECT_NO_THROW(parse(all_subcommands(), {words.begin() + 1, words.end()})) << example;
    }
  }
}

TEST(Completion, OffersCommandsOptionsAndValues) {
  EXPECT_EQ(offered_for("si"), "size\n");
  EXPECT_EQ(offered_for("size --kv-d"), "--kv-dtype\n");
  EXPECT_EQ(offered_for("fit --engine v"), "vllm\n");
  EXPECT_THAT(offered_for("size qwen3-8"), HasSubstr("qwen3-8b\n"));
  EXPECT_THAT(offered_for("size m --gpu ''"), HasSubstr("\nrtx4090\n"));
}

TEST(Completion, LeavesFilesAndAnEnginesFlagsToTheShell) {
  EXPECT_EQ(offered_for("size --cards ''"), "");
  EXPECT_EQ(offered_for("size -- vllm --"), "");
}

TEST(Manual, HasEveryCommandWithItsOptions) {
  const std::string page = run({"manual"}).output;
  for (const auto& command : all_subcommands()) {
    EXPECT_THAT(page, HasSubstr(std::string(".SS ") + command->about().name));
  }
  EXPECT_THAT(page, HasSubstr(R"(\-\-kv\-dtype FORMAT)"));
}

}  // namespace cli_help_test
}  // namespace kvgauge::cli
