#include "engines/flags.h"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "base/text.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge {
namespace {

struct Spelling {
  const Flag* flag = nullptr;
  std::string_view name;
  bool negated = false;
};

template <typename Visitor>
void for_each_spelling(std::span<const Flag> flags, Visitor visit) {
  for (const Flag& flag : flags) {
    for (std::string_view rest = flag.names; !rest.empty();) {
      const std::string_view name = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(rest.size(), name.size() + 1));
      const bool negated = name.starts_with('!');
      visit(Spelling{&flag, name.substr(negated ? 1 : 0), negated});
    }
  }
}

std::string_view first_name(const Flag& flag) { return flag.names.substr(0, flag.names.find(' ')); }

/// Null where no row begins with this spelling.
const Flag* row_led_by(std::span<const Flag> flags, std::string_view name) {
  const auto found = std::ranges::find_if(flags, [&](const Flag& flag) {
    const std::string_view names = flag.names;
    const bool ends_there =
        names.size() == name.size() || (names.size() > name.size() && names[name.size()] == ' ');
    return ends_there && names.starts_with(name);
  });
  return found == flags.end() ? nullptr : &*found;
}

Spelling look_up(const Grammar& grammar, std::string typed) {
  const bool is_long = typed.starts_with("--");
  if (is_long) std::ranges::replace(typed, '_', '-');
  // A search reads thousands of commands, and those that kvgauge writes use the first spellings.
  if (const Flag* flag = row_led_by(grammar.flags, typed)) return {flag, first_name(*flag)};
  Spelling whole;
  std::vector<Spelling> longer;
  const auto compare = [&](const Spelling& spelling) {
    if (spelling.name == typed) whole = spelling;
    if (grammar.abbreviations && is_long && spelling.name.starts_with(typed)) {
      longer.push_back(spelling);
    }
  };
  // A search that starts with a dash would stop at every name of a long row.
  const std::string stem = typed.substr(std::min(typed.find_first_not_of('-'), typed.size()));
  for (const Flag& flag : grammar.flags) {
    if (contains(flag.names, stem)) for_each_spelling({&flag, 1}, compare);
  }
  return whole.flag == nullptr && longer.size() == 1 ? longer.front() : whole;
}

bool looks_like_flag(std::string_view word) {
  return word.size() > 1 && word.front() == '-' && !to_real(word);
}

}  // namespace

const Flag* row_for(const Grammar& grammar, const std::string& typed) {
  return look_up(grammar, typed).flag;
}

void set_flag_value(Command& command, std::string_view names,
                    const std::optional<std::string>& value) {
  const std::vector<std::string> spellings = split(names, ' ');
  std::vector<std::string>& words = command.words;
  for (auto word = words.begin(); word != words.end();) {
    std::string typed = word->substr(0, word->find('='));
    const bool has_next = typed.size() == word->size() && word + 1 != words.end();
    std::ranges::replace(typed, '_', '-');
    const bool matches = std::ranges::count(spellings, typed) > 0;
    word = matches ? words.erase(word, word + (has_next ? 2 : 1)) : word + 1;
  }
  if (value) words.insert(words.end(), {spellings.front(), *value});
}

std::optional<std::string> flag_value(const Command& command, std::string_view names) {
  std::optional<std::string> value;
  for (auto word = command.words.begin(); word != command.words.end(); ++word) {
    const std::size_t equals = word->find('=');
    if (!has_word(names, std::string_view(*word).substr(0, equals))) continue;
    if (equals != std::string::npos) {
      value = word->substr(equals + 1);
    } else if (word + 1 != command.words.end()) {
      value = word[1];
    }
  }
  return value;
}

Flags::Flags(Command command, const Grammar& grammar)
    : command_(std::move(command)), grammar_(grammar) {
  read();
}

void Flags::read() {
  occurrences_.clear();
  positionals_.clear();
  for (const Flag& flag : grammar_.flags) {
    if (command_.environment.empty()) break;
    if (flag.variable.empty()) continue;
    if (const auto value = variable_of(command_, flag.variable)) {
      occurrences_.push_back({&flag, std::string(flag.variable), false, {*value}});
    }
  }
  for (std::size_t i = grammar_.program_words; i < command_.words.size();) {
    if (looks_like_flag(command_.words[i])) {
      i = read_flag(i);
    } else {
      if (positionals_.empty()) first_positional_ = i;
      positionals_.push_back(command_.words[i++]);
    }
  }
}

std::size_t Flags::read_flag(std::size_t first_word) {
  const std::vector<std::string>& words = command_.words;
  const std::size_t equals = words[first_word].find('=');
  Occurrence found{.spelling = words[first_word].substr(0, equals), .first_word = first_word};
  const Spelling spelling = look_up(grammar_, found.spelling);
  found.flag = spelling.flag;
  found.negated = spelling.negated;
  found.name = spelling.name;
  found.joined = equals != std::string::npos;
  if (found.joined) found.values.push_back(words[first_word].substr(equals + 1));

  using enum Flag::Takes;
  const Flag::Takes takes = found.flag != nullptr ? found.flag->takes : OptionalValue;
  const std::size_t least = takes == TwoValues ? 2 : (takes == Value ? 1 : 0);
  const std::size_t most = takes == Values ? words.size() : (takes == OptionalValue ? 1 : least);
  std::size_t next = first_word + 1;
  while (next < words.size() && found.values.size() < most &&
         (found.values.size() < least || !looks_like_flag(words[next]))) {
    found.values.push_back(words[next++]);
  }
  if (found.values.size() < least) {
    refuse("{program} {flag}: the value is missing", program_of(command_), found.spelling);
  }
  found.words = next - first_word;
  occurrences_.push_back(std::move(found));
  return next;
}

const Flag& Flags::row(std::string_view name) const {
  const Flag* found = row_led_by(grammar_.flags, name);
  if (found == nullptr) throw std::logic_error(fmt::format("no flag {}", name));
  return *found;
}

const Flags::Occurrence* Flags::last(std::string_view name) const {
  const Flag* flag = &row(name);
  for (const Occurrence& found : std::views::reverse(occurrences_)) {
    if (found.flag == flag) return &found;
  }
  return nullptr;
}

bool Flags::has(std::string_view name) const { return last(name) != nullptr; }

std::optional<std::string> Flags::text(std::string_view name) const {
  const Occurrence* found = last(name);
  if (found == nullptr || found->values.empty()) return std::nullopt;
  return found->values.front();
}

std::optional<Count> Flags::integer(std::string_view name) const {
  const std::optional<std::string> value = text(name);
  if (!value) return std::nullopt;
  if (const auto number = to_integer(*value)) return number;
  refuse("{program} {flag}: \"{value}\" is not a whole number", program_of(command_),
         last(name)->spelling, *value);
}

std::optional<double> Flags::real(std::string_view name) const {
  const std::optional<std::string> value = text(name);
  if (!value) return std::nullopt;
  if (const auto number = to_real(*value)) return number;
  refuse("{program} {flag}: \"{value}\" is not a number", program_of(command_),
         last(name)->spelling, *value);
}

std::optional<bool> Flags::toggle(std::string_view name) const {
  const Occurrence* found = last(name);
  if (found == nullptr) return std::nullopt;
  if (found->values.empty()) return !found->negated;
  const std::string value = lower(found->values.front());
  if (value == "1" || value == "true" || value == "on" || value == "enabled") {
    return !found->negated;
  }
  if (value == "0" || value == "false" || value == "off" || value == "disabled") {
    return found->negated;
  }
  refuse("{program} {flag}: \"{value}\" is neither on nor off", program_of(command_),
         found->spelling, value);
}

std::vector<std::string> Flags::all(std::string_view name) const {
  const Flag* flag = &row(name);
  std::vector<std::string> values;
  for (const Occurrence& found : occurrences_) {
    if (found.flag == flag) values.insert(values.end(), found.values.begin(), found.values.end());
  }
  return values;
}

std::map<std::string, std::vector<std::string>> Flags::by_name() const {
  std::map<std::string, std::vector<std::string>> flags;
  for (const Occurrence& found : occurrences_) {
    const bool modelled = found.flag != nullptr && found.flag->effect == Flag::Effect::Modelled;
    std::string name = modelled ? std::string(first_name(*found.flag)) : found.spelling;
    if (name.starts_with("--")) std::ranges::replace(name, '_', '-');
    std::vector<std::string>& values = flags[name];
    if (modelled && found.negated) values.emplace_back("off");
    values.insert(values.end(), found.values.begin(), found.values.end());
  }
  return flags;
}

std::vector<std::string> Flags::spellings() const {
  std::vector<std::string> names;
  for_each_spelling(grammar_.flags, [&](const Spelling& one) { names.emplace_back(one.name); });
  return names;
}

Flags& Flags::replace(std::string_view name, const std::vector<std::string>& words) {
  const Flag& flag = row(name);
  std::erase_if(command_.environment,
                [&](const auto& variable) { return variable.first == flag.variable; });
  auto place = command_.words.end();
  for (const Occurrence& found : std::views::reverse(occurrences_)) {
    if (found.flag != &flag || found.words == 0) continue;
    const auto first = command_.words.begin() + static_cast<std::ptrdiff_t>(found.first_word);
    place = command_.words.erase(first, first + static_cast<std::ptrdiff_t>(found.words));
  }
  command_.words.insert(place, words.begin(), words.end());
  read();
  return *this;
}

Flags& Flags::set(std::string_view name, std::string value) {
  const Occurrence* found = last(name);
  const bool typed = found != nullptr && found->words > 0;
  return replace(name, {typed ? found->spelling : std::string(name), std::move(value)});
}

Flags& Flags::set_toggle(std::string_view name, bool on) {
  std::vector<std::string> words;
  for_each_spelling({&row(name), 1}, [&](const Spelling& spelling) {
    if (words.empty() && spelling.negated != on) words.emplace_back(spelling.name);
  });
  return replace(name, words);
}

Flags& Flags::set_positional(std::string value) {
  std::vector<std::string>& words = command_.words;
  if (positionals_.empty()) {
    words.insert(words.begin() + static_cast<std::ptrdiff_t>(grammar_.program_words),
                 std::move(value));
  } else {
    words[first_positional_] = std::move(value);
  }
  read();
  return *this;
}

Flags& Flags::remove(std::string_view name) { return has(name) ? replace(name, {}) : *this; }

}  // namespace kvgauge
