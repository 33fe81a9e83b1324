#include "engines/transformers/cache_tensors.h"

#include "support/expect.h"
#include "support/models.h"

// The shapes in these tests were read from the library's tensors, with tools/transformers_sweep.
namespace kvgauge::transformers {
namespace transformers_cache_tensors_test {

constexpr Version k517{5, 17};

CacheContents contents_of(std::string_view config, const CacheRequest& request) {
  return cache_contents(model_from_json(config), request);
}

Bytes kv_of(std::string_view config, const CacheRequest& request) {
  return kv_bytes_of(contents_of(config, request));
}

TEST(CacheTensors, KeepsOnePositionFewerInADynamicWindowThanInAStaticOne) {
  constexpr std::string_view kMistral = R"({"model_type": "mistral", "num_hidden_layers": 1})";

  // 2 x 8 KV heads x 128 x 2 bytes = 4,096 bytes a position, in a window of 4,096.
  EXPECT_EQ(kv_of(kMistral, {.positions = {9000}}), Bytes{4096} * 4095);
  EXPECT_EQ(kv_of(kMistral, {.positions = {10}, .reserved = Positions{9000}}), Bytes{4096} * 4096);
  EXPECT_EQ(kv_of(kMistral, {.release = {4, 55}, .positions = {9000}}), Bytes{4096} * 9000);
}

TEST(CacheTensors, CountsOnlyHeldTokensAsUsefulAndShowsItsWorking) {
  const CacheContents contents =
      contents_of(R"({"model_type": "llama", "num_hidden_layers": 3})",
                  {.batch = 2, .positions = {10}, .reserved = Positions{100}});

  EXPECT_EQ(contents.entries.at(0).useful * 10, contents.entries.at(0).bytes);
  EXPECT_EQ(groups_of(contents.entries).at(0).working,
            "3 layers x (2 x 2 x 32 x 100 x 128 x 2 bytes)");
}

TEST(CacheTensors, CachesALatentOrItsHeadsByRelease) {
  constexpr std::string_view kDense = R"({"model_type": "deepseek_v3", "num_hidden_layers": 1})";
  constexpr std::string_view kSparse = R"({"model_type": "deepseek_v32", "num_hidden_layers": 1})";
  constexpr Bytes kLatent = Bytes{512 + 64} * 2;
  constexpr Bytes kHeads = Bytes{192 + 128} * 128 * 2;
  constexpr Bytes kIndex = Bytes{128} * 2;

  EXPECT_EQ(kv_of(kDense, {.release = {4, 57}, .positions = {1}}), kHeads);
  EXPECT_EQ(kv_of(kDense, {.release = k517, .positions = {1}}), kLatent);
  EXPECT_EQ(kv_of(kSparse, {.release = k517, .positions = {1}}), kHeads + kIndex);
  EXPECT_EQ(kv_of(kSparse, {.positions = {1}}), kLatent + kIndex);
}

TEST(CacheTensors, ExpandedFalcon40BsHeadsInOlderReleases) {
  constexpr std::string_view kFalcon =
      R"({"model_type": "falcon", "num_hidden_layers": 1, "hidden_size": 8192,
      "num_attention_heads": 128, "num_kv_heads": 8, "new_decoder_architecture": true})";

  EXPECT_EQ(kv_of(kFalcon, {.release = k517, .positions = {1}}), Bytes{2} * 128 * 64 * 2);
  EXPECT_EQ(kv_of(kFalcon, {.positions = {1}}), Bytes{2} * 8 * 64 * 2);
}

TEST(CacheTensors, KeepsTheWholeKernelAndAStateInF32) {
  const CacheContents contents =
      contents_of(R"({"model_type": "qwen3_next", "num_hidden_layers": 1})", {.positions = {500}});

  // bf16 [8192, 4] and f32 [32, 128, 128].
  EXPECT_EQ(state_bytes_of(contents), Bytes{8192} * 4 * 2 + Bytes{32} * 128 * 128 * 4);
  EXPECT_EQ(kv_bytes_of(contents), Bytes{});
}

TEST(CacheTensors, PoolsDeepSeekV4sPositions) {
  constexpr std::string_view kV4 =
      R"({"model_type": "deepseek_v4", "num_hidden_layers": 1, "compress_ratios": [4]})";
  const CacheContents contents = contents_of(kV4, {.positions = {5}});

  // Keys and values [5, 512], and two entries of 512 with their indexer keys of 128.
  EXPECT_EQ(kv_bytes_of(contents), Bytes{2 * 5 * 512 + 2 * (512 + 128)} * 2);
  EXPECT_EQ(state_bytes_of(contents), Bytes{2048 + 512} * 8 * 2);
  EXPECT_THAT(refusal_of([&] { contents_of(kV4, {.release = k517, .reserved = Positions{8}}); }),
              HasSubstr("has no static cache"));
}

TEST(CacheTensors, AddsTheEncodersPositionsToEachDecoderLayer) {
  // 2 x 6 layers x 8 heads x 64 x 2 bytes, for 10 + 30 positions.
  EXPECT_EQ(kv_of(R"({"model_type": "t5"})", {.positions = {10}, .encoder_positions = {30}}),
            Bytes{12288} * 40);
}

TEST(CacheTensors, ClaimsNoMoreThanWasMeasured) {
  constexpr std::string_view kLlama = R"({"model_type": "llama"})";

  EXPECT_EQ(contents_of(kLlama, {}).evidence, Evidence::Calculated);
  EXPECT_EQ(contents_of(kLlama, {.release = {5, 21}}).evidence, Evidence::FromSource);
  EXPECT_EQ(contents_of(R"({"model_type": "mamba"})", {.release = {4, 57}}).evidence,
            Evidence::Estimated);
  EXPECT_EQ(contents_of(R"({"model_type": "kimi_k2"})", {}).evidence, Evidence::Estimated);
  EXPECT_FALSE(contents_of(kLlama, {.release = {6, 0}}).notes.empty());
}

}  // namespace transformers_cache_tensors_test
}  // namespace kvgauge::transformers
