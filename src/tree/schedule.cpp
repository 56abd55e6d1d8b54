#include "tree/schedule.hpp"

#include <algorithm>
#include <bit>

namespace fanin::detail {

Ascent plan_ascent(const TreeShape& shape, const Placement& placement, int rank,
                   std::span<const TreeShape::Subtree> held, std::uint64_t route) {
  using Kind = TreeStep::Kind;
  using Side = TreeShape::Side;
  struct Live {
    TreeShape::Subtree subtree;
    int slot;
  };
  std::vector<Live> live;
  live.reserve(held.size());
  for (const TreeShape::Subtree& subtree : held) live.push_back({subtree, static_cast<int>(live.size())});

  Ascent ascent{.root_rank = placement.owner(shape.host_partition(shape.root(), route))};
  for (int round = 0; round < shape.rounds(); ++round) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < live.size(); ++i) {
      Live own = live[i];
      if (shape.round_of(own.subtree) == round) {
        const TreeShape::Link link = shape.link(own.subtree);
        const auto add = [&](Kind kind, int other) {
          ascent.steps.push_back({kind, round, own.subtree.level, own.slot, other});
        };
        if (link.side != Side::alone) {
          const int other = placement.owner(shape.host_partition(link.sibling, route));
          if (other == rank) {
            add(Kind::merge, live[++i].slot);
          } else if (link.side == shape.host_side(route, round)) {
            add(link.side == Side::left ? Kind::receive_right : Kind::receive_left, other);
          } else {
            add(Kind::send, other);
            continue;
          }
        }
        if (link.parent.is_node()) add(Kind::finish_node, -1);
        own.subtree = link.parent;
      }
      live[kept++] = own;
    }
    live.resize(kept);
  }
  if (!live.empty()) ascent.root_slot = live.front().slot;
  return ascent;
}

int descent_rounds(int ranks) { return static_cast<int>(std::bit_width(static_cast<unsigned>(ranks - 1))); }

DescentStep plan_descent(int ranks, int root_rank, int rank, int round) {
  int holder = root_rank;
  for (int begin = 0, end = ranks; end - begin > 1; --round) {
    const int middle = begin + (end - begin + 1) / 2;
    const int twin = holder < middle ? std::min(holder - begin + middle, end - 1) : holder - middle + begin;
    if (round == 0) {
      if (rank == holder) return {DescentStep::Kind::send, twin};
      if (rank == twin) return {DescentStep::Kind::receive, holder};
      break;
    }
    if ((rank < middle) != (holder < middle)) holder = twin;
    (rank < middle ? end : begin) = middle;
  }
  return {};
}

}  // namespace fanin::detail
