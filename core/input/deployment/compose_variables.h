#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "input/deployment/placed_text.h"

namespace kvgauge::deployment {

using PlacedVariables = std::map<std::string, PlacedText>;

/// The variables of a Compose project: those of the process, then those of its `.env` file.
class ComposeVariables {
 public:
  ComposeVariables(const Context& context, ExpansionBudget& budget)
      : context_(&context), budget_(&budget) {}

  /// Adds those of a `.env` file, where no earlier call has set them.
  void add_defaults(const LaunchFile& file);
  /// The variables that an `env_file` sets. With `raw`, quotes and dollars are plain text.
  PlacedVariables read(const LaunchFile& file, bool raw) const;

  /// `asked` is the place to give for a value of the process.
  std::optional<PlacedText> value(const std::string& name, const Place& asked) const;
  /// The scalar with its variables filled in. Compose takes one that is not set for empty, but it
  /// may be set where the project runs, so it is a reference here.
  PlacedText interpolated(const Yaml& scalar) const;

 private:
  class Interpolation;

  const Context* context_;
  ExpansionBudget* budget_;
  PlacedVariables defaults_;
};

}  // namespace kvgauge::deployment
