#include "serve/guard.h"

#include <string>

#include "support/expect.h"

namespace kvgauge::serve {
namespace serve_guard_test {

int status_of_get(const Headers& headers) {
  return screen({"GET", "/", headers}).value_or(Response{}).status;
}

/// Of the page's own request, with `changes` in place of its headers.
int status_of_post(Headers changes) {
  changes.insert({{"host", "localhost:8642"},
                  {"origin", "http://localhost:8642"},
                  {"content-length", "2"},
                  {"content-type", "application/json"}});
  return screen({"POST", "/api/size", changes}).value_or(Response{}).status;
}

TEST(Guard, TakesEveryNameOfLoopbackOnAnyPort) {
  for (const char* host : {"127.0.0.1:8642", "localhost:9000", "LOCALHOST", "[::1]:8642"}) {
    EXPECT_EQ(status_of_get({{"host", host}}), kOk) << host;
  }
}

TEST(Guard, RefusesAForeignHost) {
  for (const char* host : {"other.example:8642", "localhost.other.example", "127.0.0.1.example",
                           "localhost:8642@other.example", "localhost, other.example", ""}) {
    EXPECT_EQ(status_of_get({{"host", host}}), kForbidden) << host;
  }
  EXPECT_EQ(status_of_get({}), kForbidden);
}

TEST(Guard, RefusesEveryOriginButItsOwn) {
  EXPECT_EQ(status_of_post({}), kOk);
  for (const char* origin : {"http://other.example", "null", "", "http://localhost:3000",
                             "https://localhost:8642", "http://localhost:8642.other.example"}) {
    EXPECT_EQ(status_of_post({{"origin", origin}}), kForbidden) << origin;
    EXPECT_EQ(status_of_get({{"host", "localhost:8642"}, {"origin", origin}}), kForbidden);
  }
}

TEST(Guard, RefusesWhatAFormCanSend) {
  EXPECT_EQ(status_of_post({{"content-type", "Application/JSON; charset=utf-8"}}), kOk);
  for (const char* type : {"text/plain", "multipart/form-data", "text/plain; application/json"}) {
    EXPECT_EQ(status_of_post({{"content-type", type}}), kWrongType) << type;
  }
}

TEST(Guard, RefusesABodyWhoseSizeIsNotTheDeclaredOne) {
  EXPECT_EQ(status_of_post({{"transfer-encoding", "chunked"}}), kLengthRequired);
  EXPECT_EQ(status_of_post({{"content-encoding", "gzip"}}), kWrongType);
  EXPECT_EQ(screen({"POST", "/api/size", {{"host", "localhost"}}}).value().status, kLengthRequired);
}

}  // namespace serve_guard_test
}  // namespace kvgauge::serve
