#include "io/hdf5/box.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "fanin/detail/base/bytes.hpp"
#include "fanin/error.hpp"

namespace fanin::io::hdf5 {
namespace {

template <class Word>
void copy_words(std::size_t count, const char* from, std::size_t from_stride, char* to,
                std::size_t to_stride) {
  if (from_stride == 0 && to_stride == sizeof(Word)) {
    const auto word = detail::load<Word>(from);
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) detail::store(to + i * sizeof(Word), word);
    return;
  }
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i)
    detail::store(to + i * to_stride, detail::load<Word>(from + i * from_stride));
}

struct CopyAxis {
  std::size_t count;
  std::size_t from_stride;
  std::size_t to_stride;
};

void copy_along(std::span<const CopyAxis> axes, std::size_t cell_bytes, const char* from, char* to) {
  const auto [count, from_stride, to_stride] = axes.back();
  if (axes.size() == 1) return copy_cells(count, cell_bytes, from, from_stride, to, to_stride);
  for (std::size_t i = 0; i < count; ++i) {
    copy_along(axes.first(axes.size() - 1), cell_bytes, from + i * from_stride, to + i * to_stride);
  }
}

}  // namespace

std::uint64_t cell_count(const Shape& shape) {
  std::uint64_t cells = 1;
  for (const hsize_t length : shape) {
    if (__builtin_mul_overflow(cells, length, &cells)) {
      throw detail::input_error("a dataset of " + shape_text(shape) + " cells is too large to count");
    }
  }
  return cells;
}

Shape strides_of(const Shape& shape, std::size_t cell_bytes) {
  Shape strides(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; cell_bytes *= shape[axis]) strides[axis] = cell_bytes;
  return strides;
}

Shape position_of(std::uint64_t index, const Shape& shape) {
  Shape position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    position[axis] = index % shape[axis];
  return position;
}

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const hsize_t length : shape) text += (text.empty() ? "" : " x ") + std::to_string(length);
  return shape.empty() ? "scalar" : text;
}

Tiling::Tiling(Box whole, Shape unit, std::uint64_t wanted_cells)
    : whole_(std::move(whole)), tile_(std::move(unit)) {
  for (joining_axis_ = tile_.size() - 1; joining_axis_ > 0; --joining_axis_) {
    Shape grown = tile_;
    grown[joining_axis_] = std::max(tile_[joining_axis_], whole_.size[joining_axis_]);
    if (grown != tile_ && cell_count(grown) > wanted_cells) break;
    tile_ = grown;
  }
  most_joined_ = std::max<std::uint64_t>(1, wanted_cells / cell_count(tile_));
  for (std::size_t axis = 0; axis < tile_.size(); ++axis) {
    counts_.push_back((whole_.size[axis] + tile_[axis] - 1) / tile_[axis]);
  }
}

Box Tiling::block_at(const Shape& position, std::size_t axis, std::uint64_t count) const {
  Box box = whole_;
  for (std::size_t own = 0; own <= axis; ++own) {
    const hsize_t offset = position[own] * tile_[own];
    box.start[own] += offset;
    box.size[own] = std::min<hsize_t>(tile_[own] * (own == axis ? count : 1), whole_.size[own] - offset);
  }
  return box;
}

void Tiling::for_each(std::uint64_t begin, std::uint64_t end,
                      detail::FunctionRef<void(const Box&)> visit) const {
  while (begin < end) {
    const Shape position = position_of(begin, counts_);
    const auto joined = std::min<std::uint64_t>(
        {most_joined_, end - begin, counts_[joining_axis_] - position[joining_axis_]});
    visit(block_at(position, joining_axis_, joined));
    begin += joined;
  }
}

void Tiling::for_each_block(std::uint64_t begin, std::uint64_t end,
                            detail::FunctionRef<void(const Box&)> visit) const {
  const Shape steps = strides_of(counts_, 1);
  while (begin < end) {
    const Shape position = position_of(begin, counts_);
    std::size_t axis = 0;
    while (begin % steps[axis] != 0 || steps[axis] > end - begin) ++axis;
    const auto count = std::min<std::uint64_t>((end - begin) / steps[axis], counts_[axis] - position[axis]);
    visit(block_at(position, axis, count));
    begin += count * steps[axis];
  }
}

std::pair<std::uint64_t, std::uint64_t> Tiling::tiles_around(const Box& box) const {
  const Shape steps = strides_of(counts_, 1);
  std::pair<std::uint64_t, std::uint64_t> tiles{0, 1};
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    const hsize_t offset = box.start[axis] - whole_.start[axis];
    tiles.first += offset / tile_[axis] * steps[axis];
    tiles.second += (offset + box.size[axis] - 1) / tile_[axis] * steps[axis];
  }
  return tiles;
}

std::uint64_t Tiling::cells_before(std::uint64_t tile) const {
  if (tile >= tiles()) return cell_count(whole_.size);
  const Shape position = position_of(tile, counts_);
  const Shape strides = strides_of(whole_.size, 1);
  std::uint64_t cells = 0;
  std::uint64_t thickness = 1;  // Of this tile, along the axes so far.
  for (std::size_t axis = 0; axis < tile_.size(); ++axis) {
    const hsize_t offset = position[axis] * tile_[axis];
    cells += thickness * offset * strides[axis];
    thickness *= std::min(tile_[axis], whole_.size[axis] - offset);
  }
  return cells;
}

void copy_cells(std::size_t count, std::size_t cell_bytes, const char* from, std::size_t from_stride,
                char* to, std::size_t to_stride) {
  if (from_stride == cell_bytes && to_stride == cell_bytes) {
    std::memcpy(to, from, count * cell_bytes);
    return;
  }
  switch (cell_bytes) {
    case 1: return copy_words<std::uint8_t>(count, from, from_stride, to, to_stride);
    case 2: return copy_words<std::uint16_t>(count, from, from_stride, to, to_stride);
    case 4: return copy_words<std::uint32_t>(count, from, from_stride, to, to_stride);
    case 8: return copy_words<std::uint64_t>(count, from, from_stride, to, to_stride);
    default:
      for (std::size_t i = 0; i < count; ++i)
        std::memcpy(to + i * to_stride, from + i * from_stride, cell_bytes);
  }
}

void copy_cells(const Shape& size, std::size_t cell_bytes, const char* from, const Shape& from_strides,
                char* to, const Shape& to_strides) {
  // Innermost first. An axis that is contiguous with the next inner one is merged with it, for longer copies.
  std::vector<CopyAxis> axes{{1, cell_bytes, cell_bytes}};
  for (std::size_t axis = size.size(); axis-- > 0;) {
    CopyAxis& inner = axes.back();
    const CopyAxis outer{size[axis], from_strides[axis], to_strides[axis]};
    if (inner.count == 1) {
      inner = outer;
    } else if (outer.from_stride == inner.count * inner.from_stride &&
               outer.to_stride == inner.count * inner.to_stride) {
      inner.count *= outer.count;
    } else if (outer.count != 1) {
      axes.push_back(outer);
    }
  }
  // A few components of many rows are copied a component at a time.
  constexpr std::size_t short_run = 8;
  if (axes.size() > 1 && axes[0].count < short_run && axes[1].count > axes[0].count)
    std::swap(axes[0], axes[1]);
  copy_along(axes, cell_bytes, from, to);
}

}  // namespace fanin::io::hdf5
