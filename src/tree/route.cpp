#include "tree/route.hpp"

#include <algorithm>
#include <bit>

namespace fanin::detail {
namespace {

/// What a hop costs: one latency, and then its inputs' bytes one after the other.
struct Medium {
  std::uint64_t latency_bytes;  ///< What it could carry during one latency.
  int most_rounds;              ///< Beyond this, handling the messages takes longer than another hop.

  int best_rounds(std::uint64_t bytes, int rounds) const {
    const auto cost = [&](int width) {
      return (rounds + width - 1) / width * (latency_bytes + ((std::uint64_t{1} << width) - 1) * bytes);
    };
    int best = 1;
    for (int width = 2; width <= std::min(most_rounds, rounds); ++width) {
      if (cost(width) < cost(best)) best = width;
    }
    return best;
  }
};

constexpr Medium network{25'000, 5};  // 2 µs at 100 Gbit/s, or 200 µs at 1 Gbit/s.
constexpr Medium shared_memory{4'000, 3};
constexpr std::size_t idle_fan_in = 32;

int rounds_to_merge(std::size_t values) { return static_cast<int>(std::bit_width(values - 1)); }

/// The boundary between hosts that is nearest to the middle of a range, which has one.
int host_boundary(RankRange range, const Hosts& hosts) {
  const int middle = range.begin + (range.end - range.begin + 1) / 2;
  for (int distance = 0;; ++distance) {
    for (const int cut : {middle - distance, middle + distance}) {
      if (cut > range.begin && cut < range.end && hosts.host_of_rank[cut - 1] != hosts.host_of_rank[cut])
        return cut;
    }
  }
}

bool spans_hosts(RankRange range, const Hosts& hosts) {
  return hosts.host_of_rank[range.begin] != hosts.host_of_rank[range.end - 1];
}

void halve(RankRange range, int times, const Hosts* between, std::vector<RankRange>& parts) {
  if (times == 0 || range.end - range.begin == 1 || (between != nullptr && !spans_hosts(range, *between)))
    return parts.push_back(range);
  const int cut =
      between != nullptr ? host_boundary(range, *between) : range.begin + (range.end - range.begin + 1) / 2;
  halve({range.begin, cut}, times - 1, between, parts);
  halve({cut, range.end}, times - 1, between, parts);
}

}  // namespace

Climb Router::climb_by_levels(int rank, std::span<const Subtree> held) {
  widths_.reset();
  return climb(rank, held);
}

Climb Router::climb_for_size(int rank, std::span<const Subtree> held, std::uint64_t bytes) {
  const std::size_t hosts = hosts_.names.size();
  const std::size_t host_partitions = std::max<std::size_t>(placement_.partitions() / hosts, 1);
  const int above_hosts =
      hosts == 1 ? 0 : shape_.rounds() + 1 - static_cast<int>(std::bit_width(host_partitions));
  widths_ = {network.best_rounds(bytes, above_hosts),
             shared_memory.best_rounds(bytes, rounds_to_merge(hosts_.host_of_rank.size() / hosts)),
             above_hosts};
  return climb(rank, held);
}

template <class Key>
bool Router::has_one(Subtree subtree, Key key_of_rank) const {
  const int first = shape_.first_partition(subtree);
  const int key = key_of_rank(placement_.owner(first));
  for (int partition = shape_.last_partition(subtree); partition > first; --partition) {
    if (key_of_rank(placement_.owner(partition)) != key) return false;
  }
  return true;
}

bool Router::is_stop(Subtree subtree) const {
  if (!widths_) return subtree.is_node();
  const int below_root = shape_.rounds() - shape_.round_of(subtree);
  if (below_root == 0) return true;
  const auto host = [&](int rank) { return hosts_.host_of_rank[rank]; };
  if (hosts_.names.size() == 1) return below_root % widths_->within_host == 0;
  if (!has_one(subtree, host)) return below_root % widths_->between_hosts == 0;
  return (below_root - widths_->rounds_above_hosts) % widths_->within_host == 0 ||
         !has_one(shape_.link(subtree).parent, host);
}

TreeShape::Subtree Router::next_stop(Subtree subtree) const {
  do subtree = shape_.link(subtree).parent;
  while (!is_stop(subtree));
  return subtree;
}

void Router::plan_merge(Subtree subtree, FunctionRef<Climb::Operation(Subtree)> input,
                        std::vector<Climb::Operation>& operations) const {
  using Kind = Climb::Operation::Kind;
  const auto plan_half = [&](Subtree half) {
    if (is_stop(half) || has_one(half, std::identity())) return operations.push_back(input(half));
    plan_merge(half, input, operations);
  };
  const auto [left, right] = shape_.halves(subtree);
  plan_half(left);
  if (right) {
    plan_half(*right);
    operations.push_back({Kind::merge, left.level});
  }
  if (subtree.is_node()) operations.push_back({Kind::finish_node, left.level});
}

// All ranks take the stops by round and from left to right, and send before they merge. So messages arrive in
// the order in which they are needed, and no rank waits for ever.
Climb Router::climb(int rank, std::span<const Subtree> held) const {
  using Kind = Climb::Operation::Kind;
  struct Value {
    int slot;  ///< -1 once it has been sent or merged.
    int level;
    Subtree stop;
  };
  std::vector<Value> values;
  values.reserve(held.size());
  for (const Subtree subtree : held) {
    if (subtree != shape_.root())
      values.push_back({static_cast<int>(values.size()), subtree.level, next_stop(subtree)});
  }

  Climb climb;
  for (int round = 1; !values.empty(); ++round) {
    const auto is_due = [&](const Value& value) {
      return value.slot >= 0 && shape_.round_of(value.stop) == round;
    };
    for (Value& value : values) {
      if (!is_due(value) || holder(value.stop) == rank) continue;
      climb.tasks.push_back({std::exchange(value.slot, -1), value.level, round, holder(value.stop)});
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!is_due(values[i])) continue;
      const Subtree stop = values[i].stop;
      Climb::Task& task =
          climb.tasks.emplace_back(Climb::Task{values[i].slot, stop.level - stop.is_node(), round});
      task.operations.reserve(16);
      std::size_t next = i;
      const auto input = [&](Subtree subtree) -> Climb::Operation {
        if (const int from = holder(subtree); from != rank) return {Kind::push_received, subtree.level, from};
        while (values[next].slot < 0) ++next;
        return {Kind::push_slot, subtree.level, std::exchange(values[next].slot, -1)};
      };
      plan_merge(stop, input, task.operations);
      if (stop != shape_.root()) values[i] = {task.slot, stop.level, next_stop(stop)};
    }
    std::erase_if(values, [](const Value& value) { return value.slot < 0; });
  }
  if (held.empty() || rank == placement_.owner(0)) add_idle_ranks(rank, climb);
  return climb;
}

// They lie as in a heap, of which the root is number 0.
void Router::add_idle_ranks(int rank, Climb& climb) const {
  const std::vector<int> idle = placement_.idle_ranks(static_cast<int>(hosts_.host_of_rank.size()));
  const int root = placement_.owner(0);
  const std::size_t number = rank == root ? 0 : std::ranges::lower_bound(idle, rank) - idle.begin() + 1;
  for (std::size_t i = number * idle_fan_in; i < std::min((number + 1) * idle_fan_in, idle.size()); ++i)
    climb.idle_children.push_back(idle[i]);
  if (number > 0) climb.idle_parent = number <= idle_fan_in ? root : idle[(number - 1) / idle_fan_in - 1];
}

std::vector<RankRange> split_for_descent(RankRange& range, int rank, const Hosts& hosts,
                                         std::uint64_t bytes) {
  const std::size_t ranks = range.end - range.begin;
  std::vector<RankRange> parts;
  if (spans_hosts(range, hosts)) {
    const std::size_t spanned =
        std::max<std::size_t>(ranks * hosts.names.size() / hosts.host_of_rank.size(), 2);
    halve(range, network.best_rounds(bytes, rounds_to_merge(spanned)), &hosts, parts);
  } else {
    halve(range, shared_memory.best_rounds(bytes, rounds_to_merge(ranks)), nullptr, parts);
  }
  const auto own = std::ranges::upper_bound(parts, rank, {}, &RankRange::end);
  range = *own;
  parts.erase(own);
  return parts;
}

}  // namespace fanin::detail
