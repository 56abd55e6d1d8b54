#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/hdf5/variable.hpp"
#include "io/input_file.hpp"

namespace fanin::io::hdf5 {

struct VirtualLayout;

/// The part of a virtual dataset that one source holds.
struct Mapping {
  InputFile file;  ///< By its canonical path.
  std::string dataset;
  Handle cells;                           ///< A selection of the virtual dataset.
  Handle source_cells;                    ///< As many of the source's.
  Box bounds;                             ///< Of `cells`.
  std::unique_ptr<VirtualLayout> nested;  ///< If the source is virtual too.
};

struct VirtualLayout {
  std::vector<Mapping> mappings;
  Handle creation;                           ///< The dataset's properties, which hold its fill value.
  std::uint64_t largest_filtered_chunk = 0;  ///< Of any source, in cells.
};

/// Opens each source in turn, and throws if one is absent or cannot be read.
VirtualLayout find_virtual_sources(const Variable& variable);

}  // namespace fanin::io::hdf5
