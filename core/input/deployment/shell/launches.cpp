#include "input/deployment/shell/launches.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "input/deployment/shell/route.h"
#include "message/message.h"

namespace kvgauge::deployment::shell {
namespace {

constexpr int kDeepestAddition = 4;

}  // namespace

std::string path_in(const Value& word) {
  const std::string text = marked(word);
  return text.starts_with('-') || launch::is_assignment(text) ? text.substr(text.find('=') + 1)
                                                              : text;
}

void read_leading_words(std::span<const std::string> words, Launch& launch) {
  static const RE2 kDetaches(R"(--detach(?:=true)?|-[it]*d[itmS]*)");
  const bool detaches = std::ranges::any_of(
      words, [](const std::string& word) { return RE2::FullMatch(word, kDetaches); });
  launch.detached = launch.detached || has_any(words, "tmux systemd-run") ||
                    (detaches && has_any(words, "docker podman nerdctl screen"));
  launch.elsewhere =
      launch.elsewhere || has_any(words, "ssh sbatch") ||
      (has_any(words, "srun") && has_any(words,
                                         "-w --nodelist -r --relative --exclusive --gres -G --gpus "
                                         "--gpus-per-task --gpus-per-node"));
}

void Launches::start(Launch launch, Running& running) {
  for (const Value& word : launch.words) ledger_.spend(word);
  stop([](const Launch&) { return false; }, running);
  const bool lasts = launch.detached || !launch.jobs.empty();
  const auto is_running = [&](std::size_t index) {
    return std::ranges::any_of(running,
                               [&](const auto& set) { return std::ranges::count(set, index) > 0; });
  };
  // A loop that starts a server again after it has ended starts no further one.
  std::size_t index = 0;
  for (; index < launches_.size(); ++index) {
    const Launch& other = launches_[index];
    if (other.origin.line != launch.origin.line || other.origin.file != launch.origin.file)
      continue;
    ledger_.spend(launch.words.size());
    if (marked_words(other.words) == marked_words(launch.words) &&
        marked(other.folder) == marked(launch.folder) && !is_running(index)) {
      break;
    }
  }
  if (index == kMostServersInFile) {
    refuse("{place}: the file starts more than {most} servers",
           where(ledger_.place_of(launch.origin)), grouped(kMostServersInFile));
  }
  if (index == launches_.size()) launches_.emplace_back();
  launches_[index] = std::move(launch);
  if (launches_[index].elsewhere) return;

  Running with_it;
  for (std::vector<std::size_t> set : running) {
    ledger_.spend(set.size() * sizeof(index));
    together_.erase(set);
    set.push_back(index);
    if (set.size() > 1) together_.insert(set);
    with_it.insert(std::move(set));
  }
  if (lasts) running = std::move(with_it);
}

void Launches::stop(const std::function<bool(const Launch&)>& is_meant, Running& running) {
  Running left;
  for (std::vector<std::size_t> set : running) {
    std::erase_if(set, [&](std::size_t index) {
      // A way that left a loop may name one that was taken back since.
      if (index >= launches_.size()) return true;
      ledger_.spend(1);
      return is_meant(launches_[index]);
    });
    left.insert(std::move(set));
  }
  running = std::move(left);
}

void Launches::doubt(std::size_t first, const Remark& why) {
  for (std::size_t i = first; i < launches_.size(); ++i) launches_[i].details.obstacle = why;
}

void Launches::doubt_running(std::size_t first, const Running& running, const Remark& why) {
  for (const std::vector<std::size_t>& set : running) {
    for (const std::size_t index : set) {
      if (index >= launches_.size()) continue;
      std::optional<Remark>& obstacle = launches_[index].details.obstacle;
      if (index >= first && !obstacle) obstacle = why;
    }
  }
}

void Launches::keep_first(std::size_t count) {
  if (count == launches_.size()) return;
  launches_.resize(count);
  std::erase_if(together_, [&](const auto& set) {
    ledger_.spend(set.size());
    return std::ranges::max(set) >= count;
  });
}

void Launches::add_model(std::string model, const Value& path, Origin origin,
                         const launch::Server* server) {
  ledger_.spend(downloads_.size());
  const bool is_new = std::ranges::none_of(downloads_, [&](const Download& other) {
    return other.model.model == model && other.path == marked(path);
  });
  if (is_new)
    downloads_.push_back({{std::move(model), "", ledger_.place_of(origin)}, marked(path), server});
}

void Launches::add_release(const std::string& package, const std::string& release, Origin origin) {
  releases_[package] = {"engine", fmt::format("{}@{}", package, release), ledger_.place_of(origin)};
}

void Launches::forget_servers() {
  keep_first(0);
  remarks_.clear();
}

void Launches::remark(Origin origin, std::string text) {
  ledger_.spend(remarks_.size() + text.size());
  Remark made{ledger_.place_of(origin), std::move(text)};
  const bool is_new = std::ranges::none_of(remarks_, [&](const Remark& other) {
    return other.place == made.place && other.text == made.text;
  });
  if (is_new) remarks_.push_back(std::move(made));
}

/// Whether all that a condition may add at this word is flags that cannot affect memory.
bool Launches::is_harmless_addition(const Value& word, const launch::Server& server,
                                    int depth) const {
  const Gap* gap = ledger_.only_gap(word);
  if (gap == nullptr || depth > kDeepestAddition || !server.use_of_flag) return false;
  bool has_flag = false;
  for (const Values& choice : gap->choices) {
    bool after_flag = false;
    for (const Value& added : choice) {
      ledger_.spend(added);
      const std::string text = marked(added);
      const bool is_flag = text.starts_with('-');
      if (is_flag ? server.use_of_flag(text) != launch::FlagUse::Harmless
                  : !after_flag && !is_harmless_addition(added, server, depth + 1)) {
        return false;
      }
      after_flag = is_flag && !contains(text, "=");
      has_flag = true;
    }
  }
  return has_flag;
}

FoundServer Launches::found_server(const Launch& launch) const {
  FoundServer server = launch.details;
  server.place = ledger_.place_of(launch.origin);
  server.remarks = ledger_.remarks_on(launch.assumed);
  if (marked(launch.folder) != kStartingFolder) {
    server.words = {{"cd", server.place},
                    {ledger_.word_of(launch.folder, server.unknowns).text, server.place},
                    {"&&", server.place}};
  }
  for (const Value& word : launch.words) {
    if (launch.server != nullptr && is_harmless_addition(word, *launch.server, 0)) {
      const Gap& gap = *ledger_.only_gap(word);
      server.remarks.push_back(
          {ledger_.place_of(gap.origin),
           say("What a condition adds to {name} is left out, since it cannot affect memory.",
               printable(gap.name))});
      continue;
    }
    server.words.push_back(ledger_.word_of(word, server.unknowns, launch.folder));
    if (server.words.back().place.line == 0) server.words.back().place = server.place;
    // The package's own program, or one of its modules.
    const std::string program = launch::program_name(marked(word));
    const auto release = releases_.find(program.substr(0, program.find('.')));
    if (release != releases_.end() && server.annotations.empty() && !launch.has_own_image) {
      server.annotations.push_back(release->second);
    }
  }
  for (SeenFile& file : server.files)
    file.path = with_relative_paths(file.path, marked(launch.folder));

  if (const auto made = made_models_.find(launch.server); made != made_models_.end()) {
    server.obstacle = {ledger_.place_of(made->second),
                       say("This line makes a model with settings of its own, which are not read "
                           "here. Give its command to kvgauge size.")};
  }
  for (const Download& download : downloads_) {
    if (download.server != nullptr) {
      if (download.server != launch.server) continue;
      server.models.push_back(download.model);
      const std::optional<std::size_t> gap = first_gap(ledger_.unmarked(download.model.model, {}));
      if (!gap) continue;
      server.models.pop_back();
      server.obstacle = {
          download.model.place,
          say("The model that this line asks for depends on {name}, which is not known.",
              printable(ledger_.gap(*gap).name))};
      continue;
    }
    for (const Value& word : launch.words) {
      ledger_.spend(word);
      const std::string path = path_in(word);
      const std::string whole = resolved(marked(launch.own_folder), path);
      const bool is_within =
          known(word) && whole.ends_with(".gguf") && whole.starts_with(download.path + "/");
      if (whole != download.path && !is_within) continue;
      server.models.push_back(download.model);
      if (is_within) server.models.back().model.append(":").append(whole, download.path.size() + 1);
      server.models.back().path =
          ledger_.word_of(ledger_.unmarked(path, {}), server.unknowns, launch.folder).text;
      break;
    }
  }
  return server;
}

Found Launches::found() const {
  Found all{.remarks = remarks_};
  for (const Launch& launch : launches_) all.servers.push_back(found_server(launch));
  for (const std::vector<std::size_t>& set : together_) {
    const bool is_part = std::ranges::any_of(together_, [&](const std::vector<std::size_t>& other) {
      ledger_.spend(1);
      return other.size() > set.size() && std::ranges::all_of(set, [&](std::size_t index) {
               return std::ranges::count(other, index) > 0;
             });
    });
    if (!is_part) all.together.push_back({set, std::nullopt, all.servers[set.front()].place});
  }
  for (const Download& download : downloads_) {
    if (download.server == nullptr ||
        std::ranges::count(launches_, download.server, &Launch::server) > 0)
      continue;
    all.remarks.push_back(
        {download.model.place,
         say("This line asks a server for a model, and the file does not start that server.")});
  }
  return all;
}

}  // namespace kvgauge::deployment::shell
