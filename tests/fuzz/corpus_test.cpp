#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <iterator>

#include "fuzz/sizing.h"
#include "fuzz/targets.h"

namespace kvgauge::fuzz {
namespace fuzz_corpus_test {

/// A file called refused-* must be refused, and every other accepted.
TEST(FuzzCorpus, EveryInputIsAcceptedOrRefusedAsItsNameSays) {
  isolate();
  for (const Target& target : all_targets()) {
    int accepted = 0;
    const std::filesystem::path folder = std::filesystem::path(KVGAUGE_FUZZ_CORPUS) / target.name;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      SCOPED_TRACE(entry.path().string());
      std::ifstream file(entry.path(), std::ios::binary);
      const std::string input(std::istreambuf_iterator<char>(file), {});
      const bool bad = entry.path().filename().string().starts_with("refused-");
      try {
        target.run(input);
        EXPECT_FALSE(bad);
        ++accepted;
      } catch (const Error& error) {
        EXPECT_TRUE(bad) << error.what();
      }
    }
    EXPECT_GT(accepted, 0) << target.name;
  }
}

}  // namespace fuzz_corpus_test
}  // namespace kvgauge::fuzz
