#include "engines/serving/split.h"

#include "core/engines/serving/layers.h"
#include "support/expect.h"

namespace kvgauge::serving {
namespace serving_split_test {

using ::testing::ElementsAre;

TEST(Split, RanksBeyondTheKvHeadsHoldCopies) {
  const Attention attention{32, 4, 128, 128, Full{}};
  EXPECT_EQ(kv_heads_per_rank(attention, 2), 2);
  EXPECT_EQ(kv_heads_per_rank(attention, 8), 1);
  EXPECT_EQ(obstacle_to(model_with_heads(32, 4), 8), std::nullopt);
}

TEST(Split, AnImpossibleOneNamesTheNearestValidChoices) {
  EXPECT_EQ(refusal_of([] { check_tensor_split(model_with_heads(48, 12), 8, "--tp"); }),
            "12 KV heads do not divide over --tp 8; try 6 or 12, or use all 8 cards as 2 pipeline "
            "stages of 4");
  EXPECT_THAT(refusal_of([] { check_tensor_split(model_with_heads(32, 8), 0, "--tp"); }),
              HasSubstr("from 1 to"));
}

TEST(Split, StagesTakeTheCardsThatHeadsCannot) {
  EXPECT_EQ(split_over(model_with_heads(32, 8), 4), (Split{4, 1}));
  EXPECT_EQ(split_over(model_with_heads(32, 8), 6), (Split{2, 3}));
  EXPECT_EQ(split_over(model_with_heads(71, 1), 2), (Split{1, 2}));
}

TEST(Stages, SpareLayersGoToTheLastStagesOrToThoseBeforeTheLast) {
  EXPECT_THAT(even_stages(10, 4, Remainder::BeforeLast, "--pp"),
              ElementsAre(Stage{0, 2, true, false}, Stage{2, 5, false, false},
                          Stage{5, 8, false, false}, Stage{8, 10, false, true}));
  EXPECT_EQ(even_stages(10, 4, Remainder::Last, "--pp").back(), (Stage{7, 10, false, true}));
  EXPECT_THAT(refusal_of([] { even_stages(10, 11, Remainder::Last, "--pp"); }),
              HasSubstr("the model has 10 layers"));
}

TEST(Stages, AListMustCoverEveryLayer) {
  EXPECT_EQ(listed_stages(10, 2, "7, 3", "LIST").front().end, 7);
  EXPECT_THAT(refusal_of([] { listed_stages(10, 2, "7,2", "LIST"); }),
              HasSubstr("give 2 numbers that add up to 10"));
}

}  // namespace serving_split_test
}  // namespace kvgauge::serving
