#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <numeric>
#include <system_error>

#include "message/message.h"

// Emscripten's libc++ has no from_chars for reals. This is the library that libstdc++'s calls.
#ifndef __cpp_lib_to_chars
#include <fast_float/fast_float.h>
#endif

namespace kvgauge {
namespace {

template <typename Number>
auto read_number(const char* start, const char* end, Number& number) {
  return std::from_chars(start, end, number);
}

#ifndef __cpp_lib_to_chars
auto read_number(const char* start, const char* end, double& number) {
  return fast_float::from_chars(start, end, number);
}
#endif

template <typename Number>
std::optional<Number> to_number(std::string_view text) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = read_number(text.data(), end, number);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return number;
}

/// Letters and digits alone, in lower case: people vary the rest freely.
std::string skeleton(std::string_view name) {
  constexpr std::size_t kLongestName = 128;
  std::string kept = lower(name.substr(0, kLongestName));
  std::erase_if(kept, [](unsigned char c) { return std::isalnum(c) == 0; });
  return kept;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({row[j] + 1, row[j - 1] + 1, replaced});
    }
  }
  return row.back();
}

}  // namespace

std::string lower(std::string_view text) {
  std::string changed(text);
  for (char& c : changed) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return changed;
}

std::string upper(std::string_view text) {
  std::string changed(text);
  for (char& c : changed) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return changed;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (;;) {
    const std::size_t end = text.find(separator);
    pieces.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

std::optional<std::int64_t> to_integer(std::string_view text) {
  return to_number<std::int64_t>(text);
}

std::optional<double> to_real(std::string_view text) {
  const std::optional<double> number = to_number<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::string printable(std::string_view text) {
  std::string safe(text);
  for (std::size_t i = 0; i < safe.size(); ++i) {
    const auto byte = static_cast<unsigned char>(safe[i]);
    const bool c1_control = i > 0 && safe[i - 1] == '\xc2' && byte >= 0x80 && byte < 0xa0;
    if (c1_control) safe[i - 1] = '?';
    if (c1_control || byte < 0x20 || byte == 0x7f) safe[i] = '?';
  }
  return safe;
}

std::vector<std::string> nearest(std::string_view typed, std::span<const std::string> choices) {
  constexpr std::size_t kMostSuggestions = 3;
  const std::string wanted = skeleton(typed);
  std::vector<std::pair<std::size_t, std::string>> near;
  for (const std::string& choice : choices) {
    const std::string offered = skeleton(choice);
    const std::size_t distance = edit_distance(wanted, offered);
    const bool part_of_it = wanted.size() >= 3 && contains(offered, wanted);
    if (part_of_it || distance <= std::max<std::size_t>(1, wanted.size() / 3)) {
      near.emplace_back(distance, choice);
    }
  }
  std::ranges::sort(near);
  std::vector<std::string> best;
  for (std::size_t i = 0; i < std::min(near.size(), kMostSuggestions); ++i) {
    best.push_back(near[i].second);
  }
  return best;
}

std::string did_you_mean(std::string_view typed, std::span<const std::string> choices) {
  const std::vector<std::string> near = nearest(typed, choices);
  if (near.empty()) return "";
  if (near.size() == 1) return say("; did you mean {name}?", near[0]);
  if (near.size() == 2) return say("; did you mean {first} or {second}?", near[0], near[1]);
  return say("; did you mean {first} or {second} or {third}?", near[0], near[1], near[2]);
}

std::string system_cause(int error) {
  switch (error) {
    case ENOENT:
      return say("no such file or directory");
    case EACCES:
      return say("permission denied");
    case EPERM:
      return say("operation not permitted");
    case EISDIR:
      return say("is a directory");
    case ENOTDIR:
      return say("not a directory");
    case ENOSPC:
      return say("no space left on device");
    case EDQUOT:
      return say("disk quota exceeded");
    case EROFS:
      return say("read-only file system");
    case ENAMETOOLONG:
      return say("file name too long");
    case EFBIG:
      return say("file too large");
    default:
      return say("the system reports \"{detail}\"", lower(std::generic_category().message(error)));
  }
}

}  // namespace kvgauge
