#include "core/engines/vllm/serve.h"
#include "engines/vllm/arguments.h"

namespace kvgauge::vllm {
namespace vllm_commands_test {

Command typed(std::string_view line) { return command_from(shell_words(line)); }

TEST(VllmCommand, IsRecognisedBehindLaunchers) {
  for (const auto* line : {"vllm serve org/m", "uv run /opt/bin/vllm serve --port 1 org/m",
                           "python3 -u -m vllm.entrypoints.openai.api_server --model=org/m",
                           "docker run --gpus all vllm/vllm-openai:latest --model org/m"}) {
    ASSERT_TRUE(engine().recognises(typed(line))) << line;
    EXPECT_EQ(engine().inputs(typed(line), {}).at(0).argument, "org/m") << line;
  }
  EXPECT_FALSE(engine().recognises(typed("vllm bench serve")));
}

TEST(VllmCommand, NamesItsRevisionOverridesAndDraft) {
  const std::vector<Input> named = engine().inputs(
      typed(R"(vllm serve org/m --revision v2 --hf-overrides.rope.factor 4 -sc '{"model": "d"}')"),
      {});
  ASSERT_EQ(named.size(), 2);
  EXPECT_EQ(named[0].argument, "org/m@v2");
  EXPECT_EQ(named[0].overrides, R"({"rope":{"factor":4}})");
  EXPECT_EQ(named[1].kind, Input::Kind::Draft);
}

TEST(VllmCommand, ASmallKIsAThousand) {
  EXPECT_EQ(human_number("32k"), 32000);
  EXPECT_EQ(human_number("32K"), 32768);
  EXPECT_EQ(human_number("1.5m"), 1'500'000);
  EXPECT_EQ(human_number("1.5K"), std::nullopt);
  EXPECT_THAT(note_in(serve(kLlama, "--max_model_len=32k").notes, "decimal-length"),
              HasSubstr("32,000"));
}

TEST(VllmCommand, TheCommandLineOverridesAConfigFile) {
  Job job = job_for(kLlama, "vllm serve --config serve.yaml -tp 2");
  EXPECT_EQ(engine().inputs(*job.command, {}).at(0).kind, Input::Kind::Text);
  job.companions.texts["serve.yaml"] =
      "model: org/m\nmax-model-len: 4K\ntensor-parallel-size: 4\nenable-prefix-caching: false";
  EXPECT_EQ(engine().inputs(*job.command, job.companions).at(1).argument, "org/m");
  const Allocation allocation = engine().allocate(job);
  EXPECT_EQ(allocation.capacity->length, Positions{4096});
  EXPECT_EQ(allocation.devices.size(), 2);
}

TEST(VllmCommand, OnlyFlagsThatCanChangeMemoryWeakenTheEvidence) {
  const auto evidence = [](std::string_view flags, std::string_view release = "") {
    return serve(kLlama, flags, "", release).devices[0].kv.evidence;
  };
  EXPECT_EQ(
      evidence("--host 0.0.0.0 --trust-remote-code --served-model-name a b -O3 --no-enable-lora"),
      Evidence::Calculated);
  EXPECT_EQ(evidence("--enable-dbo"), Evidence::Estimated);
  EXPECT_EQ(evidence("VLLM_MLA_DISABLE=1 vllm serve m"), Evidence::Estimated);
  EXPECT_EQ(evidence("", "0.11"), Evidence::FromSource);
  EXPECT_THAT(note_in(serve(kLlama, "", "", "0.99").notes, "newer-release"), HasSubstr("0.36.0"));
}

TEST(VllmCommand, KnowsTheFlagsThatCameWith036) {
  const Allocation known = serve(kLlama, R"(--release-weight-page-cache --enable-prompt-token-ids
      --all2all-timeout-seconds 9 --endpoint-plugin-stop-timeout 9 --enable-prefill-hold
      --prefill-hold-max-wait 2 --prefill-hold-ttft-weight 2
      --mm-encoder-fp8-scale-save-every-wrap)",
                                 "", "0.36");
  EXPECT_EQ(note_in(known.notes, "unknown-flag"), "");
  EXPECT_THAT(serve(kLlama, "--model-share-config.group a", "", "0.36").uncounted,
              ::testing::ElementsAre("--model-share-config"));
  EXPECT_THAT(refusal_to_serve(kGemma, "--kv-cache-dtype nvfp4_swa_fp8", "", "0.36"),
              HasSubstr("kvgauge cannot size"));
  EXPECT_THAT(refusal_to_serve(kQwenNext, "--mamba-ssm-cache-dtype int8", "", "0.36"),
              HasSubstr("kvgauge cannot size"));
}

Allocation holding(Count sequences, const std::string& flags) {
  Job job = job_for(kLlama, "--num-gpu-blocks-override 101 --max-model-len 640 " + flags);
  job.load = uniform(sequences, Positions{640});
  return engine().allocate(job);
}

TEST(VllmCommand, TheWatermarkKeepsBlocksFromALoadButNotFromOneSequence) {
  // 100 blocks beside the null one, 10 for each sequence; a fifth of 101 leaves 80.
  EXPECT_TRUE(holding(10, "").holds_load->yes);
  const Allocation held = holding(8, "--watermark 0.2");
  EXPECT_TRUE(held.holds_load->yes);
  EXPECT_EQ(held.capacity->count, 8);
  EXPECT_EQ(held.devices[0].kv.evidence, Evidence::Calculated);
  EXPECT_THAT(holding(9, "--watermark 0.2").holds_load->reason,
              HasSubstr("--watermark 0.2 admits requests into 80"));
  EXPECT_TRUE(holding(1, "--watermark 0.99").holds_load->yes);
}

TEST(VllmCommand, ActiveSequencesLimitTheLoad) {
  EXPECT_TRUE(holding(4, "--max-num-active-seqs 4").holds_load->yes);
  EXPECT_THAT(holding(5, "--max-num-active-seqs 4").holds_load->reason,
              HasSubstr("--max-num-active-seqs 4 runs fewer"));
  EXPECT_THAT(refusal_to_serve(kLlama, "--max-num-active-seqs 9 --max-num-seqs 8"),
              HasSubstr("raise that too"));

  Job job = job_for(kLlama, "--max-num-active-seqs 64 --num-gpu-blocks-override 101");
  job.load = uniform(8, Positions{640});
  job.command = engine().command_for(job, {.capacity = true});
  EXPECT_TRUE(engine().allocate(job).holds_load->yes);
}

TEST(VllmCommand, RefusesWhatVllmRefuses) {
  EXPECT_THAT(refusal_to_serve(kLlama, "--max-model-len 200k"), HasSubstr("131,072 positions"));
  EXPECT_EQ(serve(kLlama, "VLLM_ALLOW_LONG_MAX_MODEL_LEN=1 vllm serve m --max-model-len 200k")
                .capacity->length,
            Positions{200'000});
  EXPECT_THAT(refusal_to_serve(kLlama, "--gpu-memory-utilization 90"), HasSubstr("at most 1"));
  EXPECT_THAT(refusal_to_serve(kLlama, "--block-size 20"), HasSubstr("try 32"));
  EXPECT_THAT(refusal_to_serve(kLlama, "--max-num-seqs 4096"),
              HasSubstr("--max-num-batched-tokens 4096"));
  EXPECT_THAT(refusal_to_serve(kLlama, "-q awq"), HasSubstr("this one is bf16"));
  EXPECT_THAT(refusal_to_serve(kLlama, "-ep"), HasSubstr("has no experts"));
  EXPECT_THAT(refusal_to_serve(kGemma, "--dtype half"), HasSubstr("use bfloat16"));
}

TEST(VllmCommand, YarnAloneExtendedTheLengthUntil030) {
  const std::string flags = R"(--max-model-len 200k
      --hf-overrides '{"rope_parameters": {"rope_type": "yarn", "factor": 4}}')";
  EXPECT_EQ(serve(kLlama, flags, "", "0.29").capacity->length, Positions{200'000});
  EXPECT_THAT(refusal_to_serve(kLlama, flags), HasSubstr("raise max_position_embeddings"));
}

TEST(VllmCommand, IsChosenToHoldTheLoadOnAllTheCards) {
  Job job = job_for(kLlama, "", "l4:6");
  auto on_disk = std::make_shared<Model>(*job.model);
  on_disk->source = {.kind = Provenance::Kind::Safetensors, .place = "m/model.safetensors"};
  job.model = on_disk;
  job.command = std::nullopt;
  job.load = uniform(8, Positions{4096});
  job.options.kv_dtype = "f8";
  job.command = engine().command_for(job, {.capacity = true, .split = true});
  EXPECT_EQ(shell_text(*job.command),
            "vllm serve m --kv-cache-dtype fp8 --tensor-parallel-size 2 --pipeline-parallel-size 3 "
            "--max-model-len 4096 --max-num-seqs 8");
  EXPECT_TRUE(engine().allocate(job).holds_load->yes);
  EXPECT_EQ(engine().command_for(job, {}), job.command);
}

TEST(VllmCommand, AllowsALoadPastTheTrainedLength) {
  Job job = job_for(kLlama, "--port 80");
  job.load = uniform(3000, Positions{200'000});
  job.command = engine().command_for(job, {.capacity = true});
  EXPECT_EQ(engine().allocate(job).capacity->length, Positions{200'000});
}

TEST(VllmLevers, EachMakesRoomForALongerSequence) {
  const Job job = job_for(kLlama, "--gpu-memory-utilization 0.9", "rtx4090");
  const Positions before = engine().allocate(job).pool->longest_sequence;
  std::vector<std::string> mildest;
  for (const Lever& lever : engine().levers(job)) {
    mildest.push_back(lever.front().summary);
    EXPECT_GE(engine().allocate(lever.front().job).pool->longest_sequence, before)
        << mildest.back();
  }
  EXPECT_THAT(mildest, ::testing::ElementsAre("--max-num-seqs 64", "--gpu-memory-utilization 1",
                                              "--max-num-batched-tokens 1024", "--enforce-eager",
                                              "--kv-cache-dtype fp8", "--quantization fp8",
                                              "--cpu-offload-gb 1"));
}

}  // namespace vllm_commands_test
}  // namespace kvgauge::vllm
