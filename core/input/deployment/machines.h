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

/// A label of a node, with any one of the values.
struct NodeLabel {
  std::string key;
  std::vector<Yaml> values;
};

/// The machines that have all the `labels` and none of the `barred` ones. The list is empty where
/// the labels say nothing of cards, and is not there where all that they name is barred. `slice` is
/// the MIG profile that the container asks for, or null.
std::optional<std::vector<Machine>> machines_with(std::span<const NodeLabel> labels,
                                                  std::span<const NodeLabel> barred,
                                                  const Yaml& slice);

/// The built-in cards that an id or a driver's name may mean.
std::vector<std::string> card_ids_called(std::string name);

/// The value which shows that such a node hands one card to several pods, or null.
Yaml sign_of_sharing(std::span<const NodeLabel> labels);

}  // namespace kvgauge::deployment
