#pragma once

// The data and the checksum of the benchmarks. The peers in scripts/tools/benchmark/peers repeat both.

#include <array>
#include <fanin/fanin.hpp>

#include "timing.hpp"

namespace bench {

using Pair = std::pair<std::int64_t, std::int64_t>;

/// SplitMix64.
inline std::uint64_t mixed(std::uint64_t number) {
  std::uint64_t bits = number + 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// Its key is drawn from `keys` random 64-bit numbers.
inline Pair random_pair(std::uint64_t index, std::uint64_t keys) {
  return {mixed(mixed(index) % keys), index % 100};
}

inline fanin::Dataset<Pair> random_pairs(const fanin::Context& ctx, std::uint64_t pairs, std::uint64_t keys,
                                         std::optional<int> partitions = {}) {
  return ctx.range(0, static_cast<std::int64_t>(pairs), partitions).map([keys](std::int64_t index) {
    return random_pair(index, keys);
  });
}

/// The number of rows, and a sum over them that does not depend on their order.
class Checksum {
 public:
  void add(std::uint64_t key, std::initializer_list<std::int64_t> values) {
    std::uint64_t weight = 1;
    for (std::uint64_t factor = 1; const std::int64_t value : values) {
      weight += std::exchange(factor, factor + 2) * static_cast<std::uint64_t>(value);
    }
    sums_[0] += 1;
    sums_[1] += (key | 1) * weight;
  }

  /// Over all ranks, as JSON. Collective.
  std::string total() {
    MPI_Allreduce(MPI_IN_PLACE, sums_.data(), 2, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return '[' + std::to_string(sums_[0]) + ", " + std::to_string(static_cast<std::int64_t>(sums_[1])) + ']';
  }

 private:
  std::array<std::uint64_t, 2> sums_{};
};

}  // namespace bench
