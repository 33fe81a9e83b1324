#include "input/deployment/shell/syntax.h"

#include <optional>
#include <utility>

#include "base/text.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment::shell {
namespace {

using launch::ShellError;
using launch::ShellLexer;

constexpr std::string_view kClosingWords = "then elif else fi do done esac }";
constexpr std::size_t kMostRedirections = 256;

Statement around_part(Statement::Kind kind, Statement part) {
  Statement outer{kind, part.line};
  outer.parts.push_back(std::move(part));
  return outer;
}

class ScriptParser {
 public:
  ScriptParser(std::string_view text, int first_line)
      : lexer_(text, launch::Dialect::Script, first_line) {}

  Parsed parsed() && {
    Statement script = list();
    if (peek().kind != Token::Kind::End) refuse_next();
    return {std::move(script), lexer_.typographic_line()};
  }

 private:
  using enum Statement::Kind;

  const Token& peek() {
    if (!next_) next_ = lexer_.next();
    return *next_;
  }

  Token take() {
    peek();
    return *std::exchange(next_, std::nullopt);
  }

  /// The next operator, or the next word where it could be a keyword.
  std::string_view keyword() {
    return peek().kind == Token::Kind::Operator ? std::string_view(peek().sign) : peek().plain();
  }

  bool take_if(std::string_view text) {
    if (keyword() != text) return false;
    take();
    return true;
  }

  void skip_line_ends() {
    while (peek().kind == Token::Kind::LineEnd) take();
  }

  [[noreturn]] void refuse_next() {
    const std::string_view text = peek().sign.empty() ? peek().plain() : peek().sign;
    if (peek().sign.empty() && !has_word(kClosingWords, text)) {
      throw ShellError(say("a shell cannot read this line"), peek().line);
    }
    throw ShellError(say("a shell does not expect \"{word}\" here", text), peek().line);
  }

  void expect(std::string_view text, int opened) {
    skip_line_ends();
    if (take_if(text)) return;
    if (peek().kind != Token::Kind::End) refuse_next();
    throw ShellError(say("the block that starts here has no \"{word}\"", text), opened);
  }

  Token word() {
    if (peek().kind != Token::Kind::Word) refuse_next();
    return take();
  }

  Statement list() {
    Statement all{List, peek().line};
    for (;;) {
      skip_line_ends();
      if (peek().kind == Token::Kind::End || has_word(kClosingWords, keyword()) ||
          has_word(") ;; ;& ;;&", peek().sign)) {
        return all;
      }
      Statement one = chain();
      if (take_if("&")) {
        one = around_part(Background, std::move(one));
      } else {
        take_if(";");
      }
      all.parts.push_back(std::move(one));
    }
  }

  Statement chain() {
    Statement first = pipeline();
    if (!has_word("&& ||", peek().sign)) return first;
    Statement all = around_part(Chain, std::move(first));
    while (has_word("&& ||", peek().sign)) {
      std::string joint = take().sign;
      skip_line_ends();
      all.parts.push_back(pipeline());
      all.parts.back().joint = std::move(joint);
    }
    return all;
  }

  Statement pipeline() {
    const bool negated = take_if("!");
    Statement all = command();
    if (has_word("| |&", peek().sign)) all = around_part(Pipeline, std::move(all));
    while (take_if("|") || take_if("|&")) {
      skip_line_ends();
      all.parts.push_back(command());
    }
    if (negated) return around_part(Not, std::move(all));
    return all;
  }

  void deepen() {
    if (++depth_ > ShellLexer::kDeepest) {
      throw ShellError(say("the script nests more than {most} deep", ShellLexer::kDeepest),
                       peek().line);
    }
  }

  Statement command() {
    deepen();
    std::optional<Statement> block = compound();
    Statement read = block ? std::move(*block) : simple();
    while (peek().kind == Token::Kind::Redirection) read_redirection(read);
    --depth_;
    return read;
  }

  std::optional<Statement> compound() {
    const int line = peek().line;
    if (peek().kind == Token::Kind::Arithmetic) {
      return Statement{Arithmetic, line, take().parts.front().text};
    }
    if (take_if("{")) return list_until("}", line);
    if (take_if("(")) return around_part(Subshell, list_until(")", line));
    if (take_if("if")) return condition(line);
    if (take_if("while")) return loop(list_until("do", line), line);
    if (take_if("until")) return loop(around_part(Not, list_until("do", line)), line);
    if (take_if("for")) return for_loop(For, line);
    if (take_if("select")) return for_loop(Select, line);
    if (take_if("case")) return cases(line);
    if (take_if("[[")) return test(line);
    if (take_if("function")) return function(word());
    return std::nullopt;
  }

  Statement list_until(std::string_view closing, int line) {
    Statement all = list();
    expect(closing, line);
    return all;
  }

  Statement condition(int line) {
    Statement read{If, line};
    read.parts.push_back(list_until("then", line));
    read.parts.push_back(list());
    if (take_if("elif")) {
      deepen();
      read.parts.push_back(condition(line));
      --depth_;
    } else {
      take_if("else");
      read.parts.push_back(list_until("fi", line));
    }
    return read;
  }

  Statement loop(Statement goes_on, int line) {
    Statement read = around_part(While, std::move(goes_on));
    read.parts.push_back(list_until("done", line));
    return read;
  }

  Statement for_loop(Statement::Kind kind, int line) {
    if (peek().kind == Token::Kind::Arithmetic) return counting_loop(line);
    Statement read{kind, line, std::string(word().plain())};
    skip_line_ends();
    if (take_if("in")) {
      while (peek().kind == Token::Kind::Word) read.words.push_back(take());
    } else {
      read.words.push_back(ShellLexer("\"$@\"", launch::Dialect::Script, line).next());
    }
    take_if(";");
    expect("do", line);
    read.parts.push_back(list_until("done", line));
    return read;
  }

  Statement counting_loop(int line) {
    const std::vector<std::string> steps = split(take().parts.front().text, ';');
    if (steps.size() != 3) throw ShellError(say("a shell cannot read this line"), line);
    take_if(";");
    expect("do", line);
    Statement all = around_part(List, {Arithmetic, line, steps[0]});
    all.parts.push_back(loop({Arithmetic, line, trim(steps[1]).empty() ? "1" : steps[1]}, line));
    all.parts.back().parts.push_back({Arithmetic, line, steps[2]});
    return all;
  }

  Statement cases(int line) {
    Statement read{Case, line};
    read.words.push_back(word());
    expect("in", line);
    for (skip_line_ends(); !take_if("esac"); skip_line_ends()) {
      if (peek().kind == Token::Kind::End) expect("esac", line);
      take_if("(");
      std::vector<Token> patterns = {word()};
      while (take_if("|")) patterns.push_back(word());
      expect(")", line);
      Statement& branch = read.parts.emplace_back(list());
      branch.words = std::move(patterns);
      branch.joint = has_word(";; ;& ;;&", peek().sign) ? take().sign : ";;";
    }
    return read;
  }

  Statement test(int line) {
    Statement read{Test, line};
    for (skip_line_ends(); !take_if("]]"); skip_line_ends()) {
      if (peek().kind == Token::Kind::End) expect("]]", line);
      read.words.push_back(take());
      if (read.words.back().plain() == "=~") read.words.push_back(lexer_.next_expression());
    }
    return read;
  }

  Statement function(const Token& name) {
    if (take_if("(")) expect(")", name.line);
    skip_line_ends();
    Statement read{Function, name.line, std::string(name.plain())};
    read.parts.push_back(command());
    return read;
  }

  Statement simple() {
    Statement read{Simple, peek().line};
    for (;;) {
      if (peek().kind == Token::Kind::Redirection) {
        read_redirection(read);
        continue;
      }
      if (peek().kind != Token::Kind::Word && peek().kind != Token::Kind::List) break;
      read.words.push_back(take());
      if (read.words.size() > 1) continue;
      if (read.words[0].plain() == "time" && has_word("{ ( for while if", keyword())) {
        return command();
      }
      if (peek().sign == "(" && !read.words[0].plain().empty()) return function(read.words[0]);
    }
    if ((read.words.empty() && read.redirections.empty()) || peek().sign == "(") refuse_next();
    return read;
  }

  void read_redirection(Statement& statement) {
    if (statement.redirections.size() == kMostRedirections) {
      throw ShellError(
          say("the command exceeds the limit of {most} redirections", kMostRedirections),
          peek().line);
    }
    Token sign = take();
    Token target = sign.document ? Token{} : word();
    statement.redirections.push_back({sign.sign, std::move(target), sign.document});
  }

  ShellLexer lexer_;
  std::optional<Token> next_;
  int depth_ = 0;
};

}  // namespace

Parsed parse(std::string_view text, int first_line) {
  return ScriptParser(text, first_line).parsed();
}

}  // namespace kvgauge::deployment::shell
