#pragma once

#include <vector>

#include "comm/pass.hpp"
#include "fanin/detail/tree/reduction.hpp"
#include "tree/shape.hpp"

namespace fanin::detail {

inline constexpr int ascent_tag = 100;
inline constexpr int descent_tag = 101;
inline constexpr int body_tag = 102;
inline constexpr int receipt_tag = 103;

/// One rank's state in one reduction.
class TreeWalk {
 public:
  TreeWalk(Runtime& runtime, const Placement& placement, const Reduction& reduction);

  /// Takes this rank's next partition, and merges the subtrees that it completes.
  void add(int partition, Partial value);
  /// The step that all ranks take for this tree.
  Pass::Step step() const;

  void merge(Partial& left, Partial right);
  bool zero_joins(int level) const;
  /// Merges the zero into a node of `level`, if it belongs there.
  void finish_node(int level, Partial& value);

  /// On the way down, `level` is `no_level`.
  void count_sent(int level, int to, std::size_t bytes);
  void count_received(std::size_t bytes) { recorder_.stage().bytes_received += bytes; }
  /// Charges the time since the last call to `level`.
  void charge(int level);
  static constexpr int no_level = -1;
  /// Puts the levels and `route` into the stage's metrics, if the reduction asks for that.
  void record();

  Communicator& comm;
  const Hosts& hosts;
  const Placement& placement;
  const Reduction& reduction;
  const TreeShape shape;
  std::vector<TreeShape::Subtree> held;  ///< The largest subtrees that lie wholly on this rank, in order.
  std::vector<Partial> slots;            ///< Their values.
  TreeRouteMetrics route;

 private:
  Recorder& recorder_;
  std::vector<TreeLevelMetrics> levels_;
  double charged_until_ = 0;
};

struct TreeResult {
  Partial value;
  bool cannot_have_failed;  ///< Nothing that can fail has followed the last step, on any rank.
};

// The two ways to finish, once each rank has added its partitions. Both return the result on every rank.

/// Accumulators travel whole.
TreeResult exchange_whole(TreeWalk& walk);
/// Vectors that all have `bytes` bytes travel in segments, on different routes.
TreeResult exchange_segments(TreeWalk& walk, std::size_t bytes);

/// What decides between the two. Ranks combine these on their way.
struct AccumulatorSizes {
  std::uint64_t largest = 0;
  std::uint64_t smallest = UINT64_MAX;  ///< 0 if some accumulator cannot be cut into segments.

  /// Of the subtrees that a rank holds, as far as they are known without encoding them.
  static AccumulatorSizes of(const TreeWalk& walk);
  void merge(AccumulatorSizes other) {
    *this = {std::max(largest, other.largest), std::min(smallest, other.smallest)};
  }
  /// Short vectors travel whole, in fewer messages. So do unequal ones, with which `elementwise` itself
  /// deals.
  bool suit_segments(const Hosts& hosts) const {
    return largest >= (hosts.names.size() == 1 ? 4U : 16U) << 10 && smallest == largest;
  }
};

}  // namespace fanin::detail
