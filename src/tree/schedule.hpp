#pragma once

#include <span>
#include <vector>

#include "fanin/detail/comm/placement.hpp"
#include "tree/shape.hpp"

// Where the segments of long vectors travel: one binary round at a time. Every rank works out its own part,
// without any message.

namespace fanin::detail {

/// One step towards the root. Values live in slots, numbered like the subtrees that the rank starts with.
struct TreeStep {
  enum class Kind {
    send,           ///< `slot` goes to rank `other`.
    receive_left,   ///< What rank `other` sends is merged into `slot`, from the left.
    receive_right,  ///< The same from the right.
    merge,          ///< Slot `other` is merged into `slot`, from the right.
    finish_node,    ///< `slot` has become a whole node of level `level + 1`.
  };
  Kind kind;
  int round;
  int level;
  int slot;
  int other = -1;
};

struct Ascent {
  /// By round. If each round's sends are done before its other steps, no rank waits for ever.
  std::vector<TreeStep> steps;
  int root_rank = 0;
  int root_slot = -1;  ///< On that rank.
};

/// `held` are the largest subtrees that lie wholly on `rank`, in order.
Ascent plan_ascent(const TreeShape& shape, const Placement& placement, int rank,
                   std::span<const TreeShape::Subtree> held, std::uint64_t route);

/// The result comes down a tree over all ranks, as those without partitions need it too. Each round halves
/// the ranks, so the last and most numerous messages pass between neighbours.
struct DescentStep {
  enum class Kind { idle, send, receive };
  Kind kind = Kind::idle;
  int other = -1;
};

int descent_rounds(int ranks);
DescentStep plan_descent(int ranks, int root_rank, int rank, int round);

}  // namespace fanin::detail
