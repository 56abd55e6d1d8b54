#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "fanin/detail/base/file.hpp"
#include "io/hdf5/box.hpp"
#include "io/hdf5/classic_file.hpp"
#include "io/hdf5/handle.hpp"

namespace fanin::io::hdf5 {

/// Holds every 64-bit integer and every double.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

/// A dimension scale, by its place in the file.
using ScaleId = hobj_ref_t;

struct Filter {
  H5Z_filter_t id;
  std::string name;
};

/// An open dataset, with what the reader needs to know of it.
struct Variable {
  /// Without `reopen`, the dataset stays open.
  explicit Variable(Handle opened, std::function<hid_t()> reopen = {});
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;

  /// Gives back HDF5's memory for the dataset until it is next used.
  void close() const;

  bool has_scales() const;
  /// The path of the file that holds it, which for an external link is not the one that was opened.
  std::string file_path() const { return file_path_of(dataset); }
  bool lies_in(const detail::File& file) const { return detail::printable(file_path()) == file.name(); }
  /// An input error that names the file and the dataset.
  Error error(const std::string& cause) const;
  /// Throws, with the cure, if a filter's plug-in is missing.
  void require_filters() const;

  LazyHandle dataset;
  LazyHandle type{[this] { return H5Dget_type(dataset); }};
  LazyHandle creation{[this] { return H5Dget_create_plist(dataset); }};
  std::string path;
  Shape stored_shape;
  Shape shape;  ///< Exceeds `stored_shape` if a netCDF variable is shorter than its unlimited dimension.
  H5D_layout_t layout;
  Shape chunk;  ///< Empty unless it is chunked.
  std::vector<Filter> filters;
  std::optional<ClassicPlace> classic;  ///< If it is set, HDF5 has none of the values.

  /// For each axis, the dimension scales that are attached to it. A scale counts as attached to itself.
  std::vector<std::vector<ScaleId>> scales;
  bool is_scale = false;
  /// A netCDF dimension without coordinates. It holds no data, and reads as 0, 1, 2, ...
  bool is_bare_dimension = false;
  /// A netCDF character array: the last axis is the string length.
  bool is_letters = false;
  /// If this dataset holds the rows of an AnnData column that is stored as a group: the group's name.
  std::string group_name;
  std::vector<std::string> bounds;  ///< The names of the variables that hold the bounds of its cells.
};

Shape shape_of(hid_t dataset);
bool is_compound(hid_t dataset);
bool is_dimension_scale(hid_t dataset);
/// Whether a scale is a netCDF dimension without coordinates.
bool lacks_coordinates(hid_t scale);
ScaleId scale_id(hid_t scale);
/// The scale, or an empty handle if it has been deleted.
Handle open_scale(hid_t in_file, ScaleId scale);

}  // namespace fanin::io::hdf5
