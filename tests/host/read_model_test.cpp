#include "read_model.h"

#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "input/catalog.h"
#include "support/expect.h"
#include "support/mock_sites.h"
#include "support/tiny_model.h"

namespace kvgauge {
namespace host_read_model_test {

/// Runs in an empty folder, and fails if the network was asked for anything.
class ReadModel : public ::testing::Test {
 protected:
  ReadModel() { std::filesystem::current_path(sites.home.path()); }
  ~ReadModel() override {
    std::filesystem::current_path(before);
    EXPECT_TRUE(sites.server.requests().empty());
  }

  static std::string refusal(const std::string& argument) {
    return refusal_of([&] { read_model(argument); });
  }

  std::filesystem::path before = std::filesystem::current_path();
  MockSites sites;
};

TEST_F(ReadModel, TellsFormatsByContent) {
  EXPECT_EQ(read_model(sites.home.write("a.json", tiny_gguf())).source.kind,
            Provenance::Kind::Gguf);
  EXPECT_EQ(read_model(sites.home.write("b.gguf", kTinyConfig)).source.kind,
            Provenance::Kind::Config);
}

TEST_F(ReadModel, NamesAModelAfterItsFileOrFolder) {
  sites.home.write("org/Tiny-1.5B/config.json", kTinyConfig);
  for (const char* path : {"org/Tiny-1.5B", "./org/Tiny-1.5B/", "org/Tiny-1.5B/config.json"}) {
    EXPECT_EQ(read_model(path).name, "Tiny-1.5B") << path;
  }
  EXPECT_EQ(read_model(sites.home.write("tiny-2.1.json", kTinyConfig)).name, "tiny-2.1");
  sites.home.write("ggufs/tiny-Q8_0.gguf", tiny_gguf());
  EXPECT_EQ(read_model("ggufs:q8_0").name, "tiny-Q8_0");
}

TEST_F(ReadModel, NamesABlobAsItsHeaderDoes) {
  const std::string blob = gguf_bytes(tiny_metadata(R"(, "general.name": "Tiny Chat")"));
  EXPECT_EQ(read_model(sites.home.write("sha256-0123", blob)).name, "Tiny Chat");
}

TEST_F(ReadModel, FindsTheSnapshotInAFolderOfTheHubCache) {
  const std::string commit = MockSites::kCommit;
  sites.home.write("models--org--tiny/refs/main", commit);
  sites.home.write("models--org--tiny/snapshots/" + commit + "/config.json", kTinyConfig);
  EXPECT_EQ(read_model("models--org--tiny").name, "tiny");
}

TEST_F(ReadModel, ReadsAConfigOrAGgufFromAPipe) {
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  for (const std::string& bytes : {std::string(kTinyConfig), gguf_header_bytes(tiny_metadata())}) {
    const std::jthread writer([&] { std::ofstream("pipe") << bytes; });
    const Model model = read_model("pipe");
    EXPECT_EQ(model.name, "llama");
    EXPECT_EQ(model.layers.size(), 2);
  }
}

TEST_F(ReadModel, SizesAHeaderWithoutItsWeightsAndWarns) {
  const Model model = read_model(sites.home.write(
      "m.gguf", gguf_header_bytes(tiny_metadata(), {{"token_embd.weight", {64, 100}}})));
  EXPECT_EQ(bytes_of(model.weights), Bytes{12'800});
  EXPECT_THAT(note_in(model.notes, "weights-missing"), HasSubstr("m.gguf lacks"));
}

TEST_F(ReadModel, NeverTakesAnAbsentPathForAHubId) {
  sites.home.write("models/tiny.gguf", tiny_gguf());
  EXPECT_EQ(refusal("inputs/absent.json"), "inputs/absent.json: no such file or folder");
  EXPECT_EQ(refusal("/absent/model"), "/absent/model: no such file or folder");
  EXPECT_THAT(refusal("models/tony.gguf"), HasSubstr("did you mean tiny.gguf?"));
  std::filesystem::create_symlink("gone", "link.gguf");
  EXPECT_THAT(refusal("link.gguf"), HasSubstr("a link to a file that is not there"));
  EXPECT_THAT(refusal("models/other"), HasSubstr("write hf.co/models/other"));
  EXPECT_THAT(refusal("s3://bucket/m.gguf"), HasSubstr("not the http or https address"));
}

TEST_F(ReadModel, KnowsBuiltInNamesAndSuggestsThem) {
  const BuiltIn first = built_ins().front();
  const Model model = read_model(first.name);
  EXPECT_EQ(model.source.kind, Provenance::Kind::BuiltIn);
  EXPECT_EQ(model.source.hub_id, first.hub_id);
  EXPECT_THAT(refusal("x" + first.name), HasSubstr("did you mean " + first.name));
  EXPECT_THAT(refusal("tiny:1b"), HasSubstr("write ollama:tiny:1b"));
}

TEST_F(ReadModel, RefusesAParameterCountWithModelsOfThatSize) {
  EXPECT_THAT(refusal("70B"), HasSubstr("a parameter count does not give a cache's size"));
  EXPECT_THAT(refusal("70B"), HasSubstr("-70b"));
}

TEST_F(ReadModel, GivesTheWeightsOfAProjector) {
  EXPECT_EQ(bytes_of(read_weights(sites.home.write("p.gguf", tiny_projector()))), Bytes{640});
  EXPECT_THAT(refusal_of([] { read_weights("absent.gguf"); }), HasSubstr("no such file"));
}

}  // namespace host_read_model_test
}  // namespace kvgauge
