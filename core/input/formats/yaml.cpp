#include "input/formats/yaml.h"

#include <re2/re2.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "base/text.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge {

struct Yaml::Contents {
  Kind kind = Kind::Null;
  bool plain = false;
  int line = 0;
  std::shared_ptr<const std::string> file;
  std::string text;
  std::string tag;
  /// The offset in `text` at which each later line of the file starts, with that line.
  std::vector<std::pair<std::size_t, int>> later_lines;
  std::vector<Yaml> items;
  std::vector<Member> members;
  std::vector<std::size_t> by_key;  ///< Indexes of `members`, sorted by their keys.

  void set_members(std::vector<Member> all) {
    members = std::move(all);
    for (std::size_t i = 0; i < members.size(); ++i) by_key.push_back(i);
    std::ranges::sort(
        by_key, [&](std::size_t a, std::size_t b) { return members[a].key < members[b].key; });
  }
};

const Yaml::Contents& Yaml::contents() const {
  static const Contents kNothing;
  return contents_ ? *contents_ : kNothing;
}

Yaml::Kind Yaml::kind() const { return contents().kind; }
const std::string& Yaml::text() const { return contents().text; }
std::span<const Yaml> Yaml::items() const { return contents().items; }
std::span<const Yaml::Member> Yaml::members() const { return contents().members; }
bool Yaml::is_plain() const { return contents().plain; }
const std::string& Yaml::tag() const { return contents().tag; }
int Yaml::line() const { return contents().line; }

const std::string& Yaml::file() const {
  static const std::string kNoFile;
  return contents().file ? *contents().file : kNoFile;
}

const Yaml& Yaml::operator[](std::string_view key) const {
  static const Yaml kNoNode;
  const Contents& map = contents();
  const auto found = std::ranges::partition_point(
      map.by_key, [&](std::size_t index) { return map.members[index].key < key; });
  const bool is_there = found != map.by_key.end() && map.members[*found].key == key;
  return is_there ? map.members[*found].value : kNoNode;
}

std::optional<bool> Yaml::boolean() const {
  const std::string word = lower(text());
  if (has_word("true yes on", word)) return true;
  if (has_word("false no off", word)) return false;
  return std::nullopt;
}

int Yaml::line_at(std::size_t offset) const {
  const auto& lines = contents().later_lines;
  const auto next =
      std::ranges::partition_point(lines, [&](const auto& start) { return start.first <= offset; });
  return next == lines.begin() ? line() : std::prev(next)->second;
}

std::size_t Yaml::end_of_line_at(std::size_t offset) const {
  const auto& lines = contents().later_lines;
  const auto next =
      std::ranges::partition_point(lines, [&](const auto& start) { return start.first <= offset; });
  return next == lines.end() ? text().size() : next->first;
}

Yaml::Contents Yaml::emptied(Kind kind) const {
  return {.kind = kind, .line = line(), .file = contents().file};
}

Yaml Yaml::with_text(std::string text) const {
  Contents made = emptied(Kind::Scalar);
  made.text = std::move(text);
  return Yaml(std::make_shared<Contents>(std::move(made)));
}

Yaml Yaml::with_items(std::vector<Yaml> items) const {
  Contents made = emptied(Kind::List);
  made.items = std::move(items);
  return Yaml(std::make_shared<Contents>(std::move(made)));
}

Yaml Yaml::with_members(std::vector<Member> members) const {
  Contents made = emptied(Kind::Map);
  made.set_members(std::move(members));
  return Yaml(std::make_shared<Contents>(std::move(made)));
}

Yaml Yaml::with(std::string_view key, Yaml value) const {
  std::vector<Member> all = contents().members;
  auto place = std::ranges::find(all, key, &Member::key);
  if (place == all.end()) place = all.insert(place, {std::string(key), {}, value.line()});
  place->value = std::move(value);
  return with_members(std::move(all));
}

namespace {

bool is_yaml_blank(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

/// JSON writes a character beyond U+FFFF as two escapes, which YAML writes as one.
std::string with_surrogates_joined(std::string_view text) {
  std::string joined(text);
  if (!trim(text).starts_with('{') && !trim(text).starts_with('[')) return joined;
  static const RE2 kPair(R"((?i)\\u(d[89ab][0-9a-f]{2})\\u(d[c-f][0-9a-f]{2}))", RE2::Latin1);
  constexpr std::size_t kPairBytes = 12;
  joined.clear();
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned high = 0;
    unsigned low = 0;
    if (text[at] == '\\' &&
        RE2::FullMatch(text.substr(at, kPairBytes), kPair, RE2::Hex(&high), RE2::Hex(&low))) {
      joined += fmt::format("\\U{:08X}", 0x10000 + ((high & 0x3ffU) << 10U) + (low & 0x3ffU));
      at += kPairBytes - 1;
    } else {
      joined += text[at];
      if (text[at] == '\\' && at + 1 < text.size()) joined += text[++at];
    }
  }
  return joined;
}

/// Builds values from the parser's events. An alias shares the value of its anchor.
class YamlBuilder : public YAML::EventHandler {
 public:
  YamlBuilder(std::string_view text, const std::string& file, std::string_view shown,
              RepeatedKeys repeated)
      : text_(text),
        file_(std::make_shared<const std::string>(file)),
        shown_(shown),
        repeated_(repeated) {}

  std::vector<Yaml> documents() && {
    check_brackets();
    std::istringstream stream{std::string(text_)};
    try {
      YAML::Parser parser(stream);
      while (parser.HandleNextDocument(*this)) {
      }
    } catch (const YAML::Exception& error) {
      // What follows a colon in the library's message is text of the file, which may be a secret.
      refuse_invalid(std::max(error.mark.line, 0) + 1, error.msg.substr(0, error.msg.find(':')));
    }
    return std::move(documents_);
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // The parser stands still at a stray comma, and gives empty documents for ever.
    if (mark.pos == document_at_) refuse_invalid(mark.line + 1, "unexpected character");
    // It also starts a document at a line that is indented less than the first. JSON needs no
    // marks.
    const std::string_view rest = rest_at(mark);
    if (document_at_ >= 0 && !rest.starts_with("---") && !rest.starts_with('{') &&
        !contains(text_.substr(std::min<std::size_t>(document_at_, text_.size()),
                               mark.pos - document_at_),
                  "\n...")) {
      refuse_invalid(mark.line + 1, "this line does not go on from those before it");
    }
    document_at_ = mark.pos;
    if (++document_count_ > kMostYamlDocuments) {
      refuse("{place}: exceeds the limit of {most} documents for YAML", shown_,
             grouped(kMostYamlDocuments));
    }
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Yaml::Contents null = begun(Yaml::Kind::Null, mark, "");
    // The parser drops the tag of `!reset null`.
    const std::string_view rest = rest_at(mark);
    if (rest.starts_with('!')) null.tag = rest.substr(0, rest.find_first_of(" \n"));
    add({Yaml(std::make_shared<Yaml::Contents>(std::move(null)))}, anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Yaml::Contents scalar = begun(Yaml::Kind::Scalar, mark, tag);
    scalar.text = value;
    scalar.plain = tag == "?";
    find_lines(rest_at(mark), scalar);
    add({Yaml(std::make_shared<Yaml::Contents>(std::move(scalar))), kBytesOfValue + value.size()},
        anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      refuse("{place}:{line}: an alias stands inside the value that it names", shown_,
             mark.line + 1);
    }
    aliased_ += found->second.bytes;
    if (aliased_ > kMostAliasedBytes) {
      refuse("{place}:{line}: aliases expand to more than the limit of {most} bytes for YAML",
             shown_, mark.line + 1, grouped(kMostAliasedBytes));
    }
    check_depth(found->second.depth, mark.line + 1);
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Yaml::Kind::List, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Yaml::Kind::Map, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  static constexpr std::size_t kBytesOfValue = 16;

  /// A value with its size and depth, as they would be with every alias written out.
  struct Measured {
    Yaml value;
    std::size_t bytes = kBytesOfValue;
    int depth = 0;
  };

  /// A list or map whose end is still to come. A map's `items` are its keys and values in turn.
  struct Open {
    Yaml::Contents contents;
    YAML::anchor_t anchor = YAML::NullAnchor;
    Measured size;
  };

  /// The scanner holds all that stands between brackets before it gives the first event.
  void check_brackets() const {
    // Brackets inside strings count too, hence the room.
    constexpr int kMostUnclosed = 10'000;
    int unclosed = 0;
    int line = 1;
    std::size_t values = 0;
    for (const char c : text_) {
      if (c == '\n') ++line;
      if (c == '\0') refuse_invalid(line, "a zero byte");
      if (c == ',' || c == ':' || c == '[' || c == '{') ++values;
      if (c == '[' || c == '{') ++unclosed;
      if ((c == ']' || c == '}') && unclosed > 0) --unclosed;
      if (unclosed > kMostUnclosed) check_depth(unclosed, line);
    }
    check_count(values);
  }

  void check_depth(int more, int line) const {
    if (std::ssize(open_) + more <= kDeepestYaml) return;
    refuse("{place}:{line}: nests deeper than the limit of {most} for YAML", shown_, line,
           kDeepestYaml);
  }

  void check_count(std::size_t values) const {
    if (values <= kMostYamlValues) return;
    refuse("{place}: exceeds the limit of {most} values for YAML", shown_,
           grouped(kMostYamlValues));
  }

  std::string_view text_of_line(int line) const {
    std::string_view rest = text_;
    for (; line > 1 && contains(rest, "\n"); --line) rest.remove_prefix(rest.find('\n') + 1);
    return rest.substr(0, rest.find('\n'));
  }

  [[noreturn]] void refuse_invalid(int line, std::string_view detail) const {
    const std::string_view written = text_of_line(line);
    if (contains(written, "{{") || contains(text_, "{{-") || contains(text_, "{{ .Values")) {
      refuse(
          "{place}:{line}: a template, not YAML; give what it renders to, such as the output of "
          "`helm template`",
          shown_, line);
    }
    if (written.starts_with("```") || written.starts_with("//")) {
      refuse("{place}:{line}: this line is Markdown or a comment, not YAML or JSON; remove it",
             shown_, line);
    }
    if (contains(text_, "\u00a0")) {
      refuse(
          "{place}:{line}: not valid YAML: {detail}; type plain spaces in place of its "
          "non-breaking ones",
          shown_, line, printable(detail));
    }
    if (contains(written.substr(0, written.find_first_not_of(" \t")), "\t")) refuse_tab(line);
    refuse("{place}:{line}: not valid YAML: {detail}", shown_, line, printable(detail));
  }

  [[noreturn]] void refuse_tab(int line) const {
    refuse("{place}:{line}: YAML is not indented with tabs; use spaces", shown_, line);
  }

  std::string_view rest_at(const YAML::Mark& mark) const {
    return text_.substr(std::min(static_cast<std::size_t>(mark.pos), text_.size()));
  }

  Yaml::Contents begun(Yaml::Kind kind, const YAML::Mark& mark, const std::string& tag) {
    check_count(++values_);
    Yaml::Contents contents{.kind = kind, .line = mark.line + 1, .file = file_};
    if (tag.size() > 1) contents.tag = tag;
    return contents;
  }

  /// Folding and quoting change only blanks and escapes, so the other bytes of a scalar are found
  /// in `source` in their order.
  void find_lines(std::string_view source, Yaml::Contents& scalar) const {
    std::size_t at = 0;
    int line = scalar.line;
    const auto skip_to = [&](std::size_t end) {
      for (; at < std::min(end, source.size()); ++at) line += source[at] == '\n' ? 1 : 0;
    };
    while (at < source.size() && (source[at] == '&' || source[at] == '!')) {
      skip_to(source.find_first_of(" \n", at));
      skip_to(source.find_first_not_of(" \n", at));
    }
    if (at == source.size() || scalar.text.empty()) return;
    if (source[at] == '"' || source[at] == '\'') check_closed(source.substr(at), line);
    if (source[at] == '|' || source[at] == '>') {
      skip_to(source.find('\n', at));
      skip_to(at + 1);
    }
    scalar.line = line;
    constexpr int kLongestEscape = 16;
    for (std::size_t offset = 0; offset < scalar.text.size(); ++offset) {
      const char wanted = scalar.text[offset];
      if (is_yaml_blank(wanted)) continue;
      const int before = line;
      for (int skipped = 0; at < source.size() && source[at] != wanted; skip_to(at + 1)) {
        if (!is_yaml_blank(source[at]) && ++skipped > kLongestEscape) return;
      }
      if (at++ >= source.size()) return;
      if (line != before) scalar.later_lines.emplace_back(offset, line);
    }
  }

  /// The parser lets a string that lacks its last quote take the rest of the file.
  void check_closed(std::string_view source, int line) const {
    const char quote = source.front();
    for (std::size_t at = 1; at < source.size(); ++at) {
      const bool escapes = quote == '"' ? source[at] == '\\' : source.substr(at).starts_with("''");
      if (escapes) {
        ++at;
      } else if (source[at] == quote) {
        return;
      }
    }
    refuse_invalid(line, "a quote is not closed");
  }

  void open(Yaml::Kind kind, const YAML::Mark& mark, const std::string& tag,
            YAML::anchor_t anchor) {
    check_depth(1, mark.line + 1);
    open_.push_back({begun(kind, mark, tag), anchor});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    if (done.contents.kind == Yaml::Kind::Map) {
      done.contents.set_members(members_from(std::exchange(done.contents.items, {})));
    }
    done.size.value = Yaml(std::make_shared<Yaml::Contents>(std::move(done.contents)));
    ++done.size.depth;
    add(done.size, done.anchor);
  }

  void add(const Measured& done, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = done;
    if (open_.empty()) {
      if (!done.value.is_null()) documents_.push_back(done.value);
      return;
    }
    Open& parent = open_.back();
    parent.contents.items.push_back(done.value);
    parent.size.bytes += done.bytes;
    parent.size.depth = std::max(parent.size.depth, done.depth);
  }

  static bool is_merge_key(const Yaml& key) { return key.is_plain() && key.text() == "<<"; }

  void check_key(const Yaml& key) const {
    if (key.is_list() || key.is_map()) refuse_invalid(key.line(), "a key is not text");
    // A line that is indented with them would silently leave the map to which it belongs.
    if (key.text().starts_with("\u00a0")) refuse_invalid(key.line(), "a key is not indented");
  }

  /// A map's own keys count before merged ones, and those of an earlier map before a later one's.
  std::vector<Yaml::Member> members_from(const std::vector<Yaml>& items) const {
    std::map<std::string_view, std::size_t> last;
    for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
      check_key(items[i]);
      if (is_merge_key(items[i])) continue;
      const auto [entry, is_new] = last.emplace(items[i].text(), i);
      if (!is_new && repeated_ == RepeatedKeys::Refused) {
        refuse("{place}:{line}: the key \"{key}\" is on line {first} already; keep one of them",
               shown_, items[i].line(), printable(items[i].text()), items[entry->second].line());
      }
      entry->second = i;
    }
    std::vector<Yaml::Member> members;
    for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
      const Yaml& value = items[i + 1];
      if (!is_merge_key(items[i])) {
        if (last[items[i].text()] == i)
          members.push_back({items[i].text(), value, items[i].line()});
        continue;
      }
      for (const Yaml& map : value.is_list() ? value.items() : std::span(&value, 1)) {
        if (!map.is_map()) refuse_invalid(items[i].line(), "<< takes a map or a list of maps");
        for (const Yaml::Member& member : map.members()) {
          if (last.emplace(member.key, i).second) members.push_back(member);
        }
      }
    }
    return members;
  }

  std::string_view text_;
  std::shared_ptr<const std::string> file_;
  std::string_view shown_;
  RepeatedKeys repeated_;

  std::vector<Yaml> documents_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Measured> anchors_;
  int document_at_ = -1;
  std::size_t document_count_ = 0;
  std::size_t values_ = 0;
  std::size_t aliased_ = 0;
};

}  // namespace

std::vector<Yaml> read_yaml(std::string_view text, const std::string& file, std::string_view shown,
                            RepeatedKeys repeated) {
  if (text.size() > kLargestYaml) {
    refuse("{place}: exceeds the limit of {most} bytes for YAML", shown, grouped(kLargestYaml));
  }
  const std::string joined = with_surrogates_joined(text);
  return YamlBuilder(joined, file, shown, repeated).documents();
}

}  // namespace kvgauge
