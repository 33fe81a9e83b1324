#include "input/cards.h"

#include "base/embedded.h"
#include "host_sources.h"
#include "input/known_cards.h"
#include "model/arithmetic.h"
#include "support/expect.h"
#include "support/files.h"

namespace kvgauge {
namespace input_cards_test {

const std::vector<Card>& built_in() {
  static const std::vector<Card> cards = parse_cards(embedded_file("cards.toml"), "cards.toml");
  return cards;
}

Card with_id(const std::vector<Card>& cards, const std::string& id) {
  const auto found = std::ranges::find(cards, id, &Card::id);
  return found == cards.end() ? Card{} : *found;
}

std::string refusal_of_card(const std::string& card) {
  return refusal_of([&] { parse_cards("version = 1\n[[card]]\n" + card, "mine.toml"); });
}

TEST(Cards, AReportedTotalIsObserved) {
  const Card card = with_id(built_in(), "h100");

  EXPECT_EQ(card.usable.bytes, scaled(kGiB, 79.19));
  EXPECT_EQ(card.usable.evidence, Evidence::Observed);
  EXPECT_THAT(card.formats, ::testing::ElementsAre("f32", "f16", "bf16", "fp8"));
}

TEST(Cards, EveryBuiltInCardHasASourceAndIsObservedOrHasARange) {
  EXPECT_GE(built_in().size(), 100U);
  for (const Card& card : built_in()) {
    SCOPED_TRACE(card.id);
    EXPECT_FALSE(card.sources.empty());
    // Every macOS gives the GPU of an 8 GB Mac the same.
    const bool is_fixed = card.shared == kGiB * 8;
    EXPECT_EQ(card.usable.evidence == Evidence::Estimated,
              is_fixed || card.usable.low < card.usable.high);
    EXPECT_LE(card.usable.high, kGiB * card.memory_gb);
  }
}

TEST(Cards, TheEstimatesRangeHoldsEveryReportedCard) {
  std::string text(embedded_file("cards.toml"));
  for (std::size_t at = 0; (at = text.find("\nusable =", at)) != std::string::npos;)
    text[++at] = '#';
  const std::vector<Card> estimates = parse_cards(text, "cards.toml");

  Count reported = 0;
  for (const Card& card : built_in()) {
    if (card.usable.evidence != Evidence::Observed) continue;
    const Figure estimate = with_id(estimates, card.id).usable;
    EXPECT_LE(estimate.low, card.usable.bytes) << card.id;
    EXPECT_GE(estimate.high, card.usable.bytes) << card.id;
    ++reported;
  }
  EXPECT_GE(reported, 20);
}

TEST(Cards, EveryBuiltInCardHasWhatSpeedAndPlansNeed) {
  for (const Card& card : built_in()) {
    SCOPED_TRACE(card.id);
    EXPECT_GT(card.bandwidth, 0);
    EXPECT_TRUE(card.arithmetic.contains("f16"));
    EXPECT_TRUE(card.sources.contains("sheet"));
    EXPECT_EQ(card.link > 0, card.sources.contains("link"));
    EXPECT_NE(card.card_class, Card::Class::Unknown);
    EXPECT_NE(card.memory_kind, Card::MemoryKind::Unknown);
    EXPECT_GE(card.year, 2016);
    EXPECT_GE(card.most_per_node, 1);
    EXPECT_TRUE(card.most_per_node == 1 || (!stands_alone(card) && card.pcie > 0));
  }
}

TEST(Cards, AListOfIdsIsReadWithoutTheOtherCards) {
  const KnownCards known = KnownCards::built_in_and({Card{.id = "t4", .name = "mine"}});
  const std::vector<Card> some = known.enough_for("h100:2,m3-max-96gb,t4");

  EXPECT_LT(some.size(), 20U);
  EXPECT_EQ(with_id(some, "h100").sources, with_id(built_in(), "h100").sources);
  EXPECT_EQ(with_id(some, "m3-max-96gb").bandwidth, 300e9);
  EXPECT_EQ(with_id(some, "t4").name, "mine");
  EXPECT_EQ(known.enough_for("h100,RTX 4090").size(), built_in().size());
}

TEST(Cards, GeForceHasHalfTheRateWithSumsInF32) {
  // NVIDIA's Ada white paper gives 330.3 and 165.2 TFLOPS.
  const Card card = with_id(built_in(), "rtx4090");
  EXPECT_NEAR(card.arithmetic.at("f16"), 330.3e12, 1e12);
  EXPECT_NEAR(card.arithmetic.at("f16_acc32"), 165.2e12, 1e12);
  EXPECT_FALSE(with_id(built_in(), "rtx6000-ada").arithmetic.contains("f16_acc32"));
}

TEST(Cards, ACardTakesFromItsSeriesWhatItDoesNotState) {
  const std::vector<Card> cards = parse_cards(R"(version = 1
      series.ours = { class = "laptop", year = 2024, source.sheet = "ours" }
      [[card]]
      id = "a"
      series = "ours"
      year = 2025
      memory_gb = 8
      tflops.f16 = 50
      source.arithmetic = "timed")",
                                              "mine.toml");

  EXPECT_EQ(cards.at(0).card_class, Card::Class::Laptop);
  EXPECT_EQ(cards[0].most_per_node, 1);
  EXPECT_EQ(cards[0].year, 2025);
  EXPECT_EQ(cards[0].arithmetic.at("f16"), 50e12);
  EXPECT_EQ(cards[0].sources.size(), 2U);
  EXPECT_THAT(refusal_of_card("id = 'a'\nseries = 'b'"), HasSubstr("names no [series"));
  EXPECT_THAT(refusal_of_card("id = 'a'\ntflops.fp8 = 9"), HasSubstr("needs an f16 rate"));
  EXPECT_THAT(refusal_of_card("id = 'a'\nmost_per_node = 2.5"), HasSubstr("whole number"));
}

TEST(Cards, MetalHoldsWhatMacOs26Reports) {
  // recommendedMaxWorkingSetSize in public llama.cpp logs, in MB of 1,000,000 bytes.
  const std::map<std::string, double> logged = {
      {"m1-8gb", 5726.63},         {"m3-pro-18gb", 14302.25},    {"m3-max-36gb", 30150.67},
      {"m4-pro-48gb", 40200.90},   {"m4-pro-64gb", 55662.79},    {"m3-max-96gb", 83494.17},
      {"m5-max-128gb", 115448.73}, {"m3-ultra-512gb", 498216.21}};
  for (const auto& [id, megabytes] : logged) {
    const auto bytes = static_cast<double>(with_id(built_in(), id).usable.bytes.count);
    EXPECT_NEAR(bytes / 1e6, megabytes, 0.03) << id;
  }
  // Earlier releases allow 2/3 up to 32 GB, and 3/4 above.
  EXPECT_EQ(with_id(built_in(), "m4-24gb").usable.low, kGiB * 16);
  const Card large = with_id(built_in(), "m4-max-128gb");
  EXPECT_EQ(large.usable.low, kGiB * 96);
  EXPECT_EQ(large.shared, kGiB * 128);
  EXPECT_EQ(large.name, "Apple M4 Max 128GB");
}

TEST(Cards, AUsersCardIsAddedOrReplacesABuiltInOne) {
  const ScratchFolder folder;
  const std::vector<Card> cards = HostSources().cards(folder.write("mine.toml", R"(version = 1
      [[card]]
      id = "H100"
      usable = "70GiB"
      [[card]]
      id = "modded"
      memory_gb = 48
      compute_capability = 8.9)"));

  EXPECT_EQ(cards.size(), built_in().size() + 1);
  EXPECT_EQ(with_id(cards, "h100").usable.bytes, kGiB * 70);
  EXPECT_EQ(with_id(cards, "modded").usable.evidence, Evidence::Estimated);
  EXPECT_EQ(with_id(cards, "modded").vendor, Card::Vendor::Nvidia);
}

TEST(Cards, TheOptionBeatsTheVariableWhichBeatsTheUsualFile) {
  const ScratchFolder folder;
  const auto file = [&](const std::string& path, const std::string& id) {
    return folder.write(path, "version = 1\n[[card]]\nmemory_gb = 8\nid = '" + id + "'");
  };
  const ScopedVariable config("XDG_CONFIG_HOME", folder.path().string());
  const ScopedVariable unset("KVGAUGE_CARDS", std::nullopt);
  EXPECT_EQ(HostSources().cards("").all().size(), built_in().size());

  file("kvgauge/cards.toml", "usual");
  EXPECT_EQ(HostSources().cards("").all().back().id, "usual");
  const ScopedVariable variable("KVGAUGE_CARDS", file("a.toml", "variable"));
  EXPECT_EQ(HostSources().cards("").all().back().id, "variable");
  EXPECT_EQ(HostSources().cards(file("b.toml", "option")).all().back().id, "option");
}

TEST(Cards, AMistakeIsRefusedWithItsLine) {
  EXPECT_EQ(refusal_of_card("id = 'a'\nuseable = '8GiB'"),
            "mine.toml:4: \"useable\" is not a known key; did you mean usable?");
  EXPECT_THAT(refusal_of_card("id = 'a'\nusable = 24"), HasSubstr(":4: \"usable\" must be a size"));
  EXPECT_THAT(refusal_of_card("id = 'a'"), HasSubstr(":2: \"card\" has no memory"));
  EXPECT_THAT(refusal_of_card("memory_gb = 8"), HasSubstr("has no id"));
  EXPECT_THAT(refusal_of_card("id = 'a,b'\nmemory_gb = 8"), HasSubstr("must be letters"));
  EXPECT_THAT(refusal_of_card("id = 'a'\nmemory_gb = -8"), HasSubstr("must be a number"));
  EXPECT_THAT(refusal_of_card("id = 'a'\nmemory_gb = 8\nusable = '9GiB'"), HasSubstr("more than"));
  EXPECT_THAT(refusal_of_card("id = 'a'\nformats = ['int3']"), HasSubstr("use f32, f16"));
  EXPECT_THAT(refusal_of_card("id = 'a'\nmemory_gb = [8, 8]"), HasSubstr("repeats the id"));
  EXPECT_THAT(refusal_of_card("id = "), HasSubstr("mine.toml:3: not valid TOML"));
}

TEST(Cards, AFileStatesItsVersion) {
  EXPECT_THAT(refusal_of([] { parse_cards("", "a"); }), HasSubstr("version = 1"));
  EXPECT_THAT(refusal_of([] { parse_cards("version = 2", "a"); }), HasSubstr("must be 1"));
}

TEST(CardFile, TakesGbAsMemoryIsSold) {
  const std::vector<Card> cards =
      parse_cards("version = 1\n[[card]]\nid = \"mine\"\ntotal = \"24GB\"\n", "c.toml");
  EXPECT_EQ(cards.at(0).total, kGiB * 24);
}

}  // namespace input_cards_test
}  // namespace kvgauge
