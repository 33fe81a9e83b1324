#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/execution.h"
#include "kvgauge/memory.h"
#include "model/load.h"

namespace kvgauge {

/// The engine's own answer to a yes-or-no question, beyond whether the lines fit on the cards.
struct Ruling {
  bool yes = true;
  bool close = false;  ///< An estimate's range reaches the other answer.
  std::string reason;  ///< For a no: the cause in the engine's own terms.
};

/// Work that a GPU was asked to do and the host does instead.
struct Spill {
  std::string what;     ///< "9 layers on the CPU", "the experts of 12 layers on the CPU".
  Bytes per_token;      ///< Read from host memory for each generated token.
  bool forced = false;  ///< No setting asked for it: the cards do not hold the weights.
};

/// What one engine stores for one job.
struct Allocation {
  std::string release;  ///< The one whose rules were applied.

  Lines host;
  /// One for each card of the job, in order, unused ones too. With no cards: one for each device
  /// that the flags imply, or none when the engine then runs on the host.
  std::vector<Lines> devices;
  /// False when the lines are only a floor, so that they can rule a card out but never in.
  bool complete = true;
  /// What takes memory and is in none of the lines, as the user typed it: "--enable-lora".
  std::vector<std::string> uncounted;
  /// For each device, what the engine keeps free by its own rule. Empty for nothing.
  std::vector<Bytes> reserved;
  /// For each device, the cache that the load needs beyond the pool. Empty for nothing.
  std::vector<Bytes> load_lacks;
  Bytes shared_memory;  ///< The room in /dev/shm without which it refuses to start.

  std::string weight_format;
  Count parameters = 0;  ///< Of the served model as loaded: draft layers count only if they are.
  std::string cache_format;
  std::vector<CacheGroup> groups;  ///< Over all devices and the host.
  Bytes useful_bytes;  ///< Of the KV bytes, what holds the load's tokens, or else the capacity's.
  Bytes bytes_per_position;  ///< One more position in one sequence, before any window fills.
  Positions shared;          ///< Of the load's shared prefix, what its sequences really share.

  /// For a server: the length that its flags allow a sequence, and how many of those it can hold
  /// at once, at least 1. With no load, this is what the answer describes.
  std::optional<Sequences> capacity;
  std::optional<Pool> pool;
  /// Only where the engine itself checks at start-up, as vLLM does for its pool.
  std::optional<Ruling> starts;
  /// Whether the pool and the slots hold the job's load. Nothing without a load or a pool.
  std::optional<Ruling> holds_load;
  std::optional<Spill> spill;
  /// For an engine that picks its own cards or batch by the size of the load: a bit for each of its
  /// thresholds that the load has passed. While these stay the same, more load takes more memory.
  unsigned thresholds = 0;

  std::vector<Note> notes;
  Execution execution;
};

}  // namespace kvgauge
