#pragma once

#include <algorithm>
#include <vector>

#include "fanin/fanin.hpp"
#include "support/support.hpp"

namespace fanin::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Long = std::int64_t;
using Pair = std::pair<Long, Long>;
using Pairs = Dataset<Pair>;

/// The smallest budget, and rounds that cut blocks and records.
inline Options tiny_budget() { return {.memory = detail::Budget::minimum, .round_bytes = 50'000}; }

/// (i mod keys, i) for i in [0, count).
inline Pairs cycling_pairs(const Context& ctx, Long count, Long keys, int partitions) {
  return ctx.range(0, count, partitions).map([keys](Long i) { return Pair(i % keys, i); });
}

template <class T>
std::vector<T> sorted(std::vector<T> items) {
  std::sort(items.begin(), items.end());
  return items;
}

/// A count of the metrics, summed over the ranks.
inline std::uint64_t on_all_ranks(std::uint64_t count) {
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  return count;
}

}  // namespace fanin::testing
