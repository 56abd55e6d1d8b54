#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "io/output/file_layout.hpp"
#include "io/output/pending_dataset.hpp"

namespace fanin::io::hdf5 {

struct ResultLayout {
  FileLayout file;
  std::vector<std::uint64_t> offsets;  ///< Where each dataset's values start.
};

/// The metadata of an HDF5 or netCDF-4 result. `shape` has a length for each of the columns that is a
/// `dimension`, or the number of rows if none is.
ResultLayout lay_out_result(const OutputSpec& spec, const std::deque<output::PendingDataset>& datasets,
                            const std::vector<std::uint64_t>& shape);

}  // namespace fanin::io::hdf5
