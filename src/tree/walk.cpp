#include "tree/walk.hpp"

namespace fanin::detail {

TreeWalk::TreeWalk(Runtime& runtime, const Placement& placement, const Reduction& reduction)
    : comm(runtime.comm),
      hosts(runtime.hosts),
      placement(placement),
      reduction(reduction),
      shape(placement.partitions(), reduction.depth.levels),
      route{.kind = reduction.depth.given ? "levels" : "automatic", .leaves = placement.partitions()},
      recorder_(runtime.recorder),
      levels_(shape.levels()) {
  for (int level = 0; level < shape.levels(); ++level)
    levels_[level] = {.nodes = shape.nodes(level + 1), .fan_in = shape.fan_in(level)};
  slots.reserve(shape.rounds() + 1);
  held.reserve(shape.rounds() + 1);
}

void TreeWalk::add(int partition, Partial value) {
  const bool timed = !reduction.merger.is_tiny();  // Reading the clock would take longer than the merges.
  finish_node(0, value);
  TreeShape::Subtree subtree{.first = partition};
  while (subtree != shape.root()) {
    const TreeShape::Link link = shape.link(subtree);
    if (link.side != TreeShape::Side::alone) {
      if (held.empty() || held.back() != link.sibling) break;
      merge(slots.back(), std::move(value));
      value = std::move(slots.back());
      slots.pop_back();
      held.pop_back();
    }
    if (link.parent.is_node()) {
      finish_node(link.parent.level, value);
      if (timed) charge(subtree.level);
    }
    subtree = link.parent;
  }
  if (timed) charge(std::min(subtree.level, shape.levels() - 1));
  held.push_back(subtree);
  slots.push_back(std::move(value));
}

Pass::Step TreeWalk::step() const {
  constexpr int deepest = 32;  // Greater depths all give the same tree.
  const std::uint64_t depth =
      std::min(reduction.depth.levels, deepest) << 1 | (reduction.depth.given ? 1 : 0);
  return {"tree", depth << 2 | static_cast<unsigned>(reduction.zero_at),
          "every rank must pass the same depth and neutral_zero"};
}

void TreeWalk::merge(Partial& left, Partial right) {
  if (!left) {
    left = std::move(right);
  } else if (right) {
    reduction.merger.merge(left.get(), right.get());
    ++route.merges;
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

void TreeWalk::count_sent(int level, int to, std::size_t bytes) {
  StageMetrics& stage = recorder_.stage();
  stage.bytes_sent += bytes;
  if (level != no_level) levels_[level].bytes_sent += bytes;
  if (recorder_.keeps_traffic) stage.bytes_to_rank[to] += bytes;
}

void TreeWalk::charge(int level) {
  const double now = recorder_.elapsed_seconds();
  if (level != no_level) levels_[level].seconds += now - charged_until_;
  charged_until_ = now;
}

void TreeWalk::record() {
  if (!reduction.recorded) return;
  recorder_.stage().tree_levels = std::move(levels_);
  recorder_.stage().tree_route = std::move(route);
}

AccumulatorSizes AccumulatorSizes::of(const TreeWalk& walk) {
  Merger& merger = walk.reduction.merger;
  AccumulatorSizes sizes;
  for (const Partial& value : walk.slots) {
    const std::size_t bytes = value ? merger.raw_bytes(value.get()).size() : 0;
    sizes.merge({bytes, merger.element_bytes() != 0 ? bytes : 0});
  }
  const std::size_t zero_bytes =
      walk.reduction.zero_at == ZeroAt::nowhere ? 0 : merger.raw_bytes(walk.reduction.zero).size();
  if (zero_bytes != 0) sizes.merge({zero_bytes, zero_bytes});
  return sizes;
}

}  // namespace fanin::detail
