#include "ask/launch_input.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "ask/held_sources.h"
#include "ask/sheet_files.h"
#include "base/text.h"
#include "base/utf8.h"
#include "engines/launch_text.h"
#include "input/deployment/read.h"
#include "input/deployment/shell/route.h"
#include "input/files/content.h"
#include "input/files/decoded.h"
#include "message/message.h"
#include "model/word_list.h"
#include "secrets/free_text.h"

namespace kvgauge {
namespace {

using deployment::LaunchFile;
using deployment::where;

/// Of a file that nobody named as a launch file, so much decides whether it is one.
constexpr Count kLaunchSample = Count{1} << 20;
constexpr int kDeepestLaunchFolder = 64;
constexpr std::string_view kForeignFolders = "node_modules site-packages __pycache__";

/// A byte that is no part of UTF-8 is taken for Latin-1, in which older editors save a comment.
std::string as_launch_text(std::string_view bytes) {
  std::string utf8;
  while (!bytes.empty()) {
    const std::size_t valid = valid_utf8_length(bytes);
    utf8 += bytes.substr(0, valid);
    if (valid == bytes.size()) break;
    const auto byte = static_cast<unsigned char>(bytes[valid]);
    utf8 += static_cast<char>(0xc0 | byte >> 6);
    utf8 += static_cast<char>(0x80 | (byte & 0x3f));
    bytes.remove_prefix(valid + 1);
  }
  static const RE2 kLineEnd(R"(\r*\n\x{FEFF}?|\r)");
  RE2::GlobalReplace(&utf8, kLineEnd, "\n");
  return utf8;
}

LaunchFile whole_launch_file(const Source& source, const Sources& sources) {
  constexpr Bytes kLimit{static_cast<Count>(deployment::kLargestFile)};
  LaunchFile file{source.name, as_launch_text(read_log_text(sources.open(source), kLimit))};
  if (const std::size_t at = file.text.find('\0'); at != std::string::npos) {
    const auto line =
        std::count(file.text.begin(), file.text.begin() + static_cast<Count>(at), '\n');
    refuse("{place}: has a NUL byte, so it is damaged or is not a text file",
           where({file.name, static_cast<int>(line) + 1}));
  }
  return file;
}

constexpr Count kLaunchFirstLook = 256;

/// UTF-16 without a mark has single NUL bytes. It counts as text, so that it can be refused.
bool starts_as_binary(std::string_view start) { return contains(start, {"\0\0", 2}); }

/// The start of a file that may be anything; empty where that is no text in any encoding.
LaunchFile sample_of(const Source& source, const Sources& sources) {
  File file = as_utf8(sources.open(source));
  if (starts_as_binary(file.peek(kLaunchFirstLook))) return {source.name, ""};
  std::string bytes(file.peek(kLaunchSample));
  std::erase(bytes, '\0');
  return {source.name, as_launch_text(bytes)};
}

/// Source code and documents quote launch files, and a reader would take them for broken ones.
bool is_named_as_launch_file(const LaunchFile& file) {
  static const RE2 kName(
      R"((?i)\.?[^.]+|.*\.(?:ya?ml|json|toml|ini|conf|service|container|sh|bash|slurm|sbatch|)"
      R"(batch|job|sl|sub|dockerfile|containerfile)|(?:docker|container)file\..*)",
      RE2::Latin1);
  return file.text.starts_with("#!") ||
         RE2::FullMatch(std::filesystem::path(file.name).filename().string(), kName);
}

bool holds_sheet(const LaunchFile& file) {
  static const RE2 kVersion(R"((?m)^version\s*=\s*\d+\s*(?:#|$))");
  static const RE2 kTable(R"((?m)^\[(?:model|engine)\])");
  return names_sheet(file.name) && RE2::PartialMatch(file.text, kVersion) &&
         RE2::PartialMatch(file.text, kTable);
}

/// The line of the first action of a Helm template; 0 for other text. A chat template or an alert
/// in a manifest has braces too, but none of Helm's own words.
int helm_action_line(const LaunchFile& file) {
  static const RE2 kAction(
      R"re((?m)^([^#\n]*)\{\{(?:[^}\n]*[\s($|])?-?(?:\.Values\b|\.Release\.|\.Chart\.|include "|toYaml ))re");
  const std::string extension = lower(std::filesystem::path(file.name).extension().string());
  re2::StringPiece before;
  if (!(extension.empty() || has_word(".yaml .yml", extension)) ||
      contains(file.text.substr(0, 256), "# Source: ") || file.text.starts_with("#!") ||
      !RE2::PartialMatch(file.text, kAction, &before)) {
    return 0;
  }
  return static_cast<int>(std::count(file.text.data(), before.data(), '\n')) + 1;
}

/// The reader of scripts takes any text on standard input that is nothing else, such as the error
/// that a download gave in place of a config. As MODEL it must show that it is a launch file.
bool pipes_launch_file(const Sources& sources) {
  if (starts_as_binary(sources.peek_input(kLaunchFirstLook))) return false;
  const LaunchFile sample = sample_of(
      {"-", std::make_shared<const std::string>(sources.peek_input(kLaunchSample))}, sources);
  return deployment::is_launch_file({"", sample.text}) || helm_action_line(sample) > 0 ||
         (deployment::is_launch_file(sample) &&
          deployment::shell::names_server(sample.text, all_servers()));
}

LaunchInput::Entry sheet_entry(const Source& source, const LaunchFile& file,
                               const Sources& sources) {
  Sheet sheet = located(read_sheet(source, sources), sources);
  const std::size_t key = file.text.find("\ncommand");
  const auto before = std::ranges::count(std::string_view(file.text).substr(0, key), '\n');
  deployment::FoundServer server;
  server.place = {file.name, key == std::string::npos ? 1 : static_cast<int>(before) + 2};
  for (const std::string& word : sheet.question.command)
    server.words.push_back({word, server.place});
  LaunchInput::Entry entry{.sheet = std::move(sheet)};
  entry.found.servers.push_back(std::move(server));
  return entry;
}

class LaunchGatherer {
 public:
  LaunchGatherer(const Sources& sources, const Sources& referred)
      : sources_(sources), referred_(referred) {}

  void add(const Source& source) {
    guarded(source.name, [&] {
      const bool may_be_folder = !source.contents && source.name != "-";
      if (const auto entries = may_be_folder ? sources_.entries(source.name) : std::nullopt) {
        add_folder(source.name, *entries, 0);
      } else {
        add_file(source, true);
      }
    });
  }

  LaunchInput input() && {
    deployment::Context context{.servers = all_servers()};
    context.variable = [&](const std::string& name) { return sources_.environment(name); };
    context.beside = [&](const LaunchFile& from, const std::string& path) {
      const std::string name = normal_path(std::filesystem::path(from.name).parent_path() / path);
      return name != "-" && referred_.has_file(name)
                 ? std::optional(whole_launch_file({name, nullptr}, referred_))
                 : std::nullopt;
    };
    std::vector<deployment::ReadFile> read = deployment::read_launch_files(files_, context);
    for (std::size_t i = 0; i <= read.size(); ++i) {
      for (auto [sheet, end] = sheets_.equal_range(i); sheet != end; ++sheet) {
        input_.files.push_back(std::move(sheet->second));
      }
      if (i == read.size()) break;
      if (read[i].error.empty()) {
        input_.files.push_back({std::move(read[i].found), std::nullopt});
      } else {
        add_error(files_[i].name, read[i].error);
      }
    }
    return std::move(input_);
  }

 private:
  /// The line is the one with which the text begins, if any.
  void add_error(const std::string& name, const std::string& text) {
    const std::string start = where({name}) + ":";
    const std::string rest = text.starts_with(start) ? text.substr(start.size()) : "";
    const std::optional<Count> line = to_integer(rest.substr(0, rest.find(':')));
    input_.errors.push_back(
        {{name, static_cast<int>(line.value_or(0))}, secrets::without_logins(text)});
  }

  template <typename Work>
  void guarded(const std::string& name, const Work& work) {
    try {
      work();
    } catch (const Error& error) {
      add_error(name, error.what());
    }
  }

  void add_folder(const std::string& folder, const std::vector<FolderEntry>& entries, int depth) {
    if (depth > kDeepestLaunchFolder) {
      refuse("{place}: folders nest more than {limit} deep", printable(folder),
             kDeepestLaunchFolder);
    }
    const bool is_chart = std::ranges::count(entries, "Chart.yaml", &FolderEntry::name) > 0;
    if (is_chart) {
      input_.warnings.push_back(
          {{folder},
           say("a Helm chart, whose templates were not checked; pipe them in with: helm template "
               "CHART | kvgauge check -")});
    }
    for (const FolderEntry& entry : entries) {
      const std::string path = normal_path(std::filesystem::path(folder) / entry.name);
      const bool is_foreign = entry.name.starts_with('.') || has_word(kForeignFolders, entry.name);
      if (entry.is_folder && (is_foreign || (is_chart && entry.name == "templates"))) continue;
      guarded(path, [&] {
        if (!entry.is_folder) return add_file({path == "-" ? "./-" : path, nullptr}, false);
        add_folder(path, sources_.entries(path).value_or(std::vector<FolderEntry>{}), depth + 1);
      });
    }
  }

  void add_file(const Source& source, bool named) {
    if (!source.contents && taken_.contains(normal_path(source.name))) return;
    if (!named) {
      const LaunchFile sample = sample_of(source, sources_);
      if (sample.text.empty() || !is_named_as_launch_file(sample)) return;
      if (!holds_sheet(sample) && !deployment::is_launch_file(sample)) return;
    }
    taken_.insert(normal_path(source.name));
    LaunchFile file = whole_launch_file(source, sources_);
    if (names_sheet(source.name)) {
      sheets_.emplace(files_.size(), sheet_entry(source, file, sources_));
    } else if (const int line = helm_action_line(file); line > 0) {
      refuse(
          "{place}: a Helm template, which only Helm can fill in; pipe it in with: helm template "
          "CHART | kvgauge check -",
          where({file.name, line}));
    } else if (deployment::is_launch_file(file)) {
      files_.push_back(std::move(file));
    } else if (trim(file.text).empty()) {
      input_.strangers.push_back(
          {{file.name}, say("{place}: the file is empty", where({file.name}))});
    } else {
      input_.strangers.push_back(
          {{file.name},
           say("{place}: not a launch file; give a Kubernetes manifest, a Compose file, a script, "
               "a systemd unit, a Dockerfile, a file of llama-swap or of presets, or a sheet",
               where({file.name}))});
    }
  }

  const Sources& sources_;
  const Sources& referred_;
  std::set<std::string> taken_;
  std::vector<LaunchFile> files_;
  /// By the number of other files that come before each.
  std::multimap<std::size_t, LaunchInput::Entry> sheets_;
  LaunchInput input_;
};

}  // namespace

LaunchInput read_launch_input(std::span<const Source> files, const Sources& sources,
                              const Sources& referred) {
  LaunchGatherer gatherer(sources, referred);
  for (const Source& file : files) gatherer.add(file);
  return std::move(gatherer).input();
}

bool names_launch_file(const Source& model, const Sources& sources) {
  const bool is_piped = !model.contents && model.name == "-";
  if (!is_piped && !model.contents && !sources.has_file(model.name)) return false;
  try {
    if (is_piped) return pipes_launch_file(sources);
    const LaunchFile sample = sample_of(model, sources);
    return !sample.text.empty() && !names_sheet(model.name) &&
           (deployment::is_launch_file(sample) || helm_action_line(sample) > 0);
  } catch (const InputError&) {
    return false;  // The reader of models says what is wrong with it.
  }
}

}  // namespace kvgauge
