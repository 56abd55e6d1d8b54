#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "io/hdf5/handle.hpp"

// A classic netCDF file is read through its "outline": an in-memory netCDF-4 file with the same dimensions,
// variables and attributes, but no values. So both formats share all the code for grids and conventions.

namespace fanin::io::hdf5 {

/// Where a variable's values are in the classic file. They are contiguous, except that records are
/// interleaved.
struct ClassicPlace {
  std::uint64_t address = 0;
  std::uint64_t record_bytes = 0;  ///< The stride of the first axis, or 0 if it is not a record variable.
};

/// The attribute that holds it.
inline constexpr const char* classic_place_attribute = "_fanin_classic_place";

/// Opens an HDF5 file, or the outline of a complete classic netCDF file.
Handle open_file_or_outline(const std::string& path);
/// None unless the dataset is a variable of an outline.
std::optional<ClassicPlace> classic_place(hid_t dataset);
/// The path of the file that holds an object. For an outline, that of the classic file.
std::string file_path_of(hid_t object);

}  // namespace fanin::io::hdf5
