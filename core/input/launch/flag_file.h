#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "input/formats/yaml.h"

namespace kvgauge::launch {

/// A file of flags is a page long.
inline constexpr std::size_t kMaxConfigFile = std::size_t{1} << 20;

/// One entry of a `--config` file, as the flag that it stands for.
struct ConfigEntry {
  std::string flag;                 ///< "--max-model-len", with '-' for '_'.
  std::vector<std::string> values;  ///< None for a switch. A nested mapping is one, as JSON.
  bool on = true;                   ///< False for a switch that is set to false.
  bool operator==(const ConfigEntry&) const = default;
};

/// Reads a YAML mapping of flag names to values, leaving out empty lists and nulls. Throws
/// InputError, naming `place`.
std::vector<ConfigEntry> config_entries(const std::string& text, std::string_view place);
std::vector<ConfigEntry> config_entries(const Yaml& mapping, std::string_view place);

}  // namespace kvgauge::launch
