#pragma once

#include <string>
#include <vector>

#include "kvgauge/kvgauge.h"
#include "kvgauge/language.h"

namespace kvgauge {

/// The language in which to build a table. Programs read CSV, so its titles, enumerated values and
/// numbers are English.
Language language_for(const Style& style);

/// Rows under a header, shown as aligned text, CSV or Markdown.
class Table {
 public:
  struct Column {
    /// `Exact` is the bytes of the size before it. CSV has no such column, as its sizes are bytes.
    enum class Holds { Text, Numbers, Sizes, Exact };

    std::string title;  ///< CSV writes it in lower case with '_', and "_bytes" after a size's.
    Holds holds = Holds::Text;
  };

  /// What a person reads, and the plain value that CSV gives in its place.
  struct Cell {
    Cell(std::string text);
    Cell(const char* text);
    Cell(std::string_view text);
    Cell(std::int64_t number);
    Cell(Positions positions);
    Cell(Bytes bytes, const Style& style);

    std::string shown;
    std::string plain;
  };

  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}
  void add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }
  const std::vector<Column>& columns() const { return columns_; }
  const std::vector<std::vector<Cell>>& cells() const { return rows_; }

  /// Columns that are empty in every row are left out, except in CSV.
  std::string render(Style::Format format) const;
  /// The rows alone as aligned text, each after `indent`.
  std::string rows(std::string_view indent) const;

 private:
  std::vector<std::size_t> filled_columns() const;
  std::string aligned(std::string_view indent, bool with_header) const;
  std::string csv() const;
  std::string markdown() const;

  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace kvgauge
