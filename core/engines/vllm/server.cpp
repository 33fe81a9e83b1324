#include "load_test/server.h"

#include <cmath>

#include "engines/vllm/engine.h"
#include "load_test/openai.h"
#include "metrics/reading.h"

namespace kvgauge::vllm {
namespace {

using load_test::string_of;

class Vllm : public load_test::Dialect {
 public:
  std::string_view name() const override { return "vllm"; }
  std::string_view owner() const override { return "vllm"; }
  bool keeps_order() const override { return true; }

  load_test::Introduction introduce(load_test::Client& client,
                                    const load_test::Wanted& wanted) override {
    const Json model = listed_model(client, wanted);
    model_ = string_of(model["id"]);
    const std::string release = string_of(client.get_json("/version")["version"]);
    has_metrics_ = client.get("/metrics").ok;
    return {.model = model_,
            .origin = string_of(model["root"]),
            .release = release,
            .context = load_test::tokens_of(model["max_model_len"]),
            .isolates = true};
  }

  std::vector<load_test::Ask> asks(const load_test::Burst& burst) const override {
    return salted_asks(burst, model_, "cache_salt");
  }

  load_test::Event event_in(const Json& event) const override {
    return load_test::openai_event(event);
  }

  std::string gauges_path() const override { return has_metrics_ ? "/metrics" : ""; }

  load_test::Gauges gauges_in(std::string_view body) const override {
    const std::vector<prometheus::Metric> metrics = prometheus::read_metrics(body, "vllm:");
    load_test::Gauges gauges;
    gauges.running = load_test::level_of(metrics, "vllm:num_requests_running");
    gauges.waiting = load_test::level_of(metrics, "vllm:num_requests_waiting");
    for (const char* name : {"vllm:kv_cache_usage_perc", "vllm:gpu_cache_usage_perc"}) {
      if (!gauges.cache) gauges.cache = load_test::level_of(metrics, name, Counter::Unit::Fraction);
    }
    gauges.generated = sum_of(metrics, "vllm:generation_tokens_total");
    gauges.preempted = sum_of(metrics, "vllm:num_preemptions_total");
    gauges.prefix_hits = sum_of(metrics, "vllm:prefix_cache_hits_total");
    return gauges;
  }

 private:
  std::string model_;
  bool has_metrics_ = false;
};

/// The pool's tokens over its concurrency is --max-model-len. An older release tells only that it
/// is below the next of the buckets 1, 2, 5, 10 and so on, which stop at it.
std::optional<double> scraped_length_limit(const metrics::Samples& samples,
                                           const std::optional<metrics::Histogram>& inputs) {
  const std::optional<double> tokens = samples.label("cache_config_info", "kv_cache_size_tokens");
  const std::optional<double> room = samples.label("cache_config_info", "kv_cache_max_concurrency");
  if (tokens && room) return std::ceil(*tokens / *room - 1e-6);
  if (!inputs || inputs->up_to.empty()) return std::nullopt;
  double next = 1;
  int bucket = 0;
  for (const auto& [bound, requests] : inputs->up_to) {
    if (bound != next) return std::nullopt;
    next *= bucket++ % 3 == 1 ? 2.5 : 2;
  }
  return next - 1;
}

/// Each data-parallel engine has its own series. A request is observed when it finishes.
metrics::Reading scraped_reading(const metrics::Samples& samples) {
  metrics::Reading reading{
      .running = metrics::required(samples.total("num_requests_running"), "num_requests_running"),
      .waiting = samples.total("num_requests_waiting").value_or(0),
      .inputs = samples.histogram("request_prompt_tokens"),
      .outputs = samples.histogram("request_generation_tokens")};
  const double engines = samples.series("num_requests_running");
  const auto total = [&](std::string_view names) { return samples.total(names).value_or(0); };
  metrics::Counters& counters = reading.counters;
  // The first engine made a histogram only for its first value.
  if (reading.inputs || total("request_success_total") > 0 || total("prompt_tokens_total") > 0) {
    const auto needed = [&](const char* name) {
      return metrics::required(samples.total(name), name);
    };
    counters.requests = needed("request_prompt_tokens_count");
    counters.input_tokens = needed("request_prompt_tokens_sum");
    counters.output_tokens = needed("request_generation_tokens_sum");
  }
  counters.running_seconds = total("request_inference_time_seconds_sum");
  // In each step, a sequence that gets tokens adds to one of these two, however many it gets.
  counters.steps = total("iteration_tokens_total_count") / engines;
  counters.sequence_steps =
      total("time_to_first_token_seconds_count") +
      total("inter_token_latency_seconds_count time_per_output_token_seconds_count");
  counters.preempted = total("num_preemptions_total");
  reading.length_limit = scraped_length_limit(samples, reading.inputs);

  // Every engine's series has the blocks of all the engines.
  const std::optional<double> blocks = samples.label("cache_config_info", "num_gpu_blocks");
  const std::optional<double> block_size = samples.label("cache_config_info", "block_size");
  if (blocks && block_size) reading.pool = {std::floor(*blocks / engines) * *block_size};
  return reading;
}

constexpr metrics::Names kMetricNames = {.prefix = "vllm", .read = scraped_reading};

}  // namespace

constinit const load_test::Server kServer = {
    .dialect = []() -> std::unique_ptr<load_test::Dialect> { return std::make_unique<Vllm>(); },
    .default_port = 8000,
    .key_variable = "VLLM_API_KEY",
    .code_flags =
        "--trust-remote-code --config --middleware --logits-processors --tool-parser-plugin "
        "--reasoning-parser-plugin --io-processor-plugin --worker-cls --worker-extension-cls "
        "--scheduler-cls --tool-server",
    .metric_names = &kMetricNames,
};

}  // namespace kvgauge::vllm
