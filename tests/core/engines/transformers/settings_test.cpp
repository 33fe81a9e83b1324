#include "engines/transformers/settings.h"

#include "core/engines/transformers/jobs.h"

namespace kvgauge::transformers {
namespace transformers_settings_test {

Job asking(const std::map<std::string, std::string>& settings, const std::string& kv_dtype = "") {
  Job job = job_of(kLlama8b, uniform(1, Positions{128}), settings);
  job.options.kv_dtype = kv_dtype;
  return job;
}

TEST(Settings, LoadsTheCheckpointsFormatFromRelease5) {
  Job job = asking({});
  EXPECT_EQ(settings_of(job).dtype, kBf16);
  job.release = "4.57";
  EXPECT_EQ(settings_of(job).dtype, kF32);
  job.options.dtype = "auto";
  EXPECT_EQ(settings_of(job).dtype, kBf16);
}

TEST(Settings, TakesTheFormatFromTheWeightsWhereTheConfigNamesNone) {
  const Job job = job_of(R"({"model_type": "llama"})", uniform(1, Positions{128}));
  EXPECT_EQ(settings_of(job).dtype, kF32);
  EXPECT_EQ(settings_of(with_weights(job, kMiB, kMiB)).dtype, kBf16);
}

TEST(Settings, FallsBackOnEagerWhereAReleaseHasNoSdpa) {
  Job job = job_of(R"({"model_type": "gemma2"})", uniform(1, Positions{128}));
  EXPECT_EQ(settings_of(job).attention, Settings::Attention::Eager);
  job.options.settings["attn_implementation"] = "sdpa";
  EXPECT_THAT(refusal(job), HasSubstr("no sdpa for gemma2"));
  job.release = "5.17";
  EXPECT_EQ(settings_of(job).attention, Settings::Attention::Sdpa);
}

TEST(Settings, ChoosesTheBackendThatHasTheBits) {
  EXPECT_EQ(sized(asking({}, "int4")).cache_format, "int4 (quanto)");
  EXPECT_EQ(sized(asking({}, "qint2")).cache_format, "int2 (quanto)");
  EXPECT_EQ(sized(asking({}, "int8")).cache_format, "int8 (hqq)");
  EXPECT_EQ(sized(asking({{"backend", "HQQ"}}, "int4")).cache_format, "int4 (hqq)");
  EXPECT_EQ(sized(asking({}, "fp8")).cache_format, "fp8");
}

TEST(Settings, ReadsMaxMemoryAsPythonWritesIt) {
  const Settings settings = settings_of(asking({{"max_memory", R"({1: "20GiB", "cpu": "64GB"})"}}));

  EXPECT_EQ(settings.device_map.card_limits.at(1), kGiB * 20);
  EXPECT_EQ(settings.device_map.host_limit, Bytes{64'000'000'000});
  EXPECT_EQ(settings.devices, 2);
}

TEST(Settings, NamesTheWayOutOfEachMistake) {
  const std::pair<Job, std::string_view> mistakes[] = {
      {asking({{"devicemap", "auto"}}), "did you mean device_map"},
      {asking({{"device_map", "gpu"}}), "balanced_low_0"},
      {on_cards(asking({{"device_map", "cuda:2"}}), 2, kGiB), "no card 2"},
      {asking({{"max_memory", "20GiB"}}), "0:20GiB,cpu:64GiB"},
      {asking({{"prefill_chunk_size", "0"}}), "at least 1"},
      {asking({{"output_scores", "maybe"}}), "true, false"},
      {asking({{"nbits", "4"}}), "add --cache quantized"},
      {asking({{"max_cache_len", "4096"}}), "add --cache static"},
      {asking({{"backend", "quanto"}}, "int8"), "use hqq"},
      {asking({{"nbits", "2"}}, "int4"), "contradicts"},
      {asking({{"q_group_size", "32"}}, "fp8"), "no groups"},
      {asking({{"cache_implementation", "static"}}, "int4"), "use --cache quantized"},
      {asking({{"cache_implementation", "offloaded"}, {"device_map", "cpu"}}), "drop one"},
      {asking({}, "q8_0"), "choose from int4"},
      {asking({}, "f32"), "use --dtype f32"},
  };
  for (const auto& [job, way_out] : mistakes) EXPECT_THAT(refusal(job), HasSubstr(way_out));
}

}  // namespace transformers_settings_test
}  // namespace kvgauge::transformers
