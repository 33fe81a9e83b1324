#include "plan/variations.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "message/message.h"
#include "model/figure.h"
#include "plan/offload.h"
#include "plan/question_load.h"

namespace kvgauge {
namespace {

constexpr std::size_t kMostRows = 4096;

/// Each question once for each value; as it is when there are no values.
template <typename Value, typename Setter>
void multiply(std::vector<Question>& questions, const std::vector<Value>& values, Setter set) {
  if (values.empty()) return;
  if (questions.size() * values.size() > kMostRows) {
    refuse("the lists make more than {most_rows} rows; shorten one", grouped(kMostRows));
  }
  std::vector<Question> varied;
  for (const Question& question : questions) {
    for (const Value& value : values) set(varied.emplace_back(question), value);
  }
  questions = std::move(varied);
}

/// The kinds of cache are a library's choice, so a list of them means that library wherever the
/// formula would not answer.
void choose_engine_for_caches(Question& question, const Subject& subject,
                              const std::vector<std::string>& kinds) {
  const bool formula_has_all = std::ranges::all_of(
      kinds, [](const std::string& kind) { return kind != "quantized" && kind != "offloaded"; });
  if (!question.engine.empty() || !question.command.empty()) return;
  if (formula_has_all && subject.hardware.cards.empty()) return;
  question.engine = (*std::ranges::find_if(all_engines(), &Engine::runs_in_process))->name;
}

/// Each question with each kind of cache. A format goes to the quantized cache alone, and a
/// --context beyond the load's own lengths to the static one alone, where the list has those.
void vary_caches(std::vector<Question>& questions, const Subject& subject,
                 const Variations& variations) {
  std::vector<std::string> kinds(variations.caches.size());
  std::ranges::transform(variations.caches, kinds.begin(), cache_kind_from);
  const auto has = [&](const char* kind) { return std::ranges::count(kinds, kind) > 0; };
  multiply(questions, kinds, [&](Question& row, const std::string& kind) {
    row.cache = kind;
    choose_engine_for_caches(row, subject, kinds);
  });
  // Rows that differ only in what they are about to lose would repeat one another.
  const auto loses_format = [&](const Question& row) {
    return has("quantized") && row.cache != "quantized";
  };
  const auto loses_context = [&](const Question& row) {
    return has("static") && row.cache != "static" && (row.input || !row.lengths.empty());
  };
  const Question first = questions.front();
  std::erase_if(questions, [&](const Question& row) {
    return (loses_format(row) && row.kv_dtype != first.kv_dtype) ||
           (loses_context(row) && row.context != first.context);
  });
  for (Question& row : questions) {
    if (loses_format(row)) row.kv_dtype.clear();
    if (loses_context(row)) row.context.reset();
  }
}

void add_row(AnswerTable& table, Answer answer) {
  const std::optional<bool>& fits = answer.verdict.fits;
  if (table.rows.empty() || fits == true || table.fits == false) table.fits = fits;
  table.cannot_tell = table.cannot_tell || answer.verdict.cannot_tell;
  table.rows.push_back(std::move(answer));
}

}  // namespace

AnswerTable answer_table(const Subject& subject, const Question& question,
                         const Variations& variations) {
  std::vector<Question> questions = {question};
  multiply(questions, variations.kv_heads, [](Question& q, Count n) { q.model.kv_heads = n; });
  multiply(questions, variations.kv_dtypes,
           [](Question& q, const std::string& name) { q.kv_dtype = name; });
  multiply(questions, variations.contexts, [](Question& q, Positions n) { q.context = n; });
  multiply(questions, variations.sequences, set_requests);
  if (!variations.caches.empty()) vary_caches(questions, subject, variations);

  AnswerTable table;
  table.rows.reserve(questions.size());
  std::string first_refusal;
  for (const Question& row : questions) {
    try {
      add_row(table, answer_allowing_offload(scenario_of(subject, row)));
    } catch (const InputError& refusal) {
      // That a model or a machine cannot have one kind of cache is part of the comparison.
      if (variations.caches.empty()) throw;
      if (first_refusal.empty()) first_refusal = refusal.what();
      table.notes.push_back(
          remark("cache-refused",
                 say("The {kind} cache cannot be sized: {reason}", row.cache, refusal.what())));
    }
  }
  if (table.rows.empty()) throw InputError(first_refusal);
  if (table.fits == true) table.cannot_tell = false;
  return table;
}

}  // namespace kvgauge
