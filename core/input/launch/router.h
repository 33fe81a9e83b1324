#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/launch/command.h"
#include "input/launch/words.h"

namespace kvgauge::launch {

/// A server that starts one further server for each section of a file of presets.
struct Router {
  /// One setting, as the words that give it.
  struct Option {
    std::string name;  ///< The same for all its spellings.
    Words words;       ///< Plain text. None for a setting that the router keeps to itself.
    bool names_model = false;
  };

  /// What a router's own command says.
  struct Routing {
    std::string presets;                 ///< The file's path; empty where there is none.
    std::string folder;                  ///< In which it finds further models.
    std::optional<std::size_t> at_most;  ///< That it keeps loaded.
    /// The indexes of its words, and the names of its variables, that it keeps to itself.
    std::vector<std::size_t> own_words;
    Words own_variables;
    Words options;  ///< The names of those that it passes on, which overrule the file's.
  };

  std::string_view program;
  std::size_t usually_at_most = 0;
  /// Nothing for a command that serves one model itself.
  std::optional<Routing> (*routing_of)(const Command& command) = nullptr;
  /// Nothing for a key that it does not know.
  std::optional<Option> (*option_for)(const std::string& key, const std::string& value) = nullptr;
  /// What names the model of a section that names none; no words where that cannot be told.
  Words (*model_for)(const std::string& section, const std::string& folder) = nullptr;
};

}  // namespace kvgauge::launch
