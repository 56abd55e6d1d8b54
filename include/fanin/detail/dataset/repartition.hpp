#pragma once

#include "fanin/detail/dataset/shuffle_node.hpp"

// The shuffles that only move records.

namespace fanin::detail {

template <class K, class V>
NodePtr partition_by_node(const NodePtr& parent, const ShuffleOptions& options) {
  refuse_checkpoint(options, "partition_by");
  const Partitioner partitioner = choose_partitioner(options, {parent.get()});
  if (partitioner == parent->partitioner()) return parent;
  NodePtr node = shuffle_node(
      {"partition_by", {{parent, true}}, partitioner.num_partitions(), partitioner, false},
      [rule = partitioner.key_rule<K>()](Node& self, Buckets& buckets) {
        route_all<K, V>(self.parent(), Section::first, buckets, rule);
      },
      read_buckets(record_format<std::pair<K, V>>));
  define_partitioning(*node, options);
  return node;
}

/// Distributes records round-robin. Each input partition starts at a different output partition.
template <class T>
NodePtr repartition_node(const NodePtr& parent, int partitions) {
  NodePtr node = shuffle_node(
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
  node->define_argument(partitions);
  return node;
}

}  // namespace fanin::detail
