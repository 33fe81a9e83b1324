#include "metrics/reading.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/text.h"
#include "message/message.h"
#include "model/word_list.h"

namespace kvgauge::metrics {

Samples::Samples(std::vector<prometheus::Metric> samples, std::string_view copy_labels) {
  std::map<std::pair<std::string, prometheus::Labels>, double> largest;
  for (prometheus::Metric& sample : samples) {
    std::erase_if(sample.labels,
                  [&](const auto& held) { return has_word(copy_labels, held.first); });
    double& value = largest[{std::move(sample.name), std::move(sample.labels)}];
    value = std::max(value, sample.value);
  }
  samples_.reserve(largest.size());
  for (const auto& [key, value] : largest) samples_.push_back({key.first, key.second, value});
}

std::optional<double> Samples::total(std::string_view names) const {
  for (const std::string& name : split(names, ' ')) {
    if (const std::optional<double> sum = prometheus::sum_of(samples_, name)) return sum;
  }
  return std::nullopt;
}

std::optional<double> Samples::least(std::string_view name) const {
  std::optional<double> found;
  for (const prometheus::Metric& sample : samples_) {
    if (sample.name == name) found = std::min(found.value_or(sample.value), sample.value);
  }
  return found;
}

double Samples::series(std::string_view name) const {
  return static_cast<double>(std::ranges::count(samples_, name, &prometheus::Metric::name));
}

std::optional<double> Samples::label(std::string_view name, std::string_view key) const {
  const auto sample = std::ranges::find(samples_, name, &prometheus::Metric::name);
  if (sample == samples_.end()) return std::nullopt;
  const auto found = sample->labels.find(std::string(key));
  const std::optional<double> value =
      found == sample->labels.end() ? std::nullopt : to_real(found->second);
  return value > 0 ? value : std::nullopt;
}

std::optional<Histogram> Samples::histogram(std::string_view name) const {
  const std::string stem(name);
  const std::string bucket = stem + "_bucket";
  const std::optional<double> count = total(stem + "_count");
  const std::optional<double> sum = total(stem + "_sum");
  if (!count && !sum && !total(bucket)) return std::nullopt;

  Histogram found{required(count, stem + "_count"), required(sum, stem + "_sum")};
  for (const prometheus::Metric& sample : samples_) {
    const auto bound = sample.labels.find("le");
    if (sample.name != bucket || bound == sample.labels.end()) continue;
    if (const std::optional<double> at_most = to_real(bound->second)) {
      found.up_to[*at_most] += sample.value;
    }
  }
  double so_far = 0;
  for (const auto& [bound, values] : found.up_to) {
    if (bound < 0 || values < so_far || values > found.count) {
      refuse("the buckets of {name} do not add up; save the server's /metrics again, whole", name);
    }
    so_far = values;
  }
  return found;
}

double required(const std::optional<double>& value, std::string_view name) {
  if (!value) refuse("it lacks {name}; save the server's /metrics again, whole", name);
  return *value;
}

}  // namespace kvgauge::metrics
