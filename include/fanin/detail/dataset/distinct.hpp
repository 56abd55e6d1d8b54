#pragma once

#include "fanin/detail/dataset/by_key.hpp"

namespace fanin::detail {

/// As in Spark, a partitioned parent keeps its partitioner and needs no shuffle: equal elements have equal
/// keys.
template <class T>
NodePtr distinct_node(const NodePtr& parent, ShuffleOptions options) {
  using Marked = std::pair<T, Nothing>;
  const bool in_place =
      parent->partitioner() &&
      (options.partitioner ? options.partitioner == parent->partitioner()
                           : options.partitions.value_or(parent->partitions()) == parent->partitions());
  if (in_place) options = {.checkpoint = options.checkpoint};
  const NodePtr marked = map_node<T, Marked>(parent, "map", in_place, [](Passed<T> item) {
    return Marked(static_cast<Passed<T>>(item), Nothing());
  });
  const auto create = [](Nothing) { return Nothing(); };
  const auto merge = [](Nothing&, Nothing) {};
  using Functions = Aggregator<T, Nothing, Nothing, std::decay_t<decltype(create)>,
                               std::decay_t<decltype(merge)>, std::decay_t<decltype(merge)>>;
  return map_node<Marked, T>(
      combine_node(marked, "distinct", Functions(create, merge, merge), options), "keys", in_place,
      [](Passed<Marked> item) -> T { return static_cast<Passed<Marked>>(item).first; });
}

}  // namespace fanin::detail
