#include "deploy/card_plans.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "base/embedded.h"
#include "base/text.h"
#include "deploy/offer_ranking.h"
#include "deploy/planner.h"
#include "deploy/targets.h"
#include "message/message.h"
#include "plan/card_kinds.h"

namespace kvgauge::deploy {
namespace {

constexpr std::size_t kShortList = 10;
/// Tokens a second, about as fast as people read.
constexpr double kReadingSpeed = 10;

/// Nobody builds a cluster of desktops, unless they name the card themselves.
Supply suggested_supply(const Engine& engine, const Card& card) {
  constexpr Count kMostMachines = 4;
  Supply supply = supply_of(engine, card);
  if (card.card_class != Card::Class::DataCentre) {
    supply.most_cards = std::min(supply.most_cards, kMostMachines * supply.node);
  }
  return supply;
}

/// Those that may lead to a plan.
std::vector<PlanSearch> searches_on(const Demand& demand, const std::vector<Card>& cards) {
  std::vector<std::optional<PlanSearch>> all(cards.size());
  for_each_search(cards.size(), [&](std::size_t i) {
    all[i].emplace(demand, suggested_supply(demand.engine(), cards[i]));
  });
  std::vector<PlanSearch> searches;
  for (std::optional<PlanSearch>& search : all) {
    if (search->likely_cards() > 0) searches.push_back(*std::move(search));
  }
  return searches;
}

void add_best(std::span<const PlanSearch> searches, std::vector<Plan>& plans) {
  std::vector<std::optional<Plan>> found(searches.size());
  for_each_search(searches.size(), [&](std::size_t i) { found[i] = searches[i].best().found; });
  for (std::optional<Plan>& plan : found) {
    if (plan) plans.push_back(*std::move(plan));
  }
}

std::vector<Card> usual_of(std::vector<Card> cards, const KnownCards& known) {
  const std::vector<std::string> ids = split(embedded_file("usual_cards.txt"), '\n');
  std::erase_if(cards, [&](const Card& card) {
    return std::ranges::count(ids, card.id) == 0 && !known.is_own(card.id);
  });
  return cards;
}

bool is_slow(const PlanSearch& search) {
  return search.likely_decode() > 0 && search.likely_decode() < kReadingSpeed;
}

/// With no prices, memory stands in for the cost. Many cards are more trouble than few, and a
/// plan that is too slow to read along with is worth less.
double burden_of(const PlanSearch& search) {
  const auto cards = static_cast<double>(search.likely_cards());
  const double slowness = is_slow(search) ? kReadingSpeed / search.likely_decode() : 1;
  return static_cast<double>(search.card().usable.bytes.count) * cards * std::sqrt(cards) *
         slowness * slowness;
}

/// The least burden first, after the user's own cards and the best of each sort of machine. Those
/// that are far behind are dropped.
void rank_for_short_list(std::vector<PlanSearch>& searches, const KnownCards& known) {
  if (searches.empty()) return;
  std::ranges::stable_sort(searches, {}, burden_of);
  constexpr double kFarBehind = 12;
  const double most = kFarBehind * burden_of(searches.front());
  std::erase_if(searches, [&](const PlanSearch& search) {
    return burden_of(search) > most && !known.is_own(search.card().id);
  });
  std::set<std::pair<Card::Class, Card::MemoryKind>> sorts;
  std::set<std::string> leaders;
  for (const PlanSearch& search : searches) {
    const Card& card = search.card();
    const bool leads = !is_slow(search) && sorts.emplace(card.card_class, card.memory_kind).second;
    if (leads || known.is_own(card.id)) leaders.insert(card.id);
  }
  std::ranges::stable_sort(
      searches, {}, [&](const PlanSearch& search) { return !leaders.contains(search.card().id); });
}

void plan_on_known_cards(const Demand& demand, const KnownCards& known, bool all, Plans& plans) {
  const std::vector<Card> cards = cards_for(demand.engine(), known);
  std::vector<Plan>& found = plans.fewest_cards;
  if (all) return add_best(searches_on(demand, cards), found);
  plans.short_list = true;
  for (const bool only_usual : {true, false}) {
    std::vector<PlanSearch> searches =
        searches_on(demand, only_usual ? usual_of(cards, known) : cards);
    rank_for_short_list(searches, known);
    for (std::span<const PlanSearch> rest = searches; !rest.empty() && found.size() < kShortList;) {
      const std::size_t wanted = std::min(rest.size(), kShortList - found.size());
      add_best(rest.first(wanted), found);
      rest = rest.subspan(wanted);
    }
    if (!found.empty()) return;
  }
}

}  // namespace

std::string find_plans(const Demand& demand, const Subject& subject, std::span<const Offer> offers,
                       const PlanOptions& options, Plans& plans) {
  if (!offers.empty()) {
    plans.offers = ranked_offers(demand, offers, subject.known_cards, Servers::Any);
    plans.price_unit = price_unit(offers.front());
    return plans.offers.front().plan ? ""
                                     : say("no offer serves it, however many machines were tried");
  }
  std::string obstacle;
  for (const auto& kind : tally(subject.hardware.cards)) {
    Trial<Plan> best = PlanSearch(demand, supply_of(demand.engine(), kind.first)).best(kind.second);
    if (best.found) plans.fewest_cards.push_back(*std::move(best.found));
    obstacle = std::move(best.obstacle);
  }
  if (subject.hardware.cards.empty()) {
    plan_on_known_cards(demand, subject.known_cards, options.all, plans);
    obstacle = options.targets.any()
                   ? say("no known card meets the targets, however many cards were tried")
                   : say("no known card serves it, however many cards were tried");
  }
  std::ranges::stable_sort(plans.fewest_cards, {}, [&](const Plan& plan) {
    return std::tuple(plan.count, is_near_target(options.targets, plan),
                      plan.answer.devices.front().usable->bytes);
  });
  return plans.fewest_cards.empty() ? obstacle : "";
}

bool own_cards_suffice(const Subject& subject, const Plans& plans) {
  const std::vector<Card>& cards = subject.hardware.cards;
  return tally(cards).size() == 1 && !plans.fewest_cards.empty() &&
         plans.fewest_cards.front().count <= std::ssize(cards);
}

}  // namespace kvgauge::deploy
