// Tells the servers in scrapes apart, by their engine, their model and the labels of a collector.

#include <algorithm>
#include <compare>
#include <map>
#include <utility>

#include "base/text.h"
#include "engines/engine.h"
#include "load_test/server.h"
#include "message/message.h"
#include "metrics/scraped_load.h"
#include "model/figure.h"

namespace kvgauge::metrics {
namespace {

constexpr std::size_t kMostScrapedServers = 256;

struct ServerKey {
  std::size_t engine = 0;  ///< An index into `all_engines`.
  std::string model;
  std::string replica;

  auto operator<=>(const ServerKey&) const = default;
};

const Names* metric_names_of(const Engine& engine) {
  return engine.server != nullptr ? engine.server->metric_names : nullptr;
}

std::string label_text(const prometheus::Metric& sample, const char* key) {
  const auto found = sample.labels.find(key);
  return found == sample.labels.end() ? "" : found->second;
}

std::string replica_of(const prometheus::Metric& sample) {
  return fmt::format("{} {}", label_text(sample, "pod"), label_text(sample, "instance"));
}

/// Takes the prefix off the name of a sample that is an engine's.
std::optional<ServerKey> take_server(prometheus::Metric& sample) {
  const std::span<const Engine* const> engines = all_engines();
  const std::size_t end = sample.name.find_first_of(":_");
  for (std::size_t i = 0; i < engines.size() && end != std::string::npos; ++i) {
    const Names* names = metric_names_of(*engines[i]);
    if (names == nullptr || std::string_view(sample.name).substr(0, end) != names->prefix) continue;
    sample.name.erase(0, end + 1);
    return ServerKey{i, label_text(sample, "model_name"), replica_of(sample)};
  }
  return std::nullopt;
}

using SamplesByServer = std::map<ServerKey, std::vector<prometheus::Metric>>;

/// A sample that names no model, such as the pool's size, is of the one model beside it.
void adopt_unnamed(SamplesByServer& servers) {
  for (auto unnamed = servers.begin(); unnamed != servers.end();) {
    std::vector<std::vector<prometheus::Metric>*> beside;
    for (auto& [key, samples] : servers) {
      const ServerKey& own = unnamed->first;
      if (own.model.empty() && !key.model.empty() && key.engine == own.engine &&
          key.replica == own.replica) {
        beside.push_back(&samples);
      }
    }
    if (beside.size() == 1) {
      beside[0]->insert(beside[0]->end(), unnamed->second.begin(), unnamed->second.end());
    }
    unnamed = beside.empty() ? std::next(unnamed) : servers.erase(unnamed);
  }
}

void check_server_count(std::size_t servers, const std::string& place) {
  if (servers > kMostScrapedServers) {
    refuse("{place}: the metrics are of more than {limit} servers; keep those of one", place,
           kMostScrapedServers);
  }
}

void add_snapshots(const prometheus::Scrape& scrape,
                   std::map<ServerKey, std::vector<Snapshot>>& snapshots) {
  SamplesByServer servers;
  std::map<std::string, double> starts;
  for (prometheus::Metric sample : scrape.metrics) {
    if (sample.name == "process_start_time_seconds") starts[replica_of(sample)] = sample.value;
    const std::optional<ServerKey> key = take_server(sample);
    if (!key) continue;
    if (sample.value < 0 || sample.value > 1e18) continue;  // No count: some gauges say -1.
    servers[*key].push_back(std::move(sample));
    check_server_count(servers.size(), scrape.place);
  }
  if (servers.empty()) {
    std::vector<std::string> titles;
    for (const Engine* engine : all_engines()) {
      if (metric_names_of(*engine) != nullptr) titles.emplace_back(engine->title);
    }
    refuse(
        "{place}: these metrics do not come from any of {engines}; save the server's own /metrics",
        scrape.place, join(titles, ", "));
  }
  adopt_unnamed(servers);
  for (auto& [key, samples] : servers) {
    const Names& names = *metric_names_of(*all_engines()[key.engine]);
    Snapshot snapshot{scrape.place, samples.front().time ? samples.front().time : scrape.taken,
                      starts.contains(key.replica) ? starts.at(key.replica) : scrape.started};
    try {
      snapshot.reading = names.read(Samples(std::move(samples), names.copy_labels));
    } catch (const InputError& refusal) {
      throw InputError(fmt::format("{}: {}", scrape.place, refusal.what()));
    }
    snapshots[key].push_back(std::move(snapshot));
  }
  check_server_count(snapshots.size(), scrape.place);
}

std::pair<double, double> busyness(const ScrapedLoad& load) {
  return {load.sequences ? load.sequences->low : 0, load.requests.value_or(0)};
}

}  // namespace

std::vector<ScrapedLoad> loads_in(std::span<const prometheus::Scrape> scrapes,
                                  std::optional<double> interval) {
  std::map<ServerKey, std::vector<Snapshot>> snapshots;
  for (const prometheus::Scrape& scrape : scrapes) add_snapshots(scrape, snapshots);
  if (interval && !(*interval >= 1e-3 && *interval <= 1e9)) {
    refuse("--interval {seconds}: give the seconds between the scrapes, such as 60", *interval);
  }
  if (interval &&
      std::ranges::none_of(snapshots, [](const auto& held) { return held.second.size() > 1; })) {
    if (scrapes.size() == 1)
      refuse("--interval is the time between two scrapes; give a second scrape with --metrics");
    refuse("{first} and {second} are scrapes of different servers; give two of the same",
           scrapes[0].place, scrapes[1].place);
  }

  std::map<std::pair<std::size_t, std::string>, std::vector<ScrapedLoad>> replicas;
  for (auto& [key, own] : snapshots) {
    std::optional<ScrapedLoad> load = load_in(std::move(own), interval);
    if (!load) continue;
    load->engine = all_engines()[key.engine];
    load->model = key.model;
    replicas[{key.engine, key.model}].push_back(*std::move(load));
  }
  std::vector<ScrapedLoad> loads;
  for (const auto& [model, all] : replicas) {
    loads.push_back(std::ranges::max(all, {}, busyness));
    if (all.size() == 1) continue;
    loads.back().notes.push_back(warning(
        "metrics-replicas",
        say("the metrics are of {number} servers, and the load is the busiest one's", all.size())));
  }
  if (loads.empty()) {
    refuse(
        "{place}: the server has finished no request since it started, so this shows no load; "
        "save its /metrics after it has served some",
        scrapes.back().place);
  }
  return loads;
}

}  // namespace kvgauge::metrics
