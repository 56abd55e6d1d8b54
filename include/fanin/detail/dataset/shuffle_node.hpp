#pragma once

#include <optional>

#include "fanin/detail/dataset/narrow.hpp"
#include "fanin/detail/shuffle/exchange.hpp"
#include "fanin/detail/shuffle/router.hpp"

// What all operators that shuffle have in common.

namespace fanin {

/// The last argument of the by-key operators, joins and `distinct`. A partitioner can stand in its place.
struct ShuffleOptions {
  std::optional<int> partitions;
  bool map_side_combine = true;
  Partitioner partitioner;
  /// A folder where an aggregation saves its progress through its input, for a later run to go on from.
  std::string checkpoint;
  /// Vouches for that checkpoint, as in `CheckpointOptions`. Without it, nothing is saved or resumed.
  std::optional<std::string> label;
  /// Lets idle ranks take partitions of files from slower ranks. Set it only if the result does not depend on
  /// the order of a key's values, nor on the rank that runs your functions. A sum of integers qualifies; a
  /// sum of doubles would differ from run to run in its last bits.
  bool work_stealing = false;
};

namespace detail {

/// The value of a record that is only a key.
struct Nothing {};

template <class K, class How>
ShuffleOptions shuffle_options(How how) {
  if constexpr (std::same_as<How, ShuffleOptions>) {
    return how;
  } else {
    return {.partitioner = Partitioner::of<K>(std::move(how))};
  }
}

/// Spark's rule: what the options say; else a parent's partitioner, unless another parent has at least ten
/// times its partitions; else hashing to `default_partitions`.
Partitioner choose_partitioner(const ShuffleOptions& options, std::initializer_list<const Node*> parents);

/// As many as the largest parent has, but at least one for each rank. Every rank keeps a bucket for each, so
/// beyond 1,024 they grow with the ranks, and not with the input.
int default_partitions(std::initializer_list<const Node*> parents);
/// Makes a count or a partitioner that the caller has given one of `node`'s arguments. A default is not one,
/// because it depends on the ranks.
void define_partitioning(Node& node, const ShuffleOptions& options);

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
  /// For an aggregation: a `Recombine` for the exchange.
  std::function<void(Node& self, Buckets& buckets, std::size_t bucket)> recombine;
};

/// A node whose stage fills buckets on the map side and exchanges them. `reduce` reads `self.buckets`.
NodePtr shuffle_node(ShuffleSpec spec, Closure<void(Node& self, Buckets& buckets)> map, Compute reduce);
/// The `reduce` of a shuffle that combines nothing.
Compute read_buckets(RecordFormat format);

/// The error for a key whose state passes `limit`. `remedy` is what else a caller can do than to raise that.
std::string group_too_large(const std::string& key, const std::string& limit, const char* remedy);
inline constexpr const char* summarise_instead = "summarise its values with aggregate_by_key";

/// Sends all of `parent`'s records to one section of their buckets.
template <class K, class V>
void route_all(Node& parent, Section section, Buckets& buckets, const KeyRule<K>* rule, bool steals = false) {
  Recorder& recorder = parent.runtime().recorder;
  each_partition(parent, steals, [&](int partition) {
    parent.each_batch<std::pair<K, V>>(partition, [&](std::span<std::pair<K, V>> batch) {
      const PhaseTimer timer(recorder, Phase::combining);
      route<K, V>(batch, section, buckets, rule);
      recorder.stage().shuffle_records += batch.size();
    });
  });
}

}  // namespace detail
}  // namespace fanin
