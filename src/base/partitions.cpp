#include "fanin/detail/base/partitions.hpp"

#include <fmt/format.h>

#include "fanin/detail/base/bytes.hpp"
#include "fanin/error.hpp"

namespace fanin::detail {

int checked_partitions(int partitions) {
  if (partitions < 1 || partitions > most_partitions) {
    throw usage_error(
        fmt::format("the number of partitions must be from 1 to {}, not {}", most_partitions, partitions));
  }
  return partitions;
}

std::uint64_t slice_start(std::uint64_t total, std::uint64_t index, std::uint64_t slices) {
  return static_cast<std::uint64_t>(static_cast<Uint128>(total) * index / slices);
}

}  // namespace fanin::detail
