#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "http/curl.h"
#include "input/hub_name.h"
#include "ollama/image.h"
#include "ollama/ollama_name.h"
#include "read_model.h"

namespace kvgauge::ollama_store {

/// The user's own store, then that of the service which Ollama's installer sets up on Linux.
std::vector<std::filesystem::path> stores();

/// Of every model in the stores, as `ollama list` shows them.
std::set<std::string> stored_names();

/// From its registry, whatever the stores hold.
Image fetched_image(const Name& name, const http::Send& send = {});

/// In the store on this machine, or else where Ollama would pull it from: a registry, or the hub.
std::variant<Image, hub::Name> find(const Name& name);

Model read_model(const Name& name, const ReadOptions& options);

}  // namespace kvgauge::ollama_store
