#include "client/session.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "scripted_server.h"
#include "support/expect.h"
#include "support/files.h"
#include "system/ports.h"

namespace kvgauge::http {
namespace client_session_test {

using namespace std::chrono_literals;
using End = Response::End;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::StartsWith;

/// What one stream delivered.
struct Heard {
  std::vector<std::string> events;
  std::optional<Response> response;

  Call call(std::string body = "{}") {
    return {.path = "/",
            .body = std::move(body),
            .on_event = [this](std::string_view data,
                               Clock::time_point /*received*/) { events.emplace_back(data); },
            .on_end = [this](const Response& ended) { response = ended; }};
  }
};

Heard stream_from(const std::function<void(Caller&)>& script,
                  std::chrono::milliseconds patience = 30s) {
  const ScriptedServer server([&](int listener) {
    Caller caller(listener);
    caller.body();
    script(caller);
  });
  Heard heard;
  Session session(server.address());
  Call call = heard.call();
  call.patience = patience;
  session.start(std::move(call));
  session.run();
  return heard;
}

TEST(Session, PostsWithTheKeyUnderTheAddressesPath) {
  const ScriptedServer server([](int listener) {
    Caller caller(listener);
    caller.body();
    caller.reply(200, caller.request());
  });
  const Response echo = Session(server.address() + "/api/", "k3y").post("/tokenize", "[1]", 30s);
  EXPECT_TRUE(echo.ok());
  EXPECT_THAT(echo.body, StartsWith("POST /api/tokenize HTTP/1.1\r\n"));
  EXPECT_THAT(echo.body, HasSubstr("Authorization: Bearer k3y\r\n"));
  EXPECT_TRUE(echo.body.ends_with("\r\n\r\n[1]"));
}

TEST(Session, SendsNothingForLoopbackToAProxy) {
  const ScopedVariable proxy("http_proxy", fmt::format("http://127.0.0.1:{}", os::free_port()));
  const ScopedVariable exceptions("no_proxy", "elsewhere");
  const ScriptedServer server([](int listener) { Caller(listener).reply(200, "ok"); });
  EXPECT_EQ(Session(server.address()).get("/health", 30s).body, "ok");
}

TEST(Session, KeepsTheBodyOfARefusedStream) {
  const Heard heard = stream_from([](Caller& caller) { caller.reply(400, R"({"error":"long"})"); });
  EXPECT_THAT(heard.events, IsEmpty());
  EXPECT_EQ(heard.response->status, 400);
  EXPECT_EQ(heard.response->body, R"({"error":"long"})");
}

TEST(Session, TellsACutStreamFromAWholeOne) {
  const Heard heard = stream_from([](Caller& caller) {
    caller.begin_stream();
    caller.chunk("data: 1\n\ndata: half of an ev");
  });
  EXPECT_THAT(heard.events, ElementsAre("1"));
  EXPECT_EQ(heard.response->end, End::Cut);
}

TEST(Session, GivesUpOnASilentServer) {
  const Heard heard = stream_from([](Caller& caller) { caller.wait_for_hang_up(); }, 300ms);
  EXPECT_EQ(heard.response->end, End::TimedOut);
  EXPECT_EQ(heard.response->cause, "nothing came for 0.3 s");
}

TEST(Session, SaysThatNothingListens) {
  Session session(fmt::format("http://127.0.0.1:{}", os::free_port()));
  EXPECT_EQ(session.get("/", 30s).end, End::Unreachable);
}

TEST(Session, CancelsByClosingTheConnection) {
  const ScriptedServer server([](int listener) {
    Caller caller(listener);
    caller.begin_stream();
    caller.chunk("data: 1\n\ndata: 2\n\n");
    caller.wait_for_hang_up();
    Caller(listener).reply(200, "hung up");
  });
  Session session(server.address());
  Heard heard;
  Call call = heard.call();
  call.on_event = [&](std::string_view data, Clock::time_point /*received*/) {
    heard.events.emplace_back(data);
    session.cancel(0);
  };
  session.start(std::move(call));
  session.run();
  EXPECT_THAT(heard.events, ElementsAre("1"));
  EXPECT_EQ(heard.response->end, End::Cancelled);
  EXPECT_EQ(session.get("/", 30s).body, "hung up");
}

TEST(Session, LetsACallbacksExceptionThrough) {
  const ScriptedServer server([](int listener) { Caller(listener).reply(200, "data: 1\n\n"); });
  Session session(server.address());
  session.start({.path = "/", .on_event = [](auto...) { throw std::range_error("mine"); }});
  EXPECT_THROW(session.run(), std::range_error);
}

TEST(Session, AsksForGaugesWhileAStreamGoesOn) {
  const ScriptedServer server([](int listener) {
    Caller stream(listener);
    stream.body();
    stream.begin_stream();
    stream.chunk("data: 1\n\n");
    Caller(listener).reply(200, "running 1");
    stream.chunk("");
  });
  Session session(server.address());
  Heard heard;
  std::string gauges;
  session.start(heard.call());
  session.run([&] {
    if (!heard.events.empty() && gauges.empty()) gauges = session.get("/metrics", 30s).body;
  });
  EXPECT_EQ(gauges, "running 1");
  EXPECT_TRUE(heard.response->ok());
}

TEST(Session, HoldsASmallRequestBackUntilALargeOneHasLeft) {
  const std::string large(8 << 20, 'x');
  Clock::time_point reading_began;
  std::vector<Heard> heard(2);
  {
    const ScriptedServer server([&](int listener) {
      std::array callers{Caller(listener), Caller(listener)};
      std::this_thread::sleep_for(100ms);
      reading_began = Clock::now();
      if (contains(callers[0].request(), "Length: 2\r")) std::swap(callers[0], callers[1]);
      for (Caller& caller : callers)
        caller.reply(200, fmt::format("data: {}", caller.body().size()));
    });
    Session session(server.address());
    session.start_together({heard[0].call("{}"), heard[1].call(large)});
    session.run();
  }
  EXPECT_THAT(heard[0].events, ElementsAre("2"));
  EXPECT_THAT(heard[1].events, ElementsAre("8388608"));
  EXPECT_GT(heard[0].response->sent, reading_began);
}

TEST(Session, HoldsAThousandStreamsAtOnceAndLosesNoEvent) {
  constexpr int kStreams = 1000;
  constexpr int kEvents = 10;
  os::allow_connections(Count{2} * kStreams);
  // No stream gets an event until all are open.
  const ScriptedServer server([](int listener) {
    std::vector<Caller> callers;
    callers.reserve(kStreams);
    for (int i = 0; i < kStreams; ++i) callers.emplace_back(listener).begin_stream();
    for (int event = 0; event < kEvents; ++event) {
      for (Caller& caller : callers) {
        caller.chunk(fmt::format("data: {}.{}\n\n", caller.body(), event));
      }
    }
    for (const Caller& caller : callers) caller.chunk("");
  });
  std::vector<Heard> heard(kStreams);
  std::vector<Call> calls;
  calls.reserve(kStreams);
  for (int i = 0; i < kStreams; ++i) calls.push_back(heard[i].call(std::to_string(i)));
  Session session(server.address());
  session.start_together(std::move(calls));
  session.run();

  for (int i = 0; i < kStreams; ++i) {
    std::vector<std::string> expected(kEvents);
    for (int event = 0; event < kEvents; ++event) expected[event] = fmt::format("{}.{}", i, event);
    ASSERT_EQ(heard[i].events, expected);
    ASSERT_TRUE(heard[i].response->ok()) << heard[i].response->cause;
  }
}

TEST(Session, RefusesAnOddAddressWithoutShowingIt) {
  for (const char* address : {"127.0.0.1:1", "ftp://127.0.0.1", "http://127.0.0.1/?key=s3cret"}) {
    const std::string message = refusal_of([&] { Session{address}; });
    EXPECT_THAT(message, HasSubstr("must start with http://"));
    EXPECT_THAT(message, Not(HasSubstr("s3cret")));
  }
}

TEST(Session, RefusesAKeyWithALineBreak) {
  EXPECT_THAT(refusal_of([] { Session("http://127.0.0.1:1", "key\r\n"); }),
              HasSubstr("control character"));
}

}  // namespace client_session_test
}  // namespace kvgauge::http
