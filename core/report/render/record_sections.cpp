// What only the page has room for: the working behind the figures, and all that each run timed.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "message/message.h"
#include "model/figure.h"
#include "render/layout.h"
#include "render/worksheet.h"
#include "report/record/run.h"
#include "report/render/sections.h"

namespace kvgauge::reporting {
namespace {

Table::Cell seconds_cell(double seconds) {
  return with_local_marks(fmt::format("{:.3f}", seconds));
}

Section section_of_table(std::string title, const Table& table) {
  Section section{Section::Topic::Record, std::move(title)};
  for (const Table::Column& column : table.columns()) {
    section.columns.push_back({column.title, column.holds});
  }
  section.rows = table.cells();
  return section;
}

void add_cache_rows(Section& section, std::string by, const CacheSummary& cache,
                    const Style& style) {
  for (const CacheGroup& group : cache.groups) {
    section.rows.push_back({std::exchange(by, ""),
                            group.kind,
                            {group.bytes, style},
                            group.bytes.count,
                            group.working});
  }
  const Figure whole = cache.kv + cache.state;
  section.rows.push_back({by,
                          say("total"),
                          {whole.bytes, style},
                          whole.bytes.count,
                          fmt::format("{}, {}", cache.format, label_of(whole.evidence))});
}

Section formula_section(const Report& report, const Style& style) {
  using enum Table::Column::Holds;
  const Answer& answer = report.answer;
  Section section{Section::Topic::Record, say("The formula, for {load}", load_words(answer.load))};
  section.columns = {{say("calculated by")},
                     {say("layers")},
                     calculated_column(say("size"), Sizes),
                     calculated_column(say("bytes"), Numbers),
                     {say("calculation")}};
  if (report.formula) add_cache_rows(section, say("the formula"), *report.formula, style);
  if (!answer.engine.release.empty()) {
    add_cache_rows(section, engine_title(answer.engine), answer.cache, style);
  }
  section.remarks.push_back(
      {"", say("For each layer: KV heads x (key size + value size) x bytes per value x positions "
               "kept. The formula is a floor; an engine adds its padding, blocks and reserve.")});
  return section;
}

Section phases_section(const Report& report) {
  using enum Table::Column::Holds;
  constexpr auto kObserved = Column::Shows::Observed;
  Section section{Section::Topic::Record, say("Times of each case, in seconds")};
  section.columns = {{say("run")},
                     {say("case")},
                     {say("load")},
                     {say("outcome")},
                     {say("prefill"), Numbers, kObserved},
                     {say("generation"), Numbers, kObserved}};
  for (const ReportedRun& one : report.runs) {
    for (const CaseResult& result : one.run.cases) {
      if (result.phases.empty()) continue;
      const auto seconds = [&](std::string_view name) {
        const auto phase = std::ranges::find(result.phases, name, &Phase::name);
        return phase == result.phases.end() ? Table::Cell(kNothing) : seconds_cell(phase->seconds);
      };
      section.rows.push_back({one.name, label_of(result.kind), shape_words(result),
                              label_of(result.outcome), seconds("prefill"), seconds("generation")});
    }
  }
  return section;
}

std::vector<Table::Cell> request_cells(const RequestResult& request) {
  // In the order of `RequestResult::End`.
  constexpr std::array kEnds = {Message("finished"), Message("error"), Message("out of memory"),
                                Message("cancelled")};
  const auto count = [](const std::optional<Positions>& tokens) {
    return tokens ? Table::Cell(*tokens) : Table::Cell(kNothing);
  };
  const std::string quality = request.acceptable == true ? say("yes") : say("no");
  return {request.id.empty() ? kNothing : request.id,
          say(kEnds.at(static_cast<std::size_t>(request.end))),
          request.counted_input.value_or(request.input),
          count(request.counted_output),
          request.first_token ? seconds_cell(*request.first_token - request.sent) : kNothing,
          seconds_cell(request.ended - request.sent),
          request.acceptable ? quality : "",
          request.error.empty() ? request.finish_reason : request.error};
}

Section requests_section(const Report& report) {
  using enum Table::Column::Holds;
  constexpr auto kObserved = Column::Shows::Observed;
  Section section{Section::Topic::Record, say("Requests")};
  section.columns = {{say("run")},
                     {say("case")},
                     {say("id")},
                     {say("outcome"), Text, kObserved},
                     {say("input"), Numbers, kObserved},
                     {say("output"), Numbers, kObserved},
                     {say("first token, seconds"), Numbers, kObserved},
                     {say("total, seconds"), Numbers, kObserved},
                     {say("acceptable")},
                     {say("the server's message")}};
  for (const ReportedRun& one : report.runs) {
    for (const CaseResult& result : one.run.cases) {
      for (const RequestResult& request : result.requests) {
        std::vector<Table::Cell> row = request_cells(request);
        row.insert(row.begin(), {one.name, label_of(result.kind)});
        section.rows.push_back(std::move(row));
      }
    }
  }
  return section;
}

}  // namespace

std::vector<Section> record_sections(const Report& report, const Style& style) {
  std::vector<Section> sections;
  for (const Table& table : worksheet_tables(report.worksheet, style)) {
    sections.push_back(section_of_table(sections.empty() ? say("Worksheet") : "", table));
  }
  sections.push_back(formula_section(report, style));
  sections.push_back(phases_section(report));
  sections.push_back(requests_section(report));
  std::erase_if(sections, [](const Section& one) { return one.rows.empty(); });
  return sections;
}

}  // namespace kvgauge::reporting
