// A script's blocks, conditions and loops.

#include "input/deployment/shell/interpreter.h"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "input/deployment/shell/conditions.h"
#include "input/deployment/shell/pattern.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment::shell {
namespace {

/// Further rounds of a loop are taken as a number that is not known.
constexpr std::size_t kMostRounds = 64;

constexpr std::size_t kTestBytes = 256;

/// `while true`, which only a `break` ends.
bool always_holds(const Statement& condition) {
  return condition.kind == Statement::Kind::List && condition.parts.size() == 1 &&
         condition.parts[0].words.size() == 1 &&
         has_word("true :", condition.parts[0].words[0].plain());
}

/// The reference by which a command's output is named. Only a simple command is repeated whole.
std::string output_name(std::string_view commands) {
  static const RE2 kSimple(R"([\w ./-]{1,40})", RE2::Latin1);
  static const RE2 kProgram(R"(^[\w./-]{1,40})", RE2::Latin1);
  commands = trim(commands);
  if (RE2::FullMatch(commands, kSimple)) return fmt::format("({})", commands);
  re2::StringPiece program;
  kProgram.Match(commands, 0, commands.size(), RE2::ANCHOR_START, &program, 1);
  return fmt::format("({} ...)", std::string(program));
}

}  // namespace

Interpreter::Interpreter(Session& session, Site site)
    : session_(session),
      ledger_(session.ledger),
      site_(std::move(site)),
      state_(ledger_),
      expander_(
          ledger_, state_,
          [this](const std::string& name) {
            // Neither a secret nor this machine's own set-up is to be copied into a command.
            static const RE2 kPrivate(
                "KEY|TOKEN|SECRET|PASS|CRED|AUTH|PATH$|PROXY|^TMPDIR$|^TERM$");
            const bool is_seen =
                site_.sees_environment && !RE2::PartialMatch(upper(name), kPrivate);
            return is_seen ? session_.context.variable(name) : std::nullopt;
          },
          [this](const WordPart& commands) { return output_of(commands); }) {
  state_.set("PWD", variable_with(value_of(std::string(kStartingFolder), {})));
  state_.set("0", variable_with(value_of("sh", {})));
  set_arguments({}, std::nullopt);
}

void Interpreter::run_text(const ScriptFile& script) {
  const Ledger::Level level(ledger_, script.origin);
  const std::string text = marked(script.text);
  session_.documents.erase({script.origin.file, script.origin.line});
  ledger_.spend(text.size() * kParsingWeight);
  const ScriptText* outer = expander_.source;
  try {
    Parsed parsed = parse(text, script.origin.line);
    if (parsed.typographic_line > 0) {
      site_.common.assumed.insert(
          ledger_.remark({script.origin.file, parsed.typographic_line},
                         say("A curly quote or a non-breaking space or hyphen is read here as the "
                             "plain character, but a shell would not do so. Retype it.")));
    }
    session_.texts.push_back(
        {{script.origin.file, script.path, script.text}, std::move(parsed.script)});
    expander_.source = &session_.texts.back().source;
    run(session_.texts.back().script);
  } catch (const launch::ShellError& error) {
    refuse("{place}: {cause}", where(ledger_.place_of({script.origin.file, error.line})),
           error.what());
  }
  expander_.source = outer;
}

/// As the whole of this shell's work.
void Interpreter::run_to_end(const ScriptFile& script) {
  Fork exits = state_.fork(script.origin);
  exits_ = whole_script_ = &exits;
  run_text(script);
  exits_ = whole_script_ = nullptr;
  if (state_.has_left) state_.running.clear();
  for (const Fork::Way& way : exits.ways)
    state_.running.insert(way.running.begin(), way.running.end());
  if (state_.running.empty()) state_.running = exits.running;
}

void Interpreter::run(const Statement& statement) {
  if (state_.has_left) return;
  here_ = expander_.at(statement.line);
  const Ledger::Level level(ledger_, here_);
  if (statement.redirections.empty()) return run_unredirected(statement);

  if (input_) ledger_.spend(*input_);
  std::optional<Value> input = input_;
  std::optional<Value> target;
  bool appends = false;
  for (const auto& [sign, word, document] : statement.redirections) {
    if (document) {
      input = expander_.document(*document);
      session_.documents[{here_.file, document->line}] = marked(*input);
    } else if (sign == "<<<") {
      input = expander_.text(word.parts);
      input->push_back({"\n", here_});
    } else if (sign == "<") {
      const State::Held file = state_.find(file_key(expander_.text(word.parts)));
      input = file ? std::optional(file->items.at(0)) : std::nullopt;
      if (input) ledger_.spend(*input);
    } else if (has_word("> >> >| 1> 1>> &> &>> >& 1>&", sign)) {
      target = sign.ends_with('&') ? value_of("/dev/stderr", here_) : expander_.text(word.parts);
      appends = sign.ends_with(">>");
    }
  }
  std::swap(input, input_);
  if (target) {
    const Value text = captured([&] { run_unredirected(statement); });
    write_file(*target, text, appends);
  } else {
    run_unredirected(statement);
  }
  input_ = std::move(input);
}

void Interpreter::run_unredirected(const Statement& statement) {
  using enum Statement::Kind;
  switch (statement.kind) {
    case Simple:
      return run_simple(statement);
    case List:
      for (const Statement& part : statement.parts) {
        const std::size_t before = session_.launches.count();
        run(part);
        // A line that lost its backslash leaves its flags to a command of their own.
        const Statement* next = &part == &statement.parts.back() ? nullptr : &part + 1;
        while (next != nullptr && next->kind != Simple && !next->parts.empty())
          next = next->parts.data();
        if (next == nullptr || next->words.empty() || next->kind != Simple ||
            !next->words[0].parts[0].text.starts_with('-')) {
          continue;
        }
        session_.launches.doubt(
            before,
            {ledger_.place_of(expander_.at(next->line)),
             say("This line starts a new command, so its flags do not reach the server. "
                 "End the line before it with \\, and put no space or comment after that.")});
      }
      return;
    case Chain:
      return run_chain(statement);
    case Pipeline:
      return run_pipeline(statement);
    case Not:
      run(statement.parts[0]);
      state_.status = negated(state_.status);
      return;
    case Background: {
      const int job = ++session_.jobs;
      site_.common.jobs.push_back(job);
      in_subshell(here_, [&] { run(statement.parts[0]); });
      site_.common.jobs.pop_back();
      state_.set("!", variable_with(value_of(std::to_string(kFirstJobId + job), here_)));
      state_.status = {true};
      return;
    }
    case Subshell:
      return in_subshell(here_, [&] { run(statement.parts[0]); });
    case If:
      return run_if(statement);
    case While:
      return run_while(statement);
    case For:
    case Select:
      return run_for(statement);
    case Case:
      return run_case(statement);
    case Statement::Kind::Function:
      state_.set(fmt::format("{}{}", kFunctionPrefix, statement.name),
                 variable_with(value_of(std::to_string(functions_.size()), here_)));
      functions_.push_back({statement.parts.data(), expander_.source});
      state_.status = {true};
      return;
    case Test:
      return run_test(statement);
    case Arithmetic: {
      expander_.assumed.clear();
      const std::optional<std::string> number =
          known(expander_.calculation(statement.name, statement.line));
      state_.status = number ? Status{*number != "0"} : Status{};
      return;
    }
  }
}

Value Interpreter::captured(const std::function<void()>& action) {
  const State::Held outer = state_.find(kOutput);
  state_.set(kOutput, variable_with({}));
  ++capturing_;
  action();
  --capturing_;
  const State::Held held = state_.find(kOutput);
  state_.put(kOutput, outer);
  return held && !held->items.empty() ? held->items[0] : Value{};
}

void Interpreter::print(const Value& text) {
  if (capturing_ == 0) return;
  Variable output = expander_.variable(kOutput, here_);
  append(output.items.at(0), text);
  output.assumed = expander_.assumed;
  state_.set(kOutput, std::move(output));
}

/// Of all that it changes, only the files, the output and the running servers last.
void Interpreter::in_subshell(Origin origin, const std::function<void()>& action) {
  Fork ends = state_.fork(origin);
  Fork* const exits = std::exchange(exits_, &ends);
  Fork* const returns = std::exchange(returns_, &ends);
  std::vector<Loop> loops = std::exchange(loops_, {});
  Saved* const locals = std::exchange(locals_, nullptr);
  action();
  exits_ = exits;
  returns_ = returns;
  loops_ = std::move(loops);
  locals_ = locals;

  state_.join(ends);
  Running running = state_.running;
  const State::Variables changes = state_.changes_since(ends);
  state_.rewind(ends);
  state_.running = std::move(running);
  for (const auto& [name, held] : changes) {
    if (name == kOutput || name.starts_with(kFilePrefix)) state_.put(name, held);
  }
}

Value Interpreter::output_of(const WordPart& commands) {
  const Origin origin = expander_.at(commands.line);
  const Origin outer = here_;
  Assumed assumed = expander_.assumed;
  const ScriptFile script{value_of(commands.text, origin), origin, expander_.source->path};
  Value output = captured([&] {
    in_subshell(origin, [&] { run_text(script); });
    expander_.variable(kOutput, origin);
  });
  expander_.assumed.merge(assumed);
  here_ = outer;

  const bool is_known =
      commands.kind == WordPart::Kind::Command && std::ranges::none_of(output, [&](const Run& run) {
        return run.gap && ledger_.gap(*run.gap).name == kOutput;
      });
  if (!is_known) {
    return ledger_.add({output_name(commands.text), origin,
                        say("It is a command substitution, and kvgauge runs no commands."),
                        Gap::Kind::Nameless});
  }
  return slice(output, 0, marked(output).find_last_not_of('\n') + 1);
}

/// What decides a condition holds for every server that follows.
Status Interpreter::run_condition(const Statement& condition) {
  run(condition);
  if (state_.status.holds)
    site_.common.assumed.insert(expander_.assumed.begin(), expander_.assumed.end());
  return state_.status;
}

void Interpreter::run_chain(const Statement& chain) {
  run_condition(chain.parts[0]);
  for (auto part = chain.parts.begin() + 1; part != chain.parts.end() && !state_.has_left;) {
    const std::string& joint = part->joint;
    const bool goes_on = joint == "&&";
    Fork ends = state_.fork(expander_.at(part->line));
    for (; part != chain.parts.end() && part->joint == joint; ++part) {
      const Status status = state_.status;
      const std::optional<bool> holds = status.usually_holds ? true : status.holds;
      if (state_.has_left || holds == !goes_on) continue;
      if (!holds) {
        ends.presumption = ends.ways.empty() ? status.presumption : std::nullopt;
        if (ends.presumption) ends.presumed_way = ends.presumption->holds == goes_on ? 1 : 0;
        state_.status = {!goes_on};
        state_.keep(ends);
      }
      part + 1 == chain.parts.end() ? run(*part) : void(run_condition(*part));
    }
    state_.join(ends);
  }
}

void Interpreter::run_pipeline(const Statement& pipeline) {
  if (input_) ledger_.spend(*input_);
  const std::optional<Value> outer = input_;
  for (const Statement& part : pipeline.parts) {
    const auto action = [&] { in_subshell(expander_.at(part.line), [&] { run(part); }); };
    if (&part == &pipeline.parts.back()) {
      action();
    } else {
      input_ = captured(action);
    }
  }
  input_ = outer;
}

void Interpreter::run_if(const Statement& statement) {
  Status status = run_condition(statement.parts[0]);
  if (state_.has_left) return;
  if (status.asks_if_alive && state_.running != Running{{}}) status.holds = true;
  state_.status = {true};
  if (status.holds) return run(statement.parts[*status.holds ? 1 : 2]);
  Fork ends = state_.fork(expander_.at(statement.line));
  ends.presumption = status.presumption;
  if (status.presumption) ends.presumed_way = status.presumption->holds ? 0 : 1;
  // What decides a condition on one branch is nothing to the servers on the other.
  Assumed assumed = site_.common.assumed;
  ledger_.spend(assumed.size() * sizeof(std::size_t));
  run(statement.parts[1]);
  state_.keep(ends);
  state_.rewind(ends);
  std::swap(assumed, site_.common.assumed);
  state_.status = {true};
  run(statement.parts[2]);
  site_.common.assumed.merge(assumed);
  state_.join(ends);
}

void Interpreter::run_case(const Statement& statement) {
  expander_.assumed.clear();
  const std::optional<std::string> subject = known(expander_.text(statement.words[0].parts));
  if (subject) site_.common.assumed.insert(expander_.assumed.begin(), expander_.assumed.end());
  Fork ends = state_.fork(expander_.at(statement.line));
  state_.status = {true};
  for (auto branch = statement.parts.begin(); branch != statement.parts.end(); ++branch) {
    std::optional<bool> is_taken = false;
    for (const Token& word : branch->words) {
      const std::optional<std::string> pattern = expander_.pattern(word.parts);
      std::optional<bool> holds;
      if (pattern && (subject || *pattern == "*")) holds = matches(*pattern, subject.value_or(""));
      if (subject) ledger_.spend(subject->size());
      if (is_taken != true && holds != false) is_taken = holds;
    }
    if (is_taken == false) continue;
    Fork rest = state_.fork(ends.origin);
    if (!is_taken && branch->joint == ";;&") state_.keep(rest);
    auto last = branch;
    for (run(*last); last->joint == ";&" && last + 1 != statement.parts.end();) run(*++last);
    if (last->joint == ";;&") {
      state_.join(rest);
    } else if (is_taken) {
      break;
    } else {
      state_.keep(ends);
      state_.rewind(rest);
    }
  }
  state_.join(ends);
}

void Interpreter::run_round(const Statement& body, Fork& ends) {
  Fork round = state_.fork(ends.origin);
  loops_.push_back({&ends, &round});
  run(body);
  loops_.pop_back();
  state_.join(round);
}

/// Repeats a round until a further one makes nothing more unknown. The round notes in `ends` each
/// way by which the loop may end.
void Interpreter::run_uncounted(Fork& ends, const std::function<void()>& round) {
  const std::size_t servers = session_.launches.count();
  const std::size_t ways = ends.ways.size();
  const Running running = state_.running;
  for (bool changes = true; changes;) {
    session_.launches.keep_first(servers);
    ends.ways.resize(ways);
    state_.running = running;
    Fork rounds = state_.fork(ends.origin);
    state_.keep(rounds);
    round();
    if (!state_.has_left) {
      session_.launches.doubt_running(
          servers, state_.running,
          {ledger_.place_of(ends.origin),
           say("This loop leaves a server running in each round, and its rounds cannot be counted "
               "from the file.")});
    }
    changes = state_.widen(rounds);
  }
  state_.has_left = true;
}

void Interpreter::run_while(const Statement& loop) {
  Fork ends = state_.fork(expander_.at(loop.line));
  const auto run_body = [&] {
    run_round(loop.parts[1], ends);
    if (loop.parts.size() > 2) run(loop.parts[2]);
  };
  for (std::size_t round = 0; !state_.has_left; ++round) {
    const Fork start = state_.fork(ends.origin);
    const std::size_t servers = session_.launches.count();
    const bool is_counted = round < kMostRounds && !(always_holds(loop.parts[0]) && round > 0);
    const std::optional<bool> holds =
        is_counted ? run_condition(loop.parts[0]).holds : std::nullopt;
    if (holds == false || state_.has_left) break;
    if (holds) {
      run_body();
      continue;
    }
    state_.rewind(start);
    // A loop over the script's arguments.
    const bool outer = std::exchange(expander_.without_arguments, true);
    if (is_counted) run(loop.parts[0]);
    expander_.without_arguments = outer;
    if (is_counted && state_.status.holds == false) {
      site_.common.assumed.insert(ledger_.left_out(ends.origin, kArguments));
      break;
    }
    state_.rewind(start);
    session_.launches.keep_first(servers);
    run_uncounted(ends, [&] {
      run(loop.parts[0]);
      if (state_.status.holds != true) state_.keep(ends);
      if (state_.status.holds == false) state_.has_left = true;
      run_body();
    });
  }
  state_.join(ends);
  state_.status = {};
}

void Interpreter::run_for(const Statement& loop) {
  expander_.assumed.clear();
  const Values items = expander_.fields(loop.words, true);
  const Assumed assumed = expander_.assumed;
  if (items.empty()) site_.common.assumed.insert(assumed.begin(), assumed.end());
  Fork ends = state_.fork(expander_.at(loop.line));
  for (std::size_t round = 0; round < items.size() && !state_.has_left; ++round) {
    expander_.assumed = assumed;
    if (known(items[round]) && round < kMostRounds && loop.kind == Statement::Kind::For) {
      expander_.assign(loop.name, items[round]);
      run_round(loop.parts[0], ends);
      continue;
    }
    const bool is_last = known(items[round]).has_value();
    const Value item =
        is_last ? ledger_.add(
                      {loop.name, ends.origin,
                       say("It is set in a loop whose rounds cannot be counted from the file.")})
                : items[round];
    Fork rest = state_.fork(ends.origin);
    // The word may stand for any number of items.
    run_uncounted(rest, [&] {
      state_.keep(rest);
      expander_.assign(loop.name, item);
      run_round(loop.parts[0], rest);
      state_.keep(rest);
    });
    state_.join(rest);
    if (is_last) break;
    if (round + 1 < items.size()) state_.keep(ends);
  }
  state_.join(ends);
  state_.status = {};
}

void Interpreter::run_test(const Statement& test) {
  expander_.assumed.clear();
  std::vector<Operand> operands;
  std::string_view before;
  for (const Token& word : test.words) {
    Operand operand{word.sign.empty() ? expander_.text(word.parts) : value_of(word.sign, here_)};
    if (has_word("= == != =~", before) && known(operand.value))
      operand.pattern = expander_.pattern(word.parts);
    if (before == "=~") ledger_.spend(kTestBytes);
    operands.push_back(std::move(operand));
    before = word.plain();
  }
  state_.status = tested(operands, ledger_, [&](const Value& path) { return is_there(path); });
}

void Interpreter::run_simple(const Statement& command) {
  const Origin origin = expander_.at(command.line);
  if (origin.file == 0) session_.latest_in_file = origin;
  session_.reached.insert(&command);
  expander_.assumed.clear();
  std::vector<Assignment> assignments;
  for (const Token& word : command.words) {
    std::optional<Assignment> assignment = assignment_of(word);
    if (!assignment || assignment->name.empty()) break;
    assignments.push_back(std::move(*assignment));
  }
  const std::span<const Token> rest = std::span(command.words).subspan(assignments.size());
  here_ = origin;
  if (assignments.empty() && !rest.empty() &&
      has_word("export local declare typeset readonly", rest[0].plain())) {
    return declare(command);
  }
  Values words = expander_.fields(rest);

  Saved saved;
  bool runs_commands = false;
  for (std::size_t i = 0; i < assignments.size(); ++i) {
    const std::string& name = assignments[i].name;
    if (!words.empty()) saved.emplace_back(name, state_.find(name));
    expander_.assign(assignments[i], command.words[i]);
    runs_commands =
        runs_commands ||
        std::ranges::count(assignments[i].value, WordPart::Kind::Command, &WordPart::kind) > 0;
    if (words.empty()) continue;
    Variable passed = *state_.find(name);
    passed.exported = true;
    state_.set(name, std::move(passed));
  }
  if (words.empty()) {
    if (!runs_commands) state_.status = {true};
    return;
  }
  const auto is_arguments = [](const WordPart& part) {
    return part.kind == WordPart::Kind::Parameter && has_word("@ *", part.text);
  };
  dispatch(std::move(words), std::ranges::any_of(rest.back().parts, is_arguments));
  restore(saved);
}

void Interpreter::call(const Function& function, const Values& words, bool passes_arguments) {
  const State::Held arguments = state_.find(kArguments);
  Saved locals = {{kArguments, arguments}};
  set_arguments({words.begin() + 1, words.end()},
                passes_arguments ? arguments->callers_from : std::nullopt);
  Fork ends = state_.fork(here_);
  Fork* const returns = std::exchange(returns_, &ends);
  Saved* const outer_locals = std::exchange(locals_, &locals);
  std::vector<Loop> loops = std::exchange(loops_, {});
  const ScriptText* const outer_source = std::exchange(expander_.source, function.source);
  run(*function.body);
  expander_.source = outer_source;
  loops_ = std::move(loops);
  locals_ = outer_locals;
  returns_ = returns;
  state_.join(ends);
  restore(locals);
}

void Interpreter::restore(const Saved& saved) {
  for (const auto& [name, held] : std::views::reverse(saved)) state_.put(name, held);
}

}  // namespace kvgauge::deployment::shell
