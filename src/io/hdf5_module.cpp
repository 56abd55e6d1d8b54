#include "io/hdf5_module.hpp"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <filesystem>

namespace fanin::io {
namespace {

void* loaded(void* result) {
  if (result == nullptr) throw Error(std::string("cannot load fanin's support for HDF5: ") + dlerror());
  return result;
}

/// The module lies beside this library. Both become global: it needs this library's symbols, and filter
/// plug-ins need HDF5's.
const Hdf5Module& load_module() {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&load_module), &own);
  std::array<char, PATH_MAX> folder{};
  dlinfo(loaded(dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL)), RTLD_DI_ORIGIN, folder.data());
  const std::filesystem::path path = std::filesystem::path(folder.data()) / FANIN_HDF5_MODULE;
  return *static_cast<const Hdf5Module*>(
      loaded(dlsym(loaded(dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL)), "fanin_hdf5_module")));
}

}  // namespace

const Hdf5Module& hdf5_module() {
  static const Hdf5Module& functions = load_module();
  return functions;
}

}  // namespace fanin::io
