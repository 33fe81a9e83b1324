#include "ollama/store.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <set>
#include <utility>

#include "base/text.h"
#include "environment.h"
#include "http/client.h"
#include "hub/hub.h"
#include "input/built_in.h"
#include "input/files/content.h"
#include "local_files.h"
#include "message/message.h"
#include "ollama/image.h"

namespace kvgauge::ollama_store {
namespace {

namespace fs = std::filesystem;

/// A manifest with a layer for every tensor takes about 1 MiB.
constexpr Bytes kLargestManifest = 16 * kMiB;

constexpr const char* kNewHost = "ollama.com";

std::string place_of(const Name& name) { return "ollama:" + shown(name); }

/// Where a store may keep the manifests of a name's host, in the order that Ollama looks. From 0.40
/// it writes them to "manifests-v2", where its own registry is called "ollama.com".
std::vector<std::pair<std::string, std::string>> shelves_for(const Name& name) {
  if (lower(name.host) != kDefaultHost)
    return {{"manifests-v2", name.host}, {"manifests", name.host}};
  return {{"manifests-v2", kNewHost}, {"manifests", name.host}, {"manifests", kNewHost}};
}

/// Ollama ignores the letter case of every part of a name.
std::optional<fs::path> find_manifest(fs::path path, const Name& name) {
  for (const std::string& part : {name.host, name.owner, name.model, name.tag}) {
    if (is_present(path / part)) {
      path /= part;
      continue;
    }
    const std::vector<std::string> names = names_in(path);
    const auto found = std::ranges::find(names, lower(part), lower);
    if (found == names.end()) return std::nullopt;
    path /= *found;
  }
  return path;
}

struct StoredManifest {
  fs::path store;
  fs::path manifest;
};

std::optional<StoredManifest> find_stored(const Name& name) {
  for (const fs::path& store : stores()) {
    for (const auto& [folder, host] : shelves_for(name)) {
      if (const auto path =
              find_manifest(store / folder, {host, name.owner, name.model, name.tag})) {
        return StoredManifest{store, *path};
      }
    }
  }
  return std::nullopt;
}

/// A tag may list a manifest for each runner. This takes the one that Ollama runs outside a Mac,
/// from among those that `read` finds.
void choose_from_list(Image& image,
                      const std::function<std::optional<Json>(const std::string& digest)>& read) {
  if (image.manifest["manifests"].array() == nullptr) return;
  const Json::Array listed = *image.manifest["manifests"].array();
  const auto is_for = [](const Json& entry, std::string_view runner) {
    return entry["runner"].string() != nullptr && lower(trim(*entry["runner"].string())) == runner;
  };
  for (const Json& entry : listed) {
    if (!is_for(entry, "mlx")) continue;
    image.mlx_manifest = [entry, read]() -> std::optional<Json> {
      if (entry.find("layers") != nullptr) return entry;
      return is_digest(entry["digest"]) ? read(*entry["digest"].string()) : std::nullopt;
    };
  }
  for (const std::string_view runner : {"llamacpp", "ggml", "mlx"}) {
    for (const Json& entry : listed) {
      if (!is_for(entry, runner)) continue;
      const bool is_whole = entry.find("layers") != nullptr;
      if (!is_whole && !is_digest(entry["digest"])) {
        refuse("{place}: its list of manifests has one without a valid digest", image.place);
      }
      if (std::optional<Json> manifest = is_whole ? entry : read(*entry["digest"].string())) {
        image.manifest = *std::move(manifest);
        return;
      }
    }
  }
  refuse(
      "{place}: none of the manifests that it lists is here and for a known runner; pull it again",
      image.place);
}

fs::path blob_path(const fs::path& store, std::string digest) {
  std::ranges::replace(digest, ':', '-');
  return store / "blobs" / digest;
}

Image stored_image(const fs::path& store, const fs::path& manifest, const Name& name) {
  const auto open = [store, name](const Blob& blob) {
    const fs::path path = blob_path(store, blob.digest);
    if (!is_present(path)) {
      refuse("{name}: its blob {filename} is missing; run `ollama pull {tag}`", place_of(name),
             path.filename().string(), shown(name));
    }
    return open_local(path);
  };
  Image image{place_of(name), read_json_object(open_local(manifest), kLargestManifest), open};
  // A pull fetches the manifest of one runner only.
  choose_from_list(image, [store](const std::string& digest) -> std::optional<Json> {
    if (!is_present(blob_path(store, digest))) return std::nullopt;
    return read_json_object(open_local(blob_path(store, digest)), kLargestManifest);
  });
  return image;
}

/// Adds the names of the manifests in a host's folder.
void add_names(const fs::path& shelf, const std::string& host, std::set<std::string>& names) {
  for (const std::string& owner : names_in(shelf)) {
    for (const std::string& model : names_in(shelf / owner)) {
      for (const std::string& tag : names_in(shelf / owner / model)) {
        names.insert(shown({host, owner, model, tag}));
      }
    }
  }
}

/// "; did you mean qwen3:8b?", from the models in the stores.
std::string suggestions_for(const Name& name) {
  const std::set<std::string> found = stored_names();
  const std::vector<std::string> stored(found.begin(), found.end());
  const std::string whole = shown(name);
  const std::string near = did_you_mean(whole, stored);
  return printable(near.empty() ? did_you_mean(whole.substr(0, whole.rfind(':')), stored) : near);
}

http::Site registry_of(const Name& name) {
  const std::string own = "https://" + name.host;
  const auto explain = [name](const http::Reply& reply) {
    if (reply.status == 404 && contains(reply.url, "/manifests/")) {
      refuse("{name}: no such model or tag, on this machine or in the registry{hint}",
             place_of(name), suggestions_for(name));
    }
    if (reply.status == 401 || reply.status == 403) {
      refuse("{name}: the registry wants a login for it; run `ollama pull {tag}` first",
             place_of(name), shown(name));
    }
  };
  return {.address =
              name.host == kDefaultHost ? variable({"KVGAUGE_OLLAMA_REGISTRY"}).value_or(own) : own,
          .headers = {"Accept: application/vnd.ollama.manifest.list.v2+json, "
                      "application/vnd.docker.distribution.manifest.v2+json"},
          .explain = explain};
}

}  // namespace

Image fetched_image(const Name& name, const http::Send& send) {
  const std::string place = place_of(name);
  if (!send && http::is_offline()) {
    refuse("{place}: not in {stores}, and KVGAUGE_OFFLINE rules out the registry{hint}", place,
           printable(stores().front().string()), suggestions_for(name));
  }
  const auto client = std::make_shared<http::Client>(registry_of(name), send);
  const std::string base = fmt::format("{}/v2/{}/{}", client->address(), name.owner, name.model);
  const http::Reply manifest = client->get(fmt::format("{}/manifests/{}", base, name.tag), place);
  const auto open = [client, base, place](const Blob& blob) {
    return client->open(fmt::format("{}/blobs/{}", base, blob.digest), place, blob.size);
  };
  Image image{place, http::json_of(manifest, place), open};
  choose_from_list(image, [client, base, place](const std::string& digest) {
    return http::json_of(client->get(fmt::format("{}/blobs/{}", base, digest), place), place);
  });
  return image;
}

std::vector<fs::path> stores() {
  if (const auto chosen = path_variable({"OLLAMA_MODELS"})) return {*chosen};
  return {home_folder() / ".ollama/models", "/usr/share/ollama/.ollama/models"};
}

std::set<std::string> stored_names() {
  std::set<std::string> names;
  for (const fs::path& store : stores()) {
    for (const char* folder : {"manifests-v2", "manifests"}) {
      for (const std::string& host : names_in(store / folder)) {
        add_names(store / folder / host, host == kNewHost ? kDefaultHost : host, names);
      }
    }
  }
  return names;
}

std::variant<Image, hub::Name> find(const Name& name) {
  if (const auto stored = find_stored(name)) {
    return stored_image(stored->store, stored->manifest, name);
  }
  // The hub makes up a manifest from a repository's GGUFs. Reading those honours HF_TOKEN.
  if (const std::optional<hub::Name> on_hub = hub::parse_address(shown(name))) return *on_hub;
  try {
    return fetched_image(name);
  } catch (const SystemError& error) {
    throw SystemError(say("{cause}. It is not in {stores} either{hint}", error.what(),
                          printable(stores().front().string()), suggestions_for(name)));
  }
}

Model read_model(const Name& name, const ReadOptions& options) {
  std::variant<Image, hub::Name> found;
  try {
    found = find(name);
  } catch (const Error& error) {
    // A registry's own refusal stands, and so does a store's.
    const bool unreached = dynamic_cast<const SystemError*>(&error) != nullptr;
    if (!(unreached || http::is_offline()) || find_stored(name)) throw;
    std::optional<Model> model = model_of_copy(
        place_of(name), options,
        say("{name} is not on this machine, and the registry was not reached", shown(name)));
    if (!model) throw;
    return *std::move(model);
  }
  ReadOptions as_gguf = options;
  as_gguf.prefer_gguf = true;
  const Image* image = std::get_if<Image>(&found);
  Model model = image != nullptr ? read_image(*image, options)
                                 : hub::read_model(std::get<hub::Name>(found), as_gguf);
  model.name = shown(name);
  return model;
}

}  // namespace kvgauge::ollama_store
