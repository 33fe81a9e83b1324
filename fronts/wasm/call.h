#pragma once

#include <emscripten/val.h>

#include <functional>

namespace kvgauge::wasm {

/// Ends a call that needs a reply which JavaScript has yet to fetch. It is no `std::exception`, so
/// nothing on the way takes it for a failure.
struct Awaited {};

/// Runs `work` with the variables of the JavaScript object `environment` and no others. Gives
/// `undefined` where it ended to await a reply; `answered` in network.ts then calls again.
emscripten::val call_with(const emscripten::val& environment,
                          const std::function<emscripten::val()>& work);

}  // namespace kvgauge::wasm
