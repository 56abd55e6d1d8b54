#include "tree/walk.hpp"

namespace fanin::detail {

TreeWalk::TreeWalk(Runtime& runtime, const Placement& placement, const Reduction& reduction)
    : comm(runtime.comm),
      reduction(reduction),
      shape(placement.partitions(), reduction.depth),
      placement_(placement),
      recorder_(runtime.recorder) {
  std::vector<TreeLevelMetrics>& levels = recorder_.stage().tree_levels;
  levels.resize(shape.levels());
  for (int level = 0; level < shape.levels(); ++level)
    levels[level] = {.nodes = shape.nodes(level + 1), .fan_in = shape.fan_in(level)};
  slots.reserve(shape.rounds() + 1);
  held_.reserve(shape.rounds() + 1);
}

void TreeWalk::add(int partition, Partial value) {
  charge(no_level);
  finish_node(0, value);
  TreeShape::Subtree subtree{.first = partition};
  while (subtree != shape.root()) {
    const TreeShape::Link link = shape.link(subtree);
    if (link.side != TreeShape::Side::alone) {
      if (held_.empty() || held_.back() != link.sibling) break;
      merge(slots.back(), std::move(value));
      value = std::move(slots.back());
      slots.pop_back();
      held_.pop_back();
    }
    if (link.parent.is_node()) {
      finish_node(link.parent.level, value);
      charge(subtree.level);
    }
    subtree = link.parent;
  }
  charge(std::min(subtree.level, shape.levels() - 1));
  held_.push_back(subtree);
  slots.push_back(std::move(value));
}

void TreeWalk::merge(Partial& left, Partial right) {
  if (!left) {
    left = std::move(right);
  } else if (right) {
    reduction.merger.merge(left.get(), right.get());
  }
}

bool TreeWalk::zero_joins(int level) const {
  return reduction.zero_at == ZeroAt::every_node ||
         (reduction.zero_at == ZeroAt::root && level == shape.levels());
}

void TreeWalk::finish_node(int level, Partial& value) {
  if (!zero_joins(level)) return;
  Partial zero = reduction.merger.copy(reduction.zero);
  merge(zero, std::move(value));
  value = std::move(zero);
}

void TreeWalk::send(int level, int to, std::string_view bytes, const std::shared_ptr<const void>& owner) {
  StageMetrics& stage = recorder_.stage();
  stage.bytes_sent += bytes.size();
  if (level != no_level) stage.tree_levels[level].bytes_sent += bytes.size();
  if (recorder_.keeps_traffic) stage.bytes_to_rank[to] += bytes.size();
  comm.send(to, level == no_level ? descent_tag : ascent_tag, bytes, owner);
}

void TreeWalk::receive(int level, int from, FunctionRef<char*(std::size_t)> make_room) {
  comm.receive(from, level == no_level ? descent_tag : ascent_tag, [&](std::size_t size) {
    recorder_.stage().bytes_received += size;
    return make_room(size);
  });
}

void TreeWalk::charge(int level) {
  const double now = recorder_.elapsed_seconds();
  if (level != no_level) recorder_.stage().tree_levels[level].seconds += now - charged_until_;
  charged_until_ = now;
}

}  // namespace fanin::detail
