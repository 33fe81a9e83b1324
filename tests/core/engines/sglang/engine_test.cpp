#include <random>

#include "core/engines/sglang/jobs.h"

namespace kvgauge::sglang {
namespace sglang_engine_test {

Allocation allocate(const Job& job) { return engine().allocate(job); }

double in_gib(Bytes bytes) { return static_cast<double>(bytes.count) / 0x1p30; }

TEST(Sglang, AllocatesWhatAPublicLogShows) {
  // vllm-project/vllm issue 21348: 367,404 tokens on each of 4 ranks, K and V of 8.23 GB each.
  const Allocation allocation =
      allocate(job_for("qwen3-235b-a22b", "", "--tp 4 --max-total-tokens 367404"));

  ASSERT_EQ(allocation.devices.size(), 4U);
  EXPECT_NEAR(in_gib(allocation.devices[3].kv.bytes), 16.46, 0.011);
  EXPECT_EQ(allocation.devices[3].kv.evidence, Evidence::Calculated);
  EXPECT_TRUE(allocation.starts->yes);
}

TEST(Sglang, ThePoolIsTheFractionOfFreeMemoryLessTheWeights) {
  const Allocation allocation = allocate(job_for("qwen3-8b", "h100", "--mem-fraction-static 0.8"));

  // 0.8 x (79.19 GiB less 0.59 of context) - 15.26 of weights - 0.15 of buffers
  EXPECT_NEAR(in_gib(allocation.pool->size.bytes), 47.48, 0.02);
  EXPECT_EQ(allocation.devices[0].kv.evidence, Evidence::Estimated);
  EXPECT_LT(allocation.devices[0].kv.low, allocation.devices[0].kv.high);
  EXPECT_TRUE(allocation.starts->yes);
  EXPECT_EQ(allocation.capacity->count, 8);
}

TEST(Sglang, ItsOwnProcessesTakeFromAGb10sFreeMemory) {
  Job job = job_for("qwen3-8b", "gb10", "--mem-fraction-static 0.5");
  const Bytes unified = allocate(job).pool->size.bytes;
  job.hardware.cards[0].shared.reset();
  // Half of the 5 GiB that the server and one rank are taken to hold on the host.
  EXPECT_NEAR(in_gib(allocate(job).pool->size.bytes - unified), 2.5, 0.01);
}

TEST(Sglang, GroupsAddUpToTheDevicesLines) {
  const Allocation allocation =
      allocate(job_for("qwen3.5-27b", "h100:9", "--tp 2 --pp-size 2 --dp 2"));
  Bytes lines;
  Bytes groups;
  for (const Lines& device : allocation.devices) lines += device.kv.bytes + device.state.bytes;
  for (const CacheGroup& group : allocation.groups) groups += group.bytes;

  EXPECT_EQ(groups, lines);
  EXPECT_EQ(total(allocation.devices[8]).bytes, Bytes{});
  EXPECT_THAT(note_in(allocation.notes, "unused-cards"), HasSubstr("1 card"));
}

TEST(Sglang, StartsWithAPoolBelowItsContextButDoesNotHoldThatLength) {
  const Job job = job_for("llama-3.1-8b", "rtx4090");
  const Allocation allocation = allocate(job);

  EXPECT_TRUE(allocation.starts->yes);
  EXPECT_LT(allocation.capacity->length, Positions{131'072});
  EXPECT_NE(note_in(allocation.notes, "pool-below-context"), "");
  EXPECT_TRUE(allocate(with_load(job, 1, allocation.capacity->length.count)).holds_load->yes);
  EXPECT_FALSE(allocate(with_load(job, 1, allocation.capacity->length.count + 1)).holds_load->yes);
}

TEST(Sglang, MustHoldAContextThatTheCommandStates) {
  const auto with = [](const std::string& flags) {
    return allocate(job_for("llama-3.1-8b", "rtx4090", flags));
  };
  EXPECT_FALSE(with("").holds_load.has_value());
  EXPECT_TRUE(with("--context-length 131072").starts->yes);
  EXPECT_FALSE(with("--context-length 131072").holds_load->yes);
  EXPECT_TRUE(with("--context-length 8192 --max-total-tokens 8192").holds_load->yes);
}

TEST(Sglang, NamesWhyItDoesNotStart) {
  const auto reason = [](const Job& job) { return allocate(job).starts->reason; };
  EXPECT_THAT(reason(job_for("qwen3-32b", "rtx4090")), HasSubstr("the weights leave no room"));
  EXPECT_THAT(reason(job_for("qwen3-8b", "h100", "--mem-fraction-static 0.995")),
              HasSubstr("the static fraction leaves"));
  EXPECT_THAT(reason(job_for("qwen3-4b", "rtx4090,rtx3060", "--tp 2")), HasSubstr("unbalanced"));
  // 2,049 requests x 10,485,760 positions x 4 bytes is 80 GiB.
  EXPECT_THAT(reason(job_for("llama-4-scout", "h100:8", "--tp 8")), HasSubstr("request table"));
}

TEST(Sglang, WithoutCardsItGivesWhatTheLoadNeedsAndNoVerdict) {
  const Allocation allocation = allocate(with_load(job_for("qwen3-8b", ""), 4, 1000));

  // 36 layers x 8 heads x 256 x 2 bytes, for 4,000 tokens, a page kept free and the spare page
  EXPECT_EQ(allocation.devices[0].kv.bytes, Bytes{147'456} * 4002);
  EXPECT_EQ(allocation.useful_bytes, Bytes{147'456} * 4000);
  EXPECT_FALSE(allocation.starts || allocation.pool || allocation.holds_load);
}

TEST(Sglang, DoesNotStartOnACardOlderThanTuring) {
  EXPECT_TRUE(engine().allocate(job_for("qwen3-0.6b", "t4")).starts->yes);
  EXPECT_FALSE(engine().allocate(job_for("qwen3-0.6b", "v100-32gb")).starts->yes);
}

TEST(Sglang, WritesTheOptionsAndTheLoadAsFlags) {
  Job job = with_load(job_for("qwen3.5-27b", "h100:2"), 6, 8192);
  job.command = std::nullopt;
  Model built_in = *job.model;
  built_in.source = {.kind = Provenance::Kind::BuiltIn, .hub_id = "Qwen/Qwen3.5-27B"};
  job.model = std::make_shared<Model>(built_in);
  job.options.kv_dtype = "fp8";

  EXPECT_EQ(shell_text(engine().command_for(job, {.capacity = true, .split = true})),
            "python -m sglang.launch_server --model-path Qwen/Qwen3.5-27B "
            "--kv-cache-dtype fp8_e4m3 --tp-size 2 --context-length 8192 --max-running-requests 6 "
            "--max-mamba-cache-size 30");
}

TEST(Sglang, FlagsWrittenForALoadHoldItAndAreStable) {
  std::mt19937 random(7);
  for (const char* model : {"qwen3-8b", "gpt-oss-20b", "qwen3.5-9b", "deepseek-v2-lite"}) {
    for (const char* flags :
         {"", "--page-size 16 --dp 2", "--disable-radix-cache --tp 2 --attn-dp-size 2"}) {
      const Job base = job_for(model, "", std::string(flags) + " --max-total-tokens 64");
      for (int trial = 0; trial < 8; ++trial) {
        Job job =
            with_load(base, std::uniform_int_distribution<Count>(1, 40)(random),
                      std::uniform_int_distribution<Count>(1, Count{9} << (2 * trial))(random));
        job.command = engine().command_for(job, {.capacity = true});
        SCOPED_TRACE(shell_text(*job.command));
        const Allocation allocation = allocate(job);

        EXPECT_EQ(allocation.starts->reason + allocation.holds_load->reason, "");
        EXPECT_EQ(engine().command_for(job, {.capacity = true}), *job.command);
      }
    }
  }
}

TEST(Sglang, ALeverRaisesTheFractionUntilTheLoadFits) {
  const Job job = with_load(job_for("qwen3-8b", "rtx4090"), 2, 12'000);
  ASSERT_FALSE(allocate(job).holds_load->yes);

  const Lever raise = engine().levers(job).front();
  const auto enough = std::ranges::find_if(
      raise, [](const Change& change) { return allocate(change.job).holds_load->yes; });

  // (15.26 GiB of weights + 0.15 + 3.30 of cache) / 23.27 free is 0.804.
  ASSERT_NE(enough, raise.end());
  EXPECT_EQ(enough->summary, "--mem-fraction-static 0.81");
}

}  // namespace sglang_engine_test
}  // namespace kvgauge::sglang
