#include "wasm/call.h"

#include <cstdlib>
#include <new>
#include <string>

#include "message/message.h"

namespace kvgauge::wasm {

using emscripten::val;

val call_with(const val& environment, const std::function<val()>& work) {
  clearenv();
  const val names = val::global("Object").call<val>("keys", environment);
  for (const std::string& name : emscripten::vecFromJSArray<std::string>(names)) {
    setenv(name.c_str(), environment[name].as<std::string>().c_str(), 1);
  }
  std::set_new_handler([] {
    // Saying so takes a little memory too.
    std::set_new_handler(nullptr);
    fail(
        "this needs more than the 2 GiB that kvgauge has under WebAssembly; give a smaller file, "
        "or use the native program");
  });
  try {
    return work();
  } catch (const Awaited&) {
    return val::undefined();
  }
}

}  // namespace kvgauge::wasm
