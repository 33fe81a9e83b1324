// The shells that a script starts, by themselves or through a container, ssh, tmux or sbatch.

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "base/text.h"
#include "input/deployment/shell/interpreter.h"
#include "input/deployment/slurm.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment::shell {
namespace {

/// It lies in vLLM's images, so it is never beside the file, and only joins the nodes of a Ray
/// cluster. Any other script that cannot be read may start a server.
constexpr std::string_view kRayClusterScript = "/multi-node-serving.sh";

}  // namespace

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

}  // namespace kvgauge::deployment::shell
