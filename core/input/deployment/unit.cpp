#include "input/deployment/unit.h"

#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "input/deployment/binary_size.h"
#include "input/deployment/comments.h"
#include "input/deployment/script.h"
#include "input/deployment/unit_file.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::deployment {
namespace {

struct UnitFiles {
  std::set<std::string> units;
  /// By the name of the unit's file, and then by their own, which is the order in which they apply.
  std::map<std::string, std::map<std::string, LaunchFile>> drop_ins;
};

/// "a/x.service" of "a/x.service.d/override.conf"; empty for a file that is no drop-in.
std::string unit_amended_by(const std::string& name) {
  static const RE2 kDropIn(R"((.*\.(?:service|container))\.d/[^/]*\.conf)");
  std::string unit;
  return RE2::FullMatch(name, kDropIn, &unit) ? unit : "";
}

/// Keys of `[Container]` whose value is that of one option of `podman run`.
constexpr std::pair<std::string_view, const char*> kPodmanOptionOfKey[] = {
    {"ContainerName", "--name"},    {"Volume", "-v"},       {"Mount", "--mount"},
    {"AddDevice", "--device"},      {"Memory", "--memory"}, {"ShmSize", "--shm-size"},
    {"WorkingDir", "-w"},           {"Pod", "--pod"},       {"PublishPort", "-p"},
    {"Entrypoint", "--entrypoint"},
};

class UnitReader {
 public:
  UnitReader(const LaunchFile& file, const Context& context) : file_(file), context_(context) {
    const std::string unit = unit_amended_by(file.name);
    ledger_.origin_at({file.name});
    name_ = launch::program_name(unit.empty() ? file.name : unit);
  }

  void add(const LaunchFile& file) {
    for (UnitSetting& setting : unit_settings(file, ledger_)) {
      if (!has_word("Service Container", setting.section)) continue;
      if (setting.key.empty() || setting.key.starts_with('-')) {
        if (!stray_) stray_ = ledger_.place_of(setting.origin);
        continue;
      }
      // An empty value takes back the earlier ones.
      shell::Values& values = settings_[fmt::format("{}.{}", setting.section, setting.key)];
      shell::marked(setting.value).empty() ? values.clear()
                                           : values.push_back(std::move(setting.value));
    }
  }

  Found found() && {
    read_variables();
    Process process;
    const shell::Values& image = settings_["Container.Image"];
    std::vector<std::vector<Word>> starts = commands_of("Service.ExecStart");
    if (!image.empty()) starts = {expanded(podman_words(image.back()))};
    if (starts.empty()) {
      return {.remarks = {{{file_.name},
                           say("It has no ExecStart, so it only amends a unit. Give that too, as "
                               "`systemctl cat` prints them together.")}}};
    }
    process.words = std::move(starts.front());
    process.others.assign(starts.begin() + 1, starts.end());
    process.preparing = commands_of("Service.ExecStartPre");
    std::ranges::move(commands_of("Service.ExecStartPost"), std::back_inserter(process.preparing));
    for (const auto& [name, value] : variables_) {
      process.variables.push_back(ledger_.word_of(shell::assignment_word(name, value), unknowns_));
    }
    if (const shell::Values& folders = settings_["Service.WorkingDirectory"]; !folders.empty()) {
      const shell::Value folder = with_specifiers(folders.back());
      process.folder =
          ledger_
              .word_of(shell::slice(folder, shell::marked(folder).starts_with('-') ? 1 : 0),
                       unknowns_)
              .text;
    }
    process.unknowns = unknowns_;

    Found found = read_process(process, file_, context_);
    for (FoundServer& server : found.servers) complete(server);
    return found;
  }

 private:
  void complete(FoundServer& server) {
    if (has_word("service container", name_.substr(name_.rfind('.') + 1)))
      server.name = name_.substr(0, name_.rfind('.'));
    server.remarks.insert(server.remarks.end(), remarks_.begin(), remarks_.end());
    if (stray_) {
      server.obstacle = {*stray_, say("systemd ignores this line. If it belongs to the line before "
                                      "it, end that with \\ and put no space after it.")};
    }
    // Docker's daemon starts a container outside the service, so the limit is not the server's.
    const bool is_outside = std::ranges::any_of(
        server.words, [](const Word& word) { return launch::program_name(word.text) == "docker"; });
    for (const char* key : {"Service.MemoryLimit", "Service.MemoryMax"}) {
      if (settings_[key].empty() || is_outside) continue;
      const shell::Value& limit = settings_[key].back();
      server.resources.memory_limit = binary_size(shell::marked(limit));
      server.resources.memory_place = ledger_.place_of(shell::origin_of(limit));
      if (server.resources.memory_limit || shell::marked(limit) == "infinity") continue;
      server.remarks.push_back(
          {server.resources.memory_place, say("This size is not known, so it is not judged.")});
    }
  }

  shell::Value specifier(char letter, shell::Origin origin) {
    const std::string stem = name_.substr(0, name_.rfind('.'));
    const std::string instance = stem.substr(std::min(stem.find('@'), stem.size() - 1) + 1);
    if (letter == '%' || letter == 'h') return shell::value_of(letter == 'h' ? "~" : "%", origin);
    if (contains(name_, ".") && (!contains(stem, "@") || !instance.empty())) {
      if (letter == 'i' || (letter == 'I' && instance.find_first_of("-\\") == instance.npos))
        return shell::value_of(instance, origin);
      if (letter == 'n' || letter == 'N')
        return shell::value_of(letter == 'n' ? name_ : stem, origin);
      if (letter == 'p') return shell::value_of(stem.substr(0, stem.find('@')), origin);
    }
    return ledger_.add(
        {fmt::format("%{}", letter), origin, say("systemd fills it in when the unit starts.")});
  }

  shell::Value with_specifiers(const shell::Value& text) {
    static const RE2 kSpecifier(R"((?s)(.*?)%([A-Za-z%]))", RE2::Latin1);
    shell::Value filled;
    for (const shell::Run& run : text) {
      re2::StringPiece rest(run.text);
      std::string letter;
      for (std::string before; RE2::Consume(&rest, kSpecifier, &before, &letter);) {
        filled.push_back({before, run.origin});
        shell::append(filled, specifier(letter[0], run.origin));
      }
      filled.push_back({std::string(rest), run.origin, run.gap});
    }
    ledger_.spend(filled);
    return filled;
  }

  shell::Values words_of_key(const std::string& key) {
    shell::Values all;
    for (const shell::Value& line : settings_[key]) {
      for (const shell::Value& word : unit_words(line, ledger_))
        all.push_back(with_specifiers(word));
    }
    return all;
  }

  /// Nothing where the file is not there, also not under its own name beside the unit.
  std::optional<shell::Values> variables_in(const shell::Value& written, bool raw) {
    std::string path = shell::marked(with_specifiers(written));
    if (path.starts_with('-')) path.erase(0, 1);
    const Place place = ledger_.place_of(shell::origin_of(written));
    const bool is_whole = path.find_first_of("/~\x01") == 0;
    const std::string name = is_whole ? launch::program_name(path) : path;
    if (contains(name, "\x01") || name.empty()) return std::nullopt;
    std::optional<LaunchFile> file;
    try {
      file = context_.beside(file_, name);
    } catch (const InputError&) {
      return std::nullopt;  // A program or a folder has that name.
    }
    if (!file) return std::nullopt;
    if (is_whole)
      remarks_.push_back({place, say("{file} is assumed to be the file that this line refers to.",
                                     printable(file->name))});
    return environment_file(*file, raw, ledger_);
  }

  void set(const shell::Value& assignment) {
    const std::string text = shell::marked(assignment);
    if (launch::is_assignment(text))
      variables_[text.substr(0, text.find('='))] = shell::slice(assignment, text.find('=') + 1);
  }

  /// The files come last, whatever the order of the lines.
  void read_variables() {
    for (const shell::Value& assignment : words_of_key("Service.Environment")) set(assignment);
    for (const shell::Value& path : settings_["Service.EnvironmentFile"]) {
      if (const std::optional<shell::Values> read = variables_in(path, false)) {
        for (const shell::Value& assignment : *read) set(assignment);
        continue;
      }
      const shell::Origin origin = shell::origin_of(path);
      unread_ = say("The EnvironmentFile at {place} may set it, and is not beside the unit.",
                    where(ledger_.place_of(origin)));
      unknowns_.push_back(
          {"EnvironmentFile", ledger_.place_of(origin), *unread_, Unknown::Kind::Variables});
      for (auto& [name, value] : variables_) value = ledger_.add({name, origin, *unread_});
    }
    for (const shell::Value& word : words_of_key("Service.UnsetEnvironment"))
      variables_.erase(shell::marked(word));
  }

  shell::Value variable(const std::string& name, shell::Origin origin) {
    const auto found = variables_.find(name);
    if (found == variables_.end()) {
      return ledger_.add({name, origin, unread_.value_or(say("The file does not set it."))});
    }
    ledger_.spend(found->second);
    return found->second;
  }

  /// `${NAME}` is one value anywhere, while `$NAME` is a word of its own and gives any number.
  std::vector<Word> expanded(const shell::Values& words) {
    static const RE2 kWhole(R"(\$([A-Za-z_]\w*))", RE2::Latin1);
    static const RE2 kBraced(R"((?s)(.*?)\$(?:\$|\{([A-Za-z_]\w*)\}))", RE2::Latin1);

    std::vector<Word> all;
    for (const shell::Value& word : words) {
      const shell::Origin origin = shell::origin_of(word);
      if (std::string name; RE2::FullMatch(shell::marked(word), kWhole, &name)) {
        if (!variables_.contains(name) && !unread_ && holds_further_words(name)) {
          remarks_.push_back(
              {ledger_.place_of(origin),
               say("The unit does not set {name}, so it expands to nothing.", name)});
          continue;
        }
        for (const shell::Value& one : unit_words(variable(name, origin), ledger_)) {
          all.push_back(
              ledger_.word_of(one.empty() ? shell::value_of(";", origin) : one, unknowns_));
        }
        continue;
      }
      shell::Value filled;
      for (const shell::Run& run : word) {
        re2::StringPiece rest(run.text);
        std::string name;
        for (std::string before; RE2::Consume(&rest, kBraced, &before, &name);) {
          filled.push_back({before, run.origin});
          shell::append(
              filled, name.empty() ? shell::value_of("$", run.origin) : variable(name, run.origin));
        }
        filled.push_back({std::string(rest), run.origin, run.gap});
      }
      all.push_back(ledger_.word_of(filled, unknowns_));
    }
    return all;
  }

  std::vector<std::vector<Word>> commands_of(const std::string& key) {
    std::vector<std::vector<Word>> commands;
    for (const shell::Value& line : settings_[key]) {
      const shell::Values words = unit_words(line, ledger_);
      for (auto from = words.begin(); from != words.end();) {
        const auto end =
            std::find_if(from, words.end(), [](const shell::Value& word) { return word.empty(); });
        if (from != end) commands.push_back(command_of({from, end}));
        from = end == words.end() ? end : end + 1;
      }
    }
    return commands;
  }

  /// Signs before the program say how it is run.
  std::vector<Word> command_of(shell::Values words) {
    const std::string first = shell::marked(words[0]);
    const std::string signs = first.substr(0, first.find_first_not_of("@-:+!|"));
    const shell::Origin origin = shell::origin_of(words[0]);
    words[0] = shell::slice(words[0], signs.size());
    if (words[0].empty()) words[0] = shell::value_of("", origin);
    if (contains(signs, "@") && words.size() > 1) words.erase(words.begin() + 1);
    for (shell::Value& word : words) word = with_specifiers(word);
    if (contains(signs, "|")) {
      shell::Value line;
      for (const shell::Value& word : words) {
        shell::append(line, word);
        line.push_back({" ", origin});
      }
      words = {shell::value_of("sh", origin), shell::value_of("-c", origin), line};
    }
    if (!contains(signs, ":")) return expanded(words);
    std::vector<Word> plain;
    plain.reserve(words.size());
    for (const shell::Value& word : words) plain.push_back(ledger_.word_of(word, unknowns_));
    return plain;
  }

  /// The command that Quadlet writes for `[Container]`.
  shell::Values podman_words(const shell::Value& image) {
    const shell::Origin origin = shell::origin_of(image);
    shell::Values words = {shell::value_of("podman", origin), shell::value_of("run", origin)};
    const auto add = [&](const char* option, const shell::Value& value) {
      words.insert(words.end(), {shell::value_of(option, shell::origin_of(value)), value});
    };
    for (const auto& [key, option] : kPodmanOptionOfKey) {
      for (const shell::Value& value : settings_[fmt::format("Container.{}", key)])
        add(option, with_specifiers(value));
    }
    for (const shell::Value& path : settings_["Container.EnvironmentFile"]) {
      const std::optional<shell::Values> read = variables_in(path, true);
      if (!read) add("--env-file", with_specifiers(path));
      for (const shell::Value& assignment : read.value_or(shell::Values{})) add("-e", assignment);
    }
    for (const shell::Value& assignment : words_of_key("Container.Environment"))
      add("-e", assignment);
    std::ranges::move(words_of_key("Container.PodmanArgs"), std::back_inserter(words));
    words.push_back(with_specifiers(image));
    shell::Values& commands = settings_["Container.Exec"];
    if (commands.size() > 1) commands.erase(commands.begin(), commands.end() - 1);
    std::ranges::move(words_of_key("Container.Exec"), std::back_inserter(words));
    std::erase_if(words, [](const shell::Value& word) { return word.empty(); });
    return words;
  }

  const LaunchFile& file_;
  const Context& context_;
  std::string name_;
  shell::Ledger ledger_;
  std::map<std::string, shell::Values> settings_;  ///< By "Section.Key".
  std::map<std::string, shell::Value> variables_;
  std::optional<std::string> unread_;  ///< Why any variable may be set.
  std::optional<Place> stray_;
  std::vector<Unknown> unknowns_;
  std::vector<Remark> remarks_;
};

}  // namespace

bool is_unit(const LaunchFile& file) {
  static const RE2 kStart(
      R"(\A(?:[ \t]*(?:[#;][^\n]*)?\n)*[ \t]*\[(?:Unit|Service|Container)\][ \t]*\n)", RE2::Latin1);
  const bool has_section = contains(file.text, "[Service]") || contains(file.text, "[Container]");
  const bool is_named = file.name.ends_with(".service") || file.name.ends_with(".container");
  return has_section &&
         (is_named || (!file.name.ends_with(".j2") && RE2::PartialMatch(file.text, kStart)));
}

void gather_unit(const LaunchFile& file, std::any& gathered) {
  if (!gathered.has_value()) gathered = UnitFiles{};
  auto& files = std::any_cast<UnitFiles&>(gathered);
  const std::string unit = unit_amended_by(file.name);
  if (unit.empty()) {
    files.units.insert(file.name);
  } else {
    files.drop_ins[unit][launch::program_name(file.name)] = file;
  }
}

Found read_unit(const LaunchFile& file, const Context& context) {
  static const UnitFiles kNone;
  const auto* gathered = std::any_cast<UnitFiles>(context.gathered);
  const UnitFiles& files = gathered != nullptr ? *gathered : kNone;
  const std::string amended = unit_amended_by(file.name);
  if (files.units.contains(amended)) return {};

  std::map<std::string, LaunchFile> drop_ins;
  if (const auto given = files.drop_ins.find(amended.empty() ? file.name : amended);
      given != files.drop_ins.end()) {
    drop_ins = given->second;
  }
  // Drop-ins without their unit are read together, as the first of them.
  if (!amended.empty() && !drop_ins.empty() && drop_ins.begin()->second.name != file.name)
    return {};
  std::erase_if(drop_ins, [&](const auto& one) { return one.second.name == file.name; });
  if (file.name.ends_with(".service") || file.name.ends_with(".container")) {
    // The one that `systemctl edit` writes.
    std::optional<LaunchFile> usual =
        context.beside(file, launch::program_name(file.name) + ".d/override.conf");
    if (usual) drop_ins.try_emplace("override.conf", std::move(*usual));
  }

  UnitReader reader(file, context);
  reader.add(file);
  for (const auto& one : drop_ins) reader.add(one.second);
  Found found = std::move(reader).found();
  add_comments(file, found);
  for (const auto& one : drop_ins) add_comments(one.second, found);
  return found;
}

}  // namespace kvgauge::deployment
