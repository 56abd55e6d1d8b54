#pragma once

#include <span>
#include <vector>

#include "fanin/detail/comm/placement.hpp"
#include "fanin/detail/comm/runtime.hpp"
#include "tree/shape.hpp"

// Where whole accumulators travel. Every rank works out its own part, without any message.
//
// A route names some subtrees as *stops*. A stop is merged on the rank of its first partition, from inputs
// that come straight there: the stops below it, and subtrees that lie wholly on one rank. That is one *hop*.
// The route never changes the order of merging.

namespace fanin::detail {

/// How many rounds of the binary tree a hop spans, so that it has up to 2^rounds inputs.
struct HopWidths {
  int between_hosts = 1;
  int within_host = 1;
  int rounds_above_hosts = 0;  ///< About how far below the root a subtree fits on one host.
};

/// One rank's part in a route to the root. Values lie in slots, numbered like the subtrees that it starts
/// with.
struct Climb {
  /// A stop is merged by a small stack machine, so that few accumulators are alive at a time.
  struct Operation {
    enum class Kind {
      push_slot,      ///< `operand` is the slot.
      push_received,  ///< `operand` is the sender.
      merge,          ///< The top two values.
      finish_node,    ///< The top value has become a node of level `level + 1`.
    };
    Kind kind;
    int level;
    int operand = 0;
  };

  /// Sends `slot` to the rank `to`, or if there is none, merges a stop into it.
  struct Task {
    int slot;
    int level;
    int round;  ///< The stop's.
    std::optional<int> to;
    std::vector<Operation> operations;
  };

  std::vector<Task> tasks;

  // Ranks without partitions form a tree of their own below the root, so that it hears from all.
  std::vector<int> idle_children;
  std::optional<int> idle_parent;
};

class Router {
 public:
  Router(const TreeShape& shape, const Placement& placement, const Hosts& hosts)
      : shape_(shape), placement_(placement), hosts_(hosts) {}

  /// The stops are the tree's nodes, so each level is one hop.
  Climb climb_by_levels(int rank, std::span<const TreeShape::Subtree> held);
  /// The stops suit accumulators of `bytes`. Whatever lies wholly on one host is merged there.
  Climb climb_for_size(int rank, std::span<const TreeShape::Subtree> held, std::uint64_t bytes);

 private:
  using Subtree = TreeShape::Subtree;

  Climb climb(int rank, std::span<const Subtree> held) const;
  void add_idle_ranks(int rank, Climb& climb) const;
  template <class Key>
  bool has_one(Subtree subtree, Key key_of_rank) const;
  bool is_stop(Subtree subtree) const;
  Subtree next_stop(Subtree subtree) const;
  int holder(Subtree subtree) const { return placement_.owner(shape_.first_partition(subtree)); }
  void plan_merge(Subtree subtree, FunctionRef<Climb::Operation(Subtree)> input,
                  std::vector<Climb::Operation>& operations) const;

  const TreeShape& shape_;
  const Placement& placement_;
  const Hosts& hosts_;
  std::optional<HopWidths> widths_;
};

/// Adjacent ranks, which get the result through one of them.
struct RankRange {
  int begin = 0;
  int end = 0;
};

/// One hop of the result's way down, for `rank`, which has it and must spread it over `range`. Returns the
/// parts whose first ranks it sends to, and leaves its own part in `range`. The result enters each host once,
/// if the host's ranks are adjacent.
std::vector<RankRange> split_for_descent(RankRange& range, int rank, const Hosts& hosts, std::uint64_t bytes);

}  // namespace fanin::detail
