#include "base/text.h"

#include "message/message.h"
#include "support/expect.h"

namespace kvgauge {
namespace base_text_test {

TEST(Text, GroupsDigitsInThrees) {
  EXPECT_EQ(grouped(999), "999");
  EXPECT_EQ(grouped(4'026'531'840), "4,026,531,840");
  EXPECT_EQ(grouped(-123'456), "-123,456");
}

TEST(Text, ReadsOnlyWholeNumbersAsNumbers) {
  EXPECT_EQ(to_integer("-12"), -12);
  EXPECT_EQ(to_integer("12x"), std::nullopt);
  EXPECT_EQ(to_integer("99999999999999999999"), std::nullopt);
  EXPECT_EQ(to_real("nan"), std::nullopt);
}

TEST(Text, KeepsAStrangersEscapesOffTheTerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\xc2\x9b"
                      "caf\xc3\xa9"),
            "a?[2J???caf\xc3\xa9");
}

TEST(Text, SuggestsOnlyWhatIsNear) {
  const std::vector<std::string> names = {"llama-3.1-8b", "qwen3-8b"};
  EXPECT_EQ(did_you_mean("Lama3.1_8B", names), "; did you mean llama-3.1-8b?");
  EXPECT_EQ(did_you_mean("orchard", names), "");
}

}  // namespace base_text_test
}  // namespace kvgauge
