#include "render/layout.h"

#include "base/text.h"
#include "kvgauge/language.h"
#include "support/expect.h"
#include "support/program.h"

namespace kvgauge {
namespace render_layout_test {

TEST(Layout, LinesUpAndFoldsLettersOfSeveralBytes) {
  const InLanguage vietnamese(Language::Vietnamese);
  // After a margin of 15 columns, 21 words of 3 letters end at column 98.
  const std::vector<std::string> words(22, "nhớ");
  const std::vector<std::string> lines = split(labelled("Chưa kiểm thử", join(words, " ")), '\n');
  EXPECT_THAT(lines[0], ::testing::StartsWith("Chưa kiểm thử  nhớ "));
  EXPECT_EQ(width_of(lines[0]), 98U);
  EXPECT_EQ(lines[1], std::string(15, ' ') + "nhớ");
  EXPECT_EQ(labelled_command("Lệnh", {"ollama"}), "Lệnh           ollama\n");
}

TEST(Layout, EndsAVerdictAtTheEdgeOfThePage) {
  EXPECT_EQ(width_of(headline("mô hình", "ĐỦ BỘ NHỚ")), 100U + 1);
}

TEST(Layout, KeepsWhatProgramsReadInEnglish) {
  const std::string question = "size llama-3.2-1b --gpu h100 --context 4k";
  EXPECT_EQ(*json_from(question + " --lang vi")["verdict"].string(), "FITS");
  EXPECT_EQ(run_line(question + " --csv --lang vi").output, run_line(question + " --csv").output);
}

}  // namespace render_layout_test
}  // namespace kvgauge
