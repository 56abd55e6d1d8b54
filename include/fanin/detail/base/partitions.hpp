#pragma once

#include <cstdint>

namespace fanin::detail {

inline constexpr int most_partitions = 1 << 20;

/// Throws a usage error for a count below 1 or above that.
int checked_partitions(int partitions);

/// Where slice `index` of `slices` starts among `total` items: Spark's floor(index * total / slices).
std::uint64_t slice_start(std::uint64_t total, std::uint64_t index, std::uint64_t slices);

}  // namespace fanin::detail
