#include "check/together.h"

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "check/edits.h"
#include "engines/flags.h"
#include "message/message.h"

namespace kvgauge::checking {
namespace {

/// Of the servers that are named beside one. All of them count.
constexpr std::size_t kMostNamedBeside = 8;
/// Ollama's own limit, for each card.
constexpr std::size_t kUsualLoadedModels = 3;

/// A server that runs, and what it holds.
struct Tenant {
  std::size_t member = 0;
  Held held;
  bool is_known = true;  ///< Otherwise it holds more than that.
};

/// What runs on a machine when another server starts.
struct Tenancy {
  Held held;
  std::map<std::string, std::vector<Tenant>> by_card;  ///< The first few on each.
  std::vector<std::size_t> unknown;                    ///< The first few whose memory is not known.

  void add(const Tenant& tenant) {
    held += tenant.held;
    if (!tenant.is_known && unknown.size() < kMostNamedBeside) unknown.push_back(tenant.member);
    for (const auto& card : tenant.held.cards) {
      std::vector<Tenant>& tenants = by_card[card.first];
      if (tenants.size() < kMostNamedBeside) tenants.push_back(tenant);
    }
  }

  /// In the order of the file.
  std::vector<Tenant> on(const std::vector<std::string>& cards) const {
    std::map<std::size_t, Tenant> met;
    for (const std::string& card : cards) {
      const auto tenants = by_card.find(card);
      if (tenants == by_card.end()) continue;
      for (const Tenant& tenant : tenants->second) met.emplace(tenant.member, tenant);
    }
    std::vector<Tenant> all;
    all.reserve(met.size());
    for (auto& entry : met) all.push_back(std::move(entry.second));
    return all;
  }
};

/// A verdict, and what was in use when it was given.
struct Judged {
  CheckedServer checked;
  Held others;
};

/// Null for a sheet that has no command.
const Engine* engine_of_placed(const Placed& placed) {
  const launch::Words& words = placed.question.command;
  return words.empty() ? nullptr : &engine_running(command_from(words));
}

Placed with_share(Placed placed, std::string_view flag, Count percent) {
  Command command = command_from(placed.question.command);
  set_flag_value(command, flag, fmt::format("{}", static_cast<double>(percent) / 100));
  placed.question.command = words_of(command);
  return placed;
}

/// Judges the members on the site of each that has one number, or on its last.
class Sharing {
 public:
  Sharing(std::span<const Member> members, std::size_t site) : members_(members), site_(site) {
    for (std::size_t i = 0; i < members.size(); ++i) {
      by_server_[members[i].server].push_back(i);
      alone_.push_back(judged_alone(i));
      worst_.push_back({alone_.back(), {}});
    }
  }

  std::vector<Judged> judge(std::span<const deployment::Together> groups) && {
    std::vector<bool> grouped(members_.size());
    for (const deployment::Together& group : groups) {
      for (const std::size_t server : group.servers) grouped[by_server_.at(server).front()] = true;
      judge_group(group);
    }
    for (const auto& [server, models] : by_server_) {
      if (!grouped[models.front()] && models.size() > 1) judge_group({{server}});
    }
    return std::move(worst_);
  }

 private:
  /// Null for a member that cannot be sized.
  const Placed* placed(std::size_t member) const {
    const std::vector<Placed>& sites = members_[member].sites;
    return sites.empty() ? nullptr : &sites[std::min(site_, sites.size() - 1)];
  }

  CheckedServer judged_alone(std::size_t member) const {
    if (const Placed* own = placed(member)) return judged(*own);
    const Member& unsized = members_[member];
    CheckedServer checked{.place = unsized.found->place, .trouble = unsized.trouble};
    leave_untold(checked, unsized.obstacle);
    return checked;
  }

  Tenant tenant_of(std::size_t member, const CheckedServer& checked) const {
    const Placed* own = placed(member);
    return {member, own == nullptr ? Held{} : held_by(*own, checked), !checked.verdict.cannot_tell};
  }

  std::string title_of_member(std::size_t member) const {
    const Member& one = members_[member];
    return one.name.empty() ? deployment::where(one.found->place) : printable(one.name);
  }

  /// Whether a server of unknown size may hold memory that this one needs.
  bool may_crowd(std::size_t unknown, const Placed& own) const {
    const std::optional<std::vector<std::string>>& sees = members_[unknown].sees;
    if (own.cards.empty()) return own.site.machine_ram.has_value();
    return !sees || std::ranges::any_of(own.cards, [&](const std::string& card) {
      return !card.empty() && std::ranges::count(*sees, card) > 0;
    });
  }

  CheckedServer judged_beside(std::size_t member, const Tenancy& tenancy) const {
    const Placed* own = placed(member);
    CheckedServer checked = alone_[member];
    if (own == nullptr || !checked.answer) return checked;
    const std::vector<Tenant> tenants = tenancy.on(own->cards);
    const bool shares_host = own->site.machine_ram && tenancy.held.host.bytes > Bytes{};
    if (!tenants.empty() || shares_host) checked = judged(*own, tenancy.held);
    std::vector<std::string> names;
    for (const Tenant& tenant : tenants) {
      checked.beside.push_back(tenant.member);
      names.push_back(title_of_member(tenant.member));
    }
    if (checked.verdict.fits == false && alone_[member].verdict.fits == true) {
      const std::string& reason = checked.verdict.reason;
      rule_out(
          checked,
          {checked.cause,
           names.empty() ? say("it fits alone, but not beside the other servers: {reason}", reason)
                         : say("it fits alone, but not beside {servers}: {reason}",
                               join(names, ", "), reason)},
          checked.verdict.close);
    }
    for (const std::size_t unknown : tenancy.unknown) {
      if (checked.verdict.fits != true || !may_crowd(unknown, *own)) continue;
      leave_untold(checked,
                   {checked.place, say("it runs beside {server}, whose memory is not known",
                                       title_of_member(unknown))});
    }
    return checked;
  }

  void keep_if_worse(std::size_t member, CheckedServer checked, const Held& others) {
    Judged& kept = worst_[member];
    const int before = severity_of(kept.checked.verdict);
    const int now = severity_of(checked.verdict);
    if (now > before || (now == before && others.on_cards() >= kept.others.on_cards())) {
      kept = {std::move(checked), others};
    }
  }

  /// The variable that limits its models, for a server that loads them when they are asked for.
  std::string_view loading_variable(std::size_t member) const {
    const Placed* own = placed(member);
    const Engine* engine = own == nullptr ? nullptr : engine_of_placed(*own);
    return engine == nullptr ? "" : engine->loaded_models_variable;
  }

  void judge_group(const deployment::Together& group) {
    std::vector<std::size_t> at_start;
    std::vector<std::size_t> on_demand;
    for (const std::size_t server : group.servers) {
      const std::vector<std::size_t>& models = by_server_.at(server);
      const bool waits = models.size() > 1 || !loading_variable(models.front()).empty();
      (waits ? on_demand : at_start).push_back(waits ? server : models.front());
    }
    Tenancy tenancy;
    if (group.at_most && *group.at_most < at_start.size()) {
      const auto keep = [&](std::size_t member, const Tenancy& beside) {
        keep_if_worse(member, judged_beside(member, beside), beside.held);
      };
      with_largest_others(at_start, *group.at_most, tenancy, keep);
    } else {
      for (const std::size_t member : at_start) start(member, tenancy);
    }
    for (const std::size_t server : on_demand) load_models(by_server_.at(server), tenancy);
  }

  void start(std::size_t member, Tenancy& tenancy) {
    CheckedServer checked = judged_beside(member, tenancy);
    const Tenant tenant = tenant_of(member, checked);
    if (severity_of(checked.verdict) > std::max(1, severity_of(alone_[member].verdict)) &&
        !checked.verdict.cannot_tell) {
      if (auto fix = smaller_share(member, tenancy)) checked.fixes.push_back(*std::move(fix));
    }
    keep_if_worse(member, std::move(checked), tenancy.held);
    tenancy.add(tenant);
  }

  /// Any `at_once` of the members may be loaded, so each meets the largest of the others. The
  /// largest of all are left in the tenancy.
  void with_largest_others(const std::vector<std::size_t>& members, std::size_t at_once,
                           Tenancy& tenancy,
                           const std::function<void(std::size_t, const Tenancy&)>& visit) const {
    std::vector<Tenant> largest;
    largest.reserve(members.size());
    for (const std::size_t member : members) {
      largest.push_back(tenant_of(member, judged_beside(member, tenancy)));
    }
    std::ranges::stable_sort(largest, std::greater(), [](const Tenant& tenant) {
      return std::tuple(!tenant.is_known, tenant.held.on_cards(), tenant.held.host.bytes);
    });
    largest.resize(std::min(largest.size(), at_once));
    for (const std::size_t member : members) {
      Tenancy beside = tenancy;
      std::size_t loaded = 1;
      for (const Tenant& tenant : largest) {
        if (tenant.member != member && loaded++ < at_once) beside.add(tenant);
      }
      visit(member, beside);
    }
    for (const Tenant& tenant : largest) tenancy.add(tenant);
  }

  /// Such a server unloads a model to make room, so its models fail together only where its limit
  /// says that they are meant to stay.
  void load_models(const std::vector<std::size_t>& models, Tenancy& tenancy) {
    const Placed* first = placed(models.front());
    const std::string_view variable = loading_variable(models.front());
    Count limit = 0;
    std::size_t at_once = kUsualLoadedModels;
    if (first != nullptr) {
      const auto value = variable_of(command_from(first->question.command), variable);
      limit = to_integer(value.value_or("")).value_or(0);
      at_once = limit > 0 ? limit : at_once * std::max<std::size_t>(1, first->cards.size());
    }
    const Tenancy before = tenancy;
    with_largest_others(models, at_once, tenancy, [&](std::size_t member, const Tenancy& beside) {
      CheckedServer checked = judged_beside(member, before);
      const CheckedServer with_rest = judged_beside(member, beside);
      const bool displaces =
          checked.verdict.fits == true && !with_rest.verdict.cannot_tell &&
          (with_rest.verdict.fits == false || !with_rest.verdict.spill.empty()) &&
          beside.held.host.bytes > before.held.host.bytes;
      if (displaces && limit > 1) {
        checked.beside = with_rest.beside;
        const std::string setting = fmt::format("{}={}", variable, limit);
        rule_out(checked, {place_named_in(setting, *members_[member].found),
                           say("it fits alone, but not with the other models that {setting} keeps "
                               "loaded, so they would evict one another",
                               setting)});
      } else if (displaces) {
        checked.warnings.push_back(
            {checked.place, say("it does not fit beside the server's other models, so they take "
                                "turns, and each is loaded again when it is asked for")});
      }
      keep_if_worse(member, std::move(checked), before.held);
    });
  }

  /// The largest share of an earlier server's pool with which this one fits too.
  std::optional<FileFix> smaller_share(std::size_t member, const Tenancy& tenancy) const {
    constexpr Count kStep = 5;
    const Placed& own = *placed(member);
    std::vector<Tenant> pools = tenancy.on(own.cards);
    std::erase_if(pools, [&](const Tenant& tenant) {
      const Engine* engine = engine_of_placed(*placed(tenant.member));
      return engine == nullptr || engine->share_flag.empty();
    });
    if (pools.empty()) return std::nullopt;
    const Tenant pool =
        std::ranges::max(pools, {}, [](const Tenant& tenant) { return tenant.held.on_cards(); });
    const Placed& theirs = *placed(pool.member);
    std::optional<FileFix> close;
    for (Count percent = 100 - 2 * kStep; percent > 0; percent -= kStep) {
      const Placed shrunk = with_share(theirs, engine_of_placed(theirs)->share_flag, percent);
      const CheckedServer other = judged(shrunk, worst_[pool.member].others);
      const Held held = held_by(shrunk, other);
      if (other.verdict.fits != true || held.on_cards() >= pool.held.on_cards()) continue;
      Held others = tenancy.held;
      (others -= pool.held) += held;
      std::optional<FileFix> fix = fitting_beside(own, others);
      if (!fix) continue;
      const std::vector<Edit> edits =
          edits_between(theirs.question.command, shrunk.question.command, *theirs.found);
      fix->edits.insert(fix->edits.begin(), edits.begin(), edits.end());
      fix->fix.summary = say("a smaller share for {server}", title_of_member(pool.member));
      fix->fix.price = say("a smaller pool for {server}", title_of_member(pool.member));
      fix->fix.close = fix->fix.close || other.verdict.close;
      if (!fix->fix.close) return fix;
      if (!close) close = std::move(fix);
    }
    return close;
  }

  /// The server as it is, or else with a share that is no more than the others leave.
  static std::optional<FileFix> fitting_beside(const Placed& own, const Held& others) {
    constexpr Count kKeptFree = 5;
    Placed changed = own;
    CheckedServer checked = judged(own, others);
    const Engine* engine = engine_of_placed(own);
    if (checked.verdict.fits != true && checked.answer && engine != nullptr &&
        !engine->share_flag.empty()) {
      Count left = 100;
      for (const Budget& device : checked.answer->devices) {
        if (!device.usable || device.total.bytes == Bytes{}) continue;
        left =
            std::min(left, 100 - ceil_div((device.in_use * 100).count, device.usable->bytes.count));
      }
      if (left <= kKeptFree) return std::nullopt;
      changed = with_share(own, engine->share_flag, left - kKeptFree);
      checked = judged(changed, others);
    }
    if (severity_of(checked.verdict) > 1) return std::nullopt;
    FileFix fix;
    fix.fix.close = checked.verdict.close;
    fix.edits = edits_between(own.question.command, changed.question.command, *own.found);
    return fix;
  }

  std::span<const Member> members_;
  std::size_t site_;
  std::map<std::size_t, std::vector<std::size_t>> by_server_;
  std::vector<CheckedServer> alone_;
  std::vector<Judged> worst_;
};

}  // namespace

std::vector<CheckedServer> judge_together(std::span<const Member> members,
                                          std::span<const deployment::Together> groups) {
  std::size_t sites = 1;
  for (const Member& member : members) sites = std::max(sites, member.sites.size());
  std::vector<Judged> worst;
  std::vector<std::size_t> worst_site(members.size());
  std::vector<std::vector<OnMachine>> machines(members.size());
  for (std::size_t site = 0; site < sites; ++site) {
    std::vector<Judged> here = Sharing(members, site).judge(groups);
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (members[i].sites.size() < 2 || site >= members[i].sites.size()) continue;
      const Site& on = members[i].sites[site].site;
      machines[i].push_back({on.written, on.gpu, here[i].checked.verdict});
      if (site > 0 &&
          severity_of(here[i].checked.verdict) > severity_of(worst[i].checked.verdict)) {
        worst[i] = std::move(here[i]);
        worst_site[i] = site;
      }
    }
    if (site == 0) worst = std::move(here);
  }
  std::vector<CheckedServer> servers;
  servers.reserve(members.size());
  for (std::size_t i = 0; i < members.size(); ++i) {
    CheckedServer& checked = servers.emplace_back(std::move(worst[i].checked));
    if (!members[i].sites.empty()) {
      const Placed& placed = members[i].sites[worst_site[i]];
      add_fixes(placed, worst[i].others, checked);
      checked.sized = std::make_shared<const Sized>(sized_beside(placed, worst[i].others));
    }
    checked.name = members[i].name;
    checked.machines = std::move(machines[i]);
  }
  return servers;
}

}  // namespace kvgauge::checking
