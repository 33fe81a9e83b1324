#include "input/deployment/placed_text.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment {

std::vector<Yaml> documents_of(const LaunchFile& file, RepeatedKeys repeated) {
  return read_yaml(file.text, file.name, where({file.name}), repeated);
}

bool has_yaml_key(std::string_view text, std::string_view key, bool nested) {
  const bool is_flow = trim(text).starts_with('{') || trim(text).starts_with('[');
  for (std::size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    std::string_view before = text.substr(0, at);
    std::string_view after = text.substr(at + key.size());
    if (before.ends_with('"') || before.ends_with('\'')) {
      if (!after.starts_with(before.back())) continue;
      before.remove_suffix(1);
      after.remove_prefix(1);
    }
    if (!after.starts_with(':') && !after.starts_with(" :")) continue;
    if (nested || is_flow) {
      while (before.ends_with(' ') || before.ends_with('\t') || before.ends_with('-') ||
             before.ends_with("\u00a0")) {
        before.remove_suffix(before.ends_with("\u00a0") ? 2 : 1);
      }
      if (before.ends_with('{') || before.ends_with(',')) return true;
    }
    if (before.empty() || before.ends_with('\n')) return true;
  }
  return false;
}

bool may_be_yaml(const LaunchFile& file) {
  // Each of these may quote a manifest, in a here-document or an example.
  const std::string ending = lower(file.name.substr(file.name.rfind('.') + 1));
  return !file.text.starts_with("#!") &&
         !has_word("md mdx rst adoc html ipynb sh bash slurm sbatch py go js ts tf tpl", ending);
}

Place place_of(const Yaml& value) { return {value.file(), value.line()}; }

const Yaml& list_under(const Yaml& map, std::string_view key) {
  const Yaml& value = map[key];
  if (!value.is_null() && !value.is_list()) {
    refuse("{place}: \"{key}\" must be a list", where(place_of(value)), key);
  }
  return value;
}

const Yaml& map_under(const Yaml& map, std::string_view key) {
  const Yaml& value = map[key];
  if (!value.is_null() && !value.is_map()) {
    refuse("{place}: \"{key}\" must be a map", where(place_of(value)), key);
  }
  return value;
}

void append_written(const Yaml& scalar, std::size_t from, std::size_t to, PlacedText& text) {
  do {
    const std::size_t end = std::min(to, scalar.end_of_line_at(from));
    text.push_back({scalar.text().substr(from, end - from), {scalar.file(), scalar.line_at(from)}});
    from = end;
  } while (from < to);
}

PlacedText written_text(const Yaml& scalar) {
  PlacedText text;
  append_written(scalar, 0, scalar.text().size(), text);
  return text;
}

PlacedText text_at(std::string text, const Place& place) { return {{std::move(text), place}}; }

std::string plain_text(const PlacedText& text) {
  std::string plain;
  for (const TextRun& run : text) {
    plain += run.kind == TextRun::Kind::Reference ? fmt::format("${{{}}}", run.text) : run.text;
  }
  return plain;
}

bool is_known(const PlacedText& text) {
  return std::ranges::count(text, TextRun::Kind::Reference, &TextRun::kind) == 0;
}

Word word_of(const PlacedText& text) {
  std::vector<launch::Piece> pieces;
  Word word;
  if (!text.empty()) word.place = text.front().place;
  const Place start = word.place;
  for (const TextRun& run : text) {
    pieces.push_back({run.text, run.kind == TextRun::Kind::Reference});
    if (run.kind == TextRun::Kind::Filled && !run.text.empty()) word.place = run.place;
  }
  word.text = launch::word_from(pieces);
  // A whole script is no variable's value.
  if (word.text.find_first_of(" \n") != std::string::npos) word.place = start;
  return word;
}

Word assignment_of(std::string_view name, const PlacedText& value) {
  PlacedText whole = text_at(fmt::format("{}=", name), value.empty() ? Place{} : value[0].place);
  whole.insert(whole.end(), value.begin(), value.end());
  return word_of(whole);
}

void ExpansionBudget::spend(std::size_t bytes, const Place& place) {
  constexpr std::size_t kBytesOfRun = 16;
  spent_ += bytes + kBytesOfRun;
  if (spent_ <= kLargestExpansion) return;
  refuse("{place}: variables and other files add more than the limit of {most} bytes", where(place),
         grouped(kLargestExpansion));
}

void ExpansionBudget::fill(const PlacedText& value, PlacedText& text) {
  // Twice what Linux gives a process in one argument or variable.
  constexpr std::size_t kLargestValue = std::size_t{256} << 10;
  std::size_t bytes = 0;
  for (const TextRun& run : value) {
    bytes += run.text.size();
    if (bytes > kLargestValue) {
      refuse("{place}: a variable's value exceeds the limit of {most} bytes", where(run.place),
             grouped(kLargestValue));
    }
    spend(run.text.size() + sizeof(TextRun), run.place);
    text.push_back(run);
    if (run.kind == TextRun::Kind::Written) text.back().kind = TextRun::Kind::Filled;
  }
}

namespace {

class PlacedSplitter {
 public:
  PlacedSplitter(std::string_view escaped, std::string_view stops)
      : escaped_(escaped), stops_(stops) {}

  SplitText split(const PlacedText& text) && {
    for (const TextRun& run : text) {
      run_ = &run;
      continues_ = false;
      if (run.kind == TextRun::Kind::Reference) {
        after_backslash_ = false;
        piece() = run.text;
        continue;
      }
      for (const char c : run.text) {
        take(c);
        if (split_.stop) return std::move(split_);
      }
    }
    if (quote_ != 0) refuse("{place}: the command's quote is not closed", where(quote_place_));
    return std::move(split_);
  }

 private:
  /// The text of the current run in the current word, either of which may begin here.
  std::string& piece() {
    if (!in_word_) split_.words.emplace_back();
    if (!in_word_ || !continues_) split_.words.back().push_back({"", run_->place, run_->kind});
    in_word_ = continues_ = true;
    return split_.words.back().back().text;
  }

  void take(char c) {
    if (std::exchange(after_backslash_, false)) {
      if (quote_ != 0 && !escaped_.empty() && !contains(escaped_, {&c, 1})) piece() += '\\';
      piece() += c;
    } else if (c == '\\' && quote_ != '\'') {
      after_backslash_ = true;
    } else if (quote_ != 0) {
      if (c == quote_) {
        quote_ = 0;
      } else {
        piece() += c;
      }
    } else if (c == '"' || c == '\'') {
      quote_ = c;
      quote_place_ = run_->place;
      piece();
    } else if (contains(" \t\r\n", {&c, 1})) {
      in_word_ = false;
    } else if (contains(stops_, {&c, 1})) {
      split_.stop = run_->place;
    } else {
      piece() += c;
    }
  }

  std::string_view escaped_;
  std::string_view stops_;
  SplitText split_;
  const TextRun* run_ = nullptr;
  Place quote_place_;
  char quote_ = 0;
  bool in_word_ = false;
  bool continues_ = false;
  bool after_backslash_ = false;
};

}  // namespace

SplitText split_text(const PlacedText& text, std::string_view escaped, std::string_view stops) {
  return PlacedSplitter(escaped, stops).split(text);
}

}  // namespace kvgauge::deployment
