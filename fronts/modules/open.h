#pragma once

namespace kvgauge {

/// Opens one of kvgauge's own modules, such as "lib/kvgauge/http.so", from the program's folder or
/// the one above it. Gives null where the module or the function is missing, and `dlerror` says
/// why.
void* function_in_module(const char* module, const char* function);

}  // namespace kvgauge
