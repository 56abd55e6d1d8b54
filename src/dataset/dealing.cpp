#include "dataset/dealing.hpp"

#include <algorithm>
#include <queue>

namespace fanin::detail {
namespace {

/// Gives each load in turn to the rank that has the least so far.
class LeastLoaded {
 public:
  explicit LeastLoaded(int ranks) {
    for (int rank = 0; rank < ranks; ++rank) loads_.emplace(0, rank);
  }

  int give(std::uint64_t weight) {
    const auto [load, rank] = loads_.top();
    loads_.pop();
    loads_.emplace(load + weight, rank);
    return rank;
  }

 private:
  using Load = std::pair<std::uint64_t, int>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> loads_;
};

class Dealer {
 public:
  Dealer(const io::Source& source, int ranks)
      : source_(source), ranks_(ranks), weights_(source.placement().partitions()) {
    for (int partition = 0; partition < std::ssize(weights_); ++partition)
      total_ += weights_[partition] = source.weight(partition);
  }

  Placement in_turns() const {
    // A turn is long, because finding the first record of a CSV file's part can take a look at 16 MiB before
    // it.
    constexpr std::uint64_t turn_bytes = 48 << 20;
    const std::uint64_t rounds = std::min(total_ / turn_bytes, weights_.size()) / ranks_;
    if (rounds <= 1) return source_.placement();

    const Placement turns = Placement::balanced(weights_, static_cast<int>(rounds) * ranks_);
    LeastLoaded ranks(ranks_);
    std::vector<int> owners;
    for (int first = 0, end = 0; first < turns.partitions(); first = end) {
      std::uint64_t weight = 0;
      while (end < turns.partitions() && turns.owner(end) == turns.owner(first)) weight += weights_[end++];
      owners.resize(end, ranks.give(weight));
    }
    return Placement(owners);
  }

  /// Files that cannot be cut go first, the largest at the start (the LPT rule). Blocks of the other
  /// partitions then fill each rank up to an equal share.
  Placement by_weight() const {
    std::vector<int> whole;
    std::vector<int> cut;
    for (int partition = 0; partition < std::ssize(weights_); ++partition)
      (source_.has_whole_files(partition) ? whole : cut).push_back(partition);
    const auto is_tied_to_hosts = [&](int partition) { return !source_.hosts(partition).empty(); };
    if (whole.empty() || !source_.repeatable() || std::ranges::any_of(whole, is_tied_to_hosts) ||
        std::ranges::any_of(cut, is_tied_to_hosts))
      return source_.placement();

    std::ranges::stable_sort(whole, std::greater(), [&](int partition) { return weights_[partition]; });
    std::vector<int> owners(weights_.size());
    std::vector<std::uint64_t> loads(ranks_);
    LeastLoaded ranks(ranks_);
    for (const int partition : whole) {
      owners[partition] = ranks.give(weights_[partition]);
      loads[owners[partition]] += weights_[partition];
    }
    int rank = 0;
    for (const int partition : cut) {
      while (rank + 1 < ranks_ && loads[rank] + weights_[partition] / 2 > total_ / ranks_) ++rank;
      owners[partition] = rank;
      loads[rank] += weights_[partition];
    }
    // Blocks of adjacent partitions are cheaper to read, so they stay unless this is clearly more even.
    const std::uint64_t heaviest = std::ranges::max(loads);
    return heaviest + heaviest / 32 < heaviest_load(source_.placement()) ? Placement(owners)
                                                                         : source_.placement();
  }

 private:
  std::uint64_t heaviest_load(const Placement& placement) const {
    std::vector<std::uint64_t> loads(ranks_);
    for (int partition = 0; partition < placement.partitions(); ++partition)
      loads[placement.owner(partition)] += weights_[partition];
    return std::ranges::max(loads);
  }

  const io::Source& source_;
  int ranks_;
  std::vector<std::uint64_t> weights_;
  std::uint64_t total_ = 0;
};

}  // namespace

Placement deal_partitions(const io::Source& source, Dealing dealing, int ranks) {
  if (dealing == Dealing::in_blocks || ranks == 1) return source.placement();
  const Dealer dealer(source, ranks);
  return dealing == Dealing::in_turns ? dealer.in_turns() : dealer.by_weight();
}

}  // namespace fanin::detail
