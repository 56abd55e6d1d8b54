#pragma once

#include <array>
#include <span>
#include <vector>

#include "table/groupby/direct_index.hpp"
#include "table/groupby/group_storage.hpp"
#include "table/rows/packed_value.hpp"

namespace fanin::table {

/// Numbers the distinct keys of a group-by. A key is the first `width` values of a row. A wide integer
/// and the float of the same value are one key, which is kept as the float once that has been seen.
class KeyMap {
 public:
  explicit KeyMap(std::size_t width) : width_(width), rows_(width * sizeof(PackedValue)) {}

  std::size_t size() const { return index_.size(); }
  std::size_t bytes() const { return index_.bytes() + rows_.bytes() + far_bytes_ + direct_.bytes(); }
  void clear();

  GroupStorage& rows() { return rows_; }
  /// Puts some groups' keys at the start of the rows of `into`. They last until this map or its rows change.
  void copy_keys(std::size_t first, std::size_t count, PackedRows& into) const;
  std::span<const std::uint64_t> hashes() const { return index_.hashes(); }
  /// Returns how many of the keys' values are far.
  std::size_t hash_rows(const PackedRows& rows, std::span<std::uint64_t> hashes) const;

  /// From now until `clear`, look-ups add no keys: one that is absent gets the group `size()`.
  void freeze() { frozen_ = true; }

  // Both fill in a group for each row, and add the keys that are new.

  void look_up(const PackedRows& rows, std::span<Group> groups);
  /// `scratch` is used where the keys must be turned into values first. `budget` is the whole aggregator's.
  void look_up(std::span<const io::Column> keys, Equality last, std::size_t budget, PackedRows& scratch,
               std::span<Group> groups);

 private:
  template <std::size_t Width, bool Far>
  struct Lookup;
  /// Looks up the rows that `direct_` does not know yet, and tells it their groups.
  void complete(std::span<const io::Column> keys, const Code* places, PackedRows& scratch,
                std::span<Group> groups);
  /// Gives the rows room for the far bytes of keys like these, unless those are long.
  void make_room_in_rows(const PackedRows& rows, std::size_t count);
  /// The far values of a new key in its row come to point to copies of their bytes.
  void keep_far_bytes(char* row);
  const char* keep_outside(std::string_view bytes);

  std::size_t width_;
  detail::GroupIndex index_;
  GroupStorage rows_;
  /// Where the rows have room for far bytes. A value that uses it holds an offset in place of an address.
  struct Room {
    std::size_t begin = 0;
    std::size_t end = 0;
  };
  std::optional<Room> room_;
  std::vector<detail::LargeVector<char>> far_chunks_;
  std::size_t far_bytes_ = 0;
  bool has_wide_keys_ = false;
  DirectIndex direct_;
  bool frozen_ = false;
};

}  // namespace fanin::table
