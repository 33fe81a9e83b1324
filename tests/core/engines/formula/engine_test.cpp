#include "engines/formula/engine.h"

#include "support/expect.h"
#include "support/models.h"

namespace kvgauge {
namespace formula_engine_test {

Allocation allocate(const Model& model, const Load& load, const CacheOptions& options = {}) {
  return formula::engine().allocate(
      {.model = std::make_shared<Model>(model), .load = load, .options = options});
}

Model of_layers(Count count, const std::vector<Mixer>& mixers) {
  return {.layers = std::vector(count, Layer{mixers})};
}

/// One position takes 2 x 2 KV heads x 16 x 2 bytes = 128 bytes.
constexpr Attention kSmall{4, 2, 16, 16, Full{}};
const Load kRagged{.groups = {{1, Positions{10}}, {1, Positions{33}}}};

TEST(Formula, CountsKvHeadsNotQueryHeads) {
  const Model model = model_from_json(R"({"model_type": "llama", "num_hidden_layers": 40,
      "num_attention_heads": 40, "num_key_value_heads": 8, "hidden_size": 5120})");
  const Allocation cache = allocate(model, uniform(6, Positions{4096}));

  EXPECT_EQ(cache.host.kv.bytes, Bytes{4'026'531'840});
  EXPECT_EQ(cache.groups.front().working,
            "40 layers x 2 x 8 KV heads x 128 x 2 bytes x 4,096 positions x 6 sequences");
}

TEST(Formula, AllocatesMoreThanIsUsefulByTheKindOfCache) {
  const Model model = of_layers(1, {kSmall});
  Load reserving = kRagged;
  reserving.reserved = Positions{100};

  EXPECT_EQ(allocate(model, kRagged).host.kv.bytes, Bytes{128} * (10 + 33));
  EXPECT_EQ(allocate(model, kRagged, {.block_size = Positions{16}}).host.kv.bytes,
            Bytes{128} * (16 + 48));
  EXPECT_EQ(allocate(model, kRagged, {.kind = "padded"}).host.kv.bytes, Bytes{128} * (33 + 33));
  const Allocation fixed = allocate(model, reserving, {.kind = "static"});
  EXPECT_EQ(fixed.host.kv.bytes, Bytes{128} * 200);
  EXPECT_EQ(fixed.useful_bytes, Bytes{128} * (10 + 33));
}

TEST(Formula, StopsAWindowAtItsSize) {
  const Attention sliding{4, 2, 16, 16, SlidingWindow{Positions{20}}};
  const Allocation cache = allocate(of_layers(1, {sliding}), kRagged);
  EXPECT_EQ(cache.host.kv.bytes, Bytes{128} * (10 + 20));
  EXPECT_EQ(cache.bytes_per_position, Bytes{128});
}

TEST(Formula, KeepsOneLatentAndOneIndexerKeyAPosition) {
  const Model model =
      of_layers(1, {Latent{128, 512, 64, 128, 128, Full{}}, Indexer{64, 128, 2048}});
  EXPECT_EQ(allocate(model, uniform(1, Positions{1})).host.kv.bytes, Bytes{2} * (512 + 64 + 128));
}

TEST(Formula, KeepsACompressedLayersWindowAndOneEntryForEachRatio) {
  const Model model = of_layers(1, {Compressed{64, 512, Positions{128}, 4, 128}});
  // 128 positions of the window, and 1001 / 4 = 250 entries with their indexer keys.
  EXPECT_EQ(allocate(model, uniform(1, Positions{1001})).host.kv.bytes,
            Bytes{2} * (128 * 512 + 250 * (512 + 128)));
}

TEST(Formula, SizesCrossAttentionByTheSourceAndSharedLayersAtNothing) {
  Load load = uniform(2, Positions{10});
  load.encoder_positions = Positions{100};
  EXPECT_EQ(allocate(of_layers(1, {Borrowed{kSmall}, Cross{kSmall}}), load).host.kv.bytes,
            Bytes{128} * 200);
}

TEST(Formula, GivesEachSequenceOneStateWhateverItsLength) {
  const Recurrent mamba{Recurrent::Kind::Mamba2, 100, 4, 2, 8, 16, 1};
  const Allocation cache = allocate(of_layers(3, {mamba}), kRagged, {.block_size = Positions{16}});
  // 100 channels x 3 inputs x 2 bytes, and 2 x 8 x 16 x 4 bytes.
  EXPECT_EQ(cache.host.state.bytes, Bytes{600 + 1024} * 3 * 2);
  EXPECT_EQ(cache.host.kv.bytes, Bytes{0});
}

TEST(Formula, CountsTheScalesOfABlockFormat) {
  // Each of K and V is one block of 32 values in 34 bytes.
  EXPECT_EQ(allocate(of_layers(1, {kSmall}), uniform(1, Positions{1}), {.kv_dtype = "q8_0"})
                .host.kv.bytes,
            Bytes{68});
}

TEST(Formula, RefusesWhatBelongsToAnEngine) {
  const Model model = of_layers(1, {kSmall});
  EXPECT_THAT(refusal_of([&] { allocate(model, kRagged, {.kind = "offloaded"}); }),
              HasSubstr("--engine transformers"));
  EXPECT_THAT(refusal_of([&] { allocate(model, kRagged, {.kv_dtype = "q8"}); }),
              HasSubstr("did you mean"));
}

}  // namespace formula_engine_test
}  // namespace kvgauge
