// Expected texts are what Jinja2 gives as transformers sets it up.

#include <string>
#include <utility>
#include <vector>

#include "support/expect.h"
#include "support/tiny_tokenizer.h"

namespace kvgauge {
namespace tokens_templates_test {

/// `x` is the JSON of the template's variable of that name.
std::string output_of(const std::string& source, const std::string& x = "null") {
  return Tokenizer(tiny_tokenizer_files(source))
      .render(
          R"({"messages": [{"role": "user", "content": "hi"}], "chat_template_kwargs": {"x": )" +
          x + "}}");
}

std::string stop_of(const std::string& source) {
  return refusal_of([&] { output_of(source); });
}

std::string repeated(const std::string& text, int times) {
  std::string out;
  for (int i = 0; i < times; ++i) out += text;
  return out;
}

TEST(Template, PrintsValuesAsPythonDoes) {
  const char* x = R"({"b": [1, 20.0, 1e-5, 1e16, null, true], "a": "it's\n\u00a0é"})";
  const char* printed = R"({'b': [1, 20.0, 1e-05, 1e+16, None, True], 'a': "it's\n\xa0é"})";
  EXPECT_EQ(output_of("{{ x }}", x), printed);
  EXPECT_EQ(output_of("{{ x | string }}", x), printed);
  EXPECT_EQ(output_of("{{ '' ~ x ~ missing }}", x), printed);
}

TEST(Template, WritesJsonAsPythonDoes) {
  const char* x = R"({"b": [20.0, {}], "a": "<é😀>"})";
  EXPECT_EQ(output_of("{{ x | tojson }}", x), x);
  EXPECT_EQ(
      output_of("{{ x | tojson(ensure_ascii=true, sort_keys=true, separators=(',', ':')) }}", x),
      R"({"a":"<\u00e9\ud83d\ude00>","b":[20.0,{}]})");
  EXPECT_EQ(output_of("{{ x.b | tojson(indent=1) }}", x), "[\n 20.0,\n {}\n]");
}

TEST(Template, FollowsJinjaWhereMinijinjaDiffers) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{{ none is iterable }}", "False"},
      {"{{ 'a' is sequence }}", "True"},
      {"{{ missing | length }}{{ missing | items | list }}", "0[]"},
      {"{{ '\\u001c a\\u001f' | trim }}{{ ' b\\u001d'.strip() }}", "ab"},
      {"{{ 'a\\nb\\n' | indent(2) }}", "a\n  b\n"},
      {"{{ 'éa'.find('a') }} {{ 'ab'.count('') }}", "1 3"},
      {"{{ 'a.b.c'.rsplit('.', 1) }}", "['a.b', 'c']"},
      {"{{ {'items': {}}.items is mapping }} {{ {'items': {}}['items'] is mapping }}",
       "False True"},
      {"{{ 2 * 3 }} {{ 1.5 * 2 }} {{ 'ab' * 2 }} {{ 2 * [0] }}", "6 3.0 abab [0, 0]"},
      {"{{ 1 + 2 }} {{ 1 + 0.5 }} {{ [1] + [2] }} {{ '<' + '<' | safe }}", "3 1.5 [1, 2] &lt;<"},
      {"{% generation %}a{% endgeneration %}", "a"},
      {"  {% if true %}\r\na\r\n  {% endif %}\r\n", "a\n"},
      {"{% for i in range(9) %}{% if i == 2 %}{% break %}{% endif %}{{ i }}{% endfor %}", "01"},
      {"{{ strftime_now('%d %B %Y') }}", "15 January 2026"},
  };
  for (const auto& [source, expected] : cases) EXPECT_EQ(output_of(source), expected) << source;
}

TEST(Template, PassesOnItsOwnObjectionWithTheLine) {
  EXPECT_THAT(stop_of("a\n{{ raise_exception('Roles must alternate') }}"),
              HasSubstr("Roles must alternate (line 2 of the template)"));
  EXPECT_THAT(stop_of("\n\n{% if %}"),
              ::testing::AllOf(HasSubstr("t.jinja: not a usable"), HasSubstr("line 3")));
}

TEST(Template, OpensNoFiles) {
  for (const char* source : {"{% include 'a' %}", "{% import 'a' as a %}", "{% extends 'a' %}",
                             "{% from 'a' import b %}"}) {
    EXPECT_THAT(stop_of(source), HasSubstr("a template may open none")) << source;
  }
}

TEST(Template, IsStoppedAtItsLimits) {
  const auto looped = [](const std::string& start, const std::string& step) {
    return "{% set ns = namespace(v=" + start + ") %}{% for i in range(99999) %}" + step +
           "{% endfor %}";
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {looped("0", "{% for j in range(99999) %}{% endfor %}"), "steps"},
      {"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "recursion limit"},
      {looped("0", repeated("text ", 10)), "output"},
      {"{% set a %}" + looped("0", repeated("text ", 1000)) + "{% endset %}", "text that it makes"},
      {looped("'a'", "{% set ns.v = ns.v ~ ns.v %}"), "output"},
      {looped("'a'", "{% set ns.v = ns.v + ns.v %}"), "output"},
      {looped("[0]", "{% set ns.v = ns.v + ns.v %}"), "output"},
      {looped("0", "{% set ns.v = [ns.v, ns.v] %}"), "output"},
      {looped("0", "{% set ns.v = {'a': ns.v} %}"), "depth"},
      {looped("0", "{% set ns.v = ns %}"), "depth"},
      {"{{ 'a' * 99999999 }}", "output"},
      {"{{ ([0] * 9999999999) | length }}", "output"},
      {"{{ ('a' * 999999).replace('a', 'b' * 999999) }}", "output"},
      {"{{ range(99999) | join('a' * 999999) }}", "output"},
      {"{{ '%9999999999s' | format('a') }}", "width"},
      {"{{ '{:>9999999999}'.format('a') }}", "width"},
      {"{{ 'a\nb' | indent(9999999999) }}", "wide"},
      {"{{ x" + repeated(" ~ x", 50'000) + " }}", "depth"},
      {"{% if x %}" + repeated("{% elif x %}", 50'000) + "{% endif %}", "depth"},
      {repeated("a", 2'000'000), "limit of 1 MiB"},
  };
  for (const auto& [source, limit] : cases) {
    EXPECT_THAT(stop_of(source), HasSubstr(limit)) << source.substr(0, 120);
  }
}

TEST(Template, HasRoomForALongConversation) {
  const Tokenizer tokenizer(
      tiny_tokenizer_files("{% set ns = namespace(out='') %}{% for m in messages %}"
                           "{% set ns.out = ns.out + m.content %}{% endfor %}{{ ns.out }}"));
  const Json message = Json().set("role", "user").set("content", std::string(4000, 'x'));
  EXPECT_EQ(tokenizer.render(Json().set("messages", Json::Array(500, message)).dump()).size(),
            2'000'000);
}

}  // namespace tokens_templates_test
}  // namespace kvgauge
