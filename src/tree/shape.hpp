#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace fanin::detail {

/// The order in which partitions merge: a pure function of their number and the depth.
///
/// Each level's nodes are cut into groups of adjacent ones, and each group becomes a node of the next level.
/// A group merges in rounds, as a binary tree: first members 0 and 1, 2 and 3, ..., then those pairs.
class TreeShape {
 public:
  /// Up to 2^`height` members of one group, from node `first` of `level` on.
  struct Subtree {
    int level = 0;
    int height = 0;
    std::int64_t first = 0;

    /// Whether it is just one node of its level.
    bool is_node() const { return height == 0; }
    bool operator==(const Subtree&) const = default;
  };

  enum class Side { alone, left, right };

  /// What becomes of a subtree in its round.
  struct Link {
    Side side;
    Subtree sibling;
    Subtree parent;
  };

  /// There is at least one partition.
  TreeShape(int partitions, int depth);

  /// Not counting the root, which is the one node of level `levels()`.
  int levels() const { return static_cast<int>(levels_.size()) - 1; }
  int nodes(int level) const { return static_cast<int>(levels_[level].nodes); }
  /// The size of a level's largest group.
  int fan_in(int level) const { return (nodes(level) - 1) / nodes(level + 1) + 1; }

  int rounds() const { return levels_.back().first_round; }
  int round_of(Subtree subtree) const { return levels_[subtree.level].first_round + subtree.height; }
  Subtree root() const { return {.level = levels()}; }
  Link link(Subtree subtree) const;
  /// What a subtree other than a partition is merged from. If `right` is missing, `left` moves up alone.
  struct Halves {
    Subtree left;
    std::optional<Subtree> right;
  };
  Halves halves(Subtree subtree) const;
  int first_partition(Subtree subtree) const;
  int last_partition(Subtree subtree) const;

  /// A merge happens where one of its two sides already is. Which one does not change the result, and `route`
  /// chooses: its lowest bit for the last round, the next for the round before, and so on.
  Side host_side(std::uint64_t route, int round) const;
  /// The partition whose owner comes to hold a subtree's value.
  int host_partition(Subtree subtree, std::uint64_t route) const;

 private:
  struct Level {
    std::int64_t nodes;
    int first_round = 0;
    int rounds = 0;
  };

  std::int64_t group_of(int level, std::int64_t node) const;
  std::int64_t group_start(int level, std::int64_t group) const;

  std::vector<Level> levels_;
};

}  // namespace fanin::detail
