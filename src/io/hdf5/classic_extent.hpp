#pragma once

#include "io/hdf5/classic_header.hpp"

namespace fanin::io::hdf5 {

/// Throws if a classic netCDF file is truncated or still being written, where other readers would return
/// zeros or fill values. Sets the number of records if the header does not give it.
void require_whole(const detail::File& file, ClassicHeader& header);

}  // namespace fanin::io::hdf5
