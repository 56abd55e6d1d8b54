#include "fanin/detail/comm/placement.hpp"

#include <algorithm>
#include <numeric>

#include "fanin/detail/base/bytes.hpp"

namespace fanin::detail {

Placement::Placement(SharedList<int> owners)
    : partitions_(static_cast<int>(owners.size())), owners_(std::move(owners)) {}

SharedList<int> Placement::owners() const {
  if (owners_.size() == partitions_) return owners_;
  std::vector<int> owners(partitions_);
  for (int partition = 0; partition < partitions_; ++partition) owners[partition] = owner(partition);
  return SharedList<int>(owners);
}

Placement Placement::joined(const Placement& first, const Placement& second) {
  return Placement(first.owners() + second.owners());
}

Placement Placement::balanced(std::span<const std::uint64_t> weights, int ranks) {
  const Uint128 total = std::accumulate(weights.begin(), weights.end(), Uint128{0});
  if (total == 0) return {static_cast<int>(weights.size()), ranks};
  std::vector<int> owners;
  owners.reserve(weights.size());
  Uint128 before = 0;
  for (const std::uint64_t weight : weights) {  // A partition goes to the rank whose share holds its middle.
    owners.push_back(std::min(static_cast<int>((2 * before + weight) * ranks / (2 * total)), ranks - 1));
    before += weight;
  }
  return Placement(owners);
}

int Placement::owner(int partition) const {
  return owners_.size() != 0 ? owners_[partition]
                             : static_cast<int>(std::int64_t{partition} * ranks_ / partitions_);
}

std::vector<int> Placement::owned_by(int rank) const {
  const auto first_of = [&](std::int64_t r) {
    return static_cast<int>((r * partitions_ + ranks_ - 1) / ranks_);
  };
  const bool listed = owners_.size() != 0;
  const int end = listed ? partitions_ : first_of(rank + 1);
  std::vector<int> owned;
  for (int partition = listed ? 0 : first_of(rank); partition < end; ++partition) {
    if (!listed || owners_[partition] == rank) owned.push_back(partition);
  }
  return owned;
}

std::vector<int> Placement::idle_ranks(int ranks) const {
  if (owners_.size() == 0 && ranks_ == ranks && partitions_ >= ranks) return {};
  std::vector<int> idle(ranks);
  std::iota(idle.begin(), idle.end(), 0);
  for (int partition = 0; partition < partitions_; ++partition) idle[owner(partition)] = -1;
  std::erase(idle, -1);
  return idle;
}

bool Placement::operator==(const Placement& other) const {
  if (partitions_ != other.partitions_) return false;
  for (int partition = 0; partition < partitions_; ++partition) {
    if (owner(partition) != other.owner(partition)) return false;
  }
  return true;
}

}  // namespace fanin::detail
