#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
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

/// What opening a source has shown.
struct SourceFacts {
  InputFile file;  ///< By its canonical path.
  std::string dataset;
  Shape shape;
  std::uint64_t filtered_chunk_cells = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& file& dataset& shape& filtered_chunk_cells;
  }
};

/// By the virtual dataset's file, and the names that it has for a source's file and dataset. An empty value
/// is the end of a series. One rank finds them, so that the others open only the sources that they read.
using KnownSources = std::map<std::tuple<std::string, std::string, std::string>, std::optional<SourceFacts>>;

/// Opens each source that is not `known`, and adds it there. Throws if one is absent or cannot be read.
VirtualLayout find_virtual_sources(const Variable& variable, KnownSources& known);

}  // namespace fanin::io::hdf5
