#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "support/expect.h"
#include "support/files.h"
#include "support/program.h"

namespace kvgauge {
namespace ask_metrics_test {

using ::testing::Not;

/// As prometheus_client writes one, with vLLM's buckets for a --max-model-len of 32,768.
std::string scraped_histogram(const std::string& name, const std::string& labels,
                              const std::vector<int>& values) {
  std::string text = fmt::format("# TYPE {} histogram\n", name);
  for (const int bound : {1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000, 20000}) {
    text += fmt::format("{}_bucket{{{},le=\"{}.0\"}} {}.0\n", name, labels, bound,
                        std::ranges::count_if(values, [&](int value) { return value <= bound; }));
  }
  return text + fmt::format(
                    "{0}_bucket{{{1},le=\"+Inf\"}} {2}.0\n{0}_count{{{1}}} {2}.0\n"
                    "{0}_sum{{{1}}} {3}.0\n",
                    name, labels, values.size(), std::accumulate(values.begin(), values.end(), 0));
}

struct VllmScrape {
  std::vector<int> inputs = {600, 800, 1000, 7600};
  std::vector<int> outputs = {100, 200, 300, 400};
  int running = 3;
  int seconds = 0;
  std::string labels = R"(engine="0",model_name="Qwen/Qwen3-8B")";

  std::string text() const {
    return fmt::format("vllm:num_requests_running{{{}}} {}.0\n", labels, running) +
           scraped_histogram("vllm:request_prompt_tokens", labels, inputs) +
           scraped_histogram("vllm:request_generation_tokens", labels, outputs) +
           fmt::format("vllm:request_inference_time_seconds_sum{{{}}} {}\n", labels, seconds);
  }
  /// The same server after so many more requests, which each ran for 6 seconds.
  VllmScrape after(int requests, int input, int output) const {
    VllmScrape later = *this;
    later.inputs.insert(later.inputs.end(), requests, input);
    later.outputs.insert(later.outputs.end(), requests, output);
    later.seconds += 6 * requests;
    return later;
  }
};

std::string llama_scrape(int prompt, int predicted, int steps, double busy, int longest) {
  return fmt::format(
      "llamacpp:prompt_tokens_total {}\nllamacpp:tokens_predicted_total {}\n"
      "llamacpp:n_decode_total {}\nllamacpp:n_tokens_max {}\nllamacpp:requests_processing 0\n"
      "llamacpp:n_busy_slots_per_decode {}\n",
      prompt, predicted, steps, longest, busy);
}

class Metrics : public ::testing::Test {
 protected:
  std::string line_for(const std::vector<std::string>& scrapes, const std::string& rest) {
    std::string line = command_;
    for (const std::string& scrape : scrapes) {
      line += " --metrics " + folder_.write(fmt::format("{}.prom", files_++), scrape);
    }
    return line + " " + rest;
  }
  Json answer(const std::vector<std::string>& scrapes, const std::string& rest = "") {
    return Json::parse(run_line(line_for(scrapes, "--json " + rest)).output, "output");
  }
  std::string messages(const std::vector<std::string>& scrapes, const std::string& rest = "") {
    return run_line(line_for(scrapes, rest)).messages;
  }

  std::string command_ = "size qwen3-8b --gpu h100";
  ScratchFolder folder_;
  int files_ = 0;
};

TEST_F(Metrics, TakesMeansFromSumsAndTheLongestFromBuckets) {
  const Json json = answer({VllmScrape().text()});
  EXPECT_EQ(json["metrics"]["input"]["value"].real(), 2500);
  EXPECT_EQ(json["load"]["output"].integer(), 250);
  EXPECT_EQ(json["load"]["shortest"].integer(), 2750);
  EXPECT_EQ(json["load"]["sequences"].integer(), 3);
  // The sum of 10,000 leaves the three others at least 501 each; the output's bucket ends at 500.
  EXPECT_EQ(json["load"]["longest"].integer(), 10'000 - 3 * 501 + 500);
  EXPECT_EQ(json["metrics"]["longest"]["low"].real(), 5001);
  EXPECT_EQ(json["metrics"]["longest"]["evidence"], Json("estimated"));
}

TEST_F(Metrics, HoldsTheBoundToTheCommandsLimitUnlessARequestExceedsIt) {
  const std::string serve = "-- vllm serve Qwen/Qwen3-8B --max-model-len ";
  const Json open = answer({VllmScrape().text()}, serve + "8192");
  EXPECT_EQ(open["load"]["longest"].integer(), 8192);
  EXPECT_EQ(open["fits"].boolean(), true);
  EXPECT_THAT(open["notes"].dump(), HasSubstr("cannot tell whether the limit of 8,192"));
  EXPECT_EQ(answer({VllmScrape().text()}, serve + "4096")["fits"].boolean(), false);
}

TEST_F(Metrics, MeasuresBetweenTwoScrapesInEitherOrder) {
  const VllmScrape first{.running = 0};
  const std::string later = first.after(120, 400, 50).text();
  for (const auto& scrapes : {std::vector{first.text(), later}, std::vector{later, first.text()},
                              std::vector{first.text() + later}}) {
    const Json json = answer(scrapes, "--interval 60");
    EXPECT_EQ(json["metrics"]["rate"]["value"].real(), 2);
    EXPECT_EQ(json["load"]["shortest"].integer(), 450);
    EXPECT_EQ(json["load"]["sequences"].integer(), 12);  // Little: 2 a second, for 6 seconds each.
  }
}

TEST_F(Metrics, ReadsTheTimeFromSavedHeaders) {
  const auto saved = [](const char* clock, const VllmScrape& scrape) {
    return fmt::format(
        "HTTP/1.1 200 OK\r\ndate: Tue, 01 Dec 2026 {} GMT\r\n"
        "content-length: 12\r\n\r\n{}",
        clock, scrape.text());
  };
  const Json json =
      answer({saved("10:02:00", VllmScrape().after(60, 10, 10)), saved("10:00:00", VllmScrape())});
  EXPECT_EQ(json["metrics"]["rate"]["value"].real(), 0.5);
}

TEST_F(Metrics, LeavesOutWhatCameBeforeARestart) {
  const std::vector scrapes = {
      "process_start_time_seconds 1.70e9\n" + VllmScrape().after(50, 9, 9).text(),
      "process_start_time_seconds 1.71e9\n" + VllmScrape().text()};
  EXPECT_THAT(messages(scrapes, "--interval 60"), HasSubstr("restarted"));
  const Json metrics = answer(scrapes, "--interval 60")["metrics"];
  EXPECT_EQ(metrics["requests"].real(), 4);
  EXPECT_TRUE(metrics["rate"].is_null());
}

TEST_F(Metrics, SaysWhenTheServerWasIdleOrIsAnother) {
  const std::string busy = VllmScrape().text();
  EXPECT_THAT(messages({busy, busy}), HasSubstr("no request finished between"));
  EXPECT_THAT(messages({VllmScrape{.inputs = {}, .outputs = {}}.text()}),
              HasSubstr("finished no request"));
  EXPECT_THAT(messages({VllmScrape{.running = 0}.text()}), HasSubstr("add --sequences"));
  const std::string other = VllmScrape{.labels = R"(model_name="other")"}.text();
  EXPECT_THAT(messages({busy, other}, "--interval 5"), HasSubstr("different servers"));
  EXPECT_THAT(messages({other, llama_scrape(9, 9, 9, 1, 9)}), HasSubstr("give those of one"));
}

TEST_F(Metrics, RefusesWhatIsNoWholeScrape) {
  const std::string whole = VllmScrape().text();
  EXPECT_THAT(messages({whole.substr(0, whole.find("le=\"50.0"))}), HasSubstr(":8: this sample"));
  EXPECT_THAT(messages({whole.substr(0, whole.find("vllm:request_generation_tokens_count"))}),
              HasSubstr("lacks request_generation_tokens_count"));
  EXPECT_THAT(messages({R"({"detail":"Not Found"})"}), HasSubstr("no Prometheus metrics"));
  EXPECT_THAT(messages({"go_goroutines 7\n"}), HasSubstr("do not come from any of"));
}

TEST_F(Metrics, LetsTypedOptionsWin) {
  const Json load =
      answer({VllmScrape().text()}, "--sequences 9 --input 100 --long-input 900")["load"];
  EXPECT_EQ(load["sequences"].integer(), 9);
  EXPECT_EQ(load["shortest"].integer(), 350);
  EXPECT_EQ(load["longest"].integer(), 1150);
  EXPECT_EQ(answer({VllmScrape().text()}, "--context 2000")["load"]["longest"].integer(), 2000);
}

TEST_F(Metrics, AddsUpEnginesAndSetsOneEnginesPoolBesideOurs) {
  const std::string scrape =
      VllmScrape().text() +
      VllmScrape{.labels = R"(engine="1",model_name="Qwen/Qwen3-8B")"}.text() +
      "vllm:cache_config_info{block_size=\"16\",engine=\"0\",num_gpu_blocks=\"8000\"} 1.0\n";
  const std::string serve =
      "-- vllm serve Qwen/Qwen3-8B --block-size 16 --num-gpu-blocks-override ";
  const Json json = answer({scrape}, serve + "4000");
  EXPECT_EQ(json["load"]["sequences"].integer(), 6);
  EXPECT_EQ(json["metrics"]["pool"]["server_tokens"].real(), 64'000);
  EXPECT_EQ(json["metrics"]["pool"]["sized_tokens"]["value"].real(), 64'000);
  EXPECT_THAT(json["notes"].dump(), Not(HasSubstr("server-pool-differs")));
  EXPECT_THAT(messages({scrape}, serve + "5000"), HasSubstr("64,000 tokens is outside"));
}

TEST_F(Metrics, FindsVllmsConcurrencyInItsStepsUnderOldNames) {
  const std::string scrape = VllmScrape{.running = 0}.text() +
                             "vllm_iteration_tokens_total_count 200\n"
                             "vllm_time_to_first_token_seconds_count 4\n"
                             "vllm_time_per_output_token_seconds_count 996\n";
  EXPECT_EQ(answer({scrape})["load"]["sequences"].integer(), 5);
}

TEST_F(Metrics, TakesTheBusiestOfACollectorsReplicas) {
  const std::string scrape = VllmScrape{.labels = R"(model_name="m",pod="a")"}.text() +
                             VllmScrape{.running = 7, .labels = R"(model_name="m",pod="b")"}.text();
  EXPECT_EQ(answer({scrape})["load"]["sequences"].integer(), 7);
}

TEST_F(Metrics, CountsSglangsRanksAndPrioritiesOnce) {
  const std::string scrape = R"(
sglang:num_running_reqs{dp_rank="0",priority="",tp_rank="0"} 5
sglang:num_running_reqs{dp_rank="0",priority="1",tp_rank="0"} 2
sglang:num_running_reqs{dp_rank="0",priority="",tp_rank="1"} 5
sglang:num_running_reqs{dp_rank="1",priority="",tp_rank="0"} 3
sglang:max_total_num_tokens{dp_rank="0",tp_rank="0"} 50000
sglang:max_total_num_tokens{dp_rank="1",tp_rank="0"} 50000
sglang:num_requests_total{priority="0"} 4
sglang:num_requests_total{priority="1"} 6
sglang:prompt_tokens_total{priority="0"} 8000
sglang:generation_tokens_total{priority="0"} 2000
)";
  const Json json =
      answer({scrape}, "-- sglang serve --model-path Qwen/Qwen3-8B --max-total-tokens 50000");
  EXPECT_EQ(json["load"]["sequences"].integer(), 8);
  EXPECT_EQ(json["load"]["longest"].integer(), 1000);
  EXPECT_EQ(json["metrics"]["pool"]["sized_tokens"]["value"].real(), 50'000);
  EXPECT_THAT(json["notes"].dump(), HasSubstr("no histogram of lengths"));
}

TEST_F(Metrics, SizesLlamaCppsSlotsAtItsLongestSequence) {
  // 1,000 steps with one slot busy, and then 1,000 with four.
  const Json load = answer(
      {llama_scrape(500, 1000, 1000, 1, 799), llama_scrape(12'500, 5000, 2000, 2.5, 799)})["load"];
  EXPECT_EQ(load["sequences"].integer(), 4);
  EXPECT_EQ(load["shortest"].integer(), 800);
  EXPECT_EQ(load["output"].integer(), 200);
}

TEST_F(Metrics, GivesFitItsLoad) {
  command_ = "fit qwen3-8b --gpu h100";
  const Json json = answer({VllmScrape().text()});
  EXPECT_EQ(json["load"]["sequences"].integer(), 3);
  EXPECT_EQ(json["metrics"]["output"]["value"].real(), 250);
}

}  // namespace ask_metrics_test
}  // namespace kvgauge
