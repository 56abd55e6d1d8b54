#pragma once

#include "fanin/detail/tree/reduction.hpp"

namespace fanin::table {

/// Gives every rank the merge of all ranks' values. `merge(left, right)` returns the merge of two.
/// Collective.
template <class T, class Merge>
T merge_over_ranks(detail::Runtime& runtime, T own, Merge merge) {
  const int ranks = runtime.comm.size();
  const int rank = runtime.comm.rank();
  detail::TypedMerger<T, Merge> merger(merge);
  const detail::Partial all = detail::reduce_along_tree(
      runtime, {ranks, ranks}, {&rank, 1}, {merger, {std::nullopt}, nullptr, detail::ZeroAt::nowhere},
      [&](int /*partition*/) { return std::make_shared<T>(std::move(own)); });
  return std::move(*static_cast<T*>(all.get()));
}

}  // namespace fanin::table
