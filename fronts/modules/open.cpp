#include "modules/open.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include <filesystem>

namespace kvgauge {

void* function_in_module(const char* module, const char* function) {
  // A chroot may have no /proc to ask. NOLINTNEXTLINE(performance-no-int-to-ptr)
  const char* program = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  const std::filesystem::path folder = std::filesystem::canonical(program).parent_path();
  const bool below = std::filesystem::exists(folder / module);
  void* opened = dlopen(((below ? folder : folder.parent_path()) / module).c_str(), RTLD_NOW);
  return opened == nullptr ? nullptr : dlsym(opened, function);
}

}  // namespace kvgauge
