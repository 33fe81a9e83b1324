#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kvgauge/question.h"
#include "kvgauge/source.h"

namespace kvgauge::asking {

/// Each is the command of the same name. `Sheet` gives what `size --save` would write.
enum class Action { Inspect, Size, Fit, Count, Replay, Explain, Check, Models, Cards, Sheet };

/// All that a front can ask. Each field is the option of the same name, and an empty one takes its
/// default. The table in options.cpp says which actions take it.
struct Request {
  Action action = Action::Size;
  std::string lang;   ///< Empty for the language of the calling thread.
  std::string shell;  ///< Empty for that of the calling thread.

  Question question;      ///< Its model may be a sheet, whose values the other options replace.
  Variations variations;  ///< Holds only the options that were given a list.

  /// No option: the text of a launch file that was given as the command, which is then empty.
  std::string pasted;
  std::string server;  ///< Which of a launch file's servers is meant.

  std::vector<Source> files;
  std::vector<Source> against;
  Source sheet;
  bool fail_on_close = false;

  std::vector<Source> metrics;
  std::optional<double> interval;  ///< Seconds between the two scrapes of `metrics`.

  Source requests;
  std::string tokenizer;
  Source chat_template;
  bool keep_going = false;
  bool per_request = false;
  bool no_special_tokens = false;
  bool one_prompt = false;
  bool as_chat = false;
  std::optional<std::int64_t> threads;

  Source offers;
  std::optional<double> min_speed;
  std::optional<double> max_first_token;
  bool all = false;
  Source log;

  std::string use;  ///< `--for`.
  bool on_disk = false;
  std::string folder;

  Source trace;
  std::string columns;
  std::optional<double> rate;
  std::optional<std::int64_t> seed;
  std::optional<std::int64_t> replicas;
  std::optional<std::int64_t> max_sequences;
  std::optional<double> timeout;
  std::optional<double> prefill_rate;
  std::optional<double> decode_rate;
  std::optional<double> step_time;
  bool one_speed = false;
  std::optional<Bytes> pool;
  std::optional<std::int64_t> points;
  std::optional<double> max_wait;
  std::optional<double> percentile;
  std::optional<double> max_preemptions;

  // Files to write.
  std::string save;
  std::string series;
  std::string chart;
  std::string steps;
  bool decimal = false;  ///< No option: the chart shows GB, since the front does.
};

}  // namespace kvgauge::asking
