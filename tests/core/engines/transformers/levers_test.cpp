#include <optional>

#include "core/engines/transformers/jobs.h"
#include "engines/transformers/engine.h"

namespace kvgauge::transformers {
namespace transformers_levers_test {

Job on_a_card(std::string_view config, const std::map<std::string, std::string>& settings = {}) {
  const Job job = job_of(config, generating(4, 16384, 128), settings);
  return on_cards(with_weights(job, kGiB, kMiB * 400), 1, kGiB * 24);
}

std::optional<Change> change_with(const Job& job, std::string_view words) {
  for (const Lever& lever : levers_of(job)) {
    for (const Change& change : lever) {
      if (change.summary.starts_with(words)) return change;
    }
  }
  return std::nullopt;
}

Bytes on_device(const Job& job) { return total(sized(job).devices.at(0)).bytes; }

TEST(Levers, EachSavesMemoryOnTheCardAndNamesItsCost) {
  using enum Change::Cost;
  const Job job = on_a_card(kLlama8b, {{"attn_implementation", "eager"}});
  const std::pair<std::string_view, Change::Cost> expected[] = {
      {"--set attn_implementation=sdpa", None},       {"--set prefill_chunk_size=1024", None},
      {"--cache quantized --kv-dtype int4", Quality}, {"--cache offloaded", Speed},
      {"--set max_memory=0:12200MiB,cpu:", Speed},
  };
  for (const auto& [words, cost] : expected) {
    const std::optional<Change> change = change_with(job, words);
    ASSERT_TRUE(change) << words;
    EXPECT_EQ(change->cost, cost) << words;
    EXPECT_LT(on_device(change->job), on_device(job)) << words;
  }
}

TEST(Levers, PricesOffloadingInBytesForEachToken) {
  // 131,072 bytes x 16,512 positions x 4 sequences
  EXPECT_THAT(change_with(on_a_card(kLlama8b), "--cache offloaded").value().price,
              HasSubstr("8.06 GiB moved for each token"));
}

TEST(Levers, OffersNothingThatTransformersRefuses) {
  EXPECT_FALSE(change_with(on_a_card(kSmallGemma), "--cache quantized"));
  EXPECT_FALSE(change_with(on_a_card(R"({"model_type": "gpt_oss"})"), "--set attn_implementation"));
}

}  // namespace transformers_levers_test
}  // namespace kvgauge::transformers
