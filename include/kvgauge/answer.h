#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kvgauge/memory.h"
#include "kvgauge/question.h"
#include "kvgauge/speed.h"
#include "kvgauge/worksheet.h"

namespace kvgauge {

struct EngineSummary {
  std::string name;     ///< As `--engine` takes it.
  std::string title;    ///< As its makers write it.
  std::string release;  ///< The one whose rules were applied; empty for the formula.
};

/// The question's load or, when it gives none, the capacity that the command sets.
struct LoadSummary {
  std::int64_t sequences = 0;  ///< Beams included.
  Positions shortest;
  Positions longest;
  std::optional<Positions> output;
  bool is_capacity = false;
  Positions image_tokens;   ///< In each sequence, and part of its length.
  Positions shared_prefix;  ///< The part of the question's that the engine really shares.
};

/// The cache over all devices and the host.
struct CacheSummary {
  Figure kv;
  Figure state;
  Bytes useful_bytes;        ///< The part of `kv` that holds real tokens.
  Bytes bytes_per_position;  ///< One more position in one sequence, before any window fills.
  std::string format;
  std::vector<CacheGroup> groups;
};

/// One memory, a card's or the host's, and what stands in it.
struct Budget {
  std::string name;
  Lines lines;
  Figure total;
  std::optional<Figure> usable;  ///< Nothing when the question does not say how large it is.
  Bytes in_use;                  ///< By other programs.
  Bytes reserved;                ///< What the engine keeps free by its own rule, and cannot use.
  /// What the lines and those two leave at the start, before any cache is saved; negative for over.
  std::optional<Bytes> free;
  Bytes load_lacks;  ///< The cache that the load needs here beyond a server's pool.
};

struct Verdict {
  /// Whether the engine starts in the memory that it is given. Nothing when that is unknown.
  std::optional<bool> starts;
  /// It starts and holds the load. Nothing when there is nothing to judge against.
  std::optional<bool> fits;
  bool close = false;     ///< The range of an estimate reaches the other answer.
  std::string reason;     ///< Why it does not fit, or why that cannot be told.
  std::string spill;      ///< What runs on the host although there are cards; empty for nothing.
  Bytes spill_per_token;  ///< Read from host memory for each generated token.
  /// What takes memory and was not counted. With any, `fits` is never true.
  std::vector<std::string> uncounted;
  bool cannot_tell = false;   ///< The rest would fit, so what was not counted decides.
  bool spill_chosen = false;  ///< A setting asks for the spill; the engine was not forced into it.
};

/// A change after which the load fits.
struct Fix {
  enum class Cost { None, Quality, Speed, Capacity, Hardware };

  std::string summary;  ///< "-ctk q8_0 -ctv q8_0".
  Cost cost = Cost::None;
  std::string price;   ///< What is given up.
  bool close = false;  ///< It fits, but not at the top of the estimate's range.
  Question question;   ///< The whole question with the change made.
  /// The engine's whole command with the change made, word by word.
  std::vector<std::string> command;
  std::optional<Speed> speed;  ///< With the change made.
  /// For a change that costs speed: the speed without it, if there were memory enough.
  std::optional<Speed> speed_without;
};

/// What `size` shows.
struct Answer {
  Question question;
  ModelSummary model;
  EngineSummary engine;
  LoadSummary load;

  CacheSummary cache;
  std::optional<WeightSummary> weights;
  Lines lines;  ///< Over all devices and the host.
  std::vector<Budget> devices;
  Budget host;
  std::optional<Pool> pool;

  Verdict verdict;
  /// The engine's command, word by word: the question's own, or one chosen to hold the load.
  std::vector<std::string> command;
  std::vector<Note> notes;
  std::vector<Fix> fixes;
  /// Nothing when the engine does not start, or the speed of its hardware is not known.
  std::optional<Speed> speed;
  /// For an engine that is a Python library: the call that generates as it was sized.
  std::string call;
  std::string sheet;  ///< The file that holds exactly this question; empty if none does.
};

/// One answer for each combination of `Variations`.
struct AnswerTable {
  std::vector<Answer> rows;
  std::optional<bool> fits;  ///< True if any row does, false if every row does not.
  bool cannot_tell = false;  ///< No row fits, and one might.
  std::vector<Note> notes;   ///< On the table as a whole, such as why a kind of cache has no row.
};

/// The figures of an answer by which two releases, or two versions of a file, are compared.
struct KeyFigures {
  std::optional<Bytes> pool;
  std::optional<double> sequences;  ///< Of full length, that the pool holds.
  std::optional<Positions> longest_sequence;
  std::optional<Bytes> card;  ///< The total of the fullest one.
  Bytes host;
  std::optional<double> decode;  ///< Tokens a second.
  Verdict verdict;
};

/// One change, and the figures before and after it alone. Each step starts where the last ended.
struct UpgradeStep {
  enum class Kind {
    Rule,         ///< Of the engine, from its table of releases.
    Edit,         ///< To a launch file.
    Unexplained,  ///< The figures change, and no named rule accounts for it.
  };

  Kind kind = Kind::Rule;
  std::string release;  ///< In which the rule changed. Empty for an edit.
  std::string cause;    ///< A sentence.
  KeyFigures before;
  KeyFigures after;
};

/// One model and load on every engine, or on those of a list.
struct Comparison {
  struct Entry {
    EngineSummary engine;
    std::optional<Answer> answer;
    /// Why its cache differs from the formula's or, with no answer, why it was refused.
    std::string reason;
    /// What leads here from the entry before, if that is another release of the same engine.
    std::vector<UpgradeStep> steps;
  };

  std::vector<Entry> entries;
  /// True if it does on any engine, false if on none. Of one engine's releases, the last decides.
  std::optional<bool> fits;
  bool cannot_tell = false;  ///< It fits on no engine, and might on one.
};

}  // namespace kvgauge
