#include "render/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "render/layout.h"

namespace kvgauge {
namespace {

using Holds = Table::Column::Holds;

/// A spreadsheet would run text that starts like a formula, so that gets a leading apostrophe.
std::string csv_text(std::string_view text) {
  std::string cell = printable(text);
  if (!cell.empty() && contains("=+-@", cell.substr(0, 1))) cell.insert(0, "'");
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  return fmt::format("\"{}\"", join(split(cell, '"'), "\"\""));
}

std::string csv_title(const Table::Column& column) {
  const std::string name = join(split(lower(column.title), ' '), "_");
  return column.holds == Holds::Sizes ? name + "_bytes" : name;
}

}  // namespace

Language language_for(const Style& style) {
  return style.format == Style::Format::Csv ? Language::English : current_language();
}

Table::Cell::Cell(std::string text) : shown(printable(text)), plain(std::move(text)) {}
Table::Cell::Cell(const char* text) : Cell(std::string(text)) {}
Table::Cell::Cell(std::string_view text) : Cell(std::string(text)) {}
Table::Cell::Cell(std::int64_t number) : shown(grouped(number)), plain(std::to_string(number)) {}
Table::Cell::Cell(Positions positions) : Cell(positions.count) {}
Table::Cell::Cell(Bytes bytes, const Style& style)
    : shown(readable(bytes, style.decimal)), plain(std::to_string(bytes.count)) {}

std::string Table::render(Style::Format format) const {
  if (format == Style::Format::Csv) return csv();
  return format == Style::Format::Markdown ? markdown() : aligned("", true);
}

std::string Table::rows(std::string_view indent) const { return aligned(indent, false); }

std::vector<std::size_t> Table::filled_columns() const {
  std::vector<std::size_t> filled;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (std::ranges::any_of(rows_, [&](const auto& row) { return !row[i].shown.empty(); })) {
      filled.push_back(i);
    }
  }
  return filled;
}

std::string Table::aligned(std::string_view indent, bool with_header) const {
  std::vector<std::string> lines(rows_.size() + 1);
  for (const std::size_t i : filled_columns()) {
    std::vector<std::string> cells = {with_header ? columns_[i].title : ""};
    for (const auto& row : rows_) cells.push_back(row[i].shown);
    const std::size_t width = width_of(std::ranges::max(cells, {}, width_of));
    for (std::size_t line = 0; line < lines.size(); ++line) {
      const std::string padding(width - width_of(cells[line]), ' ');
      lines[line] +=
          columns_[i].holds == Holds::Text ? cells[line] + padding : padding + cells[line];
      lines[line] += "  ";
    }
  }
  std::string text;
  for (std::size_t line = with_header ? 0 : 1; line < lines.size(); ++line) {
    lines[line].erase(lines[line].find_last_not_of(' ') + 1);
    text += fmt::format("{}{}\n", indent, lines[line]);
  }
  return text;
}

std::string Table::csv() const {
  std::vector<std::vector<std::string>> lines(rows_.size() + 1);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const Holds holds = columns_[i].holds;
    if (holds == Holds::Exact) continue;
    lines[0].push_back(csv_title(columns_[i]));
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const std::string& plain = rows_[row][i].plain;
      lines[row + 1].push_back(holds == Holds::Text ? csv_text(plain) : plain);
    }
  }
  std::string text;
  for (const std::vector<std::string>& cells : lines) text += join(cells, ",") + "\n";
  return text;
}

std::string Table::markdown() const {
  std::vector<std::string> lines(rows_.size() + 2, "|");
  for (const std::size_t i : filled_columns()) {
    lines[0] += fmt::format(" {} |", columns_[i].title);
    lines[1] += columns_[i].holds == Holds::Text ? "---|" : "---:|";
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      lines[row + 2] += fmt::format(" {} |", markdown_text(rows_[row][i].shown));
    }
  }
  return join(lines, "\n") + "\n";
}

}  // namespace kvgauge
