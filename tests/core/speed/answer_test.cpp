#include <fmt/core.h>
#include <gmock/gmock.h>

#include <string>

#include "kvgauge/kvgauge.h"
#include "support/program.h"

namespace kvgauge {
namespace speed_answer_test {

using testing::HasSubstr;

Speed speed_for(const std::string& options) { return size(question_from(options)).speed.value(); }
double decode_for(const std::string& options) { return speed_for(options).decode.value; }

const std::string kShort = " --input 512 --output 128 ";
const std::string kSmallGguf = "llama-3.1-8b --weights Q4_K_M --engine llama.cpp";

TEST(SpeedInAnswer, OneAnswerStaysUnderTheBandwidthsLimitAndNearIt) {
  // 15.0 GB without the embedding, at 1,008 GB a second.
  const Speed speed = speed_for("llama-3.1-8b --engine llama.cpp --gpu rtx4090" + kShort);
  EXPECT_LT(speed.decode.value, 1008 / 15.0);
  EXPECT_GT(speed.decode.value, 0.7 * 1008 / 15.0);
  EXPECT_EQ(speed.decode_bound, Bound::Weights);
  EXPECT_EQ(speed.prefill_bound, Bound::Arithmetic);
  EXPECT_LT(speed.decode.low, speed.decode.value);
  EXPECT_GT(speed.decode.high, speed.decode.value);
  EXPECT_DOUBLE_EQ(speed.prefill.value * speed.first_token.value, 512);
}

TEST(SpeedInAnswer, HasFourFiguresInJsonAndALineOfText) {
  const std::string line = "size llama-3.1-8b --gpu h100 --sequences 4" + kShort;
  const Json speed = json_from(line)["speed"];
  for (const char* key : {"decode", "prefill", "first_token", "throughput"}) {
    EXPECT_LT(speed[key]["low"].real(), speed[key]["value"].real()) << key;
    EXPECT_EQ(speed[key]["evidence"], Json("estimated")) << key;
  }
  EXPECT_EQ(speed["decode_bound"], Json("weights"));
  EXPECT_EQ(speed["running"], Json(4));
  EXPECT_THAT(run_line(line).output, HasSubstr("tokens a second each"));
}

TEST(SpeedInAnswer, IsNullWithoutAStartOrAKnownCard) {
  for (const char* options : {"llama-3.1-70b --gpu rtx4090", "llama-3.1-8b --gpu 80GiB",
                              "llama-3.1-8b --engine vllm", "llama-3.1-8b"}) {
    EXPECT_FALSE(size(question_from(options + kShort)).speed) << options;
  }
}

TEST(SpeedInAnswer, Fp8IsAsFastHoweverItIsAskedFor) {
  for (const std::string server : {"vllm serve m", "sglang serve --model-path m"}) {
    const std::string start = "llama-3.1-8b --gpu h100" + kShort;
    const Speed planned = speed_for(fmt::format("{}--weights fp8 -- {}", start, server));
    const Speed loaded = speed_for(fmt::format("{}-- {} --quantization fp8", start, server));
    EXPECT_NEAR(planned.decode.value / loaded.decode.value, 1, 0.01) << server;
    EXPECT_NEAR(planned.prefill.value / loaded.prefill.value, 1, 0.01) << server;
    EXPECT_GT(planned.decode.value, 1.25 * decode_for(fmt::format("{}-- {}", start, server)))
        << server;
  }
}

TEST(SpeedInAnswer, ABatchReachesMoreExpertsButTheSameDenseWeights) {
  const auto slowing = [](const std::string& model) {
    const std::string start = model + " --gpu h200 --input 16 --output 128 --sequences ";
    return decode_for(start + "1") / decode_for(start + "32");
  };
  EXPECT_LT(slowing("qwen3-32b"), 1.25);
  EXPECT_GT(slowing("qwen3-30b-a3b"), 1.8);
}

TEST(SpeedInAnswer, DepthSlowsFullAttentionMoreThanWindowsOrState) {
  const auto slowing = [](const std::string& model) {
    const std::string start = model + " --engine vllm --gpu h200 --output 16 --input ";
    return 1 / decode_for(start + "120000") - 1 / decode_for(start + "2000");
  };
  // A position holds 320 KiB, 80 KiB in Gemma's full layers, and 64 KiB in Qwen's.
  const double full = slowing("llama-3.1-70b --weights fp8");
  EXPECT_NEAR(slowing("gemma-3-27b") / full, 80 / 320.0, 0.06);
  EXPECT_NEAR(slowing("qwen3.5-27b") / full, 64 / 320.0, 0.06);
}

TEST(SpeedInAnswer, AttentionBoundsALongPrompt) {
  const std::string start = "llama-3.1-8b --gpu h100 --output 1 --input ";
  const Speed longer = speed_for(start + "120000");
  EXPECT_EQ(longer.prefill_bound, Bound::Attention);
  EXPECT_LT(longer.prefill.value, speed_for(start + "8000").prefill.value / 2);
}

TEST(SpeedInAnswer, OtherClientsPromptsHoldAnAnswerUp) {
  const std::string start = "llama-3.1-8b --gpu h100 --sequences 32 ";
  const Speed prompts = speed_for(start + "--input 4000 --output 50");
  EXPECT_EQ(prompts.decode_bound, Bound::Prompts);
  EXPECT_LT(prompts.decode.value, decode_for(start + "--input 2000 --output 4000") / 2);
  EXPECT_LT(prompts.throughput.value, 32 * prompts.decode.value);
  EXPECT_GT(decode_for(start + "--input 4000 --output 50 --shared-prefix 3840"),
            2 * prompts.decode.value);
}

TEST(SpeedInAnswer, ClientsBeyondTheSlotsWait) {
  const Speed speed = speed_for("llama-3.1-8b --gpu h100 --sequences 8" + kShort +
                                "-- llama-server -c 4096 -np 2 -ngl 99");
  EXPECT_EQ(speed.clients, 8);
  EXPECT_EQ(speed.running, 2);
}

TEST(SpeedInAnswer, CardsWorkAtOnceOnlyWithTensorParallelism) {
  const auto served = [](const std::string& cards, const std::string& flags, int clients = 1) {
    return speed_for("qwen3-32b --gpu " + cards + kShort + "--sequences " +
                     std::to_string(clients) + " -- vllm serve m --max-model-len 1024 " + flags);
  };
  const double one = served("h100", "").decode.value;
  EXPECT_GT(served("h100:2", "-tp 2").decode.value, 1.5 * one);
  EXPECT_LT(served("h100:2", "-tp 2").decode.value, 2 * one);
  EXPECT_NEAR(served("h100:2", "-pp 2").decode.value / one, 1, 0.05);
  EXPECT_NEAR(
      served("h100:2", "-dp 2", 16).throughput.value / served("h100", "", 8).throughput.value, 2,
      0.01);
  // Sixteen cards are two nodes, and every all-reduce then crosses the network.
  EXPECT_EQ(served("h100:16", "-tp 16").decode_bound, Bound::Links);
  EXPECT_EQ(served("l40s:8", "-tp 8").prefill_bound, Bound::Links);
}

TEST(SpeedInAnswer, ExpertsOnTheCpuFollowTheHostsBandwidth) {
  const auto offloaded = [](const std::string& more) {
    return speed_for("qwen3-30b-a3b --weights Q4_K_M --gpu rtx4070 --input 4096 --output 128 " +
                     more + " -- llama-server -c 8192 -np 1 -ngl 99 --cpu-moe");
  };
  const Speed assumed = offloaded("");
  const Speed slow = offloaded("--ram-bandwidth 30");
  EXPECT_EQ(assumed.decode_bound, Bound::Host);
  // A prompt has the experts copied to the card.
  EXPECT_EQ(assumed.prefill_bound, Bound::Bus);
  EXPECT_THAT(assumed.decode.basis, HasSubstr("60 GB/s"));
  EXPECT_LT(slow.decode.value, 0.7 * assumed.decode.value);
  EXPECT_LT(slow.decode.high / slow.decode.low, assumed.decode.high / assumed.decode.low);
}

TEST(SpeedInAnswer, AServersOffloadedWeightsCrossTheBusForEachToken) {
  for (const std::string server : {"vllm serve m", "sglang serve --model-path m"}) {
    const Speed speed =
        speed_for(fmt::format("llama-3.1-8b --gpu rtx4090{}-- {}{} --cpu-offload-gb 4", kShort,
                              server, server.starts_with("vllm") ? " --max-model-len 1024" : ""));
    EXPECT_EQ(speed.decode_bound, Bound::Bus) << server;
    // 4 GiB at the 32 GB a second of PCIe 4.0.
    EXPECT_LT(speed.decode.value, 32 / 4.3) << server;
  }
}

TEST(SpeedInAnswer, WithNoCardTheRangeIsWide) {
  // 4.6 GB at the assumed 60 GB a second.
  const Speed speed = speed_for(kSmallGguf + kShort);
  EXPECT_LT(speed.decode.value, 60 / 4.6);
  EXPECT_GT(speed.decode.high / speed.decode.low, 5);
  EXPECT_NEAR(decode_for(kSmallGguf + kShort + "--ram-bandwidth 120") / speed.decode.value, 2, 0.1);
}

TEST(SpeedInAnswer, DraftingCountsOnlyWithAnAcceptanceRate) {
  const std::string start = "qwen3-32b --gpu h200" + kShort;
  const std::string drafts =
      R"( -- vllm serve m --speculative-config '{"method":"ngram","num_speculative_tokens":3}')";
  const double plain = decode_for(start + "-- vllm serve m");
  const Speed unknown = speed_for(start + drafts);
  EXPECT_DOUBLE_EQ(unknown.decode.value, plain);
  EXPECT_THAT(unknown.decode.basis, HasSubstr("--acceptance"));
  EXPECT_GT(unknown.decode.high, 2 * plain);
  // 1 + 1/2 + 1/4 + 1/8 tokens for a step that reads the same weights.
  EXPECT_NEAR(decode_for(start + "--acceptance 0.5" + drafts) / plain, 1.875, 0.05);
  EXPECT_LT(decode_for(start + "--acceptance 0" + drafts), plain);
}

TEST(SpeedInAnswer, RefusesRatesThatCannotBe) {
  for (const std::string option : {"--acceptance 70", "--ram-bandwidth 0"}) {
    const cli::Outcome outcome = run_line("size llama-3.1-8b --context 1k " + option);
    EXPECT_EQ(outcome.status, cli::kRefused);
    EXPECT_THAT(outcome.messages, HasSubstr(option + ": must be from"));
  }
}

}  // namespace speed_answer_test
}  // namespace kvgauge
