#pragma once

// A report as headings, tables and remarks, from which text, Markdown and HTML are made.

#include <string>
#include <vector>

#include "kvgauge/report.h"
#include "render/table.h"

namespace kvgauge::reporting {

struct Remark {
  std::string label;  ///< One short word, or none.
  std::string text;
  /// The words of `text` where that is a command, which is to be pasted and so is never folded.
  std::vector<std::string> command;
};

struct Column {
  /// The page colours the columns of each kind of evidence alike.
  enum class Shows { Other, Calculated, Observed, Untested };

  std::string title;
  Table::Column::Holds holds = Table::Column::Holds::Text;
  Shows shows = Shows::Other;
};

Column calculated_column(std::string title,
                         Table::Column::Holds holds = Table::Column::Holds::Text);
Column observed_column(Table::Column::Holds holds = Table::Column::Holds::Text);
Column untested_column();

struct Section {
  enum class Topic { Setup, Cases, Memory, Speed, Limits, Runs, Offers, Assumptions, Record };

  Topic topic = Topic::Setup;
  std::string title;
  std::vector<Column> columns;
  std::vector<std::vector<Table::Cell>> rows;
  std::vector<Remark> remarks;

  Table table() const;
};

/// Fills an empty cell, so that its column is not left out.
inline constexpr const char* kNothing = "-";

std::string title_of(const Report& report);
/// "PASSED", "UNTESTED, CALCULATED TO FIT".
std::string verdict_of(const Report& report);
CaseResult::Kind kind_of(Case which);
/// A `ReportedMemory`'s place and item for a reader, in the current language.
std::string memory_place_label(const std::string& place);
std::string memory_item_label(const std::string& item);

/// The sections that have anything to show.
std::vector<Section> sections_of(const Report& report, const Style& style);
Section memory_section(const Report& report, const Style& style);
Section speed_section(const Report& report);
Section runs_section(const Report& report, const Style& style);
/// What the page adds to those: the worksheet, the formula, and each case's times and requests.
std::vector<Section> record_sections(const Report& report, const Style& style);

/// The forms for programs.
std::string report_json(const Report& report);
/// The memory table, with a row for every card.
std::string report_csv(const Report& report);

}  // namespace kvgauge::reporting
