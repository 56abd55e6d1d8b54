#pragma once

#include <optional>
#include <vector>

#include "table/groupby/dense_layout.hpp"

namespace fanin::table {

/// Turns the keys of encoded batches into places in a dense array, without hashing rows. It looks up each run
/// or dictionary entry once, and keeps what it has found for as long as the keys' stamps stay the same.
///
/// A batch goes through `take`, then `set_layout` if the layout has become too small, and then `locate`.
class DenseIndex {
 public:
  explicit DenseIndex(std::size_t keys) : keys_(keys) {}

  const DenseLayout& layout() const { return layout_; }
  const std::vector<KeyAxis>& axes() const { return axes_; }
  std::size_t bytes() const;
  /// Forgets all keys. Without `by_value`, integers go into dictionaries from then on, which suits sparse
  /// ones.
  void clear(bool by_value = true);
  /// From now on, `take` refuses keys that it does not have.
  void freeze();

  /// Whether these keys, the batch's first columns, can be taken faster than their rows can be hashed.
  bool suits(const io::Batch& batch) const;
  /// Adds the batch's keys to the axes, unless it cannot take them.
  bool take(const io::Batch& batch);
  /// The same for plain keys, after a first batch. It appends the lower 32 bits of each row's code to the
  /// key's list.
  bool take_flat(std::span<const io::Column> keys, std::size_t rows, std::span<std::vector<Group>> codes);
  /// Whether the layout has a place for all keys that were taken.
  bool fits() const;
  /// One that has, with some room to grow unless it is the first and the last. Nothing if that takes more
  /// than `most_places`.
  std::optional<DenseLayout> larger_layout(std::uint64_t most_places, bool will_grow = false) const;
  void set_layout(DenseLayout layout);

  /// The keys of the batch that was taken last. A sorted one has become runs.
  std::span<const io::Column> keys() const { return columns_; }
  const io::Runs& runs() const { return batch_runs_; }
  /// The places of the batch that was taken last. They last until the next `take`.
  BatchGroups locate();
  /// After `locate`: the place of each row.
  const Group* places();
  /// It changes when the result of `locate` does, but for its `base`. 0 says nothing.
  std::uint64_t stamp() const { return stamp_; }

 private:
  /// The offset of each entry of a key's last dictionary.
  struct CodeOffsets {
    std::vector<Group> offsets;
    std::uint64_t stamp = 0;
    bool evenly_spaced = false;  ///< The entries are neighbours on the axis.
  };

  void start(const io::Batch& batch);
  void find_runs_in_keys();
  /// The offsets of each entry of the keys that have this encoding, added up. Empty if there is no such key.
  std::span<const Group> offsets(io::Encoding encoding, std::vector<Group>& into) const;
  std::uint64_t stamp_of_keys() const;
  /// The offsets in the cycle, if any key has that encoding.
  std::span<const Group> locate_cycle();
  void locate_varying_keys();
  bool list_runs(std::span<const Group> by_run, std::span<const Group> in_cycle);
  void add_run(std::size_t row, std::size_t rows, Group first, std::size_t lines = 1);

  std::size_t keys_;
  bool by_value_ = true;
  std::vector<KeyAxis> axes_;
  std::vector<std::size_t> order_;
  DenseLayout layout_;

  // The batch that was taken last.
  std::size_t rows_ = 0;
  io::Runs batch_runs_;
  std::vector<io::Column> columns_;
  std::vector<std::uint32_t> run_ends_;  ///< Of a sorted key that came flat.
  std::vector<io::Number> run_values_;

  std::uint64_t stamp_ = 0;
  std::vector<GroupRun> runs_;
  bool ascending_ = false;
  Group base_ = 0;
  std::vector<Group> by_row_;
  std::optional<Group> base_in_rows_;  ///< The base that has been added to those. Nothing if they are stale.
  std::vector<Group> by_run_;
  std::vector<Group> in_cycle_;
  std::vector<GroupRun> cycle_runs_;
  bool cycle_ascends_ = false;
  bool cycle_repeats_ = false;  ///< Its ascending runs have a place more than once.
  std::uint64_t cycle_stamp_ = 0;
  std::vector<std::uint32_t> ends_;
  std::vector<CodeOffsets> by_code_;  ///< By key.
};

}  // namespace fanin::table
