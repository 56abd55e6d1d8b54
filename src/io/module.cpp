#include "io/module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <climits>

#include "fanin/error.hpp"

namespace fanin::io {

// The module lies beside this library. Both become global: it needs this one's symbols, and HDF5's plug-ins
// need HDF5's.
const void* load_module(const char* folder, const char* what) {
  const auto loaded = [what](void* result) {
    if (result == nullptr)
      throw Error(fmt::format("cannot load fanin's support for {}: {}", what, dlerror()));
    return result;
  };
  static const char in_this_library = 0;
  Dl_info own{};
  dladdr(&in_this_library, &own);
  std::array<char, PATH_MAX> origin{};
  dlinfo(loaded(dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL)), RTLD_DI_ORIGIN, origin.data());
  const std::string path = fmt::format("{}/libfanin-{}-{}.so", origin.data(), folder, FANIN_VERSION);
  const std::string symbol = fmt::format("fanin_{}_module", folder);
  return loaded(dlsym(loaded(dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL)), symbol.c_str()));
}

}  // namespace fanin::io
