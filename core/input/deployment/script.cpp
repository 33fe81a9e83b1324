#include "input/deployment/script.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "input/deployment/binary_size.h"
#include "input/deployment/comments.h"
#include "input/deployment/shell/interpreter.h"
#include "input/deployment/slurm.h"
#include "input/launch/container.h"
#include "input/launch/wrappers.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

constexpr std::size_t kLargestScript = std::size_t{1} << 20;

/// The last of the container's options that has one of `names`, in its place.
std::optional<Word> container_option(const launch::Container& container, std::string_view names,
                                     const FoundServer& server) {
  const launch::Words values = container.values_of(names);
  if (values.empty()) return std::nullopt;
  const auto written = std::ranges::find_if(
      server.words, [&](const Word& word) { return word.text.ends_with(values.back()); });
  return Word{values.back(), written == server.words.end() ? server.place : written->place};
}

void add_container_limits(const launch::Container& container, FoundServer& server) {
  Resources& resources = server.resources;
  const auto size_in = [&](const Word& option) {
    const std::optional<Bytes> size = binary_size(option.text);
    if (!size)
      server.remarks.push_back({option.place, say("This size is not known, so it is not judged.")});
    return size == Bytes{0} ? std::nullopt : size;
  };
  if (const std::optional<Word> limit = container_option(container, "-m --memory", server)) {
    resources.memory_limit = size_in(*limit);
    resources.memory_place = limit->place;
  }
  const bool mounts_own =
      std::ranges::any_of(launch::mounts_of(container),
                          [](const launch::Mount& mount) { return mount.inside == "/dev/shm"; });
  const std::optional<Word> ipc = container_option(container, "--ipc", server);
  if (!mounts_own && container.values_of("--pod").empty() &&
      (!ipc || has_word("private shareable", ipc->text))) {
    const std::optional<Word> size = container_option(container, "--shm-size", server);
    resources.shared_memory = size ? size_in(*size) : kUsualSharedMemory;
    resources.shared_memory_place = size ? size->place : server.place;
  }
  if (const std::optional<Word> cards = container_option(container, "--gpus", server)) {
    const std::optional<std::int64_t> count = to_integer(cards->text);
    if (count > 0) resources.cards = count;
    if (count > 0 || (cards->text == "all" && !resources.cards)) {
      resources.cards_place = cards->place;
    }
  }
  const std::optional<Word> name = container_option(container, "--name", server);
  if (name && launch::references_in(name->text).empty()) server.name = name->text;
}

/// What the `srun` or the container among a server's words asks for.
void add_asked_resources(FoundServer& server) {
  const launch::Words words = texts_of(server.words);
  for (std::size_t at = 0; at < words.size(); ++at) {
    std::span<const std::string> rest = std::span(words).subspan(at);
    if (const std::optional<launch::Container> container = launch::take_container(rest)) {
      return add_container_limits(*container, server);
    }
    if (words[at] != "srun") continue;
    // A step on one node may be the head of a server that spans the job's.
    const std::int64_t nodes = server.resources.nodes;
    read_slurm_options(launch::wrapper_at(rest).value().wrapper.words, server.words[at].place,
                       server.resources);
    server.resources.nodes = std::max(nodes, server.resources.nodes);
  }
}

Found found_by(shell::Session& session, shell::Interpreter& interpreter) {
  interpreter.report_unreached();
  Found found = session.launches.found();
  for (FoundServer& server : found.servers) add_asked_resources(server);
  for (const LaunchFile& file : session.read_files) add_comments(file, found);
  return found;
}

}  // namespace

bool runs_script(std::span<const std::string> words) {
  const std::size_t first = shell::past_wrappers(words);
  return first < words.size() && (shell::is_shell_name(launch::program_name(words[first])) ||
                                  shell::is_script_name(words[first]));
}

Found read_process(const Process& process, const LaunchFile& file, const Context& context) {
  shell::Session session(file, context);
  shell::Interpreter interpreter(session, {});
  interpreter.run_process(process);
  return found_by(session, interpreter);
}

bool holds_further_words(std::string_view name) {
  static const RE2 kFurtherWords("(?i)ARGS|OPTS|OPTIONS|FLAGS|EXTRA");
  return RE2::PartialMatch(name, kFurtherWords);
}

bool is_script(const LaunchFile& file) {
  static const RE2 kFirstLine(R"(\A\s*#![^\n]*[/ ](?:ba|da|z|a|k)?sh\b)", RE2::Latin1);
  static const RE2 kJob(R"(\A(?:[ \t]*(?:#[^\n]*)?\n)*#SBATCH\b)", RE2::Latin1);
  static const RE2 kOtherText(
      R"(\A(?:[ \t]*(?:#[^\n]*)?\n)*(?:\s*$|---|[\[{<]|[\w"'.-]+[ \t]*:|- ))", RE2::Latin1);
  const std::string_view start = std::string_view(file.text).substr(0, 4096);
  const std::string name = launch::program_name(file.name);
  if (name.ends_with(".md") || name.ends_with(".j2") || name.ends_with(".tpl")) return false;
  return shell::is_script_name(name.substr(name.rfind(' ') + 1)) ||
         RE2::PartialMatch(start, kFirstLine) || RE2::PartialMatch(start, kJob) ||
         (file.name == "-" && !RE2::PartialMatch(start, kOtherText));
}

Found read_script(const LaunchFile& file, const Context& context) {
  if (file.text.size() > kLargestScript) {
    refuse("{place}: exceeds the limit of {most} bytes for a script", where({file.name}),
           grouped(kLargestScript));
  }
  shell::Session session(file, context);
  shell::Interpreter interpreter(session, {.sees_environment = true});
  interpreter.run_file(file);
  Found found = found_by(session, interpreter);
  add_comments(file, found);
  return found;
}

}  // namespace kvgauge::deployment
