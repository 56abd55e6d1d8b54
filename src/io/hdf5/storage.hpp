#pragma once

#include <string>
#include <vector>

#include "io/hdf5/variable.hpp"

namespace fanin::io::hdf5 {

struct Storage {
  /// The pieces that are best read whole and once. Empty if any box can be read at no extra cost.
  Shape piece;
  /// The other files that a virtual dataset reads, by their canonical paths.
  std::vector<std::string> sources;
};

/// Throws, with the cure, if HDF5 would fail to read the dataset or would read zeros in place of its data.
Storage inspect_storage(const Variable& variable);

}  // namespace fanin::io::hdf5
