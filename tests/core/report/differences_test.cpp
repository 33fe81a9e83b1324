#include "base/text.h"
#include "made_runs.h"

namespace kvgauge::made {
namespace report_differences_test {

/// Empty if the run counts, which must then show in the outcome too.
std::string why_not(const Sheet& sheet, const MadeRun& run) {
  const Report report = report_on(sheet, {run});
  const std::vector<std::string>& differences = report.runs.at(0).differences;
  EXPECT_EQ(report.outcome, differences.empty() ? Outcome::Passed : Outcome::Untested);
  const bool any_observed = std::ranges::any_of(
      report.memory, [](const ReportedMemory& row) { return row.observed.has_value(); });
  EXPECT_TRUE(differences.empty() || !any_observed);
  EXPECT_EQ(note_in(report.notes, "run-differs").empty(), differences.empty());
  return join(differences, "; ");
}

TEST(Standing, CountsARunOfTheSameSheet) {
  EXPECT_EQ(why_not(llama_sheet(), passed_run(llama_sheet())), "");
}

TEST(Standing, NamesTheFlagsThatDiffer) {
  EXPECT_EQ(why_not(llama_sheet("--gpu l4", "-c 8192 -np 4 -ngl 99 -ctk q8_0"),
                    passed_run(llama_sheet())),
            "-c was 4096, not 8192; -ctk was unset, not q8_0");
}

TEST(Standing, PassesOverSpellingOrderFoldersAddressesAndKeys) {
  const Sheet respelled = sheet_for(
      fmt::format("llama-3.1-8b --gpu l4 {} -- /opt/llama-server --parallel 4 --model /data/m.gguf "
                  "--ctx-size 4096 -ngl 99 --port 9 --metrics --api-key s3cret-word",
                  kLoad));
  EXPECT_EQ(why_not(respelled, passed_run(llama_sheet())), "");
  EXPECT_THAT(render(report_on(respelled, {}), {Style::Format::Json}), Not(HasSubstr("s3cret")));
}

TEST(Standing, ReadsVllmsSpellingsAndVariables) {
  const auto sheet = [](const char* command) {
    return sheet_for(fmt::format("llama-3.1-8b --gpu h100:2 {} -- {}", kLoad, command));
  };
  const MadeRun run = passed_run(sheet("vllm serve m -tp 2"), {kH100, kH100});
  EXPECT_EQ(why_not(sheet("vllm serve m --tensor_parallel_size=2"), run), "");
  EXPECT_THAT(why_not(sheet("VLLM_ATTENTION_BACKEND=FLASHINFER vllm serve m -tp 2"), run),
              HasSubstr("VLLM_ATTENTION_BACKEND was unset, not FLASHINFER"));
}

TEST(Standing, BelievesTheServersOwnCommandOverItsSheet) {
  MadeRun run = passed_run(llama_sheet());
  run.server.command.emplace_back("--swa-full");
  EXPECT_EQ(why_not(llama_sheet(), run), "--swa-full was on, not unset");
}

TEST(Standing, RejectsARunningServerThatWasSeenToDiffer) {
  MadeRun run = passed_run(llama_sheet());
  run.server.command.clear();
  EXPECT_THAT(report_on(llama_sheet(), {run}).assumptions,
              Contains(HasSubstr("1.json: the server was already running")));
  run.notes.push_back({Note::Level::Warning, "capacity-differs", "it has other flags"});
  EXPECT_EQ(why_not(llama_sheet(), run), "it has other flags");
}

TEST(Standing, TellsModelsApart) {
  const auto with = [](const auto& change) {
    MadeRun run = passed_run(llama_sheet());
    change(run);
    return why_not(llama_sheet(), run);
  };
  EXPECT_THAT(with([](MadeRun& run) { run.model.name = "other"; }),
              HasSubstr("the model was other"));
  EXPECT_THAT(with([](MadeRun& run) { run.model.layers = 2; }), HasSubstr("with 2 layers"));
  EXPECT_THAT(with([](MadeRun& run) { run.weights = Bytes{5}; }), HasSubstr("weights was 5 bytes"));
  EXPECT_EQ(with([](MadeRun& run) {
              run.checks = {{"model", Outcome::Failed, "it serves x"}};
            }),
            "it serves x");
  EXPECT_EQ(with([](MadeRun& run) { run.model.source = "/on/another/machine"; }), "");
}

TEST(Standing, TellsEnginesAndReleasesApart) {
  MadeRun run = passed_run(llama_sheet("--gpu l4 --engine llama.cpp@b9000"));
  const Sheet newer = llama_sheet("--gpu l4 --engine llama.cpp@b9222");
  EXPECT_EQ(why_not(newer, run), "the release was b9000, not b9222");
  run.server.versions["llama.cpp"] = "b9222";
  EXPECT_EQ(why_not(newer, run), "");
  run.server.engine = "ollama";
  EXPECT_EQ(why_not(newer, run), "the engine was ollama, not llama.cpp");
}

TEST(Standing, JudgesDevicesByWhatWasSeenAndNotByTheRunsSheet) {
  const Sheet sheet = llama_sheet();
  EXPECT_THAT(why_not(sheet, passed_run(sheet, {kH100})), HasSubstr("it ran on NVIDIA H100"));
  EXPECT_THAT(why_not(sheet, passed_run(sheet, {kL4, kL4})), HasSubstr("it ran on 2 x NVIDIA L4"));
  EXPECT_THAT(why_not(sheet, passed_run(sheet, {})), HasSubstr("it ran on the host alone"));
  EXPECT_THAT(why_not(sheet, passed_run(sheet, {{"NVIDIA A10", kL4.total}})), HasSubstr("A10"));
}

TEST(Standing, MatchesACardOfAGivenSizeByItsSize) {
  const MadeRun run = passed_run(llama_sheet());
  EXPECT_EQ(why_not(llama_sheet("--gpu 22GiB"), run), "");
  EXPECT_THAT(why_not(llama_sheet("--gpu 20GiB"), run), HasSubstr("not 20GiB card"));
}

TEST(Standing, LeavesOutACardThatStoodIdle) {
  MadeRun run = passed_run(llama_sheet(), {kH100, kL4});
  run.loading->counters[0].peak = run.loading->counters[0].baseline;
  for (CaseResult& result : run.cases) result.phases[0].counters[0].peak = 0;
  EXPECT_EQ(why_not(llama_sheet(), run), "");
  EXPECT_EQ(row_of(report_on(llama_sheet(), {run}), Case::Usual, "GPU 0", "peak").observed,
            16 * kGiB);
}

TEST(Standing, TakesARemoteServersDevicesOnTrustAndSaysSo) {
  MadeRun run = passed_run(llama_sheet(), {});
  run.server.local = false;
  EXPECT_EQ(why_not(llama_sheet(), run), "");
  EXPECT_THAT(report_on(llama_sheet(), {run}).assumptions, Contains(HasSubstr("were not seen")));
  EXPECT_THAT(why_not(llama_sheet("--gpu h100"), run), HasSubstr("stated as l4"));
}

TEST(Standing, TakesTheLatestRunsCardsWhereTheSheetNamesNone) {
  Sheet sheet = llama_sheet("");
  MadeRun later = passed_run(sheet, {kH100});
  later.started = "2026-02-01T00:00:00Z";
  const std::vector<MadeRun> runs = {later, passed_run(sheet)};
  for (const char* gpu : {"", "auto"}) {
    sheet.question.gpu = gpu;
    const Report report = report_on(sheet, runs);
    EXPECT_THAT(report.devices, HasSubstr("H100"));
    EXPECT_THAT(report.cases[0].runs, ElementsAre("1.json"));
  }
}

}  // namespace report_differences_test
}  // namespace kvgauge::made
