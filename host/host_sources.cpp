#include "host_sources.h"

#include <re2/re2.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <mutex>

#include "base/text.h"
#include "environment.h"
#include "hub/hub.h"
#include "input/cards.h"
#include "kvgauge/language.h"
#include "local_files.h"
#include "machine.h"
#include "message/message.h"
#include "outputs.h"
#include "read_model.h"
#include "stored_models.h"
#include "write_file.h"

namespace kvgauge {
namespace {

std::optional<hub::Name> public_name_in(const std::string& argument) {
  if (std::optional<hub::Name> name = hub::parse_address(argument)) return name;
  return has_model_extension(argument) ? std::nullopt : hub::parse_id(argument);
}

std::chrono::year_month current_month() {
  const std::optional<std::string> given = variable({"KVGAUGE_TODAY"});
  if (!given) {
    const std::chrono::year_month_day today{
        std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now())};
    return today.year() / today.month();
  }
  int year = 0;
  unsigned month = 0;
  if (!RE2::FullMatch(*given, R"((\d{4})-(0[1-9]|1[0-2])(?:-\d\d)?)", &year, &month)) {
    refuse("KVGAUGE_TODAY={value}: not a date; write it as 2026-12-31", printable(*given));
  }
  return std::chrono::year{year} / std::chrono::month{month};
}

/// Every move of a page's slider is a question, and reading from the hub takes seconds.
Model remembered_model(const hub::Name& name, const ReadOptions& options) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::minutes kKeptFor{5};
  constexpr std::size_t kMostKept = 8;
  struct Kept {
    hub::Name name;
    ReadOptions options;
    Language language;  ///< Of the model's notes.
    Clock::time_point since;
    Model model;
  };
  static std::mutex mutex;
  static std::deque<Kept> kept;

  std::unique_lock lock(mutex);
  std::erase_if(kept, [&](const Kept& one) { return Clock::now() - one.since > kKeptFor; });
  for (const Kept& one : kept) {
    if (one.name == name && one.options == options && one.language == current_language()) {
      return one.model;
    }
  }
  lock.unlock();
  Model model = hub::read_model(name, options);
  lock.lock();
  if (kept.size() == kMostKept) kept.pop_front();
  kept.push_back({name, options, current_language(), Clock::now(), model});
  return model;
}

std::optional<std::string> usual_cards_file() {
  if (const auto named = path_variable({"KVGAUGE_CARDS"})) return *named;
  const std::filesystem::path usual =
      path_variable({"XDG_CONFIG_HOME"}).value_or(home_folder() / ".config") / "kvgauge/cards.toml";
  if (is_present(usual)) return usual;
  return std::nullopt;
}

}  // namespace

Model ConfinedSources::model(const std::string& name, const ReadOptions& options) const {
  const std::optional<hub::Name> on_hub = public_name_in(name);
  return on_hub ? remembered_model(*on_hub, options) : Sources::model(name, options);
}

Weights ConfinedSources::weights(const std::string& name) const {
  const std::optional<hub::Name> on_hub = public_name_in(name);
  return on_hub ? hub::read_weights(*on_hub) : Sources::weights(name);
}

KnownCards ConfinedSources::cards(const std::string& file) const {
  if (file.empty()) return HostSources().cards("");
  refuse("{name}: no file is opened by name here; set KVGAUGE_CARDS where kvgauge is started",
         printable(file));
}

Hardware ConfinedSources::machine(std::span<const Card> known) const { return read_machine(known); }

File HostSources::open_file(const std::string& name) const { return open_local(name); }

std::string HostSources::peek_input(Count count) const { return peek_standard_input(count); }

bool HostSources::has_path(const std::string& path) const { return is_present(path); }

bool HostSources::has_file(const std::string& path) const {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored);
}

std::optional<std::vector<FolderEntry>> HostSources::entries(const std::string& path) const {
  if (!is_folder(path)) return std::nullopt;
  std::vector<FolderEntry> found;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    const bool inner = entry->is_directory(ignored) && !entry->is_symlink(ignored);
    if (inner || entry->is_regular_file(ignored))
      found.push_back({entry->path().filename(), inner});
  }
  if (error) refuse("{place}: {cause}", printable(path), system_cause(error.value()));
  std::ranges::sort(found, {}, &FolderEntry::name);
  return found;
}

std::optional<std::string> HostSources::environment(const std::string& name) const {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

std::string HostSources::resolved(const std::string& path) const {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path));
}

std::string HostSources::home() const { return home_folder(); }

std::optional<std::chrono::year_month> HostSources::this_month() const { return current_month(); }

std::optional<std::chrono::year_month> ConfinedSources::this_month() const {
  return current_month();
}

Model HostSources::model(const std::string& name, const ReadOptions& options) const {
  return read_model(name, options);
}

Weights HostSources::weights(const std::string& name) const { return read_weights(name); }

KnownCards HostSources::cards(const std::string& file) const {
  const std::optional<std::string> path = file.empty() ? usual_cards_file() : file;
  return KnownCards::built_in_and(path ? read_cards(open_local(*path)) : std::vector<Card>{});
}

Hardware HostSources::machine(std::span<const Card> known) const { return read_machine(known); }

std::vector<StoredModel> HostSources::stored_models(const std::string& folder) const {
  return folder.empty() ? models_in_stores() : models_under(folder);
}

void HostSources::check_outputs(const std::vector<Output>& outputs,
                                const std::vector<std::string>& inputs) const {
  expect_writable(outputs, inputs);
}

std::optional<File> HostSources::replaced_file(const std::string& path) const {
  std::error_code absent;
  if (!has_file(path) || is_open_stream(path) || std::filesystem::is_empty(path, absent)) {
    return std::nullopt;
  }
  return open_local(path);
}

void HostSources::write(const std::string& path, std::string_view contents) const {
  write_file(path, contents);
}

}  // namespace kvgauge
