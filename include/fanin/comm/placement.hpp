#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace fanin::detail {

/// Where slice `index` of `slices` starts among `total` items: Spark's floor(index * total / slices).
std::uint64_t slice_start(std::uint64_t total, std::uint64_t index, std::uint64_t slices);

/// Which rank owns each partition. It is the same on all ranks, and cheap to copy.
class Placement {
 public:
  Placement() = default;
  /// Contiguous blocks of equal length.
  Placement(int partitions, int ranks) : partitions_(partitions), ranks_(ranks) {}
  explicit Placement(std::vector<int> owners);
  /// Contiguous blocks of about equal weight.
  static Placement balanced(std::span<const std::uint64_t> weights, int ranks);

  int partitions() const { return partitions_; }
  int owner(int partition) const;
  /// A rank's partitions, in rising order.
  std::vector<int> owned_by(int rank) const;
  bool operator==(const Placement& other) const;

 private:
  int partitions_ = 0;
  int ranks_ = 1;
  std::shared_ptr<const std::vector<int>> owners_;
};

}  // namespace fanin::detail
