// Writes a line for PowerShell. powershell_text.cpp reads each of these forms back.

#include "input/launch/powershell.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "input/launch/surroundings.h"
#include "input/launch/wrappers.h"
#include "model/word_list.h"

namespace kvgauge::launch {
namespace {

/// The shell's own words, and tools that Windows lacks or that mean something else in PowerShell.
constexpr std::string_view kPosixSteps =
    ". source unset if then else fi for while until do done [ ! { } test eval trap wait ulimit "
    "kill pkill killall printf echo cat ls mkdir rm cp mv ln chmod curl wget";

/// PowerShell takes typographic quotes for its own, so they too are written twice or escaped.
std::string in_single_quotes(std::string_view text) {
  static const RE2 kQuote("'|\xe2\x80[\x98-\x9b]", RE2::Latin1);
  std::string inside(text);
  RE2::GlobalReplace(&inside, kQuote, R"(\0\0)");
  return "'" + inside + "'";
}

std::string for_double_quotes(std::string text) {
  static const RE2 kSpecial("[\"`$]|\xe2\x80[\x9c-\x9e]", RE2::Latin1);
  RE2::GlobalReplace(&text, kSpecial, R"(`\0)");
  return text;
}

/// PowerShell splits `-a.b` and `-a:b` in two, makes a list of `a,b`, and keeps `--` from a script
/// such as the one that npm puts on the path.
bool can_stand_bare(std::string_view text) {
  static const RE2 kBare(R"([\w/.][\w/.:=+%@-]*|--\w[\w/.:=+%@-]*|-\w[\w/=+-]*)", RE2::Latin1);
  return RE2::FullMatch(std::string(text), kBare);
}

/// As a Windows program's own parser wants a quote: after a backslash, with those before it
/// doubled.
std::string with_quotes_escaped(std::string text) {
  static const RE2 kQuote(R"re((\\*)")re", RE2::Latin1);
  RE2::GlobalReplace(&text, kQuote, R"(\1\1\\")");
  return text;
}

class PowerShellWriter {
 public:
  explicit PowerShellWriter(std::span<const std::string> words) : steps_(steps_in(words)) {}

  PowerShellLine line() && {
    for (; at_ < steps_.size() && obstacle_.empty(); ++at_) write_step();
    if (!obstacle_.empty()) return {.obstacle = std::move(obstacle_)};
    close_blocks();
    // Before 7.3, PowerShell drops empty arguments and the quotes inside others. Escaping them
    // works in every release once the later ones are told to behave alike.
    if (escapes_) return {"& { $PSNativeCommandArgumentPassing = 'Legacy'; " + text_ + " }"};
    // The call operator also tells `split_line` whose quotes these are.
    const bool marked = text_.starts_with('$') || text_.starts_with("& ");
    return {differs_ && !marked ? "& " + text_ : std::move(text_)};
  }

 private:
  void give_up(std::string_view part) {
    if (obstacle_.empty()) obstacle_ = part;
  }

  std::string reference(const Piece& piece) {
    static const RE2 kForm(R"(([A-Za-z_]\w*)(?::([-?])([\w ./:,=@+-]*))?)", RE2::Latin1);
    std::string name;
    std::string sign;
    std::string operand;
    if (!RE2::FullMatch(piece.text, kForm, &name, &sign, &operand)) {
      give_up(text_in(word_from({&piece, 1})));
    }
    if (sign.empty()) return has_word("PWD HOME", name) ? "${" + name + "}" : "${env:" + name + "}";
    return fmt::format(
        "$(if ($env:{0}) {{ $env:{0} }} else {{ {1} }})", name,
        sign == "?" ? fmt::format("throw '{}: {}'", name, operand) : in_single_quotes(operand));
  }

  /// A word as a string. `is_argument` is whether it goes on a program's command line.
  std::string string_of(std::string_view word, bool is_argument) {
    const bool at_home = word.starts_with("~/");
    std::vector<Piece> pieces = pieces_of(word.substr(at_home ? 1 : 0));
    for (Piece& piece : pieces) {
      if (!is_argument || piece.is_reference || !contains(piece.text, "\"")) continue;
      piece.text = with_quotes_escaped(std::move(piece.text));
      escapes_ = true;
    }
    if (!at_home && std::ranges::none_of(pieces, &Piece::is_reference)) {
      const std::string text = pieces.empty() ? "" : pieces.front().text;
      std::string quoted = in_single_quotes(text);
      differs_ = differs_ || quoted.size() > text.size() + 2;
      return quoted;
    }
    differs_ = true;
    std::string inside = at_home ? "$HOME" : "";
    for (const Piece& piece : pieces) {
      inside += piece.is_reference ? reference(piece) : for_double_quotes(piece.text);
    }
    return "\"" + inside + "\"";
  }

  std::string argument(const std::string& word) {
    if (!word.empty()) return can_stand_bare(word) ? word : string_of(word, true);
    escapes_ = true;
    return "'\"\"'";
  }

  std::string call(std::span<const std::string> words) {
    const std::string& program = words.front();
    const std::optional<ReadWrapper> wrapper = wrapper_at(words);
    if (has_word(kPosixSteps, program) || shell_at(words) || (wrapper && !wrapper->on_windows)) {
      give_up(program);
    }
    std::string text = can_stand_bare(program) ? program : "& " + string_of(program, false);
    for (std::size_t i = 1; i < words.size(); ++i) {
      const std::string& word = words[i];
      const bool to_device = i + 1 < words.size() && words[i + 1].starts_with("/dev/");
      if (is_redirection(word) && (to_device || !has_word("> >> 2> 2>> 2>&1", word))) {
        give_up(to_device ? words[i + 1] : word);
      }
      text += ' ';
      if (word == "/dev/stdin" && std::exchange(in_file_, false)) {
        text += "$file";
      } else {
        text += is_redirection(word) ? word : argument(word);
      }
    }
    return text;
  }

  /// Writes the assignments with which a step begins, and returns its other words.
  std::span<const std::string> write_variables(std::span<const std::string> words) {
    if (words.front() == "export") words = words.subspan(1);
    for (; !words.empty() && is_assignment(words.front()); words = words.subspan(1)) {
      const auto [name, value] = assignment_in(words.front());
      // On Windows an empty value removes the variable.
      if (value.empty()) give_up(words.front());
      write(fmt::format("$env:{} = {}", name, string_of(value, false)));
    }
    return words;
  }

  /// `printf '%s\n' LINE... |`. A container has a /dev/stdin to read them from, and Windows has
  /// none.
  void write_lines(std::span<const std::string> lines) {
    std::vector<std::string> strings;
    strings.reserve(lines.size());
    for (const std::string& line : lines) strings.push_back(string_of(line, false));
    const Words& reader = steps_.at(at_ + 1).words;
    in_file_ = std::ranges::count(reader, "exec") == 0;
    if (!in_file_) {
      piped_ = join(strings, ", ") + " | ";
    } else if (std::ranges::count(reader, "/dev/stdin") == 1) {
      write("$file = New-TemporaryFile; Set-Content -Encoding utf8 $file " + join(strings, ", "));
    } else {
      give_up("|");
    }
  }

  /// Start-Process joins its arguments without quoting them.
  void write_in_background(std::span<const std::string> words) {
    if (call(words) != join(words, " ") || blocks_ > 0) give_up("&");
    write(fmt::format("$server = Start-Process -NoNewWindow -PassThru {}", words.front()));
    if (words.size() > 1) text_ += " " + in_single_quotes(join(words.subspan(1), " "));
  }

  void write_step() {
    const Step& step = steps_[at_];
    const std::span<const std::string> words = write_variables(step.words);
    const bool is_last = at_ + 1 == steps_.size();
    if (step.words == Words{"kill", "-0", "${!}"} && step.then == "&&") {
      return open_block("-not $server.HasExited");
    }
    if (words.size() > 2 && words[0] == "printf" && words[1] == "%s\\n" && step.then == "|" &&
        !is_last) {
      return write_lines(words.subspan(2));
    }
    if (!words.empty() && step.then == "&") return write_in_background(words);
    if (!words.empty()) write(std::exchange(piped_, "") + call(words));
    if (step.then == ";") {
      close_blocks();
    } else if (step.then == "&&") {
      if (!words.empty() && words.front() != "sleep") open_block("$?");
    } else if (!step.then.empty()) {
      give_up(step.then);
    }
  }

  void write(const std::string& statement) {
    if (!text_.empty()) text_ += text_.ends_with('{') ? " " : "; ";
    text_ += statement;
  }

  /// Windows PowerShell has no `&&`.
  void open_block(std::string_view condition) {
    write(fmt::format("if ({}) {{", condition));
    ++blocks_;
    differs_ = true;
  }

  void close_blocks() {
    for (; blocks_ > 0; --blocks_) text_ += " }";
  }

  std::vector<Step> steps_;
  std::size_t at_ = 0;
  std::string text_;
  std::string obstacle_;
  std::string piped_;     ///< What is piped into the next step.
  bool in_file_ = false;  ///< The next step's input has been written to `$file`.
  int blocks_ = 0;
  bool escapes_ = false;  ///< An argument is written for the way in which 5.1 passes it on.
  bool differs_ = false;  ///< A POSIX shell would read the text otherwise.
};

}  // namespace

PowerShellLine powershell_line(std::span<const std::string> words) {
  return PowerShellWriter(words).line();
}

std::string powershell_argument(std::string_view text) {
  return can_stand_bare(text) ? std::string(text) : in_single_quotes(text);
}

std::string powershell_assignment(std::string_view name, std::string_view value) {
  return fmt::format("$env:{} = {}", name, in_single_quotes(value));
}

}  // namespace kvgauge::launch
