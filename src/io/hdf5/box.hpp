#pragma once

#include <hdf5.h>

#include <cstdint>
#include <string>
#include <vector>

#include "fanin/detail/base/function_ref.hpp"

namespace fanin::io::hdf5 {

/// One number for each axis, in row-major order as in HDF5.
using Shape = std::vector<hsize_t>;

std::uint64_t cell_count(const Shape& shape);
/// The strides of a contiguous row-major array.
Shape strides_of(const Shape& shape, std::size_t cell_bytes);
/// The coordinates of cell number `index` in a contiguous row-major array.
Shape position_of(std::uint64_t index, const Shape& shape);
/// Such as "100 x 3".
std::string shape_text(const Shape& shape);

struct Box {
  Shape start;
  Shape size;
  bool operator==(const Box&) const = default;
};

/// Divides a box into numbered tiles. A tile is a multiple of `unit`, except at the box's edges.
class Tiling {
 public:
  Tiling() = default;
  /// Small units grow along the last axes, up to `wanted_cells`.
  Tiling(Box whole, Shape unit, std::uint64_t wanted_cells);

  std::uint64_t tiles() const { return cell_count(counts_); }
  /// Visits the tiles from `begin` to `end` in order. Adjacent tiles are merged, up to `wanted_cells`.
  void for_each(std::uint64_t begin, std::uint64_t end, detail::FunctionRef<void(const Box&)> visit) const;
  /// The size of the largest box that it gives.
  Shape joined_size() const { return block_at(Shape(tile_.size(), 0), joining_axis_, most_joined_).size; }
  /// Covers the same tiles with as few boxes as possible.
  void for_each_block(std::uint64_t begin, std::uint64_t end,
                      detail::FunctionRef<void(const Box&)> visit) const;
  /// The half-open range of tile numbers that covers a box.
  std::pair<std::uint64_t, std::uint64_t> tiles_around(const Box& box) const;
  /// How many cells the tiles before number `tile` hold.
  std::uint64_t cells_before(std::uint64_t tile) const;

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& whole_.start& whole_.size& tile_& counts_& joining_axis_& most_joined_;
  }

 private:
  /// The box of `count` steps along `axis` from a tile, with all tiles on the later axes.
  Box block_at(const Shape& position, std::size_t axis, std::uint64_t count) const;

  Box whole_;
  Shape tile_;
  Shape counts_;
  std::size_t joining_axis_ = 0;
  std::uint64_t most_joined_ = 1;
};

/// A strided copy of `count` cells. Strides are in bytes, and a stride of 0 repeats a cell.
void copy_cells(std::size_t count, std::size_t cell_bytes, const char* from, std::size_t from_stride,
                char* to, std::size_t to_stride);
/// The same along several axes.
void copy_cells(const Shape& size, std::size_t cell_bytes, const char* from, const Shape& from_strides,
                char* to, const Shape& to_strides);

}  // namespace fanin::io::hdf5
