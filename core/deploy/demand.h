#pragma once

#include <vector>

#include "deploy/trial.h"
#include "kvgauge/fit.h"
#include "plan/scenario.h"

namespace kvgauge::deploy {

/// What a quick look says of one kind of server.
struct Forecast {
  Count replicas = 1;  ///< The likely number.
  Count least = 1;     ///< Fewer are known to fail,
  Count most = 1;      ///< and more are not worth a try.
  double decode = 0;   ///< Tokens a second of one answer; 0 where unknown.
};

/// A load and its targets, however they were stated. Threads may share it.
class Demand {
 public:
  Demand() = default;
  Demand(const Demand&) = delete;
  Demand& operator=(const Demand&) = delete;
  virtual ~Demand() = default;

  virtual const Engine& engine() const = 0;
  virtual const Targets& targets() const = 0;
  /// What no split keeps off one server's cards.
  virtual Bytes weights_on(const Card& card) const = 0;
  /// For servers that each have these cards, and no more than `most` of them.
  virtual Trial<Forecast> forecast(const std::vector<Card>& cards, Count most) const = 0;
  /// Whether so many such servers serve it. The plan has its answer and its figures.
  virtual Trial<Plan> trial(const std::vector<Card>& cards, Count replicas) const = 0;
};

}  // namespace kvgauge::deploy
