#include "input/deployment/shell/printed.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "base/text.h"
#include "input/launch/shell_lexer.h"
#include "model/word_list.h"

namespace kvgauge::deployment::shell {
namespace {

using Texts = std::vector<std::string>;

constexpr std::int64_t kLongestSequence = 4096;

Value echoed(std::span<const Value> words, Origin origin) {
  std::string options;
  for (; !words.empty() && has_word("-n -e -E -ne -en", marked(words[0]));
       words = words.subspan(1)) {
    options += marked(words[0]);
  }
  Value line;
  for (const Value& word : words) {
    if (&word != words.data()) line.push_back({" ", origin});
    append(line, word);
  }
  for (Run& run : line) {
    if (contains(options, "e")) run.text = launch::with_escapes_read(run.text);
  }
  if (!contains(options, "n")) line.push_back({"\n", origin});
  return line;
}

/// With `%s` and `%d` only.
std::optional<Value> formatted(std::span<const Value> words, Origin origin, Ledger& ledger) {
  if (!words.empty() && marked(words[0]) == "--") words = words.subspan(1);
  if (words.empty() || !known(words[0])) return std::nullopt;
  const std::string format = marked(words[0]);
  Value text;
  for (std::size_t next = 1, before = 0; next > before && (before == 0 || next < words.size());) {
    before = next;
    ledger.spend(format.size());
    for (std::size_t at = 0; at < format.size();) {
      const std::size_t sign = std::min(format.find('%', at), format.size());
      text.push_back({launch::with_escapes_read(format.substr(at, sign - at)), origin});
      const std::string field = format.substr(sign, 2);
      if (field == "%%") {
        text.push_back({"%", origin});
      } else if (field == "%s" || field == "%d") {
        if (next < words.size()) append(text, words[next++]);
      } else if (!field.empty()) {
        return std::nullopt;
      }
      at = sign + 2;
    }
  }
  return text;
}

std::optional<std::string> sequence_of(const Texts& words) {
  std::string separator = "\n";
  std::vector<std::int64_t> numbers;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i].starts_with("-s")) {
      separator = words[i] == "-s" && i + 1 < words.size() ? words[++i] : words[i].substr(2);
      continue;
    }
    const std::optional<std::int64_t> number = to_integer(words[i]);
    if (!number || words[i].size() > 12 || separator.size() > 2) return std::nullopt;
    numbers.push_back(*number);
  }
  if (numbers.empty() || numbers.size() > 3 || separator.size() > 2) return std::nullopt;
  const std::int64_t first = numbers.size() == 1 ? 1 : numbers[0];
  const std::int64_t step = numbers.size() == 3 ? numbers[1] : 1;
  if (step <= 0 || (numbers.back() - first) / step > kLongestSequence) return std::nullopt;
  Texts all;
  for (std::int64_t n = first; n <= numbers.back(); n += step) all.push_back(std::to_string(n));
  return join(all, separator);
}

std::optional<std::string> path_printed(std::string_view program, Texts words,
                                        const std::optional<std::string>& folder) {
  std::erase_if(words, [](const std::string& word) { return has_word("-- -f -e -m -P -L", word); });
  if (program == "pwd") return folder;
  if (words.empty() || words.size() > 2 || words[0].starts_with('-')) return std::nullopt;
  std::string path = words[0];
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  if (program == "basename") {
    path.erase(0, path.rfind('/') + 1);
    if (words.size() == 2 && path.ends_with(words[1])) path.resize(path.size() - words[1].size());
    return path;
  }
  if (program != "dirname") return folder ? std::optional(resolved(*folder, path)) : std::nullopt;
  if (path.starts_with(kStartingFolder)) return resolved(path, "..");
  return contains(path, "/") ? path.substr(0, std::max<std::size_t>(path.rfind('/'), 1)) : ".";
}

std::optional<std::string> filtered(std::string_view program, const Texts& words,
                                    std::string text) {
  if (program == "wc" && words == Texts{"-l"})
    return std::to_string(std::ranges::count(text, '\n'));
  if (program == "wc" && words == Texts{"-w"}) {
    return std::to_string(words_in(value_of(text, {})).size());
  }
  if (program != "tr" || words.size() != 2) return std::nullopt;
  if (!text.ends_with('\n')) return std::nullopt;
  const std::string from = launch::with_escapes_read(words[0]);
  const std::string to = launch::with_escapes_read(words[1]);
  if (from == "[:upper:]" && to == "[:lower:]") {
    text = lower(text);
  } else if (from.size() == 1 && to.size() == 1 && from != "\n") {
    std::ranges::replace(text, from[0], to[0]);
  } else {
    return std::nullopt;
  }
  text.pop_back();
  return text;
}

}  // namespace

std::optional<Value> printed_by(const Values& words, const std::optional<Value>& input,
                                const Value& folder, Ledger& ledger) {
  const std::string program = marked(words[0]);
  const std::span<const Value> arguments = std::span(words).subspan(1);
  const Origin origin = origin_of(words.back());
  if (program == "echo") return echoed(arguments, origin);
  if (program == "printf") return formatted(arguments, origin, ledger);
  if (program == "cat" && arguments.empty()) return input;
  Texts texts;
  for (const Value& argument : arguments) {
    if (!known(argument)) return std::nullopt;
    texts.push_back(marked(argument));
  }
  std::optional<std::string> line;
  if (program == "seq") {
    line = sequence_of(texts);
  } else if (has_word("pwd dirname basename realpath readlink", program)) {
    line = path_printed(program, texts, known(folder));
  } else if (input && known(*input)) {
    line = filtered(program, texts, marked(*input));
  }
  return line ? std::optional(value_of(*line + "\n", origin)) : std::nullopt;
}

}  // namespace kvgauge::deployment::shell
