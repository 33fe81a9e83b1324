#include "ask/listings.h"

#include <cmath>

#include "ask/answers.h"
#include "base/text.h"
#include "kvgauge/language.h"
#include "message/message.h"
#include "model/figure.h"
#include "render/answer_json.h"
#include "render/layout.h"
#include "render/table.h"

namespace kvgauge {
namespace {

using Holds = Table::Column::Holds;
using Object = Json::Object;

std::vector<std::string> use_names(const BuiltIn& entry) {
  std::vector<std::string> names;
  names.reserve(entry.uses.size());
  for (const Use use : entry.uses) names.emplace_back(kUseNames[static_cast<std::size_t>(use)]);
  return names;
}

Json copy_json(const Copy& copy) {
  return Object{{"kind", kCopyKindNames[static_cast<std::size_t>(copy.kind)]},
                {"name", copy.selector.empty() ? copy.name : copy.name + ":" + copy.selector},
                {"format", copy.format}};
}

Json model_json(const ListedModel& listed) {
  const auto& [entry, sheet] = listed;
  return json_of(sheet.model)
      .set("weights", json_of(sheet.weights))
      .set("bytes_per_position", sheet.bytes_per_position.count)
      .set("uses", json_of(use_names(entry)))
      .set("released", json_of(entry.released))
      .set("parameters", entry.parameters)
      .set("active_parameters", entry.active_parameters)
      .set("copies", json_list(entry.copies, copy_json));
}

Table::Cell parameters_cell(Count parameters) {
  Table::Cell cell(parameters);
  cell.shown = short_count(parameters);
  return cell;
}

Json card_json(const Card& card) {
  Json sources = Object{};
  for (const auto& [figure, source] : card.sources) sources.set(figure, source);
  Json arithmetic = Object{};
  for (const auto& [format, rate] : card.arithmetic) arithmetic.set(format, rate);
  const auto if_known = [](auto figure) { return figure > 0 ? Json(figure) : Json(); };
  const auto name_of = [](auto value, const auto& names) {
    const auto index = static_cast<std::size_t>(value);
    return index > 0 ? Json(std::string(names[index])) : Json();
  };
  return Object{{"id", card.id},
                {"name", card.name},
                {"usable", json_of(card.usable)},
                {"bytes_per_second", if_known(card.bandwidth)},
                {"formats", json_of(card.formats)},
                {"arithmetic", arithmetic},
                {"vendor", name_of(card.vendor, kVendorNames)},
                {"class", name_of(card.card_class, kCardClassNames)},
                {"year", if_known(Count{card.year})},
                {"memory_kind", name_of(card.memory_kind, kMemoryKindNames)},
                {"link_bytes_per_second", if_known(card.link)},
                {"pcie_bytes_per_second", if_known(card.pcie)},
                {"most_per_node", if_known(Count{card.most_per_node})},
                {"sources", sources}};
}

}  // namespace

ModelList built_in_models() {
  const Sources built_in;
  ModelList list;
  for (BuiltIn& entry : built_ins()) {
    Worksheet sheet = inspect({.name = entry.name}, built_in);
    list.models.push_back({std::move(entry), std::move(sheet)});
  }
  return list;
}

Json document_body(const ModelList& list) {
  return Object{{"models", json_list(list.models, model_json)}};
}

std::string render(const ModelList& list, const Style& style) {
  if (style.format == Style::Format::Json) return document(document_body(list));
  const InLanguage language(language_for(style));
  Table table({{say("name")},
               {say("made for")},
               {say("released")},
               {say("parameters"), Holds::Numbers},
               {say("active"), Holds::Numbers},
               {say("attention")},
               {say("trained length"), Holds::Numbers},
               {say("cache a position"), Holds::Sizes},
               {say("hub id")}});
  for (const auto& [entry, sheet] : list.models) {
    const ModelSummary& model = sheet.model;
    const bool is_sparse = entry.active_parameters < entry.parameters;
    table.add({model.name,
               join(use_names(entry), ", "),
               entry.released,
               parameters_cell(entry.parameters),
               is_sparse ? parameters_cell(entry.active_parameters) : "",
               model.scheme,
               model.trained_length ? Table::Cell(*model.trained_length) : "",
               {sheet.bytes_per_position, style},
               model.hub_id});
  }
  return table.render(style.format);
}

Json document_body(const CardList& list) {
  return Object{{"cards", json_list(list.cards, card_json)}};
}

std::string render(const CardList& list, const Style& style) {
  const std::vector<Card>& cards = list.cards;
  if (style.format == Style::Format::Json) return document(document_body(list));
  const InLanguage language(language_for(style));
  Table table({{say("id")},
               {say("name")},
               {say("usable"), Holds::Sizes},
               {say("evidence")},
               {say("GB a second"), Holds::Numbers},
               {say("formats")}});
  for (const Card& card : cards) {
    const std::int64_t speed = std::llround(card.bandwidth / 1e9);
    table.add({card.id,
               card.name,
               {card.usable.bytes, style},
               label_of(card.usable.evidence),
               speed > 0 ? Table::Cell(speed) : "",
               join(card.formats, " ")});
  }
  return table.render(style.format);
}

}  // namespace kvgauge
