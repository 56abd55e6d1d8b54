#pragma once

#include <memory>

#include "fanin/detail/comm/runtime.hpp"
#include "table/groupby/aggregator.hpp"

namespace fanin::table {

/// The groups that have too many values for one rank to receive them, and their quantiles.
///
/// Between the map side and the exchange, the ranks agree on those groups from a sample of their buckets.
/// They take the groups' values out of the buckets, and find the quantiles together, by `HistogramSearch`.
/// The groups' other aggregates are shuffled as usual, and the reduce side then puts the quantiles beside
/// them.
class LargeGroups {
 public:
  /// Collective. `aggregator` has written the buckets, and is empty. Returns null if no group is large.
  static std::unique_ptr<LargeGroups> take_from(detail::Buckets& buckets, Aggregator& aggregator,
                                                std::size_t keys, detail::Runtime& runtime);

  explicit LargeGroups(std::size_t keys) : keys_(keys), packed_(keys) {}

  /// `columns` are the keys and the results of some groups. Gives those that are large their quantiles, which
  /// last until the next call.
  void fill_in(std::span<io::Column> columns, std::size_t rows);

 private:
  struct Quantile {
    std::size_t column;
    io::ColumnBuffer by_group;
    io::ColumnBuffer filled_in;
  };

  /// Moves the records of large groups from a list to the aggregator.
  void take_records(detail::BlockStore& store, std::size_t list, Aggregator& aggregator);

  KeyMap keys_;
  PackedRows packed_;
  std::array<Group, detail::batch_rows> groups_{};
  std::vector<Quantile> quantiles_;
};

}  // namespace fanin::table
