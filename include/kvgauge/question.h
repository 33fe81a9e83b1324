#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kvgauge/source.h"
#include "kvgauge/units.h"

namespace kvgauge {

class LengthSpread;
struct ScrapedLoad;
namespace speed {
struct Correction;
}

/// Which model a question is about.
struct ModelChoice {
  /// A config file, a model folder, a GGUF, a hub id, "ollama:name", a built-in name, or "-".
  /// May be empty when the command names the model, or when the dimensions below describe it.
  std::string name;
  std::string weights;        ///< Plan for weights in another format, such as "Q4_K_M" or "fp8".
  bool assume_plain = false;  ///< Size layers that nothing explains as ordinary attention.

  std::optional<std::int64_t> layers;
  std::optional<std::int64_t> kv_heads;  ///< With a name, it replaces the model's own.
  std::optional<std::int64_t> head_dim;
  std::optional<std::int64_t> key_dim;
  std::optional<std::int64_t> value_dim;
  /// Of `layers`, those that keep only `window` positions. With a window alone, all of them do.
  std::optional<std::int64_t> sliding_layers;
  std::optional<Positions> window;

  /// A config, a GGUF at least to the end of its header, or the headers of a split GGUF's parts
  /// one after another. `name` then only labels it.
  std::shared_ptr<const std::string> contents;
  /// Where `contents` are a GGUF's headers alone: how much its files hold after them, by which a
  /// download that was cut short is noticed.
  std::optional<Bytes> bytes_after_headers;
  /// For a stranger's question: no file, folder or address is opened for it, whether the model, the
  /// command, the cards or a log names it. Built-in names, hub ids and `contents` remain.
  /// Since such questions come in series, what the hub said is kept for five minutes.
  bool confined = false;
};

/// Each field is the command-line option of the same name; an empty one takes its default.
struct Question {
  ModelChoice model;

  std::optional<Positions> context;
  std::optional<Positions> input;
  /// One of the sequences has this input, and the others `input`.
  std::optional<Positions> long_input;
  std::optional<Positions> output;
  std::vector<Positions> lengths;
  std::optional<std::int64_t> sequences;
  std::optional<std::int64_t> beams;
  std::optional<Positions> encoder_positions;
  std::optional<Positions> shared_prefix;  ///< The first tokens, which all prompts have in common.
  /// In each prompt: "4x1024x768". Their tokens add to `input`, and are part of a whole length.
  std::string images;

  std::string engine;  ///< "vllm", "llama.cpp@b9222".
  std::string cache;
  std::optional<Positions> block_size;
  std::string dtype;
  std::string kv_dtype;
  std::map<std::string, std::string> settings;  ///< `--set NAME=VALUE`.
  std::vector<std::string> command;             ///< The engine's own, word by word.

  std::string gpu;  ///< "h100:2", "rtx4090,rtx3060", "auto".
  std::optional<Bytes> ram;
  std::string cards;                    ///< A file of further cards.
  std::optional<double> ram_bandwidth;  ///< Of the host's memory, in GB a second.
  std::optional<double> acceptance;     ///< The chance that a drafted token is kept, 0 to 1.
  /// A run record, or what `llama-bench` or `vllm bench serve` wrote, which corrects the speeds.
  Source measured;

  /// No option: `with_load` keeps the requests' lengths here, so that `input` follows where `fit`
  /// or a table tries other numbers of sequences.
  std::shared_ptr<const LengthSpread> spread;
  /// No option: what `images` take in each prompt. It is set once the model is known.
  Positions image_tokens;
  /// No option: what `measured` shows about its machine. It is set once that file is read.
  std::shared_ptr<const speed::Correction> correction;
  /// No option: what `--metrics` showed. It gives the parts of the load that are not set above.
  std::shared_ptr<const ScrapedLoad> scraped;
};

/// Values to try in place of a question's own: one row for each combination.
struct Variations {
  std::vector<Positions> contexts;
  std::vector<std::int64_t> sequences;
  std::vector<std::int64_t> kv_heads;
  std::vector<std::string> kv_dtypes;
  std::vector<std::string> caches;
};

}  // namespace kvgauge
