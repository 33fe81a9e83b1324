// What a script does beyond its own shell: the programs that it starts and stops, and its files.

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "base/text.h"
#include "input/deployment/images.h"
#include "input/deployment/read.h"
#include "input/deployment/shell/interpreter.h"
#include "input/deployment/slurm.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment::shell {
namespace {

constexpr int kDeepestChoice = 4;
/// What it costs to look through a command's wrappers, in the ledger's bytes.
constexpr std::size_t kRouteBytes = 1024;

/// It lies in vLLM's images, and starts only the nodes of a Ray cluster.
constexpr std::string_view kRayClusterScript = "/multi-node-serving.sh";

/// They prepare for a server, so `&&` is taken to go on after them.
constexpr std::string_view kPreparingPrograms =
    "mkdir chmod chown rm ln cp mv touch sleep apt apt-get pip pip3 uv conda module wget git hf "
    "huggingface-cli";

bool has_any(std::span<const std::string> words, std::string_view wanted) {
  return std::ranges::any_of(words, [&](const std::string& word) {
    return has_word(wanted, word.starts_with('-') ? word.substr(0, word.find('='))
                                                  : launch::program_name(word));
  });
}

/// How long and where the program runs, by the words that lead to it.
void read_leading_words(std::span<const std::string> words, Launch& launch) {
  static const RE2 kDetaches(R"(--detach(?:=true)?|-[it]*d[itmS]*)");
  const bool detaches = std::ranges::any_of(
      words, [](const std::string& word) { return RE2::FullMatch(word, kDetaches); });
  launch.detached = launch.detached || has_any(words, "tmux systemd-run") ||
                    (detaches && has_any(words, "docker podman nerdctl screen"));
  launch.elsewhere =
      launch.elsewhere || has_any(words, "ssh sbatch") ||
      (has_any(words, "srun") && has_any(words,
                                         "-w --nodelist -r --relative --exclusive --gres -G --gpus "
                                         "--gpus-per-task --gpus-per-node"));
}

/// Whether the command runs where the shell's variables do not reach.
bool is_remote(std::span<const std::string> words) {
  words = words.subspan(past_wrappers(words));
  return words.size() > 1 &&
         (words[0] == "ssh" || (has_word("docker podman", words[0]) && words[1] == "exec"));
}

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

/// The value after one of `names`, or after its "=".
std::optional<Value> option_in(const Values& words, std::string_view names) {
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string text = marked(words[i]);
    const std::string name = text.substr(0, text.find('='));
    if (!has_word(names, name)) continue;
    if (name != text) return slice(words[i], name.size() + 1);
    if (i + 1 < words.size()) return words[i + 1];
  }
  return std::nullopt;
}

void collect_commands(const Statement& statement, std::vector<const Statement*>& commands) {
  if (statement.kind == Statement::Kind::Simple) commands.push_back(&statement);
  for (const Statement& part : statement.parts) collect_commands(part, commands);
}

}  // namespace

void Interpreter::run_file(const LaunchFile& file) {
  here_ = ledger_.origin_at({file.name, 1});
  const ScriptFile script{
      value_of(file.text, here_), here_,
      resolved(kStartingFolder, launch::program_name(file.name.empty() ? "-" : file.name))};
  state_.set("HOME", variable_with(value_of("~", {})));
  state_.set("0", variable_with(value_of(script.path, {})));
  set_arguments({}, 1);
  take_job(script);
  session_.open_files.push_back(script.path);
  run_to_end(script);
}

void Interpreter::run_process(const Process& process) {
  const auto value_from = [&](const Word& word) {
    const Origin origin = ledger_.origin_at(word.place);
    Value value = value_of("", origin);
    for (launch::Piece& piece : launch::pieces_of(word.text)) {
      if (!piece.is_reference) {
        value.push_back({std::move(piece.text), origin});
        continue;
      }
      const auto unknown = std::ranges::find(process.unknowns, piece.text, &Unknown::name);
      append(value,
             ledger_.add(unknown == process.unknowns.end()
                             ? Gap{piece.text, origin, say("The file does not set it.")}
                             : Gap{piece.text, ledger_.origin_at(unknown->place), unknown->why}));
    }
    return value;
  };
  if (process.words.empty() && !process.keeps_entry) return;
  const Place& place = (process.words.empty() ? process.container : process.words).at(0).place;
  here_ = session_.latest_in_file = ledger_.origin_at(place);
  const Value start = process.folder.empty() ? folder() : value_from({process.folder, place});
  state_.set("PWD", variable_with(start));
  for (const Unknown& unknown : process.unknowns) {
    if (unknown.kind != Unknown::Kind::Variables) continue;
    state_.set(
        kUnreadVariables,
        variable_with(ledger_.add({unknown.name, ledger_.origin_at(unknown.place), unknown.why})));
  }
  for (const SeenFile& file : process.files) {
    const Origin origin = ledger_.origin_at(file.place);
    state_.set(file_key(value_of(file.path, origin)), variable_with(value_of(file.text, origin)));
  }
  for (const Word& word : process.container) site_.before.push_back(value_from(word));
  Values options;
  for (const Word& word : process.variables) {
    const Value assignment = value_from(word);
    const std::string name = word.text.substr(0, word.text.find('='));
    if (!is_variable_name(name)) continue;
    Variable variable = variable_with(slice(assignment, name.size() + 1));
    variable.exported = true;
    if (!process.container.empty()) site_.inherited[name] = marked(variable.items[0]);
    state_.set(name, std::move(variable));
    options.insert(options.end(), {value_of("-e", origin_of(assignment)), assignment});
  }
  if (!process.container.empty()) {
    options.insert(options.end(), {value_of("--entrypoint", here_), value_of("", here_)});
    site_.before.insert(site_.before.end() - 1, options.begin(), options.end());
    site_.options_at = std::min<std::size_t>(2, process.container.size() - 1);
    site_.folder_inside = kStartingFolder;
    site_.folder_outside = value_of(site_.folder_inside, {});
    const launch::Words texts = marked_words(site_.before);
    std::span<const std::string> rest = texts;
    if (const auto container = launch::take_container(rest))
      site_.mounts = launch::mounts_of(*container);
  }
  const auto run_command = [&](const std::vector<Word>& command) {
    if (command.empty()) return;
    Values words;
    for (const Word& word : command) words.push_back(value_from(word));
    here_ = session_.latest_in_file = ledger_.origin_at(command.front().place);
    run_program(std::move(words));
  };
  for (const std::vector<Word>& command : process.preparing) {
    try {
      run_command(command);
    } catch (const InputError&) {
      ledger_.spend(
          0);  // Only a limit ends the reading, since no server depends on the syntax here.
      session_.open_files.clear();
    }
  }
  session_.launches.forget_servers();
  session_.texts.clear();
  session_.documents.clear();
  session_.reached.clear();
  state_.running = {{}};
  if (process.keeps_entry) {
    here_ = session_.latest_in_file = ledger_.origin_at(place);
    Values whole = whole_words({});
    whole.erase(whole.end() - 3, whole.end() - 1);  // The empty --entrypoint.
    for (const Word& word : process.words) whole.push_back(value_from(word));
    for (const auto& given : site_.inherited) state_.set(given.first, {});
    state_.set("PWD", variable_with(value_of(std::string(kStartingFolder), {})));
    site_ = {};
    is_own_image_ = true;
    return run_program(std::move(whole));
  }
  run_command(process.words);
  std::ranges::for_each(process.others, run_command);
}

void Interpreter::take_job(const ScriptFile& script) {
  std::optional<SlurmJob> job = slurm_job_in(marked(script.text), ledger_.place_of(script.origin));
  if (!job) return;
  for (const auto& [name, value, place] : job->variables) {
    const Origin origin = ledger_.origin_at(place);
    state_.set(name,
               variable_with(
                   value ? value_of(*value, origin)
                         : ledger_.add({name, origin, say("Slurm sets it when the job starts.")})));
  }
  state_.set("SLURM_SUBMIT_DIR", variable_with(folder()));
  site_.common.details.name = job->name;
  site_.common.details.resources = std::move(job->resources);
}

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
  note_download({words.begin() + static_cast<std::ptrdiff_t>(first), words.end()});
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
      const std::optional<Value> name = option_in(launch.words, "--name");
      return name && marked(*name) == operand ? true : is_unknown && launch.detached;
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

/// A model that is fetched to a path, by which a server's words may then name it.
void Interpreter::note_download(const Values& words) {
  const launch::Words texts = marked_words(words);
  const std::string program = launch::program_name(texts[0]);
  const auto add = [&](std::string model, const std::string& path) {
    if (contains(model, "\x01")) return;
    session_.launches.add_model(std::move(model), value_of(resolved(marked(folder()), path), here_),
                                here_, nullptr);
  };
  if (texts.size() > 2 && has_any(std::span(texts).first(3), "pip pip3") &&
      has_any(texts, "install")) {
    static const RE2 kPinned(R"(([a-z]+)(?:\[[\w,-]*\])?==(\d+\.\d+\.\d+)[\w.+]*)", RE2::Latin1);
    for (const std::string& word : texts) {
      std::string package;
      std::string release;
      if (RE2::FullMatch(word, kPinned, &package, &release) &&
          is_engine_package(package, session_.context.servers)) {
        session_.launches.add_release(package, release, here_);
      }
    }
  }
  if (has_word("wget curl", program)) {
    const auto address = std::ranges::find_if(texts, [](const std::string& word) {
      return word.starts_with("https://") && word.substr(0, word.find('?')).ends_with(".gguf");
    });
    if (address == texts.end()) return;
    const std::string plain = address->substr(0, address->find('?'));
    const std::optional<Value> target =
        option_in(words, program == "wget" ? "-O --output-document" : "-o -Lo --output");
    const std::optional<Value> within = option_in(words, "-P --directory-prefix --output-dir");
    add(plain,
        target ? marked(*target)
               : fmt::format("{}/{}", within ? marked(*within) : ".", launch::program_name(plain)));
  }
  const std::optional<Value> target = option_in(words, "--local-dir");
  if (!has_word("hf huggingface-cli", program) || texts.size() < 3 || texts[1] != "download" ||
      !target)
    return;
  launch::Words operands;
  for (std::size_t i = 2; i < texts.size(); ++i) {
    if (!texts[i].starts_with('-')) {
      operands.push_back(texts[i]);
    } else if (!contains(texts[i], "=") &&
               !has_word("--quiet --force-download --resume-download", texts[i])) {
      ++i;
    }
  }
  if (operands.empty()) return;
  const std::optional<Value> revision = option_in(words, "--revision");
  const std::string repository =
      revision ? fmt::format("{}@{}", operands[0], marked(*revision)) : operands[0];
  add(repository, marked(*target));
}

Values Interpreter::exported() {
  Values variables;
  for (const auto& [name, held] : state_.variables()) {
    ledger_.spend(1);
    if (!held || !held->exported || held->is_array || held->items.empty() ||
        !is_variable_name(name))
      continue;
    variables.push_back(assignment_word(name, held->items[0]));
    ledger_.spend(variables.back());
    expander_.assumed.insert(held->assumed.begin(), held->assumed.end());
  }
  return variables;
}

/// The command with all that leads to it from the outermost shell, except the folder of that.
Values Interpreter::whole_words(const Values& words) {
  Values whole = site_.before;
  if (site_.options_at && marked(folder()) != site_.folder_inside) {
    whole.insert(whole.begin() + static_cast<std::ptrdiff_t>(*site_.options_at),
                 {value_of("-w", here_), folder()});
  }
  Values own;
  for (const auto& given : site_.inherited) {
    const State::Held held = state_.find(given.first);
    if (held && held->exported && !held->items.empty()) continue;
    own.insert(own.end(), {value_of("-u", here_), value_of(given.first, here_)});
  }
  for (Value& variable : is_remote(marked_words(words)) ? Values{} : exported()) {
    const auto [name, value] = launch::assignment_in(marked(variable));
    const auto given = site_.inherited.find(name);
    if (given == site_.inherited.end() || given->second != value)
      own.push_back(std::move(variable));
  }
  if (!own.empty() && (!whole.empty() || marked(own[0]) == "-u"))
    whole.push_back(value_of("env", here_));
  whole.insert(whole.end(), own.begin(), own.end());
  whole.insert(whole.end(), words.begin(), words.end());
  return whole;
}

void Interpreter::start_server(const Values& words, const Route& route,
                               std::optional<std::string> obstacle) {
  Launch launch = site_.common;
  launch.words = whole_words(words);
  launch.folder = site_.options_at ? site_.folder_outside : folder();
  launch.own_folder = folder();
  launch.has_own_image = launch.has_own_image || (route.in_container && !is_own_image_);
  launch.server = route.server;
  // A relative path in the words starts from the folder of the server's file.
  const auto folder_of = [&](Origin origin) {
    const std::string name = ledger_.place_of(origin).file;
    return resolved(kStartingFolder, name.substr(0, name.rfind('/') + 1));
  };
  launch.origin = folder_of(here_) == folder_of({}) ? here_ : session_.latest_in_file;
  launch.assumed.insert(expander_.assumed.begin(), expander_.assumed.end());
  const launch::Words texts = marked_words(words);
  read_leading_words(std::span(texts).first(std::min(route.before, texts.size())), launch);
  if (!route.guessed.empty()) {
    launch.assumed.insert(ledger_.remark(
        here_,
        say("{program} is taken to run the command that follows it.",
            contains(route.guessed, "\x01") ? say("The first word") : printable(route.guessed))));
  }
  if (state_.find(kUnreadVariables) && !route.in_container) {
    const Gap& gap = expander_.unread_variables();
    launch.details.unknowns.push_back(
        {gap.name, ledger_.place_of(gap.origin), gap.why, Unknown::Kind::Variables});
  }
  add_files(words, launch);
  if (obstacle) launch.details.obstacle = {ledger_.place_of(here_), std::move(*obstacle)};
  session_.launches.start(std::move(launch), state_.running);
}

void Interpreter::add_files(const Values& words, Launch& launch) {
  Values named = words;
  for (Value& variable : exported()) named.push_back(std::move(variable));
  for (std::size_t i = 1; i < named.size(); ++i) {
    const std::string path = path_in(named[i]);
    const State::Held file = state_.find(file_key(ledger_.unmarked(path, here_)));
    if (!file || file->items.empty()) continue;
    const Value& text = file->items[0];
    if (const std::optional<std::size_t> index = first_gap(text)) {
      const std::string flag = marked(named[path == marked(named[i]) ? i - 1 : i]);
      const bool matters = flag.starts_with('-') && launch.server != nullptr &&
                           launch.server->use_of_flag &&
                           launch.server->use_of_flag(flag) != launch::FlagUse::Harmless;
      const Gap& gap = ledger_.gap(*index);
      if (!matters) continue;
      launch.details.obstacle =
          is_variable_name(gap.name) || to_integer(gap.name)
              ? Remark{ledger_.place_of(gap.origin),
                       say("The script writes {name} into a file that the server reads, and its "
                           "value is not known.",
                           gap.name)}
              : Remark{ledger_.place_of(here_), say("The script writes a file that the server "
                                                    "reads, and its text is not known.")};
    } else {
      ledger_.spend(text);
      launch.assumed.insert(file->assumed.begin(), file->assumed.end());
      launch.details.files.push_back(
          {path, marked(text), ledger_.place_of(text.empty() ? here_ : text.front().origin)});
    }
  }
}

/// The site of a shell that the words start.
Site Interpreter::site_within(const Values& words, const Route& route) {
  Site site = site_;
  site.common.assumed.insert(expander_.assumed.begin(), expander_.assumed.end());
  Values leading(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(route.before));
  const launch::Words texts = marked_words(leading);
  read_leading_words(texts, site.common);
  if (leading.empty()) return site;

  std::size_t run_at = 0;
  if (route.in_container) {
    std::span<const std::string> rest;
    std::optional<launch::Container> container;
    for (; run_at < texts.size() && !container; ++run_at) {
      rest = std::span(texts).subspan(run_at);
      container = launch::take_container(rest);
    }
    if (!container) return site;
    run_at += container->program.size() - 1;
    leading.insert(leading.end() - std::ssize(rest) - 1,
                   {value_of("--entrypoint", here_), value_of("", here_)});
    site.mounts = launch::mounts_of(*container);
    const launch::Words folders = container->values_of("-w --workdir");
    site.folder_inside = folders.empty() ? std::string(kStartingFolder) : folders.back();
    if (!site_.options_at) site.folder_outside = folder();
    site.sees_environment = false;
    site.common.has_own_image = !is_own_image_;
  }
  site.before = whole_words(leading);
  if (route.in_container) site.options_at = site.before.size() - leading.size() + run_at;
  return site;
}

void Interpreter::run_child(Site site, const Values& variables, const Value& start,
                            const std::function<void(Interpreter&)>& action) {
  const bool is_apart = site.options_at != site_.options_at;
  const bool is_wrapped = site.before.size() != site_.before.size();
  // It is large, and shells may nest deeply.
  const auto child = std::make_unique<Interpreter>(session_, std::move(site));
  child->here_ = here_;
  child->state_.running = state_.running;
  for (const auto& [name, held] : state_.variables()) {
    ledger_.spend(name.size());
    const bool is_given = name == "HOME" || name == kUnreadVariables || name.starts_with("SLURM_");
    if (name.starts_with(kFilePrefix) || (is_given && !is_apart)) child->state_.put(name, held);
  }
  if (is_wrapped) child->site_.inherited.clear();
  for (const Value& assignment : variables) {
    const auto [name, text] = launch::assignment_in(marked(assignment));
    Variable variable = variable_with(slice(assignment, name.size() + 1));
    variable.exported = true;
    if (is_wrapped) child->site_.inherited[name] = text;
    child->state_.set(name, std::move(variable));
  }
  child->state_.set("PWD", variable_with(start));
  action(*child);
  state_.running = child->state_.running;
  for (const auto& [name, held] : child->state_.variables()) {
    if (!is_apart && name.starts_with(kFilePrefix) && held != state_.find(name))
      state_.put(name, held);
  }
}

void Interpreter::start_shell(const Values& words, const Route& route) {
  Values own;
  for (std::size_t i = 0; i < route.supplied; ++i)
    own.push_back(ledger_.unmarked(route.command.words[i], here_));
  own.insert(own.end(), words.begin() + static_cast<std::ptrdiff_t>(route.before), words.end());
  if (own.empty()) return;
  bool has_text = false;
  auto operand = own.begin();
  if (is_shell_name(launch::program_name(marked(own[0])))) {
    for (++operand; operand != own.end() && marked(*operand).starts_with('-'); ++operand) {
      const std::string option = marked(*operand);
      if (option.starts_with("--")) continue;
      has_text = has_text || contains(option, "c");
      if (option.ends_with('o') && operand + 1 != own.end()) ++operand;
    }
  }

  // The variables that reach it are those that would reach a server in its place.
  Values variables = exported();
  if (route.before > 0) {
    Values outside = variables;
    if (is_remote(marked_words(words))) outside.clear();
    outside.insert(outside.end(), words.begin(), words.end());
    variables.clear();
    for (const auto& [name, text] :
         route_of(outside, session_.context.servers).command.environment) {
      const std::string whole = fmt::format("{}={}", name, text);
      const auto written = std::ranges::find_if(
          outside, [&](const Value& word) { return marked(word).ends_with(whole); });
      variables.push_back(
          ledger_.unmarked(whole, written == outside.end() ? here_ : origin_of(*written)));
    }
  }
  Site site = site_within(words, route);
  Value start = route.in_container ? ledger_.unmarked(site.folder_inside, here_) : folder();
  if (route.before > 2 && marked(words[0]) == "env" && marked(words[1]) == "-C") {
    start = ledger_.unmarked(resolved(marked(start), marked(words[2])), here_);
  }
  run_child(std::move(site), variables, start, [&](Interpreter& child) {
    std::optional<ScriptFile> script;
    if (operand == own.end()) {
      if (input_ && !input_->empty()) script = {*input_, input_->front().origin, ""};
    } else if (has_text) {
      const auto written = std::ranges::find_if(*operand, [](const Run& run) { return !run.gap; });
      script = {*operand, written == operand->end() ? here_ : written->origin, ""};
      if (++operand != own.end()) child.state_.set("0", variable_with(*operand++));
    } else if (script = child.script_at(*operand); script) {
      child.state_.set("0", variable_with(value_of(script->path, {})));
      ++operand;
    } else if (!marked(*operand).ends_with(kRayClusterScript)) {
      return report_unread(
          here_, say("The script that this line runs is not beside the file, so any server that it "
                     "starts is not found. If it starts none, write the comment # kvgauge: "
                     "skip=true above it, and skip=false above the next server."));
    }
    if (!script) return;
    if (script->origin.line == 0) script->origin = here_;
    child.set_arguments({operand, own.end()}, std::nullopt);
    if (!script->path.empty()) session_.open_files.push_back(script->path);
    child.run_to_end(*script);
    if (!script->path.empty()) session_.open_files.pop_back();
  });
}

/// A command that another program hands to a shell, as in `ssh host "..."`, a job for `sbatch`, or
/// a script without the name of one. Says whether it is any of these.
bool Interpreter::start_quoted(const Values& words, const Route& route) {
  const std::string& path = route.command.words[0];
  const std::string program = launch::program_name(path);
  const auto own = words.begin() + static_cast<std::ptrdiff_t>(route.before);
  if (contains(path, "/") &&
      (!path.starts_with('/') || path.starts_with(kStartingFolder) || site_.options_at)) {
    const std::optional<ScriptFile> script = script_at(*own);
    if (!script || !is_script({"", marked(script->text)})) return false;
    start_shell(words, route);
    return true;
  }
  if (!has_word("ssh tmux screen su runuser sbatch", program)) return false;

  std::optional<ScriptFile> script;
  const auto quoted = std::find_if(own + 1, words.end(),
                                   [](const Value& word) { return contains(marked(word), " "); });
  if (quoted != words.end()) {
    script = {marked(*quoted).starts_with("--wrap=")
                  ? slice(*quoted, std::string_view("--wrap=").size())
                  : *quoted,
              here_, ""};
  } else if (input_ && !input_->empty() && input_->front().origin.line > 0) {
    script = {*input_, input_->front().origin, ""};
  } else if (program == "sbatch") {
    for (auto word = own + 1; word != words.end() && !script; ++word) {
      if (!marked(*word).starts_with('-')) script = script_at(*word);
    }
  }
  if (!script) return false;
  Site site = site_;
  read_leading_words(route.command.words, site.common);
  site.common.assumed.insert(expander_.assumed.begin(), expander_.assumed.end());
  run_child(std::move(site), has_word("tmux screen sbatch", program) ? exported() : Values{},
            folder(), [&](Interpreter& child) {
              if (program == "sbatch") {
                child.take_job(*script);
                child.set_arguments({}, 1);
                read_slurm_options(std::span(route.command.words).subspan(1),
                                   ledger_.place_of(here_), child.site_.common.details.resources);
              }
              session_.open_files.push_back(script->path);
              child.run_to_end(*script);
              session_.open_files.pop_back();
            });
  return true;
}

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
          here_, say("The image's entry point is taken to be `{entry}`.", row->entry)));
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
                 say("This looks like a model server, but its program is none that kvgauge knows. "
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

std::string Interpreter::file_key(const Value& path) {
  return fmt::format("{}{}", kFilePrefix, resolved(marked(folder()), marked(path)));
}

void Interpreter::write_file(const Value& path, Value text, bool appends) {
  if (marked(path).starts_with("/dev/")) return;
  const std::string key = file_key(path);
  if (appends) {
    const State::Held before = state_.find(key);
    // A log that has grown unknown stays so, at no further cost.
    if (before && !known(before->items.at(0))) return;
    Value whole = before ? before->items.at(0) : ledger_.add({kOutput, {}, ""});
    append(whole, text);
    text = std::move(whole);
  }
  Variable file = variable_with(std::move(text));
  file.assumed = expander_.assumed;
  state_.set(key, std::move(file));
}

/// Among the files that the script wrote or was given, through a container's mounts, beside the
/// file, or else beside it under the same name.
std::optional<Interpreter::ScriptFile> Interpreter::script_at(const Value& path) {
  const std::string whole = resolved(marked(folder()), marked(path));
  if (std::ssize(session_.open_files) > kDeepestInclusion) {
    refuse("{place}: more than {most} scripts run or source one another",
           where(ledger_.place_of(here_)), kDeepestInclusion);
  }
  std::vector<std::string> paths = {whole};
  for (const launch::Mount& mount : site_.mounts) {
    if (whole == mount.inside ||
        whole.starts_with(mount.inside == "/" ? "/" : mount.inside + "/")) {
      paths.push_back(
          resolved(marked(site_.folder_outside),
                   fmt::format("{}/{}", mount.outside, whole.substr(mount.inside.size()))));
    }
  }
  for (const std::string& one : paths) {
    const State::Held file = state_.find(fmt::format("{}{}", kFilePrefix, one));
    if (!file || file->items.at(0).empty()) continue;
    const Run& first = file->items[0].front();
    if (first.gap || first.origin.line == 0) return std::nullopt;
    return ScriptFile{file->items[0], first.origin, whole};
  }
  if (site_.options_at) paths.erase(paths.begin());
  const std::size_t exact = paths.size();
  if (site_.options_at ? !paths.empty() : !whole.starts_with(kStartingFolder))
    paths.push_back(resolved(kStartingFolder, launch::program_name(whole)));
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const std::string& one = paths[i];
    if (contains(one, "\x01") || !one.starts_with(kStartingFolder) || one == kStartingFolder)
      continue;
    if (i >= exact && std::ranges::count(session_.open_files, one) > 0) continue;
    std::optional<LaunchFile> file;
    try {
      ledger_.spend(kRouteBytes);
      file = session_.context.beside(session_.file, one.substr(kStartingFolder.size() + 1));
    } catch (const InputError&) {
      continue;  // It is a program, a folder or a model.
    }
    if (!file) continue;
    ledger_.spend(file->text.size());
    if (i >= exact) {
      site_.common.assumed.insert(
          ledger_.remark(here_, say("{file} is assumed to be the file that this line refers to.",
                                    printable(file->name))));
    }
    const Origin origin = ledger_.origin_at({file->name, 1});
    if (std::ranges::count(session_.read_files, file->name, &LaunchFile::name) == 0)
      session_.read_files.push_back(*file);
    return ScriptFile{value_of(std::move(file->text), origin), origin,
                      site_.options_at ? whole : one};
  }
  return std::nullopt;
}

bool Interpreter::is_there(const Value& path) {
  static const RE2 kSettings(R"((?:\.(?:sh|bash|conf|cfg|env)|/\.env[\w.]*)$)");
  const std::string key = file_key(path);
  if (const State::Held file = state_.find(key)) return known(file->items.at(0)).has_value();
  return RE2::PartialMatch(key, kSettings) && script_at(path);
}

}  // namespace kvgauge::deployment::shell
