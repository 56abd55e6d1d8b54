#pragma once

#include <string>
#include <vector>

#include "io/hdf5/virtual_sources.hpp"

namespace fanin::io::hdf5 {

struct Storage {
  /// The pieces that are best read whole and once. Empty if any box can be read at no extra cost.
  Shape piece;
  VirtualLayout sources;  ///< Empty unless the dataset is virtual.
  /// The file that an external link leads to, and those of external storage, by their canonical paths.
  std::vector<InputFile> linked_files;

  /// Those of `sources`, at any depth. They may repeat, and the dataset's own file may be among them.
  std::vector<InputFile> source_files() const;
};

/// Throws, with a remedy, if HDF5 would fail to read the dataset or would return zeros for its data. `input`
/// is the file through which it was opened.
Storage inspect_storage(const Variable& variable, const std::string& input, KnownSources& known);

}  // namespace fanin::io::hdf5
