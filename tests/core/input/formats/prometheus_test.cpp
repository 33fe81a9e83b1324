#include "input/formats/prometheus.h"

#include "support/expect.h"

namespace kvgauge::prometheus {
namespace formats_prometheus_test {

TEST(Prometheus, AddsUpTheRanks) {
  const std::vector<Metric> metrics = read_metrics(
      "# HELP vllm:num_requests_running Requests.\n"
      "vllm:num_requests_running{engine=\"0\",model_name=\"m\"} 3.0\r\n"
      "vllm:num_requests_running{engine=\"1\",model_name=\"m\",} 4e0 1700000000\n"
      "llamacpp:requests_deferred 2");
  EXPECT_EQ(sum_of(metrics, "vllm:num_requests_running"), 7);
  EXPECT_EQ(largest_of(metrics, "vllm:num_requests_running"), 4);
  EXPECT_EQ(sum_of(metrics, "llamacpp:requests_deferred"), 2);
  EXPECT_EQ(sum_of(metrics, "vllm:num_requests"), std::nullopt);
}

TEST(Prometheus, ReadsLabelsThatLookLikeSyntax) {
  const std::vector<Metric> metrics = read_metrics(R"(used{name="a} 9, \"b\"\\\n"} 0.5)");
  ASSERT_EQ(metrics.size(), 1U);
  EXPECT_EQ(metrics[0].labels.at("name"), "a} 9, \"b\"\\\n");
  EXPECT_EQ(metrics[0].value, 0.5);
}

TEST(Prometheus, LeavesOutWhatIsNoFiniteSample) {
  EXPECT_TRUE(read_metrics("a NaN\nb +Inf\nc{x=\"1\" 2\n<html>\nd\n\n").empty());
}

TEST(Prometheus, KeepsOnlyThePrefix) {
  EXPECT_EQ(read_metrics("python_gc 1\nsglang:token_usage 0.25\n", "sglang:").size(), 1U);
}

}  // namespace formats_prometheus_test
}  // namespace kvgauge::prometheus
