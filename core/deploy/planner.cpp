#include "deploy/planner.h"

#include <algorithm>
#include <limits>
#include <tuple>

#include "base/concurrently.h"
#include "deploy/commands.h"
#include "deploy/targets.h"
#include "plan/card_list.h"
#include "plan/card_search.h"

namespace kvgauge::deploy {
namespace {

constexpr Count kAnyCost = std::numeric_limits<Count>::max();
// A server on several nodes needs a fast network and fails with any of them, so it is taken only
// where it saves a third.
constexpr Count kCostWithinNode = 2;
constexpr Count kCostAcrossNodes = 3;

}  // namespace

void for_each_search(std::size_t count, const std::function<void(std::size_t)>& task) {
  // Each thread lays the model out for itself, so more gain little.
  constexpr Count kMostThreads = 4;
  for_each_concurrently(count, std::min(usable_cores(), kMostThreads), task);
}

Supply supply_of(const Engine& engine, const Card& card) {
  return {card, node_size_of(card), server_sizes(engine, card),
          stands_alone(card) ? 1 : kMostCards};
}

PlanSearch::PlanSearch(const Demand& demand, Supply supply)
    : demand_(&demand), supply_(std::move(supply)) {
  const Bytes weights = demand.weights_on(card());
  Count lowest = kAnyCost;
  for (const Count size : supply_.sizes) {
    // The largest is looked at in any case, for the engine's own words on why it fails.
    if (card().usable.bytes * size < weights && size != supply_.sizes.back()) continue;
    const Count most = most_replicas(size, lowest);
    Trial<Forecast> look;
    if (most > 0) look = demand.forecast(cards(size), most);
    if (look.found) lowest = std::min(lowest, cost_of(size, look.found->replicas));
    if (look.found || (lowest != kAnyCost && !look.hopeless)) {
      prospects_.push_back({size, look.found});
    } else if (obstacle_.empty() || size <= supply_.node || most > 0) {
      obstacle_ = std::move(look.obstacle);
    }
  }
  std::ranges::stable_sort(prospects_, {}, [&](const Prospect& one) {
    if (!one.forecast) return std::pair(kAnyCost, 0.0);
    return std::pair(cost_of(one.size, one.forecast->replicas), -one.forecast->decode);
  });
}

Count PlanSearch::likely_cards() const {
  return prospects_.empty() ? 0 : prospects_.front().size * prospects_.front().forecast->replicas;
}

double PlanSearch::likely_decode() const {
  return prospects_.empty() ? 0 : prospects_.front().forecast->decode;
}

Count PlanSearch::nodes_for(Count size, Count replicas) const {
  const Count node = supply_.node;
  return size > node ? replicas * ceil_div(size, node) : ceil_div(replicas, node / size);
}

Count PlanSearch::cost_of(Count size, Count replicas) const {
  return (supply_.rented ? nodes_for(size, replicas) : size * replicas) *
         (size > supply_.node ? kCostAcrossNodes : kCostWithinNode);
}

Count PlanSearch::most_replicas(Count size, Count highest_cost) const {
  Count good = 0;
  for (Count bad = supply_.most_cards / size + 1; bad - good > 1;) {
    const Count middle = good + (bad - good) / 2;
    (cost_of(size, middle) <= highest_cost ? good : bad) = middle;
  }
  return good;
}

Trial<Plan> PlanSearch::plan_for(Count size, const Forecast& forecast, Count most,
                                 Margin margin) const {
  const std::vector<Card> server = cards(size);
  return least_passing(forecast.least, forecast.replicas, std::min(most, forecast.most),
                       [&](Count replicas) {
                         Trial<Plan> trial = demand_->trial(server, replicas);
                         if (!trial.found) return trial;
                         Plan& plan = *trial.found;
                         if (margin == Margin::Required && is_near_target(demand_->targets(), plan))
                           return Trial<Plan>{};
                         plan.id = card().id;
                         plan.name = card().name;
                         plan.count = size * replicas;
                         plan.replicas = replicas;
                         plan.nodes = nodes_for(size, replicas);
                         plan.gpu = list_of(server);
                         return trial;
                       });
}

Trial<Plan> PlanSearch::cheapest(Count highest_cost, Margin margin) const {
  Trial<Plan> best{.obstacle = obstacle_};
  for (const Prospect& prospect : prospects_) {
    const Count most = most_replicas(prospect.size, highest_cost);
    if (most < 1) continue;
    std::optional<Forecast> forecast = prospect.forecast;
    if (!forecast) forecast = demand_->forecast(cards(prospect.size), most).found;
    if (!forecast || forecast->least > most) continue;
    Trial<Plan> trial = plan_for(prospect.size, *forecast, most, margin);
    if (trial.found) highest_cost = cost_of(prospect.size, trial.found->replicas) - 1;
    if (trial.found || &prospect == &prospects_.front()) best = std::move(trial);
  }
  return best;
}

Trial<Plan> PlanSearch::best(Count owned) const {
  Trial<Plan> best = cheapest(kAnyCost, Margin::None);
  if (!best.found) return best;
  Plan& plan = *best.found;
  if (is_near_target(demand_->targets(), plan)) {
    Count highest = cost_of(plan.count / plan.replicas, plan.replicas) * 3 / 2;
    if (owned >= plan.count) highest = std::min(highest, cost_of(1, owned));
    if (std::optional<Plan> roomy = cheapest(highest, Margin::Required).found)
      plan = *std::move(roomy);
  }
  plan.commands = commands_for(demand_->engine(), plan, card(), supply_.node);
  return best;
}

}  // namespace kvgauge::deploy
