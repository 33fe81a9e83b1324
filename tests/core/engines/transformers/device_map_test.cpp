#include "core/engines/transformers/jobs.h"

namespace kvgauge::transformers {
namespace transformers_device_map_test {

using ::testing::ElementsAre;

constexpr Bytes kLayerCache = Bytes{4096} * 100;  // 2 x 8 heads x 128 x 2 bytes x 100 positions

/// 32 layers of 1 GiB, between an embedding and a head of 2 GiB.
Job mapped(const std::string& map, const std::string& limits, bool tied = false) {
  const Job job =
      job_of(kLlama8b, uniform(1, Positions{100}), {{"device_map", map}, {"max_memory", limits}});
  return with_weights(job, kGiB * 2, kGiB, tied);
}

/// On each device, then on the host.
std::vector<Count> gibs_of(const Job& job) {
  const Allocation result = sized(job);
  std::vector<Count> gibs;
  gibs.reserve(result.devices.size() + 1);
  for (const Lines& lines : result.devices) gibs.push_back(lines.weights.bytes.count / kGiB.count);
  gibs.push_back(result.host.weights.bytes.count / kGiB.count);
  return gibs;
}

TEST(DeviceMap, SequentialKeepsRoomOnTheFirstCardForTheLargestPart) {
  EXPECT_THAT(gibs_of(mapped("sequential", "0:24GiB,1:24GiB")), ElementsAre(22, 14, 0));
}

TEST(DeviceMap, BalancedGivesAnEqualShareAndAMargin) {
  // 36 / 2 + 1.25 x the head's 2 GiB, less the room for the head.
  Job job = mapped("auto", "0:80GiB,1:80GiB");
  EXPECT_THAT(gibs_of(job), ElementsAre(18, 18, 0));
  // The margin was 1.25 x a layer.
  job.release = "5.17";
  EXPECT_THAT(gibs_of(job), ElementsAre(17, 19, 0));
}

TEST(DeviceMap, LowZeroUsesTheFirstCardOnlyForWhatTheOthersCannotHold) {
  EXPECT_THAT(gibs_of(mapped("balanced_low_0", "0:80GiB,1:80GiB")), ElementsAre(0, 36, 0));
}

TEST(DeviceMap, ATiedModelThatFitsWholeNeedsNoReserve) {
  EXPECT_THAT(gibs_of(mapped("auto", "0:34GiB,cpu:64GiB", true)), ElementsAre(34, 0));
  EXPECT_THAT(gibs_of(mapped("auto", "0:33GiB,cpu:64GiB", true)), ElementsAre(32, 2));
}

TEST(DeviceMap, ALoneCardGivesNineTenthsOfWhatIsFree) {
  // 0.9 x (24 GiB less the context) is 21.1 GiB, of which 2 are kept for the head.
  const Job job = on_cards(mapped("auto", "None"), 1, kGiB * 24);
  EXPECT_THAT(gibs_of(job), ElementsAre(19, 17));
  EXPECT_THAT(note_in(sized(job).notes, "no-room-for-cache"), HasSubstr("max_memory"));
  // A larger context would move a layer.
  EXPECT_EQ(sized(job).devices.at(0).weights.evidence, Evidence::Estimated);
}

TEST(DeviceMap, TheCacheOfASpilledLayerStaysOnTheFirstCard) {
  const Allocation result = sized(mapped("sequential", "0:14GiB,1:10GiB,cpu:64GiB"));

  EXPECT_EQ(result.spill.value().what, "12 layers on the CPU");
  EXPECT_EQ(result.spill.value().per_token, kGiB * 14);
  EXPECT_EQ(result.devices.at(0).kv.bytes, kLayerCache * (10 + 12));
  EXPECT_EQ(result.devices.at(1).kv.bytes, kLayerCache * 10);
  EXPECT_EQ(result.host.kv.bytes, Bytes{});
  EXPECT_GT(result.devices.at(0).scratch.bytes, kGiB * 2);  // The head, copied there to run.
}

TEST(DeviceMap, WarnsOfWeightsLeftOnDisk) {
  const Allocation result = sized(mapped("auto", "0:24GiB"));
  EXPECT_THAT(note_in(result.notes, "weights-on-disk"), HasSubstr("14"));
}

}  // namespace transformers_device_map_test
}  // namespace kvgauge::transformers
