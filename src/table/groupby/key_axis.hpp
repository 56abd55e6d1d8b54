#pragma once

#include <vector>

#include "io/encoding/column_store.hpp"
#include "io/encoding/flatten.hpp"
#include "table/groupby/key_map.hpp"

namespace fanin::table {

/// Consecutive codes.
struct CodeRange {
  std::int64_t first = 0;
  std::uint64_t count = 0;

  io::Int128 end() const { return io::Int128{first} + count; }
  bool contains(const CodeRange& other) const { return other.first >= first && other.end() <= end(); }
  /// The least range that contains both. Its count stops at the largest that there is.
  CodeRange with(const CodeRange& other) const;

  void serialize(auto& archive, unsigned /*version*/) { archive& first& count; }
};

/// Gives the values of one key column small integer codes, so that they can be an axis of a dense array.
class KeyAxis {
 public:
  enum class Coding {
    integers,    ///< Each value is an integer, and is its own code.
    dictionary,  ///< Values are numbered as they appear.
  };

  explicit KeyAxis(Coding coding);

  Coding coding() const { return coding_; }
  /// The codes of all values that it has taken.
  const CodeRange& range() const { return range_; }
  std::size_t bytes() const;
  /// A dictionary's values by code, as a group-by keeps its keys: 2.0 is 2.
  const io::ColumnStore& values() const { return values_; }
  /// From now on it takes no new values.
  void freeze();

  /// Finds the codes of a column's entries. Returns false if it cannot take them all.
  bool take(const io::Column& key, std::size_t entries);
  /// After `take`: adds `(code - first) * stride` to the element of `places` for each entry.
  void add_offsets(const io::Column& key, std::int64_t first, Group stride, std::span<Group> places) const;

 private:
  bool look_up(const io::Column& key, std::size_t entries);

  Coding coding_;
  CodeRange range_;
  bool frozen_ = false;
  std::uint64_t stamp_ = 0;  ///< Of the last column that it took.

  // For a dictionary.
  KeyMap map_{1};
  std::optional<PackedRows> scratch_;
  io::ColumnStore values_;
  std::vector<Group> codes_;  ///< Of the last column's entries.
  io::ColumnFlattener flatten_;
};

}  // namespace fanin::table
