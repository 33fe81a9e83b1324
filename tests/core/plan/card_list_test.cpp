#include "plan/card_list.h"

#include "base/embedded.h"
#include "input/cards.h"
#include "input/offers.h"
#include "local_files.h"
#include "support/expect.h"
#include "support/requests.h"

namespace kvgauge {
namespace plan_card_list_test {

const std::vector<Card>& known() {
  static const std::vector<Card> cards = parse_cards(embedded_file("cards.toml"), "cards.toml");
  return cards;
}

std::string resolved(std::string_view list) { return list_of(cards_from(list, known())); }

std::string refusal_for(std::string_view list) {
  return refusal_of([&] { cards_from(list, known()); });
}

TEST(CardList, TakesNamesAsPeopleDriversAndRentalSitesWriteThem) {
  const std::vector<std::pair<const char*, const char*>> names = {
      {"RTX 4090", "rtx4090"},
      {"4090", "rtx4090"},
      {"NVIDIA GeForce RTX 4090", "rtx4090"},
      {"NVIDIA GeForce RTX 4090 Laptop GPU", "rtx4090-laptop"},
      {"RTX 3060 12 GB", "rtx3060"},
      {"3060 8gb", "rtx3060-8gb"},
      {"A100-80GB", "a100-80gb"},
      {"NVIDIA A100-SXM4-40GB", "a100-40gb"},
      {"NVIDIA A100 80GB PCIe", "a100-pcie-80gb"},
      {"H100 SXM", "h100"},
      {"NVIDIA H100 80GB HBM3", "h100"},
      {"H100 94GB", "h100-nvl"},
      {"Tesla V100-PCIE-16GB", "v100-16gb"},
      {"A10G", "a10g"},
      {"NVIDIA RTX 6000 Ada Generation", "rtx6000-ada"},
      {"NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "rtx-pro-6000"},
      {"7900 XTX", "rx7900xtx"},
      {"7900xt", "rx7900xt"},
      {"AMD Instinct MI300X 192GB", "mi300x"},
      {"MacBook M4 Max 64GB", "m4-max-64gb"},
      {"dgx spark", "gb10"},
      {"NVIDIA GeForce RTX 4090 D", "rtx4090d"},
      {"NVIDIA GeForce RTX 5070 Ti Laptop GPU", "rtx5070ti-laptop"},
      {"NVIDIA RTX PRO 5000 72GB Blackwell", "rtx-pro-5000-72gb"},
      {"NVIDIA RTX PRO 5000 Blackwell", "rtx-pro-5000"},
      {"NVIDIA TITAN V", "titan-v"},
      {"AMD Instinct MI250X/MI250", "mi250"},
      {"Intel(R) Arc(TM) Pro B70 Graphics", "arc-pro-b70"},
      {"NVIDIA H200 MIG 1g.18gb", "h200-1g.18gb"},
      {"NVIDIA H100 80GB HBM3 MIG 1g.10gb+me", "h100-1g.10gb"},
      {"NVIDIA A100-PCIE-40GB MIG 1g.10gb", "a100-40gb-1g.10gb"},
      {"A100 3g.40gb", "a100-80gb-3g.40gb"},
  };
  for (const auto& [name, id] : names) EXPECT_EQ(resolved(name), id) << name;
}

TEST(CardList, EveryCardAnswersToItsIdAndItsName) {
  for (const Card& card : known()) {
    EXPECT_EQ(resolved(card.id), card.id);
    EXPECT_EQ(resolved(card.name), card.id);
  }
}

TEST(CardList, TakesCountsBeforeOrAfter) {
  for (const char* list :
       {"h100:2", "2x h100", "2xH100", "2 × H100", "H100 x 2", "h100x2", "h100*2", "h100, h100"}) {
    EXPECT_EQ(resolved(list), "h100:2") << list;
  }
  EXPECT_EQ(resolved("mi300x x8"), "mi300x:8");
  EXPECT_EQ(resolved("rtx4090,rtx3060:2,rtx4090"), "rtx4090,rtx3060:2,rtx4090");
}

TEST(CardList, ASizeInGibIsUsableAndOneInGbIsALabel) {
  const std::vector<Card> cards = cards_from("80GiB:3, 24 GB", known());

  ASSERT_EQ(cards.size(), 4U);
  EXPECT_EQ(cards[2].usable.bytes, kGiB * 80);
  EXPECT_EQ(cards[3].total, kGiB * 24);
  const Bytes real = cards_from("rtx4090", known()).front().usable.bytes;
  EXPECT_LE(cards[3].usable.low, real);
  EXPECT_GE(cards[3].usable.high, real);
  EXPECT_EQ(list_of(cards), "80GiB:3,24GB");
  EXPECT_EQ(cards_from("23.5GB", known()).front().usable.bytes, kMiB * 24'064);
}

TEST(CardList, RefusesAnUnclearNameWithTheNearestChoices) {
  EXPECT_EQ(refusal_for("a100"), "\"a100\" could be several cards; write a100-80gb or a100-40gb");
  EXPECT_THAT(refusal_for("M4 Pro"), HasSubstr("m4-pro-24gb, m4-pro-48gb or m4-pro-64gb"));
  EXPECT_THAT(refusal_for("rxt4090"), HasSubstr("try rtx4090,"));
  EXPECT_THAT(refusal_for("RTX 3060 Ventus 8GB"), HasSubstr("try rtx3060-8gb,"));
}

TEST(CardList, NeverSuggestsACardThatMayBeOfAnotherSize) {
  for (const char* name : {"RTX 2070 Laptop", "RTX 2070 Laptop 6GB", "H100 MIG 1g.12gb",
                           "MI250 128GB", "RTX 3060 Max-Q", "rtx4090m", "RTX 5080 Super",
                           "RTX 4080 Ti", "RTX 4090 48GB", "rtx4050", "rx7900m", "b100", "24"}) {
    EXPECT_THAT(refusal_for(name), HasSubstr("give the size that it is sold with")) << name;
    EXPECT_THAT(refusal_for(name), ::testing::Not(HasSubstr("try "))) << name;
  }
}

std::string offered(const std::string& table) {
  return list_of(
      cards_offered(read_offers(open_source(text_source(table, "o.csv"))).front(), known()));
}

TEST(CardList, GivesAnOfferTheCardOfItsMemory) {
  const std::pair<const char*, const char*> offers[] = {
      {"name,GPU,VRAM,price\ncheap,RTX 3060,8GB,0.1", "rtx3060-8gb"},
      {"GPU,VRAM (GB),price\nRTX 3060,12,0.1", "rtx3060"},
      {"GPU,GPU memory,price\nRTX 3060,,0.1", "rtx3060"},
      {"gpu_name,gpu_ram,price\nA100,40960,1", "a100-40gb"},
      {"GPU,GPUs,VRAM,price\nA100,8,640 GB,9", "a100-80gb:8"},
      {"GPU,GPUs,VRAM per GPU,price\nRTX 4060 Ti,2,16,1", "rtx4060ti-16gb:2"},
      {"GPU,GPUs,Total VRAM,price\nRTX 4060 Ti,2,16,1", "rtx4060ti-8gb:2"},
      {"GPU,VRAM,price\nL40S,45G,1", "l40s"},
      {"GPU,VRAM,price\nH100,94,1", "h100-nvl"},
      {"GPU,VRAM,price\n48GB,48,1", "48GB"},
      {"GPU,RAM,Memory,price\nRTX 3060,8GB,64GB,0.1", "rtx3060"},
      {"name,card,GPUs per node,price\nbig,H100,8,20", "h100:8"},
  };
  for (const auto& [table, cards] : offers) EXPECT_EQ(offered(table), cards) << table;
}

TEST(CardList, AsksAboutAnOffersMemoryThatItCannotPlace) {
  const std::pair<const char*, const char*> offers[] = {
      {"GPU,VRAM,price\nRTX 4090,48GB,1", R"(no known "RTX 4090" has the memory "48GB")"},
      {"GPU,GPUs,VRAM,price\nRTX 4060 Ti,2,16,1", "could be several cards"},
      {"GPU,Memory,price\nRTX 3060,8,1", R"("Memory" may be the card's memory)"},
      {"GPU,Variant,price\nRTX 3060,8 GB,1", R"("Variant" may be the card's memory)"},
  };
  for (const auto& offer : offers) {
    EXPECT_THAT(refusal_of([&] { offered(offer.first); }), HasSubstr(offer.second)) << offer.first;
  }
}

TEST(CardList, RefusesCountsAndSizesOutOfRange) {
  for (const char* list : {"h100:0", "h100:-1", "h100:two", "h100:", "h100:1.5", "9999x h100",
                           "h100:1000,l4:25", "h100:99999999999999999999"}) {
    EXPECT_THAT(refusal_for(list), HasSubstr("at most 1,024")) << list;
  }
  EXPECT_THAT(refusal_for("0GiB"), HasSubstr("holds nothing"));
  EXPECT_THAT(refusal_for("h100,"), HasSubstr("empty"));
}

TEST(CardList, WarnsOnceForEachFormatThatACardLacks) {
  const auto codes = [](std::string_view card, const std::vector<std::string>& formats) {
    std::vector<std::string> found;
    for (const Note& note : format_warnings(cards_from(card, known()).front(), formats)) {
      found.push_back(note.code);
    }
    return found;
  };
  using ::testing::ElementsAre;
  EXPECT_THAT(codes("t4", {"bf16", "bfloat16", "f16", "Q4_K_M"}), ElementsAre("card-lacks-bf16"));
  EXPECT_THAT(codes("a100-80gb", {"bf16", "fp8_e4m3"}), ElementsAre("card-lacks-fp8"));
  EXPECT_THAT(codes("h100", {"fp8", "nvfp4"}), ElementsAre("card-lacks-fp4"));
  EXPECT_THAT(codes("p40", {"f16"}), ElementsAre("card-lacks-f16"));
  EXPECT_THAT(codes("b200", {"mxfp4"}), ElementsAre());
  EXPECT_THAT(codes("24GiB", {"fp8"}), ElementsAre());
}

}  // namespace plan_card_list_test
}  // namespace kvgauge
