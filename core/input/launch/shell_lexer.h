#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kvgauge/error.h"

/// Shell text divided into words and operators. Nothing is filled in here.
namespace kvgauge::launch {

enum class Dialect {
  Script,  ///< As bash reads a file.
  /// As a line is pasted from a web page, a notebook, PowerShell or cmd. It has no blocks.
  Pasted,
  Quoted,  ///< Only quotes and blanks are special.
};

/// Text that no shell could read. The message does not name the line.
class ShellError : public InputError {
 public:
  ShellError(const std::string& message, int at) : InputError(message), line(at) {}
  int line;
};

struct WordPart {
  enum class Kind {
    Text,
    Parameter,   ///< What stands between the braces of `${...}`, or the name after `$`.
    Command,     ///< The text of `$(...)`, or between backticks.
    Pipe,        ///< The text of `<(...)` or `>(...)`.
    Arithmetic,  ///< The text of `$((...))`.
  };

  Kind kind = Kind::Text;
  std::string text;
  bool quoted = false;
  int line = 0;
};

struct HereDocument {
  std::string text;
  int line = 0;         ///< Of its first line.
  bool expands = true;  ///< Its delimiter has no quotes.
};

struct Token {
  enum class Kind {
    End,
    LineEnd,
    Word,
    List,         ///< `NAME=(...)`: `parts` reach as far as the "=".
    Operator,     ///< `&&`, `;;`, `(`.
    Redirection,  ///< `2>`, `<<`. Its target is the next token, except a here-document's.
    Arithmetic,   ///< `((...))`, whose text is the one part.
  };

  Kind kind = Kind::End;
  std::string sign;  ///< Of an operator or a redirection.
  std::vector<WordPart> parts;
  std::vector<Token> items;  ///< Of a list.
  /// Its text is there once the end of the line has been read.
  std::shared_ptr<const HereDocument> document;
  int line = 0;

  /// The text of a word without quotes or expansions; empty for any other token.
  std::string_view plain() const;
};

/// Every function throws ShellError.
class ShellLexer {
 public:
  static constexpr int kDeepest = 64;

  ShellLexer(std::string_view text, Dialect dialect, int first_line = 1)
      : rest_(text), dialect_(dialect), line_(first_line) {}

  /// A pasted step may start with a prompt.
  Token next(bool starts_step = false);
  /// The regular expression after `=~`, in which brackets and bars are text.
  Token next_expression();
  /// A word in which operators and `#` are text, as in a Dockerfile. No parts at the end.
  std::vector<WordPart> next_plain_word();
  /// All the text as the operand of `${NAME:-...}`, in which blanks and operators are text.
  std::vector<WordPart> operand(bool quoted) &&;
  /// All the text as a here-document's, in which only dollars, backticks and backslashes act.
  std::vector<WordPart> document() &&;

  std::string_view rest() const { return rest_; }
  /// Of the first curly quote or no-break space that was read as the plain one; 0 for none.
  int typographic_line() const { return typographic_line_; }

 private:
  using Parts = std::vector<WordPart>;
  class Deeper;
  struct Awaited {
    std::string delimiter;
    bool without_tabs = false;
    std::shared_ptr<HereDocument> document;
  };

  std::string_view take(std::size_t count);
  bool take_if(std::string_view text);
  std::string_view take_typed();
  void add(Parts& parts, std::string_view text, bool quoted) const;

  void skip_blanks(bool starts_step);
  bool skip_pasted_aside(bool starts_step);
  bool read_placeholder(Parts& parts);
  bool read_pasted_operator(Token& token);
  bool ends_pasted_word(const Parts& parts) const;
  bool read_script_operator(Token& token);
  void await_document(Token& token);
  void read_documents();

  void read_word(Token& token);
  void read_list(Token& token);
  void read_sign(Parts& parts);
  void read_escaped(Parts& parts);
  void read_quoted(Parts& parts, std::string_view quote, bool straight);
  bool read_quoted_special(Parts& parts, std::string_view escapable);
  void read_dollar(Parts& parts, bool quoted);
  void read_backticks(Parts& parts, bool quoted);
  std::string take_parameter(bool quoted);
  std::string take_commands();
  std::size_t arithmetic_length() const;

  std::string_view rest_;
  Dialect dialect_;
  int line_;
  int depth_ = 0;
  int typographic_line_ = 0;
  std::vector<Awaited> awaited_;
};

/// Backslash escapes as `$'...'` and printf read them.
std::string with_escapes_read(std::string_view text);

}  // namespace kvgauge::launch
