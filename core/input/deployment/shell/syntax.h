#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "input/launch/shell_lexer.h"

/// A script's grammar: POSIX's, with bash's arrays, `[[ ]]`, `(( ))` and `function`.
namespace kvgauge::deployment::shell {

using launch::Token;
using launch::WordPart;

struct Redirection {
  std::string sign;
  Token target;
  std::shared_ptr<const launch::HereDocument> document;
};

struct Statement {
  enum class Kind {
    Simple,      ///< `words`.
    List,        ///< `parts`, one after the other.
    Chain,       ///< `parts`, each but the first with `&&` or `||` as its `joint`.
    Pipeline,    ///< `parts`.
    Not,         ///< Of its one part.
    Background,  ///< The same.
    Subshell,    ///< The same.
    If,          ///< `parts`: the condition, what follows "then", and what follows "else".
    While,       ///< `parts`: the condition and the body, then the step of a `for ((;;))`.
    For,         ///< `name` in `words`; the one part is the body.
    Select,      ///< The same, but a person chooses.
    /// Of `words[0]`. Each of `parts` is a list with patterns as `words` and `;;` or kin as
    /// `joint`.
    Case,
    Function,    ///< `name`; the one part is the body.
    Test,        ///< `[[ words ]]`.
    Arithmetic,  ///< `(( name ))`.
  };

  Kind kind = Kind::List;
  int line = 0;
  std::string name;
  std::string joint;
  std::vector<Token> words;
  std::vector<Statement> parts;
  std::vector<Redirection> redirections;
};

struct Parsed {
  Statement script;
  int typographic_line = 0;  ///< As the lexer gives it.
};

/// Throws launch::ShellError.
Parsed parse(std::string_view text, int first_line);

}  // namespace kvgauge::deployment::shell
