#include "picks/ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "message/message.h"
#include "model/figure.h"
#include "model/weight_plan.h"
#include "plan/card_kinds.h"
#include "plan/question_load.h"

namespace kvgauge::picks {
namespace {

/// Tokens a second. These are choices, and the answer states those that it used. They apply with
/// the context nearly full, which is slower than the figures that people quote.
struct Paces {
  double usable;  ///< About as fast as people read.
  double brisk;
  double ample;  ///< Above this, more bits for each weight are worth more than speed.
};
constexpr Paces kOnCards{7, 15, 20};
constexpr Paces kOnHost{3, 6, 12};
/// An embedding model only reads, which is about so many times as fast as writing.
constexpr double kReadingGain = 50;

constexpr int kRecentMonths = 12;
/// A balanced model has half the parameters of the largest brisk one, or else this many.
constexpr Count kEnoughParameters = 20'000'000'000;
/// The fastest has at least the balanced one's parameters divided by this.
constexpr Count kFastestDivisor = 4;
constexpr std::size_t kMostPicks = 4;
/// Models for another purpose fill the list only so far.
constexpr std::size_t kFewestPicks = 3;

std::string months_before(const std::string& month, int months) {
  const std::vector<std::string> parts = split(month, '-');
  const std::optional<Count> year = to_integer(parts.front());
  if (!year || parts.size() != 2) return {};
  const Count index = *year * 12 + to_integer(parts.back()).value_or(1) - 1 - months;
  return fmt::format("{:04}-{:02}", index / 12, index % 12 + 1);
}

/// A contender, and what is known so far about how it runs.
struct Entrant {
  Contender facts;
  std::optional<Wish> wish;  ///< Nothing until it is sized.
  bool tried = false;        ///< It was put to the engines.
  std::optional<Way> way;
  Obstacle obstacle;
  std::vector<ModelPick::Role> roles;
};

class Ranker {
 public:
  Ranker(std::vector<Contender> contenders, const Subject& machine, const Question& question,
         const Wants& wants)
      : machine_(machine), question_(question), wants_(wants), load_(load_of(question)) {
    for (const Card& card : machine.hardware.cards) {
      room_ += card.usable.bytes;
      bandwidth_ += card.bandwidth;
      if (card.bandwidth <= 0) rules_.by_speed = false;
    }
    room_ += machine.hardware.ram.value_or(Bytes{});
    for (Contender& contender : contenders) entrants_.push_back({std::move(contender)});
    std::ranges::stable_sort(entrants_, std::greater{}, [](const Entrant& entrant) {
      return std::tie(entrant.facts.parameters, entrant.facts.released);
    });
  }

  Picks result() {
    if (!rules_.by_speed && wants_.targets.any()) {
      refuse(
          "the speed of {hardware} is not known, so no target for it can be judged; name the "
          "card as kvgauge cards lists it",
          hardware_words(machine_.hardware));
    }
    Picks picks{
        .use = wants_.use,
        .hardware = hardware_words(machine_.hardware),
        .load = {sequences_in(load_), std::ranges::min(load_.groups, {}, &Sequences::length).length,
                 longest_in(load_), load_.output},
        .lists_all = wants_.all};
    for (Entrant* entrant : shown()) picks.models.push_back(pick_of(*entrant));
    picks.rules = rules_;
    for (const Entrant& entrant : entrants_) {
      if (!entrant.facts.stored || entrant.way) continue;
      picks.left_out.push_back({entrant.facts.name, entrant.obstacle.reason});
    }
    if (picks.models.empty()) picks.reason = why_none();
    return picks;
  }

 private:
  using Entrants = std::vector<Entrant*>;

  bool reads_only() const { return wants_.use == Use::Embedding; }

  Paces paces() const {
    const Paces usual = machine_.hardware.cards.empty() ? kOnHost : kOnCards;
    const double gain = reads_only() ? kReadingGain : 1;
    const double least = wants_.targets.min_speed.value_or(usual.usable * gain);
    return {least, std::max(least, usual.brisk * gain), std::max(least, usual.ample * gain)};
  }

  double pace_of(const Way& way) const { return kvgauge::picks::pace_of(way, wants_.use); }

  void keep(Entrant& entrant, std::optional<Way> way) const {
    if (!way) return;
    entrant.obstacle = {missed_target(*way, wants_.use, wants_.targets)};
    if (entrant.obstacle.reason.empty()) entrant.way = std::move(way);
  }

  /// Whether so many parameters, in the fewest bits that are published, could be in memory at all.
  bool could_fit(const Contender& facts) const {
    const bool any_bits = last_resorts_ || facts.stored || !question_.model.weights.empty();
    return Bytes{facts.parameters / 8} * (any_bits ? 1 : 3) <= room_;
  }

  /// Each token reads the active parameters, which take over a third of a byte each.
  bool could_reach(const Contender& facts, double pace) const {
    if (reads_only() || bandwidth_ <= 0 || facts.stored || !question_.model.weights.empty()) {
      return true;
    }
    return last_resorts_ || 3 * bandwidth_ / static_cast<double>(facts.active_parameters) >= pace;
  }

  /// Sizes it on first use.
  const std::optional<Way>& way_of(Entrant& entrant) const {
    if (entrant.wish) return entrant.way;
    if (!could_fit(entrant.facts)) {
      entrant.obstacle = {say("its weights alone are larger than the memory")};
      return entrant.way;
    }
    const Wish& wish =
        entrant.wish.emplace(wish_for(entrant.facts, machine_, question_, wants_.use));
    const std::optional<Positions>& trained = wish.subject.model->trained_length;
    if (trained && *trained < longest_in(load_)) {
      entrant.obstacle = {
          say("it was trained for only {positions}", counted(trained->count, "token"))};
      return entrant.way;
    }
    entrant.tried = true;
    std::optional<Way> way = usual_way(wish, entrant.obstacle);
    keep(entrant, way || !last_resorts_ ? std::move(way) : last_resort(wish));
    return entrant.way;
  }

  /// Where speeds are not known, whole layers on the CPU count as too slow.
  bool reaches(Entrant& entrant, double pace) const {
    if (!could_reach(entrant.facts, pace)) return false;
    const std::optional<Way>& way = way_of(entrant);
    if (!way || (way->last_resort && pace > 0)) return false;
    if (rules_.by_speed) return pace_of(*way) >= pace;
    return pace <= 0 || way->placement != Way::Placement::LayersOnHost;
  }

  Entrant* first_reaching(const Entrants& order, double pace) const {
    const auto found =
        std::ranges::find_if(order, [&](Entrant* entrant) { return reaches(*entrant, pace); });
    return found == order.end() ? nullptr : *found;
  }

  /// Those of one month stay the largest first.
  static Entrants newest_first(Entrants entrants) {
    std::ranges::stable_sort(entrants, std::greater{},
                             [](const Entrant* entrant) { return entrant->facts.released; });
    return entrants;
  }

  static Entrants with_at_least(Entrants entrants, Count parameters) {
    std::erase_if(entrants, [&](const Entrant* one) { return one->facts.parameters < parameters; });
    return entrants;
  }

  /// Without speeds, it is the one with the fewest active parameters that is whole on the cards.
  Entrant* fastest_of(Entrants entrants, Entrant* fastest) const {
    std::ranges::stable_sort(entrants, {},
                             [](const Entrant* one) { return one->facts.active_parameters; });
    for (Entrant* entrant : entrants) {
      const double pace = std::max(pace_of(*fastest->way), rules_.least_speed);
      if (!reaches(*entrant, pace)) continue;
      if (!rules_.by_speed && entrant->way->placement == Way::Placement::Whole) return entrant;
      if (pace_of(*entrant->way) > pace) fastest = entrant;
    }
    return fastest;
  }

  /// The newest model that runs at a usable speed or, failing that, at all.
  Entrant* newest_usable(const Entrants& all) {
    const Entrants by_date = newest_first(all);
    rules_.least_speed = paces().usable;
    if (Entrant* newest = first_reaching(by_date, rules_.least_speed)) return newest;
    rules_.least_speed = 0;
    if (Entrant* newest = first_reaching(by_date, 0); newest != nullptr || last_resorts_) {
      return newest;
    }
    last_resorts_ = true;
    for (Entrant* entrant : all) entrant->wish.reset();
    return first_reaching(by_date, 0);
  }

  /// Gives the roles, and returns those that have one.
  Entrants chosen(Entrants recent) {
    const Entrant* newest = newest_usable(recent);
    if (newest == nullptr) return {};
    if (!newest->facts.stored) rules_.since = months_before(newest->facts.released, kRecentMonths);
    std::erase_if(recent, [&](const Entrant* one) { return one->facts.released < rules_.since; });

    Entrant* largest = first_reaching(recent, rules_.least_speed);
    rules_.balanced_speed = paces().brisk;
    const Entrant* largest_brisk = first_reaching(recent, rules_.balanced_speed);
    if (largest_brisk == nullptr) {
      rules_.balanced_speed = rules_.least_speed;
      largest_brisk = largest;
    }
    rules_.balanced_parameters = std::min(largest_brisk->facts.parameters / 2, kEnoughParameters);
    Entrant* balanced = first_reaching(
        newest_first(with_at_least(recent, rules_.balanced_parameters)), rules_.balanced_speed);
    rules_.fastest_parameters =
        std::min(balanced->facts.parameters, 2 * kEnoughParameters) / kFastestDivisor;
    Entrant* fastest = fastest_of(with_at_least(recent, rules_.fastest_parameters), balanced);
    Entrants coders = newest_first(with_at_least(recent, rules_.fastest_parameters));
    std::erase_if(coders, [&](const Entrant* one) {
      return wants_.use != Use::Code || one->facts.uses.front() != Use::Code;
    });
    Entrant* coder = first_reaching(coders, rules_.least_speed);

    Entrants picked;
    using enum ModelPick::Role;
    for (const auto& [entrant, role] : {std::pair(balanced, Balanced), std::pair(largest, Largest),
                                        std::pair(coder, Coder), std::pair(fastest, Fastest)}) {
      if (entrant == nullptr) continue;
      if (entrant->roles.empty()) picked.push_back(entrant);
      entrant->roles.push_back(role);
    }
    return picked;
  }

  /// Where one model has several roles, the next in the balanced one's order make up the number.
  void fill_up(Entrants& picked, const Entrants& from, std::size_t wanted) const {
    for (const Count parameters : {rules_.balanced_parameters, rules_.fastest_parameters}) {
      for (Entrant* entrant : newest_first(with_at_least(from, parameters))) {
        if (picked.size() >= wanted) return;
        const bool is_new = std::ranges::count(picked, entrant) == 0;
        const bool is_recent = entrant->facts.released >= rules_.since;
        if (is_new && is_recent && reaches(*entrant, rules_.least_speed)) picked.push_back(entrant);
      }
    }
  }

  bool is_made_for_it(const Entrant* entrant) const {
    return std::ranges::count(entrant->facts.uses, wants_.use) > 0;
  }

  /// Models that are made for another purpose get a role only where no other is usable.
  Entrants shown() {
    last_resorts_ = wants_.all;
    Entrants all;
    Entrants own;
    for (Entrant& entrant : entrants_) {
      all.push_back(&entrant);
      if (is_made_for_it(&entrant)) own.push_back(&entrant);
    }
    if (first_reaching(newest_first(own), paces().usable) == nullptr) own = all;
    Entrants listed = chosen(own);
    if (listed.empty()) return listed;
    fill_up(listed, own, kMostPicks);
    fill_up(listed, all, kFewestPicks);
    rules_.with_chat_models =
        !std::ranges::all_of(listed, [&](const Entrant* one) { return is_made_for_it(one); });
    for (Entrant* entrant : all) {
      const bool counts = wants_.all && (rules_.with_chat_models || is_made_for_it(entrant));
      if (counts && std::ranges::count(listed, entrant) == 0 && way_of(*entrant)) {
        listed.push_back(entrant);
      }
    }
    return listed;
  }

  ModelPick pick_of(const Entrant& entrant) const {
    const Contender& facts = entrant.facts;
    Way way = *entrant.way;
    if (std::ranges::count(entrant.roles, ModelPick::Role::Fastest) == 0) {
      way = with_most_bits(*entrant.wish, std::move(way), [&](const Way& larger) {
        return (!rules_.by_speed || pace_of(larger) >= paces().ample) &&
               missed_target(larger, wants_.use, wants_.targets).empty();
      });
    }
    ModelPick pick{facts.name, entrant.roles, facts.released, facts.parameters,
                   facts.active_parameters};
    const Weights& weights = way.sized.scenario->job.model->weights;
    pick.bits_per_weight = 8 * static_cast<double>(bytes_of(weights).count) /
                           static_cast<double>(std::max<Count>(1, parameters_of(weights)));
    pick.small_cache = way.small_cache;
    pick.longest_context = longest_context(way);
    if (facts.stored) pick.store = facts.stored->store;
    pick.answer = answer_for(way);
    // A GGUF's mix passes over experts that were trained in MXFP4.
    const bool kept = is_gguf_format(weights.format) && has_mxfp4_experts(weights);
    pick.weights = kept ? "MXFP4" : pick.answer.weights.value_or(WeightSummary{}).format;
    pick.needs_share =
        pick.answer.verdict.close && !way.last_resort && way.placement == Way::Placement::Whole;
    return pick;
  }

  /// The smallest model that was judged stands for all. Where the engines refused every built-in
  /// one, the fault is the question's.
  std::string why_none() const {
    const Entrant* refused = nullptr;
    for (const Entrant& entrant : std::views::reverse(entrants_)) {
      if (!entrant.tried) continue;
      if (!entrant.obstacle.is_refusal || entrant.facts.stored) {
        return say("not even {name} runs: {obstacle}", entrant.facts.name, entrant.obstacle.reason);
      }
      if (refused == nullptr || entrant.wish->copies.size() > refused->wish->copies.size()) {
        refused = &entrant;
      }
    }
    if (refused != nullptr) throw InputError(refused->obstacle.reason);
    if (entrants_.empty()) return say("no model for that purpose was found");
    if (!entrants_.back().wish) return say("every model's weights are larger than the memory");
    return say("no model that this memory could hold was trained for {positions}",
               counted(longest_in(load_).count, "token"));
  }

  const Subject& machine_;
  const Question& question_;
  const Wants& wants_;
  Load load_;
  Bytes room_;            ///< Of the cards and the host together.
  double bandwidth_ = 0;  ///< Of the cards together.
  bool last_resorts_ = false;
  PickRules rules_;
  std::vector<Entrant> entrants_;  ///< The largest first.
};

}  // namespace

bool contends(const Contender& contender, Use use) {
  const auto is_made_for = [&](Use one) { return std::ranges::count(contender.uses, one) > 0; };
  return is_made_for(use) || (use == Use::Code && is_made_for(Use::Chat));
}

Picks ranked(std::vector<Contender> contenders, const Subject& machine, const Question& question,
             const Wants& wants) {
  return Ranker(std::move(contenders), machine, question, wants).result();
}

}  // namespace kvgauge::picks
