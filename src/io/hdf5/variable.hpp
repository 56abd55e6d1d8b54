#pragma once

#include <string>
#include <vector>

#include "fanin/base/file.hpp"
#include "io/hdf5/box.hpp"
#include "io/hdf5/handle.hpp"

namespace fanin::io::hdf5 {

/// A dimension scale, by its place in the file.
using ScaleId = hobj_ref_t;

struct Filter {
  H5Z_filter_t id;
  std::string name;
};

/// An open dataset, with what the reader needs to know of it.
struct Variable {
  explicit Variable(Handle opened);

  bool has_scales() const;
  /// The path of the file that holds it, which for an external link is not the one that was opened.
  std::string file_path() const;
  bool lies_in(const detail::File& file) const { return detail::printable(file_path()) == file.name(); }

  Handle dataset;
  Handle type;
  Handle creation;
  std::string path;
  Shape shape;
  H5D_layout_t layout;
  Shape chunk;  ///< Empty unless it is chunked.
  std::vector<Filter> filters;

  /// For each axis, the dimension scales that are attached to it. A scale counts as attached to itself.
  std::vector<std::vector<ScaleId>> scales;
  bool is_scale = false;
  /// A netCDF dimension without coordinates. It holds no data, and reads as 0, 1, 2, ...
  bool is_bare_dimension = false;
  /// netCDF text: the last axis counts the letters of a string.
  bool is_letters = false;
};

/// The scale, or an empty handle if it has been deleted.
Handle open_scale(hid_t in_file, ScaleId scale);

}  // namespace fanin::io::hdf5
