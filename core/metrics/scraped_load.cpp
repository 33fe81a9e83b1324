// From a server's counters, gauges and histograms to its load.

#include "metrics/scraped_load.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "message/message.h"
#include "model/figure.h"

namespace kvgauge::metrics {
namespace {

using Measure = ScrapedLoad::Measure;

/// Beyond these, a figure is a broken file's and no server's.
constexpr double kLongestScraped = 1e9;
constexpr double kMostScrapedSequences = 1e6;

constexpr std::array kCounted = {&Counters::input_tokens,    &Counters::output_tokens,
                                 &Counters::running_seconds, &Counters::steps,
                                 &Counters::sequence_steps,  &Counters::preempted};

double tokens_served(const Counters& counters) {
  return counters.input_tokens + counters.output_tokens;
}

Counters counted_since(const Counters& first, Counters last) {
  for (const auto member : kCounted) last.*member -= first.*member;
  if (last.requests) *last.requests -= first.requests.value_or(0);
  return last;
}

/// A process's start is worked out from the system's uptime, so two readings of it may differ.
bool started_apart(const Snapshot& one, const Snapshot& other) {
  return one.started && other.started && std::abs(*one.started - *other.started) > 2;
}

bool is_another_run(const Snapshot& earlier, const Snapshot& later) {
  const Counters since = counted_since(earlier.reading.counters, later.reading.counters);
  return started_apart(earlier, later) || earlier.reading.pool != later.reading.pool ||
         later.reading.longest < earlier.reading.longest || since.requests.value_or(0) < 0 ||
         since.input_tokens < 0 || since.output_tokens < 0 || since.steps < 0;
}

/// By their times where all have one, and otherwise by the server's start and its counters.
void put_in_order(std::vector<Snapshot>& snapshots, std::vector<Note>& notes) {
  const auto all_have = [&](std::optional<double> Snapshot::*time) {
    return std::ranges::all_of(snapshots, [&](const Snapshot& s) { return (s.*time).has_value(); });
  };
  const auto progress = [](const Snapshot& s) { return tokens_served(s.reading.counters); };
  if (!all_have(&Snapshot::taken) && !all_have(&Snapshot::started) &&
      !std::ranges::is_sorted(snapshots, {}, progress)) {
    notes.push_back(warning("metrics-order",
                            say("the scrapes are taken in the order of their counters, not in the "
                                "order given; if the server restarted between them, give only the "
                                "last")));
  }
  std::ranges::stable_sort(snapshots, {}, progress);
  if (all_have(&Snapshot::taken)) {
    std::ranges::stable_sort(snapshots, {}, &Snapshot::taken);
  } else if (all_have(&Snapshot::started) &&
             std::ranges::adjacent_find(snapshots, started_apart) != snapshots.end()) {
    std::ranges::stable_sort(snapshots, {}, &Snapshot::started);
  }
}

void keep_last_run(std::vector<Snapshot>& snapshots, std::vector<Note>& notes) {
  for (std::size_t i = snapshots.size() - 1; i > 0; --i) {
    if (!is_another_run(snapshots[i - 1], snapshots[i])) continue;
    notes.push_back(warning("metrics-restart",
                            say("{earlier} and {later} are of different servers, or the server "
                                "restarted between them, so the first is left out",
                                snapshots[i - 1].place, snapshots[i].place)));
    snapshots.erase(snapshots.begin(), snapshots.begin() + static_cast<std::ptrdiff_t>(i));
    return;
  }
}

Measure observed_measure(double value, std::string basis) {
  return {value, value, value, Evidence::Observed, std::move(basis)};
}

/// The least and the most that a histogram's largest value can be. It lies in the last bucket that
/// has any, and leaves the other values at least the starts of their buckets.
std::pair<double, double> largest_in(const Histogram& histogram) {
  double start = 0;
  double start_of_last = 0;
  double end_of_last = histogram.sum;
  double so_far = 0;
  double starts = 0;
  const auto add_bucket = [&](double end, double up_to) {
    if (up_to > so_far) {
      starts += (up_to - so_far) * start;
      start_of_last = start;
      end_of_last = end;
    }
    so_far = up_to;
    start = std::floor(end) + 1;
  };
  for (const auto& [end, up_to] : histogram.up_to) add_bucket(end, up_to);
  add_bucket(histogram.sum, histogram.count);
  const double least = std::max(start_of_last, std::ceil(histogram.sum / histogram.count));
  return {least, std::max(least, std::min(end_of_last, histogram.sum - starts + start_of_last))};
}

std::optional<Measure> longest_by_buckets(const Reading& reading) {
  const auto has_buckets = [](const std::optional<Histogram>& lengths) {
    return lengths && lengths->count >= 1 && !lengths->up_to.empty();
  };
  if (!has_buckets(reading.inputs) || !has_buckets(reading.outputs)) return std::nullopt;
  const auto [least_input, most_input] = largest_in(*reading.inputs);
  const auto [least_output, most_output] = largest_in(*reading.outputs);
  const double mean = (reading.inputs->sum + reading.outputs->sum) / reading.inputs->count;
  const double low = std::max({least_input, least_output, std::ceil(mean)});
  const double high = std::max(
      low, std::min(most_input + most_output, reading.length_limit.value_or(kLongestScraped)));
  return Measure{high, low, high, Evidence::Estimated,
                 say("a bound, from the last buckets of the inputs and of the outputs")};
}

void measure_lengths(const Reading& last, const Counters& counted_now, ScrapedLoad& load) {
  if (counted_now.requests) {
    const std::string basis = say("the mean of the requests that finished");
    load.input = observed_measure(counted_now.input_tokens / *counted_now.requests, basis);
    load.output = observed_measure(counted_now.output_tokens / *counted_now.requests, basis);
    load.longest = longest_by_buckets(last);
    return;
  }
  const double held = required(last.longest, say("the longest sequence"));
  // The last token of an answer never enters the cache.
  const double whole = held + (counted_now.output_tokens > 0 ? 1 : 0);
  load.longest = {whole, held, whole, Evidence::Observed, say("the server's longest sequence")};
  const double output = whole * counted_now.output_tokens / tokens_served(counted_now);
  const std::string basis =
      say("the longest sequence, split into input and output in the overall ratio");
  load.input = {whole - output, 0, whole, Evidence::Estimated, basis};
  load.output = {output, 0, whole, Evidence::Estimated, basis};
}

/// Little's law. A request's time is counted when it ends, so those that ran at either scrape blur
/// the sum by about one request's time each.
std::optional<Measure> mean_running(const std::vector<Snapshot>& run, const Counters& window,
                                    const ScrapedLoad& load) {
  if (!load.seconds || !window.requests || window.running_seconds <= 0) return std::nullopt;
  const double mean = window.running_seconds / *load.seconds;
  const double blur = mean / *window.requests;
  const double before = load.since_start ? 0 : run.front().reading.running;
  return Measure{mean, std::max(0.0, mean - blur * before),
                 mean + blur * run.back().reading.running, Evidence::Estimated,
                 say("a mean, by Little's law")};
}

/// Counters may be printed with six digits, which a small difference of two does not survive.
std::optional<Measure> mean_in_a_step(const Counters& all, const Counters& window) {
  const Counters& used = window.steps > all.steps / 1000 ? window : all;
  if (used.steps <= 0 || used.sequence_steps <= 0) return std::nullopt;
  return observed_measure(used.sequence_steps / used.steps, say("the mean of a step"));
}

/// Each way gives a figure that the peak reached, so the largest counts.
std::optional<Measure> most_running(const std::vector<Snapshot>& run, const Counters& window,
                                    const ScrapedLoad& load) {
  double gauge = 0;
  for (const Snapshot& snapshot : run) gauge = std::max(gauge, snapshot.reading.running);
  std::optional<Measure> most;
  if (gauge > 0) most = observed_measure(gauge, say("at the moment of a scrape"));
  for (const std::optional<Measure>& mean :
       {mean_in_a_step(run.back().reading.counters, window), mean_running(run, window, load)}) {
    if (mean && (!most || mean->low > most->low)) most = mean;
  }
  return most;
}

std::optional<double> seconds_from(std::optional<double> start, std::optional<double> end) {
  return start && end && *end - *start >= 1e-3 ? std::optional(*end - *start) : std::nullopt;
}

/// Chooses what the counts cover: the time between the scrapes if a request ended in it.
Counters choose_window(const std::vector<Snapshot>& run, std::optional<double> interval,
                       ScrapedLoad& load) {
  const Snapshot& first = run.front();
  const Snapshot& last = run.back();
  const Counters window = counted_since(first.reading.counters, last.reading.counters);
  load.since_start = tokens_served(window) < 1 || window.requests.value_or(1) < 1;
  if (!load.since_start) {
    load.source = say("{first} and {second}", first.place, last.place);
    load.seconds = interval ? *interval * static_cast<double>(run.size() - 1)
                            : seconds_from(first.taken, last.taken);
    return window;
  }
  if (run.size() > 1) {
    load.notes.push_back(
        warning("metrics-idle", say("no request finished between {first} and {last}, so the load "
                                    "is that of the whole time since the server started",
                                    first.place, last.place)));
  }
  load.source = last.place;
  load.seconds = seconds_from(last.started, last.taken);
  return last.reading.counters;
}

void check_plausible(const ScrapedLoad& load) {
  const double longest = load.longest ? load.longest->high : 0;
  if (std::max(longest, load.input.value + load.output.value) > kLongestScraped ||
      (load.sequences && load.sequences->value > kMostScrapedSequences) ||
      (load.pool && load.pool->tokens > 1e3 * kLongestScraped)) {
    refuse("{source}: its figures are larger than any server's; save its /metrics again, whole",
           load.source);
  }
}

}  // namespace

std::optional<ScrapedLoad> load_in(std::vector<Snapshot> snapshots,
                                   std::optional<double> interval) {
  ScrapedLoad load;
  put_in_order(snapshots, load.notes);
  keep_last_run(snapshots, load.notes);
  const Reading& last = snapshots.back().reading;
  if (tokens_served(last.counters) < 1 || last.counters.requests.value_or(1) < 1) {
    return std::nullopt;
  }

  const Counters window = choose_window(snapshots, interval, load);
  load.requests = window.requests;
  measure_lengths(last, window, load);
  load.sequences = most_running(snapshots, window, load);
  if (load.seconds) {
    const std::string basis = load.since_start ? say("the mean since the server started")
                                               : say("the mean between the scrapes");
    load.throughput = observed_measure(window.output_tokens / *load.seconds, basis);
    if (window.requests) load.rate = observed_measure(*window.requests / *load.seconds, basis);
  }
  for (const Snapshot& snapshot : snapshots) {
    load.waiting = std::max(load.waiting, snapshot.reading.waiting);
  }
  load.preempted = std::max(0.0, window.preempted);
  load.length_limit = last.length_limit;
  load.pool = last.pool;
  check_plausible(load);
  return load;
}

}  // namespace kvgauge::metrics
