#include "system/ports.h"

#include <fmt/core.h>
#include <unistd.h>

#include "support/expect.h"
#include "support/loopback.h"

namespace kvgauge::os {
namespace system_ports_test {

TEST(Ports, KnowsLoopbackByItsSpellingAlone) {
  for (const char* url : {"http://localhost:8080/v1", "http://127.8.0.1", "http://[::1]:80",
                          "http://0.0.0.0:1", "https://LOCALHOST"}) {
    EXPECT_TRUE(is_loopback(url)) << url;
  }
  for (const char* url :
       {"http://127.0.0.1.invalid", "http://localhost@host.invalid", "localhost"}) {
    EXPECT_FALSE(is_loopback(url)) << url;
  }
}

TEST(Ports, FindsTheProcessThatListens) {
  const LoopbackServer server([](const HttpRequest&) { return HttpResponse{}; });
  EXPECT_TRUE(is_taken(server.address()));
  EXPECT_EQ(listener_at(server.address()).value().pid, getpid());
  EXPECT_TRUE(server.requests().empty());
}

TEST(Ports, GivesAPortThatNobodyHas) {
  const std::string url = fmt::format("http://127.0.0.1:{}", free_port());
  EXPECT_FALSE(is_taken(url));
  EXPECT_FALSE(listener_at(url).has_value());
}

}  // namespace system_ports_test
}  // namespace kvgauge::os
