#include "input/deployment/unit_file.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "input/launch/shell_lexer.h"
#include "input/launch/typography.h"
#include "message/message.h"

namespace kvgauge::deployment {
namespace {

bool ends_in_backslash(std::string_view line) {
  return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
}

/// systemd takes these for letters, so the service would not get what the file shows.
void refuse_typographic(std::string_view line, const Place& place) {
  if (std::ranges::none_of(kTypography,
                           [&](const Typographic& sign) { return contains(line, sign.shown); }))
    return;
  refuse(
      "{place}: the line has a curly quote or a non-breaking space or hyphen, which systemd reads "
      "as a letter; "
      "type the plain one",
      where(place));
}

}  // namespace

std::vector<UnitSetting> unit_settings(const LaunchFile& file, shell::Ledger& ledger) {
  std::vector<UnitSetting> settings;
  std::string section;
  shell::Origin origin = ledger.origin_at({file.name, 0});
  bool goes_on = false;
  ledger.spend(file.text.size());
  for (std::string& line : split(file.text, '\n')) {
    ++origin.line;
    const std::string_view shown = trim(line);
    if (shown.starts_with('#') || shown.starts_with(';')) continue;
    const bool continues = std::exchange(goes_on, ends_in_backslash(line));
    if (goes_on) line.back() = ' ';
    if (!continues && trim(line).empty()) {
      goes_on = false;
      continue;
    }
    if (!continues && shown.starts_with('[') && shown.ends_with(']')) {
      section = shown.substr(1, shown.size() - 2);
      continue;
    }
    if (!continues) {
      const std::size_t equals = line.find('=');
      const std::string key(equals == line.npos ? ""
                                                : trim(std::string_view(line).substr(0, equals)));
      settings.push_back({section, key, {}, origin});
      line.erase(0, line.find_first_not_of(" \t", equals + 1));
    }
    const std::string& key = settings.back().key;
    if (key != "Description" && section != "Unit")
      refuse_typographic(key + line, ledger.place_of(origin));
    if (!goes_on) line.erase(line.find_last_not_of(" \t") + 1);
    settings.back().value.push_back({std::move(line), origin});
  }
  return settings;
}

shell::Values unit_words(const shell::Value& text, const shell::Ledger& ledger) {
  static const RE2 kEscape(R"(\\(?:x[[:xdigit:]]{2}|[0-7]{3}|.))", RE2::Latin1);
  shell::Values words;
  bool in_word = false;
  bool is_plain = true;
  char quote = 0;
  const auto end_word = [&] {
    if (std::exchange(in_word, false) && is_plain && shell::marked(words.back()) == ";")
      words.back().clear();
    is_plain = true;
  };
  for (const shell::Run& run : text) {
    bool starts_run = true;
    const auto add = [&](std::string_view signs) {
      if (!std::exchange(in_word, true)) words.emplace_back();
      if (std::exchange(starts_run, false) || words.back().empty())
        words.back().push_back({"", run.origin, run.gap});
      words.back().back().text += signs;
    };
    if (run.gap) add("");
    for (re2::StringPiece rest(run.text); !rest.empty();) {
      const char sign = rest[0];
      const std::string_view start(rest.data(), rest.size());
      if (sign == '\\' && RE2::Consume(&rest, kEscape)) {
        const std::string_view escape = start.substr(0, start.size() - rest.size());
        add(escape == "\\s" ? " " : escape == "\\;" ? ";" : launch::with_escapes_read(escape));
        is_plain = false;
        continue;
      }
      rest.remove_prefix(1);
      if (quote == 0 ? sign == '"' || sign == '\'' : sign == quote) {
        quote = quote == 0 ? sign : '\0';
        is_plain = false;
        add("");
      } else if (quote == 0 && contains(" \t\n", {&sign, 1})) {
        end_word();
      } else {
        add({&sign, 1});
      }
    }
  }
  if (quote != 0) {
    refuse("{place}: the command's quote is not closed",
           where(ledger.place_of(words.back().front().origin)));
  }
  end_word();
  return words;
}

shell::Values environment_file(const LaunchFile& file, bool raw, shell::Ledger& ledger) {
  static const RE2 kName(R"([ \t]*([A-Za-z_]\w*)[ \t]*=[ \t]*)", RE2::Latin1);
  static const RE2 kLine(R"(([^\n]*)\n?)", RE2::Latin1);
  // Quotes are special only where a value starts, or where others have just ended.
  static const RE2 kQuoted(R"re((?s)(?:'([^']*)'|"((?:[^"\\]|\\.)*)")[ \t]*)re", RE2::Latin1);
  static const RE2 kBare(R"((?s)((?:[^\n\\]|\\.)*)\n?)", RE2::Latin1);
  static const RE2 kQuotedEscape(R"(\\(?:\n|(["\\`$])))", RE2::Latin1);
  static const RE2 kBareEscape(R"((?s)\\(?:\n|(.)))", RE2::Latin1);
  shell::Values variables;
  shell::Origin origin = ledger.origin_at({file.name, 1});
  ledger.spend(file.text.size());
  for (re2::StringPiece rest(file.text); !rest.empty();) {
    const char* const start = rest.data();
    std::string name;
    std::string value;
    if (!RE2::Consume(&rest, kName, &name) || raw) {
      RE2::Consume(&rest, kLine, &value);
    } else {
      std::string single;
      for (std::string text; RE2::Consume(&rest, kQuoted, &single, &text);) {
        RE2::GlobalReplace(&text, kQuotedEscape, R"(\1)");
        value.append(single).append(text);
      }
      std::string bare;
      RE2::Consume(&rest, kBare, &bare);
      refuse_typographic(bare, ledger.place_of(origin));
      RE2::GlobalReplace(&bare, kBareEscape, R"(\1)");
      value += trim(bare);
    }
    if (!name.empty())
      variables.push_back(shell::value_of(fmt::format("{}={}", name, value), origin));
    origin.line += static_cast<int>(std::count(start, rest.data(), '\n'));
  }
  return variables;
}

}  // namespace kvgauge::deployment
