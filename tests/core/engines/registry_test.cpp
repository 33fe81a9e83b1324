#include <re2/re2.h>

#include <filesystem>
#include <fstream>

#include "base/text.h"
#include "engines/engine.h"
#include "load_test/dialect.h"
#include "load_test/server.h"
#include "support/expect.h"

namespace kvgauge {
namespace engines_registry_test {

/// Whether a line of code tests for one engine by its name, or includes a server's own header.
bool singles_out_an_engine(const std::string& line) {
  static const RE2 kPattern = [] {
    std::vector<std::string> names;
    for (const Engine* engine : all_engines()) names.push_back(RE2::QuoteMeta(engine->name));
    const std::string name = "(?:" + join(names, "|") + ")";
    return RE2(R"([=!]= ")" + name + R"("|")" + name + R"(" [=!]=|engine_named\("|has_word\(")" +
               name + R"([ "]|#include "engines/(?:llamacpp|lmstudio|mlx|ollama|vllm|sglang)/)");
  }();
  return RE2::PartialMatch(line, kPattern);
}

TEST(Registry, NoCodeOutsideTheEnginesComparesAName) {
  ASSERT_TRUE(singles_out_an_engine(R"(if (engine.name == "llama.cpp") return;)"));
  namespace fs = std::filesystem;
  const fs::path root = KVGAUGE_SOURCE_DIR;
  int files = 0;
  for (const char* folder : {"core", "host", "tokens", "verify", "fronts/cli", "fronts/serve"}) {
    for (const auto& entry : fs::recursive_directory_iterator(root / folder)) {
      const fs::path& path = entry.path();
      const std::string name = path.lexically_relative(root).string();
      if (name.starts_with("core/engines/")) continue;
      if (!name.ends_with(".cpp") && !name.ends_with(".h")) continue;
      ++files;
      std::ifstream file(path);
      for (std::string line; std::getline(file, line);) {
        EXPECT_FALSE(singles_out_an_engine(line))
            << name << " should ask a field of Engine: " << line;
      }
    }
  }
  EXPECT_GT(files, 100);
}

TEST(Registry, AnEngineWithACommandLineHasEveryPartOfOne) {
  for (const Engine* engine : all_engines()) {
    SCOPED_TRACE(engine->name);
    EXPECT_FALSE(engine->formats.ladder.empty());
    if (engine->recognises == nullptr) continue;
    EXPECT_TRUE(engine->flags && engine->typed_flags && engine->inputs && engine->command_for);
    ASSERT_NE(engine->server, nullptr);
    EXPECT_EQ(engine->server->dialect()->name(), engine->name);
  }
}

TEST(Registry, TheDefaultEngineLoadsTheWeightsAndRunsOnEveryCard) {
  std::vector<Card> cards(2);
  EXPECT_EQ(default_engine(cards, "bf16", false).name, "vllm");
  EXPECT_EQ(default_engine(cards, "Q4_K_M", true).name, "llama.cpp");
  cards.back().compute_capability = 61;
  EXPECT_EQ(default_engine(cards, "bf16", false).name, "llama.cpp");
}

TEST(Registry, ListsWhatAFrontOffers) {
  const Json engines = engines_json();
  ASSERT_EQ(engines.array()->size(), all_engines().size());
  const Json& ollama = engines.array()->at(4);
  EXPECT_EQ(ollama["caches"].dump(), R"(["f16","q8_0","q4_0"])");
  EXPECT_EQ(ollama["port"], Json(11434));
}

}  // namespace engines_registry_test
}  // namespace kvgauge
