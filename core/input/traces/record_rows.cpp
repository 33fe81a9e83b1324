#include "input/traces/record_rows.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "count/measure.h"
#include "count/media.h"
#include "input/requests/dialects.h"
#include "input/requests/requests_in.h"
#include "message/message.h"

namespace kvgauge::traces {
namespace {

using Members = JsonView::Members;

constexpr int kDeepestAnswer = 3;
constexpr Count kFirstErrorStatus = 400;

/// "input" and "output" are as often the text itself.
bool can_fill(Role role, std::string_view key, const JsonView& value) {
  if (!value || value.is_object()) return false;
  if (role == kHashes) return true;
  if (value.is_list()) return false;
  const bool may_be_text = lower(key) == "input" || lower(key) == "output";
  return !may_be_text || value.is_number();
}

bool shows_failure(const Members& members) {
  const JsonView error = members["error"];
  const std::optional<Count> status = to_integer(members.any_of({"status_code", "status"}).bare());
  return (error && error.text() != "false" && !error.bare().empty()) || status >= kFirstErrorStatus;
}

/// The rows of a file that is one object with a list of them. None for any other record.
std::vector<JsonView> listed_rows(const Members& members) {
  if (members.any_of({"usage", "timestamp"})) return {};
  std::vector<JsonView> items = members.any_of({"requests", "data", "trace", "rows"}).items();
  if (!items.empty() && !items.front().is_object()) items.clear();
  return items;
}

}  // namespace

RecordRows::Meaning RecordRows::meaning_of(std::string_view key) {
  static const std::deque<RE2> kPatterns = [] {
    std::deque<RE2> patterns;
    for (const CsvColumn& column : known_columns()) {
      patterns.emplace_back(std::string(column.headings));
    }
    return patterns;
  }();
  const auto [found, is_new] = meanings_.try_emplace(key);
  if (!is_new) return found->second;

  const std::string words = heading_words(std::string(key));
  const auto is_chosen = [&](const ColumnChoice& choice) { return choice.heading == key; };
  for (std::size_t role = 0; role < kRoles && std::ranges::none_of(choices_, is_chosen); ++role) {
    const bool is_own_name = words == known_columns()[role].name;
    if (choices_[role].heading.empty() && (is_own_name || RE2::FullMatch(words, kPatterns[role]))) {
      found->second = {static_cast<Role>(role), is_own_name};
    }
  }
  return found->second;
}

/// Gateways log a body as the string that they received.
Members RecordRows::opened(const JsonView& value) {
  if (!value.is_string() || !value.bare().starts_with(R"({\")")) return value.members();
  return JsonView(trim(texts_.emplace_back(value.decoded()))).members();
}

/// "usage.out" is a member of that name, or else "out" within "usage".
JsonView RecordRows::at_path(const Members& members, std::string_view path) {
  const std::size_t dot = path.find('.');
  if (members[path] || dot == std::string_view::npos) return members[path];
  return at_path(opened(members[path.substr(0, dot)]), path.substr(dot + 1));
}

void RecordRows::set(WrittenRow& row, Role role, Count number) {
  if (row.headings[role].empty()) row.headings[role] = known_columns()[role].name;
  row.cells[role] = texts_.emplace_back(std::to_string(number));
}

/// Fills the cells that are still empty.
void RecordRows::take_members(const Members& members, WrittenRow& row) {
  ByRole<bool> is_settled{};
  ByRole<std::string_view> rivals;
  for (std::size_t role = 0; role < kRoles; ++role) is_settled[role] = !row.cells[role].empty();
  for (const auto& [key, value] : members) {
    const auto [role, is_own_name] = meaning_of(key);
    if (role == kRoles || is_settled[role] || !can_fill(role, key, value)) continue;
    const std::string_view cell = trim(value.bare());
    if (!is_own_name && !row.cells[role].empty()) {
      if (cell != row.cells[role] && role <= kOutput) rivals[role] = key;
      continue;
    }
    row.headings[role] = key;
    // Some writers escape the slashes of a date.
    row.cells[role] = contains(cell, "\\") ? texts_.emplace_back(value.decoded()) : cell;
    is_settled[role] = is_own_name;
  }
  for (const Role role : {kTime, kInput, kOutput}) {
    if (rivals[role].empty() || is_settled[role]) continue;
    refuse("\"{key}\" and \"{other_key}\" could both be the {name}; choose with --columns",
           printable(row.headings[role]), printable(rivals[role]), known_columns()[role].name);
  }
}

void RecordRows::take_usage(const Members& usage, WrittenRow& row) {
  if (usage.empty()) return;
  has_usage_ = true;
  const WrittenRow before = row;
  take_members(usage, row);
  // A length that the log states outside the usage is whole, so no part of the usage adds to it.
  for (const auto& [part, whole] : {std::pair(kCacheRead, kInput), std::pair(kCacheWrite, kInput),
                                    std::pair(kCached, kInput), std::pair(kThoughts, kOutput)}) {
    if (!before.cells[whole].empty()) row.cells[part] = before.cells[part];
  }
  // An embedding generates nothing.
  if (row.cells[kOutput].empty() && !row.cells[kTotal].empty() &&
      row.cells[kTotal] == row.cells[kInput]) {
    set(row, kOutput, 0);
  }
}

/// From the outside in, so that the log's own time beats the answer's "created".
void RecordRows::take_answer(const Members& members, int depth, WrittenRow& row) {
  // A log's "time" is as often how long the request took.
  constexpr double kFirstUnixSecond = 1e9;
  if (row.headings[kTime] == "time" && to_real(members["created"].text()) >= kFirstUnixSecond &&
      to_real(row.cells[kTime]).value_or(kFirstUnixSecond) < kFirstUnixSecond) {
    refuse(
        "\"time\" and the answer's \"created\" could both be the timestamp; choose with --columns");
  }
  take_members(members, row);
  take_usage(opened(members.any_of({"usage", "usageMetadata", "usage_metadata"})), row);
  row.failed = row.failed || shows_failure(members);
  for (const JsonView& choice : members["choices"].items()) {
    const Members fields = choice.members();
    const Members message = fields["message"].members();
    answers_.push_back(fields["text"] ? fields["text"] : message["content"]);
    const JsonView thought = message.any_of({"reasoning_content", "reasoning"});
    if (thought.is_string()) thoughts_.push_back(thought);
  }
  if (depth == kDeepestAnswer) return;
  const JsonView inner =
      depth == 0 ? members.any_of({"response", "response_body", "responseBody", "result"})
                 : members["body"];
  if (const Members fields = opened(inner); !fields.empty()) {
    take_answer(fields, depth + 1, row);
  } else if (inner.is_string()) {
    answers_.push_back(inner);
  }
}

bool RecordRows::add_items(const LogEntry& record, const Members& members) {
  const std::vector<JsonView> items = listed_rows(members);
  if (items.empty()) return false;
  Count line = record.line;
  const char* counted_to = record.text.data();
  for (const JsonView& item : items) {
    line += std::count(counted_to, item.text().data(), '\n');
    counted_to = item.text().data();
    add_one(LogEntry{line}, item, item.members());
  }
  return true;
}

void RecordRows::take_chosen(const Members& members, WrittenRow& row) {
  for (std::size_t role = 0; role < kRoles; ++role) {
    const std::string& path = choices_[role].heading;
    if (path.empty()) continue;
    const JsonView value = at_path(members, path);
    if (!value && role <= kOutput && !row.failed) {
      refuse("no \"{path}\", which --columns names", printable(path));
    }
    row.headings[role] = path;
    row.cells[role] = value ? trim(value.bare()) : "";
  }
}

/// The mean length of the answers' texts, where each choice has one.
std::optional<Count> RecordRows::tokens_answered(const Request& request) const {
  if (!request.answer.empty()) return tokens_of_string(request.answer, tokenizer_());
  if (answers_.empty() || !std::ranges::all_of(answers_, &JsonView::is_string)) return std::nullopt;
  Count tokens = 0;
  for (const JsonView& answer : answers_) tokens += tokens_of_string(answer.text(), tokenizer_());
  for (const JsonView& thought : thoughts_)
    tokens += tokens_of_string(thought.text(), tokenizer_());
  return ceil_div(tokens, std::ssize(answers_));
}

void RecordRows::count_input(const Request& request, WrittenRow& row) {
  if (request.token_ids) return set(row, kInput, *request.token_ids);
  const CountedRequest counted = measure_request(request, tokenizer_()).counted;
  if (!counted.error.empty()) throw InputError(printable(counted.error));
  set(row, kInput, counted.tokens.count);
  for (const Role part : {kCacheRead, kCacheWrite, kCached}) row.cells[part] = {};
  ++findings_.counted;
  if (is_server_dialect(request.dialect)) ++findings_.rewritten;
  findings_.media += counted.media;
  if (has_media(counted.media)) ++findings_.with_media;
}

/// A server's `usage` is the sum over a body's `prompts`, and its output over all their sequences.
void RecordRows::add_request(const Request& request, Count prompts, WrittenRow row) {
  const auto share = [&](Role role, Count parts) {
    const std::optional<Count> total = to_integer(row.cells[role]);
    if (has_usage_ && total > 0 && parts > 1) set(row, role, ceil_div(*total, parts));
  };
  if (row.cells[kSequences].empty()) {
    set(row, kSequences, std::max<Count>(request.sequences, std::ssize(answers_) / prompts));
  }
  if (row.cells[kLimit].empty() && request.max_tokens) set(row, kLimit, *request.max_tokens);
  share(kInput, prompts);
  for (const Role generated : {kOutput, kThoughts}) {
    share(generated, product({prompts, to_integer(row.cells[kSequences]).value_or(1)}));
  }
  if (row.cells[kInput].empty()) count_input(request, row);
  if (row.cells[kOutput].empty() && !row.failed) {
    if (const std::optional<Count> tokens = tokens_answered(request)) set(row, kOutput, *tokens);
  }
  rows_.push_back(row);
  ++findings_.logged;
}

void RecordRows::add_logged(const LogEntry& record, const JsonView& value, const WrittenRow& row) {
  const bool has_input = !row.cells[kInput].empty();
  std::vector<Request> requests;
  try {
    requests = find_requests(record, value);
    if (requests.empty() && !has_input) {
      refuse("no input length, no \"usage\" and no request to count; add one{columns_hint}",
             say(kColumnsHint));
    }
    if (requests.empty()) requests.emplace_back();
    for (const Request& request : requests) add_request(request, std::ssize(requests), row);
  } catch (const InputError&) {
    // The server took it, so its lengths stand whatever is odd in the request.
    if (has_input && requests.empty()) return add_request({}, 1, row);
    if (!row.failed) throw;
    ++findings_.unanswered;
  }
}

void RecordRows::add_one(const LogEntry& record, const JsonView& value, const Members& members) {
  WrittenRow row{.line = record.line};
  has_usage_ = false;
  answers_.clear();
  thoughts_.clear();
  take_answer(members, 0, row);
  take_chosen(members, row);
  if (has_usage_ || row.cells[kInput].empty() || row.cells[kOutput].empty()) {
    add_logged(record, value, row);
  } else {
    rows_.push_back(row);
  }
}

bool RecordRows::states_input(const LogEntry& record) {
  const Members members = JsonView(record.text).members();
  const std::vector<JsonView> items = listed_rows(members);
  WrittenRow row;
  take_answer(items.empty() ? members : items.front().members(), 0, row);
  return !row.cells[kInput].empty();
}

void RecordRows::add(const LogEntry& record) {
  const JsonView value = record.is_json ? JsonView(record.text).parsed() : JsonView();
  const Members members = value.members();
  if (!add_items(record, members)) add_one(record, value, members);
}

}  // namespace kvgauge::traces
