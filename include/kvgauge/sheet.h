#pragma once

#include <string>
#include <vector>

#include "kvgauge/kvgauge.h"
#include "kvgauge/source.h"

namespace kvgauge {

/// What counts as an acceptable answer. Every criterion that is set must hold.
struct Acceptance {
  std::string text;     ///< The answer contains it.
  std::string pattern;  ///< An RE2 pattern that matches somewhere in the answer.
  bool json = false;    ///< The answer is one JSON value.
  bool recall = false;  ///< The answer repeats a fact that was hidden in the long input.

  bool operator==(const Acceptance&) const = default;
};

/// A question kept in a file, with what a load test needs besides.
struct Sheet {
  enum class Stop {
    Length,  ///< Every answer runs to the output limit, which is what proves the memory.
    Model,   ///< The model may end its answer sooner, and so may `stop_texts`.
  };

  /// As written: see `located`. Its `input` is the usual one, `output` the limit and `sequences`
  /// the highest concurrency; `question_for` gives them whatever form the load has.
  Question question;
  std::string revision;       ///< Of the model, where its source has one.
  std::string tokenizer;      ///< In any form that a model takes; empty for the model's own.
  std::string chat_template;  ///< A file; empty for the tokenizer's own.
  std::string requests;       ///< A file of the user's own; empty for synthetic prompts.
  Stop stop = Stop::Length;
  std::vector<std::string> stop_texts;
  Acceptance acceptance;
  Targets targets;  ///< For `fit` and `check`.
  /// Where its relative paths start; empty for the working directory.
  std::string folder;
  /// What the question came to when the sheet was made: see `changes_since`.
  std::string weight_format;
  std::string cache_format;
};

/// The loads of a test. The first three change one dimension at a time.
enum class Case {
  Usual,       ///< One request with the usual input.
  Long,        ///< One request with the long input.
  Concurrent,  ///< The highest concurrency with the usual input.
  Corner,      ///< The highest concurrency with the long input.
};

/// The sheet for an answer's question, with the engine, release and command that it assumed.
Sheet sheet_of(const Answer& answer);

/// Refuses an unknown key, and a format newer than this release's.
Sheet read_sheet(const Source& source);
/// Commented TOML that `read_sheet` reads back, for a file in the sheet's own `folder`.
std::string render(const Sheet& sheet);
/// Replaces the file whole or not at all.
void save(const Sheet& sheet, const std::string& path);

/// The same sheet ready for use here: its paths lead from the working directory, and a hub id
/// carries the revision.
Sheet located(Sheet sheet);
/// A warning for each of the revision and the two formats that the answer does not share.
std::vector<Note> changes_since(const Sheet& sheet, const Answer& answer);

/// A located sheet's question with one case's load: `input`, `output` and `sequences` are all set.
/// A sheet with no load is sized first, and takes what its command holds.
Question question_for(const Sheet& sheet, Case which);

}  // namespace kvgauge
