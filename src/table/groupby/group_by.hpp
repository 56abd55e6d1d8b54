#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "table/columns.hpp"
#include "table/groupby/query.hpp"
#include "table/rows/batches.hpp"

namespace fanin::table {

/// What the map side of a group-by has seen, on all ranks together.
struct GroupByFindings {
  std::uint64_t rows = 0;
  /// The inputs of `count_distinct` and `approx_distinct` that held both numbers and words.
  Names mixed_inputs;
};

struct GroupBySettings {
  ResultOrigin origin;
  std::string checkpoint;  ///< A folder, if the map side is to be resumable.
  bool read_twice = false;
  std::uint64_t expected_rows = 0;  ///< About how many the input has, if that is known.
  std::function<void(const GroupByFindings&)> on_mapped;
  bool steals = false;       ///< As in `each_partition`.
  std::optional<int> depth;  ///< Of the tree along which few groups merge.
};

/// The columns that `group_by` needs of its input: the keys, then what is aggregated.
Requests group_by_requests(const GroupByQuery& query);

/// Whether the results have the same bits in whatever order the rows are added. Variances and correlations do
/// not.
bool is_order_free(const GroupByQuery& query);

/// One row for each group: its keys, then the results of the query's `AggregateSet`.
detail::NodePtr group_by(const detail::NodePtr& input, const GroupByQuery& query, GroupBySettings settings);

}  // namespace fanin::table
