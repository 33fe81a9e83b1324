// Asked through /v1/completions: /generate repeats the whole answer in every event.

#include "load_test/server.h"

#include <algorithm>

#include "engines/sglang/engine.h"
#include "load_test/openai.h"
#include "metrics/reading.h"
#include "model/arithmetic.h"

namespace kvgauge::sglang {
namespace {

using load_test::string_of;

constexpr const char* kLoadsPath = "/v1/loads?include=core";

/// Each replica runs `max_running_requests`, whereas attention groups share that many.
std::optional<Count> slots_in(const Json& info) {
  const std::optional<Count> each = info["max_running_requests"].integer();
  if (!each || info["enable_dp_attention"].boolean() == true) return each;
  return product({*each, std::max<Count>(1, info["dp_size"].integer().value_or(1))});
}

class Sglang : public load_test::Dialect {
 public:
  std::string_view name() const override { return "sglang"; }
  std::string_view owner() const override { return "sglang"; }
  bool keeps_order() const override { return true; }

  load_test::Introduction introduce(load_test::Client& client,
                                    const load_test::Wanted& wanted) override {
    const Json model = listed_model(client, wanted);
    model_ = string_of(model["id"]);
    Json info = client.get_json("/server_info");
    if (info.is_null()) info = client.get_json("/get_server_info");
    // Only /metrics counts retractions, and only with --enable-metrics.
    for (const char* path : {"/metrics", kLoadsPath}) {
      if (gauges_path_.empty() && client.get(path).ok) gauges_path_ = path;
    }
    return {.model = model_,
            .origin = string_of(info["model_path"]),
            .release = string_of(info["version"]),
            .slots = slots_in(info),
            .context = load_test::tokens_of(model["max_model_len"]),
            .isolates = true};
  }

  std::vector<load_test::Ask> asks(const load_test::Burst& burst) const override {
    return salted_asks(burst, model_, "extra_key");
  }

  load_test::Event event_in(const Json& event) const override {
    return load_test::openai_event(event);
  }

  std::string gauges_path() const override { return gauges_path_; }

  load_test::Gauges gauges_in(std::string_view body) const override {
    if (gauges_path_ == kLoadsPath) return loads_in(load_test::json_in(body));
    const std::vector<prometheus::Metric> metrics = prometheus::read_metrics(body, "sglang:");
    load_test::Gauges gauges;
    gauges.running = load_test::level_of(metrics, "sglang:num_running_reqs");
    gauges.waiting = load_test::level_of(metrics, "sglang:num_queue_reqs");
    gauges.cache = load_test::level_of(metrics, "sglang:token_usage", Counter::Unit::Fraction);
    // A counter is absent until it first moves.
    gauges.preempted = sum_of(metrics, "sglang:num_retracted_requests_total").value_or(0);
    return gauges;
  }

 private:
  static load_test::Gauges loads_in(const Json& answer) {
    const Json::Array& ranks = load_test::list_of(answer["loads"]);
    if (ranks.empty()) return {};
    const auto total = [&](const char* field, Counter::Unit unit) {
      load_test::Gauges::Level level{std::string("/v1/loads ") + field, unit};
      for (const Json& rank : ranks) level.value += rank[field].real().value_or(0);
      return level;
    };
    load_test::Gauges gauges;
    gauges.running = total("num_running_reqs", Counter::Unit::Sequence);
    gauges.waiting = total("num_waiting_reqs", Counter::Unit::Sequence);
    gauges.cache = total("num_used_tokens", Counter::Unit::Token);
    return gauges;
  }

  std::string model_;
  std::string gauges_path_;
};

/// A series is absent until it first moves. The histograms of lengths once needed
/// --collect-tokens-histogram.
metrics::Reading scraped_reading(const metrics::Samples& samples) {
  const auto total = [&](std::string_view name) { return samples.total(name).value_or(0); };
  // With priorities, these two have a series for each beside the one for all.
  const metrics::Samples of_all = samples.without("priority");
  metrics::Reading reading{.running = of_all.total("num_running_reqs").value_or(0),
                           .waiting = of_all.total("num_queue_reqs").value_or(0),
                           .inputs = samples.histogram("prompt_tokens_histogram"),
                           .outputs = samples.histogram("generation_tokens_histogram"),
                           .length_limit = samples.least("context_len")};
  metrics::Counters& counters = reading.counters;
  counters.requests = total("num_requests_total");
  if (counters.requests > 0 || total("prompt_tokens_total") > 0) {
    const auto needed = [&](const char* name) {
      return metrics::required(samples.total(name), name);
    };
    counters.requests = needed("num_requests_total");
    counters.input_tokens = needed("prompt_tokens_total");
    counters.output_tokens = needed("generation_tokens_total");
  }
  counters.running_seconds =
      total("e2e_request_latency_seconds_sum") - total("queue_time_seconds_sum");
  counters.preempted = total("num_retracted_requests_total");
  if (const std::optional<double> tokens = samples.least("max_total_num_tokens"); tokens > 0) {
    reading.pool = {.tokens = *tokens, .spare_blocks = 1};
  }
  return reading;
}

/// The ranks of one scheduler repeat its figures, and each data-parallel one has its own.
constexpr metrics::Names kMetricNames = {
    .prefix = "sglang", .copy_labels = "tp_rank pp_rank moe_ep_rank", .read = scraped_reading};

}  // namespace

constinit const load_test::Server kServer = {
    .dialect = []() -> std::unique_ptr<load_test::Dialect> { return std::make_unique<Sglang>(); },
    .default_port = 30000,
    .key_variable = "SGLANG_API_KEY",
    .code_flags = "--trust-remote-code --config --tool-server --enable-custom-logit-processor",
    .metric_names = &kMetricNames,
};

}  // namespace kvgauge::sglang
