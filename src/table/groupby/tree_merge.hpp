#pragma once

#include <optional>

#include "fanin/detail/comm/placement.hpp"
#include "fanin/detail/comm/runtime.hpp"
#include "table/groupby/aggregator.hpp"

namespace fanin::table {

/// Merges few groups along a reduction tree. A shuffle would send P^2 tiny messages for them, and leave one
/// rank to merge a group's states from all the others.
class TreeMerge {
 public:
  /// `aggregator` is empty, and has drained into `buckets`.
  TreeMerge(detail::Runtime& runtime, Aggregator& aggregator, detail::Buckets& buckets,
            std::optional<int> depth);

  /// Whether every rank has few groups, with those in a dense array of `dense_places`. Collective.
  bool suits(std::size_t keys, std::size_t dense_places) const;
  /// Leaves each rank's buckets with the merged groups of its own partitions. If the ranks' groups turn out
  /// to be many together, the buckets stay as they are, for a shuffle. Collective.
  void deliver(const detail::Placement& placement);

 private:
  detail::ByteBuffer merge(std::string_view left, std::string_view right);

  detail::Runtime& runtime_;
  Aggregator& aggregator_;
  detail::Buckets& buckets_;
  std::optional<int> depth_;
  std::size_t most_bytes_;  ///< Of the encoded groups that may travel as one accumulator.
};

}  // namespace fanin::table
