#include <cmath>

#include "core/engines/vllm/serve.h"

namespace kvgauge::vllm {
namespace vllm_pool_test {

/// The pool's blocks, their size, and those that one full-length request takes.
using Blocks = std::array<Count, 3>;

/// Unless a test says otherwise, the figures are what vLLM's own planning code gave for a pool of
/// 40 GB on an H100.
Blocks planned(std::string_view config, const std::string& flags = "",
               std::string_view release = "", std::string_view cards = "h100") {
  const Pool pool = *serve(config, "--kv-cache-memory-bytes 40g " + flags, cards, release).pool;
  return {*pool.blocks, pool.block_size->count,
          std::llround(static_cast<double>(*pool.blocks) / pool.sequences)};
}

TEST(VllmPool, TheDefaultBlockGrewFrom16To64) {
  EXPECT_EQ(planned(kLlama), (Blocks{4768, 64, 2048}));
  // 40 GB / (32 layers x 16 positions x 8 heads x 512 bytes)
  EXPECT_EQ(planned(kLlama, "", "0.33"), (Blocks{19073, 16, 8192}));
}

TEST(VllmPool, UnlikeLayersFormGroupsThatArePaddedToOneSize) {
  EXPECT_EQ(planned(kGemma), (Blocks{7629, 64, 3686}));
  const Allocation allocation = serve(kGemma, "");
  EXPECT_THAT(note_in(allocation.notes, "cache-groups"), HasSubstr("7 cache groups"));
  EXPECT_EQ(std::ranges::find(allocation.groups, "padding", &CacheGroup::kind)->layers, 8);
}

TEST(VllmPool, WindowsHoldEveryBatchInFlightSince026) {
  // 8,192 blocks of the full group, and 6 groups of (1,023 + batches x 8,192) / 16 + 1.
  EXPECT_EQ(planned(kGemma, "", "0.25.1")[2], 8192 + 6 * 577);
  EXPECT_EQ(planned(kGemma, "", "0.26")[2], 8192 + 6 * 1089);
  EXPECT_EQ(planned(kGemma, "--no-async-scheduling", "0.26")[2], 8192 + 6 * 577);
}

TEST(VllmPool, WithoutTheHybridManagerWindowsCostAsFullLayers) {
  // 40 GB / (62 layers x 64 positions x 16 heads x 512 bytes)
  EXPECT_EQ(planned(kGemma, "--disable-hybrid-kv-cache-manager"), (Blocks{1230, 64, 2048}));
  EXPECT_THAT(refusal_to_serve(kQwenNext, "--disable-hybrid-kv-cache-manager"),
              HasSubstr("need the hybrid cache manager"));
}

TEST(VllmPool, ASmallerPageHoldsMorePositions) {
  EXPECT_EQ(planned(R"({"model_type": "gemma4_text", "num_hidden_layers": 30,
      "num_attention_heads": 16, "num_key_value_heads": 8, "head_dim": 256, "global_head_dim": 512,
      "num_global_key_value_heads": 2, "attention_k_eq_v": true, "sliding_window": 1024,
      "max_position_embeddings": 262144})"),
            (Blocks{15258, 64, 3413}));
}

TEST(VllmPool, ABlockGrowsToTheSizeOfARecurrentState) {
  EXPECT_EQ(planned(kQwenNext), (Blocks{2825, 576, 465}));
  // Without prefix caching each of the three groups of state takes one block, not three.
  EXPECT_EQ(planned(kQwenNext, "--no-enable-prefix-caching")[2], 456 + 3);
}

TEST(VllmPool, SpeculationAddsADraftLayerAndAStateForEachToken) {
  const std::string flags =
      "--no-enable-prefix-caching --speculative-config.method mtp "
      "--speculative-config.num_speculative_tokens 2";
  // 13 layers of attention in a group of 13; three groups of state with 1 + 2 blocks each.
  EXPECT_EQ(planned(kQwenNext, flags),
            (Blocks{40'000'000'000 / (Count{13} * 576 * 2048), 576, 456 + 9}));
  EXPECT_THAT(refusal_to_serve(kLlama, flags), HasSubstr("has no draft layers"));
}

TEST(VllmPool, ADraftModelAddsItsLayersAndWeights) {
  Job job = job_for(kLlama, "--spec-model small --spec-tokens 3 --max-model-len 64", "");
  job.companions.drafts["small"] = job.model;
  const Allocation both = engine().allocate(job);
  const Allocation alone = serve(kLlama, "--max-model-len 64");
  EXPECT_EQ(both.bytes_per_position, alone.bytes_per_position * 2);
  EXPECT_EQ(both.devices[0].weights.bytes, alone.devices[0].weights.bytes * 2);
}

TEST(VllmPool, ALatentIsWholeOnEveryRankUnlessPositionsAreSharedOut) {
  EXPECT_EQ(planned(kDeepSeek), (Blocks{8894, 64, 2560}));
  EXPECT_EQ(planned(kDeepSeek, "-tp 8", "", "h100:8"), (Blocks{8894, 64, 2560}));
  EXPECT_EQ(planned(kDeepSeek, "-tp 8 -dcp 8", "", "h100:8"), (Blocks{8894, 64, 320}));
  EXPECT_THAT(refusal_to_serve(kLlama, "-tp 8 -dcp 2"),
              HasSubstr("8 ranks hold 8 KV heads; try 1"));
}

TEST(VllmPool, ASparseLatentAddsAnIndexerAndPacksFp8) {
  constexpr std::string_view kSparse = R"({"model_type": "deepseek_v32", "num_hidden_layers": 61,
      "max_position_embeddings": 163840})";
  EXPECT_EQ(planned(kSparse), (Blocks{7979, 64, 2560}));
  EXPECT_THAT(serve(kSparse, "", "rtx4090").starts->reason, HasSubstr("no kernel"));
  EXPECT_EQ(serve(kSparse, "--kv-cache-dtype fp8", "h100").bytes_per_position,
            Bytes{656 + 132} * 61);
  EXPECT_EQ(serve(kSparse, "--kv-cache-dtype fp8", "b200").bytes_per_position,
            Bytes{576 + 132} * 61);
}

TEST(VllmPool, CompressedLayersArePackedIntoUnequalPages) {
  std::string ratios = "0, 0";
  for (int pair = 0; pair < 20; ++pair) ratios += ", 4, 128";
  const std::string flash = R"({"model_type": "deepseek_v4", "num_hidden_layers": 43,
      "max_position_embeddings": 1048576, "compress_ratios": [)" +
                            ratios + ", 4]}";
  EXPECT_EQ(planned(flash), (Blocks{39910, 256, 10778}));
  EXPECT_THAT(refusal_to_serve(flash, "", "", "0.19"), HasSubstr("from 0.20"));
}

TEST(VllmPool, CacheFormatsCountTheirScales) {
  const auto head = [](const std::string& format) {
    return serve(kLlama, "--kv-cache-dtype " + format).bytes_per_position.count / 32 / 8;
  };
  EXPECT_EQ(head("fp8_e5m2"), 256);
  EXPECT_EQ(head("int8_per_token_head"), 256 + 2 * 4);
  EXPECT_EQ(head("nvfp4"), 2 * (64 + 8));
  EXPECT_THAT(refusal_to_serve(kLlama, "--kv-cache-dtype q8_0"), HasSubstr("no such format"));
  EXPECT_THAT(refusal_to_serve(kLlama, "--kv-cache-dtype nvfp4", "", "0.19"),
              HasSubstr("came with vLLM 0.20"));
}

TEST(VllmPool, TooSmallAPoolNamesTheLengthThatWouldStart) {
  // 1 GiB is 128 blocks of 64 positions; one is the null block.
  const Allocation allocation = serve(kLlama, "--kv-cache-memory-bytes 1G");
  EXPECT_FALSE(allocation.starts->yes);
  EXPECT_EQ(allocation.pool->longest_sequence, Positions{127 * 64L});
  EXPECT_THAT(allocation.starts->reason, HasSubstr("--max-model-len 8128 would start"));
  EXPECT_EQ(serve(kLlama, "--kv-cache-memory-bytes 1G", "", "0.28").pool->longest_sequence,
            Positions{8192});
  EXPECT_EQ(serve(kLlama, "--kv-cache-memory-bytes 1G --max-model-len auto").capacity->length,
            Positions{8128});
}

TEST(VllmPool, RecurrentLayersNeedABlockForEverySlot) {
  const std::string flags = "--num-gpu-blocks-override 100 --max-model-len 4096 ";
  EXPECT_THAT(serve(kQwenNext, flags).starts->reason, HasSubstr("--max-num-seqs"));
  EXPECT_TRUE(serve(kQwenNext, flags + "--max-num-seqs 100").starts->yes);
  EXPECT_TRUE(serve(kQwenNext, flags + "--enforce-eager").starts->yes);
}

TEST(VllmPool, HoldsALoadInAllButTheNullBlock) {
  const auto holds = [](const std::string& flags, Count sequences, Count length) {
    Job job = job_for(kLlama, "--num-gpu-blocks-override 65 --max-model-len 1024 " + flags);
    job.load = uniform(sequences, Positions{length});
    return *engine().allocate(job).holds_load;
  };
  EXPECT_TRUE(holds("", 4, 1024).yes);
  EXPECT_THAT(holds("", 5, 1024).reason, HasSubstr("needs 80 blocks"));
  EXPECT_TRUE(holds("-dp 2", 8, 1024).yes);
  EXPECT_THAT(holds("", 1, 1025).reason, HasSubstr("--max-model-len 1024"));
  EXPECT_THAT(holds("--max-num-seqs 2", 3, 64).reason, HasSubstr("--max-num-seqs 2"));
}

TEST(VllmPool, WithNoMemoryNamedGivesWhatTheLoadNeeds) {
  Job job = job_for(kLlama, "--max-model-len 1000");
  job.load = uniform(3, Positions{1000});
  const Allocation allocation = engine().allocate(job);
  EXPECT_FALSE(allocation.starts || allocation.pool || allocation.holds_load);
  EXPECT_EQ(allocation.devices.at(0).kv.bytes, 8 * kMiB * (3 * 16 + 1));
  EXPECT_EQ(allocation.useful_bytes, Bytes{131072} * 3000);
}

TEST(VllmPool, RefusesWhatVllmDoesNotServe) {
  EXPECT_THAT(refusal_to_serve(R"({"model_type": "jamba"})", ""), HasSubstr("vllm@0.34.0"));
  EXPECT_THAT(refusal_to_serve(R"({"model_type": "t5"})", ""), HasSubstr("cross-attention"));
}

}  // namespace vllm_pool_test
}  // namespace kvgauge::vllm
