#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"

namespace kvgauge {
namespace cli_readme_test {

/// scripts/refresh-examples rewrites them.
TEST(Readme, ShowsWhatTheProgramPrints) {
  constexpr std::string_view kPrompt = "\n$ kvgauge ";
  const std::string readme = source_file("README.md");
  int examples = 0;
  for (std::size_t at = readme.find(kPrompt); at != std::string::npos;
       at = readme.find(kPrompt, at + 1)) {
    const std::size_t line = at + kPrompt.size();
    const std::size_t output = readme.find('\n', line) + 1;
    EXPECT_EQ(run_line(readme.substr(line, output - line)).output,
              readme.substr(output, readme.find("```", output) - output));
    ++examples;
  }
  EXPECT_GT(examples, 0);
}

}  // namespace cli_readme_test
}  // namespace kvgauge
