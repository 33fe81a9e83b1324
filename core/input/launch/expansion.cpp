#include "input/launch/expansion.h"

#include <re2/re2.h>

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "message/message.h"

namespace kvgauge::launch {
namespace {

constexpr int kDeepestDefault = 8;

/// What stands between the bracket at the start of `rest` and the one that closes it.
std::string take_bracketed(std::string_view& rest) {
  const char open = rest.front();
  const char close = open == '(' ? ')' : '}';
  int depth = 0;
  for (std::size_t i = 0; i < rest.size(); ++i) {
    if (rest[i] == open) ++depth;
    if (rest[i] != close || --depth > 0) continue;
    std::string inside(rest.substr(1, i - 1));
    rest.remove_prefix(i + 1);
    return inside;
  }
  refuse("the command has an opening ${open} and no closing {close}", open, close);
}

/// `NAME`, then what may follow it between braces: `:-default`, `:?message`.
struct Parameter {
  std::string name;
  std::string sign;
  std::string operand;

  bool has_default() const { return sign.ends_with('-') || sign.ends_with('='); }
};

/// Without a name for a form that is not followed, such as `${NAME%.gguf}`.
Parameter parameter_in(const std::string& text) {
  static const RE2 kParameter(R"((?s)(\w+)(?:(:?[-=?])(.*))?)", RE2::Latin1);
  Parameter read;
  return RE2::FullMatch(text, kParameter, &read.name, &read.sign, &read.operand) ? read
                                                                                 : Parameter{};
}

std::string_view without_quotes(std::string_view text) {
  const bool quoted =
      text.size() > 1 && text.front() == text.back() && contains("\"'", text.substr(0, 1));
  return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace

std::vector<Piece> value_or_reference(const std::string& text, const Variables& known) {
  const Parameter parameter = parameter_in(text);
  const std::optional<std::string> value = value_in(known, parameter.name);
  if (!value || (value->empty() && parameter.sign.starts_with(':'))) return {{text, true}};
  return pieces_of(*value);
}

std::vector<Piece> take_expansion(std::string_view& rest, const Variables& known) {
  static const RE2 kName(R"(\$(?:(?i:env):)?([A-Za-z_]\w*|[0-9@*!?]))", RE2::Latin1);
  re2::StringPiece after(rest.data(), rest.size());
  if (std::string name; RE2::Consume(&after, kName, &name)) {
    rest.remove_prefix(rest.size() - after.size());
    return value_or_reference(name, known);
  }
  rest.remove_prefix(1);
  if (rest.starts_with('{')) return value_or_reference(take_bracketed(rest), known);
  if (!rest.starts_with('(')) return {{"$"}};
  const std::string inside = take_bracketed(rest);
  return {{inside == "pwd" ? "PWD" : "(" + inside + ")", true}};
}

std::string interpolated(std::string_view text, const Variables& known) {
  std::vector<Piece> pieces;
  while (!text.empty()) {
    if (text.starts_with('$') && !text.starts_with("$$")) {
      std::ranges::move(take_expansion(text, known), std::back_inserter(pieces));
      continue;
    }
    if (text.starts_with("$$")) text.remove_prefix(1);
    pieces.push_back({std::string(text.substr(0, text.find('$', 1)))});
    text.remove_prefix(pieces.back().text.size());
  }
  return word_from(pieces);
}

std::string with_defaults(std::string_view word, const Variables& known) {
  std::string filled(word);
  for (int depth = 0; depth < kDeepestDefault && contains(filled, "${"); ++depth) {
    std::vector<Piece> pieces;
    for (const Piece& piece : pieces_of(filled)) {
      const Parameter parameter = piece.is_reference ? parameter_in(piece.text) : Parameter{};
      if (parameter.has_default()) {
        std::ranges::move(pieces_of(interpolated(without_quotes(parameter.operand), known)),
                          std::back_inserter(pieces));
      } else {
        pieces.push_back(piece);
      }
    }
    filled = word_from(pieces);
  }
  return filled;
}

void refuse_unexpanded(std::string_view place, std::string_view word) {
  const std::string reference = references_in(word).at(0);
  if (!reference.starts_with("${")) {
    refuse(
        "{place}: what {reference} prints is not known, and memory depends on it; write the value "
        "there",
        printable(place), printable(reference));
  }
  refuse(
      "{place}: {reference} has no value in this command, and memory depends on it; set it earlier "
      "in the command, or write the value there",
      printable(place), printable(reference));
}

}  // namespace kvgauge::launch
