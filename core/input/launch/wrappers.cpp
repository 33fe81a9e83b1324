#include "input/launch/wrappers.h"

#include <algorithm>
#include <iterator>

#include "base/text.h"
#include "model/word_list.h"

namespace kvgauge::launch {
namespace {

struct KnownWrapper {
  std::string_view programs;
  std::string_view verb;
  std::string_view valued;  ///< Its options that take the next word.
  /// The options with which it is still harmless. Nothing where it never is.
  std::optional<std::string_view> harmless;
  std::size_t operands = 0;
  Passes passes = Passes::All;
};

constexpr KnownWrapper kWrappers[] = {
    {"env", "", "-u --unset -C --chdir", "-u --unset"},
    {"nohup", "", "", ""},
    {"time", "", "-f --format -o --output", "-p -v --verbose -f --format", 0,
     Passes::AllFromBehind},
    {"nice", "", "-n --adjustment", "-n --adjustment"},
    {"ionice", "", "-c --class -n --classdata", "-c --class -n --classdata -t"},
    {"stdbuf", "", "-i -o -e", "-i -o -e --input --output --error"},
    {"taskset", "", "", "-c --cpu-list -a --all-tasks", 1},
    {"chrt", "", "", "-b -f -i -o -r --batch --fifo --idle --other --rr", 1},
    {"timeout", "", "-k --kill-after -s --signal", "-k --kill-after -s --signal --foreground", 1},
    {"numactl", "",
     "-i --interleave -w --weighted-interleave -m --membind -N --cpunodebind -C --physcpubind -p "
     "--preferred -P --preferred-many",
     "-i --interleave -w --weighted-interleave -m --membind -N --cpunodebind -C --physcpubind -p "
     "--preferred -P --preferred-many -l --localalloc -a --all -b --balancing"},
    {"caffeinate", "", "-t -w", "-d -i -m -s -u -t"},
    {"setsid", "", ""},
    {"tini dumb-init catatonit", "", "-p -e -r --rewrite"},
    {"gosu su-exec", "", "", {}, 1},
    {"sudo doas",
     "",
     "-u --user -g --group -D --chdir -p --prompt -C -h --host -R -T",
     {},
     0,
     Passes::None},
    {"srun", "",
     "-A --account -c --cpus-per-task -C --constraint -D --chdir -e --error -G --gpus --gres "
     "--gpus-per-node --gpus-per-task -J --job-name --mem --mem-per-cpu --mem-per-gpu -N --nodes "
     "-n --ntasks --ntasks-per-node -o --output -p --partition -q --qos -t --time -w --nodelist "
     "-x --exclude --jobid --export --mpi --cpu-bind --reservation -r --relative "
     "--gpu-bind --cpus-per-gpu --container-image --container-mounts --container-workdir"},
    // These install and run what a project's own files ask for.
    {"uv poetry pdm pipenv hatch pixi", "run",
     "--with --with-requirements -p --python --project --directory --extra --group --env-file "
     "--index --package -e --environment"},
    {"uvx", "", "--from --with -p --python --index"},
    {"conda mamba micromamba", "run", "-n --name -p --prefix --cwd"},
};

/// "-n" of "-n10", "--membind" of "--membind=0".
std::string_view option_name(std::string_view word) {
  return word.starts_with("--") ? word.substr(0, word.find('=')) : word.substr(0, 2);
}

void read_environment_option(std::string_view name, std::string_view value, ReadWrapper& read) {
  if (program_name(read.wrapper.words.front()) == "env") {
    if (has_word("-i --ignore-environment", name)) read.passes = Passes::None;
    if (has_word("-u --unset", name)) read.removed.emplace_back(value);
  } else if (name == "--preserve-env" && !value.empty()) {
    std::ranges::move(split(value, ','), std::back_inserter(read.kept));
  } else if (has_word("-E --preserve-env", name) && read.passes == Passes::None) {
    read.passes = Passes::AllFromBehind;
  }
}

}  // namespace

std::optional<ReadWrapper> wrapper_at(std::span<const std::string> words) {
  const std::string program = program_name(words.front());
  const auto* known = std::ranges::find_if(kWrappers, [&](const KnownWrapper& one) {
    return has_word(one.programs, program) &&
           (one.verb.empty() || (words.size() > 1 && words[1] == one.verb));
  });
  if (known == std::end(kWrappers)) return std::nullopt;

  ReadWrapper read{.passes = known->passes, .takes_variables = has_word("env sudo time", program)};
  read.wrapper = {{words.front()}, known->harmless.has_value()};
  read.on_windows = known->verb == "run" || program == "uvx";
  std::size_t next = known->verb.empty() ? 1 : 2;
  while (next < words.size() && words[next].starts_with('-')) {
    const std::string_view word = words[next++];
    if (word == "--") break;
    const std::string_view name = option_name(word);
    std::string_view value = word.substr(name.size());
    if (value.starts_with('=')) value.remove_prefix(1);
    const bool valued = has_word(known->valued, name);
    if (valued && word == name && next < words.size()) value = words[next++];
    // Letters after a switch are more switches, which the table has not been asked about.
    const bool clustered = !valued && !word.starts_with("--") && word != name;
    if (clustered || !has_word(known->harmless.value_or(""), name)) read.wrapper.harmless = false;
    read_environment_option(name, value, read);
  }
  next = std::min(next + known->operands, words.size());
  read.wrapper.words.assign(words.begin(), words.begin() + static_cast<std::ptrdiff_t>(next));
  return read;
}

std::optional<Shell> shell_at(std::span<const std::string> words) {
  if (!has_word("sh bash dash zsh ash ksh", program_name(words.front()))) return std::nullopt;
  bool has_text = false;
  std::size_t next = 1;
  for (; next < words.size() && words[next].starts_with('-'); ++next) {
    if (words[next].starts_with("--")) continue;
    has_text = has_text || contains(words[next], "c");
    if (words[next].ends_with('o')) ++next;  // As in "-eo pipefail".
  }
  if (!has_text || next >= words.size()) return std::nullopt;
  const auto text = words.begin() + static_cast<std::ptrdiff_t>(next);
  return Shell{Words(words.begin(), text), Words(text + 1, words.end()), references_in(*text)};
}

}  // namespace kvgauge::launch
