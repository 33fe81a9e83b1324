#include "input/deployment/shell/route.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "input/launch/container.h"
#include "input/launch/wrappers.h"
#include "model/word_list.h"

namespace kvgauge::deployment::shell {
namespace {

constexpr std::string_view kMentioningPrograms =
    "echo printf logger cat tee less more head tail grep egrep rg sed awk cut sort uniq wc tr jq "
    "yq test [ which type whereis hash command man file stat ls find du df ldd strip cp mv ln rm "
    "mkdir rmdir touch chmod chown install tar unzip zip rsync scp curl wget git make cmake ninja "
    "pip pip3 apt apt-get dnf yum apk brew npm ps pgrep pidof pkill killall kill lsof systemctl "
    "journalctl service launchctl supervisorctl useradd usermod groupadd adduser id kubectl helm "
    "gcloud aws az alias trap shellcheck nvidia-smi module sleep notify-send";
constexpr std::string_view kContainerPrograms = "docker podman nerdctl nvidia-docker";
/// Wrappers that may not pass variables on, and so are not in the table of known ones.
constexpr std::string_view kUsualRunners =
    "ssh mpirun mpiexec screen tmux systemd-run nsys flock unbuffer runuser setpriv docker podman";

bool starts_shell(const Command& command) {
  return is_shell_name(program_of(command)) || is_script_name(command.words.front());
}

/// An unknown program before an engine's name may as well be given the name of a file or a unit.
bool has_shape_of_start(const launch::Words& words) {
  return words.size() > 1 && (words[1].starts_with('-') || has_word("serve start", words[1]));
}

std::string guessed_wrapper_of(const Command& command) {
  if (!command.surroundings) return "";
  for (const launch::Part& part : command.surroundings->parts) {
    const auto* wrapper = std::get_if<launch::Wrapper>(&part);
    if (wrapper != nullptr && !launch::wrapper_at(wrapper->words)) {
      return launch::program_name(wrapper->words.front());
    }
  }
  return "";
}

/// Each of the values that commas separate, after `option`.
void add_each(Values& run, const char* option, const Value& list) {
  std::size_t from = 0;
  for (const std::string& item : split(marked(list), ',')) {
    run.push_back(value_of(option, origin_of(list)));
    run.push_back(slice(list, from, item.size()));
    from += item.size() + 1;
  }
}

/// `docker://vllm/vllm-openai:v1`, pyxis's `nvcr.io#nvidia/vllm:1`, or a pulled
/// `vllm-openai_v1.sif`.
Value image_named(const Value& written) {
  constexpr std::string_view kScheme = "docker://";
  std::string name = marked(written);
  if (name.starts_with(kScheme)) name.erase(0, kScheme.size());
  if (name.ends_with(".sif") || name.ends_with(".sqsh")) {
    name = launch::program_name(name.substr(0, name.rfind('.')));
    if (const std::size_t tag = name.rfind('_'); tag != std::string::npos) name[tag] = ':';
  }
  std::ranges::replace(name, '#', '/');
  // Which image it is matters only for its entry point and its release.
  return value_of(contains(name, "\x01") ? "image" : name, origin_of(written));
}

}  // namespace

bool is_shell_name(std::string_view program) {
  return has_word("sh bash dash zsh ash ksh", program);
}

bool is_script_name(std::string_view path) {
  const std::size_t dot = path.rfind('.');
  return dot != path.npos && !contains(path, " ") &&
         has_word("sh bash slurm sbatch", path.substr(dot + 1));
}

std::size_t past_wrappers(std::span<const std::string> words) {
  std::size_t at = 0;
  while (at < words.size()) {
    if (launch::is_assignment(words[at])) {
      ++at;
    } else if (const auto wrapper = launch::wrapper_at(words.subspan(at))) {
      at += wrapper->wrapper.words.size();
    } else {
      break;
    }
  }
  return at;
}

bool only_mentions(std::span<const std::string> words) {
  const std::string program = launch::program_name(words.front());
  const std::string_view verb = words.size() > 1 ? std::string_view(words[1]) : "";
  if (has_word(kContainerPrograms, program)) {
    return !verb.starts_with('-') && !has_word("run exec container", verb);
  }
  return has_word(kMentioningPrograms, program) || has_word("uv conda mamba micromamba", program);
}

launch::Words marked_words(const Values& words) {
  launch::Words texts;
  texts.reserve(words.size());
  for (const Value& word : words) texts.push_back(launch::literal(marked(word)));
  return texts;
}

int memory_flags_in(std::span<const std::string> words, std::span<const launch::Server> servers) {
  int most = 0;
  for (const launch::Server& server : servers) {
    if (!server.use_of_flag) continue;
    const auto count = std::ranges::count_if(words, [&](const std::string& word) {
      // Any program has flags of one letter.
      return word.size() > 2 && word.starts_with('-') &&
             server.use_of_flag(word) == launch::FlagUse::Memory;
    });
    most = std::max(most, static_cast<int>(count));
  }
  return most;
}

bool names_server(std::string text, std::span<const launch::Server> servers) {
  constexpr std::size_t kProgramWords = 4;
  std::ranges::replace_if(
      text,
      [](char c) {
        return contains("=\"',[]\n\t", {&c, 1});
      },
      ' ');
  launch::Words words = split(text, ' ');
  std::erase(words, "");
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto first = std::span(words).subspan(i, std::min(kProgramWords, words.size() - i));
    const Command command{.words = launch::Words(first.begin(), first.end())};
    const auto is_named = [&](const launch::Server& server) {
      return (has_shape_of_start(command.words) && server.recognises(command)) ||
             (contains(words[i], "/") &&
              std::ranges::any_of(server.images, [&](const launch::Image& image) {
                return launch::is_official(image, words[i]);
              }));
    };
    if (std::ranges::any_of(servers, is_named)) return true;
  }
  return false;
}

Route route_of(const Values& words, std::span<const launch::Server> servers) {
  const launch::Words texts = marked_words(words);
  Route route{.before = past_wrappers(texts)};
  const std::span<const std::string> own = std::span(texts).subspan(route.before);
  route.command.words.assign(own.begin(), own.end());
  if (own.empty() || only_mentions(own)) return route;

  std::vector<launch::Server> programs(servers.begin(), servers.end());
  programs.push_back({starts_shell});
  // A quoted `;` must not come back as a separator, as it does for the first sheets.
  launch::Words plain = texts;
  for (std::string& word : plain) {
    if (launch::is_separator(launch::text_in(word))) word = "separator";
  }
  Command command = launch::read_command(plain, programs);
  if (command.words.empty()) return route;
  const auto server = std::ranges::find_if(
      servers, [&](const launch::Server& one) { return one.recognises(command); });
  const bool is_shell = starts_shell(command);
  const std::string guessed = guessed_wrapper_of(command);
  if (!is_shell && server == servers.end()) return route;
  if (!guessed.empty() && !has_word(kUsualRunners, guessed) && !has_shape_of_start(command.words)) {
    return route;
  }

  if (const launch::Container* container = launch::container_of(command)) {
    route.in_container = true;
    const bool is_entry = !container->entry.empty() && container->entry[0] == command.words[0];
    route.supplied = is_entry ? container->entry.size() : 0;
  }
  route.before = words.size() - std::min(words.size(), command.words.size() - route.supplied);
  if (!has_word(kUsualRunners, guessed)) route.guessed = guessed;
  if (is_shell) {
    route.kind = Route::Kind::Shell;
  } else {
    route.server = &*server;
    const bool is_client = server->is_client != nullptr && server->is_client(command);
    route.kind = is_client ? Route::Kind::Client : Route::Kind::Server;
    const auto only_asks = [](const std::string& word) {
      return has_word("-h --help --version --list-devices", word.substr(0, word.find('=')));
    };
    if (std::ranges::any_of(command.words, only_asks)) return {};
  }
  route.command = std::move(command);
  return route;
}

Values as_docker_run(Values words, const Values& exported) {
  constexpr std::string_view kValued =
      "-B --bind --env --env-file -H --home --pwd --cwd -W --workdir -o --overlay -S --scratch "
      "--mount --hostname --network --no-mount --app --container-image --container-mounts "
      "--container-workdir --container-name --container-env";
  const launch::Words texts = marked_words(words);
  const std::size_t program = past_wrappers(texts);
  const bool is_apptainer = program + 2 < texts.size() &&
                            has_word("exec run", texts[program + 1]) &&
                            has_word("apptainer singularity", launch::program_name(texts[program]));
  const auto pyxis = std::ranges::find_if(
      texts, [](const std::string& word) { return word.starts_with("--container-image="); });
  if (!is_apptainer && pyxis - texts.begin() >= static_cast<std::ptrdiff_t>(program)) return words;

  const Origin origin = origin_of(words.front());
  Values before;
  Values options;
  Value image;
  bool passes_variables = true;
  bool has_entry = is_apptainer && texts[program + 1] == "run";
  std::size_t at = is_apptainer ? program + 2 : 0;
  if (is_apptainer)
    before.assign(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(program));
  for (; at < words.size() && (is_apptainer ? texts[at].starts_with('-') : at < program); ++at) {
    const std::string name = texts[at].substr(0, texts[at].find('='));
    if (!is_apptainer && !contains(name, "-container-")) {
      before.push_back(words[at]);
      continue;
    }
    Value value = slice(words[at], name.size() + 1);
    if (name == texts[at] && has_word(kValued, name) && at + 1 < words.size()) value = words[++at];
    if (has_word("-B --bind --container-mounts", name)) add_each(options, "-v", value);
    if (name == "--env") options.insert(options.end(), {value_of("-e", origin), value});
    if (name == "--env-file") options.insert(options.end(), {value_of(name, origin), value});
    if (has_word("--pwd --cwd --container-workdir", name)) add_each(options, "-w", value);
    if (name == "--container-image") image = value;
    has_entry = has_entry || name == "--container-entrypoint";
    passes_variables = passes_variables && !has_word("-e --cleanenv -C --containall", name);
  }
  if (is_apptainer && at == words.size()) return words;
  if (is_apptainer) image = words[at++];

  Values run = before;
  for (const char* word : {"docker", "run", "--ipc=host"}) run.push_back(value_of(word, origin));
  Values variables = exported;
  variables.insert(variables.end(), before.begin(), before.end());
  Values overriding;
  for (const Value& variable : variables) {
    const std::string text = marked(variable);
    if (!launch::is_assignment(text)) continue;
    if (text.starts_with("APPTAINERENV_") || text.starts_with("SINGULARITYENV_")) {
      overriding.insert(overriding.end(),
                        {value_of("-e", origin), slice(variable, text.find('_') + 1)});
    } else if (passes_variables) {
      run.insert(run.end(), {value_of("-e", origin), variable});
    }
  }
  run.insert(run.end(), overriding.begin(), overriding.end());
  run.insert(run.end(), options.begin(), options.end());
  if (!has_entry) run.insert(run.end(), {value_of("--entrypoint", origin), value_of("", origin)});
  run.push_back(image_named(image));
  run.insert(run.end(), words.begin() + static_cast<std::ptrdiff_t>(at), words.end());
  return run;
}

bool has_any(std::span<const std::string> words, std::string_view wanted) {
  return std::ranges::any_of(words, [&](const std::string& word) {
    return has_word(wanted, word.starts_with('-') ? word.substr(0, word.find('='))
                                                  : launch::program_name(word));
  });
}

bool is_remote(std::span<const std::string> words) {
  words = words.subspan(past_wrappers(words));
  return words.size() > 1 &&
         (words[0] == "ssh" || (has_word("docker podman", words[0]) && words[1] == "exec"));
}

}  // namespace kvgauge::deployment::shell
