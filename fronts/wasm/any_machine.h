#pragma once

#include <span>
#include <string>

#include "model/card.h"

namespace kvgauge::wasm {

/// As Node names the system: "linux", "darwin" or "win32".
std::string platform();

/// `read_machine` on any system that Node runs on. NVIDIA's cards come from nvidia-smi, a Mac's
/// chip from sysctl, and other cards from Linux's sysfs alone.
Hardware read_any_machine(std::span<const Card> known);

}  // namespace kvgauge::wasm
