#pragma once

#include <cstdint>
#include <vector>

#include "kvgauge/replay.h"
#include "model/arithmetic.h"

namespace kvgauge::replaying {

/// Weighted values that are not negative, in memory that does not grow with their number. Those
/// below 2,048 are kept exactly, and larger ones to a part in 1,024.
class Histogram {
 public:
  void add(Count value, double weight);
  /// The weight of a value that moves evenly from `low` to `high`.
  void add_range(Count low, Count high, double weight);

  Spread<Count> spread() const;
  bool empty() const { return pages_.empty(); }
  /// Only where it is not empty.
  Count percentile(double share) const;

 private:
  struct Bin {
    double weight = 0;
    Count largest = 0;
    // A range that covers whole bins is noted only where it starts and ends.
    double density_change = 0;
    Count ranges_change = 0;
  };

  static constexpr std::size_t kPageBins = 32;

  /// Makes the bin's page if there is none.
  Bin& bin_to_fill(std::size_t bin);

  /// A page stays empty until a bin of it is filled: a short replay fills a few of some 20,000.
  std::vector<std::vector<Bin>> pages_;
  std::size_t lowest_ = SIZE_MAX;  ///< The first bin that holds anything.
  Count largest_ = 0;
  double total_ = 0;
};

}  // namespace kvgauge::replaying
