#include "input/deployment/shell/expander.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/text.h"
#include "input/deployment/shell/pattern.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment::shell {
namespace {

constexpr std::size_t kMostBraceWords = 4096;
/// What it costs to prepare a pattern, in the ledger's bytes.
constexpr std::size_t kPatternBytes = 256;

/// Those that a shell or a login sets, so that a default for one does not apply.
constexpr std::string_view kShellVariables =
    "PATH HOME USER LOGNAME SHELL HOSTNAME UID EUID PPID RANDOM SECONDS LINENO OSTYPE MACHTYPE "
    "BASH BASH_VERSION BASH_VERSINFO BASH_REMATCH BASHPID FUNCNAME PIPESTATUS OPTARG REPLY OLDPWD";

/// The words of the first `{a,b}` or `{1..4}` in the text, each with what stands around it.
std::vector<std::string> first_braces_opened(const std::string& text) {
  static const RE2 kBraces(
      R"((?s)(.*?)\{(?:([^{}]*,[^{}]*)|(-?\d{1,9})\.\.(-?\d{1,9})(?:\.\.-?([1-9]\d{0,8}))?)\}(.*))",
      RE2::Latin1);
  std::string before;
  std::string list;
  std::string first;
  std::string last;
  std::string step;
  std::string after;
  if (!contains(text, "{") ||
      !RE2::FullMatch(text, kBraces, &before, &list, &first, &last, &step, &after)) {
    return {};
  }
  std::vector<std::string> words = list.empty() ? std::vector<std::string>{} : split(list, ',');
  if (list.empty()) {
    const std::int64_t from = to_integer(first).value_or(0);
    const std::int64_t span = to_integer(last).value_or(0) - from;
    const std::size_t width = first.starts_with('0') ? first.size() : 1;
    for (std::int64_t gone = 0; gone <= std::abs(span) && words.size() <= kMostBraceWords;
         gone += to_integer(step).value_or(1)) {
      words.push_back(fmt::format("{:0{}}", span < 0 ? from - gone : from + gone, width));
    }
  }
  for (std::string& word : words) word.insert(0, before).append(after);
  return words;
}

/// Nothing where there are too many.
std::optional<std::vector<Parts>> braces_opened(const Parts& parts, Ledger& ledger) {
  std::vector<Parts> done;
  for (std::vector<Parts> open = {parts}; !open.empty();) {
    Parts word = std::move(open.back());
    open.pop_back();
    std::vector<std::string> texts;
    const auto part = std::ranges::find_if(word, [&](const WordPart& one) {
      if (one.kind == WordPart::Kind::Text && !one.quoted) texts = first_braces_opened(one.text);
      return !texts.empty();
    });
    if (done.size() + open.size() + texts.size() > kMostBraceWords) return std::nullopt;
    if (texts.empty()) done.push_back(word);
    for (; !texts.empty(); texts.pop_back()) {
      part->text = texts.back();
      for (const WordPart& one : word) ledger.spend(one.text.size() + sizeof(int));
      open.push_back(word);
    }
  }
  return done;
}

/// The first `sign` outside quotes and brackets; npos if there is none.
std::size_t find_outside_brackets(std::string_view text, char sign) {
  int open = 0;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') {
      ++i;
    } else if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == sign && open == 0) {
      return i;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '(' || c == '{') {
      ++open;
    } else if ((c == ')' || c == '}') && open > 0) {
      --open;
    }
  }
  return text.npos;
}

Value joined_by(const Values& items, const std::string& separator) {
  Value all;
  for (const Value& item : items) {
    if (&item != items.data()) all.push_back({separator, origin_of(item)});
    append(all, item);
  }
  return all;
}

}  // namespace

/// `${#NAME[SUBSCRIPT]SIGN OPERAND}`, of which all but the name may be missing.
struct Expander::Parameter {
  std::string prefix;
  std::string name;
  std::string subscript;  ///< With its brackets.
  std::string sign;
  std::string operand;

  bool is_all() const { return has_word("@ *", name) || has_word("[@] [*]", subscript); }
};

std::optional<Assignment> assignment_of(const Token& word) {
  static const RE2 kStart(R"(([A-Za-z_]\w*)?(\[|\+?=))", RE2::Latin1);
  if (word.parts.empty() || word.parts[0].kind != WordPart::Kind::Text || word.parts[0].quoted) {
    return std::nullopt;
  }
  re2::StringPiece rest(word.parts[0].text);
  Assignment read;
  std::string sign;
  if (!RE2::Consume(&rest, kStart, &read.name, &sign)) return std::nullopt;
  read.value = word.parts;
  read.value[0].text = std::string(rest);
  read.appends = sign == "+=";
  if (sign != "[") return read.name.empty() ? std::nullopt : std::optional(read);
  for (auto part = read.value.begin(); part != read.value.end(); ++part) {
    const std::size_t end = std::min(part->text.find("]="), part->text.find("]+="));
    if (part->kind != WordPart::Kind::Text || part->quoted || end == std::string::npos) continue;
    read.key = Parts(read.value.begin(), part + 1);
    read.key->back().text.resize(end);
    read.appends = part->text[end + 1] == '+';
    part->text.erase(0, end + (read.appends ? 3 : 2));
    read.value.erase(read.value.begin(), part);
    return read;
  }
  return std::nullopt;
}

Values Expander::fields(std::span<const Token> words, bool are_files) {
  Values all;
  const bool was_last = in_last_word_;
  for (const Token& word : words) {
    const std::optional<std::vector<Parts>> opened = braces_opened(word.parts, ledger_);
    if (!opened) {
      all.push_back(ledger_.add(
          {"(braces)", at(word.line),
           say("Its braces stand for more than {most} words.", grouped(kMostBraceWords))}));
      continue;
    }
    for (const Parts& parts : *opened) {
      in_last_word_ = &word == &words.back();
      Bits bits;
      add_parts(parts, false, bits);
      add_fields(bits, are_files, all);
    }
  }
  in_last_word_ = was_last;
  return all;
}

Value Expander::text(const Parts& parts) {
  Bits bits;
  add_parts(parts, false, bits);
  Value value;
  for (Bit& bit : bits) value.push_back(std::move(bit.run));
  return value;
}

std::optional<std::string> Expander::pattern(const Parts& parts) {
  Bits bits;
  add_parts(parts, false, bits);
  ledger_.spend(kPatternBytes);
  std::string all;
  for (const Bit& bit : bits) {
    if (bit.run.gap) return std::nullopt;
    all += bit.kind == Bit::Kind::Quoted ? pattern_for(bit.run.text) : bit.run.text;
  }
  return all;
}

Value Expander::document(const launch::HereDocument& document) {
  ledger_.spend(document.text.size());
  if (!document.expands) return ledger_.unmarked(document.text, at(document.line));
  return text(launch::ShellLexer(document.text, launch::Dialect::Script, document.line).document());
}

Parts Expander::operand_parts(const std::string& text, bool quoted, int line) {
  ledger_.spend(text.size() * kParsingWeight);
  return launch::ShellLexer(text, launch::Dialect::Script, line).operand(quoted);
}

void Expander::add_value(const Value& value, bool quoted, Bits& bits) {
  for (const Run& run : value)
    bits.push_back({quoted ? Bit::Kind::Quoted : Bit::Kind::Splits, run});
}

/// In a text that was put together, a word keeps the place of the one piece that holds it.
Origin Expander::origin_of_text(const WordPart& part) {
  if (source->made.size() < 2) return at(part.line);
  ledger_.spend(source->made.size());
  const Run* holder = nullptr;
  for (const Run& run : source->made) {
    if (run.text.empty() || !(run.text == part.text || part.text.ends_with("=" + run.text)))
      continue;
    if (holder != nullptr) return at(part.line);
    holder = &run;
  }
  return holder != nullptr ? holder->origin : at(part.line);
}

void Expander::add_parts(const Parts& parts, bool in_operand, Bits& bits) {
  for (const WordPart& part : parts) {
    ledger_.spend(part.text.size() + 1);
    if (part.kind == WordPart::Kind::Text) {
      const Bit::Kind unquoted = in_operand ? Bit::Kind::Splits : Bit::Kind::Written;
      for (Run& run : ledger_.unmarked(part.text, origin_of_text(part))) {
        bits.push_back({part.quoted ? Bit::Kind::Quoted : unquoted, std::move(run)});
      }
    } else if (part.kind == WordPart::Kind::Parameter) {
      add_parameter(part, bits);
    } else if (part.kind == WordPart::Kind::Arithmetic) {
      add_value(calculation(part.text, part.line), part.quoted, bits);
    } else {
      add_value(output_(part), part.quoted, bits);
    }
  }
}

std::string Expander::separators() {
  const State::Held held = state_.find("IFS");
  return held && !held->items.empty() ? known(held->items[0]).value_or(" \t\n") : " \t\n";
}

void Expander::add_fields(const Bits& bits, bool are_files, Values& fields) {
  const std::string signs = separators();
  Value field;
  bool is_pattern = false;
  const auto end_field = [&] {
    if (field.empty()) return;
    const std::string text = marked(field);
    if (std::exchange(is_pattern, false) &&
        (are_files || (!contains(text, "=") && (contains(text, "/") || text.ends_with(".gguf"))))) {
      field = ledger_.add({"(ls ...)", origin_of(field),
                           say("It is a glob, and kvgauge does not expand globs."),
                           Gap::Kind::Nameless});
    }
    ledger_.spend(field);
    fields.push_back(std::exchange(field, {}));
  };
  const auto add = [&](Run run, bool quoted) {
    is_pattern = is_pattern || (!quoted && contains(run.text, "*"));
    if (quoted || run.gap || !run.text.empty()) field.push_back(std::move(run));
  };
  for (const auto& [kind, run] : bits) {
    if (kind == Bit::Kind::Break) {
      end_field();
      continue;
    }
    if (kind != Bit::Kind::Splits || run.gap) {
      add(run, kind == Bit::Kind::Quoted);
      continue;
    }
    bool after_blank = false;
    for (std::size_t from = 0; from < run.text.size();) {
      const std::size_t end = std::min(run.text.find_first_of(signs, from), run.text.size());
      add({run.text.substr(from, end - from), run.origin}, false);
      from = end + 1;
      if (end == run.text.size()) break;
      // Blanks run together, while each other separator ends a field, even an empty one.
      const bool is_blank = contains(" \t\n", {&run.text[end], 1});
      if (!is_blank && field.empty() && !after_blank) add({"", run.origin}, true);
      after_blank = is_blank && (after_blank || !field.empty());
      end_field();
    }
  }
  end_field();
}

Variable Expander::variable(const std::string& name, Origin origin) {
  if (const State::Held held = state_.find(name)) {
    for (const Value& item : held->items) ledger_.spend(item);
    ledger_.spend(held->assumed.size());
    assumed.insert(held->assumed.begin(), held->assumed.end());
    return *held;
  }
  if (name == "BASH_SOURCE") return variable_with(value_of(source->path, origin));
  if (name == "IFS") return variable_with(value_of(separators(), origin));
  Gap gap{name, origin, say("The file does not set it."), Gap::Kind::Optional};
  if (!is_variable_name(name) || has_word(kShellVariables, name)) {
    gap = {name, origin, say("The shell sets it when the script runs.")};
  } else if (state_.find(kUnreadVariables)) {
    gap = {name, origin, unread_variables().why};
  } else if (std::optional<std::string> value = outside_(name)) {
    assumed.insert(
        ledger_.remark(origin, say("{name} is taken from the environment of kvgauge.", name)));
    return variable_with(value_of(std::move(*value), origin));
  }
  Variable unknown = variable_with(ledger_.add(std::move(gap)));
  unknown.is_vague = true;
  return unknown;
}

const Gap& Expander::unread_variables() const {
  const Gap* gap = &ledger_.gap(first_gap(state_.find(kUnreadVariables)->items.at(0)).value());
  // Where conditions decided whether they were read, the outer gaps are those of the conditions.
  while (!gap->choices.empty()) {
    const auto choice = std::ranges::find_if(
        gap->choices, [](const Values& words) { return !words.empty() && !known(words[0]); });
    if (choice == gap->choices.end()) break;
    gap = &ledger_.gap(first_gap(choice->front()).value());
  }
  return *gap;
}

void Expander::forget_variables(Origin origin, const std::string& name, const std::string& why) {
  std::vector<std::pair<std::string, State::Held>> known_so_far;
  for (const auto& [own, held] : state_.variables()) {
    ledger_.spend(own.size());
    // Where the script itself lies is nothing that a file of settings would change.
    if (held && is_variable_name(own) && !has_word("HOME IFS PWD", own) &&
        (held->items.empty() || !marked(held->items[0]).starts_with(kStartingFolder))) {
      known_so_far.emplace_back(own, held);
    }
  }
  for (const auto& [own, held] : known_so_far) {
    Gap gap{own, origin, why};
    if (!held->items.empty())
      gap.choices = {held->is_array ? held->items : words_in(held->items[0])};
    gap.choices.push_back({ledger_.add({name, origin, why})});
    Variable unknown = variable_with(ledger_.add(std::move(gap)));
    unknown.exported = held->exported;
    unknown.is_vague = true;
    state_.set(own, std::move(unknown));
  }
  state_.set(kUnreadVariables, variable_with(ledger_.add({name, origin, why})));
}

Variable Expander::arguments_selected(const Parameter& parameter, Origin origin) {
  Variable all = variable(kArguments, origin);
  const bool has_callers = !without_arguments && all.callers_from.has_value();
  const auto callers = [&](const std::string& name) {
    return ledger_.add(
        {name, origin, say("It is an argument that the script is given."), Gap::Kind::Optional});
  };
  if (parameter.name == "#" || (parameter.is_all() && parameter.prefix == "#")) {
    if (all.is_vague) return variable_with(ledger_.derived("#", origin, joined_by(all.items, "")));
    if (has_callers && all.items.empty()) return variable_with(callers("#"));
    return variable_with(value_of(std::to_string(all.items.size()), origin));
  }
  if (parameter.is_all()) {
    if (has_callers && in_last_word_) {
      assumed.insert(ledger_.left_out(origin, kArguments));
    } else if (has_callers) {
      all.items.push_back(callers(kArguments));
    }
    return all;
  }
  const std::int64_t index =
      std::min<std::int64_t>(to_integer(parameter.name).value_or(1), 1 << 20) - 1;
  if (all.is_vague) {
    const auto vague = std::ranges::find_if(all.items, [](const Value& v) { return !known(v); });
    if (vague != all.items.end() && index >= vague - all.items.begin())
      return variable_with(*vague);
  }
  if (index < std::ssize(all.items)) return variable_with(all.items[index]);
  if (!has_callers) return {};
  return variable_with(
      callers(std::to_string(all.callers_from.value_or(0) + index - std::ssize(all.items))));
}

/// The items that the parameter names. None where it is unset.
Variable Expander::selected(const Parameter& parameter, Origin origin) {
  const std::string& name = parameter.name;
  if (name == "?" && state_.status.holds == true) return variable_with(value_of("0", origin));
  if (name == "?") return variable("status of the last command", origin);
  if (has_word("# @ *", name) || to_integer(name) > 0) return arguments_selected(parameter, origin);
  Variable all = variable(name, origin);
  if (parameter.is_all()) return all;
  const Value key = parameter.subscript.empty() ? value_of("0", origin)
                                                : key_for(name, parameter.subscript, origin.line);
  if (!known(key)) return variable_with(ledger_.derived(name, origin, key));
  std::string wanted = marked(key);
  const Value whole = joined_by(all.items, "");
  if (all.is_vague && wanted != "0" && !known(whole)) {
    return variable_with(ledger_.derived(name + parameter.subscript, origin, whole));
  }
  if (!all.has_named_keys && wanted.starts_with('-') && !all.keys.empty()) {
    wanted = std::to_string(
        std::clamp<std::int64_t>(to_integer(all.keys.back()).value_or(0), 0, 1 << 30) +
        std::max<std::int64_t>(to_integer(wanted).value_or(0), -(1 << 20)) + 1);
  }
  const auto found = std::ranges::find(all.keys, wanted);
  if (found != all.keys.end()) return variable_with(all.items[found - all.keys.begin()]);
  return all.is_vague && !known(whole) ? variable_with(ledger_.derived(name, origin, whole))
                                       : Variable{};
}

Value Expander::key_for(const std::string& name, const std::string& subscript, int line) {
  return key_for(name, text(operand_parts(subscript.substr(1, subscript.size() - 2), false, line)),
                 line);
}

Value Expander::key_for(const std::string& name, const Value& subscript, int line) {
  const State::Held held = state_.find(name);
  return held && held->has_named_keys ? subscript : calculated_value(subscript, name, line);
}

void Expander::add_parameter(const WordPart& part, Bits& bits) {
  static const RE2 kParameter(
      R"((?s)([#!]?)([A-Za-z_]\w*|\d+|[@*#?!$-])(\[(?:[^\[\]]|\[[^\]]*\])*\])?)"
      R"((?:(:?[-=?+]|##?|%%?|/[/#%]?|\^\^?|,,?|:|@)(.*))?)",
      RE2::Latin1);
  const Origin origin = at(part.line);
  const Ledger::Level level(ledger_, origin);
  Parameter read;
  if (!RE2::FullMatch(part.text, kParameter, &read.prefix, &read.name, &read.subscript, &read.sign,
                      &read.operand)) {
    return add_value(
        ledger_.add({"(echo ...)", origin, say("This form of expansion is not followed."),
                     Gap::Kind::Nameless}),
        part.quoted, bits);
  }
  Variable found = selected(read, origin);
  if (read.prefix == "!" && !read.is_all()) {
    const Value name = joined_by(found.items, "");
    read.prefix = read.subscript = "";
    read.name = marked(name);
    found = known(name) ? selected(read, origin)
                        : variable_with(ledger_.derived(part.text, origin, name));
  }

  const char test = read.sign.empty() ? ' ' : read.sign.back();
  if (contains("-=+", {&test, 1})) {
    const Value whole = joined_by(found.items, "");
    const Gap* gap = ledger_.only_gap(whole);
    bool is_missing = found.items.empty() || (read.sign.starts_with(':') && marked(whole).empty());
    if (gap != nullptr && gap->kind == Gap::Kind::Optional) {
      is_missing = true;
      assumed.insert(ledger_.left_out(origin, gap->name));
    } else if (gap != nullptr && test == '+') {
      // `${A[@]+"${A[@]}"}` is how an array is written for old shells.
      if (!read.is_all()) found = variable_with(ledger_.derived(read.name, origin, whole));
      for (const Value& item : found.items) add_value(item, part.quoted, bits);
      return;
    }
    if (is_missing != (test == '+')) return add_operand(read, part, bits);
    if (test == '+') found = {};
  } else if (test == '?') {
    // It must be given, so no later default applies to it.
    const Gap* gap = ledger_.only_gap(joined_by(found.items, ""));
    if (gap != nullptr) found = variable_with(ledger_.add({gap->name, gap->origin, gap->why}));
  } else {
    found = changed(std::move(found), read, part);
  }

  const bool stays_apart = read.is_all() && read.prefix != "#" &&
                           (!part.quoted || read.name == "@" || read.subscript == "[@]");
  if (!stays_apart) {
    if (part.quoted) add_value(value_of("", origin), true, bits);
    return add_value(joined_by(found.items, separators().substr(0, 1)), part.quoted, bits);
  }
  for (const Value& item : found.items) {
    if (&item != found.items.data()) bits.push_back({Bit::Kind::Break, {" ", origin}});
    add_value(item.empty() ? value_of("", origin) : item, part.quoted, bits);
  }
}

void Expander::add_operand(const Parameter& parameter, const WordPart& part, Bits& bits) {
  const Parts parts = operand_parts(parameter.operand, part.quoted, part.line);
  if (part.quoted && (!parameter.is_all() || parts.empty())) {
    add_value(value_of("", at(part.line)), true, bits);
  }
  if (!parameter.sign.ends_with('=')) return add_parts(parts, true, bits);
  const Value value = text(parts);
  if (is_variable_name(parameter.name)) assign(parameter.name, value);
  add_value(value, part.quoted, bits);
}

/// After a length, a list of keys, a cut or an edit.
Variable Expander::changed(Variable variable, const Parameter& parameter, const WordPart& part) {
  if (parameter.prefix.empty() && parameter.sign.empty()) return variable;
  if (parameter.prefix == "#" && has_word("@ *", parameter.name)) return variable;
  const Origin origin = at(part.line);
  const Value whole = joined_by(variable.items, "");
  const bool counts_items =
      parameter.is_all() && (!parameter.prefix.empty() || parameter.sign == ":");
  if (!known(whole) && (counts_items ? variable.is_vague : !parameter.is_all())) {
    return variable_with(ledger_.derived(part.text, origin, whole));
  }
  if (parameter.prefix == "#") {
    const std::size_t count = parameter.is_all() ? variable.items.size() : marked(whole).size();
    return variable_with(
        value_of(std::to_string(count), origin_of(whole).line > 0 ? origin_of(whole) : origin));
  }
  if (parameter.prefix == "!") {
    variable.items.clear();
    for (const std::string& key : variable.keys) variable.items.push_back(value_of(key, origin));
    return variable;
  }
  if (parameter.sign == ":") {
    std::optional<Variable> rest = cut(std::move(variable), parameter, part.line);
    if (rest) return std::move(*rest);
    return variable_with(
        ledger_.add({parameter.name, origin, say("This form of expansion is not followed."),
                     Gap::Kind::Nameless}));
  }
  for (Value& item : variable.items) item = edited_value(item, parameter, part);
  return variable;
}

std::optional<Variable> Expander::cut(Variable variable, const Parameter& parameter, int line) {
  const std::size_t colon = find_outside_brackets(parameter.operand, ':');
  const Number offset = to_integer(marked(calculation(parameter.operand.substr(0, colon), line)));
  const Value whole = joined_by(variable.items, "");
  if (has_word("@ *", parameter.name)) {
    variable.items.insert(variable.items.begin(), value_of(source->path, at(line)));
  }
  const std::int64_t size =
      parameter.is_all() ? std::ssize(variable.items) : std::ssize(marked(whole));
  const Number count =
      colon == std::string::npos
          ? size
          : to_integer(marked(calculation(parameter.operand.substr(colon + 1), line)));
  if (!offset || !count) return std::nullopt;
  const std::int64_t from =
      *offset < -size ? size : std::min(*offset < 0 ? size + *offset : *offset, size);
  const std::int64_t end =
      *count < 0 ? std::max(size + *count, from) : from + std::min(*count, size - from);
  if (!parameter.is_all()) return variable_with(slice(whole, from, end - from));
  return array_with({variable.items.begin() + from, variable.items.begin() + end});
}

Value Expander::edited_value(const Value& value, const Parameter& parameter, const WordPart& part) {
  const Origin origin = at(part.line);
  if (!known(value)) return ledger_.derived(part.text, origin, value);
  const std::string before = marked(value);
  const std::string& sign = parameter.sign;
  std::optional<std::string> after;
  if (contains("^,", sign.substr(0, 1))) {
    const std::string letters = before.substr(0, sign.size() == 1 ? 1 : std::string::npos);
    if (parameter.operand.empty()) {
      after = (sign[0] == '^' ? upper(letters) : lower(letters)) + before.substr(letters.size());
    }
  } else if (sign != "@") {
    const std::size_t slash =
        sign[0] == '/' ? find_outside_brackets(parameter.operand, '/') : std::string::npos;
    const std::optional<std::string> wanted =
        pattern(operand_parts(parameter.operand.substr(0, slash), false, part.line));
    const std::optional<std::string> other =
        slash == std::string::npos
            ? ""
            : known(text(operand_parts(parameter.operand.substr(slash + 1), false, part.line)));
    if (wanted && other) {
      ledger_.spend(before.size() * (1 + other->size() + before.size() / kPatternBytes));
      after = edited(before, sign, *wanted, *other);
    }
  }
  if (after) return value_of(std::move(*after), origin_of(value));
  return ledger_.add({parameter.name, origin, say("This form of expansion is not followed."),
                      Gap::Kind::Nameless});
}

Value Expander::calculation(const std::string& expression, int line) {
  return calculated_value(text(operand_parts(expression, true, line)),
                          fmt::format("(({}))", expression), line);
}

Value Expander::calculated_value(const Value& expression, const std::string& name, int line) {
  const Origin origin = at(line);
  const Ledger::Level level(ledger_, origin);
  Value cause = expression;
  const auto unknown = [&](const std::string& own) {
    return known(cause)
               ? ledger_.add({"(expr ...)", origin, say("It is not valid shell arithmetic."),
                              Gap::Kind::Nameless})
               : ledger_.derived(own, origin, cause);
  };
  const auto get = [&](const std::string& own) -> Number {
    const Value value = text({{WordPart::Kind::Parameter, own, true, line}});
    if (known(cause) && !known(value)) cause = value;
    // A value that is itself an expression is rare enough to be left unknown.
    const NumberVariables none{[](const std::string&) { return Number(); },
                               [](const std::string&, Number) {}};
    return calculated(marked(value), none);
  };
  const auto set = [&](const std::string& own, Number number) {
    const std::string base = own.substr(0, own.find('['));
    const Value key =
        base == own ? value_of("0", origin) : key_for(base, own.substr(base.size()), line);
    assign(base, number ? value_of(std::to_string(*number), origin) : unknown(base), key);
  };
  const std::string written = marked(expression);
  ledger_.spend(written.size() * sizeof(Number));
  const Number number = calculated(written, {get, set});
  return number ? value_of(std::to_string(*number), origin) : unknown(name);
}

void Expander::store(const std::string& name, Variable variable) {
  variable.assumed = assumed;
  const State::Held exports_all = state_.find(kExportsAll);
  variable.exported = variable.exported || (exports_all && !exports_all->items.empty());
  state_.set(name, std::move(variable));
}

void Expander::assign(const std::string& name, Value value, const Value& key) {
  if (const Gap* gap = ledger_.only_gap(value);
      gap != nullptr && gap->kind == Gap::Kind::Nameless) {
    value = ledger_.add({name, gap->origin, gap->why});
  }
  const State::Held held = state_.find(name);
  Variable next = held && held->is_array ? variable(name, {}) : Variable{};
  next.exported = held ? held->exported : outside_(name).has_value();
  if (!known(key)) {
    next = {{ledger_.derived(name, origin_of(value), key)}, {"0"}, true, next.has_named_keys, true};
    return store(name, std::move(next));
  }
  const std::string own = marked(key);
  if (own != "0") next.is_array = true;
  const auto place = std::ranges::find_if(next.keys, [&](const std::string& other) {
    return next.has_named_keys ? other == own : to_integer(other) >= to_integer(own);
  });
  const auto index = place - next.keys.begin();
  if (place == next.keys.end() || *place != own) {
    next.keys.insert(place, own);
    next.items.emplace(next.items.begin() + index);
  }
  next.items[index] = std::move(value);
  store(name, std::move(next));
}

void Expander::assign(const Assignment& assignment, const Token& word) {
  if (word.kind == Token::Kind::List) return assign_list(assignment, word);
  const std::string& name = assignment.name;
  const Value key =
      assignment.key ? key_for(name, text(*assignment.key), word.line) : value_of("0", {});
  Value value = value_of("", at(word.line));
  if (assignment.appends && state_.find(name)) {
    const Variable before = variable(name, at(word.line));
    const auto found = std::ranges::find(before.keys, marked(key));
    if (found != before.keys.end()) value = before.items[found - before.keys.begin()];
  }
  append(value, text(assignment.value));
  assign(name, std::move(value), key);
}

void Expander::assign_list(const Assignment& assignment, const Token& word) {
  const std::string& name = assignment.name;
  const State::Held held = state_.find(name);
  Variable next = assignment.appends && held ? variable(name, at(word.line)) : Variable{};
  next.is_array = true;
  next.has_named_keys = held && held->has_named_keys;
  std::vector<std::pair<Value, Value>> keyed;
  for (const Token& item : word.items) {
    const std::optional<Assignment> entry = assignment_of(item);
    if (entry && entry->name.empty()) {
      const Value key = key_for(name, text(*entry->key), item.line);
      keyed.emplace_back(key, text(entry->value));
      continue;
    }
    const bool is_one = std::ranges::all_of(
        item.parts, [](const WordPart& part) { return part.quoted && !contains(part.text, "@"); });
    for (Value& field : fields({&item, 1})) {
      next.is_vague = next.is_vague || (!is_one && !known(field));
      const std::int64_t last = next.keys.empty() ? -1 : to_integer(next.keys.back()).value_or(0);
      next.keys.push_back(std::to_string(std::min<std::int64_t>(last, 1 << 30) + 1));
      next.items.push_back(std::move(field));
    }
  }
  store(name, std::move(next));
  for (auto& [key, value] : keyed) assign(name, std::move(value), key);
}

}  // namespace kvgauge::deployment::shell
