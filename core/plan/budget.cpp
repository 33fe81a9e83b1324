#include "plan/budget.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "message/message.h"
#include "model/figure.h"
#include "plan/setup_check.h"

namespace kvgauge {
namespace {

Budget budget_of(std::string name, Lines lines, const Model& model) {
  lines.kv.evidence = weakest(lines.kv.evidence, model.evidence);
  lines.state.evidence = weakest(lines.state.evidence, model.evidence);
  Budget budget{.name = std::move(name), .lines = std::move(lines)};
  budget.total = total(budget.lines);
  return budget;
}

/// A server saves caches as it runs, and starts without them.
Figure needed_to_start(const Budget& budget) {
  Lines lines = budget.lines;
  lines.saved = {};
  return total(lines);
}

void set_limit(Budget& budget, const Figure& usable, Bytes in_use) {
  budget.usable = usable;
  budget.in_use = in_use;
  budget.free = usable.bytes - in_use - needed_to_start(budget).bytes;
}

/// An engine that starts has kept no more free than its lines leave.
void set_aside(Budget& budget, Bytes margin, const Allocation& allocation) {
  const bool starts = !allocation.starts || allocation.starts->yes;
  budget.reserved = starts ? std::clamp(*budget.free, Bytes{}, margin) : margin;
  *budget.free -= budget.reserved;
}

/// Such a pool shrinks as the other lines grow, so their ranges do not add up. Whether the engine
/// starts is then its own ruling on the pool.
bool pool_takes_the_rest(const Allocation& allocation) {
  return allocation.starts && allocation.pool &&
         allocation.pool->size.low != allocation.pool->size.high;
}

std::vector<Budget> device_budgets(const Job& job, const Allocation& allocation) {
  const std::vector<Card>& cards = job.hardware.cards;
  std::vector<Budget> budgets;
  for (std::size_t i = 0; i < allocation.devices.size(); ++i) {
    std::string name = i < cards.size() ? cards[i].name : "GPU";
    if (allocation.devices.size() > 1) name += fmt::format(" #{}", i);
    budgets.push_back(budget_of(name, allocation.devices[i], *job.model));
    if (pool_takes_the_rest(allocation)) {
      Figure& sum = budgets.back().total;
      sum.low = sum.high = sum.bytes;
    }
    if (i < allocation.load_lacks.size()) budgets.back().load_lacks = allocation.load_lacks[i];
    if (i >= cards.size()) continue;
    set_limit(budgets.back(), cards[i].usable, cards[i].in_use);
    if (i < allocation.reserved.size())
      set_aside(budgets.back(), allocation.reserved[i], allocation);
  }
  return budgets;
}

/// With unified memory, the host has what its one device leaves of the whole.
Budget host_budget(const Job& job, const Allocation& allocation,
                   const std::vector<Budget>& devices) {
  Budget budget = budget_of(say("Host"), allocation.host, *job.model);
  const std::vector<Card>& cards = job.hardware.cards;
  if (cards.size() == 1 && cards.front().shared && !devices.empty()) {
    const Bytes whole = *cards.front().shared;
    const Bytes taken = std::min(devices.front().total.bytes, cards.front().usable.bytes);
    set_limit(budget, exact(whole, Evidence::Calculated, say("shared with the GPU")), taken);
  } else if (job.hardware.ram) {
    set_limit(budget, exact(*job.hardware.ram, Evidence::Calculated), Bytes{});
  }
  return budget;
}

/// Whether the lines fit in a memory of known size. An engine rules on its own margin itself.
Ruling ruling_on(const Budget& budget) {
  const Figure need = needed_to_start(budget);
  const Figure& usable = *budget.usable;
  const Bytes left = *budget.free + budget.reserved;
  const bool fits = left >= Bytes{};
  const bool close =
      fits ? need.high + budget.in_use > usable.low : need.low + budget.in_use <= usable.high;
  return {fits, close,
          fits ? "" : say("{name} is over by {size}", budget.name, readable(-1 * left))};
}

/// A no is close only if every no is; a yes is close if any part of it is.
Ruling all_of(const std::vector<Ruling>& rulings) {
  const auto first_no = std::ranges::find(rulings, false, &Ruling::yes);
  if (first_no == rulings.end()) return {true, std::ranges::any_of(rulings, &Ruling::close)};
  const bool close =
      std::ranges::all_of(rulings, [](const Ruling& ruling) { return ruling.yes || ruling.close; });
  return {false, close, first_no->reason};
}

/// A card that is over although the engine had to leave weights on the CPU is far from holding the
/// model, however small the rest of the shortage is.
Ruling despite_spill(const Ruling& ruling, const Judgement& judgement) {
  const std::optional<Spill>& spill = judgement.allocation.spill;
  if (ruling.yes || !spill || !spill->forced) return ruling;
  const Bytes on_host = judgement.host.lines.weights.bytes;
  Bytes all = on_host;
  for (const Budget& device : judgement.devices) all += device.lines.weights.bytes;
  return {false, false,
          say("{on_host} of the {all} of weights are on the CPU, and even so {reason}",
              readable(on_host), readable(all), ruling.reason)};
}

/// Where the host is over, says what put it there: the layers that the cards do not hold, and with
/// unified memory the GPU's own part.
Ruling ruling_on_host(const Judgement& judgement) {
  const Budget& host = judgement.host;
  Ruling ruling = ruling_on(host);
  if (ruling.yes) return ruling;
  if (host.in_use > Bytes{}) {
    ruling.reason =
        say("the GPU and the CPU need {needed} of the {usable} that they share",
            readable(host.in_use + needed_to_start(host).bytes), readable(host.usable->bytes));
  }
  if (const std::optional<Spill>& spill = judgement.allocation.spill) {
    ruling.reason = say("with {spill}, {cause}", spill->what, ruling.reason);
  }
  return ruling;
}

std::vector<Ruling> rulings_on_start(const Judgement& judgement) {
  const std::optional<Ruling>& engines_own = judgement.allocation.starts;
  std::vector<Ruling> rulings;
  if (engines_own) rulings.push_back(*engines_own);
  for (const Budget& device : judgement.devices) {
    if (!device.usable) continue;
    rulings.push_back(despite_spill(ruling_on(device), judgement));
    if (pool_takes_the_rest(judgement.allocation)) rulings.back().close = false;
  }
  if (judgement.host.usable) rulings.push_back(ruling_on_host(judgement));
  return rulings;
}

/// The formula is a floor by its nature, and says so in place of a verdict.
bool is_floor(const Scenario& scenario) { return scenario.engine->is_formula; }

bool judges_memory(const Job& job) { return !job.hardware.cards.empty() || job.hardware.ram; }

std::vector<std::string> uncounted_in(const Scenario& scenario, const Allocation& allocation) {
  std::vector<std::string> uncounted = allocation.uncounted;
  if (is_floor(scenario) || !judges_memory(scenario.job)) return uncounted;
  if (scenario.job.model->weights.tensors.empty()) {
    uncounted.emplace_back(say("the weights"));
  } else if (!allocation.complete) {
    uncounted.emplace_back(say("the activations"));
  }
  return uncounted;
}

/// Whether there is a memory or a pool to judge against, for a yes to mean anything.
bool can_rule_in(const Scenario& scenario, const Judgement& judgement) {
  const Job& job = scenario.job;
  if (is_floor(scenario)) return false;
  return !job.hardware.cards.empty() || judgement.allocation.starts ||
         (job.hardware.ram && judgement.devices.empty());
}

Verdict verdict_of(const Scenario& scenario, const Judgement& judgement) {
  const Allocation& allocation = judgement.allocation;
  std::vector<Ruling> rulings = rulings_on_start(judgement);
  Verdict verdict;
  if (const bool starts = all_of(rulings).yes; !starts || can_rule_in(scenario, judgement)) {
    verdict.starts = starts;
  }

  if (allocation.holds_load) rulings.push_back(*allocation.holds_load);
  const Ruling whole = all_of(rulings);
  // With no memory named, the user's own flags still set a pool to judge the load against.
  const bool pool_decides = allocation.holds_load && allocation.pool &&
                            !scenario.question.command.empty() &&
                            scenario.job.hardware.cards.empty() && !scenario.job.hardware.ram;
  if (!whole.yes || verdict.starts || pool_decides) {
    verdict.fits = whole.yes;
    verdict.close = whole.close;
    verdict.reason = whole.reason;
  }
  verdict.uncounted = uncounted_in(scenario, allocation);
  if (!verdict.uncounted.empty() && verdict.starts == true) verdict.starts.reset();
  if (!verdict.uncounted.empty() && verdict.fits == true) {
    verdict.fits.reset();
    verdict.cannot_tell = true;
    verdict.reason = uncounted_words(verdict.uncounted);
  }
  if (allocation.spill) {
    verdict.spill = allocation.spill->what;
    verdict.spill_per_token = allocation.spill->per_token;
    verdict.spill_chosen = !allocation.spill->forced;
  }
  return verdict;
}

}  // namespace

std::string uncounted_words(const std::vector<std::string>& uncounted) {
  return say("the rest would fit, but the figures leave out {uncounted}", join(uncounted, ", "));
}

Judgement judge(const Scenario& scenario) {
  check_machine(*scenario.engine, scenario.job.hardware);
  check_weight_format(scenario);
  Judgement judgement{.allocation = scenario.engine->allocate(scenario.job)};
  judgement.devices = device_budgets(scenario.job, judgement.allocation);
  judgement.host = host_budget(scenario.job, judgement.allocation, judgement.devices);
  judgement.verdict = verdict_of(scenario, judgement);
  return judgement;
}

}  // namespace kvgauge
