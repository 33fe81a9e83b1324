#include "plan/fixes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "input/launch/printed.h"
#include "input/launch/surroundings.h"
#include "kvgauge/error.h"
#include "message/message.h"
#include "model/weight_plan.h"
#include "plan/budget.h"
#include "plan/card_search.h"
#include "plan/question_load.h"
#include "plan/speed.h"

namespace kvgauge {
namespace {

using Cost = Fix::Cost;

/// The words of `after` that differ from `before`, each with its flag: "-c 8192 -np 2".
std::string changed_flags(const Command& before, const Command& after) {
  const auto pairs_of = [](const Command& command) {
    std::vector<std::string> pairs;
    pairs.reserve(command.environment.size() + command.words.size());
    for (const auto& variable : command.environment)
      pairs.push_back(printed_change({{variable}, {}}));
    bool takes_value = false;
    for (const std::string& word : command.words) {
      const std::string quoted = printed_change({{}, {word}});
      if (takes_value && !word.starts_with('-')) {
        pairs.back() += " " + quoted;
      } else {
        pairs.push_back(quoted);
      }
      takes_value = word.starts_with('-');
    }
    return pairs;
  };
  const std::vector<std::string> old_pairs = pairs_of(before);
  std::vector<std::string> new_pairs = pairs_of(after);
  std::erase_if(new_pairs,
                [&](const auto& pair) { return std::ranges::count(old_pairs, pair) > 0; });
  const bool other_verb =
      !new_pairs.empty() && after.words.size() > 1 && new_pairs.back() == after.words[1];
  return other_verb ? printed_line(words_of(after)) : join(new_pairs, " ");
}

/// The same for the options of the engine's container: "docker run --gpus 2".
std::string changed_container(const Command& before, const Command& after) {
  const launch::Container* was = launch::container_of(before);
  const launch::Container* now = launch::container_of(after);
  if (was == nullptr || now == nullptr) return {};
  Command changed{.words = now->program};
  for (const launch::Container::Option& option : now->options) {
    // Only these decide which cards it has.
    if (option.name != "--gpus" && option.name != "--device") continue;
    const std::string value = option.value.value_or("");
    if (std::ranges::count(was->values_of(option.name), value) > 0) continue;
    changed.words.insert(changed.words.end(), {option.name, value});
  }
  return changed.words == now->program ? "" : printed_change(changed);
}

/// Changes that are made together, each as its options or flags.
std::string together(const std::vector<std::string>& changes) {
  std::string all;
  for (const std::string& change : changes) {
    if (!change.empty())
      all = all.empty() ? change : say("{change} and {other_change}", all, change);
  }
  return all;
}

Cost cost_of(Change::Cost cost) {
  if (cost == Change::Cost::Quality) return Cost::Quality;
  return cost == Change::Cost::Speed ? Cost::Speed : Cost::None;
}

/// Finds the fixes for one scenario. Each search prefers a change that clears the top of the
/// estimates' range, and settles for a close one only where there is no other.
class Fixer {
 public:
  Fixer(const Scenario& asked, const Subject& subject, const Judgement& judgement, bool spills)
      : asked_(asked), base_(asked), subject_(subject), spills_(spills) {
    // If the load fits but spills, a fix must end the spill. If it does not fit, the spill may
    // stay.
    if (judgement.verdict.fits == false) standard_.spill = judgement.verdict.spill;
    standard_.uncounted = !judgement.verdict.uncounted.empty();
    on_cards_ = judgement.verdict.spill.empty();
    const Allocation& allocation = judgement.allocation;
    execution_ = allocation.execution;
    load_ = asked.job.load;
    if (!load_ && allocation.capacity) {
      load_ = uniform(allocation.capacity->count, allocation.capacity->length);
    }
    short_of_load_ = allocation.holds_load && !allocation.holds_load->yes;
  }

  std::vector<Fix> find() {
    if (short_of_load_) raise_capacity();
    if (fixes_.empty()) {
      for (const Lever& lever : levers_of(base_)) try_lever(lever);
      shrink_weights(base_, "");
      const auto keeps_speed = [](const Fix& fix) { return fix.cost != Cost::Speed; };
      if (std::ranges::none_of(fixes_, keeps_speed)) shrink_cache_and_weights();
      add_cards();
      take_larger_card();
    }
    if (load_) {
      shorten();
      run_fewer();
    }
    std::ranges::stable_sort(fixes_, {}, &Fix::cost);
    return std::move(fixes_);
  }

 private:
  using Search = std::function<std::optional<Candidate>(const Standard&)>;

  std::optional<Candidate> best(const Search& search) const {
    Standard clear = standard_;
    clear.clear = true;
    if (auto candidate = search(clear)) return candidate;
    return search(standard_);
  }

  /// For a command of the user's own, a fix is told in its flags.
  std::string flags_of(const Candidate& candidate) const {
    if (asked_.question.command.empty()) return {};
    const Command& before = *asked_.job.command;
    const Command& after = *candidate.scenario->job.command;
    return together({changed_container(before, after), changed_flags(before, after)});
  }

  void add(const Candidate& candidate, const std::vector<std::string>& changes, Cost cost,
           std::string price) {
    const Scenario& fixed = *candidate.scenario;
    Fix fix{together(changes), cost, std::move(price), candidate.verdict.close, fixed.question};
    if (fixed.job.command) fix.command = words_of(*fixed.job.command);
    // Smaller weights may come to the flag that one of the engine's own changes has already set.
    const bool repeats = cost == Cost::Quality && !fix.command.empty() &&
                         fixed.question.settings == asked_.question.settings &&
                         std::ranges::count(fixes_, fix.command, &Fix::command) > 0;
    if (repeats) return;
    Scenario timed = fixed;
    // A change to flags alone brings no load, so it is timed as the answer and the other fixes are.
    if (!asked_.job.load && !flags_of(candidate).empty()) timed.job.load.reset();
    fix.speed = speed_of(timed, candidate.judgement);
    if (fix.speed && cost == Cost::Speed) {
      fix.speed_without = speed_with(execution_, fixed, candidate.judgement.allocation);
    }
    fixes_.push_back(std::move(fix));
  }

  static std::vector<Lever> levers_of(const Scenario& scenario) {
    if (scenario.engine->levers == nullptr) return {};
    return scenario.engine->levers(scenario.job);
  }

  /// Later fixes start from flags that would hold the load, given the memory.
  void raise_capacity() {
    if (asked_.question.command.empty()) return;
    const Candidate candidate = candidate_of([&] { return with_load(asked_, *load_); });
    if (!candidate.scenario) return;
    base_ = *candidate.scenario;
    execution_ = candidate.judgement.allocation.execution;
    raised_ = flags_of(candidate);
    if (candidate.meets(standard_)) add(candidate, {raised_}, Cost::None, "");
  }

  void try_lever(const Lever& lever) {
    // When the problem is a spill, another way of spilling is no fix.
    const auto may_spill = [&](const Change& change) {
      return change.cost == Change::Cost::Speed && !spills_;
    };
    const Change* chosen = nullptr;
    const auto candidate = best([&](Standard standard) -> std::optional<Candidate> {
      for (const Change& change : lever) {
        standard.any_spill = may_spill(change);
        Candidate tried = candidate_of([&] { return with_job(base_, change.job); });
        chosen = &change;
        if (tried.meets(standard)) return tried;
        // The lever's further changes would spill more.
        if (spills_ && on_cards_ && !tried.verdict.spill.empty()) break;
      }
      return std::nullopt;
    });
    if (candidate)
      add(*candidate, {raised_, chosen->summary}, cost_of(chosen->cost), chosen->price);
  }

  void shrink_weights(const Scenario& from, const std::string& also) {
    const Weights& weights = from.job.model->weights;
    if (weights.tensors.empty() || !has_memory()) return;
    const auto candidate = best([&](const Standard& standard) {
      return first_weights_meeting(standard, from, subject_, weight_formats_for(from));
    });
    if (!candidate) return;
    const Weights& smaller = candidate->scenario->job.model->weights;
    add(*candidate, {raised_, also, "--weights " + candidate->scenario->question.model.weights},
        Cost::Quality,
        say("a copy of the model in about {smaller}, not {weights}", readable(bytes_of(smaller)),
            readable(bytes_of(weights))));
  }

  /// When neither is enough alone: the mildest smaller cache, with the largest weights that fit.
  void shrink_cache_and_weights() {
    for (const Lever& lever : levers_of(base_)) {
      if (lever.empty() || lever.front().cost != Change::Cost::Quality) continue;
      return shrink_weights(with_job(base_, lever.front().job), lever.front().summary);
    }
  }

  void add_hardware(const std::optional<Candidate>& candidate, const std::string& price) {
    if (!candidate) return;
    const std::string& cards = candidate->scenario->question.gpu;
    const std::string flags = flags_of(*candidate);
    const bool same = cards == asked_.question.gpu && !flags.empty();
    add(*candidate, {same ? "" : printed_option("--gpu", cards), flags}, Cost::Hardware, price);
  }

  void add_cards() {
    const std::vector<Card>& cards = base_.job.hardware.cards;
    if (cards.empty()) return;
    const Card largest =
        std::ranges::max(cards, {}, [](const Card& one) { return one.usable.bytes; });
    // A card is a large step, so this is the least that fits, however closely.
    const auto candidate = CardSearch(standard_, base_).fewest(largest, std::ssize(cards));
    if (!candidate) return;
    const Count kept = std::ranges::count(cards, largest.id, &Card::id);
    const Count more = std::ssize(candidate->scenario->job.hardware.cards) - kept;
    std::string price = more == 0 ? "" : counted(more, "more card");
    if (kept < std::ssize(cards)) price = say("{more} more of the {name}", more, largest.name);
    add_hardware(candidate, price);
  }

  /// The smallest known card from the same maker, in the same number.
  void take_larger_card() {
    const std::vector<Card>& cards = base_.job.hardware.cards;
    if (cards.empty() || cards.front().vendor == Card::Vendor::Unknown) return;
    std::vector<Card> larger = subject_.known_cards;
    std::erase_if(larger, [&](const Card& card) {
      const bool leaves_data_centre = cards.front().card_class == Card::Class::Slice &&
                                      card.card_class != Card::Class::Slice &&
                                      card.card_class != Card::Class::DataCentre;
      return leaves_data_centre || card.vendor != cards.front().vendor ||
             card.shared.has_value() != cards.front().shared.has_value() ||
             (stands_alone(card) &&
              (cards.size() > 1 || card.card_class != cards.front().card_class)) ||
             card.compute_capability < cards.front().compute_capability ||
             card.usable.bytes <= cards.front().usable.bytes;
    });
    std::ranges::stable_sort(larger, {}, [](const Card& card) { return card.usable.bytes; });
    const auto candidate = best([&](const Standard& standard) -> std::optional<Candidate> {
      for (const Card& card : larger) {
        Candidate tried =
            candidate_of([&] { return with_cards(base_, std::vector(cards.size(), card)); });
        if (tried.meets(standard)) return tried;
      }
      return std::nullopt;
    });
    if (candidate) {
      add_hardware(candidate,
                   say("{size} usable",
                       readable(candidate->scenario->job.hardware.cards.front().usable.bytes)));
    }
  }

  /// The largest step that meets the standard, as a candidate.
  std::optional<Candidate> largest(Count least, Count most, const Attempt& attempt) const {
    return best([&](const Standard& standard) -> std::optional<Candidate> {
      const std::optional<Count> step = largest_meeting(standard, least, most, attempt);
      return step ? std::optional(attempt(*step)) : std::nullopt;
    });
  }

  /// A smaller load leaves the user's flags alone where the pool is only too small for it, and
  /// shrinks them where memory is short.
  Candidate with_less(const Load& less) const {
    Scenario scenario = asked_;
    scenario.job.load = less;
    if (short_of_load_ && !asked_.question.command.empty()) {
      set_load(scenario.question, *scenario.job.load);
      Candidate candidate = candidate_of([&] { return scenario; });
      if (candidate.verdict.starts != false) return candidate;
    }
    const bool keep_slots = !asked_.job.load && requests_in(less) == requests_in(*load_);
    return candidate_of([&] { return with_load(scenario, *scenario.job.load, keep_slots); });
  }

  void add_smaller_load(const Candidate& candidate, std::string options, const std::string& price) {
    if (asked_.question.long_input) {
      // Without the option, the longest of --requests would come back.
      const Question& fixed = candidate.scenario->question;
      if (!fixed.long_input && fixed.input) {
        options += fmt::format(" --long-input {}", fixed.input->count);
      } else if (!fixed.long_input) {
        options = say("{options} and no --long-input", options);
      }
    } else if (load_->groups.size() > 1) {
      const Load& load = *candidate.scenario->job.load;
      options = say("--context {context} --sequences {sequences} in place of --lengths",
                    longest_in(load).count, requests_in(load));
    }
    add(candidate,
        {asked_.job.load || flags_of(candidate).empty() ? options : "", flags_of(candidate)},
        Cost::Capacity, price);
  }

  void shorten() {
    constexpr Count kStep = 256;
    const Count requests = requests_in(*load_);
    const auto candidate =
        largest(ceil_div(shortest_length(*load_).count, kStep),
                (longest_in(*load_).count - 1) / kStep, [&](Count steps) {
                  return with_less(resized(*load_, requests, Positions{steps * kStep}));
                });
    if (!candidate) return;
    const Question& question = candidate->scenario->question;
    add_smaller_load(
        *candidate,
        question.input ? fmt::format("--input {}", question.input->count)
                       : fmt::format("--context {}", question.context->count),
        say("{tokens} each", counted(longest_in(*candidate->scenario->job.load).count, "token")));
  }

  void run_fewer() {
    const auto candidate = largest(1, requests_in(*load_) - 1, [&](Count count) {
      return with_less(with_requests(asked_.question, *load_, count));
    });
    if (!candidate) return;
    const Count requests = requests_in(*candidate->scenario->job.load);
    add_smaller_load(*candidate, fmt::format("--sequences {}", requests),
                     say("{requests} at once", counted(requests, "request")));
  }

  bool has_memory() const { return !base_.job.hardware.cards.empty() || base_.job.hardware.ram; }

  const Scenario& asked_;
  Scenario base_;
  const Subject& subject_;
  std::optional<Load> load_;  ///< The question's, or else the capacity that its flags ask for.
  Standard standard_;
  Execution execution_;  ///< That of `base_`.
  bool spills_ = false;
  bool on_cards_ = false;  ///< As it was asked, before any offload was chosen for it.
  bool short_of_load_ = false;
  std::string raised_;  ///< The flags that `base_` changed to hold the load.
  std::vector<Fix> fixes_;
};

}  // namespace

std::vector<Fix> fixes_for(const Scenario& scenario, const Subject& subject,
                           const Verdict& verdict) {
  if (!verdict.fits || (*verdict.fits && verdict.spill.empty())) return {};
  return Fixer(scenario, subject, judge(scenario), *verdict.fits).find();
}

}  // namespace kvgauge
