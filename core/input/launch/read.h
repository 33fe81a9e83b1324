#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "input/launch/command.h"
#include "input/launch/image.h"

namespace kvgauge::launch {

struct Router;

enum class FlagUse { Unknown, Harmless, Memory };

/// How the reader knows one engine.
struct Server {
  /// Whether a command's first words are the engine's program.
  bool (*recognises)(const Command& command) = nullptr;
  /// Whether they only talk to its server. May be null.
  bool (*is_client)(const Command& command) = nullptr;
  std::span<const Image> images;
  /// What the engine makes of a flag, also one with its "=value". May be empty.
  std::function<FlagUse(std::string_view flag)> use_of_flag;
  /// The model that a client has the server fetch or load, as MODEL takes it, or "". May be null.
  std::string (*model_asked_for)(const Command& client) = nullptr;
  const Router* router = nullptr;
};

/// Finds the one server among the words of a line, and sets it apart from what surrounds it. Where
/// there is none, the last step stands in for it. Throws InputError.
Command read_command(std::span<const std::string> words, std::span<const Server> servers);

}  // namespace kvgauge::launch
