#include <fmt/core.h>

#include <string>

#include "core/report/made_runs.h"
#include "kvgauge/replay.h"
#include "support/requests.h"

namespace kvgauge {
namespace speed_measured_test {

const std::string kQ4 = " --weights Q4_K_M --engine llama.cpp --input 512 --output 128 ";

Answer corrected(const std::string& options, const std::string& measured) {
  Question question = question_from(options);
  question.measured = text_source(measured, "bench");
  return size(question);
}

Speed plain_speed(const std::string& options) { return size(question_from(options)).speed.value(); }

double gain_in(SpeedFigure Speed::*figure, const std::string& options, const std::string& file) {
  return (corrected(options, file).speed.value().*figure).value /
         (plain_speed(options).*figure).value;
}

/// Llama 3.1 8B on an RTX 4090, at so many times its estimated speeds.
std::string bench_table(double answers, double prompts) {
  const std::string start = "llama-3.1-8b --weights Q4_K_M --engine llama.cpp --gpu rtx4090 ";
  const std::string row = "| llama 8B Q4_K - Medium | 4.58 GiB | 8.03 B | CUDA | 99 | 1 | ";
  std::string table =
      "  Device 0: NVIDIA GeForce RTX 4090, compute capability 8.9\n"
      "| model | size | params | backend | ngl | fa | test | t/s |\n";
  table += fmt::format("{}tg128 | {} |\n", row,
                       answers * plain_speed(start + "--input 1 --output 128").decode.value);
  if (prompts == 0) return table;
  return table + fmt::format("{}pp512 | {} |\n", row,
                             prompts * plain_speed(start + "--input 512 --output 1").prefill.value);
}

TEST(Measured, AnswersAndPromptsAreCorrectedApartForAnotherModel) {
  const std::string table = bench_table(0.7, 1.2);
  const std::string other = "qwen3-14b --gpu rtx4090" + kQ4;
  EXPECT_NEAR(gain_in(&Speed::decode, other, table), 0.7, 0.07);
  EXPECT_NEAR(gain_in(&Speed::prefill, other, table), 1.2, 0.1);
  const Answer answer = corrected(other, table);
  EXPECT_THAT(note_in(answer.notes, "measured"), HasSubstr("answers at 70% and prompts at 120%"));
  EXPECT_THAT(answer.speed->decode.basis, HasSubstr("corrected by bench"));
  EXPECT_EQ(answer.speed->decode.evidence, Evidence::Estimated);
}

TEST(Measured, SaysNothingOfOtherCardsOrEngines) {
  for (const std::string& options : {"llama-3.1-8b --gpu rtx3090" + kQ4,
                                     std::string("llama-3.1-8b --gpu rtx4090 --context 1k")}) {
    const Answer answer = corrected(options, bench_table(0.7, 0.7));
    EXPECT_EQ(answer.speed->decode.value, plain_speed(options).decode.value) << options;
    EXPECT_THAT(note_in(answer.notes, "measured-unused"), HasSubstr("llama.cpp on RTX 4090"));
  }
}

TEST(Measured, WarnsOfASpeedThatTheCardCannotHave) {
  const Answer answer = corrected("llama-3.1-8b --gpu rtx4090" + kQ4, bench_table(0.1, 0));
  EXPECT_THAT(note_in(answer.notes, "measured-far"), HasSubstr("answers at 10%"));
}

TEST(Measured, NarrowsTheHostsRangeOnlyForWhatWasTimed) {
  const auto speed_under = [](const std::string& load) {
    return corrected("llama-3.1-8b --weights Q4_K_M --engine llama.cpp " + load,
                     "| model | size | params | backend | test | t/s |\n"
                     "| llama 8B Q4_K - Medium | 4.58 GiB | 8.03 B | CPU | tg128 | 3.00 ± 0.01 |\n")
        .speed.value();
  };
  const auto width = [](const SpeedFigure& figure) { return figure.high / figure.low; };
  const Speed alike = speed_under("--context 256");
  EXPECT_NEAR(alike.decode.value, 3, 0.3);
  EXPECT_LT(width(alike.decode), 1.8);
  EXPECT_GT(width(alike.prefill), 4);
  EXPECT_GT(width(speed_under("--context 8k").decode), 2.5);
  EXPECT_GT(width(speed_under("--context 256 --sequences 4").decode), 2.5);
}

TEST(Measured, RefusesAnUnknownModelWithExperts) {
  const auto ask = [] {
    corrected("llama-3.1-8b" + kQ4,
              "| model | size | params | backend | test | t/s |\n"
              "| newmoe 50B.A5B Q4_0 | 26.00 GiB | 50.00 B | CPU | tg128 | 9.00 |\n");
  };
  EXPECT_THAT(refusal_of(ask), HasSubstr("bench:2: newmoe 50B.A5B Q4_0 has experts"));
}

TEST(Measured, AServingBenchmarkCorrectsSizeAndReplay) {
  const std::string options = "qwen3-8b --gpu h100 --engine vllm";
  const std::string load = " --input 1000 --output 200 --sequences 16";
  const double token = 1.5 / plain_speed(options + load).decode.value;
  const std::string saved = fmt::format(
      R"({{"model_id": "Qwen/Qwen3-8B", "max_concurrency": 16, "completed": 160, "duration": {},
          "total_input_tokens": 160000, "total_output_tokens": 32000, "mean_tpot_ms": {}}})",
      10 * 210 * token, 1000 * token);
  EXPECT_NEAR(gain_in(&Speed::decode, options + load, saved), 1 / 1.5, 0.02);

  ReplayQuestion asked{.question = question_from(options)};
  asked.trace = text_source("timestamp,input_tokens,output_tokens\n0,100,50\n");
  asked.one_speed = true;
  const double before = replay(asked).speed.decode_rate.value();
  asked.question.measured = text_source(saved, "saved.json");
  const Replay after = replay(asked);
  EXPECT_NEAR(after.speed.decode_rate.value() / before, 1 / 1.5, 0.05);
  EXPECT_THAT(after.basis, HasSubstr("corrected by saved.json"));
}

/// A run in which everything takes so many times as long as estimated.
made::MadeRun slowed_run(const Sheet& sheet, double slowness) {
  made::MadeRun run = made::passed_run(sheet);
  run.cases.pop_back();
  for (CaseResult& result : run.cases) {
    const Speed speed = *size(question_for(sheet, static_cast<Case>(result.kind))).speed;
    RequestResult& request = result.requests.front();
    request.first_token = request.sent + slowness * speed.first_token.value;
    request.ended = *request.first_token + slowness * 99 / speed.decode.value;
  }
  return run;
}

TEST(Measured, ARunRecordCorrectsAnotherModelAndLoad) {
  const std::string record = record_text(slowed_run(made::llama_sheet(), 1.4));
  const std::string other = "qwen3-14b --gpu l4 --sequences 3" + kQ4;
  EXPECT_NEAR(gain_in(&Speed::decode, other, record), 1 / 1.4, 0.05);
  EXPECT_NEAR(gain_in(&Speed::first_token, other, record), 1.4, 0.1);

  made::MadeRun failed = made::passed_run(made::llama_sheet());
  for (CaseResult& result : failed.cases) made::fail(result, "it stalled");
  EXPECT_THAT(refusal_of([&] { corrected(other, record_text(failed)); }),
              HasSubstr("no case of this run passed"));
}

TEST(SpeedInReport, SetsTheObservedBesideTheEstimate) {
  const Sheet sheet = made::llama_sheet();
  const Report report = made::report_on(sheet, {slowed_run(sheet, 2)});
  using Match = ReportedMemory::Match;
  ASSERT_EQ(report.speeds.size(), 6U);
  const ReportedSpeed& decode = report.speeds[0];
  EXPECT_NEAR(decode.observed.value() / decode.estimated.value().value, 0.5, 1e-6);
  EXPECT_EQ(decode.match, Match::Below);
  EXPECT_EQ(report.speeds[1].item, ReportedSpeed::Item::FirstToken);
  EXPECT_EQ(report.speeds[1].match, Match::Above);
  EXPECT_EQ(report.speeds[5].item, ReportedSpeed::Item::Throughput);
  EXPECT_EQ(report.speeds[5].match, Match::Untested);

  EXPECT_THAT(render(report), HasSubstr("-50%, outside"));
  EXPECT_THAT(render_html(report), HasSubstr("-50%, outside"));
  const Json json = Json::parse(render(report, {Style::Format::Json}), "report");
  EXPECT_EQ(json["speed"].array()->front()["observed"]["run"], Json("1.json"));
}

}  // namespace speed_measured_test
}  // namespace kvgauge
