#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "kvgauge/kvgauge.h"

namespace kvgauge {

/// The figures that differ: "pool 10.20 GiB to 9.10 GiB, fits to does not fit".
std::string changed_figures(const KeyFigures& before, const KeyFigures& after, const Style& style);

/// What one step does to them: "pool -1.10 GiB".
std::string effect_of(const UpgradeStep& step, const Style& style);

/// Each step with what it does to the figures, as text or Markdown.
std::string steps_text(const std::vector<UpgradeStep>& steps, const Style& style);

Json key_figures_json(const KeyFigures& figures);
Json steps_json(const std::vector<UpgradeStep>& steps);

}  // namespace kvgauge
