#pragma once

#include <vector>

namespace fanin {

/// The sizes of a reduction tree's levels, as in Spark, from the partitions up. The last level merges into
/// the result. No partitions give no levels. Throws if `depth` is below 1.
std::vector<int> tree_levels(int partitions, int depth);

namespace detail {

void check_depth(int depth);

}  // namespace detail
}  // namespace fanin
