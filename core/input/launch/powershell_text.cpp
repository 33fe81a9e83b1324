// Rewrites PowerShell's strings, and the forms that powershell.cpp prints, for `split_line`.

#include <fmt/core.h>
#include <re2/re2.h>

#include <utility>

#include "base/text.h"
#include "input/launch/powershell.h"
#include "input/launch/words.h"

namespace kvgauge::launch {
namespace {

/// Undoes the escapes that a Windows program's own parser would.
std::string as_a_program_reads(std::string_view text) {
  std::string read;
  std::size_t backslashes = 0;
  for (const char c : text) {
    if (c == '"') read.resize(read.size() - (backslashes + 1) / 2);
    if (c != '"' || backslashes % 2 == 1) read += c;
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return read;
}

class PowerShellReader {
 public:
  explicit PowerShellReader(std::string_view text) : rest_(text.data(), text.size()) {}

  std::string posix() && {
    while (!rest_.empty()) {
      if (!read_form() && !read_string()) copy_sign();
    }
    return std::move(text_);
  }

 private:
  template <typename... Groups>
  bool take(const RE2& pattern, Groups*... groups) {
    return RE2::Consume(&rest_, pattern, groups...);
  }

  bool between_words() const {
    return text_.empty() || contains(" \t\r\n;", text_.substr(text_.size() - 1));
  }

  void start_statement(std::string_view posix) {
    text_ += posix;
    at_start_ = true;
  }

  bool read_form() {
    static const RE2 kThen(R"(;\s*if\s*\(\$\?\)\s*\{\s*)", RE2::Latin1);
    static const RE2 kAlive(R"(;\s*if \(-not \$server\.HasExited\) \{\s*)", RE2::Latin1);
    static const RE2 kEnd(R"(\s+\})", RE2::Latin1);
    static const RE2 kComma(R"(, )", RE2::Latin1);
    static const RE2 kLinesEnd(R"(;| \|)", RE2::Latin1);
    static const RE2 kFile(R"(\$file\b)", RE2::Latin1);
    const bool alive = take(kAlive);
    if (alive || take(kThen)) {
      ++blocks_;
      start_statement(alive ? " && kill -0 $! && " : " && ");
    } else if (blocks_ > 0 && take(kEnd)) {
      --blocks_;
    } else if (in_lines_ && take(kComma)) {
      text_ += ' ';
    } else if (in_lines_ && take(kLinesEnd)) {
      in_lines_ = false;
      start_statement(" |");
    } else if (has_file_ && take(kFile)) {
      text_ += "/dev/stdin";
    } else {
      return at_start_ && read_opening();
    }
    return true;
  }

  /// What only the start of a statement can be.
  bool read_opening() {
    static const RE2 kLegacy(R"(& \{ \$PSNativeCommandArgumentPassing = 'Legacy';\s*)",
                             RE2::Latin1);
    static const RE2 kCall(R"(&\s+)", RE2::Latin1);
    static const RE2 kServer(
        R"(\$server = Start-Process -NoNewWindow -PassThru ([^\s;]+)(?: '([^']*)')?;?)",
        RE2::Latin1);
    static const RE2 kWrite(R"(\$file = New-TemporaryFile; Set-Content -Encoding utf8 \$file )",
                            RE2::Latin1);
    static const RE2 kPiped(R"(^(?:'(?:[^']|'')*'|"(?:[^"`]|`.)*")(?:, | \|))", RE2::Latin1);
    static const RE2 kVariable(R"((?i)^\$env:)", RE2::Latin1);
    std::string program;
    std::string arguments;
    if (take(kLegacy)) {
      legacy_ = true;
      ++blocks_;
    } else if (take(kCall)) {
      at_start_ = false;
      calls_ = is_program_ = true;
    } else if (take(kServer, &program, &arguments)) {
      text_ += fmt::format("{} {} &", program, arguments);
    } else if (const bool to_file = take(kWrite); to_file || RE2::PartialMatch(rest_, kPiped)) {
      text_ += "printf '%s\\n' ";
      has_file_ = has_file_ || to_file;
      in_lines_ = true;
      at_start_ = calls_ = false;
    } else {
      calls_ = !RE2::PartialMatch(rest_, kVariable);
      return false;
    }
    return true;
  }

  /// The pieces of a string between double quotes, up to the closing one.
  std::vector<Piece> read_expandable() {
    static const RE2 kTested(
        R"(\$\(if \(\$env:(\w+)\) \{ \$env:\w+ \} else \{ (?:(throw) '\w+: |')([^']*)' \}\))",
        RE2::Latin1);
    static const RE2 kName(R"((?i)\$\{(?:env:)?(\w+)\}|\$(?:env:)?([a-z_]\w*))", RE2::Latin1);
    static const RE2 kCommand(R"re(\$(\([^()"]*\)))re", RE2::Latin1);
    static const RE2 kText(R"re((?s)`(.)|"(")|([^"]))re", RE2::Latin1);
    std::vector<Piece> pieces;
    for (;;) {
      std::string first;
      std::string second;
      std::string third;
      if (take(kTested, &first, &second, &third)) {
        pieces.push_back({fmt::format("{}:{}{}", first, second.empty() ? "-" : "?", third), true});
      } else if (take(kName, &first, &second) || take(kCommand, &first)) {
        pieces.push_back({lower(first) == "(pwd)" ? "PWD" : first + second, true});
      } else if (take(kText, &first, &second, &third)) {
        if (pieces.empty() || pieces.back().is_reference) pieces.emplace_back();
        pieces.back().text.append(first).append(second).append(third);
      } else {
        return pieces;
      }
    }
  }

  /// A string that is never closed is left for `split_line` to refuse.
  bool read_string() {
    static const RE2 kSingle(R"('((?:[^']|'')*)')", RE2::Latin1);
    static const RE2 kTwice("(')'|(\xe2\x80[\x98-\x9b])\xe2\x80[\x98-\x9b]", RE2::Latin1);
    static const RE2 kDouble(R"((?s)^"(?:[^"`]|`.|"")*")", RE2::Latin1);
    static const RE2 kHome(R"(\$HOME/)", RE2::Latin1);
    std::vector<Piece> pieces;
    if (std::string text; take(kSingle, &text)) {
      RE2::GlobalReplace(&text, kTwice, R"(\1\2)");
      pieces.push_back({std::move(text)});
    } else if (RE2::PartialMatch(rest_, kDouble)) {
      rest_.remove_prefix(1);
      if (take(kHome)) text_ += "~/";
      pieces = read_expandable();
      if (!rest_.empty()) rest_.remove_prefix(1);
    } else {
      return false;
    }
    const bool is_argument = calls_ && !std::exchange(is_program_, false);
    for (Piece& piece : pieces) {
      if (legacy_ && is_argument && !piece.is_reference)
        piece.text = as_a_program_reads(piece.text);
      text_ += piece.is_reference ? "\"" + text_in(word_from({&piece, 1})) + "\""
                                  : "'" + join(split(piece.text, '\''), R"('\'')") + "'";
    }
    if (pieces.empty()) text_ += "''";
    at_start_ = false;
    return true;
  }

  void copy_sign() {
    static const RE2 kComment(R"((#[^\n]*))", RE2::Latin1);
    static const RE2 kVariable(R"((?i)\$\{env:(\w+)\})", RE2::Latin1);
    std::string text;
    if (between_words() && take(kComment, &text)) return;
    if (take(kVariable, &text)) {
      text_ += "${" + text + "}";
      return;
    }
    const char sign = rest_[0];
    if (sign == '"' || sign == '\'') {
      text_.append(rest_.data(), rest_.size());
      rest_.remove_prefix(rest_.size());
      return;
    }
    const bool continued = text_.ends_with('`') || text_.ends_with("`\r");
    rest_.remove_prefix(1);
    text_ += sign;
    if (sign == ';' || (sign == '\n' && !continued)) {
      at_start_ = true;
    } else if (!contains(" \t\r\n", {&sign, 1})) {
      at_start_ = is_program_ = false;
    }
  }

  re2::StringPiece rest_;
  std::string text_;
  int blocks_ = 0;
  bool at_start_ = true;     ///< Of a statement.
  bool calls_ = false;       ///< The statement runs a program.
  bool is_program_ = false;  ///< The next word is that program.
  bool in_lines_ = false;    ///< The statement lists lines for the next one to read.
  bool has_file_ = false;    ///< Such lines have been written to `$file`.
  bool legacy_ = false;      ///< Arguments are escaped for the program that gets them.
};

}  // namespace

std::optional<std::string> posix_from_powershell(std::string_view text) {
  static const RE2 kMark(R"(^\s*(?:& |\$server = )|(?im:^[ \t]*(?:PS> )?\$env:\w+\s*=))",
                         RE2::Latin1);
  if (!contains(text, "$") && !contains(text, "& ")) return std::nullopt;
  if (!RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), kMark)) return std::nullopt;
  return PowerShellReader(text).posix();
}

}  // namespace kvgauge::launch
