#include "input/deployment/images.h"

#include <re2/re2.h>

#include <memory>
#include <utility>
#include <vector>

#include "base/embedded.h"
#include "base/text.h"

namespace kvgauge::deployment {
namespace {

using ImageTable = std::vector<std::pair<std::unique_ptr<RE2>, ImageRow>>;

ImageTable read_image_table() {
  ImageTable table;
  for (const std::string& line : split(embedded_file("images.tsv"), '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    std::vector<std::string> cells = split(line, '\t');
    cells.resize(5);
    ImageRow row;
    if (cells[0] == "helper") row = {.kind = ImageRow::Kind::Helper};
    if (cells[0] == "guess") row = {.kind = ImageRow::Kind::Guess, .entry = cells[2]};
    row.engine = cells[3];
    row.release_pattern = cells[4];
    if (cells[0] == "other") row = {.kind = ImageRow::Kind::Other, .title = cells[2]};
    table.emplace_back(std::make_unique<RE2>(cells[1], RE2::Latin1), std::move(row));
  }
  return table;
}

}  // namespace

std::string ImageRow::release_in(const std::string& image) const {
  std::string release;
  if (engine.empty() || !RE2::PartialMatch(image, RE2(release_pattern, RE2::Latin1), &release))
    return "";
  return engine + "@" + release;
}

const ImageRow* image_row(std::string_view image) {
  static const ImageTable kTable = read_image_table();
  image = image.substr(0, image.find('@'));
  const std::string repository = lower(image.substr(0, image.find(':', image.rfind('/') + 1)));
  for (const auto& [pattern, row] : kTable) {
    if (RE2::PartialMatch(repository, *pattern)) return &row;
  }
  return nullptr;
}

}  // namespace kvgauge::deployment
