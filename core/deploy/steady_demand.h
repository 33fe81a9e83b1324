#pragma once

#include "deploy/demand.h"
#include "plan/card_search.h"

namespace kvgauge::deploy {

/// So many clients at once. Each replica is judged as `size` would judge its share of them. With
/// targets, that share is also replayed.
class SteadyDemand : public Demand {
 public:
  /// The scenario has a load, and must outlive it.
  SteadyDemand(const Standard& standard, const Scenario& scenario, const Targets& targets)
      : standard_(standard), scenario_(scenario), targets_(targets), floors_(standard, scenario) {}

  const Engine& engine() const override { return *scenario_.engine; }
  const Targets& targets() const override { return targets_; }
  Bytes weights_on(const Card& card) const override { return floors_.floor_on(card).weights; }
  Trial<Forecast> forecast(const std::vector<Card>& cards, Count most) const override;
  Trial<Plan> trial(const std::vector<Card>& cards, Count replicas) const override;

 private:
  Count requests() const { return requests_in(*scenario_.job.load); }
  /// The busiest of so many replicas.
  Candidate share_on(const std::vector<Card>& cards, Count replicas) const;
  Count replicas_by_floor(const std::vector<Card>& cards) const;
  Trial<Forecast> estimated(const std::vector<Card>& cards, Count replicas) const;

  Standard standard_;
  const Scenario& scenario_;
  Targets targets_;
  mutable CardSearch floors_;
};

/// One server that meets the standard but misses a target gets a verdict of no, with the cause.
Candidate held_to(const Targets& targets, const Standard& standard, Candidate candidate);

/// The cache that the devices have room for, as a multiple of what the load takes.
double room_for_cache(const Scenario& scenario, const Judgement& judgement);

}  // namespace kvgauge::deploy
