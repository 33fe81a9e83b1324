
#include <fmt/core.h>

#include <random>

#include "question/keys.h"
#include "question/sheet_text.h"
#include "support/expect.h"
#include "support/files.h"

namespace kvgauge::sheets {
namespace question_text_test {

using ::testing::ElementsAre;

Sheet stored() { return parse_sheet(source_file("tests/core/question/version-1.toml"), "stored"); }

std::string complaint(const std::string& lines) {
  return refusal_of([&] { parse_sheet("version = 1\n" + lines, "s.toml"); });
}

TEST(SheetText, OpensFormatOneWhole) {
  const Sheet sheet = stored();
  // Format 1 began with so many keys. Those that are added later are optional.
  EXPECT_EQ(fields_of(sheet).object()->size(), 39);
  EXPECT_EQ(sheet.question.engine, "vllm@0.11.0");
  EXPECT_THAT(sheet.question.command,
              ElementsAre("A=1", "vllm", "serve", "org/name", "--served-model-name", "two words"));
  EXPECT_EQ(sheet.question.long_input, Positions{8192});
  EXPECT_EQ(sheet.question.ram, kGiB * 64);
  EXPECT_EQ(sheet.acceptance, (Acceptance{"Hà Nội", R"(^\d+$)", true, true}));
  EXPECT_EQ(sheet.stop, Sheet::Stop::Model);
  EXPECT_EQ(sheet.folder, "work");
}

TEST(SheetText, ReadsBackAnyTextThatItWrote) {
  const std::vector<std::string> pieces = {"\"", "'", "\\", "\n", "\t", "#",  "[x]",
                                           " ",  "=", "ệ",  "$(", "a",  "\r", "\x7f"};
  std::mt19937 random(5);
  const auto text = [&] {
    std::string made = "x";
    for (int i = 0; i < 6; ++i) made += pieces[random() % pieces.size()];
    return made;
  };
  for (int round = 0; round < 100; ++round) {
    Sheet sheet = stored();
    sheet.question.model.name = text();
    sheet.question.command = {"llama-server", text(), "", text()};
    sheet.question.settings = {{text(), text()}};
    sheet.acceptance.text = text();
    sheet.stop_texts = {text()};
    const std::string written = sheet_text(sheet);
    ASSERT_EQ(fields_of(parse_sheet(written, "s")), fields_of(sheet)) << written;
  }
}

TEST(SheetText, ShowsWhatIsNotSetAsLinesThatWorkOnceUncommented) {
  std::string text = sheet_text({});
  std::size_t shown = 0;
  for (const Key& key : all_keys()) {
    const std::size_t at = text.find(fmt::format("\n# {} = {}", key.name, key.example));
    if (at == std::string::npos) continue;
    text.erase(at + 1, 2);
    ++shown;
  }
  EXPECT_GE(shown, 15U);
  EXPECT_EQ(fields_of(parse_sheet(text, "s")).object()->size(), shown + 1);  // And the stop rule.
}

TEST(SheetText, TakesValuesAsPeopleTypeThem) {
  const Sheet sheet = parse_sheet(R"(version = 1
      engine.command = ["llama-server", "-c", 2048]
      load = {input = "8k", output = 1_000, stop = "Model", stop_texts = "END"})",
                                  "s");
  EXPECT_THAT(sheet.question.command, ElementsAre("llama-server", "-c", "2048"));
  EXPECT_EQ(sheet.question.input, Positions{8192});
  EXPECT_EQ(sheet.question.output, Positions{1000});
  EXPECT_THAT(sheet.stop_texts, ElementsAre("END"));
}

TEST(SheetText, NamesTheLineAndTheCauseOfAMistake) {
  EXPECT_EQ(complaint("[load]\nsequencs = 4"),
            R"(s.toml:3: "sequencs" is not a known key; did you mean sequences?)");
  EXPECT_THAT(complaint("[saved]\ninput = 4"), HasSubstr("it belongs under [load]"));
  EXPECT_THAT(complaint("[laod]"), HasSubstr(R"(s.toml:2: "laod" is not a known key)"));
  EXPECT_THAT(complaint("[load]\ninput = 1.5"), HasSubstr("s.toml:3: input is a number, expected"));
  EXPECT_EQ(complaint("[load]\nsequences = 0"), "s.toml:3: sequences is 0, and must be at least 1");
  EXPECT_THAT(complaint("[load]\ninput = 8k"), HasSubstr("s.toml:3: not valid TOML"));
  EXPECT_THAT(complaint("[load]\nstop_texts = ['x']"), HasSubstr(R"(set stop = "model")"));
  EXPECT_THAT(complaint("[acceptance]\npattern = '('"), HasSubstr("s.toml:3: pattern is not"));
  EXPECT_THAT(complaint("[engine]\nrelease = 'b1'"), HasSubstr("needs the engine's name"));
}

TEST(SheetText, RefusesAnotherFileAndANewerFormat) {
  EXPECT_THAT(refusal_of([] { parse_sheet("[project]", "p.toml"); }), HasSubstr("not a sheet"));
  EXPECT_THAT(refusal_of([] { parse_sheet("version = 2\nnew = 1", "s"); }), HasSubstr("upgrade"));
}

}  // namespace question_text_test
}  // namespace kvgauge::sheets
