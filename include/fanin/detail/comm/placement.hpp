#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fanin/detail/base/partitions.hpp"
#include "fanin/detail/base/shared_list.hpp"

namespace fanin::detail {

/// Which rank owns each partition. It is the same on all ranks, and cheap to copy.
class Placement {
 public:
  Placement() = default;
  /// Contiguous blocks of equal length.
  Placement(int partitions, int ranks) : partitions_(partitions), ranks_(ranks) {}
  explicit Placement(const std::vector<int>& owners) : Placement(SharedList<int>(owners)) {}
  /// Contiguous blocks of about equal weight.
  static Placement balanced(std::span<const std::uint64_t> weights, int ranks);
  /// The partitions of `first`, then those of `second`.
  static Placement joined(const Placement& first, const Placement& second);

  int partitions() const { return partitions_; }
  int owner(int partition) const;
  /// A rank's partitions, in rising order.
  std::vector<int> owned_by(int rank) const;
  /// Those of `ranks` ranks that own no partition, in rising order.
  std::vector<int> idle_ranks(int ranks) const;
  bool operator==(const Placement& other) const;

 private:
  explicit Placement(SharedList<int> owners);
  SharedList<int> owners() const;

  int partitions_ = 0;
  int ranks_ = 1;
  SharedList<int> owners_;  ///< Empty for blocks of equal length.
};

}  // namespace fanin::detail
