#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kvgauge/memory.h"
#include "kvgauge/speed.h"
#include "metrics/reading.h"

namespace kvgauge {

struct Engine;

/// The load that one server's metrics show.
struct ScrapedLoad {
  /// A number with its range, its evidence and what it rests on.
  using Measure = SpeedFigure;

  const Engine* engine = nullptr;
  std::string model;  ///< As the metrics name it; empty where they do not.
  std::string source;
  bool since_start = true;  ///< Otherwise the counts are of the time between the scrapes.
  std::optional<double> seconds;
  std::optional<double> requests;

  Measure input;  ///< The mean, as is the next. Where no requests are counted, the longest's part.
  Measure output;
  std::optional<Measure> longest;     ///< Input and output together, since the server started.
  std::optional<Measure> sequences;   ///< The most that are known to have run at once.
  std::optional<Measure> rate;        ///< Requests a second.
  std::optional<Measure> throughput;  ///< Output tokens a second.
  double waiting = 0;
  double preempted = 0;

  std::optional<double> length_limit;
  std::optional<metrics::ServerPool> pool;
  std::vector<Note> notes;
};

namespace metrics {

/// One server in one scrape.
struct Snapshot {
  std::string place;
  std::optional<double> taken;  ///< In Unix time, as is the next.
  std::optional<double> started;
  Reading reading;
};

/// The load in one server's snapshots, which may come in any order; nothing if it has served no
/// request. `interval` is the seconds from each to the next.
std::optional<ScrapedLoad> load_in(std::vector<Snapshot> snapshots, std::optional<double> interval);

/// One load for each model in the scrapes, from the busiest of its servers. Throws InputError where
/// they show none.
std::vector<ScrapedLoad> loads_in(std::span<const prometheus::Scrape> scrapes,
                                  std::optional<double> interval);

}  // namespace metrics
}  // namespace kvgauge
