#pragma once

#include <span>

#include "fanin/detail/codec/codec.hpp"
#include "table/groupby/key_map.hpp"

namespace fanin::detail {
struct Runtime;
}

namespace fanin::table {

class PartialSums;

/// A batch whose keys have been turned into groups.
struct GroupedBatch {
  std::span<const Group> groups;
  GroupStorage& storage;
  std::span<const io::Column> inputs;
  /// If it points to row counts, the first loop over all rows adds to those too, and then sets it to null. So
  /// a group's row is fetched once.
  GroupField<std::int64_t>** uncounted = nullptr;
  PartialSums* partial_sums = nullptr;  ///< If it is set, a sum can leave its additions to those.

  /// Then every row is in group 0, and a state can work on whole columns.
  bool has_one_group() const { return storage.size() == 1; }
};

/// An encoded batch whose groups come in runs. Its columns are the inputs.
struct GroupedRuns {
  const io::Batch& inputs;
  std::span<const GroupRun> runs;
  Group base;  ///< As in `BatchGroups`.
  /// The storage then keeps its fields apart.
  bool ascending;
  std::uint64_t most_per_group;  ///< As in `BatchGroups`.
  GroupStorage& storage;

  /// Calls `visit(row, rows, first group)` for each line of each run.
  template <class Visit>
  void each(Visit visit) const {
    each_line(runs, inputs.runs,
              [&](std::size_t row, std::size_t rows, Group first) { visit(row, rows, base + first); });
  }
};

/// What one aggregate remembers, for all groups.
class State {
 public:
  virtual ~State() = default;
  // These two are for what it keeps outside the groups' rows.
  virtual std::size_t bytes() const { return 0; }
  virtual void clear() {}

  /// Whether `update` makes use of `GroupedBatch::partial_sums`.
  virtual bool is_sum() const { return false; }
  virtual void update(const GroupedBatch& rows) = 0;
  /// The same with a vector loop for each run. If it has none for these inputs, it returns false, and gets
  /// the rows through `update`.
  virtual bool update_runs(const GroupedRuns& /*rows*/) { return false; }
  /// Reads what `encode` wrote, from each row's reader. The rows have no inputs.
  virtual void merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) = 0;
  /// Called after the last rows, before it is encoded or asked for results.
  virtual void finish(GroupStorage& /*storage*/) {}
};

/// A state that stands for any number of rows in bounded space.
class BoundedState : public State {
 public:
  /// Writes at least one byte.
  virtual void encode(Group group, detail::ByteBuffer& out) const = 0;

  /// Writes many groups for `import_groups`. No file keeps that form, so it can be whatever is fastest.
  virtual void export_groups(std::span<const Group> groups, detail::ByteBuffer& out) const {
    for (const Group group : groups) encode(group, out);
  }
  /// Merges each of those into a group.
  virtual void import_groups(std::span<const Group> groups, GroupStorage& storage, detail::ByteReader& in) {
    for (const Group& group : groups) merge({{&group, 1}, storage, {}}, {&in, 1});
  }
};

/// A state that holds every value. For groups too large for that, it hands them to a `HistogramSearch`.
class HolisticState : public State {
 public:
  /// Writes up to `count` of a group's values, from `first` on. Returns whether more follow.
  virtual bool encode(Group group, std::size_t first, std::size_t count, detail::ByteBuffer& out) = 0;
  /// From now until `clear`, values go to the search, and the state holds and encodes none.
  virtual void start_search(detail::Memory& memory) = 0;
  /// Finds the results, as `HistogramSearch::run` does.
  virtual void search(std::size_t groups, detail::Runtime* all_ranks) = 0;
};

/// Calls `update(array[group], row)` for each row, and fetches large arrays ahead.
template <class Array, class Update>
void update_each(Array& array, const GroupedBatch& rows, Update update) {
  constexpr std::size_t ahead = 48;
  const auto items = array.for_writing(rows.storage);
  const Group* groups = rows.groups.data();
  const std::size_t count = rows.groups.size();
  const auto each = [&](auto&& also) {
    std::size_t row = 0;
    if (rows.storage.bytes() > 256 << 10) {
      for (std::size_t first = 0; first < std::min(ahead, count); ++first)
        __builtin_prefetch(&items[groups[first]], 1);
#pragma GCC unroll 2
      for (; row + ahead < count; ++row) {
        __builtin_prefetch(&items[groups[row + ahead]], 1);
        const Group group = groups[row];
        also(group);
        update(items[group], row);
      }
    }
#pragma GCC unroll 4
    for (; row < count; ++row) {
      const Group group = groups[row];
      also(group);
      update(items[group], row);
    }
  };
  if constexpr (requires { items.stride; }) {
    if (rows.uncounted != nullptr && *rows.uncounted != nullptr) {
      const auto counts = std::exchange(*rows.uncounted, nullptr)->for_writing(rows.storage);
      return each([counts](Group group) { ++counts[group]; });
    }
  }
  each([](Group /*group*/) {});
}

inline std::int64_t count_of_kind(io::Kind kind, const io::Column& column, std::size_t rows) {
  if (column.all(kind)) return static_cast<std::int64_t>(rows);
  if (!column.may_hold(kind)) return 0;
  std::uint16_t count = 0;
#pragma omp simd reduction(+ : count)
  for (std::size_t row = 0; row < rows; ++row) count += column.kinds[row] == kind ? 1 : 0;
  return count;
}

/// For a batch of one group. Calls `update(count, cells)` for the integers and for the floats of a column
/// that mixes those and missing values, and otherwise once for the whole column.
template <class Update>
void by_kind(const io::Column& column, std::size_t rows, Update update) {
  const bool mixed = (column.present & (column.present - 1)) != 0;
  if (!mixed || column.may_hold(io::Kind::wide) || column.may_hold(io::Kind::text))
    return update(rows, column);
  std::array<io::Number, detail::batch_rows> numbers;
  for (const io::Kind kind : {io::Kind::integer, io::Kind::real}) {
    if (!column.may_hold(kind)) continue;
    std::size_t count = 0;
#pragma GCC unroll 8
    for (std::size_t row = 0; row < rows; ++row) {
      numbers[count] = column.numbers[row];
      count += column.kinds[row] == kind;
    }
    if (count > 0) update(count, io::Column{.present = bit(kind), .numbers = numbers.data()});
  }
}

/// Calls `update(array[group], row)` for each row whose cell in `column` is of one kind.
template <class Array, class Update>
void update_kind(io::Kind kind, const io::Column& column, Array& array, const GroupedBatch& rows,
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
  update_each(array, {{groups.data(), count}, rows.storage, {}},
              [&](auto& item, std::size_t i) { update(item, chosen[i]); });
}

}  // namespace fanin::table
