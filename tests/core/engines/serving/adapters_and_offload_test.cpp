#include <fmt/core.h>

#include "kvgauge/kvgauge.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"

namespace kvgauge {
namespace serving_adapters_and_offload_test {

Answer served(std::string_view hardware, std::string_view command) {
  return size(question_from(fmt::format("{} -- {}", hardware, command)));
}

/// What `flags` add to the first card's weights.
Bytes added_weights(std::string_view cards, const std::string& command, const std::string& flags) {
  const auto weights = [&](const std::string& whole) {
    return served(fmt::format("--gpu {}", cards), whole).devices.front().lines.weights.bytes;
  };
  return weights(command + " " + flags) - weights(command);
}

TEST(AdapterSlots, AreWhatVllmsOwnLayersAllocate) {
  // One layer of each, by tools/vllm_sweep/lora_probe.py on vLLM 0.36.
  EXPECT_EQ(added_weights("h100", "vllm serve llama-3.1-8b", "--enable-lora"),
            Bytes{2'621'440} * 32);
  EXPECT_EQ(added_weights("h200", "vllm serve qwen3-30b-a3b", "--enable-lora --max-loras 2"),
            Bytes{35'229'696} * 48 * 2);
}

TEST(AdapterSlots, AreHalfSplitOverRanksUnlessFullySharded) {
  const std::string command = "vllm serve llama-3.1-8b -tp 2";
  const std::string flags = "--enable-lora --lora-target-modules o_proj";
  // A is 16 x 4,096 / 2 and B is 4,096 x 16, in 2 bytes and 32 layers.
  EXPECT_EQ(added_weights("h100:2", command, flags), Bytes{64} * 16 * (2048 + 4096));
  EXPECT_EQ(added_weights("h100:2", command, flags + " --fully-sharded-loras"),
            Bytes{64} * 16 * 4096);
}

TEST(AdapterSlots, AreEightOnSglangAndNeedTheirRank) {
  const std::string command = "sglang serve llama-3.1-8b --enable-lora";
  EXPECT_EQ(added_weights("h100", command, "--max-lora-rank 16"), Bytes{2'621'440} * 32 * 8);
  EXPECT_TRUE(served("--gpu h100", command).verdict.cannot_tell);
}

TEST(HostCache, IsJudgedAgainstTheHostsMemory) {
  const auto offloading = [](int size) {
    return served("--gpu h100 --ram 64GiB",
                  fmt::format("vllm serve qwen3-8b --kv-offloading-size {}", size));
  };
  EXPECT_EQ(offloading(20).host.lines.kv.bytes, 20 * kGiB);
  EXPECT_EQ(offloading(20).verdict.fits, true);
  EXPECT_EQ(offloading(200).verdict.fits, false);
}

TEST(HostCache, FollowsTheConnectors) {
  const Answer answer =
      served("--gpu h100:2 --ram 256GiB", R"(vllm serve qwen3-8b -tp 2 --kv-transfer-config '{
      "kv_connector": "MultiConnector", "kv_connector_extra_config": {"connectors": [
      {"kv_connector": "NixlConnector"}, {"kv_connector": "SimpleCPUOffloadConnector",
      "kv_connector_extra_config": {"cpu_bytes_to_use_per_rank": 1000}}]}}')");
  EXPECT_EQ(answer.host.lines.kv.bytes, Bytes{2000});
  EXPECT_EQ(answer.verdict.fits, true);
  EXPECT_TRUE(
      served("--gpu h100", R"(vllm serve qwen3-8b --kv-transfer-config '{"kv_connector": "Mine"}')")
          .verdict.cannot_tell);
}

TEST(HostCache, IsAMultipleOfSglangsPoolsOrAFixedSize) {
  const std::string command = "sglang serve qwen3-8b --tp 2 --enable-hierarchical-cache";
  const Answer answer = served("--gpu h100:2", command + " --hicache-ratio 3");
  EXPECT_EQ(answer.host.lines.kv.bytes, answer.devices.front().lines.kv.bytes * 2 * 3);
  EXPECT_EQ(served("--gpu h100:2", command + " --hicache-size 30").host.lines.kv.bytes,
            Bytes{60'000'000'000});
}

TEST(WeightOffload, KeepsRoomForTheLayerThatIsFetched) {
  // A layer of Llama 3.1 8B has 218,112,000 parameters. 8 leave the card, and room for 1 stays.
  EXPECT_EQ(added_weights("h100", "vllm serve llama-3.1-8b", "--offload-group-size 4"),
            Bytes{218'112'000} * 2 * -7);
  EXPECT_EQ(added_weights("h100", "sglang serve llama-3.1-8b", "--cpu-offload-gb 4"),
            Bytes{218'112'000} * 2 - 4 * kGiB);
}

TEST(PagedExperts, StayOnTheHostAndFillWhatThePoolLeaves) {
  const std::string command =
      "sglang serve qwen3-30b-a3b --context-length 8192 --enable-paged-experts";
  const Bytes expert = Bytes{2} * 3 * 2048 * 768 * 48;
  EXPECT_EQ(added_weights("h100", command, "--paged-experts-num-resident 28"), expert * -100);
  const Answer small = served("--gpu rtx4090 --ram 96GiB", command);
  EXPECT_EQ(small.verdict.fits, true);
  EXPECT_EQ(small.host.lines.weights.bytes, expert * 128);
  EXPECT_GT(small.devices.front().lines.weights.bytes, 15 * kGiB);
}

TEST(DraftLayers, AreFoundAsTheRecipesAskForThem) {
  for (const char* command :
       {"vllm serve Qwen/Qwen3-Next-80B-A3B-Instruct -tp 4 --spec-method mtp --spec-tokens 2",
        "vllm serve qwen3.5-9b -tp 4 --spec-method mtp --spec-model qwen3.5-9b"}) {
    const std::string whole = command;
    const std::size_t flags = whole.find(" --spec");
    EXPECT_GT(added_weights("h100:4", whole.substr(0, flags), whole.substr(flags)), Bytes{});
  }
}

TEST(DraftHead, BorrowsTheServedModelsTables) {
  const ScratchFolder folder;
  const std::string head =
      folder.write("head.json", R"({"model_type": "llama", "num_hidden_layers": 1,
      "hidden_size": 4096, "num_attention_heads": 32, "num_key_value_heads": 8,
      "intermediate_size": 14336, "vocab_size": 128256, "draft_vocab_size": 32000})");
  // A layer, the last norm, 32,000 rows of logits, and four squares that join hidden states.
  EXPECT_EQ(added_weights("h100", "vllm serve llama-3.1-8b",
                          "--spec-method eagle3 --spec-tokens 3 --spec-model " + head),
            Bytes{2} * (218'112'000 + 4096 + 32'000 * 4096 + 4 * 4096 * 4096));
}

}  // namespace serving_adapters_and_offload_test
}  // namespace kvgauge
