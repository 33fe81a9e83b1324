#include "engines/ollama/layers.h"

#include <gtest/gtest.h>

namespace kvgauge::ollama {
namespace ollama_layers_test {

using Counts = std::vector<Count>;

/// Eight blocks of 1 GiB, and an output layer of 2 GiB.
Assignment assigned(const Counts& rooms_in_gib, std::optional<Count> asked = {},
                    bool spread = false) {
  std::vector<Bytes> costs(8, kGiB);
  costs.push_back(2 * kGiB);
  std::vector<Bytes> rooms;
  rooms.reserve(rooms_in_gib.size());
  for (const Count room : rooms_in_gib) rooms.push_back(room * kGiB);
  return assign_layers(costs, rooms, asked, spread);
}

TEST(OllamaLayers, FillsTheFewestCardsToTheSameShare) {
  EXPECT_EQ(assigned({10, 10}).counts, (Counts{9}));
  EXPECT_EQ(assigned({8, 8, 8}).counts, (Counts{5, 4}));
  EXPECT_EQ(assigned({10, 10}, {}, true).counts, (Counts{5, 4}));
}

TEST(OllamaLayers, GivesUpTheOutputLayerFirst) {
  EXPECT_TRUE(assigned({10}).output);
  EXPECT_FALSE(assigned({9}).output);
  EXPECT_EQ(assigned({9}).counts, (Counts{8}));
  EXPECT_EQ(assigned({3, 2}).counts, (Counts{3, 2}));
}

TEST(OllamaLayers, PlacesWhatIsAskedForEvenWithoutRoom) {
  EXPECT_EQ(assigned({2}, 6).counts, (Counts{6}));
  EXPECT_TRUE(assigned({2}, 99).output);
}

}  // namespace ollama_layers_test
}  // namespace kvgauge::ollama
