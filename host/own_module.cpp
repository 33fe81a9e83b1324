#include "own_module.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <filesystem>

namespace kvgauge {
namespace {

/// Of the program, or of the Python extension, that this code is part of.
std::filesystem::path own_folder() {
  Dl_info symbol{};
  void* found = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_folder), &symbol, &found, RTLD_DL_LINKMAP);
  const char* file = found == nullptr ? "" : static_cast<link_map*>(found)->l_name;
  // A chroot may have no /proc to ask. NOLINTNEXTLINE(performance-no-int-to-ptr)
  const char* program = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  return std::filesystem::canonical(*file == '\0' ? program : file).parent_path();
}

}  // namespace

void* function_in_module(const char* module, const char* function) {
  const std::filesystem::path folder = own_folder();
  const bool below = std::filesystem::exists(folder / module);
  void* opened = dlopen(((below ? folder : folder.parent_path()) / module).c_str(), RTLD_NOW);
  return opened == nullptr ? nullptr : dlsym(opened, function);
}

}  // namespace kvgauge
