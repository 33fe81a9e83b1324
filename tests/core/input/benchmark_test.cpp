#include "input/benchmarks/benchmark.h"

#include <fmt/core.h>

#include "base/text.h"
#include "support/expect.h"

namespace kvgauge {
namespace input_benchmark_test {

std::vector<BenchmarkTest> tests_in(const std::string& text) { return benchmark_tests(text, "b"); }

const std::string kBenchHeader =
    "| model | size | params | backend | ngl | threads | ot | test | t/s |\n"
    "| --- | ---: | ---: | --- | --: | --: | --- | ---: | ---: |\n";

std::string bench_row(const std::string& test, const std::string& rate, int threads = 8) {
  return fmt::format(
      "| llama 8B Q4_K - Medium | 4.58 GiB | 8.03 B | CUDA | 20 | {} | (up|down)=CPU | {} | {} |\n",
      threads, test, rate);
}

TEST(LlamaBench, ATableGivesEachKindOfTestItsTime) {
  const auto tests = tests_in(
      "  Device 0: NVIDIA GeForce RTX 4090, compute capability 8.9, VMM: yes\n" + kBenchHeader +
      bench_row("pp512 @ d1000", "2048.00 ± 3.00") + bench_row("tg 128", "50.00 ± 0.10") +
      bench_row("pp300+tg100", "200.00 ± 0.10") + "\nbuild: 1234567 (9222)\n");
  ASSERT_EQ(tests.size(), 3U);
  EXPECT_EQ(tests[0].timing.of, Timing::Of::Prompt);
  EXPECT_DOUBLE_EQ(tests[0].timing.seconds, 0.25);
  EXPECT_EQ(tests[0].timing.input, Positions{1512});
  EXPECT_EQ(tests[0].timing.depth, Positions{1000});
  EXPECT_EQ(tests[1].timing.of, Timing::Of::Step);
  EXPECT_DOUBLE_EQ(tests[1].timing.seconds, 0.02);
  EXPECT_EQ(tests[2].timing.of, Timing::Of::Request);
  EXPECT_DOUBLE_EQ(tests[2].timing.seconds, 2);

  const BenchmarkSetup& setup = tests[0].setup;
  EXPECT_DOUBLE_EQ(setup.model.parameters, 8.03e9);
  EXPECT_NEAR(setup.model.bytes, 4.58 * (1 << 30), 1);
  EXPECT_EQ(setup.cards, std::vector<std::string>{"NVIDIA GeForce RTX 4090"});
  EXPECT_THAT(join(setup.command, " "), HasSubstr("-ngl 20 -fa off -ot (up|down)=CPU"));
}

TEST(LlamaBench, OfASweepOverThreadsTheFastestCounts) {
  const auto tests =
      tests_in(kBenchHeader + bench_row("tg128", "10.00 ± 0.10", 2) +
               bench_row("tg128", "25.00 ± 0.10", 8) + bench_row("tg128", "20.00 ± 0.10", 16));
  ASSERT_EQ(tests.size(), 1U);
  EXPECT_DOUBLE_EQ(tests[0].timing.seconds, 0.04);
  EXPECT_EQ(tests[0].setup.cards, std::nullopt);
}

TEST(LlamaBench, EveryFormGivesTheSameTest) {
  const std::string object =
      R"({"backends": "BLAS", "model_filename": "a {b}.gguf", "model_size": 1000, )"
      R"("model_n_params": 2000, "flash_attn": true, "n_prompt": 0, "n_gen": 16, "avg_ts": 12.5})";
  const std::string names =
      "backends,model_filename,model_size,model_n_params,flash_attn,n_prompt,n_gen,avg_ts";
  for (const std::string& text : {
           object,
           "load_backend: loaded CPU backend\n[\n  " + object + "\n]\n",
           names + "\n\"BLAS\",\"a {b}.gguf\",\"1000\",\"2000\",\"1\",\"0\",\"16\",\"12.5\"\n",
           "backends;model_filename;model_size;model_n_params;flash_attn;n_prompt;n_gen;avg_ts\r\n"
           "BLAS;a {b}.gguf;1000;2000;1,0;0;16;12,5\r\nTotal;;1000;2000;1;0;16;99\r\n" +
               std::string(),
           "INSERT INTO llama_bench (" + names +
               ") VALUES ('BLAS', 'a {b}.gguf', '1000', '2000', '1', '0', '16', '12.5');",
       }) {
    const auto tests = tests_in(text);
    ASSERT_EQ(tests.size(), 1U) << text;
    EXPECT_DOUBLE_EQ(tests[0].timing.seconds, 0.08) << text;
    EXPECT_EQ(tests[0].setup.model.name, "a {b}.gguf") << text;
    EXPECT_EQ(tests[0].setup.cards, std::vector<std::string>{}) << text;
    EXPECT_EQ(tests[0].setup.command.back(), "on") << text;
  }
}

std::string serve_summary(const std::string& clients, const std::string& seconds) {
  return fmt::format(
      "Maximum request concurrency: 99\n"
      "============ Serving Benchmark Result ============\n"
      "Successful requests:                     100       \n{}"
      "Benchmark duration (s):                  {}     \n"
      "Total input tokens:                      102400    \n"
      "Total generated tokens:                  10100     \n"
      "Median TTFT (ms):                        80.00     \n"
      "Mean TPOT (ms):                          20.00     \n",
      clients.empty() ? "" : "Maximum request concurrency:             " + clients + "\n", seconds);
}

TEST(ServeBench, CountsTheClientsThatWereReallyAnswered) {
  // 100 answers of 100 gaps of 20 ms keep 8 clients busy for 25 seconds.
  EXPECT_DOUBLE_EQ(tests_in(serve_summary("", "25.00")).at(0).timing.together, 8);
  EXPECT_DOUBLE_EQ(tests_in(serve_summary("9", "25.00")).at(0).timing.together, 9);
  EXPECT_DOUBLE_EQ(tests_in(serve_summary("64", "25.00")).at(0).timing.together, 8);
}

TEST(ServeBench, OnlyALoneClientTimesAPrompt) {
  const auto tests = tests_in("Namespace(served_model='x', model='org/m')\n" +
                              serve_summary("8", "26.00") + serve_summary("1", "208.00"));
  ASSERT_EQ(tests.size(), 3U);
  EXPECT_EQ(tests[0].setup.model.name, "org/m");
  EXPECT_EQ(tests[0].timing.input, Positions{1024});
  EXPECT_EQ(tests[0].timing.output, Positions{101});
  EXPECT_EQ(tests[2].timing.of, Timing::Of::Prompt);
  EXPECT_DOUBLE_EQ(tests[2].timing.seconds, 0.08);
}

TEST(Benchmarks, RefusesDamageByItsLine) {
  const auto refusal = [](const std::string& text) { return refusal_of([&] { tests_in(text); }); };
  EXPECT_THAT(refusal(kBenchHeader + bench_row("tg128", "0.00 ± 0.00")),
              HasSubstr("b:3: avg_ts is 0.00, expected a number"));
  EXPECT_THAT(refusal(kBenchHeader + "| llama 8B | 4.58"), HasSubstr("b:3: this row"));
  EXPECT_THAT(refusal("\n{\"avg_ts\": 1"), HasSubstr("b:2: the result that starts here is cut"));
  EXPECT_THAT(refusal(R"({"completed": 0, "total_input_tokens": 0})"), HasSubstr("no request"));
  std::string sweep = kBenchHeader;
  for (int i = 0; i <= 1000; ++i) sweep += bench_row("tg128", "9.00");
  EXPECT_THAT(refusal(sweep), HasSubstr("more than 1,000 results"));
  EXPECT_TRUE(tests_in("hello\n{\"level\": \"info\"}\n").empty());
}

}  // namespace input_benchmark_test
}  // namespace kvgauge
