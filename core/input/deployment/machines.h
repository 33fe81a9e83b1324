#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input/deployment/found.h"
#include "input/formats/yaml.h"

/// The cards of the clouds' machines, from data/machines.tsv.
namespace kvgauge::deployment {

/// A label that a node must have, with any one of the values.
struct NodeLabel {
  std::string key;
  std::vector<Yaml> values;
};

/// The machines that have all the labels; none where the labels say nothing of cards. `slice` is
/// the MIG profile that the container asks for, or null.
std::vector<Machine> machines_with(std::span<const NodeLabel> labels, const Yaml& slice);

/// The value which shows that such a node hands one card to several pods, or null.
Yaml sign_of_sharing(std::span<const NodeLabel> labels);

}  // namespace kvgauge::deployment
