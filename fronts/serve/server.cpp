#include "serve/server.h"

#include <dlfcn.h>

#include <cerrno>
#include <system_error>

#include "message/message.h"
#include "modules/open.h"
#include "serve/guard.h"
#include "serve/routes.h"

namespace kvgauge::serve {
namespace {

Listen* load_http_module() {
  constexpr const char* kModule = "lib/kvgauge/http.so";
  void* function = function_in_module(kModule, "kvgauge_listen");
  if (function == nullptr) {
    fail(
        "cannot load the page's server: {cause}; it needs {module} from the build or the "
        "package, and the cpp-httplib library",
        dlerror(), kModule);
  }
  return reinterpret_cast<Listen*>(function);
}

}  // namespace

void run_server(std::optional<int> port, const Listening& listening) {
  Listen* const listen = load_http_module();
  Service service{.port = port.value_or(kUsualPort),
                  .largest_body = kLargestBody.count,
                  .headers = protective_headers(),
                  .screen = screen,
                  .answer = respond,
                  .refusal = refusal_for,
                  .listening = listening};
  int failure = listen(service);
  if (failure == EADDRINUSE && !port) {
    service.port = 0;
    failure = listen(service);
  }
  if (failure != 0) {
    fail("cannot listen on 127.0.0.1:{port}: {cause}; choose another --port", service.port,
         failure == EADDRINUSE ? say("Address already in use")
                               : std::generic_category().message(failure));
  }
}

}  // namespace kvgauge::serve
