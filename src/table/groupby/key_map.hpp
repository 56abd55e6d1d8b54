#pragma once

#include <array>
#include <span>
#include <vector>

#include "table/groupby/cell.hpp"
#include "table/groupby/direct_index.hpp"
#include "table/groupby/group_rows.hpp"

namespace fanin::table {

/// Numbers the distinct keys of a group-by. A key is the first `width` cells of a row.
class KeyMap {
 public:
  explicit KeyMap(std::size_t width) : width_(width), rows_(width * sizeof(Cell)) {}

  std::size_t size() const { return index_.size(); }
  std::size_t bytes() const { return index_.bytes() + rows_.bytes() + far_bytes_ + direct_.bytes(); }
  void clear();

  GroupRows& rows() { return rows_; }
  /// Puts some groups' keys at the start of the rows of `into`. They last until this map or its rows change.
  void copy_keys(std::size_t first, std::size_t count, CellRows& into) const;
  std::span<const std::uint64_t> hashes() const { return index_.hashes(); }
  /// Returns how many of the keys' cells are far.
  std::size_t hash_rows(const CellRows& rows, std::span<std::uint64_t> hashes) const;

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
  /// Gives the rows room for the far bytes of keys like these, unless those are long.
  void make_room_in_rows(const CellRows& rows, std::size_t count);
  /// The far cells of a new key in its row come to point to copies of their bytes.
  void keep_far_bytes(char* row);
  const char* keep_outside(std::string_view bytes);

  std::size_t width_;
  detail::GroupIndex index_;
  GroupRows rows_;
  /// Where the rows have room for far bytes. A cell that uses it holds an offset in place of an address.
  struct Room {
    std::size_t begin = 0;
    std::size_t end = 0;
  };
  std::optional<Room> room_;
  std::vector<detail::LargeVector<char>> far_chunks_;
  std::size_t far_bytes_ = 0;
  DirectIndex direct_;
};

}  // namespace fanin::table
