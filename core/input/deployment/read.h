#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input/deployment/found.h"

namespace kvgauge::deployment {

/// Whether any reader knows the file.
bool is_launch_file(const LaunchFile& file);

/// What became of one file.
struct ReadFile {
  Found found;
  std::string error;  ///< Why it could not be read. It names the file.
};

/// Reads the files as one input, in which each may refer to the others. Gives one entry for each.
/// `context.gathered` is filled in here.
std::vector<ReadFile> read_launch_files(std::span<const LaunchFile> files, Context context);

}  // namespace kvgauge::deployment
