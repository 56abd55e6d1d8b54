#include "io/hdf5/grid_window.hpp"

namespace fanin::io::hdf5 {

void GridWindow::move_to(const Box& box, const Shape& grid) {
  const bool same_size = box.size == box_.size;
  box_ = box;
  if (same_size) return;
  // A cycle over whole axes repeats in every window, so it is cheap. A run is expensive, because it
  // interrupts the vector loops and seldom repeats.
  constexpr std::uint64_t run_cost = 16;
  const std::uint64_t rows = cell_count(box.size);
  std::uint64_t least_cost = UINT64_MAX;
  outer_axes_ = run_length_ = 0;
  is_one_batch_ = rows <= most_encoded_rows;
  for (std::size_t outer = 1, runs = box.size[0]; outer < box.size.size() && is_one_batch_;
       runs *= box.size[outer++]) {
    const bool recurs = std::equal(grid.begin() + outer, grid.end(), box.size.begin() + outer);
    const std::uint64_t cost = runs * run_cost + (recurs ? 0 : rows / runs);
    if (cost >= least_cost) continue;
    least_cost = cost;
    outer_axes_ = outer;
    run_length_ = static_cast<std::uint32_t>(rows / runs);
  }
  run_ends_.clear();
  for (std::uint32_t end = run_length_; end != 0 && end <= rows; end += run_length_) run_ends_.push_back(end);
}

Encoding GridWindow::encoding_along(const std::vector<std::size_t>& axes) const {
  if (axes.size() == box_.size.size() || !is_one_batch_) return Encoding::flat;
  bool outer = false;
  bool inner = false;
  for (const std::size_t axis : axes) (axis < outer_axes_ ? outer : inner) |= box_.size[axis] > 1;
  if (outer) return inner ? Encoding::flat : Encoding::runs;
  return inner ? Encoding::cycle : Encoding::constant;
}

Shape GridWindow::entry_shape(Encoding encoding) const {
  Shape shape = box_.size;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (encoding != Encoding::flat && encoding != (axis < outer_axes_ ? Encoding::runs : Encoding::cycle))
      shape[axis] = 1;
  }
  return shape;
}

}  // namespace fanin::io::hdf5
