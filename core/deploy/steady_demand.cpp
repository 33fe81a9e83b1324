#include "deploy/steady_demand.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "deploy/targets.h"
#include "message/message.h"
#include "plan/answer.h"
#include "plan/card_list.h"
#include "plan/question_load.h"
#include "plan/speed.h"
#include "replay/replayer.h"
#include "replay/turns.h"

namespace kvgauge::deploy {
namespace {

std::string unknown_speed() { return say("its speed is not known, so no target can be checked"); }

/// Empty where the estimate meets the targets.
std::string missed_by(double decode, double first_token, const Targets& targets) {
  if (decode < targets.min_speed.value_or(0)) {
    // Rounded down, so that it never reads as the target itself.
    return say("each answer gets about {speed:g} tokens a second, under --min-speed {target:g}",
               std::floor(decode * 10) / 10, *targets.min_speed);
  }
  if (targets.max_first_token && first_token > *targets.max_first_token) {
    return say("the first token takes about {time:g} s, over --max-first-token {target:g}",
               std::ceil(first_token * 100) / 100, *targets.max_first_token);
  }
  return {};
}

std::string missed_by(const speed::Serving& serving, const Targets& targets) {
  return missed_by(1 / serving.token.total(), serving.prompt.total(), targets);
}

/// What the slowest of the scenario's clients get when they take turns.
Trial<Service> replayed_in_turns(const Scenario& scenario, const Targets& targets) {
  constexpr double kAny = std::numeric_limits<double>::infinity();
  const Trace trace = replaying::turns_of(*scenario.job.load);
  const ReplayQuestion question;
  // Whether the load has room was judged already. Here only the times count.
  const replaying::Tolerance tolerance{
      {.max_wait = kAny, .percentile = 100, .max_preemptions = kAny}, Positions{}, targets};
  replaying::Recording recording = replaying::Replayer(question, trace, scenario)
                                       .run({.tolerance = tolerance, .times_alone = true});
  if (!recording.breach.empty()) return {.obstacle = std::move(recording.breach)};
  if (!recording.service) return {.obstacle = say("requests are rejected or cut")};
  return {.found = recording.service};
}

/// By the estimate, and then by a replay. An engine that serves no queue has only the estimate.
Trial<Service> tested(const Scenario& scenario, const std::optional<Speed>& speed,
                      const Targets& targets) {
  if (!speed) return {.obstacle = unknown_speed(), .hopeless = true};
  std::string missed = missed_by(speed->decode.value, speed->first_token.value, targets);
  if (!missed.empty()) return {.obstacle = std::move(missed)};
  if (scenario.engine->scheduler == nullptr) {
    return {.found = Service{100, speed->decode.value, speed->first_token.value}};
  }
  return refusable([&] { return replayed_in_turns(scenario, targets); });
}

/// Of lengths that are listed, the replicas take the longest in turn.
Load share_of(const Scenario& scenario, Count replicas) {
  Load load = *scenario.job.load;
  if (scenario.question.lengths.empty()) {
    return with_requests(scenario.question, load, ceil_div(requests_in(load), replicas));
  }
  std::vector<Sequences> all = std::exchange(load.groups, {});
  std::ranges::stable_sort(all, std::greater(), &Sequences::length);
  for (Count i = 0; i < std::ssize(all); i += replicas) load.groups.push_back(all[i]);
  return load;
}

/// The most clients, up to those given, whose estimate meets the targets; 0 for none.
Count clients_served(const speed::StepModel& model, speed::Clients clients,
                     const Targets& targets) {
  Count good = 0;
  for (Count bad = clients.count + 1; bad - good > 1;) {
    clients.count = good + (bad - good) / 2;
    (missed_by(speed::serving_of(model, clients), targets).empty() ? good : bad) = clients.count;
  }
  return good;
}

}  // namespace

double room_for_cache(const Scenario& scenario, const Judgement& judgement) {
  const Allocation& allocation = judgement.allocation;
  const std::optional<Load>& load = scenario.job.load;
  if (scenario.engine->reserves == Engine::Reserves::Pool) {
    if (!allocation.pool || !load) return std::numeric_limits<double>::infinity();
    const auto has_state = [](const Budget& device) { return device.lines.state.bytes > Bytes{}; };
    // A recurrent state is as large for a short sequence as for a long one.
    const bool by_length = std::ranges::none_of(judgement.devices, has_state);
    const auto longest = static_cast<double>(longest_in(*load).count);
    double needed = 0;
    for (const Sequences& group : load->groups) {
      needed += static_cast<double>(group.count) *
                (by_length ? static_cast<double>(group.length.count) / longest : 1);
    }
    return allocation.pool->sequences * static_cast<double>(allocation.execution.replicas) / needed;
  }
  double room = std::numeric_limits<double>::infinity();
  for (const Budget& device : judgement.devices) {
    const Bytes cache = device.lines.kv.bytes + device.lines.state.bytes;
    if (cache <= Bytes{} || !device.free) continue;
    room = std::min(room,
                    1 + static_cast<double>(device.free->count) / static_cast<double>(cache.count));
  }
  return room;
}

Candidate held_to(const Targets& targets, const Standard& standard, Candidate candidate) {
  if (!targets.any() || !candidate.meets(standard)) return candidate;
  const Scenario& scenario = *candidate.scenario;
  auto test = tested(scenario, speed_of(scenario, candidate.judgement), targets);
  if (!test.found) candidate.verdict = {.fits = false, .reason = std::move(test.obstacle)};
  return candidate;
}

Candidate SteadyDemand::share_on(const std::vector<Card>& cards, Count replicas) const {
  return candidate_of([&] {
    Scenario share = scenario_;
    if (replicas == 1) return with_cards(std::move(share), cards);
    // Flags that kvgauge chooses are written anew with the cards, for whatever load they then find.
    if (share.question.command.empty()) {
      share.job.load = share_of(scenario_, replicas);
      set_load(share.question, *share.job.load);
      return with_cards(std::move(share), cards);
    }
    return with_load(with_cards(std::move(share), cards), share_of(scenario_, replicas));
  });
}

Count SteadyDemand::replicas_by_floor(const std::vector<Card>& cards) const {
  constexpr double kUsualShare = 0.85;
  const CardSearch::Floor floor = floors_.floor_on(cards.front());
  const Bytes left =
      scaled(cards.front().usable.bytes * std::ssize(cards), kUsualShare) - floor.weights;
  return left > Bytes{} ? ceil_div(floor.cache.count, left.count) : requests();
}

Trial<Forecast> SteadyDemand::estimated(const std::vector<Card>& cards, Count replicas) const {
  const Candidate share = share_on(cards, replicas);
  const Count each = ceil_div(requests(), replicas);
  Trial<Forecast> trial{.hopeless = each == 1};
  if (!share.scenario) return {.obstacle = share.obstacle(), .hopeless = trial.hopeless};
  const Scenario& scenario = *share.scenario;
  const auto all = static_cast<double>(requests());
  double most =
      std::min(all, static_cast<double>(each) * room_for_cache(scenario, share.judgement));
  const auto hinted = [&] {
    return static_cast<Count>(std::ceil(all / std::max(1.0, std::floor(most))));
  };
  if (!share.meets(standard_)) {
    trial.obstacle = share.obstacle();
    trial.hint = hinted();
    return trial;
  }

  const Allocation& allocation = share.judgement.allocation;
  Forecast forecast{.replicas = replicas, .least = replicas, .most = requests()};
  if (const std::optional<speed::StepModel> model = step_model_of(scenario, allocation)) {
    speed::Clients clients = clients_of(scenario, allocation);
    const speed::Serving serving = speed::serving_of(*model, clients);
    if (scenario.job.model->purpose == Purpose::Generation)
      forecast.decode = 1 / serving.token.total();
    trial.obstacle = missed_by(serving, targets_);
    if (!trial.obstacle.empty()) {
      const Count served = clients_served(*model, clients, targets_) / scenario.job.load->beams;
      most = static_cast<double>(served);
      if (most < 1) {
        clients.count = scenario.job.load->beams;
        return {.obstacle = say("even for one request alone, {cause}",
                                missed_by(speed::serving_of(*model, clients), targets_)),
                .hopeless = true};
      }
    }
  } else if (targets_.any()) {
    return {.obstacle = unknown_speed(), .hopeless = true};
  }
  trial.hint = hinted();
  if (trial.obstacle.empty()) return {.found = forecast, .hint = trial.hint};
  return trial;
}

Trial<Forecast> SteadyDemand::forecast(const std::vector<Card>& cards, Count most) const {
  return least_passing(1, replicas_by_floor(cards), std::min(most, requests()),
                       [&](Count replicas) { return estimated(cards, replicas); });
}

Trial<Plan> SteadyDemand::trial(const std::vector<Card>& cards, Count replicas) const {
  Candidate share = share_on(cards, replicas);
  if (!share.meets(standard_)) return {.obstacle = share.obstacle()};
  const Scenario& scenario = *share.scenario;
  Plan plan;
  tighten(plan.headroom, Headroom::Of::Memory, room_for_cache(scenario, share.judgement));
  plan.answer = answer_to(scenario, std::move(share.judgement));
  plan.speed = plan.answer.speed;
  if (targets_.any()) {
    auto test = tested(scenario, plan.speed, targets_);
    if (!test.found) return {.obstacle = std::move(test.obstacle), .hopeless = test.hopeless};
    if (engine().scheduler != nullptr) plan.service = test.found;
    tighten(plan.headroom, targets_, *test.found);
    tighten(plan.headroom, targets_, {.decode = plan.speed->decode.value});
  }
  if (plan.speed) {
    Speed& speed = *plan.speed;
    const Count clients = sequences_in(*scenario_.job.load);
    const double times = static_cast<double>(clients) / static_cast<double>(speed.clients);
    for (double* rate : {&speed.throughput.value, &speed.throughput.low, &speed.throughput.high}) {
      *rate *= times;
    }
    speed.running = std::min(clients, speed.running * replicas);
    speed.clients = clients;
  }
  return {.found = std::move(plan)};
}

}  // namespace kvgauge::deploy
