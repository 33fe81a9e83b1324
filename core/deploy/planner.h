#pragma once

#include <functional>
#include <vector>

#include "deploy/demand.h"

namespace kvgauge::deploy {

/// The machines that a plan may take.
struct Supply {
  Card card;
  Count node = 1;            ///< Cards in one machine.
  std::vector<Count> sizes;  ///< The cards that one server may have, rising.
  Count most_cards = 1;
  bool rented = false;  ///< A machine costs the same however many of its cards are used.
};

/// Machines as they are sold. One that stands alone is all there is of it.
Supply supply_of(const Engine& engine, const Card& card);

/// Finds the plan that takes the least of one supply. It first forecasts the replicas for each size
/// of server, which is quick, and tries the promising ones only when it is asked for the plan.
class PlanSearch {
 public:
  /// The demand must outlive it.
  PlanSearch(const Demand& demand, Supply supply);

  const Card& card() const { return supply_.card; }
  /// The cards in all and the speed that the forecast expects. 0 cards where it sees no plan.
  Count likely_cards() const;
  double likely_decode() const;
  /// Of plans that take as much, the one with the fastest forecast. One replica fewer has failed.
  /// A plan that is near a target gives way to the least one with a margin, unless that takes over
  /// half as much again, or more than the `owned` cards where those were enough.
  Trial<Plan> best(Count owned = 0) const;

 private:
  enum class Margin { None, Required };

  struct Prospect {
    Count size = 1;
    std::optional<Forecast> forecast;  ///< Nothing for one that seemed too large to look at.
  };

  Count nodes_for(Count size, Count replicas) const;
  Count cost_of(Count size, Count replicas) const;
  Count most_replicas(Count size, Count highest_cost) const;
  std::vector<Card> cards(Count size) const { return std::vector(size, supply_.card); }
  Trial<Plan> plan_for(Count size, const Forecast& forecast, Count most, Margin margin) const;
  Trial<Plan> cheapest(Count highest_cost, Margin margin) const;

  const Demand* demand_;
  Supply supply_;
  std::vector<Prospect> prospects_;  ///< The most promising first.
  std::string obstacle_;             ///< Of the largest server that has no prospect.
};

/// Calls `task` with each index below `count`, on a few threads.
void for_each_search(std::size_t count, const std::function<void(std::size_t)>& task);

}  // namespace kvgauge::deploy
