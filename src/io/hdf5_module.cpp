#include "io/hdf5_module.hpp"

#include "io/module.hpp"

namespace fanin::io {

const Hdf5Module& hdf5_module() {
  static const auto& functions = *static_cast<const Hdf5Module*>(load_module("hdf5", "HDF5"));
  return functions;
}

}  // namespace fanin::io
