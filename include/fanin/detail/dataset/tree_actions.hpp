#pragma once

#include <string>

#include "fanin/detail/dataset/node.hpp"
#include "fanin/detail/tree/levels.hpp"
#include "fanin/detail/tree/reduction.hpp"

// The actions that merge all elements into one value.

namespace fanin {

struct AggregateOptions {
  /// A promise that merging with the zero changes nothing, so that those merges can be skipped.
  bool neutral_zero = false;
};

struct TreeOptions {
  /// With a depth, each level of the tree is one hop between ranks, as in Spark. Without one, partitions
  /// merge in the order of depth 2, on the route that suits the accumulator's size.
  std::optional<int> depth;
  bool neutral_zero = false;
};

namespace detail {

template <class C, class Seq, class T>
void fold_batch(Seq& seq, C& into, std::span<T> batch) {
  if constexpr (std::is_trivially_copyable_v<C> && std::is_copy_assignable_v<C> && sizeof(C) <= 64) {
    C local = into;  // It cannot overlap the batch, so it stays in registers.
    for (T& item : batch) merge_into(seq, local, item);
    into = local;
  } else {
    for (T& item : batch) {
      prefetch_ahead(&item);
      merge_into(seq, into, item);
    }
  }
}

/// Folds a partition, starting from its first element. Null if it has none.
template <class T, class Merge>
Partial reduce_elements(Node& node, int partition, Merge& given) {
  auto&& merge = own_copy<StatelessMerge<Merge, T, T>>(given);
  std::shared_ptr<T> result;
  node.each_batch<T>(partition, [&](std::span<T> batch) {
    if (!result) {
      result = std::make_shared<T>(pass(batch.front()));
      batch = batch.subspan(1);
    }
    fold_batch(merge, *result, batch);
  });
  return result;
}

/// An action that is one reduction.
Partial run_reduction(Node& node, const char* action, Reduction reduction,
                      FunctionRef<Partial(int partition)> fold);

template <class T, class Merge>
T reduce_records(Node& node, const char* action, Merge& merge, TreeDepth depth) {
  if constexpr (check_storable<T>()) {
    TypedMerger<T, Merge> merger(merge);
    const Partial result =
        run_reduction(node, action, {merger, depth, nullptr, ZeroAt::nowhere},
                      [&](int partition) { return reduce_elements<T>(node, partition, merge); });
    if (!result) throw Error(std::string(action) + " of an empty dataset has no result");
    return std::move(*static_cast<T*>(result.get()));
  } else {
    std::abort();
  }
}

/// `one_function` says that `seq` is `comb`. A neutral zero then need not even start a partition.
template <class T, bool one_function, class C, class Seq, class Comb>
C aggregate_records(Node& node, const char* action, const C& zero, Seq& seq, Comb& comb, TreeDepth depth,
                    bool neutral_zero, ZeroAt zero_at) {
  if constexpr (check_storable<C>()) {
    TypedMerger<C, Comb> merger(comb);
    const auto fold = [&](int partition) -> Partial {
      if constexpr (one_function) {
        if (neutral_zero) {
          const Partial reduced = reduce_elements<T>(node, partition, seq);
          return reduced ? reduced : merger.copy(&zero);
        }
      }
      auto folded = std::make_shared<C>(zero);
      auto&& own = own_copy<StatelessMerge<Seq, C, T>>(seq);
      node.each_batch<T>(partition, [&](std::span<T> batch) { fold_batch(own, *folded, batch); });
      return folded;
    };
    const Partial result =
        run_reduction(node, action, {merger, depth, &zero, neutral_zero ? ZeroAt::nowhere : zero_at}, fold);
    if (result) return std::move(*static_cast<C*>(result.get()));
  }
  return zero;
}

/// Functions of one type are the same function if they have no state.
template <class T, class C, class Seq, class Comb>
inline constexpr bool same_function = std::same_as<T, C> && std::same_as<Seq, Comb> && std::is_empty_v<Seq>;

}  // namespace detail
}  // namespace fanin
