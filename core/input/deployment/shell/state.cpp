#include "input/deployment/shell/state.h"

#include <algorithm>
#include <cctype>
#include <iterator>
#include <utility>

#include "base/text.h"
#include "message/message.h"

namespace kvgauge::deployment::shell {
namespace {

constexpr std::size_t kMostRunningSets = 256;

bool same_value(const Value& one, const Value& other) { return marked(one) == marked(other); }

bool same_variable(const State::Held& one, const State::Held& other) {
  if (!one || !other || one == other) return one == other;
  return one->exported == other->exported && one->keys == other->keys &&
         one->callers_from == other->callers_from &&
         std::ranges::equal(one->items, other->items, same_value);
}

bool names_argument(std::string_view name) { return name == "#" || to_integer(name); }

/// The bytes with which all the texts begin, as far as the end of a word.
std::size_t shared_words_length(const std::vector<std::string>& texts) {
  std::size_t length = texts.front().size();
  for (const std::string& text : texts) {
    const auto differs = std::ranges::mismatch(text, texts.front()).in1;
    length = std::min(length, static_cast<std::size_t>(differs - text.begin()));
  }
  const auto ends_word = [&](const std::string& text) {
    return length == text.size() || text[length] == ' ';
  };
  while (length > 0 && !std::ranges::all_of(texts, ends_word)) --length;
  return length;
}

}  // namespace

Variable variable_with(Value value) { return {{std::move(value)}, {"0"}}; }

Variable array_with(Values items) {
  Variable array{.items = std::move(items), .is_array = true};
  for (std::size_t i = 0; i < array.items.size(); ++i) array.keys.push_back(std::to_string(i));
  return array;
}

bool is_variable_name(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name,
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

State::Held State::find(const std::string& name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? nullptr : found->second;
}

void State::set(const std::string& name, Variable variable) {
  for (const Value& item : variable.items) ledger_.spend(item);
  ledger_.spend(variable.assumed.size());
  put(name, std::make_shared<const Variable>(std::move(variable)));
}

void State::put(const std::string& name, Held held) {
  ledger_.spend(name.size());
  trail_.emplace_back(name, std::exchange(variables_[name], std::move(held)));
}

State::Fork State::fork(Origin origin) const {
  for (const auto& servers : running) ledger_.spend(servers.size());
  return {origin, trail_.size(), running};
}

State::Variables State::changes_since(const Fork& fork) const {
  Variables changes;
  for (std::size_t i = fork.mark; i < trail_.size(); ++i) {
    const std::string& name = trail_[i].first;
    ledger_.spend(name.size() + sizeof(Held));
    changes.try_emplace(name, find(name));
  }
  return changes;
}

void State::keep(Fork& fork) {
  if (has_left) return;
  for (const auto& servers : running) ledger_.spend(servers.size());
  fork.ways.push_back({changes_since(fork), running, status});
}

void State::rewind(const Fork& fork) {
  for (; trail_.size() > fork.mark; trail_.pop_back()) {
    variables_[trail_.back().first] = std::move(trail_.back().second);
  }
  running = fork.running;
  has_left = false;
}

void State::join(Fork& fork) {
  // With one way, nothing needs to be taken back and done again.
  if (!fork.ways.empty()) merge(fork, false);
}

bool State::widen(Fork& fork) { return merge(fork, true); }

bool State::merge(Fork& fork, bool whole) {
  keep(fork);
  rewind(fork);
  running.clear();
  status = fork.ways.front().status;
  std::set<std::string> names;
  for (const Fork::Way& way : fork.ways) {
    running.insert(way.running.begin(), way.running.end());
    if (way.status.holds != status.holds) status.holds = std::nullopt;
    for (const auto& change : way.changes) names.insert(change.first);
  }
  if (fork.ways.size() > 1) status = {status.holds};
  if (running.size() > kMostRunningSets) {
    refuse("{place}: the script's conditions leave more than {most} sets of servers running",
           where(ledger_.place_of(fork.origin)), kMostRunningSets);
  }

  bool changed = false;
  for (const std::string& name : names) {
    const Held before = find(name);
    std::vector<Held> held;
    for (const Fork::Way& way : fork.ways) {
      const auto change = way.changes.find(name);
      held.push_back(change == way.changes.end() ? before : change->second);
      ledger_.spend(sizeof(Held));
      if (!held.back()) continue;
      for (const Value& item : held.back()->items) ledger_.spend(item);
    }
    if (std::ranges::all_of(held, [&](const Held& one) { return same_variable(one, held[0]); })) {
      put(name, held.back());
    } else if (std::optional<Held> usual = presumed(fork, name, held)) {
      put(name, std::move(*usual));
    } else {
      set(name, merged(name, held, fork.origin, whole));
    }
    changed = changed || !same_variable(before, find(name));
  }
  return changed;
}

/// `if [ -z "$N" ]; then N=4; fi` is a default, as `${N:-4}` is. So is whatever a script does when
/// it is given no arguments.
std::optional<State::Held> State::presumed(const Fork& fork, const std::string& variable,
                                           const std::vector<Held>& held) {
  if (!fork.presumption || !fork.presumed_way || held.size() != 2 || *fork.presumed_way > 1) {
    return std::nullopt;
  }
  const std::string& name = fork.presumption->name;
  const Held& usual = held[*fork.presumed_way];
  const Held& other = held[1 - *fork.presumed_way];
  if (!usual) return names_argument(name) ? std::optional(usual) : std::nullopt;
  const Gap* given =
      other && other->items.size() == 1 ? ledger_.only_gap(other->items[0]) : nullptr;
  const bool is_default = other ? given != nullptr && given->name == name : variable == name;
  if (!is_default && !names_argument(name)) return std::nullopt;
  Variable taken = *usual;
  taken.assumed.insert(ledger_.left_out(fork.presumption->origin, name));
  return std::make_shared<const Variable>(std::move(taken));
}

/// What all the values begin with is kept, so that a command that is built up can still be told.
Variable State::merged(const std::string& name, const std::vector<Held>& held, Origin origin,
                       bool whole) {
  Gap gap{name, origin, say("It is set under a condition that cannot be decided from the file.")};
  if (whole) gap.why = say("It is set in a loop whose rounds cannot be counted from the file.");
  Variable joined;
  for (const Held& one : held) {
    if (!one) continue;
    joined.is_array = joined.is_array || one->is_array;
    joined.has_named_keys = joined.has_named_keys || one->has_named_keys;
    joined.exported = joined.exported || one->exported;
    joined.assumed.insert(one->assumed.begin(), one->assumed.end());
  }
  const bool all_set = std::ranges::all_of(
      held, [&](const Held& one) { return one && (joined.is_array || !one->items.empty()); });
  Value start;
  if (!whole && all_set && joined.is_array) {
    auto shared = std::ssize(held[0]->items);
    for (const Held& one : held) {
      const auto differs = std::ranges::mismatch(one->items, held[0]->items, same_value).in1;
      shared = std::min(shared, differs - one->items.begin());
    }
    joined.items.assign(held[0]->items.begin(), held[0]->items.begin() + shared);
    joined.keys.assign(held[0]->keys.begin(), held[0]->keys.begin() + shared);
    for (const Held& one : held) {
      gap.choices.emplace_back(one->items.begin() + shared, one->items.end());
    }
  } else if (!whole && all_set) {
    std::vector<std::string> texts;
    texts.reserve(held.size());
    for (const Held& one : held) texts.push_back(marked(one->items[0]));
    const std::size_t shared = shared_words_length(texts);
    start = slice(held[0]->items[0], 0, shared);
    if (shared > 0) start.push_back({" ", origin});
    for (const Held& one : held) gap.choices.push_back(words_in(slice(one->items[0], shared)));
  } else if (!whole) {
    // A variable that the script has not set is the caller's, or else empty.
    for (const Held& one : held) {
      gap.choices.push_back(!one || one->items.empty() ? Values{}
                            : one->is_array            ? one->items
                                                       : words_in(one->items[0]));
    }
  }
  append(start, ledger_.add(std::move(gap)));
  joined.keys.push_back(std::to_string(joined.items.size()));
  joined.items.push_back(std::move(start));
  joined.is_vague = joined.is_array;
  return joined;
}

}  // namespace kvgauge::deployment::shell
