#pragma once

// Targets for what servers reply. The parts of the input stand in for the server, so no socket is
// opened. A request gets the part with the longest name that its address contains.

#include <string_view>

namespace kvgauge::fuzz {

/// The first part is a hub id. A reply may begin with "HTTP STATUS", headers and an empty line.
void hub_replies(std::string_view input);
/// The first part is the manifest, and a blob's name is the start of its digest.
void ollama_manifests(std::string_view input);
/// The first part is the list of models. The others are the server's routes, among them its gauges.
void gauges(std::string_view input);

}  // namespace kvgauge::fuzz
