#include "servers/local.h"

#include "host_sources.h"
#include "input/cards.h"
#include "support/expect.h"
#include "support/files.h"

namespace kvgauge::load_test {
namespace servers_local_test {

class LocalCards : public ::testing::Test {
 protected:
  std::vector<std::string> counted_under(const char* line) {
    std::vector<std::string> names;
    for (const os::Counter& card :
         card_counters(command_from(shell_words(line)), "", run, places)) {
      names.push_back(card.place + " " + card.card.substr(card.card.size() - 4));
    }
    return names;
  }

  const ScopedVariable devices{
      "MOCK_NVML_DEVICES",
      "NVIDIA GeForce RTX 3060,86,12288,380,0,0\nNVIDIA GeForce RTX 4090,89,24564,356,900,0"};
  const ScopedVariable visible{"CUDA_VISIBLE_DEVICES", std::nullopt};
  const ScopedVariable order{"CUDA_DEVICE_ORDER", std::nullopt};
  const MachinePlaces places{.nvml = KVGAUGE_MOCK_NVML};
  kvgauge::Run run;
};

TEST_F(LocalCards, AreNumberedAsGpuAutoNumbersThem) {
  using ::testing::ElementsAre;
  EXPECT_EQ(read_machine(HostSources().cards(""), places).cards.at(0).id, "rtx4090");
  EXPECT_THAT(counted_under("llama-server"), ElementsAre("GPU 0 4090", "GPU 1 3060"));
  EXPECT_THAT(counted_under("CUDA_DEVICE_ORDER=PCI_BUS_ID llama-server"),
              ElementsAre("GPU 0 3060", "GPU 1 4090"));
  EXPECT_THAT(counted_under("CUDA_VISIBLE_DEVICES=1 llama-server"), ElementsAre("GPU 0 3060"));
  EXPECT_THAT(counted_under("CUDA_VISIBLE_DEVICES=GPU-10 llama-server"), ElementsAre("GPU 0 4090"));
}

TEST_F(LocalCards, ADriverThatFailsCostsOnlyTheirCounters) {
  const ScopedVariable closed("MOCK_NVML_CLOSED", "1");
  EXPECT_THAT(counted_under("llama-server"), ::testing::ElementsAre("GPU 0 3060"));
  const ScopedVariable mismatch("MOCK_NVML_INIT", "18");
  EXPECT_TRUE(counted_under("llama-server").empty());
  EXPECT_THAT(note_in(run.notes, "cards-unread"), HasSubstr("version mismatch"));
}

}  // namespace servers_local_test
}  // namespace kvgauge::load_test
