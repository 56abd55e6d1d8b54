#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "fanin/detail/codec/value_hash.hpp"
#include "fanin/detail/dataset/actions.hpp"
#include "fanin/detail/dataset/by_key.hpp"
#include "fanin/detail/dataset/distinct.hpp"
#include "fanin/detail/dataset/join.hpp"
#include "fanin/detail/dataset/narrow.hpp"
#include "fanin/detail/dataset/repartition.hpp"
#include "fanin/detail/dataset/save.hpp"
#include "fanin/detail/dataset/sort.hpp"
#include "fanin/detail/dataset/tree_actions.hpp"

namespace fanin {

class Table;

struct MapPartitionsOptions {
  /// Promises that the function does not change keys, so the result keeps the partitioner.
  bool preserves_partitioning = false;
};

struct SampleOptions {
  bool with_replacement = false;
};

namespace detail {

template <class T>
concept Keyed = is_instance<T, std::pair>;

/// `T` if it is a pair. Otherwise a placeholder, so that the by-key members can still be declared.
template <class T>
using AsPair = std::conditional_t<Keyed<T>, T, std::pair<Nothing, Nothing>>;

template <class T>
const NodePtr& node_of(const Dataset<T>& data) {
  return data.node_;
}

}  // namespace detail

/// A distributed collection of `T`, in partitions: Spark's RDD. It is a cheap, copyable handle.
///
/// Transformations are lazy and local. Actions are collective: every rank must call the same ones in the same
/// order, and every rank gets the result.
///
/// A merging function either updates its first argument and returns `void`, or receives it by move and
/// returns the result. Each partition gets its own copy of a mutable function.
template <class T>
class Dataset {
  using K = typename detail::AsPair<T>::first_type;
  using V = typename detail::AsPair<T>::second_type;
  using Item = detail::Passed<T>;
  template <class U>
  using WithValue = Dataset<std::pair<K, U>>;
  template <class U>
  using Maybe = std::optional<U>;

 public:
  using value_type = T;

  explicit Dataset(detail::NodePtr node) : node_(std::move(node)) {}

  // ---- Narrow transformations ----

  template <class F>
  auto map(F function) const {
    return mapped<detail::FeedResult<F, T>, F, detail::Stateless<F, T>>("map", false, std::move(function));
  }

  /// `function(element, emit)` calls `emit(U)` any number of times.
  template <class U, class F>
  Dataset<U> flat_map(F function) const {
    return Dataset<U>(detail::defined_by<F>(detail::flat_map_node<T, U, detail::Stateless<F, T, Emitter<U>&>>(
        node_, "flat_map", false, std::move(function))));
  }

  template <class F>
  Dataset filter(F keep) const {
    return Dataset(detail::defined_by<F>(detail::filter_node<T>(node_, std::move(keep))));
  }

  /// `function(index, input, emit)` runs once for each partition. `input` is a single-pass range.
  template <class U, class F>
  Dataset<U> map_partitions(F function, MapPartitionsOptions options = {}) const {
    return Dataset<U>(detail::defined_by<F>(
        detail::map_partitions_node<T, U>(node_, options.preserves_partitioning, std::move(function))));
  }

  template <class F>
  auto map_values(F function) const
    requires detail::Keyed<T>
  {
    using Result = std::pair<K, detail::FeedResult<F, V>>;
    return mapped<Result, F, detail::Stateless<F, V>>(
        "map_values", true, [function = std::move(function)](Item item) mutable {
          T& pair = const_cast<T&>(item);  // `feed` copies a shared value before anything changes it.
          return Result(detail::pass(pair.first), detail::feed(function, pair.second));
        });
  }

  /// `function(value, emit)` calls `emit(U)` any number of times.
  template <class U, class F>
  WithValue<U> flat_map_values(F function) const
    requires detail::Keyed<T>
  {
    auto with_key = [function = std::move(function)](Item item, Emitter<std::pair<K, U>>& emit) mutable {
      detail::ValueEmitter<K, U> emit_value{item.first, emit};
      detail::feed(function, const_cast<V&>(item.second), emit_value);
    };
    constexpr bool stateless = detail::Stateless<F, V, detail::ValueEmitter<K, U>&>;
    return WithValue<U>(detail::defined_by<F>(detail::flat_map_node<T, std::pair<K, U>, stateless>(
        node_, "flat_map_values", true, std::move(with_key))));
  }

  template <class F>
  auto key_by(F key_of) const {
    using Result = std::pair<std::decay_t<std::invoke_result_t<F&, const T&>>, T>;
    return mapped<Result, F, detail::StatelessOf<F, const T&>>(
        "key_by", false, [key_of = std::move(key_of)](Item item) mutable {
          auto key = std::invoke(key_of, std::as_const(item));
          return Result(std::move(key), static_cast<Item>(item));
        });
  }

  Dataset<K> keys() const
    requires detail::Keyed<T>
  {
    return mapped<K, void>("keys", false, [](Item item) -> K { return static_cast<Item>(item).first; });
  }
  Dataset<V> values() const
    requires detail::Keyed<T>
  {
    return mapped<V, void>("values", false, [](Item item) -> V { return static_cast<Item>(item).second; });
  }

  /// Concatenates the partitions of both, without moving data. If both have the same partitioner, it
  /// concatenates corresponding partitions instead, and keeps the partitioner.
  Dataset union_with(const Dataset& other) const { return Dataset(detail::union_node(node_, other.node_)); }

  /// Merges adjacent partitions, and never increases their number. It is not a shuffle, though it may move
  /// whole partitions between ranks.
  Dataset coalesce(int partitions) const {
    return Dataset(detail::coalesce_node(node_, partitions, format()));
  }

  /// Keeps each element with probability `fraction`. The result depends on the seed and the partitions alone.
  Dataset sample(double fraction, std::uint64_t seed = 0, SampleOptions options = {}) const {
    const auto node = detail::sample_node<T>(node_, {fraction, options.with_replacement, seed});
    node->define(detail::hash_key(std::tuple(fraction, seed, options.with_replacement)));
    return Dataset(node);
  }

  /// Rejects Spark's argument order, in which the flag would convert to a fraction of 0 or 1.
  Dataset sample(std::same_as<bool> auto with_replacement, double fraction) const = delete;

  /// Numbers the elements from 0, in partition order. The first action makes an extra pass over the parent,
  /// to count its elements.
  auto zip_with_index() const {
    return Dataset<std::pair<T, std::int64_t>>(detail::zip_with_index_node<T>(node_));
  }

  // ---- By key. `how` is a `ShuffleOptions`, such as `{.partitions = 8}`, or a partitioner. ----

  /// `create` makes a combiner from a key's first value, and `merge_value` adds each further value.
  /// `merge_combiners` merges two combiners of one key, such as those from different ranks.
  template <class Create, class MergeValue, class MergeCombiners, class How = ShuffleOptions>
  auto combine_by_key(Create create, MergeValue merge_value, MergeCombiners merge_combiners,
                      How how = {}) const {
    return combined("combine_by_key", std::move(create), std::move(merge_value), std::move(merge_combiners),
                    std::move(how));
  }

  template <class C, class... Functions, class How = ShuffleOptions>
  WithValue<C> combine_by_key(Aggregator<K, V, C, Functions...> parts, How how = {}) const {
    return combine_by_key(std::move(parts.create_combiner), std::move(parts.merge_value),
                          std::move(parts.merge_combiners), std::move(how));
  }

  template <class Merge, class How = ShuffleOptions>
  Dataset reduce_by_key(Merge merge, How how = {}) const {
    return combined(
        "reduce_by_key", [](V value) { return value; }, merge, merge, std::move(how));
  }

  /// Folds each key's values, starting from its own copy of `zero`, which must be neutral.
  template <class Fold, class How = ShuffleOptions>
  Dataset fold_by_key(V zero, Fold fold, How how = {}) const {
    return folded("fold_by_key", std::move(zero), fold, fold, std::move(how));
  }

  template <class C, class Seq, class Comb, class How = ShuffleOptions>
  WithValue<C> aggregate_by_key(C zero, Seq seq, Comb comb, How how = {}) const {
    return folded("aggregate_by_key", std::move(zero), std::move(seq), std::move(comb), std::move(how));
  }

  /// Shuffles every value, and each key's values must fit in memory. Prefer `aggregate_by_key`.
  template <class How = ShuffleOptions>
  WithValue<CompactBuffer<V>> group_by_key(How how = {}) const {
    using Group = CompactBuffer<V>;
    ShuffleOptions options = detail::shuffle_options<K>(std::move(how));
    options.map_side_combine = false;
    const auto add = [](Group& group, V value) { group.push_back(std::move(value)); };
    return combined(
        "group_by_key", detail::StartingFrom(Group(), add), add,
        [](Group& group, Group&& more) { group.append(std::move(more)); }, options);
  }

  template <class How = ShuffleOptions>
  WithValue<std::int64_t> count_by_key(How how = {}) const {
    return map_values([](const V& /*value*/) { return std::int64_t{1}; })
        .reduce_by_key(std::plus<>(), std::move(how));
  }

  // ---- Other shuffles ----

  template <class How = ShuffleOptions>
  Dataset partition_by(How how) const {
    if constexpr (check_shuffle<>())
      return Dataset(detail::partition_by_node<K, V>(node_, detail::shuffle_options<K>(std::move(how))));
    return *this;
  }

  Dataset repartition(int partitions) const {
    if constexpr (detail::check_storable<T>()) return Dataset(detail::repartition_node<T>(node_, partitions));
    return *this;
  }

  template <class How = ShuffleOptions>
  Dataset distinct(How how = {}) const {
    if constexpr (detail::check_key<T>())
      return Dataset(detail::distinct_node<T>(node_, detail::shuffle_options<T>(std::move(how))));
    return *this;
  }

  /// Sorts by `operator<`, with NaN last. The sort is not stable.
  Dataset sort_by_key(SortOptions options = {}) const {
    if constexpr (check_shuffle<>()) {
      const int partitions = options.partitions.value_or(detail::default_partitions({&*node_}));
      const auto node = detail::sort_node<K, V>(node_, {partitions, options.ascending});
      detail::define_partitioning(*node, {.partitions = options.partitions});
      return Dataset(node);
    }
    return *this;
  }

  template <class W, class How = ShuffleOptions>
  auto cogroup(const WithValue<W>& other, How how = {}) const {
    return paired<detail::CogroupState<K, V, W>>("cogroup", other, std::move(how));
  }
  template <class W, class How = ShuffleOptions>
  auto join(const WithValue<W>& other, How how = {}) const {
    return paired<detail::JoinState<K, V, W, V, W>>("join", other, std::move(how));
  }
  template <class W, class How = ShuffleOptions>
  auto left_outer_join(const WithValue<W>& other, How how = {}) const {
    return paired<detail::JoinState<K, V, W, V, Maybe<W>>>("left_outer_join", other, std::move(how));
  }
  template <class W, class How = ShuffleOptions>
  auto right_outer_join(const WithValue<W>& other, How how = {}) const {
    return paired<detail::JoinState<K, V, W, Maybe<V>, W>>("right_outer_join", other, std::move(how));
  }
  template <class W, class How = ShuffleOptions>
  auto full_outer_join(const WithValue<W>& other, How how = {}) const {
    return paired<detail::JoinState<K, V, W, Maybe<V>, Maybe<W>>>("full_outer_join", other, std::move(how));
  }

  // ---- Actions ----

  /// All elements, in partition order, on every rank.
  std::vector<T> collect() const { return detail::take_records<T>(*node_, "collect"); }
  std::int64_t count() const { return detail::count_records(*node_); }
  std::vector<T> take(std::size_t count) const { return detail::take_records<T>(*node_, "take", count); }

  T first() const {
    std::vector<T> taken = detail::take_records<T>(*node_, "first", 1);
    if (taken.empty()) throw Error("an empty dataset has no first element");
    return std::move(taken.front());
  }

  /// The greatest `count` elements, greatest first.
  template <class Less = detail::KeyLess>
  std::vector<T> top(std::size_t count, Less less = {}) const {
    if constexpr (detail::check_storable<T>()) return detail::top_records<T>(*node_, count, less);
    return {};
  }

  // These five merge adjacent partitions in a fixed order, so the result does not depend on the number of
  // ranks. The function must be associative, but need not be commutative. `zero` is applied as often as in
  // Spark.

  template <class Merge>
  T reduce(Merge merge) const {
    return detail::reduce_records<T>(*node_, "reduce", merge, {std::nullopt, 1});
  }

  template <class Fold>
  T fold(const T& zero, Fold fold, AggregateOptions options = {}) const {
    return detail::aggregate_records<T, true>(*node_, "fold", zero, fold, fold, {std::nullopt, 1},
                                              options.neutral_zero, detail::ZeroAt::root);
  }

  /// `seq` adds each element to its partition's copy of `zero`, and `comb` merges those.
  template <class C, class Seq, class Comb>
  C aggregate(const C& zero, Seq seq, Comb comb, AggregateOptions options = {}) const {
    return detail::aggregate_records<T, detail::same_function<T, C, Seq, Comb>>(
        *node_, "aggregate", zero, seq, comb, {std::nullopt, 1}, options.neutral_zero, detail::ZeroAt::root);
  }

  template <class Merge>
  T tree_reduce(Merge merge, TreeOptions options = {}) const {
    return detail::reduce_records<T>(*node_, "tree_reduce", merge, options.depth);
  }

  template <class C, class Seq, class Comb>
  C tree_aggregate(const C& zero, Seq seq, Comb comb, TreeOptions options = {}) const {
    return detail::aggregate_records<T, detail::same_function<T, C, Seq, Comb>>(
        *node_, "tree_aggregate", zero, seq, comb, options.depth, options.neutral_zero,
        detail::ZeroAt::every_node);
  }

  /// Calls `function` for each element, on the rank that has it.
  template <class F>
  void for_each(F function) const {
    node_->run_action("for_each", [&] {
      for (const int partition : node_->own_partitions()) {
        auto&& own = detail::own_copy<detail::Stateless<F, T>>(function);
        node_->each_batch<T>(partition, [&](std::span<T> batch) {
          for (T& item : batch) detail::feed(own, item);
        });
      }
    });
  }

  // Each writes one file atomically, in partition order, and returns the number of rows.

  /// One line for each element, which is a string or a number.
  std::uint64_t save_text(const std::string& path, SaveOptions options = {}) const {
    static_assert(!detail::Tuple<T>,
                  "fanin: save_text writes strings or numbers; use save_csv for pairs and tuples");
    return save("save_text", {path, io::Format::lines, options.overwrite}, {});
  }
  /// Pairs and tuples are flattened into columns, by default c1, c2, ... A path ending in .tsv gets tabs.
  std::uint64_t save_csv(const std::string& path, const std::vector<std::string>& columns = {},
                         SaveOptions options = {}) const {
    const bool tabs = io::format_of(path) == io::Format::tsv;
    return save("save_csv", {path, tabs ? io::Format::tsv : io::Format::csv, options.overwrite}, columns);
  }
  std::uint64_t save_hdf5(const std::string& path, const std::vector<std::string>& columns = {},
                          SaveOptions options = {}) const {
    return save("save_hdf5", {path, io::Format::hdf5, options.overwrite}, columns);
  }

  // ---- Keeping ----

  /// Stores the elements during the next action, for later ones. What exceeds the memory budget is spilled.
  Dataset cache() const {
    node_->cache(format());
    return *this;
  }
  Dataset unpersist() const {
    node_->unpersist();
    return *this;
  }

  /// Stores the elements in one HDF5 file. If an earlier run, on any number of ranks, has stored the same
  /// input under the same label, that file is reused. Afterwards this handle reads the file, and has no
  /// lineage. Collective.
  Dataset checkpoint(const std::string& path, const CheckpointOptions& options = {}) const {
    node_ = detail::Handle(detail::checkpoint_node(node_, path, options, detail::stored_type<T>()));
    return *this;
  }

  /// Converts to a table, with one column for each number or string in an element. Pairs and tuples are
  /// flattened.
  Table to_table(const Strings& names) const;

  // ---- Lineage. All of it is local. ----

  int id() const { return node_->lineage().id; }
  int num_partitions() const { return node_->partitions(); }
  Partitioner partitioner() const { return node_->partitioner(); }
  std::vector<Dependency> dependencies() const { return node_->lineage().dependencies(); }
  /// The hosts that have a partition's files. Empty if all hosts have them.
  std::vector<std::string> preferred_locations(int partition) const { return node_->hosts(partition); }
  /// Describes the stages that compute this dataset, and marks shuffles that are skipped or already done.
  std::string explain() const { return node_->lineage().explain(); }

 private:
  template <class>
  friend class Dataset;
  friend const detail::NodePtr& detail::node_of<T>(const Dataset& data);

  template <class... Others>
  static consteval bool check_shuffle() {
    static_assert(detail::Keyed<T>,
                  "fanin: this operator needs elements of type std::pair<Key, Value>; see key_by");
    if constexpr (detail::Keyed<T>) {
      if constexpr (detail::check_key<K>()) return detail::check_storable<std::tuple<V, Others...>>();
    }
    return false;
  }

  static detail::RecordFormat format() {
    if constexpr (detail::check_storable<T>()) return detail::record_format<T>;
    return {};
  }

  /// `function` is, or wraps, the user's function of type `Given`.
  template <class U, class Given, bool stateless = true, class F>
  Dataset<U> mapped(const char* name, bool keeps_partitioner, F function) const {
    return Dataset<U>(detail::defined_by<Given>(
        detail::map_node<T, U, stateless>(node_, name, keeps_partitioner, std::move(function))));
  }

  template <class C, class Seq, class Comb, class How>
  auto folded(const char* name, C zero, Seq seq, Comb comb, How how) const {
    const std::uint64_t zero_hash = detail::value_hash(zero);
    auto result =
        combined(name, detail::StartingFrom(std::move(zero), seq), seq, std::move(comb), std::move(how));
    result.node_->define_argument(zero_hash);
    return result;
  }

  template <class Create, class MergeValue, class MergeCombiners, class How>
  auto combined(const char* name, Create create, MergeValue merge_value, MergeCombiners merge_combiners,
                How how) const {
    using C = detail::FeedResult<Create, V>;
    using Result = std::conditional_t<detail::Keyed<T>, WithValue<C>, Dataset>;
    if constexpr (check_shuffle<C>()) {
      Aggregator<K, V, C, Create, MergeValue, MergeCombiners> functions(
          std::move(create), std::move(merge_value), std::move(merge_combiners));
      return Result(detail::defined_by<void(K, V, C, MergeValue)>(detail::combine_node(
          node_, name, std::move(functions), detail::shuffle_options<K>(std::move(how)))));
    }
    return Result(node_);
  }

  template <class State, class W, class How>
  auto paired(const char* name, const WithValue<W>& other, How how) const {
    using Result = Dataset<typename State::Result>;
    if constexpr (check_shuffle<W>()) {
      return Result(detail::two_sided_node<K, V, W, State>(node_, other.node_, name,
                                                           detail::shuffle_options<K>(std::move(how))));
    }
    return Result(node_);
  }

  std::uint64_t save(const char* action, const io::OutputSpec& output,
                     const std::vector<std::string>& columns) const {
    return detail::save_records<T>(*node_, action, output, columns);
  }

  mutable detail::Handle node_;  // `checkpoint` changes where the elements come from, but not what they are.
};

}  // namespace fanin
