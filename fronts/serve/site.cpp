#include <algorithm>
#include <array>
#include <string_view>

#include "library.h"
#include "message/message.h"
#include "serve/guard.h"
#include "serve/routes.h"

namespace kvgauge {

/// Defined by the build, over the page's bundle.
std::string_view page_file(std::string_view name);

namespace serve {
namespace {

struct PageFile {
  std::string_view path;
  const char* type;
  const char* name;
};

constexpr std::array kPageFiles = {
    PageFile{"/", "text/html; charset=utf-8", "index.html"},
    PageFile{"/page.js", "text/javascript; charset=utf-8", "page.js"},
    PageFile{"/page.css", "text/css; charset=utf-8", "page.css"},
    PageFile{"/icon.svg", "image/svg+xml", "icon.svg"},
    PageFile{"/licenses.txt", "text/plain; charset=utf-8", "licenses.txt"},
};

}  // namespace

Response respond(const Request& request) {
  const auto* file = std::ranges::find(kPageFiles, request.path, &PageFile::path);
  if (file == kPageFiles.end()) return respond_from(confined_sources(), request);
  if (request.method != "GET" && request.method != "HEAD") {
    return refusal(kWrongMethod, say("{path} takes {method}", file->path, "GET"));
  }
  return {kOk, file->type, std::string(page_file(file->name))};
}

}  // namespace serve
}  // namespace kvgauge
