#include "plan/explanation.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "kvgauge/kvgauge.h"
#include "message/message.h"
#include "model/arithmetic.h"
#include "model/figure.h"
#include "render/answer_json.h"
#include "render/answer_text.h"
#include "render/documents.h"
#include "render/layout.h"
#include "render/table.h"

namespace kvgauge {
namespace {

using Format = Style::Format;
using Object = Json::Object;
using Agreement = ExplainedLine::Match;
using Unit = ExplainedLine::Unit;

/// Its English is also its name in JSON.
Message match_words(Agreement match) {
  constexpr std::array kWords = {Message("matches"), Message("in range"), Message("differs"),
                                 Message("not calculated"), Message("given")};
  return kWords[static_cast<std::size_t>(match)];
}

bool is_calculated(const ExplainedLine& line) { return line.match <= Agreement::Differs; }

Json line_json(const ExplainedLine& line) {
  constexpr std::array kUnits = {"bytes", "sequences", "tokens"};
  const auto number = [&](double value) {
    return Json(line.unit == Unit::Sequence ? value : std::round(value));
  };
  const auto calculated = [&](const Json& value) { return is_calculated(line) ? value : Json(); };
  return Object{{"place", line.place},
                {"place_label", place_label(line.place)},
                {"item", line.item},
                {"item_label", item_label(line.item)},
                {"unit", kUnits[static_cast<std::size_t>(line.unit)]},
                {"observed", number(line.observed)},
                {"precision", number(line.precision)},
                {"calculated", calculated(number(line.calculated))},
                {"low", calculated(number(line.low))},
                {"high", calculated(number(line.high))},
                {"evidence", calculated(name_of(line.evidence))},
                {"match", match_words(line.match).english},
                {"log_lines", json_of(line.log_lines)}};
}

/// With one row for an item on which three or more cards all agree.
std::vector<ExplainedLine> folded(const std::vector<ExplainedLine>& lines) {
  constexpr std::size_t kFewestFolded = 3;
  std::vector<ExplainedLine> rows;
  for (const ExplainedLine& line : lines) {
    std::vector<const ExplainedLine*> kin;
    for (const ExplainedLine& other : lines) {
      if (other.item == line.item && other.place != "host") kin.push_back(&other);
    }
    const auto alike = [&](const ExplainedLine* other) {
      return other->observed == line.observed && other->calculated == line.calculated;
    };
    if (line.place == "host" || kin.size() < kFewestFolded || !std::ranges::all_of(kin, alike)) {
      rows.push_back(line);
    } else if (kin.front() == &line) {
      rows.push_back(line);
      rows.back().place = say("each of {count} GPUs", kin.size());
    }
  }
  return rows;
}

Table lines_table(const std::vector<ExplainedLine>& lines, const Style& style) {
  using enum Table::Column::Holds;
  Table table({{say("place")},
               {say("item")},
               {say("observed"), Numbers},
               {say("calculated"), Numbers},
               {say("evidence")},
               {say("match")},
               {say("gap"), Numbers},
               {say("log line")}});
  for (const ExplainedLine& line : lines) {
    const auto cell = [&](double value) -> Table::Cell {
      if (line.unit == Unit::Sequence) return with_local_marks(fmt::format("{:.2f}", value));
      const Bytes whole = scaled(Bytes{1}, std::round(value));
      return line.unit == Unit::Byte ? Table::Cell(whole, style) : Table::Cell(whole.count);
    };
    const bool calculated = is_calculated(line);
    std::vector<std::string> numbers;
    numbers.reserve(line.log_lines.size());
    for (const std::int64_t number : line.log_lines) numbers.push_back(std::to_string(number));
    table.add(
        {place_label(line.place), item_label(line.item), cell(line.observed),
         calculated ? cell(line.calculated) : "", calculated ? label_of(line.evidence) : "",
         say(match_words(line.match)),
         calculated && line.match != Agreement::Exact ? cell(line.observed - line.calculated) : "",
         join(numbers, ", ")});
  }
  return table;
}

std::string unaccounted_words(const Explanation& explanation, const Style& style) {
  const Bytes gap = explanation.unaccounted;
  if (gap == Bytes{}) return say("every buffer in the log is accounted for");
  if (std::ranges::count(explanation.lines, Agreement::Differs, &ExplainedLine::match) == 0) {
    return say("{size} in the log was not calculated, and the rest is accounted for",
               readable(gap, style.decimal));
  }
  if (gap > Bytes{})
    return say("{size} in the log is unaccounted for", readable(gap, style.decimal));
  return say("the log shows {gap} less than was calculated", readable(-1 * gap, style.decimal));
}

std::string outcome_words(const Explanation& explanation) {
  if (!explanation.failure) return explanation.started ? say("STARTED") : "";
  if (explanation.engine.name.empty()) return say("OUT OF MEMORY");
  return explanation.started ? say("FAILED AFTER STARTING") : say("FAILED TO START");
}

std::string explanation_text(const Explanation& explanation, const Style& style) {
  const std::string engine = engine_title(explanation.engine);
  std::string model = explanation.model;
  if (model.starts_with('/')) model.erase(0, model.rfind('/') + 1);
  std::string text = headline(model.empty() ? engine : say("{model} on {engine}", model, engine),
                              outcome_words(explanation));
  if (!explanation.lines.empty())
    text += "\n" + lines_table(folded(explanation.lines), style).render(Format::Text);
  text += "\n";
  const std::optional<Answer>& answer = explanation.answer;
  if (answer && !explanation.lines.empty())
    text += labelled(say("Sum"), unaccounted_words(explanation, style));
  if (const auto& failure = explanation.failure) {
    text +=
        labelled(say("Cause"), say("{cause} (line {log_line})", failure->cause, failure->log_line));
    const bool sized =
        answer && !answer->fixes.empty() && answer->fixes.front().summary == failure->advice;
    if (!sized) text += labelled(say("Fix"), failure->advice);
    if (answer) text += fixes_text(*answer);
  }
  if (answer && answer->verdict.cannot_tell)
    text += labelled(say("Unsure"), answer->verdict.reason);
  if (answer) text += labelled_command(say("Read as"), answer->command);
  return text + remarks(explanation.notes, Format::Text);
}

}  // namespace

Json document_body(const Explanation& explanation) {
  Json failure;
  if (const auto& failed = explanation.failure) {
    failure = Object{
        {"cause", failed->cause}, {"advice", failed->advice}, {"log_line", failed->log_line}};
  }
  return Object{{"engine", json_of(explanation.engine)},
                {"model", json_of(explanation.model)},
                {"started", explanation.started},
                {"failure", failure},
                {"lines", json_list(explanation.lines, line_json)},
                {"unaccounted_bytes", explanation.unaccounted.count},
                {"calculation", json_of(explanation.answer)},
                {"notes", json_of(explanation.notes)}};
}

std::string render(const Explanation& explanation, const Style& style) {
  if (style.format == Format::Json) return document(document_body(explanation));
  if (style.format == Format::Text) return explanation_text(explanation, style);
  const InLanguage language(language_for(style));
  return lines_table(explanation.lines, style).render(style.format);
}

}  // namespace kvgauge
