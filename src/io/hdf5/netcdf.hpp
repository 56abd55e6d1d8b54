#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "io/hdf5/variable.hpp"

// How netCDF-4 lays its variables and dimensions out in HDF5.

namespace fanin::io::hdf5 {

/// The prefix of the dataset name for a variable that is named like a dimension, but is not its coordinate.
inline constexpr std::string_view non_coordinate_prefix = "_nc4_non_coord_";

/// What netCDF puts in the unwritten cells of a variable without `_FillValue`, if it has such a type.
std::optional<Exact> default_fill(hid_t type);
/// Whether HDF5 was told to fill the dataset with that value.
bool fills_with_default(hid_t dataset);
bool is_netcdf_variable(hid_t dataset);

/// Recovers the facts about a netCDF variable that are spread over the other datasets on its dimensions.
class NetcdfDimensions {
 public:
  /// Sets `shape` and `is_letters`, and the scales of a variable that is named like its first dimension.
  void complete(Variable& variable);

 private:
  struct Dimension {
    bool is_netcdf = false;
    hsize_t length = 0;           ///< The greatest of any variable along it.
    bool counts_letters = false;  ///< It has no coordinates, and is only used as a string length.
  };

  const Dimension& dimension(const Variable& user, std::size_t axis);

  /// Keyed by file and scale, since a link may lead to another file.
  std::map<std::pair<std::string, ScaleId>, Dimension> dimensions_;
};

}  // namespace fanin::io::hdf5
