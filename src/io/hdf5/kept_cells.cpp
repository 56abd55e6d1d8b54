#include "io/hdf5/kept_cells.hpp"

#include <algorithm>

namespace fanin::io::hdf5 {

void KeptCells::keep_along(std::size_t axis, const std::vector<bool>& kept) {
  if (std::ranges::count(kept, false) == 0) return;
  positions_.resize(std::max(positions_.size(), axis + 1));
  for (hsize_t position = 0; position < kept.size(); ++position) {
    if (kept[position]) positions_[axis].push_back(position);
  }
  none_ |= positions_[axis].empty();
}

std::optional<Box> KeptCells::within(Box box) const {
  if (none_) return std::nullopt;
  for (std::size_t axis = 0; axis < positions_.size(); ++axis) {
    if (positions_[axis].empty()) continue;
    const auto first = std::ranges::lower_bound(positions_[axis], box.start[axis]);
    const auto end = std::ranges::lower_bound(positions_[axis], box.start[axis] + box.size[axis]);
    if (first == end) return std::nullopt;
    box.start[axis] = *first;
    box.size[axis] = end[-1] - *first + 1;
  }
  return box;
}

std::optional<Box> KeptCells::in_one_piece(const Box& box) const {
  std::optional<Box> part = within(box);
  for (std::size_t axis = 1, thick = 0; part && axis < box.size.size(); ++axis) {
    thick += part->size[axis - 1] > 1 ? 1 : 0;
    if (thick == 0) continue;
    part->start[axis] = box.start[axis];
    part->size[axis] = box.size[axis];
  }
  return part;
}

}  // namespace fanin::io::hdf5
