#pragma once

#include <vector>

#include "deploy/demand.h"
#include "deploy/trace_search.h"
#include "plan/card_search.h"

namespace kvgauge::deploy {

/// Requests as they arrive. A plan is one whose replay keeps to the limits.
class TraceDemand : public Demand {
 public:
  /// The search and the scenario must outlive it.
  TraceDemand(const TraceSearch& search, const Scenario& scenario);

  const Engine& engine() const override { return *scenario_.engine; }
  const Targets& targets() const override { return search_.tolerance().targets; }
  Bytes weights_on(const Card& card) const override { return floors_.floor_on(card).weights; }
  Trial<Forecast> forecast(const std::vector<Card>& cards, Count most) const override;
  Trial<Plan> trial(const std::vector<Card>& cards, Count replicas) const override;

 private:
  /// The requests that arrive within so many seconds, at busy times.
  double arrivals_within(double seconds) const;
  double held_by(const Scenario& scenario, const Judgement& judgement) const;
  Trial<Forecast> forecast_on(const Scenario& scenario, Count most) const;
  std::optional<Speed> speed_in(const Scenario& scenario, const ReplayRun& run,
                                Count replicas) const;

  const TraceSearch& search_;
  const Scenario& scenario_;
  mutable CardSearch floors_;
  // In tokens. The long input is that at the limits' percentile.
  double mean_input_ = 0;
  double mean_output_ = 0;
  double long_input_ = 0;
  std::vector<double> crowds_;  ///< `arrivals_within`, for spans that double.
};

}  // namespace kvgauge::deploy
