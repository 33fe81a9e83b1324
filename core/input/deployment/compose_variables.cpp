#include "input/deployment/compose_variables.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <utility>

#include "base/text.h"
#include "message/message.h"

namespace kvgauge::deployment {

class ComposeVariables::Interpolation {
 public:
  /// Adds a stretch of the text to a result, in its places.
  using Append = std::function<void(std::size_t from, std::size_t to, PlacedText& result)>;

  /// `earlier` are the variables of the same file, which count after all others.
  Interpolation(const ComposeVariables& variables, const PlacedVariables& earlier,
                const std::string& text, Append append)
      : variables_(variables), earlier_(earlier), text_(text), append_(std::move(append)) {}

  PlacedText result() && {
    add(0, text_.size(), 0);
    if (result_.empty()) append_(0, 0, result_);
    return std::move(result_);
  }

 private:
  Place place_at(std::size_t offset) const {
    PlacedText probe;
    append_(offset, offset, probe);
    return probe.front().place;
  }

  std::size_t end_of_name(std::size_t at, std::size_t end) const {
    if (at < end && std::isdigit(static_cast<unsigned char>(text_[at])) != 0) return at;
    while (at < end &&
           (std::isalnum(static_cast<unsigned char>(text_[at])) != 0 || text_[at] == '_')) {
      ++at;
    }
    return at;
  }

  [[noreturn]] void refuse_braces(std::size_t at) const {
    refuse(
        "{place}: Compose takes only a name between ${{ and }}, then :-, :+ or :? and a text; "
        "write $$ for a dollar that is meant for a shell",
        where(place_at(at)));
  }

  void add(std::size_t from, std::size_t end, int depth) {
    if (depth > kDeepestNesting) {
      refuse("{place}: defaults nest deeper than the limit of {most}", where(place_at(from)),
             kDeepestNesting);
    }
    while (from < end) {
      const std::size_t dollar =
          std::min(std::string_view(text_).substr(0, end).find('$', from), end);
      if (from < dollar) append_(from, dollar, result_);
      if (dollar == end) return;
      variables_.budget_->spend(0, place_at(dollar));
      const char next = dollar + 1 < end ? text_[dollar + 1] : ' ';
      from = end_of_name(dollar + 1, end);
      if (next == '{') {
        from = add_braced(dollar, end, depth);
      } else if (from > dollar + 1) {
        add_value(text_.substr(dollar + 1, from - dollar - 1), dollar);
      } else {
        append_(dollar, dollar + 1, result_);
        from = dollar + (next == '$' ? 2 : 1);
      }
    }
  }

  std::optional<PlacedText> value_of(const std::string& name, std::size_t at) const {
    if (std::optional<PlacedText> value = variables_.value(name, place_at(at))) return value;
    const auto own = earlier_.find(name);
    return own == earlier_.end() ? std::nullopt : std::optional(own->second);
  }

  void add_value(const std::string& name, std::size_t at) {
    const PlacedText reference = {{name, place_at(at), TextRun::Kind::Reference}};
    variables_.budget_->fill(value_of(name, at).value_or(reference), result_);
  }

  /// Gives the offset after the closing brace.
  std::size_t add_braced(std::size_t dollar, std::size_t end, int depth) {
    std::size_t sign = end_of_name(dollar + 2, end);
    const std::string name = text_.substr(dollar + 2, sign - dollar - 2);
    std::size_t closer = sign;
    for (int open = 1; closer < end; ++closer) {
      if (text_[closer] == '{') ++open;
      if (text_[closer] == '}' && --open == 0) break;
    }
    if (name.empty() || closer == end) refuse_braces(dollar);
    if (sign == closer) {
      add_value(name, dollar);
      return closer + 1;
    }
    const bool takes_empty_for_unset = text_[sign] == ':';
    if (takes_empty_for_unset) ++sign;
    const char kind = text_[sign];
    if (!contains("-+?", {&kind, 1})) refuse_braces(dollar);

    const std::optional<PlacedText> value = value_of(name, dollar);
    const std::string plain = value ? plain_text(*value) : "";
    variables_.budget_->spend(plain.size(), place_at(dollar));
    const bool is_set = value && !(takes_empty_for_unset && plain.empty());
    if (kind == (is_set ? '+' : '-')) {
      add(sign + 1, closer, depth + 1);
    } else if (is_set) {
      add_value(name, dollar);
    } else if (kind == '?') {
      result_.push_back({name, place_at(dollar), TextRun::Kind::Reference});
    }
    return closer + 1;
  }

  const ComposeVariables& variables_;
  const PlacedVariables& earlier_;
  const std::string& text_;
  Append append_;
  PlacedText result_;
};

namespace {

/// Takes a value in quotes from the start of `rest`. An escaped dollar becomes Compose's `$$`.
std::string take_quoted_value(std::string_view& rest, const Place& place) {
  const char quote = rest.front();
  std::string value;
  for (std::size_t at = 1; at < rest.size(); ++at) {
    if (rest[at] == quote) {
      rest.remove_prefix(at + 1);
      return value;
    }
    const char next = at + 1 < rest.size() ? rest[at + 1] : ' ';
    const std::size_t escape = std::string_view("nrt\\$").find(next);
    if (rest[at] == '\\' && next == quote) {
      value += rest[++at];
    } else if (rest[at] == '\\' && quote == '"' && escape != std::string_view::npos) {
      value.append(next == '$' ? 2 : 1, "\n\r\t\\$"[escape]);
      ++at;
    } else {
      value += rest[at];
    }
  }
  refuse("{place}: the value's quote is not closed", where(place));
}

}  // namespace

PlacedVariables ComposeVariables::read(const LaunchFile& file, bool raw) const {
  static const RE2 kSkipped(R"((?:\s|#[^\n]*)*)", RE2::Latin1);
  static const RE2 kName(R"((?:export[ \t]+)?([\w.\[\]-]+)[ \t]*(?:([=:])[ \t]*|\n|$))",
                         RE2::Latin1);
  budget_->spend(file.text.size(), {file.name});
  PlacedVariables variables;
  Place place{file.name, 1};
  re2::StringPiece rest(file.text);
  const char* counted_to = rest.data();
  while (RE2::Consume(&rest, kSkipped) && !rest.empty()) {
    place.line += static_cast<int>(std::count(counted_to, rest.data(), '\n'));
    counted_to = rest.data();
    std::string name;
    std::string sign;
    if (!RE2::Consume(&rest, kName, &name, &sign)) {
      refuse("{place}: this line is not NAME=value", where(place));
    }
    if (sign.empty()) {
      if (std::optional<PlacedText> outside = value(name, place)) variables[name] = *outside;
      continue;
    }
    std::string_view after(rest.data(), rest.size());
    const char first = raw || after.empty() ? ' ' : after.front();
    std::string text;
    if (first == '"' || first == '\'') {
      text = take_quoted_value(after, place);
    } else {
      const std::string_view line = after.substr(0, after.find('\n'));
      text = raw ? line : trim(line.substr(0, line.find(" #")));
      after.remove_prefix(line.size());
    }
    rest.remove_prefix(rest.size() - after.size());
    const auto append = [&](std::size_t from, std::size_t to, PlacedText& result) {
      result.push_back({text.substr(from, to - from), place});
    };
    PlacedText filled = raw || first == '\''
                            ? text_at(text, place)
                            : Interpolation(*this, variables, text, append).result();
    variables[name] = std::move(filled);
  }
  return variables;
}

void ComposeVariables::add_defaults(const LaunchFile& file) { defaults_.merge(read(file, false)); }

std::optional<PlacedText> ComposeVariables::value(const std::string& name,
                                                  const Place& asked) const {
  if (std::optional<std::string> set = context_->variable(name)) {
    return text_at(std::move(*set), asked);
  }
  const auto found = defaults_.find(name);
  return found == defaults_.end() ? std::nullopt : std::optional(found->second);
}

PlacedText ComposeVariables::interpolated(const Yaml& scalar) const {
  budget_->spend(scalar.text().size(), place_of(scalar));
  const auto append = [&](std::size_t from, std::size_t to, PlacedText& result) {
    append_written(scalar, from, to, result);
  };
  const PlacedVariables none;
  return Interpolation(*this, none, scalar.text(), append).result();
}

}  // namespace kvgauge::deployment
