// A command as it is pasted from a script, a web page, PowerShell or cmd, split into its words.

#include "input/launch/shell_words.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "input/launch/expansion.h"
#include "input/launch/powershell.h"
#include "input/launch/shell_lexer.h"
#include "input/launch/surroundings.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::launch {
namespace {

constexpr std::string_view kShellBlanks = " \t\r\n";
/// Variables that repeat one another could make a text of any size.
constexpr std::size_t kMostExpanded = std::size_t{1} << 20;

bool is_export(const Step& step) {
  return step.words.size() > 1 && step.words.front() == "export" &&
         std::all_of(step.words.begin() + 1, step.words.end(), is_assignment);
}

/// Writes each shell's way of setting variables as `export`, and leaves out what is said to the
/// shell itself.
void normalise(Words& words) {
  if (!words.empty() && words.front() == "exec") words.erase(words.begin());
  if (words.empty()) return;
  if (words.size() == 3 && words[1] == "=") words = {words[0] + "=" + words[2]};
  if (lower(words.front()) == "set") {
    // Options such as -e would stay on in the terminal into which the line is pasted.
    words.erase(words.begin());
    if (words.empty() || !is_assignment(words.front())) words.clear();
  }
  if (!words.empty() && std::ranges::all_of(words, is_assignment)) {
    words.emplace(words.begin(), "export");
  }
}

class WordSplitter {
 public:
  /// Without `known`, only quotes and blanks are special.
  WordSplitter(std::string_view line, std::optional<Variables> known)
      : lexer_(line, known ? Dialect::Pasted : Dialect::Quoted),
        is_shell_(known.has_value()),
        known_(std::move(known).value_or(Variables{})) {}

  std::vector<Step> steps() && {
    step_indent_ = lexer_.rest().find_first_not_of(" \t");
    for (Token token = lexer_.next(true); token.kind != Token::Kind::End;
         token = lexer_.next(words_.empty())) {
      if (token.kind == Token::Kind::LineEnd) {
        read_line_end();
      } else if (token.kind == Token::Kind::Operator) {
        end_step(std::move(token.sign));
      } else if (token.kind == Token::Kind::Redirection) {
        words_.push_back(std::move(token.sign));
      } else {
        read_word(token.parts);
      }
    }
    end_step("");
    return std::move(steps_);
  }

 private:
  void add(std::string_view text) {
    if (pieces_.empty() || pieces_.back().is_reference) pieces_.emplace_back();
    pieces_.back().text += text;
  }

  void end_word() {
    if (!pieces_.empty()) words_.push_back(word_from(std::exchange(pieces_, {})));
  }

  void end_step(std::string then) {
    if (is_shell_) normalise(words_);
    if (words_.empty()) return;
    steps_.push_back({std::exchange(words_, {}), std::move(then)});
    const Words& words = steps_.back().words;
    for (auto word = words.begin() + 1; word != words.end(); ++word) {
      if (words.front() == "export" && is_assignment(*word)) known_.push_back(assignment_in(*word));
      if (words.front() == "unset") {
        std::erase_if(known_, [&](const auto& held) { return held.first == *word; });
      }
    }
  }

  /// A line goes on without a backslash where the next is indented, or starts as no program does.
  void read_line_end() {
    const std::string_view rest = lexer_.rest();
    const std::size_t indent = std::min(rest.find_first_not_of(" \t\r"), rest.size());
    const std::string_view next = rest.substr(indent, 1);
    if (next.empty() || next == "\n" || next == "#") return;
    const bool opens_block = !words_.empty() && has_word("do then else {", words_.back());
    if (opens_block) step_indent_ = indent;
    const bool goes_on = opens_block || indent > step_indent_ || contains("-{0123456789", next) ||
                         rest.substr(indent).starts_with("\u2011");
    if (goes_on && !words_.empty()) return;
    end_step(";");
    step_indent_ = indent;
  }

  void read_word(const std::vector<WordPart>& parts) {
    for (const WordPart& part : parts) {
      if (part.kind == WordPart::Kind::Text || part.quoted) add("");
      part.kind == WordPart::Kind::Text ? add(part.text) : read_expansion(part);
    }
    end_word();
  }

  /// Outside quotes and assignments, a value's blanks divide it into words.
  void read_expansion(const WordPart& part) {
    const bool assigns = !pieces_.empty() && is_assignment(pieces_.front().text) &&
                         (words_.empty() || words_.front() == "export" ||
                          std::ranges::all_of(words_, is_assignment));
    for (Piece& piece : value_or_reference(part.text, known_)) {
      expanded_ += piece.text.size() + 1;
      if (expanded_ > kMostExpanded) refuse("the command's variables make it too long");
      if (piece.is_reference) {
        add("");
        pieces_.push_back(std::move(piece));
        continue;
      }
      for (const char& c : piece.text) {
        const std::string_view sign(&c, 1);
        part.quoted || assigns || !contains(kShellBlanks, sign) ? add(sign) : end_word();
      }
    }
  }

  ShellLexer lexer_;
  bool is_shell_;
  Variables known_;
  std::vector<Step> steps_;
  Words words_;
  std::vector<Piece> pieces_;
  std::size_t step_indent_ = 0;
  std::size_t expanded_ = 0;
};

/// Leaves out where the last step's output goes: its redirections, `| tee log`, and `&`.
void drop_output(std::vector<Step>& steps) {
  constexpr std::string_view kFilters = "tee grep cat less more tail head ts sed awk logger";
  while (steps.size() > 1 && steps[steps.size() - 2].then.starts_with('|') &&
         has_word(kFilters, steps.back().words.front())) {
    steps.pop_back();
  }
  Words& words = steps.back().words;
  for (auto word = words.begin() + 1; word != words.end();) {
    if (!is_redirection(*word) || *word == "<") {
      ++word;
      continue;
    }
    const bool has_target = word + 1 != words.end() && !to_integer(word->substr(word->size() - 1));
    word = words.erase(word, word + (has_target ? 2 : 1));
  }
  steps.back().then.clear();
}

/// Where all the steps before the last only set variables, these become its own.
void join_exports(std::vector<Step>& steps) {
  if (!std::all_of(steps.begin(), steps.end() - 1, is_export)) return;
  Step joined;
  for (const Step& step : steps) {
    const std::ptrdiff_t skipped = step.words.front() == "export" ? 1 : 0;
    joined.words.insert(joined.words.end(), step.words.begin() + skipped, step.words.end());
  }
  steps = {std::move(joined)};
}

}  // namespace

Words split_line(std::string_view text, const Variables& known) {
  const std::optional<std::string> posix = posix_from_powershell(text);
  std::vector<Step> steps = WordSplitter(posix ? *posix : text, known).steps();
  if (steps.empty()) return {};
  drop_output(steps);
  join_exports(steps);
  Words words;
  append_steps(steps, words);
  return words;
}

std::vector<std::string> split_quoted(std::string_view text) {
  Words words;
  append_steps(WordSplitter(text, std::nullopt).steps(), words);
  std::ranges::transform(words, words.begin(), text_in);
  return words;
}

}  // namespace kvgauge::launch
