#include "core/engines/ollama/jobs.h"

namespace kvgauge::ollama {
namespace ollama_allocate_test {

constexpr Bytes kCell{512};
constexpr const char* kTwoSlots = "OLLAMA_NUM_PARALLEL=2 OLLAMA_CONTEXT_LENGTH=8192 ollama serve";

Model small_gemma3() { return small(R"({"model_type": "gemma3_text", "sliding_window": 1024})"); }

TEST(OllamaRunner, ReservesAContextForEachSlot) {
  const Allocation allocation = sized(job_of(small_llama(), kTwoSlots, "0.24"));

  // Ollama 0.24 logs "CPU KV buffer size = 96.00 MiB".
  EXPECT_EQ(allocation.host.kv.bytes, 96 * kMiB);
  EXPECT_EQ(allocation.host.kv.evidence, Evidence::Calculated);
  EXPECT_EQ(allocation.capacity->count, 2);
  EXPECT_THAT(note_in(allocation.notes, "runner"), HasSubstr("llama.cpp runner"));
}

TEST(OllamaRunner, KeepsEveryPositionOfASlidingLayer) {
  const Model gemma2 = small(R"({"model_type": "gemma2", "sliding_window": 512})");
  EXPECT_EQ(kv_of(job_of(gemma2, kTwoSlots, "0.24")), kCell * 12 * 16384);
}

TEST(OllamaRunner, FallsBackOnF16UnlessFlashAttentionIsAskedFor) {
  const Allocation ignored =
      sized(job_of(small_llama(), "OLLAMA_KV_CACHE_TYPE=q8_0 ollama serve", "0.24"));
  EXPECT_EQ(ignored.cache_format, "f16");
  EXPECT_THAT(note_in(ignored.notes, "cache-type-ignored"), HasSubstr("OLLAMA_FLASH_ATTENTION=1"));

  const char* both = "OLLAMA_KV_CACHE_TYPE=Q8_0 OLLAMA_FLASH_ATTENTION=1 ollama serve";
  EXPECT_EQ(sized(job_of(small_llama(), both, "0.24")).cache_format, "q8_0");
  EXPECT_EQ(sized(job_of(small(R"({"model_type": "gemma2"})"), both, "0.24")).cache_format, "f16");
}

TEST(OllamaGoEngine, KeepsAWindowForEachSlotAndOneBatch) {
  // 2 x 1,025 + 512 cells, padded to 2,816. Ollama 0.24 logs "29.8 MiB".
  EXPECT_EQ(kv_of(job_of(small_gemma3(), kTwoSlots, "0.24")), kCell * (2 * 16384 + 10 * 2816));
}

TEST(OllamaGoEngine, CopiesATiedEmbeddingEvenOnTheHost) {
  const auto weights = [](const char* release) {
    return sized(job_of(small_gemma3(), "ollama serve", release)).host.weights.bytes;
  };
  // 259 tokens x 256 values x 2 bytes
  EXPECT_EQ(weights("0.24") - weights("0.33"), Bytes{132'608});
}

TEST(OllamaGoEngine, Keeps4096PositionsOfGptOssWindow) {
  Job job = job_of(small(R"({"model_type": "gpt_oss", "sliding_window": 128})"),
                   "OLLAMA_CONTEXT_LENGTH=8192 ollama serve", "0.24");
  job.options.settings = {{"num_batch", "100"}};

  // The sum of the layers in Ollama 0.24's debug log.
  EXPECT_EQ(kv_of(job), Bytes{38'535'168});
}

TEST(OllamaGoEngine, LeavesAModelWithASeparateProjectorToLlamaCpp) {
  Model model = small_gemma3();
  model.projector = Weights{.tensors = {{.name = "mm.0.weight", .bytes = kMiB}}};
  EXPECT_EQ(kv_of(job_of(model, kTwoSlots, "0.24")), kCell * 12 * 16384);
}

TEST(OllamaGoEngine, StoresALatentVectorAsKeyAndAsValue) {
  const Model model = counted_built_in("deepseek-v3");
  const auto per_position = [&](const char* release) {
    return sized(job_of(model, "ollama serve", release)).bytes_per_position;
  };
  EXPECT_EQ(per_position("0.24"), Bytes{2} * 61 * (576 + 512));
  EXPECT_EQ(per_position("0.33"), Bytes{2} * 61 * 576);
}

TEST(OllamaGoEngine, AllocatesCheckpointsBesideARecurrentStateAndRunsOneSlot) {
  const Model model = counted_built_in("qwen3-next-80b-a3b");
  const auto state = [&](const char* release) {
    return sized(job_of(model, kTwoSlots, release)).host.state.bytes;
  };
  // 36 layers x (3 x 8,192 convolution inputs + 32 x 128 x 128) x 4 bytes
  const Bytes one = Bytes{4} * 36 * (3 * 8192 + 32 * 128 * 128);
  EXPECT_EQ(state("0.16"), one * 33);
  EXPECT_EQ(state("0.24"), one * 25);
  EXPECT_EQ(state("0.30"), one);
  EXPECT_THAT(note_in(sized(job_of(model, kTwoSlots)).notes, "one-slot"), HasSubstr("qwen3next"));
}

TEST(OllamaServer, RaisesTheBatchAndSoTheWindowCellsWithTheContext) {
  // Two streams of 1,024 + 1,024 cells: 16,384 positions in all take a batch of 1,024.
  const Allocation allocation = sized(job_of(small_gemma3(), kTwoSlots));
  EXPECT_EQ(allocation.host.kv.bytes, kCell * 2 * (2 * 8192 + 10 * 2048));
  EXPECT_EQ(allocation.host.kv.evidence, Evidence::FromSource);
}

TEST(OllamaServer, HasNoFallbackForACacheType) {
  const auto refusal = [](const char* command) {
    return refusal_of([&] { sized(job_of(small_llama(), command)); });
  };
  EXPECT_THAT(refusal("OLLAMA_KV_CACHE_TYPE=q8_0 OLLAMA_FLASH_ATTENTION=0 ollama serve"),
              HasSubstr("without flash attention"));
  EXPECT_THAT(refusal("OLLAMA_KV_CACHE_TYPE=q3_k ollama serve"), HasSubstr("no such cache type"));
  EXPECT_EQ(sized(job_of(small_llama(), "OLLAMA_KV_CACHE_TYPE=q5_1 ollama serve")).cache_format,
            "q5_1");
}

TEST(OllamaServer, LowersADefaultContextThatRunsOutOfMemory) {
  Job job = job_of(in_q4("qwen3-32b"), "ollama serve", "", {24});
  job.options.settings = {{"num_gpu", "99"}};
  EXPECT_EQ(context_of(job), 4096);
  EXPECT_THAT(note_in(sized(job).notes, "context-lowered"), HasSubstr("32,768"));
}

TEST(OllamaContext, DefaultGoesByTheMemoryOfAllCardsUpToTheTrainedLength) {
  const Model model = in_q4("llama-3.2-1b");
  EXPECT_EQ(context_of(job_of(model, "ollama serve")), 4096);
  EXPECT_EQ(context_of(job_of(model, "ollama serve", "", {22})), 4096);
  EXPECT_EQ(context_of(job_of(model, "ollama serve", "", {12, 12})), 32'768);
  EXPECT_EQ(context_of(job_of(model, "ollama serve", "", {48})), 131'072);
  EXPECT_EQ(context_of(job_of(model, "ollama serve", "0.15.4", {48})), 4096);
  EXPECT_EQ(context_of(job_of(model, "OLLAMA_GPU_OVERHEAD=2147483648 ollama serve", "", {24})),
            4096);
}

TEST(OllamaLoad, ALongerPromptIsCutAndMoreRequestsQueue) {
  Job job = job_of(small_llama(), "OLLAMA_CONTEXT_LENGTH=1000 ollama serve");
  const auto ruling = [&](Count requests, Count length) {
    job.load = uniform(requests, Positions{length});
    return sized(job).holds_load.value();
  };
  EXPECT_TRUE(ruling(1, 1000).yes);
  // The cells are padded to 1,024, but Ollama cuts at num_ctx.
  EXPECT_THAT(ruling(1, 1001).reason, HasSubstr("cuts the prompt without an error"));
  EXPECT_THAT(ruling(3, 1000).reason, HasSubstr("2 of the 3 would wait"));
}

TEST(OllamaRelease, OneOutsideTheTableIsSizedWithAWarning) {
  const auto notes = [](const char* release) {
    return sized(job_of(small_llama(), "ollama serve", release)).notes;
  };
  EXPECT_THAT(note_in(notes("0.99"), "newer-release"), HasSubstr("0.40.19"));
  EXPECT_THAT(note_in(notes("0.5.7"), "older-release"), HasSubstr("0.12.6"));
}

class OllamaCards : public ::testing::TestWithParam<std::pair<const char*, const char*>> {
 protected:
  Job on(const char* command, const std::vector<Count>& cards) const {
    return job_of(in_q4(GetParam().first), command, GetParam().second, cards);
  }
};

TEST_P(OllamaCards, TakesTheLargestCardAloneUnlessToldToSpread) {
  const Allocation alone = sized(on("ollama serve", {8, 12}));
  EXPECT_EQ(total(alone.devices[0]).bytes, Bytes{});
  EXPECT_EQ(alone.devices[1].kv.bytes, all_lines(alone).kv.bytes);
  EXPECT_EQ(alone.devices[1].kv.evidence, Evidence::FromSource);
  EXPECT_FALSE(alone.spill);

  EXPECT_GT(sized(on("OLLAMA_SCHED_SPREAD=1 ollama serve", {8, 12})).devices[0].kv.bytes, Bytes{});
  EXPECT_GT(sized(on("CUDA_VISIBLE_DEVICES=0 ollama serve", {8, 12})).devices[0].kv.bytes, Bytes{});
}

TEST_P(OllamaCards, SpreadsBeforeItSpillsAndNeverOverfillsACard) {
  EXPECT_FALSE(sized(on("ollama serve", {5, 5})).spill);
  for (Count size = 1; size <= 4; ++size) {
    const Allocation allocation = sized(on("ollama serve", {size}));
    EXPECT_THAT(allocation.spill.value().what, HasSubstr("on the CPU"));
    EXPECT_LE(total(allocation.devices[0]).bytes, size * kGiB);
  }
}

TEST_P(OllamaCards, NumGpuIsObeyedWhetherOrNotItFits) {
  Job job = on("ollama serve", {2});
  job.options.settings = {{"num_gpu", "99"}};
  EXPECT_GT(total(sized(job).devices[0]).bytes, 2 * kGiB);
  job.options.settings = {{"num_gpu", "0"}};
  EXPECT_EQ(sized(job).spill.value().what, "every layer on the CPU");
}

// The llama.cpp runner, the Go engine, and llama-server.
TEST(OllamaStoredFiles, AnAdapterAndDraftLayersAreCounted) {
  Model model = small_llama();
  const Job plain = job_of(model, "ollama serve");
  model.adapters = {{.tensors = {{.name = "blk.0.attn_q.weight.lora_a", .bytes = kMiB}}}};
  model.draft_head =
      Weights{.tensors = {{.name = "blk.0.attn_k.weight", .shape = {256, 128}, .bytes = 2 * kMiB}}};
  const Job stored = job_of(model, "ollama serve");

  EXPECT_THAT(sized(stored).uncounted, ::testing::IsEmpty());
  EXPECT_EQ(sized(stored).host.weights.bytes - sized(plain).host.weights.bytes, 3 * kMiB);
  EXPECT_EQ(kv_of(stored) - kv_of(plain), Bytes{512} * 4096);  // One more layer.
}

INSTANTIATE_TEST_SUITE_P(Runners, OllamaCards,
                         ::testing::Values(std::pair{"llama-3.1-8b", "0.24"},
                                           std::pair{"qwen3-8b", "0.24"},
                                           std::pair{"qwen3-8b", "0.33"}));

}  // namespace ollama_allocate_test
}  // namespace kvgauge::ollama
