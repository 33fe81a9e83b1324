#pragma once

#include <memory>
#include <string>
#include <vector>

#include "input/deployment/compose_variables.h"

namespace kvgauge::deployment {

struct ComposeService {
  std::string name;
  Place place;
  /// With what it extends and what overrides it merged in. Its `environment`, `labels`,
  /// `annotations` and `depends_on` are maps, and its variables are still to be filled in.
  Yaml fields;
  Yaml configs;  ///< Those of its project.
  std::shared_ptr<const ComposeVariables> variables;
};

/// What `docker compose up` would read, given one file.
struct ComposeProject {
  std::vector<ComposeService> services;
  Yaml models;  ///< For Docker Model Runner.
  std::vector<Remark> remarks;
};

/// Follows `include`, `extends`, `.env`, and the override file of a file that has a default name.
ComposeProject read_compose_project(const LaunchFile& file, const Context& context,
                                    ExpansionBudget& budget);

/// The file that a value names, from the folder of the file in which that is written.
std::optional<LaunchFile> file_named_by(const Yaml& value, const std::string& path,
                                        const Context& context);

/// A list's items, or the one value that stands in its place.
std::span<const Yaml> one_or_more(const Yaml& value);

}  // namespace kvgauge::deployment
