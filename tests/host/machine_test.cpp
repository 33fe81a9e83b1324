#include "machine.h"

#include <fmt/core.h>

#include "base/embedded.h"
#include "input/cards.h"
#include "support/expect.h"
#include "support/files.h"

namespace kvgauge {
namespace host_machine_test {

class Machine : public ::testing::Test {
 protected:
  Machine() { root.write("proc/meminfo", "MemTotal:       65536000 kB\nMemFree: 1 kB\n"); }

  Hardware with_nvidia(const std::string& devices) const {
    const ScopedVariable mock("MOCK_NVML_DEVICES", devices);
    return read_machine(known, {KVGAUGE_MOCK_NVML, root.path()});
  }
  Hardware without_nvidia() const {
    return read_machine(known, {root.path() / "absent.so", root.path()});
  }
  void add_amd(int number, const std::string& name, Bytes own, Bytes used, Bytes mapped) const {
    const auto write = [&](const char* file, const auto& value) {
      root.write(fmt::format("sys/class/drm/card{}/device/{}", number, file),
                 fmt::format("{}\n", value));
    };
    write("vendor", "0x1002");
    write("product_name", name);
    write("mem_info_vram_total", own.count);
    write("mem_info_vram_used", used.count);
    write("mem_info_gtt_total", mapped.count);
  }
  void add_file(int card, const char* file, const std::string& text) const {
    root.write(fmt::format("sys/class/drm/card{}/device/{}", card, file), text + "\n");
  }
  void add_intel(int card, const std::string& device) const {
    add_file(card, "vendor", "0x8086");
    add_file(card, "device", device);
  }

  const std::vector<Card> known = parse_cards(embedded_file("cards.toml"), "cards.toml");
  const ScratchFolder root;
  const ScopedVariable cuda{"CUDA_VISIBLE_DEVICES", std::nullopt};
  const ScopedVariable order{"CUDA_DEVICE_ORDER", std::nullopt};
  const ScopedVariable hip{"HIP_VISIBLE_DEVICES", std::nullopt};
  const ScopedVariable rocr{"ROCR_VISIBLE_DEVICES", std::nullopt};
};

constexpr const char* kMixed =
    "NVIDIA GeForce RTX 3060,86,12288,380,0,0\nNVIDIA GeForce RTX 4090,89,24564,356,900,0";

TEST_F(Machine, UsableIsTheTotalLessTheDriversReserve) {
  const Hardware hardware = with_nvidia("NVIDIA H100 80GB HBM3,90,81559,469,2000,0");

  ASSERT_EQ(hardware.cards.size(), 1U);
  const Card& card = hardware.cards[0];
  EXPECT_EQ(card.id, "h100");
  EXPECT_EQ(card.usable.bytes, kMiB * (81559 - 469));
  EXPECT_EQ(card.usable.evidence, Evidence::Observed);
  EXPECT_EQ(card.in_use, kMiB * 2000);
  EXPECT_EQ(card.bandwidth, 3350e9);
  EXPECT_EQ(hardware.ram, Bytes{65'536'000} * 1024);
}

TEST_F(Machine, ACardThatIsUnknownOrOfAnotherSizeIsNamedByItsSize) {
  const Hardware hardware =
      with_nvidia("NVIDIA X900,120,4096,96,0,0\nNVIDIA GeForce RTX 4090,89,49140,500,0,0");

  EXPECT_EQ(hardware.cards[0].id, "4000MiB");
  EXPECT_EQ(hardware.cards[0].name, "NVIDIA X900");
  EXPECT_THAT(hardware.cards[0].formats, ::testing::Contains("fp4"));
  EXPECT_EQ(hardware.cards[1].id, "48640MiB");
}

TEST_F(Machine, TheSizeTellsVariantsApart) {
  EXPECT_EQ(with_nvidia("NVIDIA GeForce RTX 4060 Ti,89,16380,400,0,0").cards[0].id,
            "rtx4060ti-16gb");
}

TEST_F(Machine, UnifiedMemoryComesFromTheKnownCard) {
  EXPECT_EQ(with_nvidia("NVIDIA GB10,121,0,0,0,0").cards[0].shared, kGiB * 128);
  EXPECT_THAT(refusal_of([&] { with_nvidia("NVIDIA X1,121,0,0,0,0"); }),
              HasSubstr("no memory size for NVIDIA X1"));
}

TEST_F(Machine, TheFastestCardIsFirstUnlessTheBusOrderIsAskedFor) {
  EXPECT_EQ(with_nvidia(kMixed).cards[0].id, "rtx4090");
  const ScopedVariable by_bus("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
  EXPECT_EQ(with_nvidia(kMixed).cards[0].id, "rtx3060");
}

TEST_F(Machine, VisibleDevicesChoosesAndOrdersUpToTheFirstInvalidEntry) {
  const auto ids_under = [&](const char* value) {
    const ScopedVariable chosen("CUDA_VISIBLE_DEVICES", value);
    std::vector<std::string> ids;
    for (const Card& card : with_nvidia(kMixed).cards) ids.push_back(card.id);
    return ids;
  };
  using ::testing::ElementsAre;
  EXPECT_THAT(ids_under("1,0"), ElementsAre("rtx3060", "rtx4090"));
  EXPECT_THAT(ids_under("0,-1,1"), ElementsAre("rtx4090"));
  EXPECT_THAT(ids_under("GPU-00c0"), ElementsAre("rtx3060"));
  EXPECT_THAT(refusal_of([&] { ids_under(""); }), HasSubstr("hides this machine's 2 cards"));
}

TEST_F(Machine, AProgramGetsOneMigSlice) {
  const std::string card = "NVIDIA A100-SXM4-40GB,80,40960,500,0,1\n";
  const std::string cut = card +
                          "NVIDIA A100-SXM4-40GB MIG 3g.20gb,0,19968,0,37,2\n"
                          "NVIDIA A100-SXM4-40GB MIG 1g.5gb,0,4864,0,12,2";
  const std::vector<Card> first = with_nvidia(cut).cards;
  ASSERT_EQ(first.size(), 1U);
  EXPECT_EQ(first[0].id, "a100-40gb-3g.20gb");
  EXPECT_EQ(first[0].usable.bytes, kMiB * 19968);
  EXPECT_EQ(first[0].in_use, kMiB * 37);
  EXPECT_THAT(refusal_of([&] { with_nvidia(card); }), HasSubstr("has no slice"));

  const ScopedVariable second("CUDA_VISIBLE_DEVICES", "MIG-10c0ffee");
  EXPECT_EQ(with_nvidia(cut).cards.at(0).id, "a100-40gb-1g.5gb");
  EXPECT_THAT(refusal_of([&] { with_nvidia(kMixed); }), HasSubstr("hides this machine's"));
}

TEST_F(Machine, AnUnknownSliceIsStillASlice) {
  const Card slice =
      with_nvidia("NVIDIA X9,90,40960,0,0,1\nNVIDIA X9 MIG 1g.5gb,0,4864,0,0,2").cards.at(0);
  EXPECT_EQ(slice.id, "4864MiB");
  EXPECT_EQ(slice.compute_capability, 90);
  EXPECT_TRUE(stands_alone(slice));
}

TEST_F(Machine, FindsTheLessUsualSizeOfACardAndLaptopCards) {
  const auto id_of = [&](const char* device) { return with_nvidia(device).cards.at(0).id; };
  EXPECT_EQ(id_of("NVIDIA GeForce RTX 3050,86,6144,340,0,0"), "rtx3050-6gb");
  EXPECT_EQ(id_of("NVIDIA GeForce RTX 2060,75,12288,340,0,0"), "rtx2060-12gb");
  EXPECT_EQ(id_of("NVIDIA GeForce RTX 3080 Laptop GPU,86,16384,400,0,0"), "rtx3080-laptop-16gb");
  EXPECT_EQ(id_of("NVIDIA GeForce RTX 3050 6GB Laptop GPU,86,6144,340,0,0"), "rtx3050-laptop-6gb");
}

TEST_F(Machine, ABrokenDriverIsASystemErrorAndAnAbsentOneIsNoCard) {
  {
    const ScopedVariable mismatch("MOCK_NVML_INIT", "18");
    EXPECT_THROW(with_nvidia(kMixed), SystemError);
  }
  const ScopedVariable not_loaded("MOCK_NVML_INIT", "9");
  EXPECT_TRUE(with_nvidia(kMixed).cards.empty());
  EXPECT_TRUE(without_nvidia().cards.empty());
  EXPECT_EQ(without_nvidia().ram, Bytes{65'536'000} * 1024);
}

TEST_F(Machine, ReadsDiscreteAmdCardsAndLeavesAnIntegratedOneOut) {
  add_amd(0, "", kMiB * 512, Bytes{0}, kGiB * 31);
  add_amd(1, "AMD Instinct MI300X OAM", kMiB * 196'592, kMiB * 283, kGiB * 31);
  root.write("sys/class/drm/card1-DP-1/device/vendor", "0x1002\n");

  const Hardware hardware = without_nvidia();

  ASSERT_EQ(hardware.cards.size(), 1U);
  EXPECT_EQ(hardware.cards[0].id, "mi300x");
  EXPECT_EQ(hardware.cards[0].usable.bytes, kMiB * 196'592);
  EXPECT_EQ(hardware.cards[0].in_use, kMiB * 283);
}

TEST_F(Machine, AnIntegratedAmdGpuWorksInTheRamThatItMayMap) {
  add_amd(0, "", kMiB * 512, Bytes{0}, kGiB * 31);

  const Hardware hardware = without_nvidia();

  EXPECT_EQ(hardware.cards[0].usable.bytes, kGiB * 31);
  EXPECT_EQ(hardware.cards[0].shared, hardware.ram);
}

TEST_F(Machine, ARadeonWithoutAProductNameIsNamedByLibdrmsList) {
  add_amd(0, "", kMiB * 16'368, Bytes{0}, kGiB * 31);
  add_file(0, "device", "0x73bf");
  add_file(0, "revision", "0xc1");
  EXPECT_EQ(without_nvidia().cards.at(0).id, "16368MiB");

  root.write("usr/share/libdrm/amdgpu.ids",
             "# device_id,\trevision_id,\tproduct_name\n1.0.0\n73BF,\tC0,\tAMD Radeon RX 6900 XT\n"
             "73BF,\tC1,\tAMD Radeon RX 6800 XT\n");
  EXPECT_EQ(without_nvidia().cards.at(0).id, "rx6800xt");
}

TEST_F(Machine, AStrixHaloIsUnifiedWhetherItMapsItsMemoryOrTheFirmwareSetsItAside) {
  add_file(0, "device", "0x1586");
  add_amd(0, "", kMiB * 512, Bytes{0}, kGiB * 31);
  const Card mapping = without_nvidia().cards.at(0);
  EXPECT_EQ(mapping.id, "strix-halo-64gb");
  EXPECT_EQ(mapping.usable.bytes, kGiB * 31);

  add_amd(0, "", kGiB * 64, Bytes{0}, kGiB * 31);
  const Card owning = without_nvidia().cards.at(0);
  EXPECT_EQ(owning.id, "strix-halo-128gb");
  EXPECT_EQ(owning.usable.bytes, kGiB * 64);
  EXPECT_EQ(owning.shared, kGiB * 64 + Bytes{65'536'000} * 1024);
}

TEST_F(Machine, AnIntelCardIsKnownByItsNumberAndComesBeforeIntegratedGraphics) {
  add_intel(0, "0xa780");
  EXPECT_TRUE(without_nvidia().cards.empty());

  add_amd(1, "", kMiB * 512, Bytes{0}, kGiB * 31);
  add_intel(2, "0xe20b");
  const Hardware hardware = without_nvidia();
  ASSERT_EQ(hardware.cards.size(), 1U);
  EXPECT_EQ(hardware.cards[0].id, "arc-b580");
}

TEST_F(Machine, AnA770HasTheLargerSizeOnlyIfItsAddressRangeShowsThat) {
  add_intel(0, "0x56a0");
  EXPECT_EQ(without_nvidia().cards.at(0).id, "8GB");

  add_file(0, "resource",
           "0x00000000fb000000 0x00000000fbffffff 0x0000000000140204\n"
           "0x0000000000000000 0x0000000000000000 0x0000000000000000\n"
           "0x0000007800000000 0x0000007bffffffff 0x000000000014220c");
  EXPECT_EQ(without_nvidia().cards.at(0).id, "arc-a770");
}

TEST_F(Machine, AContainersLimitCapsTheRam) {
  root.write("sys/fs/cgroup/memory.max", "8589934592\n");
  EXPECT_EQ(with_nvidia(kMixed).ram, kGiB * 8);
}

TEST_F(Machine, ACardThatMayNotBeOpenedIsLeftOut) {
  const ScopedVariable closed("MOCK_NVML_CLOSED", "0");
  const Hardware hardware = with_nvidia(kMixed);
  ASSERT_EQ(hardware.cards.size(), 1U);
  EXPECT_EQ(hardware.cards[0].id, "rtx4090");
  EXPECT_THROW(with_nvidia("NVIDIA L4,89,23034,434,100,0"), SystemError);
}

TEST_F(Machine, ACardThatKeepsItsMemoryPrivateHasTheKnownCards) {
  const ScopedVariable kept("MOCK_NVML_PRIVATE", "1");
  const Hardware hardware = with_nvidia(kMixed);
  ASSERT_EQ(hardware.cards.size(), 2U);
  EXPECT_EQ(hardware.cards[0].id, "rtx4090");
  EXPECT_EQ(hardware.cards[1].usable.bytes, kMiB * (12288 - 380));
}

TEST_F(Machine, ABrokenNvidiaDriverDoesNotHideAnAmdCard) {
  add_amd(1, "AMD Instinct MI300X OAM", kMiB * 196'592, kMiB * 283, kGiB * 31);
  const ScopedVariable mismatch("MOCK_NVML_INIT", "18");
  EXPECT_EQ(with_nvidia("").cards.at(0).id, "mi300x");
}

}  // namespace host_machine_test
}  // namespace kvgauge
