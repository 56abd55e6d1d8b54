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

  /// The least box that has all kept cells of `box`, if it has any.
  std::optional<Box> within(Box box) const;
  /// The same, but cut only on the axes up to the first on which it stays thick. If `box` lies in one piece
  /// in its file, so does the result.
  std::optional<Box> in_one_piece(const Box& box) const;

 private:
  bool none_ = false;
  std::vector<std::vector<hsize_t>> positions_;  ///< By axis, rising. None if all are kept.
};

}  // namespace fanin::io::hdf5
