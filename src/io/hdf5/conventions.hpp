#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/field.hpp"
#include "io/hdf5/variable.hpp"

namespace fanin::io::hdf5 {

/// What a file says about a column's stored values.
struct Conventions {
  enum class Unpacking { none, to_float32, to_float64 };

  // In stored units, with the sign as it is read.
  std::vector<Exact> markers;  ///< Of missing values.
  Exact least = -std::numeric_limits<Exact>::infinity();
  Exact greatest = std::numeric_limits<Exact>::infinity();
  std::vector<std::string> text_markers;
  /// A stored value that reads as missing, for the cells beyond `Variable::stored_shape`.
  Exact padding = 0;

  bool flips_sign = false;  ///< A signed type is read as unsigned, or the reverse.
  Unpacking unpacking = Unpacking::none;
  double scale = 1;
  double offset = 0;

  std::string units;
  std::string calendar;

  /// Why the column cannot be read, or empty. It is an error only for jobs that use the column.
  std::string fault;
  /// Release 0.1.0 read other values from such a column, so its checkpoints must not be resumed.
  bool revised = false;

  bool is_unsigned(const CellType& cell) const {
    return (cell.type == CellType::Class::unsigned_integer) != flips_sign;
  }
};

/// Reads a dataset's attributes, following the netCDF User's Guide and CF. For a bounds variable, `bounded`
/// is its coordinate, and otherwise null.
Conventions cf_conventions(const Variable& variable, const CellType& cell, const Variable* bounded);

}  // namespace fanin::io::hdf5
