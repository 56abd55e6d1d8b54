#pragma once

#include "io/hdf5/box_reader.hpp"

namespace fanin::io::hdf5 {

/// Reads a variable of the classic netCDF `file`, which must outlive the reader.
std::unique_ptr<BoxReader> classic_reader(const Variable& variable, const ClassicPlace& place,
                                          const detail::File& file);

}  // namespace fanin::io::hdf5
