// From internal/router and internal/matrix of https://github.com/mostlygeek/llama-swap.

#include "input/deployment/llama_swap_sets.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "base/text.h"
#include "message/message.h"

namespace kvgauge::deployment {
namespace {

/// Any one of these sets of models may be loaded.
using SwapChoices = std::vector<std::vector<std::size_t>>;

class SwapSetReader {
 public:
  SwapSetReader(const Yaml& config, ExpansionBudget& budget, std::vector<Remark>& remarks)
      : config_(config), budget_(budget), remarks_(remarks) {
    for (const Yaml::Member& model : config["models"].members()) {
      models_.emplace(model.key, models_.size());
    }
  }

  std::vector<SwapSet> sets() && {
    const Yaml& router = config_["routing"]["router"];
    const Yaml& holder = router.is_map() ? router["settings"] : config_;
    if (router.is_map() ? router["use"].text() == "matrix" : holder["matrix"].is_map()) {
      add_matrix(map_under(holder, "matrix"));
    } else {
      add_groups(map_under(holder, "groups"));
    }
    return std::move(sets_);
  }

 private:
  std::size_t model_named(const std::string& name, const Yaml& place) const {
    const auto model = models_.find(name);
    if (model == models_.end()) {
      refuse("{place}: no model is named {name}", where(place_of(place)), printable(name));
    }
    return model->second;
  }

  static void check_count(std::size_t count, const Yaml& place) {
    if (count <= kMostSwapSets) return;
    refuse("{place}: the models may run together in more ways than the limit of {most}",
           where(place_of(place)), grouped(kMostSwapSets));
  }

  /// Each set of the first beside each of the second.
  SwapChoices both(const SwapChoices& first, const SwapChoices& second, const Yaml& place) {
    check_count(first.size() * second.size(), place);
    SwapChoices choices;
    for (const std::vector<std::size_t>& a : first) {
      const std::set<std::size_t> taken(a.begin(), a.end());
      for (const std::vector<std::size_t>& b : second) {
        budget_.spend(sizeof(std::size_t) * (a.size() + b.size()), place_of(place));
        std::vector<std::size_t>& set = choices.emplace_back(a);
        for (const std::size_t model : b) {
          if (!taken.contains(model)) set.push_back(model);
        }
      }
    }
    return choices;
  }

  void add(SwapChoices choices, const Yaml& place) {
    for (std::vector<std::size_t>& models : choices) {
      sets_.push_back({std::move(models), place_of(place)});
    }
    check_count(sets_.size(), place);
  }

  /// A model of an exclusive group stops the other groups, unless they are persistent. No other
  /// stops anything outside its group, so it may be loaded beside an exclusive one.
  void add_groups(const Yaml& groups) {
    if (groups.members().empty()) return;
    SwapChoices persistent = {{}};
    SwapChoices exclusive;
    SwapChoices others = {{}};
    std::vector<bool> is_grouped(models_.size());
    for (const Yaml::Member& entry : groups.members()) {
      const Yaml& group = entry.value;
      SwapChoices own;
      for (const Yaml& member : list_under(group, "members").items()) {
        if (!models_.contains(member.text())) {
          budget_.spend(sizeof(Remark), place_of(member));
          remarks_.push_back({place_of(member), say("No model is named {name}, and llama-swap does "
                                                    "not start with such a member in a group.",
                                                    printable(member.text()))});
          continue;
        }
        if (own.empty() || group["swap"].boolean() != false) own.emplace_back();
        own.back().push_back(model_named(member.text(), member));
        is_grouped[own.back().back()] = true;
      }
      if (own.empty()) continue;
      if (group["persistent"].boolean() == true) {
        persistent = both(persistent, own, group);
      } else if (group["exclusive"].boolean() == false) {
        others = both(others, own, group);
      } else {
        exclusive.insert(exclusive.end(), own.begin(), own.end());
      }
    }
    for (std::size_t model = 0; model < is_grouped.size(); ++model) {
      if (!is_grouped[model]) exclusive.push_back({model});
    }
    if (exclusive.empty()) exclusive.emplace_back();
    add(both(both(persistent, exclusive, groups), others, groups), groups);
  }

  void add_matrix(const Yaml& matrix) {
    matrix_ = matrix;
    for (const Yaml::Member& set : map_under(matrix, "sets").members()) {
      add(whole_expression(set.value, 0), set.value);
    }
  }

  [[noreturn]] static void refuse_expression(const Yaml& set) {
    refuse("{place}: a set is made of models and +SETs, joined by & and |, with brackets",
           where(place_of(set)));
  }

  static bool take(std::string_view& rest, char sign) {
    while (!rest.empty() && contains(" \t\n", rest.substr(0, 1))) rest.remove_prefix(1);
    if (!rest.starts_with(sign)) return false;
    rest.remove_prefix(1);
    return true;
  }

  SwapChoices whole_expression(const Yaml& set, int depth) {
    budget_.spend(set.text().size(), place_of(set));
    std::string_view rest = set.text();
    SwapChoices choices = alternatives(rest, set, depth);
    if (!trim(rest).empty()) refuse_expression(set);
    return choices;
  }

  /// `a & b | c`, in which & binds first.
  SwapChoices alternatives(std::string_view& rest, const Yaml& set, int depth) {
    if (depth > kDeepestNesting) {
      refuse("{place}: sets nest over {most} deep, or in a circle", where(place_of(set)),
             kDeepestNesting);
    }
    SwapChoices choices;
    do {
      SwapChoices all = operand(rest, set, depth);
      while (take(rest, '&')) all = both(all, operand(rest, set, depth), set);
      choices.insert(choices.end(), all.begin(), all.end());
      check_count(choices.size(), set);
    } while (take(rest, '|'));
    return choices;
  }

  SwapChoices operand(std::string_view& rest, const Yaml& set, int depth) {
    if (take(rest, '(')) {
      SwapChoices inner = alternatives(rest, set, depth + 1);
      if (!take(rest, ')')) refuse_expression(set);
      return inner;
    }
    const bool is_set = take(rest, '+');
    const std::string name(rest.substr(0, rest.find_first_of(" \t\n&|()+")));
    rest.remove_prefix(name.size());
    if (name.empty() || (is_set && !matrix_["sets"][name].is_scalar())) refuse_expression(set);
    if (is_set) return whole_expression(matrix_["sets"][name], depth + 1);
    const Yaml& variable = matrix_["vars"][name];
    return {{model_named(variable.is_scalar() ? variable.text() : name, set)}};
  }

  const Yaml& config_;
  ExpansionBudget& budget_;
  std::vector<Remark>& remarks_;
  Yaml matrix_;
  std::map<std::string, std::size_t> models_;
  std::vector<SwapSet> sets_;
};

}  // namespace

std::vector<SwapSet> swap_sets(const Yaml& config, ExpansionBudget& budget,
                               std::vector<Remark>& remarks) {
  return SwapSetReader(config, budget, remarks).sets();
}

}  // namespace kvgauge::deployment
