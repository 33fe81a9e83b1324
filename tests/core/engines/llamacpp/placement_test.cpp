#include <tuple>

#include "core/engines/llamacpp/served.h"

namespace kvgauge::llamacpp {
namespace llamacpp_placement_test {

/// Llama 3.1 8B at 8,192 cells has 32 MiB of cache a layer. The host comes first.
std::vector<Count> layers_by_place(const std::string& flags, const Hardware& hardware,
                                   const std::string& release = "") {
  const Allocation allocation = served_by(release, kLlama8b, "-c 8192 " + flags, hardware);
  std::vector<Count> layers{allocation.host.kv.bytes.count >> 25};
  for (const Lines& device : allocation.devices) layers.push_back(device.kv.bytes.count >> 25);
  return layers;
}

using ::testing::ElementsAre;

TEST(LlamaCppPlacement, CountsTheOutputLayerAmongTheLayers) {
  // As llama-server b9222 assigned them to Vulkan devices.
  EXPECT_THAT(layers_by_place("-ngl 32", cards_of({80})), ElementsAre(1, 31));
  EXPECT_THAT(layers_by_place("-ngl 99 -ts 1,1", cards_of({80, 80})), ElementsAre(0, 17, 15));
  EXPECT_THAT(layers_by_place("-ngl 20 -ts 1/1", cards_of({80, 80})), ElementsAre(13, 10, 9));
  EXPECT_THAT(layers_by_place("-ngl all -ts 24,16,8", cards_of({80, 80, 80})),
              ElementsAre(0, 17, 11, 4));
  EXPECT_THAT(layers_by_place("-ngl 32", cards_of({80}), "b7423"), ElementsAre(0, 32));
}

TEST(LlamaCppPlacement, CountsOnlyTheDraftLayersThatTheConverterWrites) {
  const auto spills = [](const std::string& type, const std::string& release) {
    const std::string config = R"({"num_hidden_layers": 4, "num_nextn_predict_layers": 1,
        "model_type": ")" + type +
                               "\"}";
    return served_by(release, config, "-c 512 -np 1 -ngl 5", cards_of({400})).spill.has_value();
  };
  // Four layers and the output are five. A draft layer in the file makes six.
  EXPECT_FALSE(spills("qwen3_next", "b9222"));
  EXPECT_TRUE(spills("qwen3_next", "v1.0.0"));
  EXPECT_FALSE(spills("deepseek_v3", "v1.0.0"));
  EXPECT_TRUE(spills("glm4_moe", "b9222"));
}

TEST(LlamaCppPlacement, SplitsByFreeMemoryByDefault) {
  Hardware hardware = cards_of({80, 80});
  hardware.cards[0].in_use = 53 * kGiB;  // Leaves a quarter of the free memory on the first.
  EXPECT_THAT(layers_by_place("-ngl 99", hardware), ElementsAre(0, 9, 23));
}

TEST(LlamaCppPlacement, UsesOnlyTheCardsThatAreNamed) {
  const Hardware two = cards_of({80, 80});
  EXPECT_THAT(layers_by_place("-sm none -mg 1", two), ElementsAre(0, 0, 32));
  EXPECT_THAT(layers_by_place("-dev CUDA1,CUDA0", two), ElementsAre(0, 15, 17));
  EXPECT_THAT(layers_by_place("-dev none", two), ElementsAre(32, 0, 0));
  EXPECT_EQ(total(served(kLlama8b, "-dev CUDA0", two).devices.at(1)).bytes, Bytes{});
  EXPECT_THAT(refusal(kLlama8b, "-dev CUDA2", "", two), HasSubstr("sees 2 cards"));
  EXPECT_THAT(refusal(kLlama8b, "-sm none -mg 2", "", two), HasSubstr("try -mg 1"));
}

TEST(LlamaCppPlacement, ATiedOutputIsRepeatedOnTheCard) {
  const Bytes all = bytes_of(gguf_weights(*model_of(kGemma12b)));
  EXPECT_EQ(served(kGemma12b, "-c 4096").host.weights.bytes, all);
  const Allocation offloaded = served(kGemma12b, "-c 4096", cards_of({80}));
  EXPECT_EQ(offloaded.devices.at(0).weights.bytes, all);
  EXPECT_EQ(offloaded.host.weights.bytes, Bytes{2} * 3840 * 262208);
  EXPECT_FALSE(offloaded.spill);
}

TEST(LlamaCppPlacement, ExpertsOnTheHostCostOnlyTheActiveOnesForEachToken) {
  const Allocation allocation = served(kQwen30bMoe, "-c 4096 --n-cpu-moe 12", cards_of({80}));
  const Bytes expert = Bytes{2} * 3 * 2048 * 768;
  EXPECT_EQ(allocation.host.weights.bytes, expert * 128 * 12 + Bytes{2} * 2048 * 151936);
  EXPECT_EQ(allocation.spill->what, "the experts of 12 layers on the CPU");
  EXPECT_EQ(allocation.spill->per_token, expert * 8 * 12);
}

TEST(LlamaCppPlacement, TheFirstOverrideThatMatchesCounts) {
  const auto spill = [](const std::string& flags) {
    return served(kQwen30bMoe, "-c 4096 " + flags, cards_of({80})).spill->what;
  };
  EXPECT_THAT(spill(R"(-ot 'blk\.[0-7]\.=CUDA0' --cpu-moe)"), HasSubstr("40 layers"));
  EXPECT_THAT(spill(R"(--cpu-moe -ot 'blk\.[0-7]\.=CUDA0')"), HasSubstr("48 layers"));
  EXPECT_THAT(refusal(kLlama8b, "-ot '(=CPU'"), HasSubstr("cannot read the pattern"));
}

TEST(LlamaCppPlacement, NoKvOffloadKeepsTheCacheOnTheHost) {
  const Allocation allocation = served(kLlama8b, "-c 8192 -nkvo", cards_of({80}));
  EXPECT_EQ(allocation.host.kv.bytes, kGiB);
  EXPECT_EQ(allocation.spill->what, "the cache on the CPU");
  EXPECT_EQ(allocation.spill->per_token, kGiB);
}

TEST(LlamaCppPlacement, SplittingWithinLayersLosesNoByte) {
  const Lines whole = all_lines(served(kLlama8b, "-c 8192", cards_of({80})));
  for (const std::string mode : {"row", "tensor"}) {
    const Allocation split =
        served(kLlama8b, "-c 8192 -ts 3,2,2 -sm " + mode, cards_of({80, 80, 80}));
    EXPECT_EQ(all_lines(split).weights.bytes, whole.weights.bytes);
    EXPECT_EQ(all_lines(split).kv.bytes, whole.kv.bytes);
    EXPECT_NE(all_lines(split).kv.evidence, Evidence::Calculated);
  }
}

TEST(LlamaCppPlacement, AProjectorComesWithHfButNotWithALocalFile) {
  const auto model = model_of(kLlama8b);
  model->projector =
      Weights{.tensors = {{.name = "mm.0.weight", .role = Role::Tower, .bytes = kGiB}}};
  const auto on_card = [&](const std::string& flags) {
    return engine().allocate(job_of(model, flags, cards_of({80}))).devices.at(0).weights.bytes;
  };
  EXPECT_EQ(on_card("-hf a/b"), on_card("-m b.gguf") + kGiB);
  EXPECT_EQ(on_card("-hf a/b --no-mmproj"), on_card("-m b.gguf"));
  EXPECT_EQ(on_card("-hf a/b --no-mmproj-offload"), on_card("-m b.gguf"));
}

TEST(LlamaCppPlacement, AProjectorFollowsItsOwnDeviceOrElseTheModels) {
  const auto model = model_of(kLlama8b);
  model->projector =
      Weights{.tensors = {{.name = "mm.0.weight", .role = Role::Tower, .bytes = kGiB}}};
  const auto on_first = [&](const std::string& flags, const std::string& release) {
    Job job = job_of(model, "-c 4096 -dev CUDA1 " + flags, cards_of({80, 80}));
    job.release = release;
    return engine().allocate(job).devices.at(0).weights.bytes;
  };
  EXPECT_EQ(on_first("-hf a/b", "b9222"), kGiB);
  EXPECT_EQ(on_first("-hf a/b", "v1.1.0"), Bytes{});
  EXPECT_EQ(on_first("-m b.gguf -mmu https://example.org/p.gguf -mmdev CUDA0", "v1.1.0"), kGiB);
}

TEST(LlamaCppPlacement, PerLayerEmbeddingsOnceLayWithTheOutputLayer) {
  // llama.cpp's pull request 21612, build 8711, moved them to the host.
  const auto on_card = [](const std::string& release, const char* format, Card::Vendor vendor) {
    Job job = job_of(model_of(R"({"model_type": "gemma3n_text"})", format), "-c 4096 -ngl 99",
                     cards_of({80}));
    job.release = release;
    job.hardware.cards[0].vendor = vendor;
    return engine().allocate(job).devices.at(0).weights.bytes;
  };
  // 262,144 tokens x 35 layers x 256 values, at 34 bytes for 32
  EXPECT_EQ(on_card("b8710", "Q8_0", Card::Vendor::Nvidia) -
                on_card("b8711", "Q8_0", Card::Vendor::Nvidia),
            Bytes{Count{262144} * 35 * 8 * 34});
  // CUDA cannot look up the rows of a K-quant.
  EXPECT_EQ(on_card("b8710", "Q6_K", Card::Vendor::Nvidia),
            on_card("b8711", "Q6_K", Card::Vendor::Nvidia));
  EXPECT_GT(on_card("b8710", "Q6_K", Card::Vendor::Apple),
            on_card("b8711", "Q6_K", Card::Vendor::Apple) + kGiB);
}

std::vector<Bytes> expert_cache(const std::string& placed, const std::string& cache,
                                const Hardware& hardware) {
  const std::string flags = "-c 4096 -ngl 99 " + placed;
  const Allocation without = served_by("", kQwen30bMoe, flags, hardware);
  const Allocation with = served_by("", kQwen30bMoe, flags + " " + cache, hardware);
  EXPECT_THAT(with.uncounted, ::testing::IsEmpty());
  EXPECT_EQ(with.host.weights.bytes, without.host.weights.bytes);
  std::vector<Bytes> sizes;
  for (std::size_t i = 0; i < hardware.cards.size(); ++i) {
    sizes.push_back(with.devices[i].weights.bytes - without.devices[i].weights.bytes);
  }
  return sizes;
}

TEST(LlamaCppExpertCache, TakesWholeExpertsUpToItsBudgetOrAllThatAreOnTheHost) {
  // By src/llama-moe-cache.cpp. An expert takes 9 MiB, and a layer has 128.
  const Hardware one = cards_of({80});
  EXPECT_THAT(expert_cache("-cmoe", "--moe-cache-mib 1000", one), ElementsAre(999 * kMiB));
  EXPECT_THAT(expert_cache("-ncmoe 1", "--moe-cache-mib 9000", one), ElementsAre(129 * (9 * kMiB)));
  EXPECT_THAT(expert_cache("-ncmoe 1", "--moe-cache-mib 9000 --moe-cache-cpu-share 0.5", one),
              ElementsAre(137 * (9 * kMiB)));
  EXPECT_THAT(expert_cache("", "--moe-cache-mib 1000", one), ElementsAre(Bytes{}));
  EXPECT_THAT(refusal(kLlama8b, "--moe-cache-mib 64", ""), HasSubstr("has no experts"));
}

TEST(LlamaCppExpertCache, IsSharedAmongTheCardsThatHaveExpertsOnTheHost) {
  const Hardware two = cards_of({80, 80});
  EXPECT_THAT(expert_cache("-cmoe -ts 3,1", "--moe-cache-mib 3600", two),
              ElementsAre(2700 * kMiB, 900 * kMiB));
  EXPECT_THAT(expert_cache("-ncmoe 8 -ts 3,1", "--moe-cache-mib 3600", two),
              ElementsAre(3600 * kMiB, Bytes{}));
}

TEST(LlamaCppScratch, HoldsASixteenBitCopyOfOneLayersQuantisedCacheOnCuda) {
  // llama.cpp's pull request 23907, build 9489.
  const auto scratch = [](const std::string& types, const std::string& release) {
    return served_by(release, kLlama8b, "-c 131072 -np 1 -ngl 99 " + types, cards_of({80}))
        .devices.at(0)
        .scratch;
  };
  const Bytes copy = Bytes{4096} * 131072;
  EXPECT_GT(scratch("-ctk q8_0 -ctv q8_0", "").bytes, copy + 128 * kMiB);
  EXPECT_LT(scratch("", "").bytes, copy);
  // Before that it was made outside the buffer, as the cache filled.
  const Figure older = scratch("-ctk q8_0 -ctv q8_0", "b9222");
  EXPECT_EQ(older.bytes, scratch("", "b9222").bytes);
  EXPECT_GT(older.high, older.bytes + copy);
}

TEST(LlamaCppScratch, TheHostHoldsTheInputsOfEachMicroBatchInFlight) {
  const auto on_host = [](const char* release, Hardware cards) {
    return served_by(release, kLlama8b, "-c 8192 -np 1 -ngl 99", std::move(cards))
        .host.scratch.bytes;
  };
  // The mask takes 16 MiB, and 512 embeddings 8 MiB. Public logs of older builds show 24 and 72.
  EXPECT_EQ(on_host("b7700", cards_of({24})), 24 * kMiB);
  EXPECT_EQ(on_host("b7700", cards_of({24, 24})), 72 * kMiB);
  EXPECT_EQ(on_host("b8224", cards_of({24})), 32 * kMiB);
}

TEST(LlamaCppScratch, HasLogitsForEachTokenDraftedFromNgrams) {
  const Allocation drafting = served_by("", kQwen35, "-c 4096 -np 4 --spec-type ngram-mod");
  // 4 slots x (1 + 64) tokens x 248,320 logits, and two copies of the hidden state
  EXPECT_EQ(drafting.host.scratch.bytes, Bytes{4} * (4 * 65 * 248320 + 2 * 4096 * 512));
}

TEST(LlamaCppScratch, VulkanLimitsOneAllocation) {
  // Without flash attention, the scores are 32 heads x 65,536 cells x 512 tokens x 4 bytes: 4 GiB.
  const auto on = [](const std::string& device, const std::string& flags, const char* release) {
    return served_by(release, kLlama8b, "-c 65536 -np 1 -ngl 99 -dev " + device + flags,
                     cards_of({80}));
  };
  EXPECT_FALSE(on("Vulkan0", "", "b6191").starts.value().yes);
  EXPECT_FALSE(on("Vulkan0", " -fa", "b6191").starts);
  EXPECT_FALSE(on("CUDA0", "", "b6191").starts);
  const Allocation newer = on("Vulkan0", " -fa off", "");
  EXPECT_FALSE(newer.starts);
  EXPECT_THAT(note_in(newer.notes, "vulkan-allocation"), HasSubstr("4.00 GiB in one piece"));
}

TEST(LlamaCppScratch, IsNearTheBuffersThatTheServerReserved) {
  for (const auto& [flags, mebibytes] :
       {std::pair{"-c 8192 -np 1", 274.5}, std::pair{"-c 131072 -np 1", 424.0},
        std::pair{"-c 32768 -np 1 -fa off", 2156.0}}) {
    const Figure scratch = served(kLlama8b, flags).host.scratch;
    EXPECT_NEAR(static_cast<double>(scratch.bytes.count >> 20), mebibytes, 0.05 * mebibytes);
    EXPECT_GE(scratch.high, scaled(kMiB, mebibytes));
  }
}

TEST(LlamaCppScratch, HasARangeThatHoldsTheAllocatorsGaps) {
  // b9222's buffers. They do not grow with the context: the logits start wherever the last block
  // happened to leave its result.
  for (const auto& [config, context, mebibytes] :
       {std::tuple{kLlama8b, "32768", 266.5}, std::tuple{kLlama8b, "65536", 358.5},
        std::tuple{kQwen35, "8192", 509.0}}) {
    const Figure scratch = served(config, std::string("-np 1 -c ") + context).host.scratch;
    EXPECT_LE(scratch.low, scaled(kMiB, mebibytes)) << context;
    EXPECT_GE(scratch.high, scaled(kMiB, mebibytes)) << context;
  }
}

TEST(LlamaCppScratch, IsTheSameOnTheCpuAndOnOneCard) {
  for (const std::string release : {"b7423", "b9222", "v1.0.0"}) {
    Job on_cpu = job_of(model_of(kLlama8b), "-c 65536 -np 1");
    Job on_card = job_of(model_of(kLlama8b), "-c 65536 -np 1 -ngl 99", cards_of({80}));
    on_cpu.release = on_card.release = release;
    EXPECT_EQ(engine().allocate(on_cpu).host.scratch.bytes,
              engine().allocate(on_card).devices.at(0).scratch.bytes)
        << release;
  }
}

TEST(LlamaCppScratch, HoldsOneCopyOfEachSlotsMambaState) {
  constexpr std::string_view kMamba2 = R"({"model_type": "mamba2", "vocab_size": 32768})";
  const Lines four = served(kMamba2, "-c 8192 -ub 64 -np 4").host;
  const Lines eight = served(kMamba2, "-c 8192 -ub 64 -np 8").host;
  // The state is that of all 64 layers, and the scan runs one layer at a time.
  EXPECT_EQ((eight.scratch.bytes - four.scratch.bytes) * 64, eight.state.bytes - four.state.bytes);
}

TEST(LlamaCppScratch, HoldsChameleonsLogitsTwice) {
  const auto on_card = [](const std::string& family) {
    const std::string config = R"({"vocab_size": 65536, "model_type": ")" + family + R"("})";
    return served(config, "-c 2048 -ngl 99", cards_of({80})).devices.at(0).scratch.bytes;
  };
  // 65,536 x 512 tokens x 4 bytes
  EXPECT_EQ(on_card("chameleon") - on_card("llama"), 128 * kMiB);
}

TEST(LlamaCppFit, ShrinksAContextThatWasNotGiven) {
  const Allocation allocation = served(kLlama8b, "", cards_of({24}));
  const Lines& card = allocation.devices.at(0);
  EXPECT_FALSE(allocation.spill);
  EXPECT_EQ(card.kv.evidence, Evidence::Estimated);
  EXPECT_THAT(note_in(allocation.notes, "fit-context"), HasSubstr("from 131,072"));
  // It leaves its margin of 1 GiB, and little more.
  EXPECT_LE(total(card).bytes, 23 * kGiB + 64 * kMiB);
  EXPECT_GE(total(card).bytes, 23 * kGiB - 256 * kMiB);
}

TEST(LlamaCppFit, MovesLayersOnlyWhenNoFlagPlacesThem) {
  const Allocation spilled = served(kLlama8b, "-c 8192", cards_of({12}));
  EXPECT_THAT(note_in(spilled.notes, "fit-spill"), HasSubstr("layers on the CPU"));
  EXPECT_LE(total(spilled.devices.at(0)).bytes, 11 * kGiB);
  for (const std::string flags : {"-ngl 99", "--fit off", "-ot nothing=CPU"}) {
    const Allocation kept = served(kLlama8b, "-c 8192 " + flags, cards_of({12}));
    EXPECT_FALSE(kept.spill);
    EXPECT_EQ(kept.devices.at(0).kv.evidence, Evidence::Calculated);
  }
  EXPECT_EQ(served(kLlama8b, "-c 0 -ngl 99", cards_of({24})).pool->blocks, 131072);
}

TEST(LlamaCppFit, AgreesWithThePublishedRunOnAnRtx4090) {
  // tools/fit-params/README.md in llama.cpp: with 24,077 MiB free, Qwen3-30B-A3B in f16 got a
  // context of 4,096, the experts of 34 layers on the CPU, and buffers of 898 and 12 MiB. That run
  // had 3.6 GiB less left than its first line says: its last shows 3,945 MiB unaccounted for.
  Hardware hardware = cards_of({0});
  hardware.cards[0].usable.bytes = (19187 + 1199 + 457) * kMiB;
  const Allocation fitted = served(kQwen30bMoe, "", hardware);
  EXPECT_EQ(fitted.pool->blocks, 4096);
  EXPECT_THAT(fitted.spill->what, ::testing::ContainsRegex("^the experts of 3[45] layers"));

  const Allocation given = served_by("b6999", kQwen30bMoe, "-ngl 48 --n-cpu-moe 34", hardware);
  EXPECT_NEAR(static_cast<double>(given.devices.at(0).scratch.bytes.count >> 20), 898, 20);
  EXPECT_EQ(given.host.scratch.bytes, 12 * kMiB);
}

TEST(LlamaCppFit, KeepsMostOfItsMarginOnEveryCard) {
  // Filling one card can enlarge the compute buffer of another that was filled before it.
  for (const std::string_view config : {kLlama8b, kGemma12b, kQwen30bMoe, kQwen35}) {
    for (const Hardware& hardware : {cards_of({8, 12}), cards_of({24, 6, 16}), cards_of({4})}) {
      const Allocation allocation = served(config, "-c 16384", hardware);
      for (std::size_t i = 0; i < hardware.cards.size(); ++i) {
        EXPECT_LE(total(allocation.devices[i]).bytes, hardware.cards[i].usable.bytes - 768 * kMiB);
      }
    }
  }
}

}  // namespace llamacpp_placement_test
}  // namespace kvgauge::llamacpp
