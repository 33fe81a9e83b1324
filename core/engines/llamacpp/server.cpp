#include "load_test/server.h"

#include <algorithm>

#include "engines/llamacpp/engine.h"
#include "engines/llamacpp/flag_table.h"
#include "load_test/openai.h"
#include "message/message.h"
#include "metrics/reading.h"

namespace kvgauge::llamacpp {
namespace {

using load_test::string_of;

class LlamaServer : public load_test::Dialect {
 public:
  std::string_view name() const override { return "llama.cpp"; }

  bool is_spoken_by(load_test::Client& client) const override {
    return client.get_json("/props")["total_slots"].integer().has_value();
  }

  load_test::Introduction introduce(load_test::Client& client,
                                    const load_test::Wanted& wanted) override {
    const Json model = listed_model(client, wanted);
    model_ = string_of(model["id"]);
    const Json props = client.get_json("/props");
    for (const char* path : {"/metrics", "/slots"}) {
      if (gauges_path_.empty() && client.get(path).ok) gauges_path_ = path;
    }
    return {.model = model_,
            .origin = string_of(props["model_path"]),
            .release = string_of(props["build_info"]),
            .parameters = model["meta"]["n_params"].integer(),
            .slots = props["total_slots"].integer(),
            .context = load_test::tokens_of(props["default_generation_settings"]["n_ctx"]),
            .isolates = true};
  }

  /// Prompts that share a request start in one step, and their tokens come in the server's order.
  std::vector<load_test::Ask> asks(const load_test::Burst& burst) const override {
    const auto is_answered_chat = [&](const load_test::Prompt& prompt) {
      return !prompt.chat.empty() && !burst.force_output;
    };
    std::vector<load_test::Ask> asks;
    for (std::size_t first = 0; first < burst.prompts.size(); first += asks.back().prompts) {
      const auto begin = burst.prompts.begin() + static_cast<Count>(first);
      if (is_answered_chat(*begin)) {
        asks.push_back(openai_ask(burst, first, model_, load_test::Abilities::Form::Tokens,
                                  {{"cache_prompt", false}}));
        continue;
      }
      const auto end =
          std::find_if(begin, burst.prompts.end(), [&](const load_test::Prompt& prompt) {
            return prompt.lead != begin->lead || is_answered_chat(prompt);
          });
      const std::span<const load_test::Prompt> alike(begin, end);
      asks.push_back({"/completion", body_for(burst, alike), first, alike.size()});
    }
    return asks;
  }

  load_test::Event event_in(const Json& event) const override {
    if (event["stop"].is_null()) return load_test::openai_event(event);
    load_test::Event read;
    read.index = load_test::tokens_of(event["index"]).value_or(Positions{}).count;
    read.text = string_of(event["content"]);
    read.output = load_test::tokens_of(event["tokens_predicted"]);
    if (event["stop"].boolean() != true) return read;
    read.input = load_test::tokens_of(event["tokens_evaluated"]);
    read.cached = load_test::tokens_of(event["timings"]["cache_n"]);
    read.cut = event["truncated"].boolean() == true;
    read.finish = event["stop_type"].is_null() ? "stop" : string_of(event["stop_type"]);
    return read;
  }

  std::string gauges_path() const override { return gauges_path_; }

  load_test::Gauges gauges_in(std::string_view body) const override {
    if (gauges_path_ == "/slots") return slots_in(load_test::json_in(body));
    const std::vector<prometheus::Metric> metrics = prometheus::read_metrics(body, "llamacpp:");
    load_test::Gauges gauges;
    gauges.running = load_test::level_of(metrics, "llamacpp:requests_processing");
    gauges.waiting = load_test::level_of(metrics, "llamacpp:requests_deferred");
    // Its count of tokens leaves out a cancelled request's. Alone, a request gets one a step.
    gauges.generated = sum_of(metrics, "llamacpp:n_decode_total");
    return gauges;
  }

 private:
  std::string body_for(const load_test::Burst& burst,
                       std::span<const load_test::Prompt> prompts) const {
    Json::Array all;
    all.reserve(prompts.size());
    for (const load_test::Prompt& prompt : prompts) all.push_back(json_tokens(prompt));
    Json body = Json::Object{{"model", model_},
                             {"n_predict", (burst.output + prompts.front().lead).count},
                             {"ignore_eos", burst.force_output},
                             {"stop", json_stops(burst)},
                             {"cache_prompt", false},
                             {"stream", true}};
    if (burst.keep_text) body.set("temperature", 0);
    return body.set("prompt", all.size() == 1 ? all.front() : Json(std::move(all))).dump();
  }

  static load_test::Gauges slots_in(const Json& slots) {
    if (slots.array() == nullptr) return {};
    const auto busy = std::ranges::count_if(load_test::list_of(slots), [](const Json& slot) {
      return slot["is_processing"].boolean() == true;
    });
    load_test::Gauges gauges;
    gauges.running = {"/slots is_processing", Counter::Unit::Sequence, static_cast<double>(busy)};
    return gauges;
  }

  std::string model_;
  std::string gauges_path_;
};

std::optional<std::string> port_of(const Command& command) {
  const std::optional<std::string> port = load_test::port_flag(command);
  return port ? port : variable_of(command, "LLAMA_ARG_PORT");
}

void prepare_launch(load_test::LaunchPlan& plan, const load_test::LaunchSite& site) {
  Command& command = plan.command;
  if (program_in(command) != Program::Server) {
    refuse("{program} serves no requests; give the sheet llama-server with the same flags",
           program_of(command));
  }
  std::erase_if(command.environment,
                [](const auto& held) { return held.first == "LLAMA_ARG_HOST"; });
  // Variables, since a build that does not know one ignores it. The log gives sizes from level 4.
  load_test::set_unless_given(command, "LLAMA_ARG_ENDPOINT_METRICS", "1");
  load_test::set_unless_given(command, "LLAMA_LOG_VERBOSITY", "4");
  load_test::set_unless_given(command, "LLAMA_ARG_LOG_VERBOSITY", "4");
  listen_by_flags(plan, site);
  plan.url += flag_value(command, "--api-prefix").value_or("");
}

/// It counts tokens and steps, but no requests.
metrics::Reading scraped_reading(const metrics::Samples& samples) {
  const auto needed = [&](const char* name) {
    return metrics::required(samples.total(name), name);
  };
  metrics::Reading reading{.running = needed("requests_processing"),
                           .waiting = samples.total("requests_deferred").value_or(0),
                           .longest = samples.total("n_tokens_max n_past_max")};
  metrics::Counters& counters = reading.counters;
  // Tokens that a slot already held are counted apart, and by older builds not at all.
  counters.input_tokens =
      needed("prompt_tokens_total") + samples.total("prompt_tokens_cached_total").value_or(0);
  counters.output_tokens = needed("tokens_predicted_total");
  if (!reading.longest) {
    refuse(
        "it lacks n_tokens_max, without which llama.cpp's metrics tell no length; use a later "
        "build, or give --context and --sequences instead");
  }
  counters.steps = needed("n_decode_total");
  counters.sequence_steps = counters.steps * needed("n_busy_slots_per_decode");
  return reading;
}

constexpr metrics::Names kMetricNames = {.prefix = "llamacpp", .read = scraped_reading};

}  // namespace

constinit const load_test::Server kServer = {
    .dialect = []() -> std::unique_ptr<load_test::Dialect> {
      return std::make_unique<LlamaServer>();
    },
    .default_port = 9931,
    .key_variable = "LLAMA_API_KEY",
    .code_flags = "--tools",
    .port_of = port_of,
    .prepare = prepare_launch,
    .metric_names = &kMetricNames,
};

}  // namespace kvgauge::llamacpp
