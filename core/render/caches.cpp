#include "render/caches.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "message/message.h"
#include "model/figure.h"
#include "render/layout.h"

namespace kvgauge {
namespace {

template <typename Part>
bool differs_by_row(const AnswerTable& table, Part part) {
  return std::ranges::any_of(
      table.rows, [&](const Answer& row) { return part(row) != part(table.rows.front()); });
}

Bytes cache_bytes_in(const Budget& budget) {
  return budget.lines.kv.bytes + budget.lines.state.bytes;
}

}  // namespace

bool compares_caches(const AnswerTable& table) {
  return !table.notes.empty() ||
         differs_by_row(table, [](const Answer& row) { return row.question.cache; });
}

Table caches_table(const AnswerTable& table, const Style& style) {
  using enum Table::Column::Holds;
  const bool is_csv = style.format == Style::Format::Csv;
  // The title gives the load where all rows have the same.
  const bool with_load =
      is_csv || differs_by_row(table, [](const Answer& row) { return load_words(row.load); });
  const bool with_heads = is_csv || differs_by_row(table, [](const Answer& row) {
                            return row.question.model.kv_heads;
                          });
  Table rows({{say("cache")},
              {say("KV heads"), Numbers},
              {say("context"), Numbers},
              {say("sequences"), Numbers},
              {say("format")},
              {say("size"), Sizes},
              {say("bytes"), Exact},
              {say("on cards"), Sizes},
              {say("on host"), Sizes},
              {say("evidence")},
              {say("fullest card"), Sizes},
              {say("host total"), Sizes},
              {say("verdict")}});
  for (const Answer& row : table.rows) {
    const Figure cache = row.cache.kv + row.cache.state;
    const bool placed = !row.devices.empty();
    const auto size_if = [&](bool shown, Bytes bytes) {
      return shown ? Table::Cell(bytes, style) : Table::Cell("");
    };
    Bytes fullest;
    for (const Budget& device : row.devices) fullest = std::max(fullest, device.total.bytes);
    const Bytes on_host = cache_bytes_in(row.host);
    const auto& kv_heads = row.question.model.kv_heads;
    rows.add({row.question.cache, with_heads && kv_heads ? Table::Cell(*kv_heads) : "",
              with_load ? Table::Cell(row.load.longest) : "",
              with_load ? Table::Cell(row.load.sequences) : "", row.cache.format,
              size_if(true, cache.bytes), cache.bytes.count, size_if(placed, cache.bytes - on_host),
              size_if(placed, on_host), label_of(cache.evidence),
              size_if(placed && row.weights, fullest),
              size_if(row.weights.has_value(), row.host.total.bytes),
              quiet_verdict_words(row.verdict)});
  }
  return rows;
}

std::string caches_calls(const AnswerTable& table, const Style& style) {
  std::size_t width = 0;
  for (const Answer& row : table.rows) width = std::max(width, width_of(row.question.cache));
  std::vector<std::string> lines;
  for (const Answer& row : table.rows) {
    const std::string& kind = row.question.cache;
    std::string line = style.format == Style::Format::Markdown
                           ? fmt::format("- {}: `{}`\n", kind, row.call)
                           : fmt::format("  {:{}}  {}\n", kind, width, row.call);
    if (!row.call.empty() && std::ranges::count(lines, line) == 0) lines.push_back(std::move(line));
  }
  if (lines.empty()) return {};
  return fmt::format("{}\n{}\n", say("To run each, in Python:"), join(lines, ""));
}

}  // namespace kvgauge
