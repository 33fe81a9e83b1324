
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "ask/sheet_files.h"
#include "base/text.h"
#include "engines/engine.h"
#include "input/hub_name.h"
#include "input/launch/container.h"
#include "input/read_contents.h"
#include "question/keys.h"
#include "secrets/safe_command.h"

namespace kvgauge {
namespace {

/// Rewrites relative paths that start in one folder so that they start in the working directory.
class Locator {
 public:
  Locator(std::filesystem::path folder, const Sources& sources)
      : folder_(std::move(folder)), sources_(sources) {}

  void file(std::string& path) const {
    if (path.empty() || path == "-") return;
    path = folder_ / (path.starts_with("./") ? path.substr(2) : path);
  }

  /// A model's name is a path only if it says so or is there: it may be a hub id.
  void model(std::string& name) const {
    if (contains(name, "://") || name.starts_with("ollama:")) return;
    const std::string before_choice = name.substr(0, name.rfind(':'));
    const bool is_there = !before_choice.empty() && sources_.has_path(folder_ / before_choice);
    if (is_there || (has_model_extension(name) && !contains(name, ":"))) file(name);
  }

  /// What the engine reads as a model or a file, and any other value that is the path of one.
  void command(std::vector<std::string>& words) const {
    constexpr std::string_view kWorkingFolder = "${PWD}/";
    if (words.empty()) return;
    const Command whole = command_from(words);
    const std::vector<Input> inputs = engine_running(whole).inputs(whole, {});
    bool is_folder = false;
    bool moved = false;
    for (std::string& word : words) {
      if (std::exchange(is_folder, word == "cd") && !std::exchange(moved, true)) {
        if (word.find_first_of("~$") != 0) file(word);
        continue;
      }
      const std::size_t start = word.find('=') + 1;
      std::string value = word.substr(start);
      if (const std::size_t at = value.find(kWorkingFolder); at != std::string::npos) {
        value.replace(at, kWorkingFolder.size(), launch::anchored((folder_ / "").string()));
      } else if (launch::path_outside(whole, value) != value) {
        continue;  // It starts from a mount, or from the folder that a step changes to.
      } else if (value.starts_with("./") && contains(value, ":/")) {
        value = launch::anchored((folder_ / value.substr(2)).string());
      } else if (std::ranges::count(inputs, value, &Input::argument) > 0) {
        model(value);
      } else if (value.find_first_of("/.") != std::string::npos &&
                 sources_.has_path(folder_ / value)) {
        file(value);
      }
      word.replace(start, std::string::npos, value);
    }
  }

 private:
  std::filesystem::path folder_;
  const Sources& sources_;
};

void pin_revision(std::string& name, const std::string& revision, const Sources& sources) {
  if (revision.empty() || sources.has_path(name)) return;
  if (const auto parts = hub::parse_id(name)) {
    name = fmt::format("{}{}{}@{}", parts->id, parts->choice.empty() ? "" : ":", parts->choice,
                       revision);
  }
}

Sheet with_paths_from(const std::filesystem::path& folder, Sheet sheet, const Sources& sources) {
  const Locator locator(folder, sources);
  locator.model(sheet.question.model.name);
  locator.model(sheet.tokenizer);
  locator.file(sheet.question.cards);
  if (!sheet.question.measured.contents) locator.file(sheet.question.measured.name);
  locator.file(sheet.chat_template);
  locator.file(sheet.requests);
  const std::vector<std::string> typed = sheet.question.command;
  secrets::with_safe_errors(typed, [&] { locator.command(sheet.question.command); });
  sheet.folder.clear();
  return sheet;
}

}  // namespace

bool has_relative_paths(const Sheet& sheet, const Sources& sources) {
  const std::filesystem::path folder = std::filesystem::path(sources.resolved(".")) / sheet.folder;
  return sheets::fields_of(with_paths_from(folder, sheet, sources)) != sheets::fields_of(sheet);
}

Sheet located(Sheet sheet, const Sources& sources) {
  if (!sheet.folder.empty()) sheet = with_paths_from(sheet.folder, sheet, sources);
  pin_revision(sheet.question.model.name, sheet.revision, sources);
  return sheet;
}

std::vector<std::string> files_named_in(const Sheet& sheet) {
  const Question& question = sheet.question;
  std::vector<std::string> files = {question.model.name,    question.cards,
                                    question.measured.name, sheet.tokenizer,
                                    sheet.chat_template,    sheet.requests};
  for (const std::string& word : question.command) {
    files.push_back(word);
    if (contains(word, "=")) files.push_back(word.substr(word.find('=') + 1));
  }
  return files;
}

}  // namespace kvgauge
