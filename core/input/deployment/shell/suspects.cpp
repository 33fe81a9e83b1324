// What may be a server and cannot be read as one. It is reported, so that no check passes over it.

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "base/text.h"
#include "input/deployment/images.h"
#include "input/deployment/read.h"
#include "input/deployment/shell/interpreter.h"
#include "message/message.h"

namespace kvgauge::deployment::shell {
namespace {

/// The program or module, where the words start a model server that is no engine's.
std::optional<std::string> other_server_in(std::span<const std::string> words) {
  static const RE2 kOther(
      R"((?:python[\d.]* (?:-u )?(?:-m )?(?:\S*/)?)?(text-generation-launcher|)"
      R"(text-embeddings-router|lorax-launcher|tritonserver|trtllm-serve|llama_cpp\.server|)"
      R"(vllm\.entrypoints\.[\w.]*run_batch|vllm run-batch|dynamo\.(?:vllm|sglang|trtllm)|)"
      R"(koboldcpp[\w.-]*|infinity_emb|xinference-local|lmdeploy serve|aphrodite run|local-ai run))"
      R"((?: .*)?)");
  if (words.empty() || has_any(words, "-h --help --version")) return std::nullopt;
  const std::string start =
      fmt::format("{} {}", launch::program_name(words[0]),
                  join(words.subspan(1, std::min<std::size_t>(3, words.size() - 1)), " "));
  std::string name;
  return RE2::FullMatch(start, kOther, &name) ? std::optional(name) : std::nullopt;
}

void collect_commands(const Statement& statement, std::vector<const Statement*>& commands) {
  if (statement.kind == Statement::Kind::Simple) commands.push_back(&statement);
  for (const Statement& part : statement.parts) collect_commands(part, commands);
}

}  // namespace

/// Whether it is a server's command on any branch of the conditions that chose its program.
bool Interpreter::could_be_server(const Values& words, int depth) {
  if (words.empty()) return false;
  ledger_.spend(kRouteBytes + words.size() * sizeof(Value));
  try {
    if (route_of(words, session_.context.servers).kind == Route::Kind::Server) return true;
  } catch (const InputError&) {
    return true;
  }
  const auto chosen = std::ranges::find_if(words, [&](const Value& word) {
    const Gap* gap = ledger_.only_gap(word);
    return gap != nullptr && !gap->choices.empty();
  });
  if (chosen == words.end() || depth >= kDeepestChoice) return false;
  return std::ranges::any_of(ledger_.only_gap(*chosen)->choices, [&](const Values& choice) {
    Values tried(words.begin(), chosen);
    tried.insert(tried.end(), choice.begin(), choice.end());
    tried.insert(tried.end(), chosen + 1, words.end());
    return could_be_server(tried, depth + 1);
  });
}

/// Reports a command that is no engine's as it stands, but looks like a server.
void Interpreter::suspect(const Values& words, const Route& route) {
  static const RE2 kServing(R"((?i)serve|launch|worker|dynamo)");
  static const RE2 kMeasuring(R"((?i)bench|eval|client|test)");
  const launch::Words& own = route.command.words;
  const int flags = memory_flags_in(own, session_.context.servers);
  const bool names_model =
      std::ranges::any_of(own, [](const std::string& word) { return word.ends_with(".gguf"); });
  std::span<const std::string> arguments = own;
  const std::optional<launch::Container> container = launch::take_container(arguments);
  const ImageRow* row = container ? image_row(container->image) : nullptr;
  const auto report_other = [&](const std::string& name) {
    start_server(words, route,
                 say("It runs {program}, which kvgauge does not size. To leave it out, "
                     "write the comment # kvgauge: skip=true above it, and skip=false above the "
                     "next server.",
                     name));
  };
  if (const auto other = other_server_in(arguments)) return report_other(*other);
  if (row != nullptr && container->values_of("--entrypoint").empty()) {
    if (row->kind == ImageRow::Kind::Other) return report_other(std::string(row->title));
    if (!row->entry.empty() && !arguments.empty() && arguments[0].starts_with('-')) {
      Values whole(words.begin(), words.end() - std::ssize(arguments) - 1);
      whole.insert(whole.end(),
                   {value_of("--entrypoint", here_), value_of("", here_), words[whole.size()]});
      for (std::string& word : split(row->entry, ' '))
        whole.push_back(value_of(std::move(word), here_));
      whole.insert(whole.end(), words.end() - std::ssize(arguments), words.end());
      expander_.assumed.insert(ledger_.remark(
          here_, say("The image's entry point is assumed to be `{entry}`.", row->entry)));
      return run_program(std::move(whole));
    }
  }
  const std::string program = container ? container->image : own[0];
  const std::string start = join(arguments.first(std::min<std::size_t>(3, arguments.size())), " ");
  const bool measures = RE2::PartialMatch(start, kMeasuring);
  const std::optional<std::size_t> index =
      first_gap(ledger_.unmarked(launch::program_name(program), {}));
  const Gap* gap = index ? &ledger_.gap(*index) : nullptr;
  const bool is_given_flags = container ? !arguments.empty() && arguments[0].starts_with('-')
                                        : arguments.size() > 1 && !is_script_name(arguments[1]) &&
                                              !arguments[1].ends_with(".py");
  if (gap != nullptr && !measures && is_given_flags &&
      (flags > 0 || names_model ||
       has_any(arguments.first(std::min<std::size_t>(2, arguments.size())), "serve"))) {
    return start_server(words, route,
                        say("This looks like a server, but its program depends on {name} at "
                            "{place}, which is not known.",
                            printable(gap->name), where(ledger_.place_of(gap->origin))));
  }
  if (route.kind == Route::Kind::Other &&
      std::ranges::any_of(words, [](const Value& word) { return !known(word); }) &&
      could_be_server(words, 0)) {
    return start_server(words, route,
                        say("This starts a server, but which one depends on a condition or a file "
                            "that cannot be known."));
  }
  if (container && is_given_flags && (flags > 1 || names_model)) {
    return start_server(words, route,
                        say("This looks like a server, but the entry point of its image is not "
                            "known. Name the program with --entrypoint."));
  }
  if (!measures && flags > 0 && (flags > 2 || RE2::PartialMatch(start, kServing))) {
    start_server(words, route,
                 say("This looks like a model server, but kvgauge does not know its program. "
                     "To leave it out, write the comment # kvgauge: skip=true above it, and "
                     "skip=false above the next server."));
  }
}

void Interpreter::report_unreached() {
  const bool found_none = session_.launches.count() == 0;
  std::set<std::pair<int, int>> reached;
  std::vector<std::pair<Origin, const Statement*>> others;
  for (const Session::Text& text : session_.texts) {
    std::vector<const Statement*> commands;
    collect_commands(text.script, commands);
    for (const Statement* command : commands) {
      if (session_.reached.contains(command)) {
        reached.emplace(text.source.file, command->line);
      } else {
        others.emplace_back(Origin{text.source.file, command->line}, command);
      }
    }
  }
  for (const auto& [origin, command] : others) {
    if (!found_none && reached.contains({origin.file, command->line})) continue;
    Values words;
    for (const Token& token : command->words) {
      Value& word = words.emplace_back();
      for (const WordPart& part : token.parts)
        word.push_back({part.kind == WordPart::Kind::Text ? part.text : "x", origin});
      if (marked(word) == "exec") words.pop_back();
    }
    if (!could_be_server(words, kDeepestChoice)) continue;
    const std::string text =
        say("The script does not reach this server's command when it is run without arguments.");
    if (!found_none) {
      session_.launches.remark(origin, text);
      continue;
    }
    report_unread(origin, text);
  }
  for (const auto& [start, text] : session_.documents) {
    ledger_.spend(text.size() * sizeof(int));
    if (!is_launch_file({"", text}) || !names_server(text, session_.context.servers)) continue;
    report_unread({start.first, start.second},
                  say("This here-document is a launch file of its own, which is not read here. "
                      "Check the file that it becomes."));
  }
}

void Interpreter::report_unread(Origin origin, const std::string& why) {
  Launch launch{
      .folder = value_of(std::string(kStartingFolder), {}), .origin = origin, .elsewhere = true};
  launch.details.obstacle = {ledger_.place_of(origin), why};
  session_.launches.start(std::move(launch), state_.running);
}

}  // namespace kvgauge::deployment::shell
