#pragma once

// The files and folders that are given as launch files, read as one input.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ask/sources.h"
#include "input/deployment/found.h"
#include "kvgauge/sheet.h"

namespace kvgauge {

struct LaunchInput {
  struct Entry {
    deployment::Found found;
    std::optional<Sheet> sheet;  ///< For a sheet, which then has one server. It is located.
  };

  std::vector<Entry> files;                  ///< Those that were read, in their order.
  std::vector<deployment::Remark> errors;    ///< Each text names its file.
  std::vector<deployment::Remark> warnings;  ///< On what a folder holds and was left out.
  /// Named files that no reader knows, each with its error. A launch file may still refer to one.
  std::vector<deployment::Remark> strangers;
};

/// A folder stands for the launch files under it. No file's fault keeps another from being read.
/// What the files refer to, such as `.env`, is opened through `referred`.
LaunchInput read_launch_input(std::span<const Source> files, const Sources& sources,
                              const Sources& referred);

/// Whether a MODEL is a launch file, or a chart's template. Standard input stays to be read.
bool names_launch_file(const Source& model, const Sources& sources);

}  // namespace kvgauge
