#include "core/engines/transformers/jobs.h"

namespace kvgauge::transformers {
namespace transformers_engine_test {

// 2 x 32 layers x 8 heads x 128 x 2 bytes
constexpr Bytes kPosition{131'072};

TEST(Transformers, PadsEverySequenceToTheLongest) {
  const Load load{.groups = {{1, Positions{100}}, {2, Positions{1000}}}};
  const Allocation result = sized(job_of(kLlama8b, load));

  EXPECT_EQ(result.host.kv.bytes, kPosition * 3 * 1000);
  EXPECT_EQ(result.useful_bytes, kPosition * 2100);
  EXPECT_EQ(result.bytes_per_position, kPosition);
  EXPECT_THAT(note_in(result.notes, "padded"), HasSubstr("1,000 positions"));
}

TEST(Transformers, ReservesAStaticCacheWhole) {
  Job job = job_of(kLlama8b, uniform(2, Positions{100}), {{"max_cache_len", "4096"}});
  job.options.kind = "static";
  const Allocation result = sized(job);

  EXPECT_EQ(result.host.kv.bytes, kPosition * 2 * 4096);
  EXPECT_EQ(result.useful_bytes, kPosition * 2 * 100);
}

// GPT-2's config names no dtype, and its checkpoint is in 32 bits.
TEST(Transformers, ACacheInAnAssumedFormatIsAnEstimate) {
  Model model = model_from_json(R"({"model_type": "gpt2"})");
  model.source.kind = Provenance::Kind::Config;
  Job job{.model = std::make_shared<Model>(model), .load = uniform(1, Positions{100})};
  EXPECT_EQ(sized(job).host.kv.evidence, Evidence::Estimated);
  EXPECT_THAT(note_in(sized(job).notes, "dtype-assumed"), HasSubstr("--dtype"));

  job.options.dtype = "f32";
  EXPECT_EQ(sized(job).host.kv.evidence, Evidence::Calculated);
}

TEST(Transformers, RunsOnTheHostWithoutCards) {
  const Allocation result = sized(job_of(kLlama8b, uniform(1, Positions{100})));

  EXPECT_TRUE(result.devices.empty());
  EXPECT_FALSE(result.spill);
  EXPECT_EQ(result.host.runtime.evidence, Evidence::Estimated);
}

TEST(Transformers, LeavesAnUnusedCardEmpty) {
  const Job job = job_of(kLlama8b, uniform(1, Positions{100}), {{"device_map", "cuda:1"}});
  const Allocation result = sized(on_cards(with_weights(job, kGiB, kMiB), 2, kGiB * 24));

  EXPECT_EQ(total(result.devices.at(0)).bytes, Bytes{});
  EXPECT_EQ(result.devices.at(1).kv.bytes, kPosition * 100);
  EXPECT_GT(result.devices.at(1).runtime.low, Bytes{});
}

TEST(Transformers, RefusesALengthPastALearnedTable) {
  constexpr std::string_view kGpt2 = R"({"model_type": "gpt2", "n_positions": 1024})";

  EXPECT_EQ(refusal(job_of(kGpt2, uniform(1, Positions{1024}))), "(not refused)");
  EXPECT_THAT(refusal(job_of(kGpt2, uniform(1, Positions{1025}))), HasSubstr("--context 1024"));
}

TEST(Transformers, GivesOnlyAFloorForBareDimensions) {
  Job job = job_of(kLlama8b, uniform(1, Positions{100}));
  Model model = *job.model;
  model.hidden_size = model.vocabulary = 0;
  job.model = std::make_shared<Model>(model);
  const Allocation result = sized(job);

  EXPECT_FALSE(result.complete);
  EXPECT_EQ(total(result.host).bytes, kPosition * 100);
}

TEST(Transformers, ExpandsFp8WeightsOnACardWithoutFp8) {
  const Job job =
      with_weights(job_of(kSmallLlama, uniform(1, Positions{8})), kMiB, kMiB, false, "fp8");
  Job ampere = on_cards(job, 1, kGiB * 24);
  ampere.hardware.cards[0].compute_capability = 86;
  Job ada = ampere;
  ada.hardware.cards[0].compute_capability = 89;

  EXPECT_EQ(sized(ada).devices.at(0).weights.bytes, kMiB * 6);
  EXPECT_EQ(sized(ampere).devices.at(0).weights.bytes, kMiB * 12);
  EXPECT_THAT(note_in(sized(ampere).notes, "weights-expanded"), HasSubstr("held in bf16"));
}

TEST(Transformers, DoesNotStartWithBitsandbytesWeightsOnTheCpu) {
  const Job job =
      with_weights(job_of(kLlama8b, uniform(1, Positions{8})), kGiB, kGiB, false, "nf4");

  EXPECT_FALSE(sized(on_cards(job, 1, kGiB * 80)).starts);
  EXPECT_FALSE(sized(on_cards(job, 1, kGiB * 24)).starts.value().yes);
}

TEST(OffloadedCache, KeepsTwoLayersOnAnUnnamedDevice) {
  Job job = job_of(kLlama8b, uniform(1, Positions{1024}));
  job.options.kind = "offloaded";
  const Allocation result = sized(job);

  // A layer is 2 x 8 heads x 128 x 2 bytes x 1,024 positions, 4 MiB.
  ASSERT_EQ(result.devices.size(), 1);
  EXPECT_EQ(result.devices[0].kv.bytes, kMiB * 4 * 2);
  EXPECT_EQ(result.host.kv.bytes, kMiB * 4 * 30);
  EXPECT_EQ(result.spill.value().per_token, kMiB * 4 * 32);
  EXPECT_EQ(result.devices[0].kv.evidence, Evidence::FromSource);
}

TEST(TransformersSettings, OtherNamesMeanWhatTheyDoInTheLibrary) {
  const auto total_with = [](const std::string& name, const std::string& value) {
    return total(sized(job_of(kSmallGemma, uniform(1, Positions{1000}), {{name, value}})).host)
        .bytes;
  };
  EXPECT_EQ(total_with("cache_implementation", "hybrid"),
            total_with("cache_implementation", "static"));
  EXPECT_EQ(total_with("cache_implementation", "offloaded_hybrid"),
            total_with("cache_implementation", "offloaded_static"));
  EXPECT_EQ(total_with("experts_implementation", "auto"),
            total_with("experts_implementation", "grouped_mm"));
}

TEST(OffloadedCache, MovesWindowsOnlyWhenItIsDynamic) {
  const Load load = uniform(1, Positions{1000});
  const auto on_device = [&](const std::string& kind) {
    return sized(job_of(kSmallGemma, load, {{"cache_implementation", kind}}))
        .devices.at(0)
        .kv.bytes;
  };
  const Bytes position{384};  // 2 x 2 heads x 48 x 2 bytes

  EXPECT_EQ(on_device("offloaded"), position * (255 + 1000));
  EXPECT_EQ(on_device("offloaded_static"), position * (2 * 256 + 2 * 1000));
}

}  // namespace transformers_engine_test
}  // namespace kvgauge::transformers
