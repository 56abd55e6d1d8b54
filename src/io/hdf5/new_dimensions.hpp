#pragma once

#include <string>
#include <vector>

#include "io/hdf5/handle.hpp"

namespace fanin::io::hdf5 {

/// The dimensions of a new netCDF-4 file, which are stored as HDF5's dimension scales. They are known by
/// their numbers.
class NewDimensions {
 public:
  explicit NewDimensions(hid_t file) : file_(file) {}

  int add(std::string name, hsize_t length);
  std::vector<hsize_t> shape(const std::vector<int>& dimensions) const;
  /// Declares that a dataset has these dimensions. If it has the name of the first, it is that dimension's
  /// coordinate.
  void use(std::string variable, std::vector<int> dimensions);
  /// Adds the attributes that tie all of this together, and a dataset for each dimension without coordinates.
  void write() const;

 private:
  struct Dimension {
    std::string name;
    hsize_t length;
    bool has_coordinates = false;
  };
  struct User {
    std::string name;
    std::vector<int> dimensions;
  };

  hid_t file_;
  std::vector<Dimension> dimensions_;
  std::vector<User> users_;
};

}  // namespace fanin::io::hdf5
