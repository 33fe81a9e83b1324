#include "report/render/sections.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/text.h"
#include "message/message.h"
#include "model/figure.h"
#include "plan/explanation.h"
#include "plan/worksheet.h"
#include "render/layout.h"
#include "render/money.h"
#include "report/record/run.h"

namespace kvgauge::reporting {
namespace {

using Topic = Section::Topic;
using Cell = Table::Cell;
constexpr auto kNumbers = Table::Column::Holds::Numbers;

Remark command_remark(const std::vector<std::string>& words) {
  return {say("Command"), command_lines(words), words};
}

Section setup_section(const Report& report) {
  const Answer& answer = report.answer;
  const ModelSummary& model = answer.model;
  const std::string source = model.revision.empty()
                                 ? model.source
                                 : say("{model} at {revision}", model.source, model.revision);
  Section section{Topic::Setup};
  section.remarks = {{say("Model"), fmt::format("{}: {}, {}", source, scheme_label(model.scheme),
                                                counted(model.layers, "layer"))},
                     {say("Devices"), report.devices}};
  if (!answer.command.empty()) section.remarks.push_back(command_remark(answer.command));
  return section;
}

std::string prediction_words(const ReportedCase& reported) {
  if (!reported.calculated) return say("refused");
  const std::string words = quiet_verdict_words(reported.calculated->verdict);
  return words.empty() ? say("no memory to judge by") : words;
}

/// The observed and the untested column, of which one is filled.
void add_outcome_cells(std::vector<Cell>& row, Outcome outcome) {
  const bool untested = outcome == Outcome::Untested;
  row.emplace_back(untested ? kNothing : label_of(outcome));
  row.emplace_back(untested ? label_of(outcome) : kNothing);
}

/// "usual, long: no run counts": those with the same cause share a remark.
void add_cause(Section& section, const std::string& label, const std::string& name,
               const std::string& cause) {
  if (cause.empty()) return;
  const std::string ending = ": " + cause;
  const auto same = std::ranges::find_if(section.remarks, [&](const Remark& remark) {
    return remark.label == label && remark.text.ends_with(ending);
  });
  if (same == section.remarks.end()) {
    section.remarks.push_back({label, name + ending});
  } else {
    same->text.insert(same->text.size() - ending.size(), ", " + name);
  }
}

std::string check_label(const Check& check) {
  constexpr std::array kLabels = {Message("release"), Message("quality"), Message("alive"),
                                  Message("prefix"), Message("images")};
  return label_among(kLabels, check.code);
}

Section cases_section(const Report& report) {
  Section section{Topic::Cases, say("Cases")};
  section.columns = {{say("case")},     {say("load")},     calculated_column(say("calculated")),
                     observed_column(), untested_column(), {say("run")}};
  for (const ReportedCase& one : report.cases) {
    const std::string name = label_of(kind_of(one.which));
    std::vector<Cell> row{
        name, shape_words({.sequences = one.sequences, .input = one.input, .output = one.output}),
        prediction_words(one)};
    add_outcome_cells(row, one.outcome);
    row.emplace_back(join(one.runs, ", "));
    section.rows.push_back(std::move(row));
    const bool cannot_tell = one.calculated && one.calculated->verdict.cannot_tell;
    add_cause(section, cannot_tell ? say("Unsure") : say("No fit"), name, one.obstacle);
    add_cause(section, margin_label(one.outcome), name, one.reason);
    add_cause(section, say("Gap"), name, one.gap);
  }
  for (const Check& check : report.checks) {
    std::vector<Cell> row{check_label(check), "", kNothing};
    add_outcome_cells(row, check.outcome);
    row.emplace_back("");
    section.rows.push_back(std::move(row));
    add_cause(section, margin_label(check.outcome), check_label(check), check.detail);
  }
  std::ranges::stable_sort(section.remarks, {}, &Remark::label);
  return section;
}

std::string untested_lengths(const ReportedLimit& limit) {
  if (!limit.failed)
    return limit.passed ? say("above {length}", grouped(limit.passed->count)) : say("any length");
  if (!limit.passed) return say("below {length}", grouped(limit.failed->count));
  const Positions first = *limit.passed + Positions{1};
  if (first == *limit.failed) return kNothing;
  return say("{low} to {high}", grouped(first.count), grouped(limit.failed->count - 1));
}

std::string tested_lengths(const ReportedLimit& limit) {
  std::vector<std::string> words;
  if (limit.passed) words.push_back(say("{length} passed", grouped(limit.passed->count)));
  if (limit.failed) words.push_back(say("{length} failed", grouped(limit.failed->count)));
  return words.empty() ? kNothing : join(words, ", ");
}

std::string limit_gap(const ReportedLimit& limit) {
  if (!limit.calculated) return {};
  if (limit.passed > limit.calculated) return say("a length passed that was calculated not to fit");
  const bool early = limit.failed && limit.failed <= limit.calculated;
  return early ? say("a length failed that was calculated to fit; plan with the tested one") : "";
}

Section limits_section(const Report& report) {
  Section section{Topic::Limits, say("Limit: input and output of each sequence, with these flags")};
  section.columns = {{say("sequences"), kNumbers},
                     calculated_column(say("calculated"), kNumbers),
                     calculated_column(say("evidence")),
                     observed_column(),
                     untested_column()};
  for (const ReportedLimit& limit : report.limits) {
    if (!limit.calculated && !limit.passed && !limit.failed) continue;
    const bool none = limit.calculated == Positions{};
    section.rows.push_back(
        {limit.sequences,
         limit.calculated && !none ? Cell(*limit.calculated) : (none ? say("none") : kNothing),
         limit.calculated ? label_of(limit.evidence) : "", tested_lengths(limit),
         untested_lengths(limit)});
    const std::string name = say("at {sequences}", grouped(limit.sequences));
    if (limit.sequences == report.cases.back().sequences) {
      add_cause(section, say("Limit"), name, limit.limited_by);
    }
    add_cause(section, say("Failed"), name, limit.failure);
    add_cause(section, say("Gap"), name, limit_gap(limit));
  }
  return section;
}

Section offers_section(const Report& report) {
  Section section{Topic::Offers, report.price_unit.empty()
                                     ? say("Offers")
                                     : say("Offers, in {price_unit}", report.price_unit)};
  section.columns = {{say("offer")},
                     {"gpu"},
                     {say("copies"), kNumbers},
                     {say("cost"), kNumbers},
                     calculated_column(say("calculated")),
                     observed_column(),
                     untested_column(),
                     {say("run")}};
  std::map<std::vector<std::string>, std::vector<std::string>> offers_by_command;
  for (const ReportedOffer& reported : report.offers) {
    const RankedOffer& offer = reported.calculated;
    const Answer* each = offer.plan ? &offer.plan->answer : nullptr;
    std::vector<Cell> row{offer.name, offer.gpu, each ? Cell(offer.copies) : "",
                          each ? money(offer.cost) : "",
                          each ? quiet_verdict_words(each->verdict) : say("does not fit")};
    add_outcome_cells(row, reported.outcome);
    row.emplace_back(join(reported.runs, ", "));
    section.rows.push_back(std::move(row));
    add_cause(section, say("No fit"), offer.name, offer.reason);
    add_cause(section, margin_label(reported.outcome), offer.name, reported.reason);
    if (each && each->command != report.answer.command) {
      offers_by_command[each->command].push_back(offer.name);
    }
  }
  std::ranges::stable_sort(section.remarks, {}, &Remark::label);
  for (const auto& [command, names] : offers_by_command) {
    section.remarks.push_back({say("For"), join(names, ", ")});
    section.remarks.push_back(command_remark(command));
  }
  return section;
}

Section assumptions_section(const Report& report) {
  Section section{Topic::Assumptions, say("Assumptions")};
  for (const std::string& text : report.assumptions) section.remarks.push_back({"", text});
  return section;
}

}  // namespace

Column calculated_column(std::string title, Table::Column::Holds holds) {
  return {std::move(title), holds, Column::Shows::Calculated};
}

Column observed_column(Table::Column::Holds holds) {
  return {say("observed"), holds, Column::Shows::Observed};
}

Column untested_column() { return {.title = say("untested"), .shows = Column::Shows::Untested}; }

Table Section::table() const {
  std::vector<Table::Column> plain;
  plain.reserve(columns.size());
  for (const Column& column : columns) plain.push_back({column.title, column.holds});
  Table made(std::move(plain));
  for (const std::vector<Table::Cell>& row : rows) made.add(row);
  return made;
}

std::string title_of(const Report& report) {
  return say("{model} on {engine}", report.answer.model.name, engine_title(report.answer.engine));
}

std::string verdict_of(const Report& report) {
  if (report.outcome == Outcome::Untested && report.cannot_tell)
    return say("UNTESTED, CANNOT TELL");
  if (report.outcome != Outcome::Untested || !report.predicted)
    return headline_label(report.outcome);
  return *report.predicted ? say("UNTESTED, CALCULATED TO FIT")
                           : say("UNTESTED, CALCULATED NOT TO FIT");
}

CaseResult::Kind kind_of(Case which) { return static_cast<CaseResult::Kind>(which); }

std::string memory_place_label(const std::string& place) {
  return place == "all" ? say("all") : place_label(place);
}

std::string memory_item_label(const std::string& item) {
  constexpr std::array kLabels = {Message("peak"), Message("peak of tensors"),
                                  Message("saved caches")};
  const bool own = std::ranges::count(kLabels, item, &Message::english) > 0;
  return own ? label_among(kLabels, item) : item_label(item);
}

std::vector<Section> sections_of(const Report& report, const Style& style) {
  std::vector<Section> sections = {setup_section(report),         cases_section(report),
                                   memory_section(report, style), speed_section(report),
                                   limits_section(report),        runs_section(report, style),
                                   offers_section(report),        assumptions_section(report)};
  std::erase_if(sections,
                [](const Section& one) { return one.rows.empty() && one.remarks.empty(); });
  return sections;
}

}  // namespace kvgauge::reporting
