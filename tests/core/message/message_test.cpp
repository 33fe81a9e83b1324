#include "message/message.h"

#include <set>

#include "base/concurrently.h"
#include "base/embedded.h"
#include "kvgauge/language.h"
#include "message/catalogue.h"
#include "support/expect.h"

namespace kvgauge {
namespace message_test {

TEST(Message, TakesItsArgumentsInTheOrderOfTheirFirstUse) {
  EXPECT_EQ(say("{a} and {b}, then {a} in {{braces}}", "x", 4096),
            "x and 4096, then x in {braces}");
}

TEST(Message, LeavesAnArgumentsTextAsItIs) {
  EXPECT_EQ(say("{name}: {size:.1f}", "{size} {", 1.25), "{size} {: 1.2");
}

TEST(Message, WritesFiguresButNotAFlagsValueWithTheLanguagesMarks) {
  const InLanguage vietnamese(Language::Vietnamese);
  EXPECT_EQ(grouped(1'234'567), "1.234.567");
  EXPECT_EQ(say("{figure:.2f} {value}", 0.9, 0.9), "0,90 0.9");
}

TEST(Language, IsFoundInALocalesName) {
  EXPECT_EQ(language_named("vi_VN.UTF-8"), Language::Vietnamese);
  EXPECT_EQ(language_named("EN-gb"), Language::English);
  EXPECT_EQ(language_named("vietnam"), std::nullopt);
}

TEST(Language, LastsForItsScopeAndReachesTheThreadsThatWorkForIt) {
  std::vector<Language> seen(8);
  {
    const InLanguage vietnamese(Language::Vietnamese);
    for_each_concurrently(seen.size(), 4, [&](std::size_t i) { seen[i] = current_language(); });
  }
  EXPECT_THAT(seen, ::testing::Each(Language::Vietnamese));
  EXPECT_EQ(current_language(), Language::English);
}

TEST(Catalogue, JoinsTheLinesOfAnEntryAndSkipsOneWithoutATranslation) {
  const message::Catalogue read = message::read_catalogue(
      "# A comment\nmsgid \"\"\n\"a \\\"b\\\" \"\n\"c\"\nmsgstr \"x\"\n\"y\"\n\n"
      "msgid \"d\"\nmsgstr \"\"\n");
  EXPECT_EQ(read, (message::Catalogue{{"a \"b\" c", "xy"}}));
}

TEST(Catalogue, HasTheArgumentsOfTheEnglishInEveryTranslation) {
  const auto arguments_in = [](std::string_view text) {
    std::set<std::string_view> arguments;
    message::for_each_argument(text, [&](std::size_t start, std::string_view, std::size_t end) {
      arguments.insert(text.substr(start, end - start));
    });
    return arguments;
  };
  const message::Catalogue vietnamese = message::read_catalogue(embedded_file("vi.po"));
  ASSERT_FALSE(vietnamese.empty());
  for (const auto& [english, translation] : vietnamese) {
    EXPECT_EQ(arguments_in(translation), arguments_in(english)) << english;
  }
}

}  // namespace message_test
}  // namespace kvgauge
