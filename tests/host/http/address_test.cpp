#include "read_model.h"
#include "support/expect.h"
#include "support/mock_sites.h"
#include "support/tiny_model.h"

namespace kvgauge {
namespace http_address_test {

TEST(FileAddress, IsReadWithItsQueryAndWithoutTheHubsToken) {
  MockSites sites;
  sites.set("HF_TOKEN", "secret");
  sites.registry_files = {{"/v2/m.gguf", tiny_gguf()}, {"/v2/config.json", kTinyConfig}};
  const std::string base = sites.server.address() + "/v2/";

  const Model model = read_model(base + "m.gguf?signature=1");
  EXPECT_EQ(bytes_of(model.weights), Bytes{12'800});
  EXPECT_EQ(model.source.place, base + "m.gguf");
  EXPECT_EQ(sites.server.requests().at(0).target, "/v2/m.gguf?signature=1");
  EXPECT_FALSE(sites.server.requests().at(0).headers.contains("authorization"));
  EXPECT_EQ(read_model(base + "config.json").layers.size(), 2);
  EXPECT_THAT(refusal_of([&] { read_model(base + "x.gguf"); }), HasSubstr("no such file"));

  sites.set("KVGAUGE_OFFLINE", "1");
  EXPECT_THAT(failure_of([&] { read_model(base + "m.gguf"); }), HasSubstr("KVGAUGE_OFFLINE"));
}

}  // namespace http_address_test
}  // namespace kvgauge
