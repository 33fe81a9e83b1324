#include "load_test/dialect.h"

#include "support/expect.h"
#include "verify/bursts.h"

namespace kvgauge::load_test {
namespace load_test_dialect_test {

TEST(Dialects, LlamaCppGetsPromptsOfOneLeadInOneRequest) {
  Burst burst = burst_of(3, 2, 10);
  burst.prompts[0].lead = Positions{1};
  const std::vector<Ask> asks = dialect_named("llama.cpp")->asks(burst);
  ASSERT_EQ(asks.size(), 2U);
  EXPECT_EQ(json_in(asks[0].body)["n_predict"], Json(11));
  EXPECT_EQ(json_in(asks[1].body)["prompt"].dump(), "[[7,7],[7,7]]");
  EXPECT_EQ(json_in(asks[1].body)["cache_prompt"], Json(false));
}

TEST(Dialects, VllmGetsAnotherSaltForEachRequest) {
  const std::vector<Ask> asks = dialect_named("vllm")->asks(burst_of(2, 2, 10));
  EXPECT_NE(json_in(asks[0].body)["cache_salt"], json_in(asks[1].body)["cache_salt"]);
}

TEST(Dialects, AnOwnChatKeepsItsFieldsButNotItsLimits) {
  Burst burst = burst_of(1, 2, 10);
  burst.force_output = false;
  burst.prompts[0].chat = R"({"messages": [], "tools": [1], "n": 3, "max_completion_tokens": 1})";
  const Ask ask = dialect_named("sglang")->asks(burst).at(0);
  const Json body = json_in(ask.body);
  EXPECT_EQ(ask.path, "/v1/chat/completions");
  EXPECT_EQ(body["tools"].dump(), "[1]");
  EXPECT_EQ(body["max_tokens"], Json(10));
  EXPECT_TRUE(body["n"].is_null() && body["max_completion_tokens"].is_null());
}

TEST(Dialects, ReadEachServersSpellingOfAnError) {
  for (const char* event : {R"({"error": "full"})", R"({"error": {"message": "full\ntrace"}})",
                            R"({"object": "error", "message": "full"})"}) {
    EXPECT_EQ(error_in(json_in(event)), "full");
  }
  EXPECT_NE(dialect_named("sglang")
                ->event_in(json_in(R"({"choices": [{"finish_reason": "abort"}]})"))
                .error,
            "");
}

TEST(Dialects, VllmsGaugesCoverAllItsEngines) {
  const Gauges gauges =
      dialect_named("vllm")->gauges_in(R"(vllm:num_requests_running{engine="0"} 2.0
vllm:num_requests_running{engine="1"} 3.0
vllm:kv_cache_usage_perc{engine="0"} 0.25
vllm:kv_cache_usage_perc{engine="1"} 0.5
)");
  EXPECT_EQ(gauges.running->value, 5);
  EXPECT_EQ(gauges.cache->value, 0.5);
}

TEST(ServedModels, AreChosenByNameOrForBeingAlone) {
  const Wanted sheets{.guesses = {"models/Tiny.gguf"}};
  EXPECT_EQ(model_among({"big:latest", "tiny:latest"}, sheets), "tiny:latest");
  EXPECT_EQ(model_among({"alias"}, sheets), "alias");
  EXPECT_THAT(refusal_of([&] { model_among({"a", "b"}, sheets); }), HasSubstr("one of a, b"));
  EXPECT_THAT(refusal_of([] { model_among({"a"}, {.name = "b"}); }),
              HasSubstr("no model called b"));
}

}  // namespace load_test_dialect_test
}  // namespace kvgauge::load_test
