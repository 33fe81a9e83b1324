#include "input/offers.h"

#include <fmt/core.h>

#include "local_files.h"
#include "support/expect.h"
#include "support/files.h"
#include "support/requests.h"

namespace kvgauge {
namespace input_offers_test {

/// "name/card/count/price; " for each offer.
std::string summary_of(const std::vector<Offer>& offers) {
  std::string summary;
  for (const Offer& offer : offers) {
    summary += fmt::format("{}/{}/{}/{}; ", offer.name, offer.card, offer.count, offer.price);
  }
  return summary;
}

double price_in(const std::string& cell) {
  return read_offers(open_source(text_source("card\tprice\nh100\t" + cell, "o.csv"))).front().price;
}

std::string refusal_of_offers(const std::string& text) {
  return refusal_of([&] { read_offers(open_source(text_source(text, "o.csv"))); });
}

TEST(Offers, AFileAsPeopleSaveOrTypeItGivesTheCleanFilesResult) {
  const ScratchFolder folder;
  const std::vector<std::string> texts = {
      "name,card,count,price\nbig,H100,8,19.92\nsmall,RTX 4090,1,0.5\n",
      "\xEF\xBB\xBFname,card,count,price\r\nbig,H100,8,19.92\r\nsmall,RTX 4090,1,0.5",
      "name,card,count,price\rbig,H100,8,19.92\rsmall,RTX 4090,1,0.5\r",
      "sep=;\nName;GPU;Qty;Cost (€/h)\nbig;H100;8;19,92 €\nsmall;RTX 4090;1;0,50 €\n",
      "Prices, May\n\n$/hr\t# GPUs\tGPU\tOffer\n19.92\t8\tH100\tbig\n\t\t\n.5\t1\tRTX "
      "4090\tsmall\n",
      "Provider , gpuType , Price per GPU-hour,,\nbig, 8x H100, $2.49,,\nsmall,RTX 4090,.5\n",
      "name,card,price\n\"big\", \"H100 x8\", \"$19.92/hr\"\n# sold out\nsmall,RTX 4090,0.5\n",
      "```\nname,card,price\n,,$/GPU/hr\nbig,8xH100,2.49\nsmall,RTX 4090,0.5\nTotal,,2.99\n```\n",
  };
  for (const std::string& text : texts) {
    EXPECT_EQ(summary_of(read_offers(open_source({.name = folder.write("o.csv", text)}))),
              "big/H100/8/19.92; small/RTX 4090/1/0.5; ")
        << text;
  }
}

TEST(Offers, KeepsTheLineTheCurrencyAndThePeriod) {
  const std::vector<Offer> offers = read_offers(open_source(
      text_source("card,price,notes\n\nl4,1,\"two\nlines\"\nt4,US$ 2 per hour\n", "o.csv")));

  EXPECT_EQ(offers[0].line, 3);
  EXPECT_EQ(offers[1].name, "line 5");
  EXPECT_EQ(offers[0].currency, "USD");
  EXPECT_EQ(offers[0].period, "hour");
}

TEST(Offers, ReadsEitherDecimalMarkAndGroupedThousands) {
  EXPECT_EQ(price_in("1,234.50"), 1234.5);
  EXPECT_EQ(price_in("1.234,50 EUR / month"), 1234.5);
  EXPECT_EQ(price_in("1\u00a0234,5"), 1234.5);
  EXPECT_EQ(price_in("1,234,567"), 1234567);
  EXPECT_EQ(price_in("0,526"), 0.526);
  EXPECT_EQ(price_in("1.212"), 1.212);
  EXPECT_EQ(price_in("1,212\nl4\t0,8"), 1.212);
}

TEST(Offers, RefusesWhatCouldBeReadTwoWays) {
  EXPECT_EQ(refusal_of_offers("card;price\nl4;1,234"),
            "o.csv:2: \"1,234\" could be 1234 or 1.234; write 1234 or 1.2340");
  EXPECT_THAT(refusal_of_offers("card;price\nl4;0,8\nh100;1.234"),
              HasSubstr(":3: \"1.234\" could be"));
  EXPECT_THAT(refusal_of_offers("card,price\nl4,$1\nt4,€1"),
              HasSubstr(":3: this price is in EUR but line 2 is in USD"));
  EXPECT_THAT(refusal_of_offers("card,price/hr\nl4,300/mo"),
              HasSubstr(":2: this price is per month but the header is per hour"));
  EXPECT_THAT(refusal_of_offers("card,price\nl4,300/mo\nt4,1"),
              HasSubstr(":3: other prices are per"));
  EXPECT_THAT(refusal_of_offers("card,price\nl4,0,80"),
              HasSubstr(":2: more cells than the header's 2"));
  EXPECT_THAT(refusal_of_offers("card,count,price\n8x l4,2,1"), HasSubstr("give the count once"));
  EXPECT_THAT(refusal_of_offers("card,spot price,list price\nl4,1,2"), HasSubstr("could both be"));
}

TEST(Offers, RefusesWhatIsMissingOrMalformed) {
  EXPECT_THAT(refusal_of_offers("l4,1"), HasSubstr("no header"));
  EXPECT_THAT(refusal_of_offers("name,card\na,l4"),
              HasSubstr(":1: the header has no \"price\" column"));
  EXPECT_THAT(refusal_of_offers("card,price\n"), HasSubstr("no offers"));
  EXPECT_THAT(refusal_of_offers("card,count,price\nl4,,1"), HasSubstr(":2: no count"));
  EXPECT_THAT(refusal_of_offers("card,count,price\nl4,0,1"),
              HasSubstr("not a whole number from 1"));
  EXPECT_THAT(refusal_of_offers("card,price\n\"l4,1\n"), HasSubstr(":2: a quote is opened"));
  for (const std::string price : {"call us", "-1", "1-2", "2k", "1.2.3", "1e999"}) {
    EXPECT_THAT(refusal_of_offers("card,price\nl4," + price), HasSubstr("is not a price")) << price;
  }
}

TEST(Offers, AsksAboutAnUnreadColumnThatMayBeTheCount) {
  for (const std::string text : {"card,Devices,price\nl4,8,1", "card,Config,price\nl4,4x,1"}) {
    EXPECT_THAT(refusal_of_offers(text), HasSubstr("may be the number of cards")) << text;
  }
  EXPECT_THAT(refusal_of_offers("card,count,Nodes,price\nl4,8,2,1"), HasSubstr("one machine"));
  EXPECT_THAT(refusal_of_offers("card,VRAM,price\nl4,8-12,1"), HasSubstr("not a size of memory"));
  EXPECT_EQ(summary_of(read_offers(
                open_source(text_source("card,vCPUs,CPU count,Rank,price\nl4,8,8,2,1", "o.csv")))),
            "line 2/l4/1/1; ");
  EXPECT_EQ(summary_of(read_offers(
                open_source(text_source("card,count,Devices,price\nl4,2,8,1", "o.csv")))),
            "line 2/l4/2/1; ");
}

TEST(Offers, KnowsEveryCurrencyByItsCodeOrItsSign) {
  const std::pair<const char*, const char*> tables[] = {
      {"card,price\nl4,25000 VND/h", "VND"}, {"card,price_chf\nl4,1", "CHF"},
      {"card,price\nl4,$2 CAD", "CAD"},      {"card,price,currency\nl4,₹90,INR", "INR"},
      {"card,price\nl4,25000 ₫", "₫"},       {"card,Price incl. VAT\nl4,£1", "GBP"},
  };
  for (const auto& [table, currency] : tables) {
    EXPECT_EQ(read_offers(open_source(text_source(table))).front().currency, currency) << table;
  }
  EXPECT_THAT(refusal_of_offers("card,price\nl4,€2 USD"), HasSubstr("is not a price"));
  EXPECT_THAT(refusal_of_offers("card,price\nl4,2 mil"), HasSubstr("is not a price"));
}

}  // namespace input_offers_test
}  // namespace kvgauge
