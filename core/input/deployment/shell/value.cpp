#include "input/deployment/shell/value.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "message/message.h"

namespace kvgauge::deployment::shell {
namespace {

constexpr char kMarkStart = '\x01';
constexpr char kMarkEnd = '\x02';
/// Of statements, functions and files together. One block of a script is up to four statements.
constexpr int kDeepestEvaluation = 4 * kDeepestNesting;
/// What a statement and a run of text cost besides their bytes.
constexpr std::size_t kStatementBytes = 64;
constexpr std::size_t kRunBytes = 16;

/// A path under the starting folder, as it is reached from `folder`.
std::string relative_path(std::string_view path, const std::string& folder) {
  const auto names_of = [](std::string_view whole) {
    std::vector<std::string> names = split(whole.substr(kStartingFolder.size()), '/');
    std::erase(names, "");
    return names;
  };
  std::vector<std::string> names = names_of(resolved("", path));
  if (folder.starts_with(kStartingFolder)) {
    const std::vector<std::string> from = names_of(folder);
    const auto [own, other] = std::ranges::mismatch(names, from);
    if (std::find(other, from.end(), "..") == from.end()) {
      names.insert(names.erase(names.begin(), own), from.end() - other, "..");
    }
  }
  if (names.empty() || names.front() != "..") names.emplace(names.begin(), ".");
  return join(names, "/");
}

std::string marked_run(const Run& run) {
  return run.gap ? fmt::format("{}{}{}", kMarkStart, *run.gap, kMarkEnd) : run.text;
}

}  // namespace

Value value_of(std::string text, Origin origin) { return {Run{std::move(text), origin}}; }

void append(Value& value, const Value& more) {
  for (const Run& run : more) {
    const bool continues = !value.empty() && !run.gap && !value.back().gap &&
                           value.back().origin.file == run.origin.file &&
                           value.back().origin.line == run.origin.line;
    continues ? void(value.back().text += run.text) : value.push_back(run);
  }
}

std::optional<std::string> known(const Value& value) {
  return first_gap(value) ? std::nullopt : std::optional(marked(value));
}

std::optional<std::size_t> first_gap(const Value& value) {
  for (const Run& run : value) {
    if (run.gap) return run.gap;
  }
  return std::nullopt;
}

std::string marked(const Value& value) {
  std::string text;
  for (const Run& run : value) text += marked_run(run);
  return text;
}

Value slice(const Value& value, std::size_t from, std::size_t count) {
  Value part;
  for (const Run& run : value) {
    const std::size_t size = run.gap ? marked_run(run).size() : run.text.size();
    if (from >= size) {
      from -= size;
      continue;
    }
    if (count == 0 || (run.gap && count < size)) break;
    part.push_back(run.gap ? run : Run{run.text.substr(from, count), run.origin});
    count -= std::min(count, size - from);
    from = 0;
  }
  return part;
}

Values words_in(const Value& value) {
  Values words(1);
  for (const Run& run : value) {
    if (run.gap) words.back().push_back(run);
    for (std::size_t at = 0; at < run.text.size();) {
      const std::size_t end = std::min(run.text.find_first_of(" \t\n", at), run.text.size());
      if (end > at) words.back().push_back({run.text.substr(at, end - at), run.origin});
      if (end < run.text.size() && !words.back().empty()) words.emplace_back();
      at = end + 1;
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

Origin origin_of(const Value& value) {
  for (const Run& run : std::views::reverse(value)) {
    if (run.gap || !run.text.empty()) return run.origin;
  }
  return value.empty() ? Origin{} : value.front().origin;
}

std::string resolved(std::string_view folder, std::string_view path) {
  const bool is_whole = path.starts_with('/') || path.starts_with('~');
  std::string whole = is_whole ? std::string(path) : fmt::format("{}/{}", folder, path);
  const std::string root(whole.starts_with(kStartingFolder) ? kStartingFolder : "");
  whole.erase(0, root.size());
  std::vector<std::string> names;
  for (std::string& name : split(whole, '/')) {
    if (name == ".." && !names.empty() && names.back() != ".." && names.back() != "~") {
      names.pop_back();
    } else if (!name.empty() && name != ".") {
      names.push_back(std::move(name));
    }
  }
  if (names.empty()) return root.empty() ? "/" : root;
  return fmt::format("{}{}{}", root, whole.starts_with('/') ? "/" : "", join(names, "/"));
}

std::string with_relative_paths(const std::string& text, const std::string& folder) {
  std::string rewritten;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(kStartingFolder, done)) != std::string::npos;) {
    const std::size_t end = std::min(text.find_first_of(":,\"\x01", at), text.size());
    const std::string path = text.substr(at, end - at);
    rewritten.append(text, done, at - done).append(relative_path(path, folder));
    if (path.ends_with('/')) rewritten += '/';
    done = end;
  }
  return rewritten.append(text, done);
}

Value assignment_word(const std::string& name, const Value& value) {
  Value word = value_of(name + "=", origin_of(value));
  append(word, value);
  return word;
}

Ledger::Level::Level(Ledger& ledger, Origin origin) : ledger_(ledger) {
  ledger_.latest_ = origin;
  ledger_.spend(kStatementBytes);
  if (++ledger_.depth_ > kDeepestEvaluation) {
    refuse("{place}: the script's blocks and functions nest more than {most} deep",
           where(ledger_.place_of(origin)), kDeepestEvaluation);
  }
}

Origin Ledger::origin_at(const Place& place) {
  auto file = std::ranges::find(files_, place.file);
  if (file == files_.end()) file = files_.insert(file, place.file);
  return {static_cast<int>(file - files_.begin()), place.line};
}

Place Ledger::place_of(Origin origin) const { return {files_.at(origin.file), origin.line}; }

Value Ledger::add(Gap gap) {
  spend(gap.name.size() + gap.why.size());
  const Origin origin = gap.origin;
  std::size_t index = gaps_.size();
  if (gap.choices.empty()) {
    index = gap_indexes_.try_emplace({gap.name, gap.why, gap.kind, origin.file, origin.line}, index)
                .first->second;
  }
  if (index == gaps_.size()) gaps_.push_back(std::move(gap));
  return {Run{"", origin, index}};
}

const Gap* Ledger::only_gap(const Value& value) const {
  const std::optional<std::size_t> first = first_gap(value);
  const auto parts =
      std::ranges::count_if(value, [](const Run& run) { return run.gap || !run.text.empty(); });
  return first && parts == 1 ? &gaps_[*first] : nullptr;
}

Value Ledger::derived(std::string name, Origin origin, const Value& source) {
  const Gap& cause = gaps_[first_gap(source).value()];
  // A reference ends at its closing brace.
  if (name.find_first_of("{}\n\x01") != std::string::npos) name = cause.name;
  return add({std::move(name), origin,
              say("It is worked out from {name} at {place}, which is not known.",
                  printable(cause.name), where(place_of(cause.origin))),
              Gap::Kind::Nameless});
}

Value Ledger::unmarked(std::string_view text, Origin origin) const {
  Value value;
  for (std::size_t end = text.find(kMarkEnd); end != text.npos; end = text.find(kMarkEnd)) {
    const std::size_t start = text.rfind(kMarkStart, end);
    const std::int64_t index =
        start == text.npos ? -1 : to_integer(text.substr(start + 1, end - start - 1)).value_or(-1);
    const bool is_mark = index >= 0 && index < std::ssize(gaps_);
    value.push_back({std::string(text.substr(0, is_mark ? start : end + 1)), origin});
    if (is_mark) value.push_back({"", gaps_[index].origin, index});
    text.remove_prefix(end + 1);
  }
  value.push_back({std::string(text), origin});
  return value;
}

Word Ledger::word_of(const Value& value, std::vector<Unknown>& unknowns, const Value& folder) {
  std::vector<launch::Piece> pieces;
  for (const Run& run : unmarked(with_relative_paths(marked(value), marked(folder)), {})) {
    if (!run.gap) {
      pieces.push_back({run.text});
      continue;
    }
    const Gap& gap = gaps_[*run.gap];
    pieces.push_back({gap.name, true});
    spend(unknowns.size());
    if (std::ranges::count(unknowns, gap.name, &Unknown::name) == 0) {
      unknowns.push_back({gap.name, place_of(gap.origin), gap.why});
    }
  }
  // A script's text counts its lines from its start.
  const bool is_text = contains(marked(value), " ");
  return {launch::word_from(pieces), place_of(is_text ? value.front().origin : origin_of(value))};
}

std::size_t Ledger::remark(Origin origin, const std::string& text) {
  spend(text.size());
  const auto [entry, is_new] = remark_indexes_.try_emplace(text, remarks_.size());
  if (is_new) remarks_.push_back({place_of(origin), text});
  return entry->second;
}

std::size_t Ledger::left_out(Origin origin, const std::string& name) {
  if (name == "#" || name == "@")
    return remark(origin, say("The script is assumed to be given no further arguments."));
  if (to_integer(name)) {
    return remark(
        origin,
        say("The script is assumed to be given no argument {number}, so its default applies.",
            name));
  }
  const std::size_t index = remark(
      origin, say("{name} is assumed to be unset, so its default applies.", printable(name)));
  unset_names_[index] = printable(name);
  return index;
}

std::vector<Remark> Ledger::remarks_on(const Assumed& assumed) const {
  std::vector<Remark> all;
  std::vector<std::string> names;
  std::size_t first = 0;
  for (const std::size_t index : assumed) {
    const auto name = unset_names_.find(index);
    if (name != unset_names_.end()) names.push_back(name->second);
    if (name != unset_names_.end() && names.size() > 1) continue;
    if (name != unset_names_.end()) first = all.size();
    all.push_back(remarks_[index]);
  }
  if (names.size() > 1) {
    all[first].text =
        say("These are assumed to be unset, so their defaults apply: {names}.", join(names, ", "));
  }
  return all;
}

void Ledger::spend(std::size_t bytes) {
  spent_ += bytes;
  if (spent_ <= kLargestExpansion) return;
  refuse(
      "{place}: the script's loops, functions and variables expand to more than the limit of "
      "{most} bytes; give the server's command in a smaller file",
      where(place_of(latest_)), grouped(kLargestExpansion));
}

void Ledger::spend(const Value& value) {
  std::size_t bytes = kRunBytes;
  for (const Run& run : value) bytes += run.text.size() + kRunBytes;
  spend(bytes);
}

}  // namespace kvgauge::deployment::shell
