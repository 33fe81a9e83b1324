#include "input/launch/shell_lexer.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <utility>

#include "base/text.h"
#include "input/launch/expansion.h"
#include "input/launch/typography.h"
#include "input/launch/words.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::launch {
namespace {

/// Further than any editor's line, so that a search for a closing sign stays short.
constexpr std::size_t kFurthestClosingSign = 4096;

bool starts_with_any(std::string_view text, std::string_view signs) {
  return !text.empty() && signs.find(text.front()) != std::string_view::npos;
}

/// The length of what `pattern` matches at the start of `text`.
std::optional<std::size_t> matched_length(std::string_view text, const RE2& pattern) {
  re2::StringPiece after(text.data(), text.size());
  if (!RE2::Consume(&after, pattern)) return std::nullopt;
  return text.size() - after.size();
}

const Typographic* typographic_sign_at(std::string_view text) {
  if (!starts_with_any(text, "\xc2\xe2")) return nullptr;
  const auto* found = std::ranges::find_if(
      kTypography, [&](const Typographic& sign) { return text.starts_with(sign.shown); });
  return found == std::end(kTypography) ? nullptr : found;
}

/// Whether a quote like the curly one at the start of `text` follows on its line.
bool closes_on_its_line(std::string_view text, const Typographic& opening) {
  text = text.substr(opening.shown.size(), kFurthestClosingSign);
  text = text.substr(0, text.find('\n'));
  return std::ranges::any_of(kTypography, [&](const Typographic& sign) {
    return sign.typed == opening.typed && contains(text, sign.shown);
  });
}

}  // namespace

class ShellLexer::Deeper {
 public:
  explicit Deeper(ShellLexer& lexer) : lexer_(lexer) {
    if (++lexer_.depth_ > kDeepest) {
      throw ShellError(say("the script nests more than {most} deep", kDeepest), lexer_.line_);
    }
  }
  Deeper(const Deeper&) = delete;
  Deeper& operator=(const Deeper&) = delete;
  ~Deeper() { --lexer_.depth_; }

 private:
  ShellLexer& lexer_;
};

std::string_view Token::plain() const {
  const bool is_plain = kind == Kind::Word && parts.size() == 1 &&
                        parts[0].kind == WordPart::Kind::Text && !parts[0].quoted;
  return is_plain ? std::string_view(parts[0].text) : std::string_view();
}

std::string_view ShellLexer::take(std::size_t count) {
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(taken.size());
  for (const char c : taken) line_ += c == '\n' ? 1 : 0;
  return taken;
}

bool ShellLexer::take_if(std::string_view text) {
  return rest_.starts_with(text) && !take(text.size()).empty();
}

/// The next character as it was typed, or none for one that shows as nothing.
std::string_view ShellLexer::take_typed() {
  const Typographic* sign = typographic_sign_at(rest_);
  if (sign == nullptr) return take(1);
  if (typographic_line_ == 0) typographic_line_ = line_;
  take(sign->shown.size());
  return sign->typed;
}

void ShellLexer::add(Parts& parts, std::string_view text, bool quoted) const {
  if (parts.empty() || parts.back().kind != WordPart::Kind::Text || parts.back().quoted != quoted) {
    parts.push_back({WordPart::Kind::Text, "", quoted, line_});
  }
  parts.back().text += text;
}

Token ShellLexer::next(bool starts_step) {
  skip_blanks(starts_step);
  Token token{.line = line_};
  if (rest_.empty()) return token;
  if (take_if("\n")) {
    token.kind = Token::Kind::LineEnd;
    read_documents();
    return token;
  }
  if (dialect_ == Dialect::Script) {
    if (read_script_operator(token)) return token;
  } else if (!read_placeholder(token.parts) && dialect_ == Dialect::Pasted &&
             read_pasted_operator(token)) {
    return token;
  }
  read_word(token);
  return token;
}

void ShellLexer::skip_blanks(bool starts_step) {
  while (!rest_.empty()) {
    const Typographic* sign = typographic_sign_at(rest_);
    if (starts_with_any(rest_, dialect_ == Dialect::Quoted ? " \t\r\n" : " \t\r") ||
        (sign != nullptr && trim(sign->typed).empty())) {
      take_typed();
    } else if (rest_.starts_with('#')) {
      take(rest_.find('\n'));
    } else if (dialect_ == Dialect::Script ? !take_if("\\\n") : !skip_pasted_aside(starts_step)) {
      return;
    }
  }
}

/// A Markdown fence, a prompt, or the mark with which sh, PowerShell or cmd continue a line.
bool ShellLexer::skip_pasted_aside(bool starts_step) {
  static const RE2 kPrompt(R"((?:\$|>|PS>|&|command:(?:[ \t]+[>|]-?)?)\s+|(?i:\$env:))",
                           RE2::Latin1);
  static const RE2 kContinuation(R"([\\`^](?:[ \t\r]*\n|[ \t\r]|$))", RE2::Latin1);
  std::optional<std::size_t> length;
  if (rest_.starts_with("```")) {
    length = rest_.find('\n');
  } else if (dialect_ == Dialect::Pasted && starts_step) {
    // A notebook runs a line that starts with "!".
    const bool is_run = rest_.starts_with('!') && !rest_.starts_with("! ");
    length = is_run ? 1 : matched_length(rest_, kPrompt);
  }
  if (!length && starts_with_any(rest_, "\\`^")) length = matched_length(rest_, kContinuation);
  return length && !take(*length).empty();
}

/// `<a GGUF of org/name>` is one word, also where it lost its quotes.
bool ShellLexer::read_placeholder(Parts& parts) {
  static const RE2 kPlaceholder(R"(<[A-Za-z][^<>\n]{0,500}[^<>\s]>)", RE2::Latin1);
  if (!rest_.starts_with('<') || (!parts.empty() && !parts.back().text.ends_with('='))) {
    return false;
  }
  const std::size_t next_sign = rest_.substr(0, kFurthestClosingSign).find_first_of("<>", 1);
  if (next_sign == rest_.npos || rest_[next_sign] == '<') return false;
  const std::optional<std::size_t> length = matched_length(rest_, kPlaceholder);
  if (!length || (*length < rest_.size() && !starts_with_any(rest_.substr(*length), " \t\r\n;/"))) {
    return false;
  }
  add(parts, take(*length), true);
  return true;
}

bool ShellLexer::read_pasted_operator(Token& token) {
  static const RE2 kRedirection(R"(2>&1|1?>&2|>&|[12&]?>>?|\*>|<)", RE2::Latin1);
  if (!starts_with_any(rest_, "<>12&*|;")) return false;
  if (rest_.starts_with("<<")) {
    refuse("the command has a here-document (<<), which is not read; put its text in a file");
  }
  if (const std::optional<std::size_t> length = matched_length(rest_, kRedirection)) {
    token.kind = Token::Kind::Redirection;
    token.sign = take(*length);
    return true;
  }
  if (!is_separator(rest_.substr(0, 1))) return false;
  token.kind = Token::Kind::Operator;
  token.sign = take(is_separator(rest_.substr(0, 2)) ? 2 : 1);
  return true;
}

/// People leave `|`, `&` and `;` unquoted in patterns, addresses and a Windows PATH, so inside a
/// word these are text.
bool ShellLexer::ends_pasted_word(const Parts& parts) const {
  static const RE2 kSetting(R"((?i)^;(\$env:|export |set |[a-z_]\w*=))", RE2::Latin1);
  if (!starts_with_any(rest_, "&|;")) return false;
  const std::string_view sign = rest_.substr(0, is_separator(rest_.substr(0, 2)) ? 2 : 1);
  if (rest_.size() == sign.size() || sign == "&&" ||
      starts_with_any(rest_.substr(sign.size()), " \t\r\n")) {
    return true;
  }
  return !parts.empty() && !parts.front().text.starts_with('-') &&
         RE2::PartialMatch(rest_, kSetting);
}

bool ShellLexer::read_script_operator(Token& token) {
  static const RE2 kRedirection(R"(&>>?|\d{0,3}(?:<<<|<<-?|<[&>]?|>[>&|]?))", RE2::Latin1);
  if (rest_.starts_with("<(") || rest_.starts_with(">(")) return false;
  if (read_placeholder(token.parts)) return false;
  if (const std::size_t length = arithmetic_length(); length > 0) {
    token.kind = Token::Kind::Arithmetic;
    token.parts = {{WordPart::Kind::Arithmetic, std::string(take(length).substr(2, length - 4)),
                    false, token.line}};
    return true;
  }
  if (starts_with_any(rest_, "&<>0123456789")) {
    if (const std::optional<std::size_t> length = matched_length(rest_, kRedirection)) {
      token.kind = Token::Kind::Redirection;
      token.sign = take(*length);
      if (contains(token.sign, "<<") && !contains(token.sign, "<<<")) await_document(token);
      return true;
    }
  }
  if (!starts_with_any(rest_, "&|;()")) return false;
  std::size_t length = 3;
  while (length > 1 && !has_word(";;& ;; ;& && || |&", rest_.substr(0, length))) --length;
  token.kind = Token::Kind::Operator;
  token.sign = take(length);
  return true;
}

void ShellLexer::await_document(Token& token) {
  skip_blanks(false);
  Token delimiter;
  read_word(delimiter);
  Awaited awaited{"", token.sign.ends_with('-'), std::make_shared<HereDocument>()};
  for (const WordPart& part : delimiter.parts) {
    awaited.delimiter += part.text;
    if (part.quoted) awaited.document->expands = false;
  }
  token.document = awaited.document;
  awaited_.push_back(std::move(awaited));
}

void ShellLexer::read_documents() {
  for (const Awaited& awaited : std::exchange(awaited_, {})) {
    awaited.document->line = line_;
    for (;;) {
      if (rest_.empty()) {
        throw ShellError(say("no line holds only {delimiter}, so the here-document never ends",
                             printable(awaited.delimiter)),
                         awaited.document->line - 1);
      }
      std::string_view text = take(rest_.find('\n'));
      take(1);
      while (awaited.without_tabs && text.starts_with('\t')) text.remove_prefix(1);
      if (text == awaited.delimiter) break;
      awaited.document->text.append(text).append("\n");
    }
  }
}

void ShellLexer::read_word(Token& token) {
  static const RE2 kListName(R"([A-Za-z_]\w*\+?=)", RE2::Latin1);
  token.kind = Token::Kind::Word;
  Parts& parts = token.parts;
  int open_patterns = 0;
  while (!rest_.empty()) {
    const Typographic* sign = typographic_sign_at(rest_);
    if (starts_with_any(rest_, " \t\r\n") || (sign != nullptr && sign->typed == " ")) return;
    if (read_placeholder(parts)) continue;
    if (dialect_ == Dialect::Pasted && ends_pasted_word(parts)) return;
    if (dialect_ != Dialect::Script || !starts_with_any(rest_, "&|;()<>")) {
      read_sign(parts);
    } else if (rest_.starts_with("<(") || rest_.starts_with(">(")) {
      const int line = line_;
      take(2);
      parts.push_back({WordPart::Kind::Pipe, take_commands(), false, line});
    } else if (rest_.starts_with('(') && open_patterns == 0 && token.plain().ends_with('=') &&
               RE2::FullMatch(token.plain(), kListName)) {
      return read_list(token);
    } else if (rest_.starts_with('(') && !parts.empty() && !parts.back().text.empty() &&
               parts.back().kind == WordPart::Kind::Text &&
               contains("@!+*?", {&parts.back().text.back(), 1}) && token.plain() != "!") {
      ++open_patterns;  // As in `@(a|b)`.
      add(parts, take(1), false);
    } else if (open_patterns > 0) {
      if (rest_.starts_with(')')) --open_patterns;
      add(parts, take(1), false);
    } else {
      return;
    }
  }
}

void ShellLexer::read_list(Token& token) {
  const Deeper deeper(*this);
  token.kind = Token::Kind::List;
  take(1);
  for (Token item = next(); item.sign != ")"; item = next()) {
    if (item.kind == Token::Kind::LineEnd) continue;
    if (item.kind != Token::Kind::Word) {
      throw ShellError(say("the list has an opening ( and no closing )"), token.line);
    }
    token.items.push_back(std::move(item));
  }
}

Token ShellLexer::next_expression() {
  skip_blanks(false);
  Token token{.kind = Token::Kind::Word, .line = line_};
  int open = 0;
  while (!rest_.empty() && !rest_.starts_with('\n') &&
         (open > 0 || !starts_with_any(rest_, " \t)"))) {
    if (rest_.starts_with('(')) ++open;
    if (rest_.starts_with(')')) --open;
    read_sign(token.parts);
  }
  return token;
}

std::vector<WordPart> ShellLexer::next_plain_word() {
  Parts parts;
  while (!rest_.empty() && (parts.empty() || !starts_with_any(rest_, " \t\n"))) {
    starts_with_any(rest_, " \t\n") ? void(take(1)) : read_sign(parts);
  }
  return parts;
}

std::vector<WordPart> ShellLexer::operand(bool quoted) && {
  Parts parts;
  while (!rest_.empty()) {
    if (!quoted || rest_.starts_with('"')) {
      read_sign(parts);
    } else if (!read_quoted_special(parts, "\"\\$`\n}")) {
      add(parts, take(1), true);
    }
  }
  return parts;
}

std::vector<WordPart> ShellLexer::document() && {
  Parts parts;
  while (!rest_.empty()) {
    if (!read_quoted_special(parts, "\\$`\n"))
      add(parts, take(rest_.find_first_of("\\$`", 1)), true);
  }
  return parts;
}

/// One character, quotation or expansion outside quotes.
void ShellLexer::read_sign(Parts& parts) {
  if (dialect_ != Dialect::Quoted && rest_.starts_with('$')) return read_dollar(parts, false);
  if (dialect_ == Dialect::Script && rest_.starts_with('`')) return read_backticks(parts, false);
  if (dialect_ == Dialect::Pasted && take_if("`pwd`")) {
    parts.push_back({WordPart::Kind::Parameter, "PWD", false, line_});
    return;
  }
  const Typographic* curly = typographic_sign_at(rest_);
  if (dialect_ == Dialect::Script && curly != nullptr && starts_with_any(curly->typed, "\"'") &&
      !closes_on_its_line(rest_, *curly)) {
    return add(parts, take(curly->shown.size()), false);  // As in `echo it’s up`.
  }
  const std::string_view sign = take_typed();
  if (sign == "\"" || sign == "'") {
    read_quoted(parts, sign, curly == nullptr);
  } else if (sign == "\\" && !rest_.empty()) {
    read_escaped(parts);
  } else if (!sign.empty()) {
    add(parts, sign, false);
  }
}

void ShellLexer::read_escaped(Parts& parts) {
  const bool may_be_windows = dialect_ != Dialect::Script;
  if (may_be_windows && !parts.empty() && rest_.starts_with(' ') &&
      contains(std::string_view(parts.back().text).substr(0, kFurthestClosingSign), "\\")) {
    return add(parts, "\\", false);  // It ends a folder.
  }
  if (take_if("\r\n") || take_if("\n")) return;
  // A letter needs no escape, so this is a path.
  if (may_be_windows && std::isalnum(static_cast<unsigned char>(rest_.front())) != 0) {
    add(parts, "\\", false);
  }
  add(parts, take(1), !may_be_windows);
}

/// Between straight quotes, every character is meant as it stands.
void ShellLexer::read_quoted(Parts& parts, std::string_view quote, bool straight) {
  const int line = line_;
  const std::size_t before = parts.size();
  while (!rest_.empty()) {
    if (quote == "\"" && read_quoted_special(parts, "\"\\$`\n")) continue;
    const std::string_view sign = straight ? take(1) : take_typed();
    if (sign != quote) {
      add(parts, sign, true);
      continue;
    }
    // An empty pair of quotes is a word, but "$@" may be none.
    if (parts.size() == before) add(parts, "", true);
    return;
  }
  throw ShellError(say("the command has an opening {quote} and no closing one", quote), line);
}

/// An expansion or an escape between double quotes. Says whether there was one.
bool ShellLexer::read_quoted_special(Parts& parts, std::string_view escapable) {
  if (dialect_ != Dialect::Quoted && rest_.starts_with('$')) {
    read_dollar(parts, true);
  } else if (dialect_ == Dialect::Script && rest_.starts_with('`')) {
    read_backticks(parts, true);
  } else if (rest_.starts_with('\\') && starts_with_any(rest_.substr(1), escapable)) {
    const std::string_view escaped = take(2).substr(1);
    if (escaped != "\n") add(parts, escaped, true);
  } else {
    return take_if("\\\r\n");
  }
  return true;
}

void ShellLexer::read_dollar(Parts& parts, bool quoted) {
  static const RE2 kName(R"([A-Za-z_]\w*|[0-9@*#!?$-])", RE2::Latin1);
  static const RE2 kEscapedText(R"((?s)'(?:[^'\\]|\\.)*')", RE2::Latin1);
  const auto add_expansion = [&, line = line_](WordPart::Kind kind, std::string_view text) {
    parts.push_back({kind, std::string(text), quoted, line});
  };
  if (dialect_ == Dialect::Pasted) {
    const Piece piece = take_expansion(rest_, {}).front();
    return piece.is_reference ? add_expansion(WordPart::Kind::Parameter, piece.text)
                              : add(parts, piece.text, quoted);
  }
  const Deeper deeper(*this);
  take(1);
  if (const std::size_t length = arithmetic_length(); length > 0) {
    add_expansion(WordPart::Kind::Arithmetic, take(length).substr(2, length - 4));
  } else if (take_if("(")) {
    add_expansion(WordPart::Kind::Command, take_commands());
  } else if (take_if("{")) {
    add_expansion(WordPart::Kind::Parameter, take_parameter(quoted));
  } else if (const std::optional<std::size_t> name = matched_length(rest_, kName)) {
    add_expansion(WordPart::Kind::Parameter, take(*name));
  } else if (const auto escaped = quoted ? std::nullopt : matched_length(rest_, kEscapedText)) {
    add(parts, with_escapes_read(take(*escaped).substr(1, *escaped - 2)), true);
  } else if (quoted || !rest_.starts_with('"')) {
    add(parts, "$", quoted);
  }
}

void ShellLexer::read_backticks(Parts& parts, bool quoted) {
  WordPart part{WordPart::Kind::Command, "", quoted, line_};
  take(1);
  while (!take_if("`")) {
    if (rest_.empty()) {
      throw ShellError(say("the command has an opening {quote} and no closing one", "`"),
                       part.line);
    }
    if (rest_.starts_with('\\') && starts_with_any(rest_.substr(1), "`$\\")) take(1);
    part.text += take(1);
  }
  parts.push_back(std::move(part));
}

/// What follows `${`, up to its closing brace, which is taken too.
std::string ShellLexer::take_parameter(bool quoted) {
  const std::string_view start = rest_;
  const int line = line_;
  while (!take_if("}")) {
    if (rest_.empty()) {
      throw ShellError(say("the command has an opening ${open} and no closing {close}", '{', '}'),
                       line);
    }
    Parts skipped;
    if (quoted && rest_.starts_with('\'')) {
      take(1);
    } else {
      read_sign(skipped);
    }
  }
  return std::string(start.substr(0, start.size() - rest_.size() - 1));
}

/// What follows `$(`, up to its closing bracket, which is taken too.
std::string ShellLexer::take_commands() {
  const Deeper deeper(*this);
  const std::string_view start = rest_;
  const int line = line_;
  std::vector<Awaited> outer = std::exchange(awaited_, {});
  int brackets = 0;
  int cases = 0;  // Whose patterns end in a bracket that none opened.
  bool starts_command = true;
  for (Token token = next(); token.sign != ")" || brackets + cases > 0; token = next()) {
    if (token.kind == Token::Kind::End) {
      throw ShellError(say("the command has an opening ${open} and no closing {close}", '(', ')'),
                       line);
    }
    if (token.sign == "(") ++brackets;
    if (token.sign == ")" && brackets > 0) --brackets;
    if (starts_command && token.plain() == "case") ++cases;
    if (starts_command && token.plain() == "esac" && cases > 0) --cases;
    starts_command = token.kind != Token::Kind::Word || has_word("do then else {", token.plain());
  }
  awaited_ = std::move(outer);
  return std::string(start.substr(0, start.size() - rest_.size() - 1));
}

/// Of `((...))` with its brackets, where the text starts with that. 0 for `((a); b)`.
std::size_t ShellLexer::arithmetic_length() const {
  if (!rest_.starts_with("((")) return 0;
  const std::string_view text = rest_.substr(0, kFurthestClosingSign);
  int open = 0;
  for (std::size_t i = 1; i < text.size() && open <= kDeepest; ++i) {
    if (text[i] == '(') ++open;
    if (text[i] == ')' && --open == 0) return text.substr(i).starts_with("))") ? i + 2 : 0;
  }
  return 0;
}

std::string with_escapes_read(std::string_view text) {
  constexpr std::string_view kLetters = "abefnrtv\\'\"";
  constexpr std::string_view kMeanings = "\a\b\x1b\f\n\r\t\v\\'\"";
  std::string read;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      read += text[i];
    } else if (const std::size_t letter = kLetters.find(text[i + 1]); letter != kLetters.npos) {
      read += kMeanings[letter];
      ++i;
    } else {
      const bool is_hex = text[i + 1] == 'x';
      const std::string_view digits = is_hex ? text.substr(i + 2, 2) : text.substr(i + 1, 3);
      unsigned code = 0;
      const auto [end, error] =
          std::from_chars(digits.data(), digits.data() + digits.size(), code, is_hex ? 16 : 8);
      read += error == std::errc() ? static_cast<char>(code) : '\\';
      if (error == std::errc()) i = static_cast<std::size_t>(end - text.data()) - 1;
    }
  }
  return read;
}

}  // namespace kvgauge::launch
