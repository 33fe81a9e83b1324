
#include "kvgauge/language.h"
#include "local_files.h"
#include "made_runs.h"
#include "support/files.h"

namespace kvgauge::made {
namespace report_forms_test {

using ::testing::ContainsRegex;

Report with_reason(const std::string& reason) {
  MadeRun run = passed_run(llama_sheet());
  fail(run.cases[2], reason, true);
  Report report = report_on(llama_sheet(), {run});
  report.runs[0].name = report.answer.model.name = report.memory.back().counter = reason;
  return report;
}

TEST(ReportForms, KeepTheThreeColumnsApart) {
  const std::string text = render(with_reason("out of memory"));
  EXPECT_THAT(text, ContainsRegex("case +load +calculated +observed +untested"));
  EXPECT_THAT(text, ContainsRegex("usual +1 x \\(400 \\+ 100\\) +fits +passed +- +1.json"));
  EXPECT_THAT(text, ContainsRegex("corner +4 x \\(900 \\+ 100\\) +fits +- +untested"));
  EXPECT_THAT(text, ContainsRegex("concurrent +GPU 0 +peak .* >= 16.00 GiB +the rest"));
}

TEST(ReportForms, ShowCardsThatAreAlikeOnce) {
  const Report report =
      report_on(sheet_for(fmt::format("llama-3.1-70b --gpu h100:4 {}", kLoad)), {});
  EXPECT_THAT(render(report), ContainsRegex("each of 4 GPUs +weights"));
  EXPECT_THAT(render(report, {Style::Format::Csv}), HasSubstr("GPU 3,weights"));
}

TEST(ReportForms, LeaveAServersTextAsText) {
  const Report report = with_reason("=<script>\x1b[2J|\"");
  EXPECT_THAT(render(report), Not(HasSubstr("\x1b")));
  EXPECT_THAT(render(report, {Style::Format::Markdown}), Not(ContainsRegex("[^\\]<script")));
  EXPECT_THAT(render_html(report), Not(HasSubstr("<script")));
  EXPECT_THAT(render(report, {Style::Format::Csv}), HasSubstr("'=<script"));
}

TEST(ReportForms, MakeAPageWithChartsThatLoadsNothing) {
  const std::string page = render_html(with_reason("out of memory"));
  EXPECT_THAT(page, Not(ContainsRegex(R"(src=|href=|url\(|@import)")));
  for (const char* part :
       {"<svg", "<circle", "class=kv", "at least 16.00 GiB", "<h2>Assumptions"}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
}

TEST(ReportForms, MakeAPageThatIsTheWholeRecord) {
  MadeRun run = passed_run(llama_sheet());
  run.cases[0].phases.push_back({"prefill", 1, 0.25});
  run.cases[0].requests[0].id = "<b>first</b>";
  RequestResult& failed = run.cases[2].requests[3];
  failed.id = "last";
  failed.end = RequestResult::End::OutOfMemory;
  failed.error = "<img>";
  const std::string page = render_html(report_on(llama_sheet(), {run}));
  EXPECT_THAT(page, ContainsRegex("<h2>Worksheet.*num_key_value_heads"));
  // One sequence of 1,000 positions and three of 500, at 131,072 bytes each.
  EXPECT_THAT(page, ContainsRegex("327,680,000</td><td[^>]*>32 layers x 2 x 8 KV heads x 128 x 2"));
  EXPECT_THAT(page, ContainsRegex(">0.250</td><td[^>]*>2.000<"));
  EXPECT_THAT(page, ContainsRegex("&#60;b&#62;first&#60;/b&#62;</td><td[^>]*>finished<"));
  EXPECT_THAT(page, ContainsRegex(">last</td><td[^>]*>out of memory<.*&#60;img&#62;"));
}

TEST(ReportForms, MarkARangeThatThePageCutsOff) {
  Report report = report_on(llama_sheet(), {passed_run(llama_sheet())});
  for (ReportedCase& one : report.cases) {
    Figure& host = one.calculated.value().host.total;
    host.high = host.bytes;
  }
  EXPECT_THAT(render_html(report), Not(HasSubstr("class=cut")));
  report.cases[0].calculated.value().devices[0].total.high = 100 * kGiB;
  EXPECT_THAT(render_html(report), ContainsRegex("class=cut.*range to 100.00 GiB"));
}

TEST(ReportForms, KeepNamesForProgramsInEnglishInAnyLanguage) {
  const InLanguage vietnamese(Language::Vietnamese);
  const Report report = report_on(llama_sheet(), {passed_run(llama_sheet())});
  EXPECT_EQ(report.outcome, Outcome::Passed);
  EXPECT_THAT(render_html(report), HasSubstr("<html lang=vi>"));
  EXPECT_THAT(render_html(report), HasSubstr("<p class=\"verdict passed\">"));
  EXPECT_THAT(render(report), HasSubstr("16,00 GiB"));
  EXPECT_THAT(render(report, {Style::Format::Csv}), HasSubstr("concurrent,GPU 0,peak,"));
  EXPECT_THAT(render(report.runs[0].run, {Style::Format::Csv}),
              HasSubstr("usual,1,400,100,,passed,,2.000"));
}

class ReportCommand : public ::testing::Test {
 protected:
  std::string saved(const char* name, const MadeRun& run) const {
    return folder.write(name, record_text(run));
  }

  ScratchFolder folder;
  std::string sheet = folder.write("sheet.toml", render(llama_sheet()));
};

TEST_F(ReportCommand, AnswersNoForAFailureOrForAnUntestedLoadThatDoesNotFit) {
  MadeRun run = passed_run(llama_sheet());
  EXPECT_EQ(run_line("report " + sheet).status, cli::kAnswered);
  const Json json = json_from(fmt::format("report {0} {1} {1}", sheet, saved("a.json", run)));
  EXPECT_EQ(json["outcome"], Json("passed"));
  EXPECT_EQ(json["runs"].array()->size(), 1U);

  fail(run.cases[0], "cut");
  EXPECT_EQ(run_line(fmt::format("report {} {}", sheet, saved("b.json", run))).status,
            cli::kAnsweredNo);
  const std::string small = folder.write("small.toml", render(llama_sheet("--gpu rtx3060")));
  EXPECT_EQ(run_line("report " + small).status, cli::kAnsweredNo);
}

TEST_F(ReportCommand, ReplacesAPageAndNeverARun) {
  const std::string page =
      folder.write("page.html", run_line("report --html - " + sheet).output + "old");
  EXPECT_THAT(run_line(fmt::format("report {} --html {}", sheet, page)).output,
              HasSubstr("UNTESTED"));
  EXPECT_EQ(open_local(page).peek(kMiB.count), run_line("report --html - " + sheet).output);

  const std::string run = saved("run.json", passed_run(llama_sheet()));
  EXPECT_EQ(run_line(fmt::format("report {} --html {}", sheet, run)).status, cli::kRefused);
  EXPECT_TRUE(read_record(open_source({run})).finished);
}

TEST_F(ReportCommand, SaysWhatGoesWhere) {
  EXPECT_THAT(run_line("report").messages, HasSubstr("needs a sheet"));
  EXPECT_THAT(run_line("report run.json").messages, HasSubstr("the sheet comes first"));
  EXPECT_THAT(run_line(fmt::format("report {0} {0}", sheet)).messages,
              HasSubstr("not a run record"));
}

}  // namespace report_forms_test
}  // namespace kvgauge::made
