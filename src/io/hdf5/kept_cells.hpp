#pragma once

#include <optional>
#include <vector>

#include "io/hdf5/box.hpp"

namespace fanin::io::hdf5 {

/// The cells of a grid that a filter has not ruled out by their coordinates.
class KeptCells {
 public:
  void keep_none() { none_ = true; }
  /// `kept` has an element for each position on the axis.
  void keep_along(std::size_t axis, const std::vector<bool>& kept);

  /// The bounding box of the kept cells in `box`, if there are any.
  std::optional<Box> within(Box box) const;
  /// The same, but it shrinks only the axes up to the first whose extent stays above 1. So if `box` is
  /// contiguous in its file, the result is too.
  std::optional<Box> in_one_piece(const Box& box) const;

 private:
  bool none_ = false;
  std::vector<std::vector<hsize_t>> positions_;  ///< For each axis, ascending. Empty if all are kept.
};

}  // namespace fanin::io::hdf5
