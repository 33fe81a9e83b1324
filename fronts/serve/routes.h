#pragma once

#include "ask/sources.h"
#include "serve/http.h"

namespace kvgauge::serve {

/// What the command of the route's name gives with --json. An input that is refused gives a 400
/// with the command's words. The server and the static page's worker both answer through this.
Response respond_from(const Sources& sources, const Request& request);

/// The server's whole site: a file of the page, or else the above with the confined sources.
Response respond(const Request& request);

}  // namespace kvgauge::serve
