#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fanin/detail/base/file.hpp"
#include "io/hdf5/box.hpp"

namespace fanin::io::hdf5 {

/// What the header of a classic netCDF file (CDF-1, 2 or 5) says. Types are HDF5's predefined ones.
struct ClassicHeader {
  struct Dimension {
    std::string name;
    hsize_t length = 0;
  };
  struct Attribute {
    std::string name;
    hid_t type = H5I_INVALID_HID;
    std::string bytes;
  };
  struct Variable {
    std::string name;
    hid_t type = H5I_INVALID_HID;
    std::vector<int> dimensions;
    std::vector<Attribute> attributes;
    std::uint64_t address = 0;
    bool has_records = false;  ///< Its first dimension is the unlimited one.
  };

  /// Throws if the header is damaged. The file may still lack the values.
  static ClassicHeader read(const detail::File& file);

  std::vector<Dimension> dimensions;
  std::vector<Attribute> attributes;
  std::vector<Variable> variables;
  /// False if the file was written as a stream, so that only its size tells the number of records.
  bool counts_records = true;
  std::uint64_t bytes = 0;         ///< Of the header itself.
  std::uint64_t record_bytes = 0;  ///< A record holds one step of each variable that has records.
};

}  // namespace fanin::io::hdf5
