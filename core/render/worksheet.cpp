#include "render/worksheet.h"

#include <fmt/core.h>

#include "base/text.h"
#include "kvgauge/kvgauge.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "model/figure.h"
#include "plan/worksheet.h"
#include "render/answer_json.h"
#include "render/documents.h"
#include "render/layout.h"
#include "render/table.h"

namespace kvgauge {
namespace {

using Object = Json::Object;

/// "0-31", "5, 11, 17, ...": runs of numbers, cut short where they would fill the line.
std::string runs_of(const std::vector<std::int64_t>& numbers) {
  constexpr std::size_t kMostRuns = 3;
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    if (runs.size() == kMostRuns) return join(runs, ", ") + ", ...";
    while (last + 1 < numbers.size() && numbers[last + 1] <= numbers[last] + 1) ++last;
    runs.push_back(numbers[first] == numbers[last]
                       ? std::to_string(numbers[first])
                       : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return join(runs, ", ");
}

Table groups_table(const Worksheet& sheet) {
  Table table({{say("kind")},
               {say("count"), Table::Column::Holds::Numbers},
               {say("layers")},
               {say("shape")}});
  for (const LayerGroup& group : sheet.groups) {
    table.add({group.kind, std::ssize(group.layers), runs_of(group.layers), group.shape});
  }
  return table;
}

Table facts_table(const Worksheet& sheet) {
  Table table({{say("fact")}, {say("value")}, {say("from")}});
  for (const Fact& fact : sheet.facts) table.add({fact.name, fact.value, fact.origin});
  return table;
}

Table summary_table(const Worksheet& sheet, const Style& style) {
  const ModelSummary& model = sheet.model;
  Table table({{say("item")}, {say("value")}});
  const auto add = [&](const std::string& item, const std::string& value) {
    if (!value.empty()) table.add({item, value});
  };
  add(say("source"), model.source);
  if (model.hub_id != model.source) add(say("hub id"), model.hub_id);
  add(say("revision"), model.revision);
  add(say("family"), model.family);
  add(say("attention"),
      fmt::format("{}, {}", scheme_label(model.scheme), counted(model.layers, "layer")));
  if (model.trained_length)
    add(say("trained length"), counted(model.trained_length->count, "position"));
  if (const auto& weights = sheet.weights) {
    add(say("parameters"), grouped(weights->parameters));
    add(say("weights"),
        fmt::format("{}: {}, {} ({})", weights->format, in_full(weights->size.bytes, style),
                    label_of(weights->size.evidence), weights->origin));
    if (weights->draft_bytes > Bytes{}) {
      add(say("draft layers"), say("{parameters} more, {draft_bytes}, when an engine loads them",
                                   counted(weights->draft_parameters, "parameter"),
                                   readable(weights->draft_bytes, style.decimal)));
    }
  }
  add(say("cache"), say("{cache_format}: {size} a position, {evidence}", sheet.cache_format,
                        in_full(sheet.bytes_per_position, style), label_of(sheet.evidence)));
  if (sheet.state_per_sequence > Bytes{}) {
    add(say("state"), say("{size} a sequence", in_full(sheet.state_per_sequence, style)));
  }
  return table;
}

Json layers_json(const LayerGroup& group) {
  const auto unless_zero = [](std::int64_t number) { return number == 0 ? Json() : Json(number); };
  return Object{{"kind", group.kind},
                {"count", group.layers.size()},
                {"layers", json_of(group.layers)},
                {"heads", unless_zero(group.heads)},
                {"kv_heads", unless_zero(group.kv_heads)},
                {"key_dim", unless_zero(group.key_dim)},
                {"value_dim", unless_zero(group.value_dim)},
                {"window", json_of(group.window)},
                {"shape", group.shape}};
}

Json fact_json(const Fact& fact) {
  return Object{{"name", fact.name}, {"value", fact.value}, {"origin", fact.origin}};
}

Json worksheet_json(const Worksheet& sheet) {
  return Object{{"model", json_of(sheet.model)},
                {"layers", json_list(sheet.groups, layers_json)},
                {"weights", json_of(sheet.weights)},
                {"cache", Object{{"format", sheet.cache_format},
                                 {"bytes_per_position", sheet.bytes_per_position.count},
                                 {"state_bytes_per_sequence", sheet.state_per_sequence.count},
                                 {"evidence", name_of(sheet.evidence)}}},
                {"facts", json_list(sheet.facts, fact_json)},
                {"notes", json_of(sheet.notes)}};
}

}  // namespace

Json document_body(const Worksheet& sheet) { return worksheet_json(sheet); }

std::vector<Table> worksheet_tables(const Worksheet& sheet, const Style& style) {
  std::vector<Table> tables = {summary_table(sheet, style), groups_table(sheet)};
  if (!sheet.facts.empty()) tables.push_back(facts_table(sheet));
  return tables;
}

std::string render(const Worksheet& worksheet, const Style& style) {
  if (style.format == Style::Format::Json) return document(worksheet_json(worksheet));
  const InLanguage language(language_for(style));
  if (style.format == Style::Format::Csv) return groups_table(worksheet).render(style.format);

  const Table summary = summary_table(worksheet, style);
  std::vector<std::string> parts = {
      style.format == Style::Format::Text
          ? headline(worksheet.model.name, "") + summary.rows("  ")
          : markdown_text(worksheet.model.name) + "\n\n" + summary.render(style.format),
      groups_table(worksheet).render(style.format),
      worksheet.facts.empty() ? "" : facts_table(worksheet).render(style.format),
      remarks(worksheet.notes, style.format)};
  std::erase(parts, "");
  return join(parts, "\n");
}

}  // namespace kvgauge
