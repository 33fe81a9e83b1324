#include "servers/streams.h"

#include <cmath>
#include <thread>
#include <utility>

#include "kvgauge/error.h"
#include "load_test/gauges.h"
#include "message/message.h"
#include "servers/meter.h"
#include "servers/transcript.h"

namespace kvgauge::load_test {
namespace {

using http::Clock;

constexpr std::chrono::milliseconds kGaugeInterval{100};

constexpr std::chrono::milliseconds kLongestPause{100};
/// For a diverted server to read a burst's requests, and each one of them.
constexpr std::chrono::milliseconds kTimeToQueue{100};
constexpr std::chrono::milliseconds kTimeToQueueEach{5};
/// A queued stream is silent for as long as others are not, so silence is judged over all of them.
constexpr std::chrono::hours kStreamPatience{24 * 7};

std::optional<Count> growth(std::optional<double> before, std::optional<double> after) {
  if (!before || !after) return std::nullopt;
  return std::llround(*after - *before);
}

class Streams {
 public:
  Streams(const Endpoint& endpoint, const Burst& burst, Until until, const Gauges& before)
      : endpoint_(endpoint),
        session_(endpoint.connection.session()),
        until_(until),
        in_order_(burst.prompts.front().lead != burst.prompts.back().lead),
        asks_(endpoint.dialect.asks(burst)),
        transcript_(burst, endpoint.dialect.repeat_limit()),
        meter_(endpoint.clock, endpoint.counters) {
    meter_.note(before);
  }

  BurstLog run() {
    std::vector<http::Call> calls;
    calls.reserve(asks_.size());
    for (Ask& ask : asks_) calls.push_back(call_for(ask));
    open_ = calls.size();
    if (open_ > 1) divert();
    if (in_order_) {
      for (http::Call& call : calls) {
        calls_.push_back(session_.start(std::move(call)));
        // A round trip gives the server's threads time to queue one request before the next.
        if (!endpoint_.dialect.keeps_order()) session_.get("/v1/models", kLongestPause);
      }
    } else {
      calls_ = session_.start_together(std::move(calls));
    }
    diverted_until_ = Clock::now() + kTimeToQueue + kTimeToQueueEach * std::ssize(asks_);
    session_.run([this] { watch(); });
    if (unreachable_ == asks_.size()) {
      fail("the server at {url} is gone", endpoint_.connection.url());
    }
    log_.replies = transcript_.replies();
    return std::move(log_);
  }

 private:
  /// Returns once the server is at work on the dialect's diversion, if that has one.
  void divert() {
    std::optional<Ask> ask = endpoint_.dialect.diversion();
    if (!ask) return;
    http::Call call{ask->path, std::move(ask->body), endpoint_.connection.timeout()};
    call.on_event = [this](std::string_view, Clock::time_point) { is_diverted_ = true; };
    call.on_end = [this](const http::Response&) { diversion_.reset(); };
    diversion_ = session_.start(std::move(call));
    while (diversion_ && !is_diverted_) {
      std::this_thread::sleep_for(kTimeToQueueEach);
      endpoint_.connection.tick()();
      session_.get(endpoint_.dialect.health_path(), kLongestPause);
    }
    last_token_ = Clock::now();
  }

  http::Call call_for(Ask& ask) {
    http::Call call{ask.path, std::move(ask.body), kStreamPatience};
    call.on_event = [this, &ask](std::string_view data, Clock::time_point received) {
      take(ask, data, received);
    };
    call.on_end = [this, &ask](const http::Response& response) { close(ask, response); };
    return call;
  }

  void take(const Ask& ask, std::string_view data, Clock::time_point received) {
    if (data == "[DONE]") return;
    const double time = endpoint_.clock.at(received);
    const Json json = json_in(data);
    Event event = endpoint_.dialect.event_in(json);
    if (event.error.empty() && event.finish != kEndedForRepeating) event.error = error_in(json);
    if (json.object() == nullptr || event.index >= ask.prompts) {
      event.error = say("the server sent an event that cannot be read");
    }
    if (event.error.empty()) {
      transcript_.take(ask.first + event.index, event, time);
    } else {
      for (std::size_t i = 0; i < ask.prompts; ++i) transcript_.take(ask.first + i, event, time);
    }
    if (event.has_token || event.output) last_token_ = received;
    if (!log_.phases.empty() || !transcript_.all_started()) return;
    if (until_ == Until::FirstToken) abandon(say("cancelled"));
    log_.phases.push_back(meter_.end_phase("prefill"));
  }

  void close(const Ask& ask, const http::Response& response) {
    using enum http::Response::End;
    std::string error = response.ok() ? "" : trouble_with(response);
    if (response.end == Cancelled) error = abandoned_;
    if (response.end == Cut) error = say("the connection broke: {cause}", error);
    unreachable_ += response.end == Unreachable ? 1 : 0;
    for (std::size_t i = 0; i < ask.prompts; ++i) {
      transcript_.close(ask.first + i, error, endpoint_.clock.at(response.sent),
                        endpoint_.clock.at(response.ended));
    }
    if (--open_ > 0) return;
    log_.phases.push_back(meter_.end_phase(log_.phases.empty() ? "prefill" : "generation"));
    if (poll_) session_.cancel(*poll_);
  }

  void abandon(std::string why) {
    abandoned_ = std::move(why);
    for (const http::Session::CallId call : calls_) session_.cancel(call);
  }

  void watch() {
    endpoint_.connection.tick()();
    const Clock::time_point now = Clock::now();
    if (diversion_ && now > diverted_until_) session_.cancel(*std::exchange(diversion_, {}));
    const std::chrono::duration<double> timeout = endpoint_.connection.timeout();
    if (now - last_token_ > timeout && abandoned_.empty()) {
      abandon(say("no token came for {timeout:g} s; --timeout allows longer", timeout.count()));
    }
    const std::string path = endpoint_.dialect.gauges_path();
    if (open_ == 0 || poll_ || now < next_poll_ || path.empty()) return;
    http::Call call{path};
    call.on_end = [this](const http::Response& response) {
      if (response.ok()) meter_.note(read_gauges(endpoint_.dialect, response.body));
      poll_.reset();
      next_poll_ = Clock::now() + kGaugeInterval;
    };
    poll_ = session_.start(std::move(call));
  }

  const Endpoint& endpoint_;
  http::Session& session_;
  Until until_;
  /// Leads count on the order of arrival, and requests that are released together keep none.
  bool in_order_;
  std::vector<Ask> asks_;
  Transcript transcript_;
  Meter meter_;
  BurstLog log_;

  std::vector<http::Session::CallId> calls_;
  std::size_t open_ = 0;
  std::size_t unreachable_ = 0;
  std::string abandoned_;
  Clock::time_point last_token_ = Clock::now();
  std::optional<http::Session::CallId> poll_;
  Clock::time_point next_poll_;
  std::optional<http::Session::CallId> diversion_;
  bool is_diverted_ = false;
  Clock::time_point diverted_until_;
};

}  // namespace

Gauges gauges_of(const Endpoint& endpoint) {
  const std::string path = endpoint.dialect.gauges_path();
  if (path.empty()) return {};
  const Client::Response response = endpoint.connection.get(path);
  return response.ok ? read_gauges(endpoint.dialect, response.body) : Gauges{};
}

BurstLog stream_burst(const Endpoint& endpoint, const Burst& burst, Until until) {
  const Gauges before = gauges_of(endpoint);
  BurstLog log = Streams(endpoint, burst, until, before).run();
  for (std::size_t index = 0; index < burst.prompts.size(); ++index) {
    const Prompt& prompt = burst.prompts[index];
    log.replies[index].cut |=
        endpoint.dialect.shifts_silently(prompt.length + prompt.lead + burst.output);
  }
  // The totals count every client, so they are the burst's only if it found the server idle.
  const bool alone = before.running && before.running->value == 0;
  if (alone && (before.preempted || before.prefix_hits)) {
    const Gauges after = gauges_of(endpoint);
    log.preempted = growth(before.preempted, after.preempted);
    if (const auto hits = growth(before.prefix_hits, after.prefix_hits)) {
      log.prefix_hits = Positions{*hits};
    }
  }
  return log;
}

}  // namespace kvgauge::load_test
