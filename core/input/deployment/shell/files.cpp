// The files that a script writes, and those that it reads or runs.

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.h"
#include "input/deployment/shell/interpreter.h"
#include "message/message.h"

namespace kvgauge::deployment::shell {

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
