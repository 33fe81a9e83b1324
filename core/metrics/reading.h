#pragma once

// One server's metrics at one moment, in terms that do not depend on its engine.

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "input/formats/prometheus.h"

namespace kvgauge::metrics {

struct Histogram {
  double count = 0;
  double sum = 0;
  std::map<double, double> up_to;  ///< How many values are at most each bound, infinity apart.
};

/// What has been counted since the server started. None of it ever falls.
struct Counters {
  std::optional<double> requests;  ///< That finished. Nothing where the engine counts none.
  double input_tokens = 0;         ///< Of those requests, as is the next.
  double output_tokens = 0;
  double running_seconds = 0;  ///< That requests spent running, not waiting, added up.
  double steps = 0;            ///< Of one scheduler.
  double sequence_steps = 0;   ///< The sequences that ran in each step, added up.
  double preempted = 0;
};

/// The cache pool of one scheduler, as the server reports it.
struct ServerPool {
  double tokens = 0;
  int spare_blocks = 0;  ///< Those that `Pool::blocks` counts and `tokens` leaves out.

  bool operator==(const ServerPool&) const = default;
};

struct Reading {
  Counters counters;
  double running = 0;
  double waiting = 0;
  std::optional<Histogram> inputs;  ///< The requests' lengths in tokens, as is the next.
  std::optional<Histogram> outputs;
  std::optional<double> longest;       ///< The most tokens that one sequence has had.
  std::optional<double> length_limit;  ///< No sequence can have been longer.
  std::optional<ServerPool> pool;
};

/// The samples of one server in one scrape. Their names lack the engine's prefix.
class Samples {
 public:
  /// Series that differ only in `copy_labels` repeat one figure, so the largest stands for them.
  Samples(std::vector<prometheus::Metric> samples, std::string_view copy_labels);

  /// The same samples, with the series that differ only in that label as copies too.
  Samples without(std::string_view copy_label) const { return {samples_, copy_label}; }

  /// Over all the series of the first of `names`, which spaces separate, that has any.
  std::optional<double> total(std::string_view names) const;
  /// The least of that name's series.
  std::optional<double> least(std::string_view name) const;
  double series(std::string_view name) const;
  /// A label of that name's first series, if it is a positive number.
  std::optional<double> label(std::string_view name, std::string_view key) const;
  /// Of all its series together. Throws InputError for one whose parts disagree.
  std::optional<Histogram> histogram(std::string_view name) const;

 private:
  std::vector<prometheus::Metric> samples_;
};

/// An engine's part in `--metrics`.
struct Names {
  std::string_view prefix;  ///< "vllm". A colon follows it, or an underscore where one was renamed.
  std::string_view copy_labels;
  /// Throws InputError, without a place, for samples that lack what every such server reports.
  Reading (*read)(const Samples& samples) = nullptr;
};

/// Refuses a scrape that lacks this metric.
double required(const std::optional<double>& value, std::string_view name);

}  // namespace kvgauge::metrics
