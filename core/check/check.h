#pragma once

// What `check` says about the servers in launch files.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "input/deployment/found.h"
#include "kvgauge/kvgauge.h"

namespace kvgauge::checking {

using deployment::Place;
using deployment::Remark;

/// One change to a line of a file.
struct Edit {
  Place place;
  std::string before;  ///< "--max-model-len 131072". Empty for an addition.
  std::string after;   ///< Empty for a removal.
};

/// A way to make a server fit, in the terms of its file.
struct FileFix {
  Fix fix;
  std::vector<Edit> edits;
  bool edits_suffice = true;  ///< False where the load or `--gpu` must change too.
};

/// The verdict on one of several machines on which a server may land.
struct OnMachine {
  std::string written;  ///< As the file names it.
  std::string gpu;      ///< As `--gpu` takes it.
  Verdict verdict;
};

/// What kept something from being read or sized, the mildest first.
enum class Trouble { None, Input, System };

struct Sized;

struct CheckedServer {
  std::string name;
  Place place;
  /// It covers the file's limits, the servers beside it and the targets. Either `fits` has a value,
  /// or `cannot_tell` is set.
  Verdict verdict;
  Place cause;  ///< The line that the verdict's reason is about.
  Trouble trouble = Trouble::None;
  /// With the same verdict. Of several machines, it is for the one with the worst.
  std::optional<Answer> answer;
  std::vector<OnMachine> machines;  ///< Empty unless there are several.
  /// The servers that hold memory on its cards when it starts, as indexes into `Check::servers`.
  std::vector<std::size_t> beside;
  std::vector<FileFix> fixes;
  std::vector<Remark> warnings;  ///< About the file. Those of the answer are in its notes.
  std::vector<Remark> remarks;
  std::shared_ptr<const Sized> sized;  ///< Null where its model or its command could not be read.
};

/// A server in one of two checks.
struct ServerVersion {
  std::optional<EngineSummary>
      engine;  ///< Nothing without an answer: then only the verdict counts.
  KeyFigures figures;
};

/// What differs for one server between two versions of the files, or between two releases.
struct ServerChange {
  std::string name;
  Place place;
  std::optional<ServerVersion> before;  ///< Nothing for one that is added,
  std::optional<ServerVersion> after;   ///< and for one that is removed.
  std::vector<std::string> edits;  ///< A sentence for each, whether or not it changes a figure.
  std::vector<UpgradeStep> steps;
};

struct Check {
  std::vector<CheckedServer> servers;  ///< In the order of the files.
  std::vector<Remark> errors;          ///< One for each file that could not be read.
  std::vector<Remark> warnings;        ///< On what belongs to no server.
  std::int64_t files = 0;              ///< The launch files that were read.

  /// True only if there is a server, all fit, and every file was read. False if one does not fit.
  std::optional<bool> fits;
  bool fails_on_close = false;
  Trouble trouble = Trouble::None;
  /// With `--against` or a list of releases. The rest is about the new version, or the last one.
  std::optional<std::vector<ServerChange>> changes;
};

std::string render(const Check& check, const Style& style);

}  // namespace kvgauge::checking
