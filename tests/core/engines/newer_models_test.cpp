#include "base/embedded.h"
#include "base/text.h"
#include "engines/engine.h"
#include "input/cards.h"
#include "model/weight_plan.h"
#include "plan/card_list.h"
#include "support/counted.h"
#include "support/expect.h"

namespace kvgauge {
namespace engines_newer_models_test {

Job built_in_job(std::string_view name, std::string_view cards) {
  static const std::vector<Card> known = parse_cards(embedded_file("cards.toml"), "cards.toml");
  return {.model = std::make_shared<Model>(counted_built_in(name)),
          .model_argument = std::string(name),
          .hardware = {cards.empty() ? std::vector<Card>() : cards_from(cards, known)}};
}

Allocation run_by(std::string_view engine, const std::string& command, std::string_view name,
                  std::string_view cards = "", const std::string& release = "") {
  Job job = built_in_job(name, cards);
  job.command = command_from(shell_words(command));
  job.release = release;
  return engine_named(engine).allocate(job);
}

Lines everywhere(const Allocation& allocation) {
  Lines sum = allocation.host;
  for (const Lines& device : allocation.devices) sum += device;
  return sum;
}

// From vLLM 0.36's own planner, on a pretended H100.
TEST(NewerModels, FillVllmsPoolAsItsPlannerDoes) {
  const std::tuple<const char*, const char*, Count> expected[] = {
      {"qwen3.8-flash-next", "", 529}, {"qwen3.8-flash-next", "-tp 4 --kv-cache-dtype fp8", 1941},
      {"glm-5.3-flash", "", 424},      {"glm-5.3-flash", "-tp 8 --no-enable-prefix-caching", 2875},
      {"minimax-m3", "", 1220},        {"minimax-m3", "-tp 4 --kv-cache-dtype fp8", 5601},
      {"inkling-2-mini", "", 10'240},  {"inkling-2-mini", "-tp 2", 20'480}};
  const std::string command =
      "vllm serve m --kv-cache-memory-bytes 21474836480 --language-model-only --max-model-len "
      "32768 ";
  for (const auto& [name, flags, blocks] : expected) {
    EXPECT_EQ(run_by("vllm", command + flags, name, "h100:8", "0.36").pool.value().blocks, blocks)
        << name << ' ' << flags;
  }
}

// SGLang 1.0.1's own arguments give these pages and static fractions, on pretended H200s.
TEST(NewerModels, TakeSglangsPagesAndFractions) {
  const std::tuple<const char*, Count, const char*> expected[] = {
      {"qwen3.8-flash-next", 64, "0.826"},
      {"glm-5.3-flash", 256, "0.842"},
      {"minimax-m3", 128, "0.848"}};
  for (const auto& [name, page, fraction] : expected) {
    const Allocation allocation =
        run_by("sglang", "sglang serve --model-path m --tp-size 8", name, "h200:8");
    EXPECT_EQ(allocation.pool.value().block_size, Positions{page}) << name;
    EXPECT_THAT(allocation.notes,
                ::testing::Contains(::testing::Field(&Note::text, ::testing::HasSubstr(fraction))))
        << name;
  }
}

// By llama.cpp 1.0's source. A published log of the first has the same 6,144 MiB and 112.57 MiB.
TEST(NewerModels, HaveLlamaCppsIndexersLoopsAndEntries) {
  const auto lines = [](std::string_view name, const std::string& flags) {
    return everywhere(run_by("llama.cpp", "llama-server " + flags, name));
  };
  const Lines qwen = lines("qwen3.8-flash-next", "-c 262144 -np 1");
  EXPECT_EQ(qwen.kv.bytes, 6144 * kMiB + Bytes{12L * 2 * 128 * 2} * 262'144);
  EXPECT_EQ(qwen.kv.evidence, Evidence::FromSource);
  EXPECT_NEAR(static_cast<double>(qwen.state.bytes.count) / (1 << 20), 112.57, 0.4);
  EXPECT_EQ(lines("glm-5.3-flash", "-c 4096").kv.bytes, Bytes{11L * (512 + 3 * 128) * 2} * 4096);
  EXPECT_EQ(lines("minimax-m3", "-c 4096").kv.bytes, Bytes{(60 * 1024 + 57 * 256) * 2L} * 4096);
  // Of 48 passes through a layer, 8 keep every position, and 40 a window and a micro-batch.
  EXPECT_EQ(lines("inkling-2-mini", "-c 8192 -np 1").kv.bytes,
            Bytes{4096} * (8 * 8192 + 40 * 1536));
  // 43 windows of 768 cells; 21 layers at a ratio of 4, with an indexer, and 20 at 128.
  const Bytes slot = Bytes{2} * (43 * 768 * 512 + 21 * 2048 * 640 + 20 * 256 * 512);
  EXPECT_EQ(lines("deepseek-v4-flash", "-c 8192 -np 1").kv.bytes, slot);
  EXPECT_EQ(lines("deepseek-v4-flash", "-c 8192 -np 4 -kvu").kv.bytes, slot * 4);
}

TEST(Encoders, AreServedForEmbeddingsWithoutACache) {
  const std::pair<const char*, const char*> expected[] = {{"llama.cpp", "--embedding"},
                                                          {"ollama", " text"},
                                                          {"vllm", "--runner pooling"},
                                                          {"sglang", "--is-embedding"}};
  for (const auto& [name, words] : expected) {
    const Engine& engine = engine_named(name);
    Job job = built_in_job("bge-large-en", "rtx4090");
    job.load = uniform(1, Positions{512});
    job.command = engine.command_for(job, {.capacity = true});
    EXPECT_THAT(shell_text(*job.command), ::testing::HasSubstr(words));
    const Allocation allocation = engine.allocate(job);
    EXPECT_TRUE(allocation.holds_load.value().yes) << name;
    // SGLang cannot start without a pool.
    EXPECT_LE(everywhere(allocation).kv.bytes, engine.name == "sglang" ? 64 * kMiB : Bytes{})
        << name;
  }
}

TEST(Encoders, ReadEachInputInOneOfLlamaCppsMicroBatches) {
  const Engine& engine = engine_named("llama.cpp");
  Job job = built_in_job("modernbert-base", "");
  job.load = uniform(1, Positions{2048});
  job.command = command_from(shell_words("llama-server --embeddings -c 2048"));
  EXPECT_FALSE(engine.allocate(job).holds_load.value().yes);
  job.command = engine.command_for(job, {.capacity = true});
  EXPECT_TRUE(engine.allocate(job).holds_load.value().yes);
}

TEST(Encoders, RunAsManyAtOnceAsVllmsBatchHolds) {
  const Engine& engine = engine_named("vllm");
  Job job = built_in_job("bge-large-en", "rtx4090");
  job.load = uniform(64, Positions{512});
  job.command = command_from(shell_words("vllm serve m --max-num-batched-tokens 8192"));
  EXPECT_FALSE(engine.allocate(job).holds_load.value().yes);
  job.command = engine.command_for(job, {.capacity = true});
  EXPECT_TRUE(engine.allocate(job).holds_load.value().yes);
}

// The sizes of files that Unsloth published, and that no range was fitted on.
TEST(DynamicMixes, HoldPublishedFilesInTheirRanges) {
  const std::tuple<const char*, const char*, Count> files[] = {
      {"qwen3-8b", "UD-IQ1_S", 2'275'379'008}, {"qwen3-8b", "ud-iq1_m", 2'396'489'536}};
  for (const auto& [name, mix, size] : files) {
    const Weights weights = weights_as(counted_built_in(name), mix);
    const Figure figure = share_of(weights, bytes_of(weights));
    EXPECT_EQ(weights.format, upper(mix));
    EXPECT_EQ(figure.evidence, Evidence::Estimated);
    EXPECT_TRUE(figure.low <= Bytes{size} && Bytes{size} <= figure.high) << mix;
  }
  EXPECT_TRUE(is_gguf_format("UD-Q4_K_XL"));
}

}  // namespace engines_newer_models_test
}  // namespace kvgauge
