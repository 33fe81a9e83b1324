#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "input/deployment/container.h"

namespace kvgauge::deployment {

/// What follows the first of `flags` among the words, as the next word or after "="; or "".
std::string value_after(std::span<const std::string> words, std::string_view flags);

/// The model that `hf download`, `git clone`, `wget` or `curl` fetches. Its path is as written, and
/// is empty for any other command.
FetchedModel download_by(std::span<const std::string> words);

/// The models that a container fetches for others, such as an init container, with paths as it
/// sees them. `command` is its own, or that of one of its hooks.
std::vector<FetchedModel> models_fetched_by(const ContainerSpec& container,
                                            const std::vector<PlacedText>& command,
                                            const Context& context);

}  // namespace kvgauge::deployment
