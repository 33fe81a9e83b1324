#include "input/deployment/shell/pattern.h"

#include <re2/re2.h>

#include <cctype>
#include <memory>
#include <vector>

#include "base/text.h"

namespace kvgauge::deployment::shell {
namespace {

/// Just past the `]` that closes the set at `open`; npos if none does.
std::size_t past_set(std::string_view pattern, std::size_t open) {
  std::size_t at = open + 1;
  if (at < pattern.size() && contains("!^", pattern.substr(at, 1))) ++at;
  for (const std::size_t first = at; at < pattern.size(); ++at) {
    if (pattern.substr(at).starts_with("[:")) {
      at = pattern.find(']', at);
      if (at == pattern.npos) break;
    } else if (pattern[at] == '\\') {
      ++at;
    } else if (pattern[at] == ']' && at > first) {
      return at + 1;
    }
  }
  return pattern.npos;
}

/// Null for a pattern that is not followed.
std::unique_ptr<RE2> compiled_pattern(std::string_view pattern) {
  constexpr std::size_t kLongestPattern = 1024;
  if (pattern.size() > kLongestPattern) return nullptr;
  std::string expression;
  std::vector<char> groups;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const char sign = pattern[i];
    if (contains("@?*+!", {&sign, 1}) && pattern.substr(i + 1).starts_with('(')) {
      if (sign == '!') return nullptr;
      groups.push_back(pattern[i++]);
      expression += "(?:";
    } else if (sign == ')' && !groups.empty()) {
      expression += ')';
      if (groups.back() != '@') expression += groups.back();
      groups.pop_back();
    } else if (sign == '|' && !groups.empty()) {
      expression += sign;
    } else if (sign == '*' || sign == '?') {
      expression += sign == '*' ? ".*" : ".";
    } else if (const std::size_t end = sign == '[' ? past_set(pattern, i) : pattern.npos;
               end != pattern.npos) {
      std::string set(pattern.substr(i, end - i));
      if (set[1] == '!') set[1] = '^';
      expression += set;
      i = end - 1;
    } else {
      if (sign == '\\' && i + 1 < pattern.size()) ++i;
      expression += RE2::QuoteMeta(pattern.substr(i, 1));
    }
  }
  RE2::Options options(RE2::Latin1);
  options.set_dot_nl(true);
  options.set_log_errors(false);
  options.set_longest_match(true);
  auto compiled = std::make_unique<RE2>(expression, options);
  return compiled->ok() ? std::move(compiled) : nullptr;
}

}  // namespace

std::string pattern_for(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (std::ispunct(static_cast<unsigned char>(c)) != 0) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

std::optional<bool> matches(std::string_view pattern, std::string_view text) {
  if (pattern.find_first_of("*?[(\\") == pattern.npos) return pattern == text;
  const std::unique_ptr<RE2> compiled = compiled_pattern(pattern);
  return compiled ? std::optional(RE2::FullMatch(text, *compiled)) : std::nullopt;
}

std::optional<std::string> edited(std::string_view text, std::string_view sign,
                                  std::string_view pattern, std::string_view other) {
  const std::unique_ptr<RE2> compiled = compiled_pattern(pattern);
  if (!compiled) return std::nullopt;
  std::string whole(text);
  if (sign == "/" || sign == "//") {
    std::string rewrite;
    for (const char c : other) rewrite.append(c == '\\' ? 2 : 1, c);
    if (!pattern.empty() && sign == "/") RE2::Replace(&whole, *compiled, rewrite);
    if (!pattern.empty() && sign == "//") RE2::GlobalReplace(&whole, *compiled, rewrite);
    return whole;
  }
  for (std::size_t tried = 0; tried <= text.size(); ++tried) {
    const std::size_t length = sign.size() == 1 ? tried : text.size() - tried;
    const std::size_t from = sign.ends_with('#') ? 0 : text.size() - length;
    if (RE2::FullMatch(text.substr(from, length), *compiled)) {
      return whole.replace(from, length, other);
    }
  }
  return whole;
}

}  // namespace kvgauge::deployment::shell
