#pragma once

#include "table/groupby/aggregate_set.hpp"
#include "table/groupby/partial_sums.hpp"
#include "table/groupby/run_kernels.hpp"

namespace fanin::table {

/// Counts all rows, or those where one input is missing. The count of values is the difference, so a column
/// without gaps costs nothing.
class RowCounts final : public BoundedState {
 public:
  explicit RowCounts(std::size_t missing_in) : missing_in_(missing_in) {}

  // These three are for after `finish`.
  std::int64_t operator[](std::size_t group) const { return counts_[group]; }
  auto reader(std::size_t first, std::size_t count) const { return counts_.reader(first, count); }
  GroupField<std::int64_t>::Items items(GroupStorage& storage, bool apart = false) {
    return counts_.for_writing(storage, apart);
  }

  void add(Group group, std::size_t count, GroupStorage& storage) {
    if (count > 0) counts_.for_writing(storage)[group] += static_cast<std::int64_t>(count);
  }
  /// Counts each missing value for its own group, from `first` on.
  void add_each_missing(Reals values, std::size_t count, Group first, GroupStorage& storage);

  /// For the count of all rows: updates `states`, of which it may be one. Another state's loop does its work
  /// if it can.
  void update_with(std::span<State* const> states, GroupedBatch rows, Lookahead& lookahead);
  PartialSums& partial_sums() { return partial_sums_; }

  std::size_t bytes() const override { return partial_sums_.bytes(); }
  void clear() override {
    form_ = Form::empty;
    partial_sums_.clear();
  }
  void update(const GroupedBatch& rows) override;
  bool update_runs(const GroupedRuns& rows) override;
  void finish(GroupStorage& storage) override;
  void encode(Group group, detail::ByteBuffer& out) const override { put_varint(out, counts_[group]); }
  void merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) override;
  void export_groups(std::span<const Group> groups, detail::ByteBuffer& out) const override;
  void import_groups(std::span<const Group> groups, GroupStorage& storage, detail::ByteReader& in) override;

 private:
  /// As `differences`, a group holds its count less that of the next group. So counting a row in each of many
  /// consecutive groups takes two additions.
  enum class Form { empty, differences, counts };

  void count_all_rows(const GroupedRuns& rows);
  void turn_into_counts(GroupStorage& storage);

  std::size_t missing_in_;
  Form form_ = Form::empty;
  GroupField<std::int64_t> counts_;
  PartialSums partial_sums_{*this};
};

struct ValueCounts {
  ValueCounts(AggregateSet& aggregates, std::size_t input)
      : rows(aggregates.state<RowCounts>(no_input)), missing(aggregates.state<RowCounts>(input)) {}
  std::int64_t operator[](std::size_t group) const { return rows[group] - missing[group]; }
  /// As `GroupField::reader`.
  auto reader(std::size_t first, std::size_t count) const {
    return [all = rows.reader(first, count), gaps = missing.reader(first, count)](std::size_t i) {
      return all(i) - gaps(i);
    };
  }

  const RowCounts& rows;
  const RowCounts& missing;
};

}  // namespace fanin::table
