#include "ollama/store.h"

#include <fmt/core.h>

#include "base/json.h"
#include "kvgauge/kvgauge.h"
#include "support/expect.h"
#include "support/mock_sites.h"
#include "support/program.h"
#include "support/tiny_model.h"

namespace kvgauge {
namespace ollama_store_test {

/// Each layer's kind, such as "model", and its bytes.
using Layers = std::vector<std::pair<std::string, std::string>>;

std::string hex_of(const std::string& bytes) {
  return fmt::format("{:064x}", std::hash<std::string>{}(bytes));
}

std::string manifest_of(const Layers& layers) {
  Json::Array listed;
  for (const auto& [kind, bytes] : layers) {
    listed.emplace_back(Json::Object{{"mediaType", "application/vnd.ollama.image." + kind},
                                     {"digest", "sha256:" + hex_of(bytes)},
                                     {"size", bytes.size()}});
  }
  return Json(Json::Object{{"schemaVersion", 2}, {"layers", listed}}).dump();
}

/// Each runner, with its manifest.
std::string list_of_manifests(const Layers& runners) {
  Json::Array listed;
  for (const auto& [runner, manifest] : runners) {
    listed.emplace_back(Json::Object{{"digest", "sha256:" + hex_of(manifest)}, {"runner", runner}});
  }
  return Json(Json::Object{{"mediaType", "application/vnd.ollama.manifest.list.v2+json"},
                           {"manifests", listed}})
      .dump();
}

class OllamaStore : public ::testing::Test {
 protected:
  void store(const std::string& path, const Layers& layers) const {
    sites.home.write("ollama/manifests/" + path, manifest_of(layers));
    for (const auto& [kind, bytes] : layers) {
      sites.home.write("ollama/blobs/sha256-" + hex_of(bytes), bytes);
    }
  }

  void publish(const Layers& layers) {
    sites.registry_files["/v2/library/tiny/manifests/1b"] = manifest_of(layers);
    for (const auto& [kind, bytes] : layers) {
      sites.registry_files["/v2/library/tiny/blobs/sha256:" + hex_of(bytes)] = bytes;
    }
  }

  static std::string refusal(const std::string& name = "ollama:tiny:1b") {
    return refusal_of([&] { read_model(name); });
  }

  void expect_whole(const Model& model) const {
    EXPECT_EQ(model.name, "tiny:1b");
    EXPECT_EQ(model.layers.size(), 2);
    EXPECT_EQ(model.source.revision, "sha256:" + hex_of(tiny_gguf()));
    EXPECT_EQ(model.source.options.at("num_ctx"), "8192");
    EXPECT_EQ(bytes_of(model.projector.value()), Bytes{640});
  }

  MockSites sites;
  const std::string tiny_1b = "registry.ollama.ai/library/tiny/1b";
  const Layers whole = {{"model", tiny_gguf()},
                        {"projector", tiny_projector()},
                        {"template", "{{ .Prompt }}"},
                        {"params", R"({"num_ctx": 8192, "stop": ["</s>"]})"}};
};

TEST_F(OllamaStore, GivesAModelWithItsProjectorAndParameters) {
  store(tiny_1b, whole);
  expect_whole(read_model("ollama:tiny:1b"));
  EXPECT_TRUE(sites.server.requests().empty());
}

TEST_F(OllamaStore, FindsOwnersAndHostsInAnyLetterCase) {
  store("registry.ollama.ai/me/Tiny/latest", whole);
  store("hf.co/org/Name-GGUF/Q4_K_M", whole);
  EXPECT_EQ(read_model("ollama:me/tiny").name, "me/tiny:latest");
  EXPECT_EQ(read_model("ollama:hf.co/org/name-gguf:q4_k_m").layers.size(), 2);
  EXPECT_TRUE(sites.server.requests().empty());
}

TEST_F(OllamaStore, IsInTheHomeFolderByDefault) {
  store(tiny_1b, whole);
  std::filesystem::create_directory(sites.home.path() / ".ollama");
  std::filesystem::rename(sites.home.path() / "ollama", sites.home.path() / ".ollama/models");
  sites.set("OLLAMA_MODELS", std::nullopt);
  expect_whole(read_model("ollama:tiny:1b"));
}

TEST_F(OllamaStore, FallsBackOnTheRegistryByRanges) {
  publish(whole);
  sites.set("HF_TOKEN", "secret");
  expect_whole(read_model("ollama:tiny:1b"));
  expect_whole(read_model("https://ollama.com/library/tiny:1b"));
  for (const HttpRequest& request : sites.server.requests()) {
    EXPECT_EQ(request.headers.contains("range"), !request.path.ends_with("/manifests/1b"));
    EXPECT_FALSE(request.headers.contains("authorization"));
  }
}

TEST_F(OllamaStore, SuggestsStoredModelsForAnUnknownOne) {
  store(tiny_1b, whole);
  EXPECT_THAT(refusal("ollama:tiny"), HasSubstr("or in the registry; did you mean tiny:1b?"));
  sites.set("KVGAUGE_OFFLINE", "1");
  EXPECT_THAT(refusal("ollama:tiny"), HasSubstr("KVGAUGE_OFFLINE rules out the registry"));
  EXPECT_EQ(sites.server.requests().size(), 1);
}

TEST_F(OllamaStore, IsNamedWhenTheRegistryFails) {
  store(tiny_1b, whole);
  sites.handler = [](const HttpRequest&) { return HttpResponse{501}; };
  EXPECT_THAT(failure_of([] { read_model("ollama:tiny"); }),
              HasSubstr("ollama either; did you mean tiny:1b?"));
}

TEST_F(OllamaStore, RefusesWhatHasNoGguf) {
  store(tiny_1b, {});
  EXPECT_THAT(refusal(), HasSubstr("cloud model"));
  store(tiny_1b, {{"tensor", "x"}});
  EXPECT_THAT(refusal(), HasSubstr("MLX runner"));
  store(tiny_1b, whole);
  std::filesystem::remove_all(sites.home.path() / "ollama/blobs");
  EXPECT_THAT(refusal(), HasSubstr("is missing; run `ollama pull tiny:1b`"));
}

TEST_F(OllamaStore, RefusesNamesAndDigestsThatLeaveIt) {
  EXPECT_THAT(refusal("ollama:../tiny"), HasSubstr("not an Ollama model's name"));
  sites.home.write("ollama/manifests/" + tiny_1b, R"({"layers": [{"digest": "../x", "size": 1,
      "mediaType": "application/vnd.ollama.image.model"}]})");
  EXPECT_THAT(refusal(), HasSubstr("without a valid digest"));
}

TEST_F(OllamaStore, ReadsAnAdapterAndDraftLayersWithTheirModel) {
  store(tiny_1b, {{"model", tiny_gguf()}, {"adapter", tiny_gguf()}, {"draft", tiny_gguf()}});
  const Model model = read_model("ollama:tiny:1b");
  EXPECT_EQ(model.adapters.at(0).tensors.size(), model.weights.tensors.size());
  EXPECT_EQ(model.draft_head.value().tensors.size(), model.weights.tensors.size());
}

TEST_F(OllamaStore, PrefersTheNewerFolderWhereATagLinksToItsManifest) {
  store("other", whole);
  store(tiny_1b, {});
  const std::filesystem::path models = sites.home.path() / "ollama/manifests-v2/ollama.com/library";
  std::filesystem::create_directories(models / "tiny");
  std::filesystem::create_symlink(sites.home.write("ollama/blobs/sha256-0", manifest_of(whole)),
                                  models / "tiny/1b");
  expect_whole(read_model("ollama:tiny:1b"));
  std::filesystem::remove_all(sites.home.path() / "ollama/manifests");
  EXPECT_THAT(refusal("ollama:tiny"), HasSubstr("did you mean tiny:1b?"));
}

TEST_F(OllamaStore, TakesFromAListTheBestRunnerThatWasPulled) {
  const std::string tensors = manifest_of({{"tensor", "x"}});
  const std::string older = manifest_of({{"model", tiny_gguf()}});
  sites.home.write(
      "ollama/manifests-v2/ollama.com/library/tiny/1b",
      list_of_manifests({{"mlx", tensors}, {"ggml", older}, {"llamacpp", manifest_of(whole)}}));
  const auto pull = [&](const std::string& manifest) {
    sites.home.write("ollama/blobs/sha256-" + hex_of(manifest), manifest);
  };
  store("other", whole);
  EXPECT_THAT(refusal(), HasSubstr("pull it again"));
  pull(tensors);
  EXPECT_THAT(refusal(), HasSubstr("MLX runner"));
  pull(older);
  EXPECT_FALSE(read_model("ollama:tiny:1b").projector.has_value());
  pull(manifest_of(whole));
  expect_whole(read_model("ollama:tiny:1b"));
  EXPECT_THAT(note_in(read_model("ollama:tiny:1b").notes, "ollama-mlx-form"), HasSubstr("Mac"));
}

TEST_F(OllamaStore, AMacRunsTheMlxFormOfATagThatHasBoth) {
  const auto blob = [&](const std::string& kind, const char* name, const std::string& bytes) {
    sites.home.write("ollama/blobs/sha256-" + hex_of(bytes), bytes);
    return Json(Json::Object{{"mediaType", "application/vnd.ollama.image." + kind},
                             {"digest", "sha256:" + hex_of(bytes)},
                             {"size", bytes.size()},
                             {"name", name}});
  };
  const Json::Array layers = {
      blob("json", "config.json", R"({"model_type": "qwen3", "num_hidden_layers": 3,
          "hidden_size": 64, "num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 32,
          "intermediate_size": 64, "vocab_size": 256, "max_position_embeddings": 4096})"),
      blob("tensor", "lm_head.weight", std::string(60'000, 'x'))};
  const std::string tensors =
      Json(Json::Object{{"config", blob("config", "", R"({"file_type": "nvfp4"})")},
                        {"layers", layers}})
          .dump();
  store("other", whole);
  for (const std::string& manifest : {tensors, manifest_of(whole)}) blob("", "", manifest);
  const std::string tag = "ollama/manifests-v2/ollama.com/library/tiny/1b";
  sites.home.write(tag, list_of_manifests({{"mlx", tensors}, {"llamacpp", manifest_of(whole)}}));
  const auto sized = [](const char* more) {
    return size(question_from(fmt::format("ollama:tiny:1b --context 300 {}", more)));
  };

  const Answer on_mac = sized("--engine ollama --gpu m4-max-36gb");
  EXPECT_EQ(on_mac.weights->format, "mlx-nvfp4");
  EXPECT_NEAR(static_cast<double>(on_mac.lines.weights.bytes.count), 60'000, 100);
  // 3 layers x 128 bytes x 512 positions
  EXPECT_EQ(on_mac.cache.kv.bytes, Bytes{196'608});
  EXPECT_EQ(on_mac.cache.kv.evidence, Evidence::FromSource);
  EXPECT_EQ(note_in(sized("--engine ollama --gpu rtx4090").notes, "mlx-runner"), "");
  EXPECT_EQ(note_in(sized("--engine ollama@0.33 --gpu m4-max-36gb").notes, "mlx-runner"), "");

  sites.home.write(tag, tensors);
  EXPECT_THAT(sized("--engine ollama --gpu m4-max-36gb").command, ::testing::Contains("tiny:1b"));
  EXPECT_EQ(sized("--engine ollama --sequences 2").verdict.fits, false);
  EXPECT_THAT(refusal_of([&] { sized("--engine ollama --gpu rtx4090"); }), HasSubstr("on a Mac"));
}

TEST_F(OllamaStore, FollowsAListInTheRegistry) {
  publish(whole);
  const std::string manifest = manifest_of(whole);
  sites.registry_files["/v2/library/tiny/manifests/1b"] = list_of_manifests({{"ggml", manifest}});
  sites.registry_files["/v2/library/tiny/blobs/sha256:" + hex_of(manifest)] = manifest;
  expect_whole(read_model("ollama:tiny:1b"));
}

}  // namespace ollama_store_test
}  // namespace kvgauge
