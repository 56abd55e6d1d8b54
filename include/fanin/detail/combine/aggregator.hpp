#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "fanin/detail/combine/combiner_map.hpp"

namespace fanin {

/// The three functions that turn values of type `V` into one combiner of type `C` for each key. With only
/// `K`, `V` and `C` given, they are `std::function`s; `combine_by_key` passes their own types, to inline
/// them.
template <class K, class V, class C, class Create = std::function<C(V)>,
          class MergeValue = std::function<C(C, V)>, class MergeCombiners = std::function<C(C, C)>>
struct Aggregator {
  using Key = K;
  using Value = V;
  using Combiner = C;

  template <class F, class G, class H>
  Aggregator(F create, G merge_one, H merge_two)
      : create_combiner(std::move(create)),
        merge_value(adapt<MergeValue, V>(std::move(merge_one))),
        merge_combiners(adapt<MergeCombiners, C>(std::move(merge_two))) {}

  /// Combines a range of (key, value) pairs in this process's memory. Keys keep the order of first
  /// appearance.
  template <class Range>
  std::vector<std::pair<K, C>> combine_values_by_key(Range&& pairs) const {
    return combine<std::pair<K, V>>(pairs, [](auto& map, auto batch) { map.add_values(batch); });
  }

  /// The same for (key, combiner) pairs.
  template <class Range>
  std::vector<std::pair<K, C>> combine_combiners_by_key(Range&& pairs) const {
    return combine<std::pair<K, C>>(pairs, [](auto& map, auto batch) { map.add_combiners(batch); });
  }

  Create create_combiner;
  MergeValue merge_value;
  MergeCombiners merge_combiners;

 private:
  /// Lets a `std::function` hold either form of merging function.
  template <class Stored, class Item, class F>
  static Stored adapt(F merge) {
    if constexpr (std::same_as<Stored, F>) {
      return merge;
    } else {
      return [merge](C into, Item item) mutable {
        detail::merge_into(merge, into, item);
        return into;
      };
    }
  }

  template <class Record, class Range, class Add>
  std::vector<std::pair<K, C>> combine(Range& pairs, Add add) const {
    Aggregator functions = *this;
    detail::CombinerMap<Aggregator> map(functions);
    std::vector<Record> batch;
    for (const auto& pair : pairs) {
      batch.emplace_back(pair);
      if (batch.size() < detail::batch_rows) continue;
      add(map, std::span(batch));
      batch.clear();
    }
    add(map, std::span(batch));
    const auto entries = map.entries();
    return {std::make_move_iterator(entries.begin()), std::make_move_iterator(entries.end())};
  }
};

}  // namespace fanin
