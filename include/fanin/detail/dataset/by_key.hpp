#pragma once

#include <optional>

#include "fanin/detail/combine/aggregator.hpp"
#include "fanin/detail/combine/map_side.hpp"
#include "fanin/detail/dataset/checkpoint.hpp"
#include "fanin/detail/dataset/shuffle_node.hpp"

// `combine_by_key`, which all aggregations by key are built on.

namespace fanin::detail {

/// Creates a key's combiner from a copy of a zero.
template <class C, class Seq>
class StartingFrom {
 public:
  StartingFrom(C zero, Seq seq) : zero_(std::move(zero)), seq_(std::move(seq)) {}

  template <class V>
  C operator()(V value) {
    C combiner = zero_;
    merge_into(seq_, combiner, value);
    return combiner;
  }

 private:
  C zero_;
  [[no_unique_address]] Seq seq_;
};

/// An aggregation's functions as one partition sees them.
template <class Functions>
class OwnFunctions {
  using V = typename Functions::Value;
  using C = typename Functions::Combiner;
  using Create = decltype(Functions::create_combiner);
  // `StartingFrom` holds no other function than `merge_value`.
  static constexpr bool stateless =
      (is_instance<Create, StartingFrom> ||
       Stateless<Create, V>)&&StatelessMerge<decltype(Functions::merge_value), C, V> &&
      StatelessMerge<decltype(Functions::merge_combiners), C, C>;

 public:
  explicit OwnFunctions(Functions& given) : given_(given) {}

  /// For the next partition. What it returned before is gone.
  Functions& fresh() {
    if constexpr (std::is_reference_v<decltype(own_copy<stateless>(given_))>) {
      return given_;
    } else {
      return copy_.emplace(std::as_const(given_));
    }
  }

 private:
  Functions& given_;
  std::optional<Functions> copy_;
};

/// The state of `combine_by_key`, on both sides of the shuffle.
template <class Functions>
class AggregationState final : public CombineState {
  using Map = CombinerMap<Functions>;
  using K = typename Map::K;
  using Record = std::pair<K, typename Map::V>;
  using Entry = typename Map::Entry;

 public:
  AggregationState(Functions& functions, Node& node, const KeyRule<K>* rule, std::optional<Sink> sink)
      : functions_(functions),
        map_(functions_.fresh()),
        node_(node),
        memory_(node.runtime().memory),
        rule_(rule),
        sink_(sink) {}

  /// Adds one partition of the node's parent.
  void add_partition(int partition, MapSide& side) {
    map_.use(functions_.fresh());
    node_.parent().template each_batch<Record>(partition, [&](std::span<Record> batch) { add(batch, side); });
  }

  std::size_t groups() const override { return map_.entries().size(); }
  std::size_t bytes() const override { return map_.bytes(); }
  void clear() override { map_.clear(); }

  CombineLimits limits(const Budget& budget) const override {
    return {.state_bytes = budget.working_set(), .plain_row_bytes = RawBytes<Record> ? sizeof(Record) : 0};
  }
  void drain(Buckets& into) override {
    emit_in_batches(map_.entries(), memory_, [&](RecordSpan batch) {
      const auto entries = batch.as<Entry>();
      route<K, typename Map::C>(entries, Section::combiners, into, rule_,
                                &map_.hashes()[entries.data() - map_.entries().data()]);
    });
  }
  Section start(std::uint64_t /*first_bytes*/, std::uint64_t /*second_bytes*/) override {
    node_.session()->counters.keep_additions();
    return Section::first;
  }
  void abandon() override {
    node_.session()->counters.drop_additions();  // The functions will see the same records again.
    clear();
  }
  void absorb(Section section, ByteReader& block) override {
    if (section == Section::values) return map_.add_values(records_.next(block, map_.step()));
    map_.add_combiners(entries_.next(block, map_.step()));
  }
  void scatter(Section section, ByteReader& block, Buckets& into) override {
    if (section == Section::values)
      return route<K, typename Map::V>(records_.next(block), section, into, rule_);
    route<K, typename Map::C>(entries_.next(block), section, into, rule_);
  }
  void finish() override { emit_in_batches(map_.entries(), memory_, *sink_); }
  std::string too_large(const std::string& limit) const override {
    const bool gathers = node_.lineage().name == std::string_view("group_by_key");
    return group_too_large(describe_key(map_.entries().front().first), limit,
                           gathers ? summarise_instead : "keep less of its values in the combiner");
  }

 private:
  void add(std::span<Record> batch, MapSide& side) {
    const auto combine = [&] {
      const std::size_t rows = std::min(batch.size(), map_.step());
      map_.add_values(batch.first(rows));
      return rows;
    };
    const auto write = [&](Buckets& into) {
      route<K, typename Map::V>(batch, Section::values, into, rule_);
      return batch.size();
    };
    while (!batch.empty()) batch = batch.subspan(side.add(combine, write));
  }

  OwnFunctions<Functions> functions_;
  Map map_;
  Node& node_;
  Memory& memory_;
  const KeyRule<K>* rule_;
  std::optional<Sink> sink_;
  RecordReader<Record> records_;
  RecordReader<Entry> entries_;
};

template <class Functions>
NodePtr combine_node(const NodePtr& parent, const char* name, Functions aggregator,
                     const ShuffleOptions& options) {
  using K = typename Functions::Key;
  using State = AggregationState<Functions>;
  const auto functions = std::make_shared<Functions>(std::move(aggregator));
  const Partitioner partitioner = choose_partitioner(options, {parent.get()});

  const auto in_place = [functions](Node& self, int partition, Sink sink) {
    Memory& memory = self.runtime().memory;
    State state(*functions, self, nullptr, sink);
    Buckets buckets(memory, 1, Buckets::fan_out(memory.budget(), 4), 1);
    MapSide side(state, buckets, true);
    state.add_partition(partition, side);
    side.finish_locally();
  };
  const auto reduce = [functions](Node& self, int partition, Sink sink) {
    State state(*functions, self, nullptr, sink);
    reduce_partition(state, *self.buckets, partition);
  };

  NodePtr node;
  if (partitioner == parent->partitioner()) {
    refuse_checkpoint(options, "an aggregation without a shuffle");
    node = narrow_node(parent, name, true, in_place, true);
  } else {
    const KeyRule<K>* rule = partitioner.key_rule<K>();
    const auto map = [functions, rule, options](Node& self, Buckets& buckets) {
      State state(*functions, self, rule, {});
      MapSide side(state, buckets, options.map_side_combine);
      map_partitions_if_labelled(self, options.checkpoint, options.label,
                                 {.sides = {&side}, .steals = options.work_stealing},
                                 [&](int partition) { state.add_partition(partition, side); });
    };
    ShuffleSpec spec{name, {{parent, true}}, partitioner.num_partitions(), partitioner};
    if (options.map_side_combine) {
      spec.recombine = [functions, rule](Node& self, Buckets& buckets, std::size_t bucket) {
        State state(*functions, self, rule, {});
        recombine_bucket(state, buckets, bucket);
      };
    }
    node = shuffle_node(std::move(spec), map, reduce);
  }
  define_partitioning(*node, options);
  return node;
}

}  // namespace fanin::detail
