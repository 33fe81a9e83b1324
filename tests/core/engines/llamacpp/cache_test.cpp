#include "core/engines/llamacpp/served.h"

// Unless a test says otherwise, its bytes are those of the buffers that llama-server b9222
// allocated for a weightless GGUF of the same shape.

namespace kvgauge::llamacpp {
namespace llamacpp_cache_test {

TEST(LlamaCppCache, HasFourSlotsSharingTheTrainedLengthByDefault) {
  const Allocation allocation = served(kLlama8b, "");
  EXPECT_EQ(allocation.host.kv.bytes, 16 * kGiB);
  EXPECT_EQ(allocation.host.kv.evidence, Evidence::Calculated);
  EXPECT_EQ(allocation.capacity->count, 1);
  EXPECT_EQ(allocation.capacity->length, Positions{131072});
  EXPECT_EQ(allocation.host.outputs.bytes, Bytes{4} * 128256 * 4);
  EXPECT_THAT(note_in(allocation.notes, "unified-cache"), HasSubstr("every running request"));
}

TEST(LlamaCppCache, ExplicitSlotsSplitTheContextAndRoundEachPartUp) {
  const Allocation allocation = served(kLlama8b, "-c 20000 -np 3");
  EXPECT_EQ(allocation.pool->blocks, 20736);
  EXPECT_EQ(allocation.pool->longest_sequence, Positions{6912});
  EXPECT_EQ(note_in(allocation.notes, "context-split"),
            "-np 3 splits -c: each sequence gets 6,912, not 20,000");
  EXPECT_EQ(allocation.groups.at(0).working,
            "32 layers x (2,048 bytes of keys + 2,048 of values) x 6,912 positions x 3 slots");
}

TEST(LlamaCppCache, TheServersOwnChoiceOfSlotsOverridesNoKvu) {
  EXPECT_EQ(served(kLlama8b, "-c 4096 -no-kvu").pool->longest_sequence, Positions{4096});
}

TEST(LlamaCppCache, AUnifiedCacheHasAWindowForEachSlotAndOneMicroBatch) {
  const Allocation allocation = served(kGemma12b, "-c 16384 -np 4 -kvu");
  // 8 layers of 16,384 cells and 40 of 4 x 1,024 + 512, at 8 KiB a cell.
  EXPECT_EQ(kv_of(allocation), 2'583'691'264);
  EXPECT_EQ(allocation.groups.at(0).bytes + allocation.groups.at(1).bytes, Bytes{2'583'691'264});
  EXPECT_EQ(allocation.bytes_per_position, Bytes{8192} * 48);
  EXPECT_EQ(served(kGemma12b, "-c 16384 --swa-full").host.kv.bytes, 6 * kGiB);
}

TEST(LlamaCppCache, IgnoresTheWindowOfMistral) {
  const Allocation allocation = served(R"({"model_type": "mistral"})", "-c 32768");
  EXPECT_EQ(allocation.host.kv.bytes, 4 * kGiB);  // 32 layers x 4 KiB x 32,768
  EXPECT_NE(note_in(allocation.notes, "window-ignored"), "");
}

TEST(LlamaCppCache, QuantisedTypesCountTheirScales) {
  // 32 layers x 32 blocks x (34 + 18) bytes x 8,192 cells
  const Allocation allocation = served(kLlama8b, "-c 8192 -ctk q8_0 -ctv q4_0");
  EXPECT_EQ(kv_of(allocation), 436'207'616);
  EXPECT_EQ(allocation.cache_format, "q8_0 keys, q4_0 values");
}

TEST(LlamaCppCache, LatentAttentionKeepsOneRowAndOnceKeptValuesToo) {
  EXPECT_EQ(kv_of(served(kDeepSeekV3, "-c 8192")), Count{61} * 576 * 2 * 8192);
  EXPECT_EQ(kv_of(served_by("b7700", kDeepSeekV3, "-c 8192")), Count{61} * (576 + 512) * 2 * 8192);
}

TEST(LlamaCppCache, AnOldLatentFileStoresEveryHead) {
  const auto model = model_of(kDeepSeekV3);
  model->source.options["expanded_latent"] = "1";
  EXPECT_EQ(kv_of(engine().allocate(job_of(model, "-c 256"))),
            Count{61} * 128 * (192 + 128) * 2 * 256);
}

TEST(LlamaCppCache, StateIsThirtyTwoBitsForEachSlotWhateverTheCacheType) {
  const Allocation allocation = served(kQwen35, "-c 40000 -np 4 -kvu -ctk q4_0 -ctv q4_0");
  EXPECT_EQ(allocation.host.kv.bytes, Bytes{370'409'472});
  EXPECT_EQ(allocation.host.state.bytes, Bytes{210'763'776});
}

TEST(LlamaCppCache, DraftLayersGetACacheAndAStateForEachDraftedToken) {
  const Allocation plain = served(kQwen35, "-c 4096 -np 1");
  const Allocation drafting =
      served(kQwen35, "-c 4096 -np 1 --spec-type draft-mtp --spec-draft-n-max 3");
  EXPECT_EQ(drafting.host.kv.bytes - plain.host.kv.bytes, Bytes{4096} * 4096);
  EXPECT_EQ(drafting.host.state.bytes, plain.host.state.bytes * 4);
  EXPECT_THAT(refusal(kLlama8b, "--spec-type draft-mtp"), HasSubstr("has none"));
}

TEST(LlamaCppCache, ADraftModelHasItsOwnWeightsAndCacheType) {
  Job job = job_of(model_of(kLlama8b), "-c 8192 -ctk q8_0 -ctv q8_0 -md small.gguf");
  job.companions.drafts["small.gguf"] = job.model;
  const Allocation alone = served(kLlama8b, "-c 8192 -ctk q8_0 -ctv q8_0");
  const Allocation both = engine().allocate(job);
  EXPECT_EQ(both.host.kv.bytes, alone.host.kv.bytes + kGiB);
  EXPECT_EQ(both.host.weights.bytes, alone.host.weights.bytes * 2);
  EXPECT_EQ(both.parameters, alone.parameters);
}

TEST(LlamaCppCache, DraftLayersInAFileOfTheirOwnAreSizedFromTheirTensors) {
  const auto with = [](const std::string& type, const std::string& tensor) {
    Job job = job_of(model_of(kQwen35), "-c 4096 -np 1 -md head.gguf --spec-type " + type);
    job.release = "";
    job.companions.weights["head.gguf"] = std::make_shared<const Weights>(Weights{
        .tensors = {
            {.name = "blk.32." + tensor + ".weight", .shape = {4096, 512}, .bytes = kGiB}}});
    return engine().allocate(job);
  };
  const Allocation plain = served_by("", kQwen35, "-c 4096 -np 1");
  const Allocation drafting = with("draft-eagle3", "attn_k");
  EXPECT_THAT(drafting.uncounted, ::testing::IsEmpty());
  EXPECT_EQ(drafting.host.weights.bytes - plain.host.weights.bytes, kGiB);
  // 512 keys and as many values x 2 bytes x 4,096 cells
  EXPECT_EQ(drafting.host.kv.bytes - plain.host.kv.bytes, 8 * kMiB);
  EXPECT_EQ(drafting.host.kv.evidence, Evidence::Estimated);
  EXPECT_EQ(drafting.host.state.bytes, plain.host.state.bytes * 4);
  // Gemma's assistant has queries alone, and reads the served model's cache.
  EXPECT_EQ(with("draft-mtp", "attn_q").host.kv.bytes, plain.host.kv.bytes);
  EXPECT_THAT(served_by("", kQwen35, "--spec-type draft-dflash").uncounted,
              ::testing::ElementsAre("--spec-type draft-dflash"));
}

TEST(LlamaCppCache, RefusesWhatTheEngineRefuses) {
  EXPECT_THAT(refusal(kLlama8b, "-ctv q8_0 -fa off"), HasSubstr("needs flash attention"));
  EXPECT_THAT(refusal(kLlama8b, "-np 257"), HasSubstr("use -np 256"));
  EXPECT_THAT(refusal(R"({"model_type": "phi", "hidden_size": 2560})", "-ctk q8_0"),
              HasSubstr("do not divide the 80"));
  EXPECT_THAT(refusal(kDeepSeekV3, "-ctk q8_0", "v0.9.0"), HasSubstr("use -ctv q8_0"));
  EXPECT_THAT(refusal(kDeepSeekV3, "-sm tensor"), HasSubstr("use -sm layer"));
  EXPECT_THAT(refusal(kQwen35, "", "b7423"), HasSubstr("llama.cpp@b8224"));
}

TEST(LlamaCppReleases, OlderBuildsHadOtherPaddingAndSlots) {
  // Cells and slot lengths as each build logged them.
  const Allocation one_stream = served_by("b5649", kLlama8b, "-c 1100 -np 3");
  EXPECT_EQ(one_stream.pool->blocks, 1120);
  EXPECT_EQ(one_stream.pool->longest_sequence, Positions{373});
  EXPECT_EQ(served_by("6191", kLlama8b, "-c 1100 -np 3").pool->blocks, 3 * 384);
  EXPECT_EQ(served_by("b6191", kLlama8b, "-c 1100 -np 3 -fa").pool->blocks, 3 * 512);
  EXPECT_EQ(served_by("b6999", kLlama8b, "").pool->blocks, 4096);
  EXPECT_EQ(served_by("b7423", kQwen30bMoe, "-np 1").host.outputs.bytes, Bytes{4} * 151936 * 4);
}

TEST(LlamaCppReleases, EachStreamOfAHybridOnceHadTheWholeContext) {
  constexpr std::string_view kHybrid = R"({"model_type": "lfm2", "num_hidden_layers": 2,
      "layer_types": ["conv", "full_attention"]})";
  EXPECT_EQ(served_by("b6191", kHybrid, "-c 1100 -np 3").pool->blocks, 3 * 1120);
  EXPECT_EQ(served_by("b7880", kHybrid, "-c 1100 -np 3").pool->blocks, 3 * 1536);
  EXPECT_EQ(served_by("b8224", kHybrid, "-c 1100 -np 3").pool->blocks, 3 * 512);
}

TEST(LlamaCppReleases, OnlyBuildsThatWereRunAreCalculated) {
  const auto evidence = [](const std::string& release) {
    return served_by(release, kLlama8b, "-c 4096").host.kv.evidence;
  };
  EXPECT_EQ(evidence("b8646"), Evidence::Calculated);
  EXPECT_EQ(evidence("b9000"), Evidence::FromSource);
  EXPECT_EQ(evidence("v0.9.0"), Evidence::FromSource);
  EXPECT_EQ(evidence("b6800"), Evidence::Estimated);
  EXPECT_EQ(evidence("b3000"), Evidence::Estimated);
  EXPECT_NE(note_in(served_by("v2.0.0", kLlama8b, "").notes, "newer-release"), "");
  EXPECT_THAT(refusal(kLlama8b, "", "latest"), HasSubstr("such as b9222"));
}

std::optional<Ruling> ruling(const std::string& flags, Count sequences, Count input, Count output) {
  Job job = job_of(model_of(kLlama8b), flags);
  job.load = uniform(sequences, {input + output});
  job.load->output = Positions{output};
  return engine().allocate(job).holds_load;
}

TEST(LlamaCppSlots, TheLastTokenOfAnAnswerTakesNoCell) {
  // Four requests started together on a real server: the first passed and the second failed.
  EXPECT_TRUE(ruling("-c 2048", 4, 400, 113)->yes);
  EXPECT_THAT(ruling("-c 2048", 4, 400, 114)->reason, HasSubstr("share 2,048 positions"));
}

TEST(LlamaCppSlots, ButItCountsTowardsTheLengthOfASlot) {
  // A real slot of 512 gave a prompt of 400 only 112 of the 113 tokens asked for.
  EXPECT_TRUE(ruling("-c 512 -np 1", 1, 400, 112)->yes);
  EXPECT_FALSE(ruling("-c 512 -np 1", 1, 400, 113)->yes);
}

TEST(LlamaCppSlots, RequestsBeyondTheSlotsOnlyQueue) {
  EXPECT_THAT(ruling("-c 65536", 5, 100, 10)->reason, HasSubstr("4 slots"));
}

TEST(LlamaCppSlots, ASlotStopsAtTheTrainedLengthUnlessThatIsOverridden) {
  const std::string flags = "-c 262144 -np 1";
  EXPECT_THAT(ruling(flags, 1, 200000, 1)->reason, HasSubstr("the trained length"));
  EXPECT_TRUE(ruling(flags + " --override-kv llama.context_length=int:262144", 1, 200000, 1)->yes);
}

TEST(LlamaCppSlots, SavedMemoryRangesFromNothingToItsCaps) {
  const Figure plain = served(kLlama8b, "-c 8192").host.saved;
  EXPECT_EQ(plain.low, Bytes{});
  EXPECT_EQ(plain.high, 8 * kGiB);
  EXPECT_EQ(served(kLlama8b, "--cache-ram 0").host.saved.high, Bytes{});
  // 32 checkpoints x 40 sliding layers x 1,536 cells x 8 KiB
  EXPECT_EQ(served(kGemma12b, "-c 8192 -np 1 -cram 0").host.saved.high, 15 * kGiB);
}

}  // namespace llamacpp_cache_test
}  // namespace kvgauge::llamacpp
