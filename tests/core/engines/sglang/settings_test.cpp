#include "engines/sglang/settings.h"

#include "core/engines/sglang/jobs.h"

namespace kvgauge::sglang {
namespace sglang_settings_test {

std::string refusal_for(const Job& job) {
  return refusal_of([&] { settings_of(job); });
}

TEST(SglangSettings, TheDefaultFractionFollowsTheCard) {
  // As SGLang 1.0.1 resolves them.
  EXPECT_DOUBLE_EQ(settings_of(job_for("qwen3-8b", "h100")).fraction.value, 0.830);
  EXPECT_DOUBLE_EQ(settings_of(job_for("qwen3-8b", "rtx4090")).fraction.value, 0.697);
  EXPECT_DOUBLE_EQ(settings_of(job_for("qwen3-8b", "b200")).fraction.value, 0.854);
}

TEST(SglangSettings, AVisionTowerLowersOnlyTheDefaultFraction) {
  EXPECT_NEAR(settings_of(job_for("qwen3-vl-8b", "h100")).fraction.value, 0.768, 0.005);
  EXPECT_EQ(settings_of(job_for("qwen3-vl-8b", "h100", "--language-model-only")).fraction.value,
            0.830);
  EXPECT_EQ(settings_of(job_for("qwen3-vl-8b", "h100", "--mem-frac=0.9")).fraction.value, 0.9);
}

TEST(SglangSettings, ARemovedFlagWorksUpToTheLastReleaseThatTookIt) {
  const std::string flags = "--tp 8 --dp 8 --enable-dp-attention";
  const Settings settings = settings_of(job_for("deepseek-v3", "", flags, "0.5.23"));

  EXPECT_EQ(to_string(settings.rules.release), "0.5.23");
  EXPECT_EQ(settings.ranks.attention(), 1);
  EXPECT_EQ(settings.ranks.devices.size(), 8U);
  EXPECT_THAT(refusal_for(job_for("deepseek-v3", "", flags, "1.0.1")), HasSubstr("rejects it"));
}

TEST(SglangSettings, TakesTheReleaseAndVariablesOfAContainer) {
  Job job = job_for("qwen3-8b", "");
  job.command = command_from(shell_words(
      "docker run -e SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN=1 lmsysorg/sglang:v0.5.17-cu130 "
      "python3 -m sglang.launch_server --model qwen3-8b --context-length 128Ki"));
  job.release = release_of(*job.command);
  const Settings settings = settings_of(job);

  EXPECT_EQ(to_string(settings.rules.release), "0.5.17");
  EXPECT_EQ(settings.evidence, Evidence::FromSource);
  EXPECT_EQ(settings.batching.context, Positions{131'072});
}

TEST(SglangSettings, TypedFlagsBeatAConfigFiles) {
  Job job = job_for("qwen3-8b", "", "--config a.yaml --page-size 32");
  EXPECT_EQ(engine().inputs(*job.command, {}).front().argument, "a.yaml");
  job.companions.texts["a.yaml"] = "tensor-parallel-size: 2\npage-size: 16\n";
  const Settings settings = settings_of(job);

  EXPECT_EQ(settings.ranks.tensor, 2);
  EXPECT_EQ(settings.paging.page, 32);
}

TEST(SglangSettings, OnlyAFlagThatCanChangeMemoryWeakensTheEvidence) {
  EXPECT_EQ(settings_of(job_for("qwen3-8b", "", "--port 30000 --enable-metrics")).evidence,
            Evidence::Calculated);
  const Settings lora = settings_of(job_for("qwen3-8b", "", "--enable-eplb"));
  EXPECT_EQ(lora.evidence, Evidence::Estimated);
  EXPECT_THAT(note_in(lora.notes, "unmodelled-flag"), HasSubstr("--enable-eplb"));
}

TEST(SglangSettings, RefusesWhatSglangWouldWithTheWayOut) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"--tp 3", "try 2 or 4"},
      {"--tp 4 --attn-dp-size 3", "do not divide --tp-size 4"},
      {"--kv-cache-dtype fp8", "fp8_e4m3"},
      {"--context-length 100000", "SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN=1"},
      {"--context-length 32K", "32Ki"},
      {"--mem-fraction-static 85", "at most 1"},
      {"--page-size 48", "--chunked-prefill-size 8208"},
      {"--max-running-requests 0", "from 1"},
      {"--speculative-algorithm EAGLE", "--speculative-draft-model-path"},
  };
  for (const auto& [flags, way_out] : cases) {
    EXPECT_THAT(refusal_for(job_for("qwen3-8b", "", flags)), HasSubstr(way_out)) << flags;
  }
  EXPECT_THAT(refusal_for(job_for("qwen3-8b", "h100", "--tp 2")), HasSubstr("--gpu h100:2"));
  EXPECT_THAT(refusal_for(job_for("lfm2-8b-a1b", "", "--page-size 16")), HasSubstr("page of 1"));
  EXPECT_THAT(refusal_for(job_for("deepseek-v4-flash", "", "", "0.5.23")),
              HasSubstr("compressed attention"));
}

TEST(SglangSettings, ADraftOfUnknownShapeForgoesTheB200sPagedKernels) {
  // From SGLang 1.0.1's choice of a default back end.
  const auto page = [](const std::string& flags) {
    return settings_of(job_for("glm-4.5-air", "b200:2", "--tp-size 2 " + flags)).paging.page;
  };
  EXPECT_EQ(page(""), 64);
  EXPECT_EQ(page("--speculative-algorithm NEXTN"), 1);
  EXPECT_EQ(page("--speculative-algorithm NEXTN --speculative-eagle-topk 1"), 64);
}

TEST(SglangSettings, ADeltaRuleKeepsOnlyTheInputsOfDraftTokens) {
  const Allocation allocation =
      engine().allocate(job_for("qwen3.6-27b", "h200", "--speculative-algorithm NEXTN"));
  const auto group = std::ranges::find(allocation.groups, "draft state", &CacheGroup::kind);
  ASSERT_NE(group, allocation.groups.end());
  // 10,240 channels x 6 inputs x 2 bytes, and 48 heads x 257 values x 4 tokens x 4 bytes
  EXPECT_THAT(group->working, HasSubstr("320,256 bytes"));
}

TEST(SglangSettings, GptOssOnASmallBlackwellCardLosesRoomToItsExpertKernel) {
  // https://github.com/cevheri/msi-rtx5080-local-llm, with SGLang 0.5.23
  const auto starts = [](const std::string& flags) {
    const std::string common =
        "--max-running-requests 1 --kv-cache-dtype fp8_e4m3 --swa-full-tokens-ratio 0.1 "
        "--chunked-prefill-size 1024 --disable-prefill-cuda-graph --context-length 65536 ";
    return engine()
        .allocate(job_for("gpt-oss-20b", "rtx5080-laptop", common + flags, "0.5.23"))
        .starts->yes;
  };
  EXPECT_FALSE(starts("--mem-fraction-static 0.95"));
  EXPECT_TRUE(starts("--mem-fraction-static 0.97"));
  EXPECT_TRUE(starts("--mem-fraction-static 0.95 --moe-runner-backend marlin"));
}

}  // namespace sglang_settings_test
}  // namespace kvgauge::sglang
