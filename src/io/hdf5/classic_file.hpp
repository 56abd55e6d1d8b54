#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "io/hdf5/handle.hpp"

// A classic netCDF file is read through its outline: a netCDF-4 file in memory that has the same dimensions,
// variables and attributes, but no values. So both formats share all the code for grids and conventions.

namespace fanin::io::hdf5 {

/// Where the values of an outline's variable lie in the classic file. They are packed, but for the records.
struct ClassicPlace {
  std::uint64_t address = 0;
  std::uint64_t record_bytes = 0;  ///< From one step of the first axis to the next; 0 if it has no records.
};

/// The attribute that holds it.
inline constexpr const char* classic_place_attribute = "_fanin_classic_place";

/// An HDF5 file, or the outline of a classic netCDF file that is whole.
Handle open_file_or_outline(const std::string& path);
/// None unless the dataset is a variable of an outline.
std::optional<ClassicPlace> classic_place(hid_t dataset);
/// The path of the file that holds an object, or of which it is in the outline.
std::string file_path_of(hid_t object);

}  // namespace fanin::io::hdf5
