#pragma once

#include <vector>

#include "kvgauge/kvgauge.h"
#include "render/table.h"

namespace kvgauge {

/// The model's summary, its layers and, where it has any, the facts that they come from.
std::vector<Table> worksheet_tables(const Worksheet& sheet, const Style& style);

}  // namespace kvgauge
