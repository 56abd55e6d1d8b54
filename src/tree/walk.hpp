#pragma once

#include <vector>

#include "fanin/detail/tree/reduction.hpp"
#include "tree/schedule.hpp"

namespace fanin::detail {

inline constexpr int ascent_tag = 100;
inline constexpr int descent_tag = 101;

/// One rank's state in one reduction.
class TreeWalk {
 public:
  TreeWalk(Runtime& runtime, const Placement& placement, const Reduction& reduction);

  /// Takes this rank's next partition, and merges the subtrees that it completes.
  void add(int partition, Partial value);
  Ascent ascent(std::uint64_t route) const {
    return plan_ascent(shape, placement_, comm.rank(), held_, route);
  }

  void merge(Partial& left, Partial right);
  bool zero_joins(int level) const;
  /// Merges the zero into a node of `level`, if it belongs there.
  void finish_node(int level, Partial& value);

  /// Counts the bytes for `level`, which on the way down is `no_level`.
  void send(int level, int to, std::string_view bytes, const std::shared_ptr<const void>& owner);
  void receive(int level, int from, FunctionRef<char*(std::size_t)> make_room);
  /// Charges the time since the last call to `level`.
  void charge(int level);
  static constexpr int no_level = -1;

  Communicator& comm;
  const Reduction& reduction;
  const TreeShape shape;
  std::vector<Partial> slots;

 private:
  const Placement& placement_;
  Recorder& recorder_;
  std::vector<TreeShape::Subtree> held_;
  double charged_until_ = 0;
};

// The two ways to finish, once each rank has added its partitions. Both return the result on every rank.

/// Accumulators travel whole.
Partial exchange_whole(TreeWalk& walk);
/// Vectors that all have `bytes` bytes travel in segments, on different routes.
Partial exchange_segments(TreeWalk& walk, std::size_t bytes);

}  // namespace fanin::detail
