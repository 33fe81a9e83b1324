#include "engines/release_choice.h"

#include <re2/re2.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "base/embedded.h"
#include "base/text.h"
#include "engines/flag_check.h"
#include "engines/releases.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge {
namespace {

/// Engines publish a release every few weeks, so by then several have followed the newest known.
constexpr std::chrono::months kStaleAfter{3};

/// A line of data/releases.tsv.
struct ListedRelease {
  std::string engine;
  std::string release;
  std::optional<Month> month;
  std::string last_flags;  ///< Those that the next release removed.
};

std::vector<ListedRelease> read_listed_releases() {
  const RE2 year_and_month(R"((\d{4})-(\d\d))");
  std::vector<ListedRelease> listed;
  for (const std::string& line : split(embedded_file("releases.tsv"), '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    std::vector<std::string> cells = split(line, '\t');
    cells.resize(4);
    listed.push_back({cells[0], cells[1], std::nullopt, cells[3]});
    int year = 0;
    unsigned month = 0;
    if (RE2::FullMatch(cells[2], year_and_month, &year, &month)) {
      listed.back().month = std::chrono::year{year} / std::chrono::month{month};
    }
  }
  return listed;
}

const std::vector<ListedRelease>& listed_releases() {
  static const std::vector<ListedRelease> kListed = read_listed_releases();
  return kListed;
}

/// llama.cpp's dotted releases follow its numbered builds.
std::pair<Version, Count> rank_of_release(std::string_view release) {
  if (contains(release, ".")) return {version_from(release, ""), 0};
  return {{}, to_integer(release.substr(1)).value_or(0)};
}

/// A release, and which of the typed flags it lacks.
struct ReleaseTrial {
  std::string release;
  std::vector<std::string_view> lacking;
};

/// The newest first. Of a release whose parser was never asked, only the flags that it was the last
/// to have are known, and it is taken to have those of the next one besides.
std::vector<ReleaseTrial> release_trials(const Engine& engine, std::string_view parser,
                                         std::vector<std::string_view> lacking) {
  std::vector<ReleaseTrial> trials;
  for (const std::string_view release : releases_with_flags(parser)) {
    trials.push_back({std::string(release), {}});
  }
  std::map<std::string, std::string> last_flags;
  for (const ListedRelease& listed : listed_releases()) {
    if (listed.engine != engine.name || listed.last_flags.empty()) continue;
    last_flags[listed.release] = listed.last_flags;
    if (flags_of_release(parser, listed.release) == nullptr) trials.push_back({listed.release, {}});
  }
  std::ranges::stable_sort(trials, std::greater{}, [](const ReleaseTrial& trial) {
    return rank_of_release(trial.release);
  });

  const std::vector<std::string_view> typed = lacking;
  for (ReleaseTrial& trial : trials) {
    const FlagNames* names = flags_of_release(parser, trial.release);
    if (names != nullptr) lacking = typed;
    std::erase_if(lacking, [&](std::string_view flag) {
      return names != nullptr ? names->contains(flag) : has_word(last_flags[trial.release], flag);
    });
    trial.lacking = lacking;
  }
  return trials;
}

}  // namespace

std::optional<OlderRelease> older_release_for(const Engine& engine, const Job& job) {
  if (!job.command || engine.typed_flags == nullptr) return std::nullopt;
  const Flags flags = engine.typed_flags(*job.command);
  std::vector<std::string_view> typed;
  for (const Flags::Occurrence& found : flags.occurrences()) {
    if (found.flag != nullptr && found.words > 0) typed.push_back(found.name);
  }
  const std::string_view parser =
      engine.parser_name != nullptr ? engine.parser_name(*job.command) : engine.name;
  const std::vector<std::string_view> recorded = releases_with_flags(parser);
  if (recorded.empty()) return std::nullopt;

  // The newest release takes most commands, and then the flags of the others need not be read.
  std::vector<ReleaseTrial> trials;
  const auto all_trials = [&]() -> const std::vector<ReleaseTrial>& {
    if (trials.empty()) trials = release_trials(engine, parser, typed);
    return trials;
  };
  // A flag that no known release has tells none from another.
  const auto is_dated = [&](std::string_view flag) {
    return std::ranges::any_of(all_trials(), [&](const ReleaseTrial& trial) {
      return std::ranges::count(trial.lacking, flag) == 0;
    });
  };
  const auto rejected_by = [&](const ReleaseTrial& trial) -> std::string {
    const auto flag = std::ranges::find_if(trial.lacking, is_dated);
    if (flag != trial.lacking.end()) return std::string(*flag);
    if (engine.rejected_part == nullptr) return {};
    Job tried = job;
    tried.release = trial.release;
    return engine.rejected_part(tried);
  };

  ReleaseTrial newest{std::string(std::ranges::max(recorded, {}, rank_of_release)), typed};
  const FlagNames& newest_flags = *flags_of_release(parser, newest.release);
  std::erase_if(newest.lacking, [&](std::string_view flag) { return newest_flags.contains(flag); });
  const std::string rejected = rejected_by(newest);
  if (rejected.empty()) return std::nullopt;
  const auto taking = std::ranges::find_if(all_trials(), [&](const ReleaseTrial& trial) {
    return trial.release != newest.release && rejected_by(trial).empty();
  });
  if (taking == trials.end()) return std::nullopt;
  Note note = warning(
      "older-release-assumed",
      say("{title} {newest} rejects {part}, so this is sized for {release}, the newest known "
          "release that takes the command. If yours is another, name it with --engine "
          "{engine}@RELEASE.",
          engine.title, newest.release, rejected, taking->release, engine.name));
  return OlderRelease{taking->release, std::move(note)};
}

std::optional<Month> month_of(std::string_view engine, std::string_view release) {
  for (const ListedRelease& listed : listed_releases()) {
    if (listed.engine == engine && listed.release == release) return listed.month;
  }
  return std::nullopt;
}

std::optional<Note> note_on_age(const Engine& engine, Month today) {
  const ListedRelease* newest = nullptr;
  for (const ListedRelease& listed : listed_releases()) {
    if (listed.engine == engine.name) newest = &listed;
  }
  if (newest == nullptr || !newest->month || today - *newest->month < kStaleAfter) {
    return std::nullopt;
  }
  return warning(
      "old-rules",
      say("The newest {title} that this kvgauge knows is {release}, which is {months} "
          "months old. A later release may take other amounts of memory; update kvgauge.",
          engine.title, newest->release, (today - *newest->month).count()));
}

std::string release_in_version(std::string_view version) {
  std::string release;
  RE2::PartialMatch(version, R"(^(b\d{4,6}\b|v?\d{1,4}\.\d{1,4}\.\d{1,4}))", &release);
  return release == "0.0.0" ? "" : release;
}

std::string release_that_ran(const TestedServer& server) {
  const auto version = server.versions.find(server.engine);
  return version == server.versions.end() ? "" : release_in_version(version->second);
}

}  // namespace kvgauge
