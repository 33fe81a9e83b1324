// The commands that a shell carries out itself.

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "input/deployment/shell/conditions.h"
#include "input/deployment/shell/interpreter.h"
#include "input/deployment/shell/printed.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment::shell {
namespace {

constexpr const char* kFolderStack = "pushd folders";

/// Files that only choose programs and libraries, and that a script sources by the dozen.
bool prepares_tools(const std::string& path) {
  static const RE2 kTools(
      R"((?i)activate|conda|mamba|bashrc|zshrc|/etc/profile|profile\.d|[._]z?profile$|/modules(\.sh|/init)|lmod|spack|setvars|set_env|)"
      R"(\.cargo/env|\.local/bin/env|nvm\.sh|os-release|/enable$|init-functions|init\.d/functions)");
  return RE2::PartialMatch(path, kTools);
}

std::int64_t count_in(const Values& words) {
  return words.size() > 1 ? to_integer(marked(words[1])).value_or(-1) : 1;
}

Value line_from(std::span<const Value> words) {
  Value line;
  for (const Value& word : words) {
    if (&word != words.data()) line.push_back({" ", origin_of(word)});
    append(line, word);
  }
  return line;
}

}  // namespace

void Interpreter::dispatch(Values words, bool passes_arguments) {
  bool replaces_shell = false;
  bool skips_functions = false;
  for (; words.size() > 1 && has_word("exec command builtin time", marked(words[0])) &&
         !marked(words[1]).starts_with('-');
       words.erase(words.begin())) {
    replaces_shell = replaces_shell || marked(words[0]) == "exec";
    skips_functions = skips_functions || marked(words[0]) != "time";
  }
  const std::string name = marked(words[0]);
  const State::Held defined = state_.find(fmt::format("{}{}", kFunctionPrefix, name));
  if (defined && !defined->items.empty() && !skips_functions) {
    // Where a condition chose its body, each may be the one.
    Values bodies = defined->items;
    Fork ends = state_.fork(here_);
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      ledger_.spend(bodies[i]);
      if (const Gap* gap = ledger_.only_gap(bodies[i])) {
        for (const Values& choice : gap->choices)
          bodies.insert(bodies.end(), choice.begin(), choice.end());
        continue;
      }
      if (i > 0) state_.rewind(ends);
      const Function function = functions_.at(to_integer(trim(marked(bodies[i]))).value());
      call(function, words, passes_arguments);
      if (i > 0) state_.keep(ends);
    }
    state_.join(ends);
  } else if (!run_builtin(name, words)) {
    run_program(std::move(words));
  }
  if (replaces_shell) leave("exit", {});
}

bool Interpreter::run_builtin(const std::string& name, const Values& words) {
  const std::span<const Value> arguments = std::span(words).subspan(1);
  if (has_word("exit return break continue", name)) {
    leave(name, words);
    return true;
  }
  state_.status = {name != "false"};
  if (name == "test" || name == "[") {
    std::vector<Operand> operands;
    for (const Value& word : arguments) operands.push_back({word});
    if (name == "[" && !operands.empty()) operands.pop_back();
    state_.status = tested(operands, ledger_, [&](const Value& path) { return is_there(path); });
  } else if (name == "set") {
    set_options(words);
  } else if (name == "shift") {
    shift(words);
  } else if (name == "unset") {
    unset(words);
  } else if (has_word("read mapfile readarray getopts", name)) {
    read_input(name, words);
  } else if (has_word("cd pushd popd", name)) {
    change_folder(name, words);
  } else if (name == "source" || name == ".") {
    source(words);
  } else if (name == "eval") {
    const Value line = line_from(arguments);
    run_text({line, here_, expander_.source == nullptr ? "" : expander_.source->path});
  } else if (name == "let" && expander_.source != nullptr) {
    for (const Value& word : arguments) expander_.calculation(marked(word), here_.line);
    state_.status = {};
  } else if (name == "printf" && words.size() > 3 && marked(words[1]) == "-v") {
    Values plain(words.begin() + 2, words.end());
    plain[0] = words[0];
    const std::optional<Value> text = printed_by(plain, std::nullopt, {}, ledger_);
    if (is_variable_name(marked(words[2]))) {
      expander_.assign(
          marked(words[2]),
          text ? *text
               : ledger_.add({marked(words[2]), here_,
                              say("It is a command substitution, and kvgauge runs no commands.")}));
    }
  } else if (const std::optional<Value> text = printed_by(words, input_, folder(), ledger_)) {
    ledger_.spend(*text);
    print(*text);
  } else {
    return has_word("true false : exec trap shopt ulimit umask alias hash disown", name);
  }
  return true;
}

void Interpreter::declare(const Statement& command) {
  const std::string_view verb = command.words[0].plain();
  std::string options;
  const auto declare_one = [&](const std::string& name, const std::function<void()>& assign) {
    if (!is_variable_name(name) || options.find_first_of("fFp") != std::string::npos) return;
    if (locals_ != nullptr && has_word("local declare typeset", verb) && !contains(options, "g")) {
      locals_->emplace_back(name, state_.find(name));
      if (!assign) state_.set(name, {});
    }
    if (contains(options, "A")) state_.set(name, {.is_array = true, .has_named_keys = true});
    if (assign) assign();
    if (contains(options, "a") && !state_.find(name)) state_.set(name, {.is_array = true});
    const bool exports = verb == "export" || contains(options, "x");
    if (!exports && options.find_first_of("inlu") == std::string::npos) return;
    // A variable that the script's caller may give is exported already, or else not there.
    if (!state_.find(name)) return;
    if (contains(options, "i")) expander_.assign(name, expander_.calculation(name, command.line));
    if (!exports && options.find_first_of("nlu") != std::string::npos) {
      expander_.assign(name,
                       ledger_.add({name, here_, say("This form of expansion is not followed.")}));
    }
    Variable variable = expander_.variable(name, here_);
    variable.exported = exports ? !contains(options, "n") : variable.exported;
    state_.set(name, std::move(variable));
  };

  for (const Token& word : std::span(command.words).subspan(1)) {
    expander_.assumed.clear();
    if (const std::optional<Assignment> assignment = assignment_of(word)) {
      declare_one(assignment->name, [&] { expander_.assign(*assignment, word); });
      continue;
    }
    for (const Value& field : expander_.fields({&word, 1})) {
      const std::string text = marked(field);
      const std::string name = text.substr(0, text.find('='));
      if (text.starts_with('-')) {
        options += text;
      } else if (contains(name, "\x01")) {
        expander_.forget_variables(
            here_, std::string(verb),
            say("The command at {place} sets variables whose names are not known.",
                where(ledger_.place_of(here_))));
      } else if (name == text) {
        declare_one(name, nullptr);
      } else {
        declare_one(name, [&] { expander_.assign(name, slice(field, name.size() + 1)); });
      }
    }
  }
  state_.status = {true};
}

void Interpreter::leave(const std::string& name, const Values& words) {
  Fork* target = name == "return" && returns_ != nullptr ? returns_ : exits_;
  if (has_word("break continue", name)) {
    if (loops_.empty()) return;
    const Loop& loop =
        *(loops_.end() - std::clamp<std::int64_t>(count_in(words), 1, std::ssize(loops_)));
    target = name == "break" ? loop.ends : loop.round;
  } else if (words.size() > 1) {
    state_.status = known(words[1]) ? Status{marked(words[1]) == "0"} : Status{};
  }
  if (target != nullptr && target == whole_script_) {
    // Nothing reads the variables of a script that has ended.
    target->ways.push_back({.running = state_.running});
  } else if (target != nullptr) {
    state_.keep(*target);
  }
  state_.has_left = true;
}

void Interpreter::set_arguments(Values arguments, std::optional<int> callers_from) {
  Variable all = array_with(std::move(arguments));
  all.callers_from = callers_from;
  all.assumed = expander_.assumed;
  state_.set(kArguments, std::move(all));
}

void Interpreter::set_options(const Values& words) {
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    std::string text = marked(*word);
    if (text == "--" || (!text.starts_with('-') && !text.starts_with('+'))) {
      return set_arguments({word + (text == "--" ? 1 : 0), words.end()}, std::nullopt);
    }
    if (text.ends_with('o') && word + 1 != words.end() && marked(*++word) == "allexport")
      text += 'a';
    if (contains(text, "a")) {
      state_.set(kExportsAll, text[0] == '-' ? variable_with(value_of("on", here_)) : Variable{});
    }
  }
}

void Interpreter::shift(const Values& words) {
  const std::int64_t count = std::min<std::int64_t>(count_in(words), kFirstJobId);
  Variable all = expander_.variable(kArguments, here_);
  if (all.is_vague || count < 0) {
    all = array_with(
        {ledger_.add({kArguments, here_, say("It is an argument that the script is given.")})});
    all.is_vague = true;
    state_.set(kArguments, std::move(all));
    state_.status = {};
    return;
  }
  const std::int64_t own = std::min<std::int64_t>(count, std::ssize(all.items));
  if (own < count) state_.status = all.callers_from ? Status{} : Status{false};
  if (state_.status.holds == false) return;
  if (all.callers_from)
    all.callers_from = static_cast<int>(std::min(*all.callers_from + count - own, kFirstJobId));
  set_arguments({all.items.begin() + own, all.items.end()}, all.callers_from);
}

void Interpreter::unset(const Values& words) {
  std::string_view prefix;
  for (const Value& word : std::span(words).subspan(1)) {
    const std::string text = marked(word);
    const std::string name = text.substr(0, text.find('['));
    if (text == "-f") prefix = kFunctionPrefix;
    if (!is_variable_name(name) || name == "PWD") continue;
    if (name == text) {
      state_.set(fmt::format("{}{}", prefix, name), {});
      continue;
    }
    Variable array = expander_.variable(name, here_);
    const auto key =
        std::ranges::find(array.keys, text.substr(name.size() + 1, text.size() - name.size() - 2));
    if (key != array.keys.end()) {
      array.items.erase(array.items.begin() + (key - array.keys.begin()));
      array.keys.erase(key);
    } else if (!array.has_named_keys) {
      array =
          array_with({ledger_.add({name, here_, say("This form of expansion is not followed.")})});
      array.is_vague = true;
    }
    state_.set(name, std::move(array));
  }
}

void Interpreter::read_input(const std::string& name, const Values& words) {
  const State::Held arguments = state_.find(kArguments);
  if (name == "getopts" && arguments->items.empty()) {
    if (arguments->callers_from) site_.common.assumed.insert(ledger_.left_out(here_, kArguments));
    state_.set("OPTIND", variable_with(value_of("1", here_)));
    state_.status = {false};
    return;
  }
  std::vector<std::string> names;
  bool is_array = has_word("mapfile readarray", name);
  bool is_followed = name == "read";
  for (std::size_t i = name == "getopts" ? 2 : 1; i < words.size(); ++i) {
    const std::string text = marked(words[i]);
    if (is_variable_name(text)) names.push_back(text);
    if (!text.starts_with('-')) continue;
    is_array = is_array || contains(text, "a");
    if (name == "read" && contains("dnNptui", text.substr(text.size() - 1))) {
      is_followed = false;
      ++i;
    }
  }
  // Only one line of known text is followed, as in `IFS=, read -ra CARDS <<< "$LIST"`.
  const std::string text = input_ ? known(*input_).value_or("") : "";
  is_followed = is_followed && text.ends_with('\n') && std::ranges::count(text, '\n') == 1 &&
                expander_.source != nullptr && !names.empty();
  Values fields;
  if (is_followed) {
    const Saved saved = {{"REPLY", state_.find("REPLY")}};
    state_.set("REPLY", variable_with(slice(*input_, 0, text.size() - 1)));
    const Token reply{.kind = Token::Kind::Word,
                      .parts = {{WordPart::Kind::Parameter, "REPLY", false, here_.line}}};
    fields = expander_.fields({&reply, 1});
    restore(saved);
    input_.reset();
    is_followed = is_array || fields.size() <= names.size();
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (is_followed && !is_array) {
      expander_.assign(names[i], i < fields.size() ? fields[i] : value_of("", here_));
      continue;
    }
    Variable read = is_followed ? array_with(fields)
                                : variable_with(ledger_.add(
                                      {names[i], here_, say("The script reads it when it runs.")}));
    read.is_vague = !is_followed;
    read.exported = state_.find(names[i]) && state_.find(names[i])->exported;
    read.assumed = expander_.assumed;
    state_.set(names[i], std::move(read));
  }
  if (!is_followed) state_.status = {};
}

Value Interpreter::folder() {
  const State::Held held = state_.find("PWD");
  return held && !held->items.empty() ? held->items[0] : value_of(std::string(kStartingFolder), {});
}

void Interpreter::change_folder(const std::string& name, const Values& words) {
  const Value before = folder();
  Value next = value_of("~", here_);
  for (const Value& word : std::span(words).subspan(1)) {
    if (!has_word("-- -P -L", marked(word))) next = word;
  }
  const State::Held stacked = state_.find(kFolderStack);
  Values stack = stacked ? stacked->items : Values{};
  if (name == "pushd") stack.push_back(before);
  if (name == "popd") {
    if (stack.empty()) return;
    next = stack.back();
    stack.pop_back();
  }
  if (name != "cd") state_.set(kFolderStack, array_with(std::move(stack)));
  if (marked(next) == "-") {
    const Variable last = expander_.variable("OLDPWD", here_);
    next = last.items.empty() ? before : last.items[0];
  }
  const std::string path = marked(next);
  if (!path.starts_with('\x01')) next = ledger_.unmarked(resolved(marked(before), path), here_);
  state_.set("OLDPWD", variable_with(before));
  state_.set("PWD", variable_with(std::move(next)));
}

void Interpreter::source(const Values& words) {
  if (words.size() < 2) return;
  const std::string path = marked(words[1]);
  const Gap* gap = ledger_.only_gap(words[1]);
  const bool is_tool = prepares_tools(gap != nullptr ? gap->name : path);
  const bool is_own = path.starts_with(kStartingFolder) || path.find_first_of("/~\x01") != 0;
  const std::optional<ScriptFile> script =
      is_tool && (!is_own || contains(path, "/bin/")) ? std::nullopt : script_at(words[1]);
  if (!script) {
    state_.status = {.usually_holds = true};
    if (is_tool) return;
    const std::string name = known(words[1]) ? launch::program_name(path) : "source";
    return expander_.forget_variables(
        here_, name,
        say("The file that is sourced at {place} may set it, and is not beside the script.",
            where(ledger_.place_of(here_))));
  }
  Saved saved;
  if (words.size() > 2) {
    saved.emplace_back(kArguments, state_.find(kArguments));
    set_arguments({words.begin() + 2, words.end()}, std::nullopt);
  }
  Fork ends = state_.fork(here_);
  Fork* const returns = std::exchange(returns_, &ends);
  session_.open_files.push_back(script->path);
  run_text(*script);
  session_.open_files.pop_back();
  returns_ = returns;
  state_.join(ends);
  restore(saved);
}

}  // namespace kvgauge::deployment::shell
