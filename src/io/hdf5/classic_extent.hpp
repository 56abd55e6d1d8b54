#pragma once

#include "io/hdf5/classic_header.hpp"

namespace fanin::io::hdf5 {

/// Throws if a classic netCDF file is cut off or still being written: other readers give zeros or fill values
/// for what it lacks. Sets the number of records where the header leaves that open.
void require_whole(const detail::File& file, ClassicHeader& header);

}  // namespace fanin::io::hdf5
