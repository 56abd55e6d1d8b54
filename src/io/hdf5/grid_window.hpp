#pragma once

#include <vector>

#include "fanin/detail/io/source.hpp"
#include "io/hdf5/box.hpp"

namespace fanin::io::hdf5 {

/// Presents a box of a grid as one batch of rows. The outer axes index the batch's runs, and the inner axes
/// the rows within a run. So a coordinate is encoded as runs or as a cycle, and is never materialised for
/// each cell.
class GridWindow {
 public:
  /// `grid` is the shape of the whole.
  void move_to(const Box& box, const Shape& grid);

  const Box& box() const { return box_; }
  /// If it is too large for that, all of its columns are flat.
  bool is_one_batch() const { return is_one_batch_; }
  Runs runs() const { return {run_ends_, run_length_}; }
  /// The encoding of a dataset that spans these axes.
  Encoding encoding_along(const std::vector<std::size_t>& axes) const;
  /// The shape of such a column's entries: that of the box, with 1 on the broadcast axes.
  Shape entry_shape(Encoding encoding) const;

 private:
  Box box_;
  bool is_one_batch_ = true;
  std::size_t outer_axes_ = 0;
  std::vector<std::uint32_t> run_ends_;
  std::uint32_t run_length_ = 0;
};

}  // namespace fanin::io::hdf5
