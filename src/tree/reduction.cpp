#include "fanin/detail/tree/reduction.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tree/walk.hpp"

namespace fanin::detail {
namespace {

/// Shorter vectors travel whole, in fewer messages.
constexpr std::size_t segmented_from_bytes = 16 << 10;

/// Waits for all ranks, and makes sure that they plan the same tree. Returns the greatest `bytes`.
std::size_t agree_on_tree(TreeWalk& walk, std::size_t bytes) {
  constexpr int option_bits = 8;
  constexpr int deepest = 32;  // Greater depths all give the same tree.
  const std::uint64_t options =
      std::min(walk.reduction.depth, deepest) << 2 | static_cast<int>(walk.reduction.zero_at);
  const std::uint64_t agreed = walk.comm.max(bytes << option_bits | options);
  if (agreed % (1 << option_bits) != options)
    throw usage_error("every rank must pass the same depth and neutral_zero");
  return agreed >> option_bits;
}

}  // namespace

void throw_unequal_lengths(std::size_t left, std::size_t right) {
  throw Error(fmt::format("elementwise cannot merge vectors of {} and {} elements", left, right));
}

Partial reduce_along_tree(Runtime& runtime, const Placement& placement, std::span<const int> own_partitions,
                          const Reduction& reduction, FunctionRef<Partial(int)> fold) {
  if (placement.partitions() == 0) return nullptr;
  TreeWalk walk(runtime, placement, reduction);
  for (const int partition : own_partitions) {
    Partial value = fold(partition);
    const PhaseTimer timer(runtime.recorder, Phase::merging);
    walk.add(partition, std::move(value));
  }

  const PhaseTimer timer(runtime.recorder, Phase::merging);
  const auto size_of = [&](const void* value) {
    return value == nullptr ? 0 : reduction.merger.raw_bytes(value).size();
  };
  const bool segmentable =
      reduction.merger.element_bytes() != 0 && runtime.comm.size() > 1 && !walk.slots.empty();
  const std::size_t bytes = agree_on_tree(walk, segmentable ? size_of(walk.slots.front().get()) : 0);
  if (bytes >= segmented_from_bytes) {
    // Any others travel whole, so that `elementwise` itself deals with empty vectors and unequal lengths.
    const std::size_t zero_bytes = reduction.zero_at == ZeroAt::nowhere ? 0 : size_of(reduction.zero);
    const bool uneven =
        (zero_bytes != 0 && zero_bytes != bytes) ||
        std::ranges::any_of(walk.slots, [&](const Partial& value) { return size_of(value.get()) != bytes; });
    if (!runtime.comm.any(uneven)) return exchange_segments(walk, bytes);
  }
  walk.charge(TreeWalk::no_level);
  return exchange_whole(walk);
}

}  // namespace fanin::detail
