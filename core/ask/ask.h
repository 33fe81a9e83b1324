#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ask/listings.h"
#include "ask/sources.h"
#include "check/check.h"
#include "kvgauge/count.h"
#include "kvgauge/language.h"
#include "kvgauge/replay.h"
#include "kvgauge/sheet.h"
#include "kvgauge/shell.h"
#include "picks/picks.h"
#include "question/request.h"

namespace kvgauge::asking {

struct Result {
  std::variant<Worksheet, Answer, AnswerTable, Comparison, Fit, TraceFit, TokenCounts, Replay,
               Explanation, ModelList, CardList, Picks, checking::Check, Sheet>
      value;
  /// Whether the load fits or the server starts. Nothing where that is not asked or not known.
  std::optional<bool> yes;
  bool cannot_tell = false;    ///< Memory that was not counted decides.
  std::vector<Note> warnings;  ///< From every part of `value`, each once.
  Language language = Language::English;
  ShellSyntax shell = ShellSyntax::Posix;

  /// The request's question as it may be shown to others, and where values were left out of it.
  Question shareable;
  std::vector<std::string> left_out;
};

/// The one way in for every front. Throws InputError or SystemError, in the request's language.
Result ask(const Request& request, const Sources& sources, const Watcher& watcher = {});

/// In the result's own language and shell. A sheet is TOML in any style.
std::string render_result(const Result& result, const Style& style);
/// The members of that JSON, for a front that adds its own. A sheet has none.
Json result_json(const Result& result);

}  // namespace kvgauge::asking
