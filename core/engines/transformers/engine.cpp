#include "engines/transformers/engine.h"

#include "engines/transformers/call.h"
#include "engines/transformers/releases.h"

namespace kvgauge::transformers {

const Engine& engine() {
  static constexpr Engine kEngine{
      .name = "transformers",
      .title = "transformers",
      .cache_summary =
          Message("pads every sequence to the longest, and grows its tensors as they generate"),
      .uses_torch = true,
      .runs_in_process = true,
      .formats = {kTorchFormats, kTorchLadder},
      .suitability = [](const Hardware&, Use, Count) { return Suitability::LastResort; },
      .copies = "checkpoint",
      .allocate = allocate,
      .levers = levers_of,
      .rules_between = [](std::string_view older,
                          std::string_view newer) { return kReleases.between(older, newer); },
      .call_for = call_for,
  };
  return kEngine;
}

}  // namespace kvgauge::transformers
