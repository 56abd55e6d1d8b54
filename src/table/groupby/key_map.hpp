#pragma once

#include <array>
#include <span>
#include <vector>

#include "table/groupby/cell.hpp"
#include "table/groupby/direct_index.hpp"

namespace fanin::table {

/// Numbers the distinct keys of a group-by. A key is the first `width` cells of a row.
class KeyMap {
 public:
  explicit KeyMap(std::size_t width) : width_(width) {}

  std::size_t size() const { return index_.size(); }
  std::size_t bytes() const {
    return index_.bytes() + size() * width_ * sizeof(Cell) + far_bytes_ + direct_.bytes();
  }
  void clear();

  const Cell* key(std::size_t group) const { return cells_.data() + group * width_; }
  std::span<const std::uint64_t> hashes() const { return index_.hashes(); }
  /// Returns whether any of the keys' cells is far.
  bool hash_rows(const CellRows& rows, std::span<std::uint64_t> hashes) const;

  // Both fill in a group for each row, and add the keys that are new.

  void look_up(const CellRows& rows, std::span<Group> groups);
  /// `scratch` is used where the keys must be turned into cells first. `budget` is the whole table's.
  void look_up(std::span<const io::Column> keys, Equality last, std::size_t budget, CellRows& scratch,
               std::span<Group> groups);

 private:
  template <std::size_t Width, bool Far>
  struct Lookup;
  /// Looks up the rows that `direct_` does not know yet, and tells it their groups.
  void complete(std::span<const io::Column> keys, const Code* places, CellRows& scratch,
                std::span<Group> groups);
  void keep_far_bytes(Cell& cell);

  std::size_t width_;
  detail::GroupIndex index_;
  detail::LargeVector<Cell> cells_;
  std::vector<detail::LargeVector<char>> far_chunks_;
  std::size_t far_bytes_ = 0;
  DirectIndex direct_;
};

}  // namespace fanin::table
