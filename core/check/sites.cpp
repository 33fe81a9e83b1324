#include "check/sites.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "input/launch/cards.h"
#include "message/message.h"
#include "model/card_name.h"
#include "plan/card_list.h"

namespace kvgauge::checking {
namespace {

using deployment::Resources;

/// What the command would see of a machine that had every card that it names.
launch::VisibleCards cards_named_by(const Command& command) {
  return launch::visible_cards(command, kMostCards);
}

/// On each node. Nothing where the server takes all that its machine has.
std::optional<Count> cards_wanted(const Resources& asked, const std::optional<Command>& command) {
  if (asked.cards || !command) return asked.cards;
  const Count named = std::ssize(cards_named_by(*command).indexes);
  return named < kMostCards ? std::optional(named) : std::nullopt;
}

/// How many cards a machine must have for the numbers by which the command names its own.
Count cards_numbered_by(const std::optional<Command>& command) {
  if (!command) return 0;
  const std::vector<std::size_t> named = cards_named_by(*command).indexes;
  if (named.empty() || std::ssize(named) >= kMostCards) return 0;
  return static_cast<Count>(std::ranges::max(named)) + 1;
}

std::string counted_cards(const std::string& card, Count count) {
  return count == 1 ? card : fmt::format("{}:{}", card, count);
}

Place place_or(const Place& place, const Place& otherwise) {
  return place == Place{} ? otherwise : place;
}

class SiteMaker {
 public:
  SiteMaker(const deployment::FoundServer& found, const std::optional<Command>& command,
            const Question& question)
      : asked_(found.resources),
        question_(question),
        wanted_(cards_wanted(found.resources, command)),
        numbered_(cards_numbered_by(command)),
        cards_place_(place_or(found.resources.cards_place, found.place)) {}

  Site given() const {
    Site site = with_memory({.gpu = question_.gpu}, std::nullopt);
    if (asked_.cards == 0) {
      site.warning = {cards_place_,
                      say("the file gives this server no card; it is sized on {cards} "
                          "all the same, as if the runtime gave every container one",
                          printable(question_.gpu))};
    }
    if (contains(question_.gpu, ",") || lower(question_.gpu) == "auto") return site;
    const CountedName entry = counted_name(question_.gpu);
    const std::optional<Count> has = to_integer(entry.count.value_or(""));
    if (entry.count && (!has || !asked_.cards || *has < 1)) return site;
    if (wanted_ == 0) return site;
    if (has && has < wanted_) {
      site.shortage = too_few(*has);
    } else {
      if (has && *has < numbered_) {
        site.warning = {cards_place_,
                        say("it names card {index}, which a machine with {cards} does not have; "
                            "cards are numbered from 0",
                            numbered_ - 1, counted(*has, "card"))};
      }
      site.is_count_open = !wanted_;
      site.gpu = counted_cards(entry.name, product({wanted_.value_or(1), asked_.nodes}));
    }
    return site;
  }

  Site on(const deployment::Machine& machine) const {
    Site site{.written = machine.written, .place = machine.place};
    const bool has_cards = machine.card != "cpu";
    if (wanted_ == 0 || !has_cards) {
      if (wanted_ > 0) site.shortage = too_few(0);
      return without_cards(std::move(site), machine.ram);
    }
    if (machine.card.empty()) {
      site.obstacle = {machine.place, say("the cards of {machine} are not known; name them with "
                                          "--gpu, or in the annotation kvgauge/gpu",
                                          printable(machine.written))};
      return site;
    }
    site.most_cards = machine.cards;
    site.is_count_open = !wanted_ && !machine.cards;
    Count each = wanted_.value_or(machine.cards.value_or(1));
    if (machine.cards && *machine.cards < each) {
      each = *machine.cards;
      site.shortage = too_few(each);
    }
    site.gpu = counted_cards(machine.card, product({each, asked_.nodes}));
    return with_memory(std::move(site), machine.ram);
  }

  Site unnamed() const {
    if (wanted_ == 0 || (!wanted_ && question_.ram)) return without_cards({}, std::nullopt);
    Site site;
    site.obstacle = {cards_place_,
                     wanted_ ? say("the file does not say which kind of card this is; name it with "
                                   "--gpu, or in the annotation or label kvgauge/gpu")
                             : say("the file names no card; add --gpu, or --ram for a server that "
                                   "runs on the CPU")};
    return site;
  }

 private:
  Remark too_few(Count has) const {
    return {cards_place_, say("it asks for {cards}, and the machine has {number}",
                              counted(wanted_.value_or(0), "card"), has)};
  }

  Site with_memory(Site site, std::optional<Bytes> machine_ram) const {
    if (question_.ram) machine_ram = question_.ram;
    if (machine_ram) site.machine_ram = *machine_ram * asked_.nodes;
    if (asked_.memory_limit) site.memory_limit = *asked_.memory_limit * asked_.nodes;
    return site;
  }

  Site without_cards(Site site, std::optional<Bytes> machine_ram) const {
    site = with_memory(std::move(site), machine_ram);
    if (!site.ram()) {
      site.obstacle = {cards_place_, say("the file gives this server no card and no memory limit; "
                                         "add --ram if it runs on the CPU, or else --gpu")};
    }
    return site;
  }

  const Resources& asked_;
  const Question& question_;
  std::optional<Count> wanted_;
  Count numbered_;
  Place cards_place_;
};

}  // namespace

std::optional<Bytes> Site::ram(Bytes others) const {
  if (!machine_ram) return memory_limit;
  const Bytes left = std::max(*machine_ram - others, Bytes{1});
  return std::min(left, memory_limit.value_or(left));
}

std::vector<Site> sites_for(const deployment::FoundServer& found,
                            const std::optional<Command>& command, const Question& question) {
  const SiteMaker maker(found, command, question);
  if (!question.gpu.empty()) return {maker.given()};
  std::vector<Site> sites;
  sites.reserve(found.resources.machines.size());
  for (const deployment::Machine& machine : found.resources.machines) {
    sites.push_back(maker.on(machine));
  }
  if (sites.empty()) return {maker.unnamed()};
  // A scheduler passes over a machine that lacks the cards.
  const auto is_short = [](const Site& site) { return site.shortage.has_value(); };
  if (!std::ranges::all_of(sites, is_short)) std::erase_if(sites, is_short);
  return sites;
}

std::vector<std::string> card_names_for(const Command& command, std::size_t cards) {
  static const RE2 kUuid(R"(((?:GPU|MIG)-[\w/-]+))");
  const launch::VisibleCards named = cards_named_by(command);
  std::vector<std::string> uuids;
  re2::StringPiece rest(named.limit);
  for (std::string uuid; RE2::FindAndConsume(&rest, kUuid, &uuid);) uuids.push_back(uuid);

  std::vector<std::string> names(cards);
  const std::vector<std::size_t> seen = launch::visible_cards(command, cards).indexes;
  for (std::size_t i = 0; i < std::min(seen.size(), named.indexes.size()); ++i) {
    names[seen[i]] =
        uuids.size() == named.indexes.size() ? uuids[i] : std::to_string(named.indexes[i]);
  }
  return names;
}

}  // namespace kvgauge::checking
