#include "input/formats/yaml.h"

#include <fmt/core.h>

#include "support/expect.h"

namespace kvgauge {
namespace deployment_yaml_test {

Yaml first_document(const std::string& text) {
  return read_yaml(text, "a.yaml", "a.yaml", RepeatedKeys::Refused).at(0);
}

std::string yaml_refusal(const std::string& text) {
  return refusal_of([&] { first_document(text); });
}

TEST(Yaml, KeepsScalarsAsTheyWereWritten) {
  const Yaml map = first_document("a: 1.10\nb: no\nc: 010\nd: ~\ne: '~'");
  EXPECT_EQ(map["a"].text(), "1.10");
  EXPECT_EQ(map["b"].text(), "no");
  EXPECT_EQ(map["c"].text(), "010");
  EXPECT_TRUE(map["d"].is_null());
  EXPECT_EQ(map["e"].text(), "~");
}

TEST(Yaml, LetsOwnKeysCountBeforeMergedOnesAndEarlierBeforeLater) {
  const Yaml map =
      first_document("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}")["c"];
  EXPECT_EQ(map["x"].text() + map["y"].text() + map["z"].text(), "312");
  EXPECT_EQ(map["z"].line(), 2);
}

TEST(Yaml, KnowsTheLineOfEachPartOfAFoldedText) {
  const Yaml text = first_document("a: &x >- # note\n  one\n  two\n\n  three\n")["a"];
  ASSERT_EQ(text.text(), "one two\nthree");
  EXPECT_EQ(text.line_at(0), 2);
  EXPECT_EQ(text.line_at(4), 3);
  EXPECT_EQ(text.line_at(8), 5);
}

TEST(Yaml, ReadsJsonThatIsIndentedWithTabs) {
  EXPECT_EQ(first_document("{\n\t\"a\": [\n\t\t\"x\\/y\"\n\t]\n}")["a"].items()[0].text(), "x/y");
}

TEST(Yaml, JoinsJsonsPairsOfEscapes) {
  EXPECT_EQ(first_document(R"({"a": "\ud83d\ude00"})")["a"].text(), "\U0001F600");
}

TEST(Yaml, TreatsARepeatedKeyAsItsReaderDoes) {
  EXPECT_THAT(yaml_refusal("a: 1\nb: 2\na: 3"), HasSubstr("a.yaml:3: the key \"a\" is on line 1"));
  EXPECT_EQ(read_yaml("a: 1\na: 3", "", "", RepeatedKeys::LastCounts).at(0)["a"].text(), "3");
}

TEST(Yaml, NamesWhatIsWrong) {
  EXPECT_THAT(yaml_refusal("a:\n\tb: 1\n"), HasSubstr("a.yaml:2: YAML is not indented with tabs"));
  EXPECT_THAT(yaml_refusal("a:\n  b:\n  \tc: 1\n"), HasSubstr("a.yaml:3: YAML is not indented"));
  EXPECT_THAT(yaml_refusal("a: 1\nb: \"x\nc: 2\n"), HasSubstr("a.yaml:2: not valid YAML: a quote"));
  EXPECT_THAT(yaml_refusal("a: {{ .Values.a }}"), HasSubstr("helm template"));
  EXPECT_THAT(yaml_refusal("a:\n\u00a0\u00a0b: 1"), HasSubstr("non-breaking"));
  EXPECT_THAT(yaml_refusal("  a: 1\nb: 2"), HasSubstr("a.yaml:2: not valid YAML"));
  EXPECT_THAT(yaml_refusal(","), HasSubstr("not valid YAML"));
}

TEST(Yaml, StopsAtItsLimits) {
  std::string laughs = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 20; ++i) {
    laughs += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  }
  EXPECT_THAT(yaml_refusal(laughs), HasSubstr("expand to more than the limit of 16,777,216 bytes"));
  EXPECT_THAT(yaml_refusal(std::string(65, '[') + std::string(65, ']')),
              HasSubstr("deeper than the limit of 64"));
  EXPECT_THAT(yaml_refusal(std::string(100'000, '[')), HasSubstr("deeper than the limit of 64"));
  EXPECT_THAT(yaml_refusal(std::string(kMostYamlValues + 1, ',')), HasSubstr("1,000,000 values"));
  std::string documents;
  for (std::size_t i = 0; i <= kMostYamlDocuments; ++i) documents += "---\n";
  EXPECT_THAT(yaml_refusal(documents), HasSubstr("10,000 documents"));
}

}  // namespace deployment_yaml_test
}  // namespace kvgauge
