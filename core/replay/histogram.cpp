#include "replay/histogram.h"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace kvgauge::replaying {
namespace {

/// Each doubling of the value has 2 to this power bins.
constexpr int kFineBits = 10;

std::size_t bin_of(Count value) {
  const auto bits = static_cast<std::uint64_t>(value);
  const int shift = std::max(static_cast<int>(std::bit_width(bits)) - kFineBits - 1, 0);
  return (static_cast<std::size_t>(shift) << kFineBits) + (bits >> shift);
}

Count first_in(std::size_t bin) {
  const std::size_t shift = std::max<std::size_t>(bin >> kFineBits, 1) - 1;
  return static_cast<Count>(bin - (shift << kFineBits)) << shift;
}

}  // namespace

Histogram::Bin& Histogram::bin_to_fill(std::size_t bin) {
  const std::size_t page = bin / kPageBins;
  if (page >= pages_.size()) pages_.resize(page + 1);
  if (pages_[page].empty()) pages_[page].resize(kPageBins);
  lowest_ = std::min(lowest_, bin);
  return pages_[page][bin % kPageBins];
}

void Histogram::add(Count value, double weight) {
  Bin& bin = bin_to_fill(bin_of(value));
  bin.weight += weight;
  bin.largest = std::max(bin.largest, value);
  largest_ = std::max(largest_, value);
  total_ += weight;
}

void Histogram::add_range(Count low, Count high, double weight) {
  const std::size_t first = bin_of(low);
  const std::size_t last = bin_of(high);
  if (first == last) return add(high, weight);
  const double density = weight / static_cast<double>(high - low + 1);
  const Count second = first_in(first + 1);
  add(high, density * static_cast<double>(high - first_in(last) + 1));
  add(second - 1, density * static_cast<double>(second - low));
  Bin& start = bin_to_fill(first + 1);
  start.density_change += density;
  start.ranges_change += 1;
  Bin& end = bin_to_fill(last);
  end.density_change -= density;
  end.ranges_change -= 1;
  total_ += density * static_cast<double>(first_in(last) - second);
}

Count Histogram::percentile(double share) const {
  // Rounding must not carry a share that is reached exactly into the next bin.
  double missing = total_ * (share - 1e-9);
  double density = 0;
  Count ranges = 0;
  const std::size_t last = bin_of(largest_);
  for (std::size_t index = lowest_; index < last; ++index) {
    const std::vector<Bin>& page = pages_[index / kPageBins];
    if (page.empty() && ranges == 0) continue;
    const Bin bin = page.empty() ? Bin{} : page[index % kPageBins];
    ranges += bin.ranges_change;
    density = ranges > 0 ? density + bin.density_change : 0;
    const Count next = first_in(index + 1);
    missing -= bin.weight + density * static_cast<double>(next - first_in(index));
    if (missing < 0) return ranges > 0 ? next - 1 : bin.largest;
  }
  return largest_;
}

Spread<Count> Histogram::spread() const {
  if (empty()) return {};
  return {percentile(0.5), percentile(0.95), percentile(0.99), largest_};
}

}  // namespace kvgauge::replaying
