#include "secrets/free_text.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <iterator>
#include <utility>

#include "base/text.h"
#include "secrets/plain_names.h"

namespace kvgauge::secrets {
namespace {

constexpr std::string_view kHidden = "(hidden)";
/// A value of this length is not part of another word by chance.
constexpr std::size_t kDistinctLength = 8;
constexpr std::size_t kShortestHidden = 3;

/// Removes the second of the pattern's groups wherever it matches.
void drop_matches(std::string& text, const RE2& pattern, Values* dropped) {
  re2::StringPiece groups[3];
  for (std::size_t at = 0;
       at < text.size() && pattern.Match(text, at, text.size(), RE2::UNANCHORED, groups, 3);) {
    at = static_cast<std::size_t>(groups[2].data() - text.data());
    if (dropped != nullptr) {
      // A server may repeat the password or the signature alone.
      static const RE2 kPart(R"([:=]([^&]*[^&@]))", RE2::Latin1);
      re2::StringPiece rest = groups[2];
      dropped->emplace_back(rest.data(), rest.size());
      for (std::string part; RE2::FindAndConsume(&rest, kPart, &part);) dropped->push_back(part);
    }
    text.erase(at, groups[2].size());
  }
}

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }

void hide(std::string& text, const std::string& value) {
  for (std::size_t at = text.find(value); at != std::string::npos; at = text.find(value, at + 1)) {
    const bool alone =
        (at == 0 || !is_word_letter(text[at - 1])) && !is_word_letter(text[at + value.size()]);
    if (!alone && value.size() < kDistinctLength) continue;
    text.replace(at, value.size(), kHidden);
    at += kHidden.size() - 1;
  }
}

/// Long class names are the only such runs that errors need.
Values random_runs_in(const std::string& text) {
  static const RE2 kRun("([A-Za-z0-9]{24,})", RE2::Latin1);
  static const RE2 kClassName(
      "For[A-Z][a-z]|Config|Model|Error|Exception|Tokenizer|Processor|Memory");
  Values runs;
  re2::StringPiece rest = text;
  for (std::string run; RE2::FindAndConsume(&rest, kRun, &run);) {
    if (!RE2::PartialMatch(run, kClassName)) runs.push_back(run);
  }
  return runs;
}

}  // namespace

std::string without_logins(std::string text, Values* dropped) {
  if (text.find_first_of("@?#") == std::string::npos) return text;
  static const RE2 kPatterns[] = {
      // A password may hold a slash. What follows a colon is otherwise a port.
      {R"((://)([^\s/:@\[]*:\d*[^\s/\d][^\s]*@|[^\s/]*@))", RE2::Latin1},
      // Proxies are often given without a scheme. An image's digest is no host.
      {R"((^|[\s=,])([\w.%+-]+:[^\s/]+@)(?:localhost|[\w-]+\.[\w.-]+|[\w-]+:\d{2,5}(?:$|\W)))",
       RE2::Latin1},
      {R"((://[^\s?#{]*)([?#][^\s"']*[^\s"':;,]))", RE2::Latin1},
      {R"((^[\w.:-]+/[\w./:@-]*)(\?[\w-]+=\S*))", RE2::Latin1}};
  for (const RE2& pattern : kPatterns) drop_matches(text, pattern, dropped);
  return text;
}

Values unknown_values_in(std::string_view text) {
  static const RE2 kPair(R"((?:([A-Za-z][\w.-]*)(?:=|['"]: ?)|(--[\w.-]+|Bearer)[ ;]+))"
                         R"((\[[^\]]*\]|'[^']*'|"[^"]*"|[^\s'",;(){}\[\]-][^\s'",;(){}\[\]]*))",
                         RE2::Latin1);
  static const RE2 kItem(R"(([^\s'",\[\]]+))", RE2::Latin1);
  Values values;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string key, flag, value; RE2::FindAndConsume(&rest, kPair, &key, &flag, &value);) {
    const std::string name = key + flag;
    if (key_holds(name) == Holds::Plain) continue;
    re2::StringPiece items = value;
    for (std::string item; RE2::FindAndConsume(&items, kItem, &item);) {
      // After a flag in a sentence, the next word is rarely its value.
      const bool is_prose = !flag.empty() && item.size() < 2 * kDistinctLength &&
                            std::ranges::all_of(item, [](char c) { return c >= 'a' && c <= 'z'; });
      const bool is_number = to_real(item) && item.size() < kDistinctLength;
      if (!is_prose && !is_number && !is_plain_scalar(name, item)) values.push_back(item);
    }
  }
  return values;
}

Values unknown_values_in_environment(const char* const* environment) {
  Values values;
  for (const char* const* entry = environment; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    const std::string_view name = setting.substr(0, setting.find('='));
    const std::string_view value = setting.substr(std::min(setting.size(), name.size() + 1));
    if (value.size() >= kDistinctLength && !value.starts_with('/') &&
        variable_holds(name, value) != Holds::Plain) {
      values.emplace_back(value);
    }
  }
  return values;
}

std::string with_hidden(std::string text, Values values) {
  text = without_logins(std::move(text));
  std::erase_if(values, [&](const std::string& value) {
    return value.size() < kShortestHidden || !contains(text, value) || contains(kHidden, value);
  });
  // The longest first, since one may hold another.
  std::ranges::stable_sort(values, std::greater{}, &std::string::size);
  for (const std::string& value : values) hide(text, value);
  return text;
}

std::string quotable(std::string text, Values known) {
  text = without_logins(std::move(text), &known);
  std::ranges::move(unknown_values_in(text), std::back_inserter(known));
  std::ranges::move(random_runs_in(text), std::back_inserter(known));
  return with_hidden(std::move(text), std::move(known));
}

}  // namespace kvgauge::secrets
