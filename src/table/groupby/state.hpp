#pragma once

#include <span>

#include "fanin/base/memory.hpp"
#include "fanin/codec/codec.hpp"
#include "table/groupby/key_map.hpp"

namespace fanin::table {

/// A batch whose keys have been turned into groups.
struct GroupedRows {
  std::span<const Group> groups;
  std::size_t total_groups;
  std::span<const io::Column> inputs;
};

/// What one aggregate remembers, for all groups.
class State {
 public:
  virtual ~State() = default;
  virtual std::size_t bytes() const = 0;
  virtual void clear() = 0;
  virtual void update(const GroupedRows& rows) = 0;
};

/// A state that stands for any number of rows in bounded space, and so can be combined on the map side.
class MergeableState : public State {
 public:
  virtual void encode(Group group, detail::ByteBuffer& out) const = 0;
  /// Reads what `encode` wrote, from each row's reader.
  virtual void merge(std::span<const Group> groups, std::size_t total_groups,
                     std::span<detail::ByteReader> encoded) = 0;
};

/// A state that holds every value. For a group too large for that, it reads the rows several times instead.
class HolisticState : public State {
 public:
  /// From now until `clear`, `update` keeps no values.
  virtual void start_passes() = 0;
  /// Ends a pass, and returns whether it needs another.
  virtual bool next_pass() = 0;
  /// Called after the last `update`, before any result is asked for.
  virtual void finish(std::size_t total_groups) = 0;
};

/// An array by group that takes no memory until it is written to. Most queries never meet a missing value,
/// or a float among integers.
template <class T>
class LazyArray {
 public:
  explicit LazyArray(T initial = T()) : initial_(std::move(initial)) {}

  const T& operator[](std::size_t group) const { return group < items_.size() ? items_[group] : initial_; }
  T* for_writing(std::size_t groups) {
    if (items_.size() < groups) {
      make_room(items_, groups);
      items_.resize(groups, initial_);
    }
    return items_.data();
  }
  std::size_t bytes() const { return items_.size() * sizeof(T); }
  void clear() { items_.clear(); }

 private:
  T initial_;
  detail::LargeVector<T> items_;
};

/// Calls `update(array[group], row)` for each row, and fetches large arrays ahead.
template <class T, class Update>
void update_each(LazyArray<T>& array, const GroupedRows& rows, Update update) {
  constexpr std::size_t ahead = 32;
  T* items = array.for_writing(rows.total_groups);
  const Group* groups = rows.groups.data();
  const std::size_t count = rows.groups.size();
  std::size_t row = 0;
  if (array.bytes() > 256 << 10) {
    for (; row + ahead < count; ++row) {
      __builtin_prefetch(items + groups[row + ahead], 1);
      update(items[groups[row]], row);
    }
  }
#pragma GCC unroll 4
  for (; row < count; ++row) update(items[groups[row]], row);
}

/// Calls `update(array[group], row)` for each row whose cell in `column` is of one kind.
template <class T, class Update>
void update_kind(io::Kind kind, const io::Column& column, LazyArray<T>& array, const GroupedRows& rows,
                 Update update) {
  if (column.all(kind)) return update_each(array, rows, update);
  if (!column.may_hold(kind)) return;
  std::array<std::uint16_t, detail::batch_rows> chosen;
  std::array<Group, detail::batch_rows> groups;
  std::size_t count = 0;
  for (std::size_t row = 0; row < rows.groups.size(); ++row) {
    chosen[count] = static_cast<std::uint16_t>(row);
    groups[count] = rows.groups[row];
    count += column.kinds[row] == kind;
  }
  if (count == 0) return;
  update_each(array, {{groups.data(), count}, rows.total_groups, {}},
              [&](T& item, std::size_t i) { update(item, chosen[i]); });
}

}  // namespace fanin::table
