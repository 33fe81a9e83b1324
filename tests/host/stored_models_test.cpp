#include "stored_models.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "support/expect.h"
#include "support/files.h"

namespace kvgauge {
namespace host_stored_models_test {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class StoredModels : public ::testing::Test {
 protected:
  void add(const std::string& file) const { home.write(file, "x"); }

  /// "name: argument + projector", with paths from the home folder.
  std::vector<std::string> listed(const std::vector<StoredModel>& models) const {
    const auto shorten = [&](const std::string& path) {
      const std::string start = home.path().string() + "/";
      return path.starts_with(start) ? path.substr(start.size()) : path;
    };
    std::vector<std::string> lines;
    lines.reserve(models.size());
    for (const StoredModel& model : models) {
      lines.push_back(fmt::format("{}: {}{}{}", model.name, shorten(model.argument),
                                  model.projector.empty() ? "" : " + ", shorten(model.projector)));
    }
    return lines;
  }

  const ScratchFolder home;
  const ScopedVariable own_home{"HOME", home.path().string()};
  const ScopedVariable cache{"HF_HUB_CACHE", (home.path() / "hub").string()};
  const ScopedVariable ollama{"OLLAMA_MODELS", (home.path() / "ollama").string()};
};

TEST_F(StoredModels, AreNoneOnANewMachine) { EXPECT_THAT(models_in_stores(), IsEmpty()); }

TEST_F(StoredModels, TheHubsCacheGivesEachGgufOnceAndOnlyCheckpointsThatHaveWeights) {
  add("hub/models--org--a-GGUF/blobs/1");
  add("hub/models--org--a-GGUF/snapshots/new/mmproj-F16.gguf");
  add("hub/models--org--a-GGUF/snapshots/new/Q8_0/a-Q8_0-00001-of-00002.gguf");
  add("hub/models--org--a-GGUF/snapshots/new/Q8_0/a-Q8_0-00002-of-00002.gguf");
  add("hub/models--org--a-GGUF/snapshots/earlier/README.md");
  home.write("hub/models--org--a-GGUF/refs/main", "new");
  for (const char* snapshot : {"new", "earlier"}) {
    std::filesystem::create_symlink(
        "../../blobs/1",
        home.path() / "hub/models--org--a-GGUF/snapshots" / snapshot / "a-Q4_K_M.gguf");
  }
  add("hub/models--org--b/snapshots/s/config.json");
  add("hub/models--org--b/snapshots/s/model.safetensors");
  add("hub/models--org--tokenizer-alone/snapshots/s/config.json");
  add("hub/datasets--org--c/snapshots/s/c.gguf");

  const std::string a = "hub/models--org--a-GGUF/snapshots/new/";
  EXPECT_THAT(listed(models_in_stores()),
              ElementsAre(fmt::format("org/a-GGUF: {0}Q8_0/a-Q8_0-00001-of-00002.gguf + "
                                      "{0}mmproj-F16.gguf",
                                      a),
                          fmt::format("org/a-GGUF: {0}a-Q4_K_M.gguf + {0}mmproj-F16.gguf", a),
                          "org/b: hub/models--org--b/snapshots/s"));
}

TEST_F(StoredModels, OllamasAreNamedAsItListsThem) {
  add("ollama/manifests/registry.ollama.ai/library/qwen3/8b");
  add("ollama/manifests-v2/ollama.com/library/qwen3/8b");
  add("ollama/manifests/hf.co/org/a-GGUF/Q4_K_M");

  EXPECT_THAT(listed(models_in_stores()),
              ElementsAre("hf.co/org/a-GGUF:Q4_K_M: ollama:hf.co/org/a-GGUF:Q4_K_M",
                          "qwen3:8b: ollama:qwen3:8b"));
}

TEST_F(StoredModels, LmStudiosFolderFollowsItsPointerAndItsSettings) {
  add(".lmstudio/models/org/a/a.gguf");
  add("moved/models/org/b/b.gguf");
  add("large disk/org/c/c.gguf");
  EXPECT_THAT(listed(models_in_stores()), ElementsAre("org/a: .lmstudio/models/org/a/a.gguf"));

  home.write(".lmstudio-home-pointer", "\xef\xbb\xbf" + (home.path() / "moved").string() + "\r\n");
  home.write("moved/settings.json", "{cut sh");
  EXPECT_THAT(listed(models_in_stores()), ElementsAre("org/b: moved/models/org/b/b.gguf"));

  home.write("moved/settings.json",
             fmt::format(R"({{"downloadsFolder": "{}/large disk"}})", home.path().string()));
  EXPECT_THAT(listed(models_in_stores()), ElementsAre("org/c: large disk/org/c/c.gguf"));
}

TEST_F(StoredModels, InAFolderOfSeveralModelsAProjectorBelongsToTheOneThatItNames) {
  add("m/alpha-Q4_K_M.gguf");
  add("m/beta-Q4_K_M.gguf");
  add("m/mmproj-beta-f16.gguf");
  add("m/inner/gamma-Q8_0.gguf");
  add("m/inner/mmproj-F16.gguf");
  std::filesystem::create_directory_symlink("..", home.path() / "m/inner/back");
  ASSERT_EQ(mkfifo((home.path() / "m/pipe.gguf").c_str(), 0600), 0);

  EXPECT_THAT(
      listed(models_under(home.path() / "m/")),
      ElementsAre("alpha: m/alpha-Q4_K_M.gguf", "beta: m/beta-Q4_K_M.gguf + m/mmproj-beta-f16.gguf",
                  "gamma: m/inner/gamma-Q8_0.gguf + m/inner/mmproj-F16.gguf"));
  EXPECT_THAT(refusal_of([&] { models_under(home.path() / "absent"); }),
              HasSubstr("absent: no such folder"));
}

}  // namespace host_stored_models_test
}  // namespace kvgauge
