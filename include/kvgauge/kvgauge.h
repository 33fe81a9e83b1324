#pragma once

// Every function reads what its question names, and throws InputError or SystemError.

#include <string>
#include <string_view>

#include "kvgauge/answer.h"
#include "kvgauge/error.h"
#include "kvgauge/explanation.h"
#include "kvgauge/fit.h"
#include "kvgauge/question.h"
#include "kvgauge/source.h"
#include "kvgauge/worksheet.h"

namespace kvgauge {

std::string_view version();

Worksheet inspect(const ModelChoice& model);

/// The cache and the budget for one load, with fixes when it does not fit.
Answer size(const Question& question);
/// The model is read once for all rows. The rows have no fixes.
AnswerTable size(const Question& question, const Variations& variations);
/// The question's load on every engine. Its `engine` is ignored, and it may have no command.
Comparison compare(const Question& question);

/// The inverse questions: the longest context, the most sequences, the largest weight format and
/// the fewest cards. With `offers`, a table of rental offers, it ranks those by cost for the load.
Fit fit(const Question& question, const std::string& offers = {}, const PlanOptions& options = {});

/// Sets the start-up log in the file `log`, or "-", beside the calculation. The question adds what
/// the log lacks: the model, the cards, the engine's release, or the whole command.
Explanation explain(const std::string& log, const Question& question = {});
Explanation explain(const Source& log, const Question& question = {});

struct Style {
  /// `GitHub` is the text of `check` with the annotations that a workflow's log may hold.
  enum class Format { Text, Json, Csv, Markdown, GitHub };

  Format format = Format::Text;
  bool decimal = false;  ///< GB in place of GiB. JSON and CSV always give whole bytes.
  bool detail = false;   ///< The text of an answer has its working, and every line, note and fix.
};

/// As the command prints it. Notes that are warnings stand in JSON alone.
std::string render(const Worksheet& worksheet, const Style& style = {});
std::string render(const Answer& answer, const Style& style = {});
std::string render(const AnswerTable& table, const Style& style = {});
std::string render(const Comparison& comparison, const Style& style = {});
std::string render(const Fit& fit, const Style& style = {});
std::string render(const Explanation& explanation, const Style& style = {});

}  // namespace kvgauge
