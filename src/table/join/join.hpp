#pragma once

#include "table/join/join_spec.hpp"
#include "table/rows/batches.hpp"
#include "table/rows/execution.hpp"

namespace fanin::table {

struct JoinNeeds {
  bool left_order = false;  ///< The result must have the left side's partitions in order, and their rows too.
  bool read_twice = false;
  bool steals = false;  ///< As in `each_partition`.
};

/// Joins two nodes of batches. It reads the right one at once. If that is small, every rank gets all of it,
/// and the left rows stay where they are. Otherwise both are shuffled. Collective.
detail::NodePtr join_rows(Execution& execution, const detail::NodePtr& left, const detail::NodePtr& right,
                          const JoinSpec& spec, JoinNeeds needs, const ResultOrigin& origin);

}  // namespace fanin::table
