#pragma once

#include <array>
#include <span>
#include <vector>

#include "fanin/combine/group_index.hpp"
#include "table/groupby/cell.hpp"

namespace fanin::table {

using Group = detail::GroupIndex::Group;

/// Numbers the distinct keys of a group-by. A key is the first `width` cells of a row.
class KeyMap {
 public:
  explicit KeyMap(std::size_t width) : width_(width) {}

  std::size_t size() const { return index_.size(); }
  std::size_t bytes() const {
    return index_.bytes() + size() * width_ * sizeof(Cell) + far_bytes_ + direct_.size() * sizeof(Group);
  }
  void clear();

  const Cell* key(std::size_t group) const { return cells_.data() + group * width_; }
  std::span<const std::uint64_t> hashes() const { return index_.hashes(); }
  /// Returns whether any of the keys' cells is far.
  bool hash_rows(const CellRows& rows, std::span<std::uint64_t> hashes) const;

  // Both fill in a group for each row, and add the keys that are new.

  void look_up(const CellRows& rows, std::span<Group> groups);
  /// `scratch` is used where the keys must be turned into cells first.
  void look_up(std::span<const io::Column> keys, Equality last, CellRows& scratch, std::span<Group> groups);

 private:
  template <std::size_t Width, bool Far>
  struct Lookup;
  void look_up_integers(const io::Number* numbers, CellRows& scratch, std::span<Group> groups);
  void widen_direct(const io::Number* numbers, std::size_t rows);
  void keep_far_bytes(Cell& cell);

  std::size_t width_;
  detail::GroupIndex index_;
  detail::LargeVector<Cell> cells_;
  std::vector<detail::ByteBuffer> far_chunks_;
  std::size_t far_bytes_ = 0;
  /// One integer key in a narrow range needs no hashing: this holds its group + 1, by key - `direct_base_`.
  detail::LargeVector<Group> direct_;
  std::uint64_t direct_base_ = 0;
  bool range_too_wide_ = false;
};

}  // namespace fanin::table
