#include "input/formats/prometheus.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/text.h"
#include "input/files/decoded.h"
#include "input/traces/written_time.h"
#include "message/message.h"

namespace kvgauge::prometheus {
namespace {

constexpr std::size_t kMostScrapes = 1000;
constexpr std::size_t kMostSamples = 200'000;
constexpr std::size_t kMostLabels = 128;

std::string without_escapes(std::string_view value) {
  std::string plain;
  for (std::size_t i = 0; i < value.size(); ++i) {
    const bool escaped = value[i] == '\\';
    if (escaped) ++i;
    plain += escaped && value[i] == 'n' ? '\n' : value[i];
  }
  return plain;
}

/// A value that is not finite is given as NaN.
std::optional<Metric> read_sample(std::string_view line) {
  static const RE2 kName(R"(([A-Za-z_:][\w:]*)\s*(\{?))");
  static const RE2 kLabel(R"re(\s*(\w+)\s*=\s*"((?:[^"\\]|\\.)*)"\s*,?)re", RE2::Latin1);
  static const RE2 kClosing(R"(\s*\})");
  static const RE2 kValue(R"(\s*\+?(\S+)(?:\s+(-?[\d.]+(?:[eE]\+?\d+)?))?(?:\s+#.*)?)",
                          RE2::Latin1);
  re2::StringPiece rest(line.data(), line.size());
  Metric metric;
  std::string brace;
  std::string text;
  if (!RE2::Consume(&rest, kName, &metric.name, &brace)) return std::nullopt;
  if (!brace.empty()) {
    for (std::string label; RE2::Consume(&rest, kLabel, &label, &text);) {
      metric.labels[label] = without_escapes(text);
      if (metric.labels.size() > kMostLabels) return std::nullopt;
    }
    if (!RE2::Consume(&rest, kClosing)) return std::nullopt;
  }
  std::string stamp;
  if (!RE2::FullMatch(rest, kValue, &text, &stamp)) return std::nullopt;
  const std::string word = lower(text);
  const bool is_finite = word != "nan" && word != "inf" && word != "-inf";
  const std::optional<double> value = is_finite ? to_real(text) : std::nan("");
  if (!value) return std::nullopt;
  metric.value = *value;
  if (const std::optional<double> time = to_real(stamp)) {
    // Prometheus counts milliseconds, and OpenMetrics seconds. Anything else is a broken value.
    if (*time < 1e9 || *time > 1e13) return std::nullopt;
    metric.time = *time > 1e11 ? *time / 1000 : *time;
  }
  return metric;
}

/// Takes the first line off `text`.
std::string_view take_metrics_line(std::string_view& text) {
  std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
  const std::string_view line = text.substr(0, end);
  end += text.substr(end).starts_with("\r\n") ? 2 : 1;
  text.remove_prefix(std::min(end, text.size()));
  return trim(without_mark(line));
}

/// Cuts a file's lines into scrapes. A new one starts where the first series comes again.
class ScrapeReader {
 public:
  explicit ScrapeReader(std::string place) : place_(std::move(place)) {}

  void add(std::string_view line) {
    static const RE2 kLikeSample(R"([a-zA-Z]\w*[_:][\w:]*\w(\s*\{|\s+[-+\d.]|$))", RE2::Latin1);
    ++line_;
    if (line.starts_with('#') || take_header(line)) return;
    re2::StringPiece start(line.data(), line.size());
    const bool is_sample = RE2::Consume(&start, kLikeSample);
    std::optional<Metric> metric = read_sample(line);
    // Such a name is an HTTP header's, or starts a title.
    if (metric && !metric->name.ends_with(':')) return add_sample(*std::move(metric));
    if (is_sample) {
      refuse("{place}:{line}: this sample is broken or cut short; save the server's /metrics again",
             place_, line_);
    }
  }

  std::vector<Scrape> finish() && {
    if (scrapes_.empty()) {
      refuse(
          "{place}: it holds no Prometheus metrics; save a server's /metrics as it is, and start "
          "the server with its metrics on",
          place_);
    }
    if (scrapes_.size() == 1) scrapes_.front().place = place_;
    return std::move(scrapes_);
  }

 private:
  bool take_header(std::string_view line) {
    static const RE2 kDate(R"((?i)date: *[a-z]{3}, (.{1,40}))");
    static const RE2 kStart(R"((?i)process-start-time-unix: *(\d+))");
    std::string value;
    if (RE2::FullMatch(line, kStart, &value)) {
      next_.started = to_real(value);
    } else if (RE2::FullMatch(line, kDate, &value)) {
      const std::optional<traces::WrittenTime> time = traces::time_from_date(value);
      if (time && time->kind == traces::WrittenTime::Kind::Date && time->readings[0]) {
        next_.taken = static_cast<double>(*time->readings[0]) / traces::kSecond;
      }
    }
    return !value.empty();
  }

  void add_sample(Metric metric) {
    Series series{metric.name, metric.labels};
    if (scrapes_.empty() || series == first_) {
      first_ = series;
      seen_.clear();
      next_.place = fmt::format("{}:{}", place_, line_);
      scrapes_.push_back(std::exchange(next_, {}));
    }
    if (!seen_.insert(std::move(series)).second) {
      refuse("{place}:{line}: this series is there twice; save each scrape to a file of its own",
             place_, line_);
    }
    if (scrapes_.size() > kMostScrapes || ++samples_ > kMostSamples) {
      refuse("{place}:{line}: more than {scrapes} scrapes or {samples} samples; give fewer", place_,
             line_, grouped(kMostScrapes), grouped(kMostSamples));
    }
    if (!std::isnan(metric.value)) scrapes_.back().metrics.push_back(std::move(metric));
  }

  using Series = std::pair<std::string, Labels>;

  std::string place_;
  std::size_t line_ = 0;
  std::size_t samples_ = 0;
  Series first_;
  std::set<Series> seen_;
  Scrape next_;  ///< Has what the headers before it said.
  std::vector<Scrape> scrapes_;
};

}  // namespace

std::vector<Metric> read_metrics(std::string_view text, std::string_view prefix) {
  std::vector<Metric> metrics;
  while (!text.empty()) {
    const std::string_view line = take_metrics_line(text);
    if (line.starts_with('#') || !line.starts_with(prefix)) continue;
    std::optional<Metric> metric = read_sample(line);
    if (metric && !std::isnan(metric->value)) metrics.push_back(std::move(*metric));
  }
  return metrics;
}

std::vector<Scrape> read_scrapes(std::string_view text, const std::string& place) {
  ScrapeReader reader(place);
  while (!text.empty()) reader.add(take_metrics_line(text));
  return std::move(reader).finish();
}

std::optional<double> sum_of(std::span<const Metric> metrics, std::string_view name) {
  std::optional<double> sum;
  for (const Metric& metric : metrics) {
    if (metric.name == name) sum = sum.value_or(0) + metric.value;
  }
  return sum;
}

std::optional<double> largest_of(std::span<const Metric> metrics, std::string_view name) {
  std::optional<double> largest;
  for (const Metric& metric : metrics) {
    if (metric.name == name) largest = std::max(largest.value_or(metric.value), metric.value);
  }
  return largest;
}

}  // namespace kvgauge::prometheus
