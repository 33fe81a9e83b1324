// What a command does beyond the shell: it starts or stops a server, or fetches something for one.

#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "base/text.h"
#include "input/deployment/downloads.h"
#include "input/deployment/shell/interpreter.h"
#include "model/word_list.h"

namespace kvgauge::deployment::shell {
namespace {

/// They prepare for a server, so `&&` is taken to go on after them.
constexpr std::string_view kPreparingPrograms =
    "mkdir chmod chown rm ln cp mv touch sleep apt apt-get pip pip3 uv conda module wget git hf "
    "huggingface-cli";

/// An engine that is installed with pip has a program of its own name, which serves.
bool is_engine_package(const std::string& package, std::span<const launch::Server> servers) {
  return std::ranges::any_of(servers, [&](const launch::Server& server) {
    return server.is_client == nullptr && server.recognises({.words = {package, "serve"}});
  });
}

/// The program's name, where conditions only chose the folder in which it lies.
Value whichever_folder(const Value& program, Ledger& ledger) {
  std::set<std::string> names;
  for (Values open = {program}; !open.empty();) {
    const Value word = std::move(open.back());
    open.pop_back();
    ledger.spend(word);
    const Gap* gap = ledger.only_gap(word);
    if (gap == nullptr || gap->choices.empty()) {
      names.insert(launch::program_name(marked(word)));
      continue;
    }
    for (const Values& choice : gap->choices) {
      if (choice.size() > 1) return program;
      open.insert(open.end(), choice.begin(), choice.end());
    }
  }
  const bool is_one = ledger.only_gap(program) != nullptr && names.size() == 1;
  return is_one ? ledger.unmarked(*names.begin(), origin_of(program)) : program;
}

}  // namespace

void Interpreter::run_program(Values words) {
  const Ledger::Level level(ledger_, here_);
  const std::string program = launch::program_name(marked(words[0]));
  if (program == "cat" && words.size() == 2) {
    if (const State::Held file = state_.find(file_key(words[1]))) return print(file->items.at(0));
  }
  if (has_word("which command type", program) && words.size() > 1 && capturing_ > 0 &&
      could_be_server({words.back(), value_of("serve", here_)}, kDeepestChoice)) {
    state_.status = {};
    return print(words.back());
  }
  const std::size_t first = past_wrappers(marked_words(words));
  if (first < words.size()) words[first] = whichever_folder(words[first], ledger_);
  const launch::Words texts = marked_words(words);
  const std::span<const std::string> own = std::span(texts).subspan(first);
  if (!own.empty() && own[0] == "tee" && input_) {
    for (std::size_t i = first + 1; i < words.size(); ++i) {
      if (!texts[i].starts_with('-')) write_file(words[i], *input_, has_any(own, "-a --append"));
    }
  }
  if (capturing_ > 0) print(ledger_.add({kOutput, {}, ""}));
  state_.status = {.usually_holds = !own.empty() && has_word(kPreparingPrograms, own[0])};
  if (own.empty() || stop_servers({own.begin(), own.end()})) return;
  note_download(own);
  if (only_mentions(own)) return;

  ledger_.spend(kRouteBytes);
  if (has_any(texts, "apptainer singularity --container-image"))
    words = as_docker_run(std::move(words), exported());
  // Whichever Python it is, the module decides.
  if (own.size() > 2 && ledger_.only_gap(words[first]) != nullptr && has_word("-m -u", own[1])) {
    Values with_python = words;
    with_python[first] = value_of("python3", here_);
    if (could_be_server(with_python, kDeepestChoice)) words = std::move(with_python);
  }
  Route route;
  try {
    route = route_of(words, session_.context.servers);
  } catch (const InputError& error) {
    if (memory_flags_in(texts, session_.context.servers) > 0 ||
        could_be_server(
            {words.begin(), words.begin() + std::min<std::ptrdiff_t>(std::ssize(words), 2)}, 0)) {
      start_server(words, route, error.what());
    }
    return;
  }
  switch (route.kind) {
    case Route::Kind::Server:
      return start_server(words, route, std::nullopt);
    case Route::Kind::Shell:
      return start_shell(words, route);
    case Route::Kind::Client:
      if (std::ranges::any_of(route.command.words, [&](const std::string& word) {
            return word.starts_with('-') && route.server->use_of_flag &&
                   route.server->use_of_flag(word) == launch::FlagUse::Memory;
          })) {
        session_.launches.doubt_models(route.server, here_);
      }
      if (route.server->model_asked_for != nullptr) {
        const std::string model = route.server->model_asked_for(route.command);
        if (!model.empty()) session_.launches.add_model(model, {}, here_, route.server);
      }
      return;
    case Route::Kind::Other:
      if (!route.command.words.empty() && !start_quoted(words, route)) suspect(words, route);
      return;
  }
}

/// Says whether the command is one that ends others, or waits for them.
bool Interpreter::stop_servers(const launch::Words& words) {
  const std::string program = launch::program_name(words[0]);
  const std::string verb = words.size() > 1 ? words[1] : "";
  const bool of_containers =
      has_word("docker podman nerdctl", program) && has_word("stop kill rm", verb);
  const bool of_all = (program == "xargs" && has_any(words, "kill")) ||
                      (program == "fuser" && has_any(words, "-k")) ||
                      (program == "tmux" && verb.starts_with("kill-"));
  if (!of_containers && !of_all && !has_word("kill wait pkill killall", program)) return false;
  if (verb == "-0" || (program == "wait" && verb == "-n")) {
    state_.status.usually_holds = state_.status.asks_if_alive = verb == "-0";
    return true;
  }
  launch::Words operands(words.begin() + (of_containers ? 2 : 1), words.end());
  std::erase_if(operands, [](const std::string& word) { return word.starts_with('-'); });
  const auto is_named = [&](const Launch& launch, const std::string& operand) {
    if (const std::optional<std::int64_t> id = to_integer(operand)) {
      return std::ranges::count(launch.jobs, *id - kFirstJobId) > 0;
    }
    const bool is_unknown = contains(operand, "\x01") || operand.starts_with('%');
    if (of_containers) {
      return value_after(marked_words(launch.words), "--name") == operand ||
             (is_unknown && launch.detached);
    }
    if (has_word("kill wait", program)) return is_unknown && !launch.detached;
    RE2::Options options(RE2::Latin1);
    options.set_log_errors(false);
    options.set_case_sensitive(false);
    options.set_max_mem(1 << 16);
    ledger_.spend(kRouteBytes);
    return is_unknown ||
           RE2::PartialMatch(join(marked_words(launch.words), " "), RE2(operand, options));
  };
  const std::vector<int>& own_jobs = site_.common.jobs;
  session_.launches.stop(
      [&](const Launch& launch) {
        if (of_all) return true;
        if (program == "wait" && (launch.detached || !own_jobs.empty())) return false;
        if (program == "wait" && operands.empty()) return true;
        return std::ranges::any_of(
            operands, [&](const std::string& operand) { return is_named(launch, operand); });
      },
      state_.running);
  return true;
}

/// An engine that is installed, or a model that is fetched to a path by which a server may name it.
void Interpreter::note_download(std::span<const std::string> words) {
  if (words.size() > 2 && has_any(words.first(3), "pip pip3") && has_any(words, "install")) {
    static const RE2 kPinned(R"(([a-z]+)(?:\[[\w,-]*\])?==(\d+\.\d+\.\d+)[\w.+]*)", RE2::Latin1);
    for (const std::string& word : words) {
      std::string package;
      std::string release;
      if (RE2::FullMatch(word, kPinned, &package, &release) &&
          is_engine_package(package, session_.context.servers)) {
        session_.launches.add_release(package, release, here_);
      }
    }
  }
  FetchedModel fetched = download_by(words);
  if (fetched.path.empty() || contains(fetched.model, "\x01")) return;
  session_.launches.add_model(std::move(fetched.model),
                              value_of(resolved(marked(folder()), fetched.path), here_), here_,
                              nullptr);
}

}  // namespace kvgauge::deployment::shell
