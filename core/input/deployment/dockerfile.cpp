#include "input/deployment/dockerfile.h"

#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "base/text.h"
#include "input/deployment/comments.h"
#include "input/deployment/dockerfile_lines.h"
#include "input/deployment/script.h"
#include "input/deployment/shell/expander.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

constexpr std::size_t kLargestDockerfile = std::size_t{1} << 20;
constexpr std::size_t kMostDockerStages = 256;

struct DockerStage {
  std::string name;
  shell::Value image;
  std::map<std::string, shell::Value> variables;
  std::map<std::string, shell::Value> build_arguments;
  shell::Assumed assumed;
  /// Nothing where the base image's holds.
  std::optional<shell::Values> entry;
  std::optional<shell::Values> command;
  shell::Values shell_words;
  std::string folder;  ///< Marked; empty where it is the base image's.
  /// What it copies in, as the mounts that would do the same.
  shell::Values mounts;
  std::vector<SeenFile> files;
  std::vector<shell::Values> build_steps;
  std::vector<Annotation> annotations;
  std::optional<Remark> obstacle;
  bool sets_command = false;  ///< Itself, and not by a stage that it builds on.
  bool sets_entry = false;
};

class DockerfileReader {
 public:
  DockerfileReader(const LaunchFile& file, const Context& context)
      : file_(file),
        context_(context),
        lines_(docker_lines(file, ledger_)),
        expander_(
            ledger_, state_, [](const std::string&) { return std::nullopt; },
            // Docker runs no commands in a value.
            [](const launch::WordPart& part) {
              return shell::value_of(fmt::format("$({})", part.text), {0, part.line});
            }) {
    expander_.source = &source_;
  }

  Found found() && {
    for (const DockerInstruction& instruction : lines_.instructions) {
      const shell::Ledger::Level level(ledger_, instruction.origin);
      try {
        follow(instruction);
      } catch (const launch::ShellError& error) {
        refuse("{place}: {cause}", where(ledger_.place_of(instruction.origin)), error.what());
      }
    }
    Found all;
    for (const DockerStage& stage : stages_) {
      // An earlier stage that says what to run is there to be built with --target.
      const bool is_target =
          (stage.sets_command || stage.sets_entry) && std::ranges::count(bases_, stage.name) == 0;
      if (is_target || &stage == &stages_.back()) add_servers(stage, all);
    }
    return all;
  }

 private:
  /// With quotes and variables as a shell has them, but a value is never split.
  shell::Values words_in(const shell::Value& text, bool splits = true) {
    std::string written;
    for (const shell::Run& run : text) {
      for (const char sign : run.text) {
        if (sign == lines_.escape) {
          written += '\\';
        } else {
          written.append(sign == '\\' || sign == '`' ? 1 : 0, '\\').append(1, sign);
        }
      }
      // The lexer counts the lines by these.
      const int lines = &run == &text.back() ? 0 : (&run + 1)->origin.line - run.origin.line;
      for (int i = 0; i < lines; ++i) written += "\\\n";
    }
    if (text.empty()) return {};
    launch::ShellLexer lexer(written, launch::Dialect::Script, text.front().origin.line);
    shell::Values words;
    if (!splits) return {expander_.text(std::move(lexer).operand(false))};
    for (shell::Parts parts = lexer.next_plain_word(); !parts.empty();
         parts = lexer.next_plain_word()) {
      words.push_back(expander_.text(parts));
    }
    return words;
  }

  void set(const std::string& name, shell::Value value) {
    if (!shell::is_variable_name(name)) return;
    shell::Variable variable = shell::variable_with(std::move(value));
    variable.assumed = expander_.assumed;
    state_.set(name, std::move(variable));
  }

  /// `A=1 B=2`, or the older `A the rest of the line`.
  std::vector<std::pair<std::string, shell::Value>> pairs_in(const DockerInstruction& instruction) {
    const std::string whole = shell::marked(instruction.text);
    const std::string first = whole.substr(0, whole.find_first_of(" \t"));
    std::vector<std::pair<std::string, shell::Value>> pairs;
    if (!contains(first, "=") && instruction.name != "ARG") {
      const shell::Values rest = words_in(
          shell::slice(instruction.text,
                       std::min(whole.find_first_not_of(" \t", first.size()), whole.size())),
          false);
      if (!rest.empty()) pairs.emplace_back(first, rest[0]);
      return pairs;
    }
    for (const shell::Value& word : words_in(instruction.text)) {
      const std::string text = shell::marked(word);
      const std::string name = text.substr(0, text.find('='));
      if (name == text && instruction.name != "ARG") {
        refuse("{place}: {instruction} takes NAME=value; put a value with spaces in quotes",
               where(ledger_.place_of(instruction.origin)), instruction.name);
      }
      shell::Value value =
          name == text ? shell::Value{} : shell::value_of("", shell::origin_of(word));
      shell::append(value, shell::slice(word, name.size() + 1));
      pairs.emplace_back(name, std::move(value));
    }
    return pairs;
  }

  void follow(const DockerInstruction& instruction) {
    const std::string& name = instruction.name;
    if (name == "ARG") return declare_arguments(instruction);
    if (name == "FROM") return start_stage(instruction);
    if (stages_.empty())
      refuse("{place}: {instruction} comes before any FROM",
             where(ledger_.place_of(instruction.origin)), name);
    DockerStage& stage = stages_.back();
    if (name == "ENV") {
      for (auto& [variable, value] : pairs_in(instruction)) {
        set(variable, value);
        stage.variables[variable] = std::move(value);
      }
    } else if (name == "LABEL") {
      for (const auto& [label, value] : pairs_in(instruction)) {
        if (!label.starts_with(kAnnotationPrefix)) continue;
        const Word word = ledger_.word_of(value, unknowns_);
        stage.annotations.push_back(
            {label.substr(kAnnotationPrefix.size()), launch::text_in(word.text), word.place});
      }
    } else if (name == "WORKDIR") {
      for (const shell::Value& path : words_in(instruction.text, false))
        stage.folder = shell::resolved(stage.folder, shell::marked(path));
    } else if (name == "SHELL") {
      stage.shell_words = exec_form(instruction.text).value_or(stage.shell_words);
    } else if (name == "CMD") {
      stage.command = command_in(instruction);
      stage.sets_command = true;
    } else if (name == "ENTRYPOINT") {
      stage.entry = command_in(instruction);
      stage.sets_entry = true;
      if (!stage.sets_command) stage.command.emplace();
    } else if (name == "RUN") {
      add_build_step(instruction);
    } else if (name == "COPY" || name == "ADD") {
      copy(instruction);
    }
    stage.assumed.merge(expander_.assumed);
    expander_.assumed.clear();
  }

  void declare_arguments(const DockerInstruction& instruction) {
    for (auto& [name, value] : pairs_in(instruction)) {
      if (const auto global = globals_.find(name); value.empty() && global != globals_.end())
        value = global->second;
      // An empty default mostly stands for a value that the build must be given.
      if (shell::marked(value).empty() && (value.empty() || !holds_further_words(name))) {
        value = ledger_.add({name, instruction.origin,
                             say("It is an argument of the build, and the file gives it no value."),
                             shell::Gap::Kind::Optional});
      }
      if (!stages_.empty() && stages_.back().variables.contains(name)) continue;
      const shell::Assumed before = expander_.assumed;
      if (shell::known(value)) {
        expander_.assumed.insert(ledger_.remark(
            instruction.origin,
            say("The image is assumed to be built with the default of {name}.", printable(name))));
      }
      set(name, value);
      expander_.assumed = before;
      (stages_.empty() ? globals_ : stages_.back().build_arguments)[name] = std::move(value);
    }
  }

  void start_stage(const DockerInstruction& instruction) {
    if (stages_.size() == kMostDockerStages) {
      refuse("{place}: more than {most} stages", where(ledger_.place_of(instruction.origin)),
             kMostDockerStages);
    }
    // Only the arguments before the first FROM are seen here, and nothing else sees them.
    if (stages_.empty()) {
      for (const auto& global : globals_) held_globals_[global.first] = state_.find(global.first);
    }
    state_.rewind(without_variables_);
    for (const auto& [name, held] : held_globals_) state_.put(name, held);
    const shell::Values words = words_in(instruction.text);
    state_.rewind(without_variables_);
    if (words.empty())
      refuse("{place}: FROM names no image", where(ledger_.place_of(instruction.origin)));

    DockerStage stage{.image = words[0],
                      .shell_words = {shell::value_of("/bin/sh", instruction.origin),
                                      shell::value_of("-c", instruction.origin)}};
    const auto base =
        std::ranges::find(stages_, lower(shell::marked(words[0])), &DockerStage::name);
    if (base != stages_.end()) {
      ledger_.spend(file_.text.size());
      bases_.push_back(base->name);
      stage = *base;
      stage.sets_command = stage.sets_entry = false;
    }
    stage.name = words.size() > 2 ? lower(shell::marked(words[2])) : "";
    stage.assumed.merge(expander_.assumed);
    expander_.assumed.clear();
    for (const auto& [name, value] : stage.build_arguments) set(name, value);
    for (const auto& [name, value] : stage.variables) set(name, value);
    stages_.push_back(std::move(stage));
  }

  shell::Values command_in(const DockerInstruction& instruction) {
    if (std::optional<shell::Values> words = exec_form(instruction.text)) return std::move(*words);
    DockerStage& stage = stages_.back();
    const std::string whole = shell::marked(instruction.text);
    if (instruction.name != "RUN" && whole.starts_with('[') && !whole.starts_with("[ -") &&
        !whole.starts_with("[[") && whole.ends_with(']')) {
      stage.obstacle = {ledger_.place_of(instruction.origin),
                        say("This list is not JSON, so Docker hands it to a shell. Give each word "
                            "in straight double quotes, with a comma between them.")};
    }
    // With line feeds that a shell takes out again, each word keeps its line.
    shell::Value text;
    for (const shell::Run& run : instruction.text) {
      for (int line = text.empty() ? run.origin.line : text.back().origin.line;
           line < run.origin.line; ++line) {
        if (!contains(whole, "'")) text.push_back({"\\\n", run.origin});
      }
      text.push_back(run);
    }
    shell::Values words = stage.shell_words;
    for (shell::Value& word : words)
      word = shell::value_of(shell::marked(word), instruction.origin);
    words.push_back(shell::value_of(shell::marked(text),
                                    text.empty() ? instruction.origin : text.front().origin));
    return words;
  }

  /// It may fetch a model, install a release or write a script.
  void add_build_step(const DockerInstruction& instruction) {
    DockerStage& stage = stages_.back();
    shell::Values words = command_in(instruction);
    if (words.empty()) return;
    if (instruction.documents.size() == 1 && shell::marked(instruction.text).starts_with("<<") &&
        !contains(shell::marked(instruction.text), " ")) {
      words.back() = instruction.documents[0];
    } else {
      for (std::size_t i = 0; i < instruction.documents.size(); ++i) {
        std::string delimiter = instruction.delimiters[i];
        std::erase_if(delimiter, [](char c) { return c == '"' || c == '\''; });
        words.back().push_back(
            {fmt::format("\n{}{}", shell::marked(instruction.documents[i]), delimiter),
             instruction.origin});
      }
    }
    shell::Values step = {shell::value_of("env", instruction.origin)};
    if (!stage.folder.empty())
      step.insert(step.end(), {shell::value_of("-C", instruction.origin),
                               ledger_.unmarked(stage.folder, instruction.origin)});
    for (const auto& [name, value] : stage.build_arguments) {
      if (!stage.variables.contains(name)) step.push_back(shell::assignment_word(name, value));
    }
    step.insert(step.end(), words.begin(), words.end());
    for (const shell::Value& word : step) ledger_.spend(word);
    stage.build_steps.push_back(std::move(step));
  }

  bool is_file_beside(const std::string& path) const {
    const std::string name = launch::program_name(path);
    if (name.empty() || name == "." || name == "..") return false;
    try {
      return contains(name, ".") || context_.beside(file_, path);
    } catch (const InputError&) {
      return false;
    }
  }

  void copy(const DockerInstruction& instruction) {
    DockerStage& stage = stages_.back();
    const shell::Values words = exec_form(instruction.text).value_or(words_in(instruction.text));
    const bool from_elsewhere =
        std::ranges::any_of(instruction.options,
                            [](const std::string& option) { return option.starts_with("--from"); });
    if (words.size() < 2 || from_elsewhere || !shell::known(words.back())) return;
    const std::string target = shell::marked(words.back());
    const std::string whole = shell::resolved(stage.folder, target);
    const shell::Origin origin = instruction.origin;
    if (!instruction.documents.empty()) {
      const shell::Value& document = instruction.documents[0];
      const bool expands = instruction.delimiters[0].find_first_of("\"'") == std::string::npos;
      const shell::Value text =
          expander_.document({shell::marked(document), document[0].origin.line, expands});
      // What the build does not set is left for the script's own shell to name.
      std::vector<Unknown> unused;
      stage.files.push_back({whole, launch::text_in(ledger_.word_of(text, unused).text),
                             ledger_.place_of(document[0].origin)});
      return;
    }
    for (const shell::Value& word : std::span(words).first(words.size() - 1)) {
      const std::string path = shell::marked(word);
      if (!shell::known(word) || path.find_first_of("*?") != std::string::npos) continue;
      const bool into_folder =
          words.size() > 2 || target.ends_with('/') || target == "." || whole == stage.folder;
      const std::string inside = into_folder && is_file_beside(path)
                                     ? shell::resolved(whole, launch::program_name(path))
                                     : whole;
      if (contains(path, "://")) {
        stage.build_steps.push_back({shell::value_of("wget", origin), word,
                                     shell::value_of("-O", origin),
                                     shell::value_of(inside, origin)});
      } else {
        stage.mounts.push_back(ledger_.unmarked(
            fmt::format("{}:{}", shell::resolved(shell::kStartingFolder, "./" + path), inside),
            origin));
      }
    }
  }

  /// With `with_entry`, only one that starts its engine by itself.
  bool is_engines(const shell::Value& name, bool with_entry) const {
    const std::string image = shell::marked(name);
    return std::ranges::any_of(context_.servers, [&](const launch::Server& server) {
      return std::ranges::any_of(server.images, [&](const launch::Image& one) {
        return (!with_entry || !one.entry.empty()) && launch::is_image(one, image);
      });
    });
  }

  std::vector<Word> words_from(const shell::Values& values) {
    std::vector<Word> words;
    words.reserve(values.size());
    for (const shell::Value& value : values) words.push_back(ledger_.word_of(value, unknowns_));
    return words;
  }

  Process process_of(const DockerStage& stage) {
    const shell::Origin origin = shell::origin_of(stage.image);
    shell::Values command = stage.entry.value_or(shell::Values{});
    if (stage.command) command.insert(command.end(), stage.command->begin(), stage.command->end());
    const shell::Origin start = command.empty() ? origin : shell::origin_of(command[0]);
    shell::Values run = {shell::value_of("docker", start), shell::value_of("run", start)};
    for (const shell::Value& mount : stage.mounts)
      run.insert(run.end(), {shell::value_of("-v", shell::origin_of(mount)), mount});
    shell::Values variables;
    for (const auto& [name, value] : stage.variables)
      variables.push_back(shell::assignment_word(name, value));

    Process process{.files = stage.files};
    const std::string folder = stage.folder.empty() && !stage.mounts.empty() ? "/" : stage.folder;
    process.folder = ledger_.word_of(ledger_.unmarked(folder, origin), unknowns_).text;
    process.variables = words_from(variables);
    // An image that is not known cannot give a release, and the command may still be read.
    run.push_back(shell::known(stage.image) ? stage.image : shell::value_of("<image>", origin));
    process.container = words_from(run);
    process.words = words_from(command);
    process.keeps_entry =
        !stage.entry && (is_engines(stage.image, true) ||
                         (!command.empty() && shell::marked(command[0]).starts_with('-')));
    for (const shell::Values& step : stage.build_steps)
      process.preparing.push_back(words_from(step));
    process.unknowns = unknowns_;
    return process;
  }

  void add_servers(const DockerStage& stage, Found& all) {
    const Place start = ledger_.place_of(shell::origin_of(stage.image));
    Found found;
    if (stage.entry || stage.command || !stage.variables.empty())
      found = read_process(process_of(stage), file_, context_);
    if (stage.obstacle && found.servers.empty())
      found.servers.push_back({.place = stage.obstacle->place});
    if (found.servers.empty() && !stage.entry && !stage.command && is_engines(stage.image, true)) {
      all.remarks.push_back(
          {start,
           say("The image is given its model when it is run, so there is nothing to judge here.")});
    }
    if (found.servers.empty() && !found.remarks.empty() && is_engines(stage.image, false)) {
      // What could not be read on an engine's image is most likely its server.
      found.servers.push_back(
          {.place = found.remarks.back().place, .obstacle = found.remarks.back()});
      found.remarks.pop_back();
    }
    for (FoundServer& server : found.servers) {
      server.name = stage.name;
      server.resources = {};  // Whoever runs the image gives them.
      server.annotations.insert(server.annotations.end(), stage.annotations.begin(),
                                stage.annotations.end());
      std::ranges::move(ledger_.remarks_on(stage.assumed), std::back_inserter(server.remarks));
      if (stage.obstacle) server.obstacle = stage.obstacle;
    }
    add_found(std::move(found), all);
  }

  const LaunchFile& file_;
  const Context& context_;
  shell::Ledger ledger_;
  DockerLines lines_;
  shell::State state_{ledger_};
  shell::State::Fork without_variables_ = state_.fork({});
  shell::ScriptText source_;
  shell::Expander expander_;
  std::map<std::string, shell::Value> globals_;
  shell::State::Variables held_globals_;
  std::vector<DockerStage> stages_;
  std::vector<std::string> bases_;  ///< The stages that others build on.
  std::vector<Unknown> unknowns_;
};

}  // namespace

bool is_dockerfile(const LaunchFile& file) {
  static const RE2 kName(R"((?i)(?:.*\.)?(?:docker|container)file(?:[._-].*)?)");
  static const RE2 kOtherName(
      R"((?i).*\.(?:md|j2|tpl|dockerignore|py|ya?ml|json|sh)|modelfile.*|.*\.modelfile)");
  static const RE2 kStart(R"(\A(?:[ \t]*(?:#[^\n]*|ARG [^\n]*)?\n)*FROM )", RE2::Latin1);
  static const RE2 kOwnInstruction(R"(\n(?:CMD|ENTRYPOINT|ENV|RUN)\s)", RE2::Latin1);
  const std::string name = launch::program_name(file.name);
  if (RE2::FullMatch(name, kOtherName)) return false;
  return RE2::FullMatch(name, kName) ||
         (RE2::PartialMatch(file.text, kStart) && RE2::PartialMatch(file.text, kOwnInstruction));
}

Found read_dockerfile(const LaunchFile& file, const Context& context) {
  if (file.text.size() > kLargestDockerfile) {
    refuse("{place}: exceeds the limit of {most} bytes for a Dockerfile", where({file.name}),
           grouped(kLargestDockerfile));
  }
  Found found = DockerfileReader(file, context).found();
  add_comments(file, found);
  return found;
}

}  // namespace kvgauge::deployment
