// The module of the static page: the routes of `serve`, over the files that the reader opened.

#include <emscripten/bind.h>

#include "host_sources.h"
#include "local_files.h"
#include "serve/routes.h"
#include "wasm/call.h"

namespace kvgauge::wasm {
namespace {

using emscripten::val;

/// The worker puts the reader's large files into the working directory, and nothing else.
class PageSources : public ConfinedSources {
 public:
  File open_file(const std::string& name) const override {
    return has_file(name) ? open_local(name) : Sources::open_file(name);
  }
  bool has_path(const std::string& path) const override { return has_file(path); }
  bool has_file(const std::string& path) const override {
    return !path.starts_with('/') && is_present(path) && !is_folder(path);
  }
  KnownCards cards(const std::string& file) const override { return Sources::cards(file); }
  Hardware machine(std::span<const Card> known) const override { return Sources::machine(known); }
};

/// A constructor would name the base's functions, and so bring all of `host` into the module.
constinit const PageSources kPageSources;

val respond(const std::string& method, const std::string& path, const std::string& body,
            const val& environment) {
  return call_with(environment, [&] {
    const serve::Response response = serve::respond_from(kPageSources, {method, path, {}, body});
    val reply = val::object();
    reply.set("status", response.status);
    reply.set("type", response.type);
    reply.set("body", response.body);
    return reply;
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(page) { emscripten::function("respond", respond); }

}  // namespace kvgauge::wasm
