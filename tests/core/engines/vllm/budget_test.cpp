#include <fmt/core.h>

#include <random>

#include "core/engines/vllm/serve.h"
#include "engines/vllm/settings.h"

namespace kvgauge::vllm {
namespace vllm_budget_test {

TEST(VllmBudget, MatchesPublicLogsOfLlamaOnH100s) {
  // vLLM 0.19 printed these as "Available KV cache memory", the least over the ranks.
  const auto pool = [](const std::string& flags, std::string_view cards) {
    return gibibytes(
        serve(kLlama, "--gpu-memory-utilization 0.95 --max-model-len 8192 " + flags, cards, "0.19")
            .pool->size.bytes);
  };
  EXPECT_NEAR(pool("", "h100"), 58.11, 0.1);
  EXPECT_NEAR(pool("--dtype float32", "h100"), 42.80, 0.1);
  EXPECT_NEAR(pool("-tp 4", "h100:4"), 67.44, 0.1);
  EXPECT_NEAR(pool("-pp 2", "h100:2"), 65.63, 0.1);
  EXPECT_NEAR(pool("-q fp8", "h100"), 64.61, 0.1);
}

TEST(VllmBudget, GraphsComeOutOfThePoolSince020) {
  const auto saved = [](std::string_view release) {
    return serve(kLlama, "--enforce-eager", "h100", release).pool->size.bytes -
           serve(kLlama, "", "h100", release).pool->size.bytes;
  };
  EXPECT_EQ(saved("0.19"), Bytes{});
  EXPECT_NEAR(gibibytes(saved("0.20")), 0.9, 0.1);
}

TEST(VllmBudget, TheExtensibleCacheFillsTheCardToAMargin) {
  const Job job = job_for(kLlama, "--max-model-len 8192", "rtx4090");
  const Bytes left =
      job.hardware.cards[0].usable.bytes - total(engine().allocate(job).devices[0]).bytes;
  EXPECT_GE(left, kGiB);
  EXPECT_LT(left, kGiB + 8 * kMiB);
}

TEST(VllmBudget, MemoryInUseStopsAFixedShareButOnlyShrinksTheExtensibleCache) {
  Job job = job_for(kLlama, "", "h100");
  const Bytes whole = engine().allocate(job).pool->size.bytes;
  job.hardware.cards[0].in_use = 10 * kGiB;
  EXPECT_EQ(engine().allocate(job).pool->size.bytes, whole - 10 * kGiB);
  job.release = "0.33";
  EXPECT_THAT(engine().allocate(job).starts->reason, HasSubstr("is free at start-up"));
}

TEST(VllmBudget, TheLogsFirstFigureIsOnlyTheExtensibleCachesCeiling) {
  // On a T4, vLLM 0.34 logged 13.15 GiB as available, and then held 13.15 GiB with its weights:
  // https://github.com/Project-HAMi/hami-workshop, notebooks/en/06-real-models.ipynb
  Job job = job_for(kLlama, "--dtype half --max-model-len 2048 --enforce-eager", "t4", "0.34");
  job.model = std::make_shared<Model>(counted_built_in("qwen2.5-0.5b"));
  const Allocation allocation = engine().allocate(job);
  const Lines& lines = allocation.devices[0];
  EXPECT_NEAR(gibibytes(lines.weights.bytes + lines.kv.bytes + lines.runtime.bytes), 13.15, 0.15);
  EXPECT_THAT(note_in(allocation.notes, "pool-before-warm-up"), HasSubstr("about 1"));
}

TEST(VllmBudget, AFirstStartLosesAnEmbeddingTableToTheCompilerBefore036) {
  // Public logs of vLLM 0.32 on an RTX 4090: 4.01 GiB at first, then 5.01, and 5.43 without graphs.
  const auto pool = [](const std::string& flags, std::string_view release) {
    Job job = job_for(kLlama, "--max-model-len 8192 --gpu-memory-utilization 0.9 " + flags,
                      "rtx4090", release);
    job.model = std::make_shared<Model>(counted_built_in("qwen3-8b"));
    return engine().allocate(job).pool->size;
  };
  EXPECT_NEAR(gibibytes(pool("", "0.32").bytes), 4.01, 0.15);
  EXPECT_GT(gibibytes(pool("", "0.32").high), 5.01);
  EXPECT_NEAR(gibibytes(pool("--enforce-eager", "0.32").bytes), 5.43, 0.15);
  EXPECT_GT(pool("", "0.36").bytes - pool("", "0.35").bytes, 512 * kMiB);
}

TEST(VllmBudget, GraphsComeOnTopWhereAReleaseCannotEstimateThem) {
  const auto saved = [](std::string_view card, std::string_view release) {
    return serve(kLlama, "--enforce-eager", card, release).pool->size.bytes -
           serve(kLlama, "", card, release).pool->size.bytes;
  };
  EXPECT_EQ(saved("mi300x", "0.21"), Bytes{});
  EXPECT_EQ(saved("h100", "0.23"), Bytes{});  // Llama has the second model runner from here on.
  EXPECT_GT(saved("h100", "0.22"), Bytes{});
  EXPECT_GT(saved("h100", "0.29"), Bytes{});
}

TEST(VllmBudget, TheRangeOnRocmHoldsRunsThatDiffer) {
  // Like runs on R9700s: https://github.com/kyuz0/amd-r9700-vllm-toolboxes
  const Figure pool =
      serve(kLlama, "-tp 2 --gpu-memory-utilization 0.98 --max-num-seqs 64", "r9700:2", "0.13")
          .pool->size;
  EXPECT_LT(gibibytes(pool.low), 20.81);
  EXPECT_NEAR(gibibytes(pool.bytes), 22.92, 0.5);
}

TEST(VllmBudget, TheExtensibleCacheKeepsAWiderMarginOnRocmAndIsOffOnIntel) {
  const auto pool = [](std::string_view release) {
    return serve(kLlama, "--enforce-eager", "mi300x", release).pool->size.bytes;
  };
  EXPECT_EQ(pool("0.36") - pool("0.35"), kGiB);
  EXPECT_THAT(
      note_in(serve(kLlama, "--max-model-len 4096", "arc-pro-b70").notes, "pool-takes-the-rest"),
      HasSubstr("0.92"));
}

TEST(VllmBudget, AGb10sHostTakesFromWhatIsFreeAtStartUp) {
  // Public logs show 115 to 116.6 of 121.7 GiB free on an idle machine.
  EXPECT_TRUE(serve(kLlama, "", "gb10", "0.33").starts->yes);
  EXPECT_THAT(serve(kLlama, "--gpu-memory-utilization 0.97", "gb10", "0.33").starts->reason,
              HasSubstr("is free at start-up"));
}

TEST(VllmBudget, DraftLayersNeedRoomForTablesOfTheirOwnWhileTheyLoad) {
  constexpr std::string_view kDrafting = R"({"model_type": "qwen3_5_text", "head_dim": 256,
      "num_hidden_layers": 32, "hidden_size": 4096, "num_attention_heads": 16, "vocab_size": 248320,
      "num_key_value_heads": 4, "intermediate_size": 12288, "mtp_num_hidden_layers": 1,
      "tie_word_embeddings": false})";
  // The weights leave a pool on the smaller card, but not two more tables of 1.9 GiB each.
  const auto starts = [&](std::string_view cards, const std::string& flags) {
    return *serve(kDrafting,
                  "-q fp8 --max-model-len 1024 --max-num-seqs 1 --enforce-eager "
                  "--language-model-only " +
                      flags,
                  cards, "0.27.1")
                .starts;
  };
  const std::string drafting = R"(--speculative-config '{"method": "mtp"}')";
  EXPECT_TRUE(starts("14GiB", "").yes);
  EXPECT_THAT(starts("14GiB", drafting).reason, HasSubstr("while the draft layers load"));
  EXPECT_TRUE(starts("18GiB", drafting).yes);
}

TEST(VllmBudget, ThePoolsRangeHoldsTheRangeOfALaterStart) {
  // Without compiling, a start is like a later one.
  const auto pool = [](const std::string& flags) {
    return serve(kLlama, "--max-model-len 2048 --max-num-seqs 8 " + flags, "rtx4090", "0.32")
        .pool->size;
  };
  const Figure later = pool("--enforce-eager");
  const Figure first = pool(R"(--compilation-config '{"cudagraph_mode": "NONE"}')");
  EXPECT_LT(first.bytes, later.bytes - 512 * kMiB);
  EXPECT_EQ(first.high, later.high);
}

TEST(VllmBudget, UnderWslTheShareIsOfTheWholeCardAndLessOfItIsFree) {
  // A public log under WSL: 22.45 of 23.99 GiB free.
  const auto under = [](std::string_view variable, std::string_view share) {
    return serve(kLlama,
                 fmt::format("{} vllm serve m --max-model-len 4096 --gpu-memory-utilization {}",
                             variable, share),
                 "rtx4090", "0.33");
  };
  constexpr std::string_view kWsl = "VLLM_WSL2_ENABLE_PIN_MEMORY=1";
  EXPECT_NEAR(gibibytes(under(kWsl, "0.9").pool->size.bytes - under("", "0.9").pool->size.bytes),
              0.9 * (23.99 - 23.64), 0.05);
  EXPECT_TRUE(under("", "0.95").starts->yes);
  EXPECT_FALSE(under(kWsl, "0.95").starts->yes);
}

TEST(VllmBudget, AShareThatTakesAllThatIsFreeRunsOutAsThePoolIsAllocated) {
  // https://github.com/cevheri/msi-rtx5080-local-llm started at 0.965, and not at 0.975.
  const auto starts = [](std::string_view share) {
    Job job =
        job_for(kLlama,
                fmt::format("--max-model-len 4096 --max-num-seqs 1 --max-num-batched-tokens 256 "
                            "--enforce-eager --gpu-memory-utilization {}",
                            share),
                "rtx5080-laptop", "0.33");
    job.model = std::make_shared<Model>(counted_built_in("gpt-oss-20b"));
    return *engine().allocate(job).starts;
  };
  EXPECT_TRUE(starts("0.965").yes);
  EXPECT_THAT(starts("0.975").reason, HasSubstr("runs out of memory"));
}

TEST(VllmBudget, DefaultsChangeInTheReleasesThatChangedThem) {
  // From the source of each release named here.
  const auto in = [](const std::string& model, std::string_view release) {
    Job job = job_for(kLlama, "", "a100-80gb", release);
    job.model = std::make_shared<Model>(counted_built_in(model));
    return settings_of(job);
  };
  EXPECT_EQ(in("qwen3.6-27b", "0.27.1").paging.state_caching, StateCaching::None);
  EXPECT_EQ(in("qwen3.6-27b", "0.28.0").paging.state_caching, StateCaching::Align);
  EXPECT_EQ(in("gemma-4-e4b", "0.21.0").batching.tokens, 2048);
  EXPECT_EQ(in("gemma-4-e4b", "0.22.1").batching.tokens, 2496);
}

TEST(VllmBudget, TheSmallestRankDecidesThePool) {
  const Allocation mixed = serve(kLlama, "-tp 2 --max-model-len 8192", "rtx4090,rtx3060");
  const Allocation small = serve(kLlama, "-tp 2 --max-model-len 8192", "rtx3060:2");
  EXPECT_EQ(mixed.pool->blocks, small.pool->blocks);
  EXPECT_EQ(mixed.devices[0].kv.bytes, mixed.devices[1].kv.bytes);
  EXPECT_THAT(note_in(mixed.notes, "smallest-rank"), HasSubstr("3060"));
}

TEST(VllmBudget, UsesOnlyTheCardsThatItIsToldTo) {
  const Allocation allocation = serve(kLlama, "CUDA_VISIBLE_DEVICES=1 vllm serve m", "h100:2");
  EXPECT_EQ(total(allocation.devices.at(0)).bytes, Bytes{});
  EXPECT_GT(allocation.devices.at(1).weights.bytes, 14 * kGiB);
  EXPECT_THAT(refusal_to_serve(kLlama, "-tp 4", "h100:2"), HasSubstr("--gpu h100:4"));
  EXPECT_THAT(refusal_to_serve(kLlama, "-tp 3", "h100:3"), HasSubstr("try 2 or 4"));
}

TEST(VllmBudget, AStartIsCloseWhenThePoolsRangeStraddlesTheNeed) {
  const Count longest = serve(kLlama, "", "rtx4090").pool->longest_sequence.count;
  const auto starts = [](Count length) {
    return *serve(kLlama, fmt::format("--max-model-len {}", length), "rtx4090").starts;
  };
  EXPECT_TRUE(starts(longest).yes && starts(longest).close);
  EXPECT_TRUE(!starts(longest + 1).yes && starts(longest + 1).close);
  EXPECT_FALSE(starts(4096).close || starts(131072).close);
}

TEST(VllmBudget, OffloadMovesWeightsToTheHost) {
  const Allocation allocation = serve(kLlama, "--cpu-offload-gb 4", "h100");
  EXPECT_EQ(allocation.host.weights.bytes, 4 * kGiB);
  EXPECT_EQ(allocation.spill->per_token, 4 * kGiB);
  EXPECT_EQ(allocation.pool->size.bytes, serve(kLlama, "", "h100").pool->size.bytes + 4 * kGiB);
}

TEST(VllmBudget, ACardWithoutBf16ComputesInF16OrRefusesToStart) {
  EXPECT_EQ(serve(kLlama, "", "quadro-rtx8000").weight_format, "f16");
  EXPECT_EQ(serve(kGemma, "", "quadro-rtx8000").weight_format, "f32");
  EXPECT_THAT(serve(kLlama, "--dtype bfloat16", "quadro-rtx8000").starts->reason,
              HasSubstr("no bf16"));
}

TEST(VllmBudget, GroupsAddUpAndAStartedServerStaysWithinItsCards) {
  std::mt19937 random(7);
  const auto one_of = [&](std::initializer_list<std::string_view> choices) {
    return choices.begin()[random() % choices.size()];
  };
  int started = 0;
  for (int trial = 0; trial < 50; ++trial) {
    const std::string flags =
        fmt::format("--max-model-len {} {} {}", one_of({"100", "9000", "auto"}),
                    one_of({"", "-tp 2", "-pp 3", "-dp 2 -tp 2"}),
                    one_of({"", "--kv-cache-dtype fp8", "--max-num-seqs 5"}));
    Job job = job_for(one_of({kLlama, kGemma, kQwenNext, kDeepSeek}), flags,
                      one_of({"h100:4", "l4:4", "b200,a40:3"}), one_of({"0.21", "0.30", ""}));
    if (random() % 2 == 0)
      job.load = uniform(1 + static_cast<Count>(random() % 300), Positions{100});
    SCOPED_TRACE(job.model->family + " " + flags);

    const Allocation allocation = engine().allocate(job);
    Bytes rest;
    for (std::size_t i = 0; i < allocation.devices.size(); ++i) {
      const Lines& lines = allocation.devices[i];
      rest += lines.kv.bytes + lines.state.bytes;
      EXPECT_TRUE(!allocation.starts->yes ||
                  total(lines).bytes <= job.hardware.cards[i].usable.bytes);
    }
    EXPECT_LE(allocation.useful_bytes, rest);
    for (const CacheGroup& group : allocation.groups) rest -= group.bytes;
    EXPECT_EQ(rest, Bytes{});
    started += allocation.starts->yes ? 1 : 0;
  }
  EXPECT_GT(started, 15);
}

TEST(VllmBudget, DoesNotStartOnACardThatItsPackageHasNoKernelsFor) {
  const auto starts = [](std::string_view cards, std::string_view release) {
    return serve(kLlama, "-tp 2 --max-model-len 2048", cards, release).starts.value();
  };
  EXPECT_TRUE(starts("v100-32gb:2", "0.19").yes);
  EXPECT_THAT(starts("v100-32gb:2", "0.35").reason, HasSubstr("7.5 and later"));
  EXPECT_THAT(starts("rtx3090,p40", "0.19").reason, HasSubstr("P40 has 6.1"));
}

TEST(VllmBudget, TheFirstEngineTriesAWholeSequenceInOneStep) {
  // Two public logs of an RTX 3090: it starts at 20,000 positions, and not at 29,000.
  EXPECT_TRUE(serve(kLlama, "--max-model-len 20000", "rtx3090", "0.6.4").starts->yes);
  EXPECT_FALSE(serve(kLlama, "--max-model-len 29000", "rtx3090", "0.6.4").starts->yes);
}

TEST(VllmBudget, RefusesALoadWhoseBytesOverflow) {
  Job job = job_for(kLlama, "", "rtx3060");
  job.load = uniform(1'000'000'000'000, Positions{32768});
  EXPECT_THAT(refusal_of([&] { engine().allocate(job); }), HasSubstr("beyond 64 bits"));
}

TEST(VllmBudget, Mxfp4ExpertsArePaddedToWholeTiles) {
  // vLLM 0.19 on H100s logs 13.64 GiB of weights, and 7.01 on each of two. The files hold 12.82.
  for (const auto& [flags, logged] : {std::pair{"-tp 1", 13.64}, std::pair{"-tp 2", 7.01}}) {
    Job job = job_for(kLlama, flags, "h100:2", "0.19");
    job.model = std::make_shared<Model>(counted_built_in("gpt-oss-20b"));
    EXPECT_NEAR(gibibytes(engine().allocate(job).devices[0].weights.bytes), logged, 0.1);
  }
}

TEST(VllmBudget, WarnsOfFp8BlocksThatAnOldReleaseCannotCut) {
  constexpr std::string_view kExperts = R"({"model_type": "qwen3_moe", "num_hidden_layers": 2,
      "num_attention_heads": 64, "moe_intermediate_size": 1536,
      "quantization_config": {"quant_method": "fp8", "weight_block_size": [128, 128]}})";
  const auto warns = [&](std::string_view flags, std::string_view release) {
    return std::ranges::count(serve(kExperts, flags, "", release).notes, "fp8-blocks-cut",
                              &Note::code) > 0;
  };
  EXPECT_TRUE(warns("-tp 8", "0.19"));
  EXPECT_FALSE(warns("-tp 4", "0.19"));
  EXPECT_FALSE(warns("-tp 8 -ep", "0.19"));
  EXPECT_FALSE(warns("-tp 8", "0.29"));
}

}  // namespace vllm_budget_test
}  // namespace kvgauge::vllm
