#include "tree/shape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "fanin/detail/tree/levels.hpp"
#include "fanin/error.hpp"

namespace fanin {

std::vector<int> tree_levels(int partitions, int depth) {
  detail::check_depth(depth);
  if (partitions < 0) throw detail::usage_error(fmt::format("a tree cannot have {} partitions", partitions));
  if (partitions == 0) return {};
  // In floating point, as in Spark: the fifth root of 3125 comes out just above 5, and so as 6.
  const double scale = std::max(std::ceil(std::pow(partitions, 1.0 / depth)), 2.0);
  std::vector<int> levels{partitions};
  while (levels.back() > scale + std::ceil(levels.back() / scale))
    levels.push_back(levels.back() / static_cast<int>(scale));
  return levels;
}

namespace detail {

void check_depth(int depth) {
  if (depth < 1) throw usage_error(fmt::format("a tree's depth must be at least 1, not {}", depth));
}

TreeShape::TreeShape(int partitions, int depth) {
  const std::vector<int> sizes = tree_levels(partitions, depth);
  levels_.reserve(sizes.size() + 1);
  for (const int size : sizes) levels_.push_back({size});
  levels_.push_back({1});
  for (int level = 0; level < levels(); ++level) {
    levels_[level].rounds = std::max<int>(1, std::bit_width(static_cast<unsigned>(fan_in(level) - 1)));
    levels_[level + 1].first_round = levels_[level].first_round + levels_[level].rounds;
  }
}

std::int64_t TreeShape::group_start(int level, std::int64_t group) const {
  return group * levels_[level].nodes / levels_[level + 1].nodes;
}

std::int64_t TreeShape::group_of(int level, std::int64_t node) const {
  return ((node + 1) * levels_[level + 1].nodes - 1) / levels_[level].nodes;
}

TreeShape::Link TreeShape::link(Subtree subtree) const {
  const auto [level, height, first] = subtree;
  const std::int64_t group = group_of(level, first);
  const std::int64_t width = std::int64_t{1} << height;
  const bool is_right = ((first - group_start(level, group)) & width) != 0;
  const Side side = is_right                                        ? Side::right
                    : first + width < group_start(level, group + 1) ? Side::left
                                                                    : Side::alone;
  const Subtree sibling{level, height, is_right ? first - width : first + width};
  if (height + 1 == levels_[level].rounds) return {side, sibling, {level + 1, 0, group}};
  return {side, sibling, {level, height + 1, std::min(first, sibling.first)}};
}

TreeShape::Halves TreeShape::halves(Subtree subtree) const {
  auto [level, height, first] = subtree;
  if (subtree.is_node()) {
    first = group_start(--level, first);
    height = levels_[level].rounds;
  }
  Halves halves{{level, height - 1, first}};
  const std::int64_t middle = first + (std::int64_t{1} << (height - 1));
  if (middle < group_start(level, group_of(level, first) + 1)) halves.right = {level, height - 1, middle};
  return halves;
}

int TreeShape::first_partition(Subtree subtree) const {
  std::int64_t first = subtree.first;
  for (int level = subtree.level; level-- > 0;) first = group_start(level, first);
  return static_cast<int>(first);
}

int TreeShape::last_partition(Subtree subtree) const {
  const auto [level, height, first] = subtree;
  std::int64_t end = first + (std::int64_t{1} << height);
  if (height > 0) end = std::min(end, group_start(level, group_of(level, first) + 1));
  return first_partition({level, 0, end}) - 1;
}

TreeShape::Side TreeShape::host_side(std::uint64_t route, int round) const {
  const int bit = rounds() - 1 - round;
  return bit < 64 && (route >> bit & 1) != 0 ? Side::right : Side::left;
}

int TreeShape::host_partition(Subtree subtree, std::uint64_t route) const {
  auto [level, height, first] = subtree;
  std::int64_t end = height == 0 ? first + 1 : group_start(level, group_of(level, first) + 1);
  while (true) {
    while (height-- > 0) {
      const std::int64_t right = first + (std::int64_t{1} << height);
      if (right < end && host_side(route, levels_[level].first_round + height) == Side::right) first = right;
    }
    if (level-- == 0) return static_cast<int>(first);
    end = group_start(level, first + 1);
    first = group_start(level, first);
    height = levels_[level].rounds;
  }
}

}  // namespace detail
}  // namespace fanin
