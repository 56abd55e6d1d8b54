#pragma once

#include <memory>

#include "fanin/detail/comm/communicator.hpp"
#include "table/groupby/dense_aggregator.hpp"

namespace fanin::table {

/// Merges the ranks' dense arrays without hashing a key. The ranks agree on one array that has all their
/// axes' values. Each bucket then stands for a range of its places, and gets the states of those.
class DenseMerge {
 public:
  /// Collective. Moves the groups of `dense` into the buckets, unless a shuffle by hashes is needed or is
  /// cheaper: it then returns null. `dense` is null on a rank whose buckets hold hashed groups.
  static std::unique_ptr<DenseMerge> start(const GroupByQuery& query, DenseAggregator* dense,
                                           detail::Communicator& comm, detail::Buckets& buckets);

  explicit DenseMerge(const GroupByQuery& query) : states_(query) {}

  /// Each key's values by code, for a key that has a dictionary. The caller may change their types.
  std::vector<io::Column> dictionaries;

  /// A `detail::Recombine`.
  void recombine(detail::Buckets& buckets, std::size_t bucket);
  /// After the exchange. `visit` gets the keys, then the aggregates' results, in encoded batches.
  void reduce(detail::Buckets& buckets, int partition, const io::Origin& origin,
              detail::FunctionRef<void(const io::Batch&)> visit);

 private:
  struct Description;

  bool unite(const std::vector<Description>& descriptions, int rank, DenseLayout::Recoding& own_recoding);
  bool share_out(const detail::Buckets& buckets, int partitions, const detail::Budget& budget);
  std::size_t bucket_of(Group place, const detail::Buckets& buckets) const;
  void send(DenseAggregator& dense, const DenseLayout::Recoding& recoding, detail::Buckets& buckets) const;
  /// Merges a bucket's records into `states_`, and returns the place that its first group stands for.
  Group load(detail::Buckets& buckets, std::size_t bucket);
  void hand_on(Group first_place, const io::Origin& origin,
               detail::FunctionRef<void(const io::Batch&)> visit);

  std::vector<KeyAxis> axes_;
  DenseLayout layout_;
  std::size_t bucket_places_ = 0;
  std::size_t used_buckets_ = 0;  ///< Of each partition.
  DenseStates states_;
  DenseKeys keys_;
  std::vector<io::ColumnBuffer> results_;
};

}  // namespace fanin::table
