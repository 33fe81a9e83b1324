#include <fmt/core.h>

#include "base/text.h"
#include "input/catalog.h"
#include "read_model.h"
#include "support/expect.h"
#include "support/mock_sites.h"
#include "support/tiny_model.h"

namespace kvgauge {
namespace hub_test {

class Hub : public ::testing::Test {
 protected:
  Hub() {
    sites.hub_files = {{"README.md", "# name"},
                       {"config.json", kTinyConfig},
                       {"consolidated.safetensors", safetensors_bytes({{"w", {9}}})},
                       {"model-00001-of-00002.safetensors", safetensors_bytes({kTinyEmbedding})},
                       {"model-00002-of-00002.safetensors", safetensors_bytes({kTinyQuery})}};
  }

  void add_ggufs() {
    sites.hub_files["name-F16.gguf"] = tiny_gguf("f16");
    sites.hub_files["name-Q8_0.gguf"] = tiny_gguf("q8_0");
    sites.hub_files["mmproj-F16.gguf"] = tiny_projector();
  }

  void cache(const std::string& name, const std::string& content,
             const std::string& root = "hf/hub") const {
    sites.home.write(root + "/models--org--name/refs/main", MockSites::kCommit);
    sites.home.write(
        fmt::format("{}/models--org--name/snapshots/{}/{}", root, MockSites::kCommit, name),
        content);
  }

  void answer_all(const HttpResponse& response) {
    sites.handler = [response](const HttpRequest&) { return response; };
  }

  std::string last_token() const {
    read_model("org/name");
    return sites.server.requests().back().headers["authorization"];
  }

  static std::string refusal(const std::string& name = "org/name") {
    return refusal_of([&] { read_model(name); });
  }
  static std::string failure(const std::string& name = "org/name") {
    return failure_of([&] { read_model(name); });
  }

  MockSites sites;
  const HttpResponse gated{401, "", {{"X-Error-Code", "GatedRepo"}}};
};

TEST_F(Hub, GivesOneSetOfWeightsAtOneCommitFromAPagedListing) {
  const Model model = read_model("org/name");
  EXPECT_EQ(model.name, "name");
  EXPECT_EQ(model.layers.size(), 2);
  EXPECT_EQ(model.source.hub_id, "org/name");
  EXPECT_EQ(model.source.revision, MockSites::kCommit);
  EXPECT_EQ(bytes_of(model.weights), Bytes{12'800 + 8'192});
}

TEST_F(Hub, SendsHeadersButNoWeights) {
  sites.hub_files["model.safetensors"] = safetensors_bytes({{kTinyEmbedding.name, {100'000, 64}}});
  EXPECT_EQ(bytes_of(read_model("org/name").weights), Bytes{12'800'000});
  EXPECT_LT(sites.server.bytes_served(), Bytes{70'000});  // one range of 64 KiB, and the listing
}

TEST_F(Hub, ResolvesARevisionWithSlashes) {
  EXPECT_EQ(read_model("org/name@refs/pr/2").source.revision, MockSites::kCommit);
  EXPECT_THAT(sites.server.requests().front().target, HasSubstr("revision/refs%2Fpr%2F2"));
  EXPECT_THAT(refusal("org/name@v9"), HasSubstr("org/name has no revision v9"));
}

TEST_F(Hub, GivesAGgufWithItsProjectorByQuantisationFileOrAddress) {
  add_ggufs();
  for (const char* name :
       {"org/name:q8_0", "org/name:name-Q8_0.gguf", "hf.co/org/name:Q8_0",
        "https://huggingface.co/org/name/blob/main/name-Q8_0.gguf", "ollama:hf.co/org/name:Q8_0"}) {
    const Model model = read_model(name);
    EXPECT_EQ(bytes_of(model.weights), Bytes{6'800}) << name;  // 200 blocks of 34 bytes
    EXPECT_EQ(bytes_of(model.projector.value()), Bytes{640}) << name;
  }
  EXPECT_EQ(bytes_of(read_weights("org/name:mmproj-F16.gguf")), Bytes{640});
}

TEST_F(Hub, GivesSafetensorsUnlessAGgufIsPreferred) {
  add_ggufs();
  EXPECT_EQ(read_model("org/name").source.kind, Provenance::Kind::Safetensors);
  const Model model = read_model("org/name", {.prefer_gguf = true});
  EXPECT_THAT(note_in(model.notes, "gguf-chosen"), HasSubstr("Sized name-Q8_0.gguf"));
}

TEST_F(Hub, ListsTheQuantisationsThatExist) {
  EXPECT_THAT(refusal("org/name:Q4_K_M"), HasSubstr("org/name has no GGUF"));
  add_ggufs();
  EXPECT_EQ(refusal("org/name:Q4_K_M"), "org/name has no Q4_K_M GGUF; it has F16, Q8_0");
  EXPECT_THAT(refusal("org/name:name-Q8.gguf"), HasSubstr("did you mean name-Q8_0.gguf"));
}

TEST_F(Hub, SaysWhyAModelIsClosed) {
  EXPECT_THAT(refusal("org/other"), HasSubstr("org/other is not on the hub, or is private"));
  answer_all(gated);
  EXPECT_THAT(refusal(),
              HasSubstr("is gated; accept its terms at huggingface.co/org/name and set"));
  sites.set("HF_TOKEN", "old");
  EXPECT_THAT(refusal(), HasSubstr("with the account that your token belongs to"));
  answer_all({401, "", {{"X-Error-Message", "Invalid credentials in Authorization header"}}});
  EXPECT_THAT(refusal(), HasSubstr("does not accept your token"));
}

TEST_F(Hub, ReadsAPublicModelWithoutAnExpiredToken) {
  sites.set("HF_TOKEN", "old");
  sites.handler = [&](const HttpRequest& request) {
    if (!request.headers.contains("authorization")) return sites.usual(request);
    return HttpResponse{401, "", {{"X-Error-Message", "User Access Token \"old\" is expired"}}};
  };
  EXPECT_EQ(read_model("org/name").source.revision, MockSites::kCommit);
  EXPECT_THAT(refusal("org/private"), HasSubstr("does not accept your token"));
}

TEST_F(Hub, BlamesTheServerForAnAnswerThatIsNotTheHubs) {
  answer_all({200, "<html>Sign in</html>"});
  EXPECT_THAT(failure(), HasSubstr("did not answer with JSON"));
  answer_all({200, R"({"sha": "../x"})"});
  EXPECT_THAT(failure(), HasSubstr("named no commit"));
  answer_all({200, "[]", {{"Link", R"(</again>; rel="next")"}}});
  EXPECT_THAT(failure(fmt::format("org/name@{}", MockSites::kCommit)), HasSubstr("without end"));
}

TEST_F(Hub, GetsTheTokenFromTheVariableBeforeTheFile) {
  EXPECT_EQ(last_token(), "");
  sites.home.write("hf/token", "stored\n");
  EXPECT_EQ(last_token(), "Bearer stored");
  sites.set("HF_TOKEN", "given");
  EXPECT_EQ(last_token(), "Bearer given");
  sites.set("HF_TOKEN", "two\nlines");
  EXPECT_THAT(refusal(), HasSubstr("token holds a line break"));
}

TEST_F(Hub, IsNotAskedForFilesInTheCache) {
  cache("config.json", kTinyConfig);
  EXPECT_EQ(read_model("org/name").source.kind, Provenance::Kind::Safetensors);
  for (const HttpRequest& request : sites.server.requests()) {
    EXPECT_FALSE(contains(request.path, "config.json"));
  }
}

TEST_F(Hub, IsNotAskedAtAllOffline) {
  sites.set("HF_HUB_OFFLINE", "true");
  cache("tokenizer.json", "{}");
  EXPECT_THAT(failure(), HasSubstr("not in the local hub cache"));
  cache("config.json", kTinyConfig);
  const Model model = read_model("org/name");
  EXPECT_EQ(model.name, "name");
  EXPECT_EQ(model.source.revision, MockSites::kCommit);
  EXPECT_THAT(failure("org/name:Q4_K_M"), HasSubstr("unset HF_HUB_OFFLINE"));
  EXPECT_TRUE(sites.server.requests().empty());
}

TEST_F(Hub, HasItsCacheWhereTheVariablesPutIt) {
  sites.set("HF_HUB_OFFLINE", "1");
  sites.set("HF_HOME", std::nullopt);
  cache("m.gguf", tiny_gguf("f32"), ".cache/huggingface/hub");
  cache("m.gguf", tiny_gguf("f16"), "xdg/huggingface/hub");
  cache("m.gguf", tiny_gguf("q8_0"), "own");
  EXPECT_EQ(read_model("org/name").weights.tensors.at(0).format, "f32");
  sites.set("XDG_CACHE_HOME", "~/xdg");
  EXPECT_EQ(read_model("org/name").weights.tensors.at(0).format, "f16");
  sites.set("HF_HUB_CACHE", "~/own");
  EXPECT_EQ(read_model("org/name").weights.tensors.at(0).format, "q8_0");
}

TEST_F(Hub, GivesWayToTheCacheWhenItFails) {
  answer_all({501});
  EXPECT_THAT(failure(), HasSubstr("status 501"));
  cache("config.json", kTinyConfig);
  EXPECT_THAT(note_in(read_model("org/name").notes, "hub-cache"), HasSubstr("could not be read"));
}

TEST_F(Hub, GivesWayToABuiltInModelOnlyAtItsMainBranch) {
  const std::string id = built_ins().front().hub_id;
  answer_all(gated);
  const Model model = read_model(id);
  EXPECT_EQ(model.source.kind, Provenance::Kind::BuiltIn);
  EXPECT_THAT(note_in(model.notes, "hub-built-in"), HasSubstr(id + " is gated"));
  EXPECT_THAT(refusal(id + "@v2"), HasSubstr("is gated"));
  sites.set("KVGAUGE_OFFLINE", "1");
  EXPECT_THAT(note_in(read_model(id).notes, "hub-built-in"), HasSubstr("offline"));
}

}  // namespace hub_test
}  // namespace kvgauge
