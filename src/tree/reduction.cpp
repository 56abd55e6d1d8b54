#include "fanin/detail/tree/reduction.hpp"

#include <fmt/format.h>

#include <array>

#include "tree/walk.hpp"

namespace fanin::detail {
namespace {

/// Tiny accumulators are merged some dozens at a time, so that the clock is seldom read.
void add_partitions(TreeWalk& walk, Recorder& recorder, std::span<const int> partitions,
                    FunctionRef<Partial(int)> fold) {
  std::array<Partial, 32> values;
  const std::size_t at_once = walk.reduction.merger.is_tiny() ? values.size() : 1;
  while (!partitions.empty()) {
    const std::size_t count = std::min(at_once, partitions.size());
    for (std::size_t i = 0; i < count; ++i) values[i] = fold(partitions[i]);
    const PhaseTimer timer(recorder, Phase::merging);
    walk.charge(TreeWalk::no_level);
    for (std::size_t i = 0; i < count; ++i) walk.add(partitions[i], std::move(values[i]));
    if (at_once > 1) walk.charge(0);
    partitions = partitions.subspan(count);
  }
}

}  // namespace

void throw_unequal_lengths(std::size_t left, std::size_t right) {
  throw Error(fmt::format("elementwise cannot merge vectors of {} and {} elements", left, right));
}

Partial reduce_along_tree(Runtime& runtime, const Placement& placement, std::span<const int> own_partitions,
                          const Reduction& reduction, FunctionRef<Partial(int)> fold) {
  if (placement.partitions() == 0) return nullptr;
  TreeWalk walk(runtime, placement, reduction);
  add_partitions(walk, runtime.recorder, own_partitions, fold);

  const PhaseTimer timer(runtime.recorder, Phase::merging);
  TreeResult result =
      runtime.comm.size() == 1 ? TreeResult{std::move(walk.slots.front()), false} : exchange_whole(walk);
  walk.record();
  if (reduction.ends_operation && result.cannot_have_failed) runtime.comm.conclude();
  return std::move(result.value);
}

}  // namespace fanin::detail
