#include "http/client.h"

#include "support/expect.h"
#include "support/mock_sites.h"

namespace kvgauge::http {
namespace http_client_test {

using Delivery = HttpResponse::Delivery;

class HttpClient : public ::testing::Test {
 protected:
  HttpClient() {
    content.replace(300'000, 4, "mark");
    sites.handler = [&](const HttpRequest& request) { return serve_range(request, content); };
  }

  Client client() const {
    return Client({.address = sites.server.address(), .token = "secret", .timeout = timeout});
  }
  std::string url() const { return sites.server.address() + "/file"; }
  std::string get() const { return client().get(url(), "place").body; }
  std::string failure() const {
    return failure_of([&] { read_mark(); });
  }

  /// Reads the file's start, then four bytes far into it.
  std::string read_mark() const {
    Client reader = client();
    File file = reader.open(url(), "place", Bytes{std::ssize(content)});
    file.take(8);
    file.skip(300'000 - 8);
    return std::string(file.take(4));
  }

  /// The first `count` requests get `fault` in place of the file.
  void fail_first(std::size_t count, const HttpResponse& fault) {
    sites.handler = [this, count, fault](const HttpRequest& request) mutable {
      if (count == 0) return serve_range(request, content);
      --count;
      return fault;
    };
  }

  std::string content = std::string(4'000'000, '.');
  std::chrono::seconds timeout{60};
  MockSites sites;
};

TEST_F(HttpClient, FetchesOnlyRangesNearWhatIsRead) {
  EXPECT_EQ(read_mark(), "mark");
  // 64 KiB at the start, then three times the 300,000 bytes passed so far
  EXPECT_EQ(sites.server.bytes_served(), Bytes{65'536 + 900'000});
}

TEST_F(HttpClient, FindsTheRangeInAWholeFile) {
  sites.handler = [&](const HttpRequest&) { return HttpResponse{200, content}; };
  EXPECT_EQ(read_mark(), "mark");
}

TEST_F(HttpClient, AsksAServerThatIgnoresRangesOnlyAFewTimes) {
  content.resize(16 * kMiB.count);
  sites.handler = [&](const HttpRequest&) { return HttpResponse{200, content}; };
  Client reader = client();
  File file = reader.open(url(), "place", Bytes{std::ssize(content)});
  while (file.position() < std::ssize(content)) file.take(4096);
  // Up to 64 KiB, 256 KiB, 1 MiB, 4 MiB and 16 MiB
  EXPECT_EQ(sites.server.requests().size(), 5);
}

TEST_F(HttpClient, RejectsAnotherRangeThanItAskedFor) {
  sites.handler = [](const HttpRequest&) {
    return HttpResponse{206, "12345678", {{"Content-Range", "bytes 5-12/4000000"}}};
  };
  EXPECT_THAT(failure(), HasSubstr("another part of the file"));
}

TEST_F(HttpClient, TriesAgainAfterABusyServerOrACutReply) {
  fail_first(2, {503});
  EXPECT_EQ(read_mark(), "mark");
  fail_first(1, {.body = "12345678", .delivery = Delivery::CutInHalf});
  EXPECT_EQ(read_mark(), "mark");
}

TEST_F(HttpClient, GivesUpAfterFourTries) {
  fail_first(4, {500});
  EXPECT_THAT(failure(), HasSubstr("status 500; try again later"));
  EXPECT_EQ(sites.server.requests().size(), 4);
}

TEST_F(HttpClient, PassesOnALongWaitThatTheServerAsksFor) {
  fail_first(1, {429, "", {{"Retry-After", "120"}}});
  EXPECT_THAT(failure(), HasSubstr("try again in 120 seconds"));
  fail_first(1, {429, "", {{"RateLimit", R"("api";r=0;t=55)"}}});
  EXPECT_THAT(failure(), HasSubstr("try again in 55 seconds"));
  fail_first(1, {429, "", {{"Retry-After", "1"}}});
  EXPECT_EQ(read_mark(), "mark");
}

TEST_F(HttpClient, GivesUpOnAServerThatStalls) {
  timeout = std::chrono::seconds(1);
  fail_first(2, {.delivery = Delivery::Stalled});
  EXPECT_THAT(failure(), HasSubstr("could not be read"));
}

TEST_F(HttpClient, KeepsTheTokenOnARedirectWithinTheSite) {
  fail_first(1, {307, "", {{"Location", "/moved"}}});
  EXPECT_EQ(get(), content);
  EXPECT_EQ(sites.server.requests().at(1).path, "/moved");
  EXPECT_EQ(sites.server.requests().at(1).headers.at("authorization"), "Bearer secret");
}

TEST_F(HttpClient, SendsNoTokenToAnotherPortAndGoesStraightThereAfterwards) {
  const LoopbackServer storage(
      [&](const HttpRequest& asked) { return serve_range(asked, content); });
  fail_first(1, {302, "", {{"Location", storage.address() + "/signed"}}});
  EXPECT_EQ(read_mark(), "mark");
  EXPECT_EQ(sites.server.requests().size(), 1);
  ASSERT_EQ(storage.requests().size(), 2);
  for (const HttpRequest& request : storage.requests()) {
    EXPECT_FALSE(request.headers.contains("authorization"));
  }
}

TEST_F(HttpClient, StopsARedirectLoop) {
  fail_first(100, {302, "", {{"Location", "/file"}}});
  EXPECT_THAT(failure(), HasSubstr("redirects without end"));
}

TEST(HttpAddresses, ShareAnOriginBySchemeHostAndPort) {
  EXPECT_EQ(origin_of("https://Hub.example/a"), origin_of("https://hub.example:443/b?c"));
  EXPECT_EQ(origin_of("https://hub.example@other.example/"), "https://other.example:443");
  EXPECT_EQ(origin_of("http://hub.example"), "http://hub.example:80");
}

TEST(HttpAddresses, AreNeverFollowedFromHttpsToLess) {
  EXPECT_TRUE(may_follow("https://a.example/", "https://b.example/"));
  EXPECT_TRUE(may_follow("http://a.example/", "http://b.example/"));
  EXPECT_FALSE(may_follow("https://a.example/", "http://a.example/"));
  EXPECT_FALSE(may_follow("http://a.example/", "file:///model.gguf"));
}

}  // namespace http_client_test
}  // namespace kvgauge::http
