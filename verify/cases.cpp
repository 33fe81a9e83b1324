#include "cases.h"

#include <algorithm>

#include "base/text.h"
#include "message/message.h"

namespace kvgauge::load_test {
namespace {

constexpr Count kMostSequences = 10'000;
/// All of a case's prompts are in memory at once, at about 20 bytes a token.
constexpr Count kMostPositions = Count{1} << 27;

}  // namespace

Positions longest_sendable(Count sequences) {
  return {sequences > kMostSequences ? 0 : kMostPositions / sequences};
}

Shape shape_of(const Sheet& sheet, Case which) {
  const Question question = question_for(sheet, which);
  return {question.sequences.value(), std::max(question.input.value(), Positions{1}),
          std::max(question.output.value(), Positions{1})};
}

CaseResult planned_case(CaseResult::Kind kind, const Shape& shape, const Predictor& predict) {
  return {.kind = kind,
          .sequences = shape.sequences,
          .input = shape.input,
          .output = shape.output,
          .predicted = predict(shape),
          .reason = say("it was not run")};
}

std::vector<CaseResult> planned_cases(const Sheet& sheet, bool corner, const Predictor& predict) {
  using Kind = CaseResult::Kind;
  std::vector<CaseResult> cases;
  for (const auto& [kind, which] : {std::pair{Kind::Usual, Case::Usual},
                                    {Kind::Long, Case::Long},
                                    {Kind::Concurrent, Case::Concurrent},
                                    {Kind::Corner, Case::Corner},
                                    {Kind::Release, Case::Usual}}) {
    const Shape shape = shape_of(sheet, which);
    const bool left_out = kind == Kind::Corner && !corner;
    if (!left_out && shape.length() > longest_sendable(shape.sequences)) {
      refuse(
          "{sequences} of {tokens} are more than verify sends: at most {most_sequences} sequences, "
          "and {most_positions} tokens in all",
          counted(shape.sequences, "sequence"), counted(shape.length().count, "token"),
          grouped(kMostSequences), grouped(kMostPositions));
    }
    CaseResult& planned = cases.emplace_back(planned_case(kind, shape, predict));
    planned.required = !left_out && kind != Kind::Release;
    if (left_out) planned.reason = say("not asked for; --corner runs it");
    if (kind == Kind::Release) planned.predicted.reset();
  }
  return cases;
}

Outcome overall_outcome(const Run& run) {
  const auto any_required = [&](Outcome outcome) {
    return std::ranges::any_of(run.cases, [&](const CaseResult& result) {
      return result.required && result.outcome == outcome;
    });
  };
  if (any_required(Outcome::Failed) ||
      std::ranges::count(run.checks, Outcome::Failed, &Check::outcome) > 0) {
    return Outcome::Failed;
  }
  return !run.finished || any_required(Outcome::Untested) ? Outcome::Untested : Outcome::Passed;
}

}  // namespace kvgauge::load_test
