#include "serve/server.h"

#include <httplib.h>

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <future>
#include <latch>
#include <semaphore>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "serve/guard.h"
#include "support/expect.h"
#include "support/program.h"

namespace kvgauge::serve {
namespace server_test {

constexpr const char* kJsonType = "application/json";

class Served : public testing::Test {
 protected:
  void SetUp() override {
    thread_ = std::jthread([this] {
      try {
        run_server(0, [this](int port, std::function<void()> stop) {
          stop_ = std::move(stop);
          opened_.set_value(port);
        });
      } catch (const Error&) {
        opened_.set_exception(std::current_exception());
      }
    });
    port_ = port_to_come_.get();
  }

  void TearDown() override {
    if (!stop_) return;
    EXPECT_EQ(client().Get("/").value().status, kOk);
    stop_();
  }

  httplib::Client client() const {
    httplib::Client made("127.0.0.1", port_);
    made.set_read_timeout(60);
    return made;
  }

  int port_ = 0;

 private:
  std::promise<int> opened_;
  std::future<int> port_to_come_ = opened_.get_future();
  std::function<void()> stop_;
  std::jthread thread_;
};

TEST_F(Served, AnswersWholeAndWithItsPolicy) {
  const httplib::Result reply =
      client().Post("/api/size", {{"Range", "bytes=0-9"}, {"Accept-Encoding", "br, gzip"}},
                    R"({"model": "gpt2"})", kJsonType);
  ASSERT_TRUE(reply);
  EXPECT_EQ(reply->body, run_line("size gpt2 --json").output);
  EXPECT_FALSE(reply->has_header("Content-Encoding"));
  EXPECT_THAT(reply->get_header_value("Content-Security-Policy"), HasSubstr("default-src 'none'"));
}

TEST_F(Served, RefusesAForeignHostOrOrigin) {
  EXPECT_EQ(client().Get("/", {{"Host", "other.example"}}).value().status, kForbidden);
  EXPECT_EQ(client().Get("/", {{"Host", "localhost"}, {"HOST", "other.example"}}).value().status,
            kForbidden);
  EXPECT_EQ(client()
                .Post("/api/size", {{"Origin", "http://other.example"}}, "", kJsonType)
                .value()
                .status,
            kForbidden);
}

TEST_F(Served, EndsTheConnectionAfterOneRequest) {
  httplib::Client keeping = client();
  keeping.set_keep_alive(true);
  EXPECT_EQ(keeping.Get("/").value().get_header_value("Connection"), "close");
}

TEST_F(Served, RefusesABodyPastTheLimit) {
  const httplib::Result reply =
      client().Post("/api/size", std::string(kLargestBody.count + 1, ' '), kJsonType);
  ASSERT_TRUE(reply);
  EXPECT_EQ(reply->status, kTooLarge);
  EXPECT_THAT(reply->body, HasSubstr("larger than 33 MiB"));
}

TEST_F(Served, RefusesAVastBodyBeforeItIsSent) {
  const httplib::Headers vast = {{"Content-Length", "1000000000000"}};
  EXPECT_EQ(client().Post("/api/size", vast, "", kJsonType).value().status, kTooLarge);
}

TEST_F(Served, AnswersBesideManySlowClients) {
  constexpr std::ptrdiff_t kSlowClients = 32;
  std::counting_semaphore<kSlowClients> sending(0);
  std::latch answered(1);
  const auto stall = [&](std::size_t, std::size_t, httplib::DataSink&) {
    sending.release();
    answered.wait();
    return false;
  };
  std::vector<std::jthread> slow;
  for (std::ptrdiff_t i = 0; i < kSlowClients; ++i) {
    slow.emplace_back([&] { client().Post("/api/size", 100, stall, kJsonType); });
    EXPECT_TRUE(sending.try_acquire_for(std::chrono::seconds(10)));
  }
  // The server would drop the slow clients only after five seconds.
  httplib::Client impatient = client();
  impatient.set_read_timeout(3);
  EXPECT_TRUE(impatient.Get("/"));
  answered.count_down();
}

TEST_F(Served, SaysThatAPortIsTaken) {
  const cli::Outcome outcome = run_line("serve --port " + std::to_string(port_));
  EXPECT_EQ(outcome.status, cli::kFailed);
  EXPECT_THAT(outcome.messages, HasSubstr("in use; choose another --port"));
}

TEST(ServeCommand, RefusesWhatIsNoPort) {
  EXPECT_EQ(run_line("serve --port 65536").status, cli::kRefused);
}

}  // namespace server_test
}  // namespace kvgauge::serve
