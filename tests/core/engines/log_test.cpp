#include "engines/log.h"

#include "engines/serving/python_log.h"
#include "input/cut_log.h"
#include "support/expect.h"

namespace kvgauge {
namespace engines_log_test {

std::string repeated(std::string_view line, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += line;
  return text;
}

TEST(Log, GivesTheEnginesLineHoweverItWasSaved) {
  for (const char* saved : {
           R"({"log":"msg=\"kv cache\" <1>\n","stream":"stderr"})",
           R"({"_PID":"1","MESSAGE":"msg=\"kv cache\" \u003c1\u003e"})",
           R"(    "textPayload": "msg=\"kv cache\" <1>",)",
           "1767323045000,\"msg=\"\"kv cache\"\" <1>\"\r\n",
           R"("2026-01-01","msg=""kv cache"" <1>","pod")",
           "msg=\u201ckv\u00a0cache\u201d <1>",
           "msg=\"\x1b[01;31m\x1b[Kkv\x1b[m\x1b[K cache\" <1>\r\r\n",
       }) {
    const std::vector<LogLine> lines = log_lines(saved);
    ASSERT_EQ(lines.size(), 1) << saved;
    EXPECT_EQ(lines[0].text, R"(msg="kv cache" <1>)");
  }
}

TEST(Log, KeepsABareMessageBesideAQuotedLabel) {
  EXPECT_THAT(log_lines(R"(17,CUDA out of memory,"a,b")").at(0).text, HasSubstr("out of memory"));
}

TEST(Log, NumbersLinesAsAnEditorDoes) {
  EXPECT_EQ(log_lines("a\n\n1%\r2%\nb").back().number, 4);
  EXPECT_EQ(log_lines("a\r\rb").back().number, 3);
}

TEST(Log, FindsTheRankAfterALongPrefix) {
  EXPECT_EQ(serving::device_of({1, std::string(150, 'p') + " (Worker_PP1_TP1 pid=4) INFO"},
                               {.tensor = 2, .stages = 2}),
            3);
}

TEST(Log, WarnsOfLinesThatATerminalHasCut) {
  const std::string first = std::string(80, 'a') + "\nrest\n";
  const std::string second = std::string(80, 'b') + "\n";
  EXPECT_TRUE(cut_lines_warning(log_lines(first + second + std::string(80, 'c'))));
  EXPECT_FALSE(cut_lines_warning(log_lines(first + first + second)));
}

TEST(Log, RefusesEndlessLines) {
  EXPECT_THAT(refusal_of([] { log_lines(repeated("a\n", 500'001)); }), HasSubstr("500,000 lines"));
  EXPECT_THAT(refusal_of([] { matches(log_lines(repeated("a\n", 20'001)), "a"); }),
              HasSubstr("20,000 lines like line 20001"));
}

}  // namespace engines_log_test
}  // namespace kvgauge
