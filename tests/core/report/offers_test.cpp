#include "made_runs.h"
#include "support/files.h"

namespace kvgauge::made {
namespace report_offers_test {

TEST(ReportedOffers, AreTestedOnlyByRunsOnTheirOwnCards) {
  const ScratchFolder folder;
  const std::string offers = folder.write(
      "offers.csv",
      "name,card,price\nbig,h100,$3/h\nmid,l40s,$1/h\nsmall,l4,$0.5/h\ntiny,rtx3060,$0.1/h\n");
  MadeRun on_l4 = passed_run(llama_sheet());
  fail(on_l4.cases[2], "out of memory", true);
  const Report report =
      report_on(llama_sheet(), {on_l4, passed_run(llama_sheet(), {kH100})}, offers);

  std::vector<std::pair<std::string, Outcome>> outcomes;
  outcomes.reserve(report.offers.size());
  for (const ReportedOffer& offer : report.offers)
    outcomes.emplace_back(offer.calculated.name, offer.outcome);
  using ::testing::Pair;
  EXPECT_THAT(outcomes, ElementsAre(Pair("small", Outcome::Failed), Pair("mid", Outcome::Untested),
                                    Pair("big", Outcome::Passed), Pair("tiny", Outcome::Untested)));
  EXPECT_EQ(report.offers.at(3).calculated.copies, 0);
  EXPECT_EQ(report.price_unit, "USD per hour");
  EXPECT_EQ(report.outcome, Outcome::Failed);
  EXPECT_TRUE(report.notes.empty());
}

TEST(ReportedOffers, AreChartedByCostAgainstSpeed) {
  const ScratchFolder folder;
  const std::string offers =
      folder.write("offers.csv", "name,card,price\n<big>,h100,3\ntiny,rtx3060,0.1\n");
  const std::string html = render_html(report_on(llama_sheet(), {}, offers));
  const std::size_t chart = html.find("<title>Cost against speed");
  ASSERT_NE(chart, std::string::npos);
  const std::string svg = html.substr(chart, html.find("</svg>", chart) - chart);
  EXPECT_THAT(svg, HasSubstr("&#60;big&#62;"));
  EXPECT_THAT(svg, ::testing::Not(HasSubstr("tiny")));
}

TEST(ReportedOffers, KeepTheSheetsOwnFlagsWhereThoseHoldTheLoad) {
  const ScratchFolder folder;
  const Sheet sheet = llama_sheet("--gpu l4", "-c 4096 -np 4");
  const Report report = report_on(sheet, {passed_run(sheet, {kH100})},
                                  folder.write("offers.csv", "card,price\nh100,1\n"));
  EXPECT_EQ(report.offers.at(0).outcome, Outcome::Passed);
}

TEST(ReportedOffers, NeedARunOfOneCopysShare) {
  const ScratchFolder folder;
  const std::string offers = folder.write("offers.csv", "card,price\nl4,1\n");
  const Sheet sheet = sheet_for(
      "llama-3.1-8b --gpu h100 --input 8000 --output 100 --sequences 8 -- llama-server -m m.gguf "
      "-c 65536 -np 8 -ngl 99");
  const RankedOffer offer = report_on(sheet, {}, offers).offers.at(0).calculated;
  ASSERT_EQ(offer.copies, 2);
  EXPECT_EQ(report_on(sheet, {passed_run(sheet)}, offers).offers[0].outcome, Outcome::Untested);
  EXPECT_EQ(report_on(sheet, {passed_run(sheet_of(offer.plan->answer))}, offers).offers[0].outcome,
            Outcome::Passed);
}

}  // namespace report_offers_test
}  // namespace kvgauge::made
