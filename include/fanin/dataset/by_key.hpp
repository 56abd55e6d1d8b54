#pragma once

#include <optional>

#include "fanin/combine/aggregator.hpp"
#include "fanin/combine/map_side.hpp"
#include "fanin/dataset/checkpoint.hpp"
#include "fanin/dataset/narrow.hpp"
#include "fanin/shuffle/exchange.hpp"
#include "fanin/shuffle/router.hpp"

// `combine_by_key` and the shuffles that only move records.

namespace fanin {

/// The last argument of the by-key operators, joins and `distinct`. A partitioner can stand in its place.
struct ShuffleOptions {
  std::optional<int> partitions;
  bool map_side_combine = true;
  Partitioner partitioner;
  /// A folder where an aggregation saves its progress through its input, for a later run to go on from.
  std::string checkpoint;
  /// For that checkpoint, as in `CheckpointOptions`.
  std::string label;
};

namespace detail {

template <class K, class How>
ShuffleOptions shuffle_options(How how) {
  if constexpr (std::same_as<How, ShuffleOptions>) {
    return how;
  } else {
    return {.partitioner = Partitioner::of<K>(std::move(how))};
  }
}

/// Spark's rule: what the options say; else a parent's partitioner, unless another parent has at least ten
/// times its partitions; else hashing to as many partitions as the largest parent, or the job, has.
Partitioner choose_partitioner(const ShuffleOptions& options, std::initializer_list<const Node*> parents);

/// For operators that cannot be resumed.
void refuse_checkpoint(const ShuffleOptions& options, const char* name);

/// A partitioner that learns its bounds from a sample, in a stage that must run before it is used.
struct LearnsFirst {
  NodePtr learner;
};

struct ShuffleSpec {
  const char* name;
  std::vector<NodeSpec::Parent> parents;
  int partitions;
  Partitioner partitioner;
  bool bucketed = true;  ///< Partitions are cut into cache-sized buckets.
};

/// A node whose stage fills buckets on the map side and exchanges them. `reduce` reads `self.buckets`.
NodePtr shuffle_node(ShuffleSpec spec, Closure<void(Node& self, Buckets& buckets)> map, Compute reduce);
/// The `reduce` of a shuffle that combines nothing.
Compute read_buckets(RecordFormat format);
std::string group_too_large(const std::string& key, const std::string& limit);

/// The state of `combine_by_key`, on both sides of the shuffle.
template <class Functions>
class AggregationState final : public CombineState {
  using Map = CombinerMap<Functions>;
  using K = typename Map::K;
  using Record = std::pair<K, typename Map::V>;
  using Entry = typename Map::Entry;

 public:
  AggregationState(Functions& functions, Memory& memory, const KeyRule<K>* rule, std::optional<Sink> sink)
      : map_(functions), memory_(memory), rule_(rule), sink_(sink) {}

  void add(std::span<Record> batch, MapSide& side, Buckets& buckets) {
    const auto combine = [&] {
      const std::size_t rows = std::min(batch.size(), map_.step());
      map_.add_values(batch.first(rows));
      return rows;
    };
    const auto bypass = [&] {
      route<K, typename Map::V>(batch, Section::values, buckets, rule_);
      return batch.size();
    };
    while (!batch.empty()) batch = batch.subspan(side.add(combine, bypass));
  }

  std::size_t groups() const override { return map_.entries().size(); }
  std::size_t bytes() const override { return map_.bytes(); }
  void clear() override { map_.clear(); }

  void drain(Buckets& into) override {
    emit_in_batches(map_.entries(), memory_, [&](Batch batch) {
      const auto entries = batch.as<Entry>();
      route<K, typename Map::C>(entries, Section::combiners, into, rule_,
                                &map_.hashes()[entries.data() - map_.entries().data()]);
    });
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
    return group_too_large(describe_key(map_.entries().front().first), limit);
  }

 private:
  Map map_;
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
  using Record = std::pair<K, typename Functions::Value>;
  using State = AggregationState<Functions>;
  const auto functions = std::make_shared<Functions>(std::move(aggregator));
  const Partitioner partitioner = choose_partitioner(options, {parent.get()});

  if (partitioner == parent->partitioner()) {
    refuse_checkpoint(options, "an aggregation without a shuffle");
    return narrow_node(
        parent, name, true,
        [functions](Node& self, int partition, Sink sink) {
          Memory& memory = self.runtime().memory;
          State state(*functions, memory, nullptr, sink);
          Buckets buckets(memory, 1, Buckets::fan_out(memory.budget(), 4), 1);
          MapSide side(state, buckets, true);
          self.parent().each_batch<Record>(partition,
                                           [&](std::span<Record> batch) { state.add(batch, side, buckets); });
          side.finish_locally();
        },
        true);
  }
  return shuffle_node(
      {name, {{parent, true}}, partitioner.num_partitions(), partitioner},
      [functions, rule = partitioner.key_rule<K>(), options](Node& self, Buckets& buckets) {
        State state(*functions, self.runtime().memory, rule, {});
        MapSide side(state, buckets, options.map_side_combine);
        map_partitions_resumably(self, options.checkpoint, {{&side}, options.label}, [&](int partition) {
          self.parent().each_batch<Record>(partition,
                                           [&](std::span<Record> batch) { state.add(batch, side, buckets); });
        });
      },
      [functions](Node& self, int partition, Sink sink) {
        State state(*functions, self.runtime().memory, nullptr, sink);
        reduce_partition(state, *self.buckets, partition);
      });
}

/// Sends all of `parent`'s records to one section of their buckets.
template <class K, class V>
void route_all(Node& parent, Section section, Buckets& buckets, const KeyRule<K>* rule) {
  Recorder& recorder = parent.runtime().recorder;
  parent.each_batch<std::pair<K, V>>([&](std::span<std::pair<K, V>> batch) {
    const PhaseTimer timer(recorder, Phase::combining);
    route<K, V>(batch, section, buckets, rule);
    recorder.stage().shuffle_records += batch.size();
  });
}

template <class K, class V>
NodePtr partition_by_node(const NodePtr& parent, const ShuffleOptions& options) {
  refuse_checkpoint(options, "partition_by");
  const Partitioner partitioner = choose_partitioner(options, {parent.get()});
  if (partitioner == parent->partitioner()) return parent;
  return shuffle_node(
      {"partition_by", {{parent, true}}, partitioner.num_partitions(), partitioner, false},
      [rule = partitioner.key_rule<K>()](Node& self, Buckets& buckets) {
        route_all<K, V>(self.parent(), Section::first, buckets, rule);
      },
      read_buckets(record_format<std::pair<K, V>>));
}

/// Deals records out in turn, each partition starting at a place of its own.
template <class T>
NodePtr repartition_node(const NodePtr& parent, int partitions) {
  return shuffle_node(
      {"repartition", {{parent, true}}, checked_partitions(partitions), {}, false},
      [](Node& self, Buckets& buckets) {
        const std::size_t count = self.partitions();
        for (const int partition : self.parent().own_partitions()) {
          std::size_t next = scale_hash(hash_words(partition), count);
          self.parent().each_batch<T>(partition, [&](std::span<T> batch) {
            self.runtime().recorder.stage().shuffle_records += batch.size();
            write_records<T>(buckets.store(), batch, [&](std::size_t /*row*/) {
              next = next + 1 == count ? 0 : next + 1;
              return Buckets::list(next, Section::first);
            });
          });
        }
      },
      read_buckets(record_format<T>));
}

struct Nothing {};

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

}  // namespace detail
}  // namespace fanin
