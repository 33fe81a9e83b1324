#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kvgauge::prometheus {

using Labels = std::map<std::string, std::string>;

struct Metric {
  std::string name;  ///< "vllm:num_requests_running".
  Labels labels;
  double value = 0;
  std::optional<double> time;  ///< In Unix time. Only a collector writes one.
};

/// All that one request for /metrics gave.
struct Scrape {
  std::string place;  ///< Its file, with its first line where that holds several.
  std::vector<Metric> metrics;
  /// In Unix time, from the HTTP headers if they were saved too: the answer's, and the server's
  /// start.
  std::optional<double> taken;
  std::optional<double> started;
};

/// The samples in Prometheus's text format whose names start with `prefix`. Comments, lines that
/// are no sample, and values that are not finite are left out.
std::vector<Metric> read_metrics(std::string_view text, std::string_view prefix = {});

/// The scrapes that were saved to a file, one after another: at most 1,000, of at most 200,000
/// samples in all, each with at most 128 labels. Throws InputError for more, for none, and for a
/// sample that is broken or repeated.
std::vector<Scrape> read_scrapes(std::string_view text, const std::string& place);

/// Over all the samples of that name, such as one for each rank. Nothing if there is none.
std::optional<double> sum_of(std::span<const Metric> metrics, std::string_view name);
std::optional<double> largest_of(std::span<const Metric> metrics, std::string_view name);

}  // namespace kvgauge::prometheus
