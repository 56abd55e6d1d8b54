#include "io/module.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <climits>

#include "fanin/error.hpp"

namespace fanin::io {

// Loads the module from this library's folder. It is loaded with RTLD_GLOBAL, for HDF5 plugins that do not
// link HDF5 themselves. But if this library was loaded locally, so is the module, because a host such as
// Python may load other versions of HDF5 or RE2 later.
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
  dlinfo(loaded(dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD)), RTLD_DI_ORIGIN, origin.data());
  const std::string path = fmt::format("{}/libfanin-{}-{}.so", origin.data(), folder, FANIN_VERSION);
  const std::string symbol = fmt::format("fanin_{}_module", folder);
  const int scope =
      dlsym(loaded(dlopen(nullptr, RTLD_LAZY)), "fanin_version") != nullptr ? RTLD_GLOBAL : RTLD_LOCAL;
  return loaded(dlsym(loaded(dlopen(path.c_str(), RTLD_LAZY | scope)), symbol.c_str()));
}

}  // namespace fanin::io
