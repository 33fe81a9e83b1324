#pragma once

#include <cstddef>
#include <vector>

#include "input/deployment/placed_text.h"

namespace kvgauge::deployment {

/// Models that llama-swap may keep loaded at once.
struct SwapSet {
  std::vector<std::size_t> models;  ///< Indexes into `models`, in an order that loads them all.
  Place place;
};

inline constexpr std::size_t kMostSwapSets = 4096;

/// The largest sets that the groups or the matrix of a configuration allow.
std::vector<SwapSet> swap_sets(const Yaml& config, ExpansionBudget& budget,
                               std::vector<Remark>& remarks);

}  // namespace kvgauge::deployment
