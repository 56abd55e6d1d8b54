#include "table/groupby/tree_merge.hpp"

#include "fanin/detail/tree/ranks.hpp"

namespace fanin::table {
namespace {

/// Stands for groups that have become too many. It is not a valid record.
constexpr std::string_view too_many_groups = "!";

/// The records of all groups in some buckets.
detail::ByteBuffer group_records(detail::Buckets& buckets) {
  detail::ByteBuffer records;
  for (std::size_t bucket = 0; bucket < buckets.store().lists() / detail::Buckets::sections; ++bucket) {
    buckets.store().read(detail::Buckets::list(bucket, detail::Section::combiners),
                         [&](std::string_view block) { records.append(block); });
  }
  return records;
}

}  // namespace

TreeMerge::TreeMerge(detail::Runtime& runtime, Aggregator& aggregator, detail::Buckets& buckets,
                     std::optional<int> depth)
    : runtime_(runtime),
      aggregator_(aggregator),
      buckets_(buckets),
      depth_(depth),
      // A rank holds O(log P) accumulators, and their states take more room than their records.
      most_bytes_(std::min<std::size_t>(runtime.memory.budget().working_set() / 32, 1 << 20)) {}

bool TreeMerge::suits(std::size_t keys, std::size_t dense_places) const {
  detail::Communicator& comm = runtime_.comm;
  if (comm.size() == 1 || !aggregator_.aggregates().holistic.empty()) return false;
  constexpr std::size_t usual_value_bytes = 12;
  std::uint64_t bytes = dense_places * usual_value_bytes * (keys + aggregator_.aggregates().results.size());
  bool has_rows = false;
  for (std::size_t bucket = 0; bucket < buckets_.store().lists() / detail::Buckets::sections; ++bucket) {
    bytes += buckets_.bytes(bucket, detail::Section::combiners);
    has_rows |= buckets_.bytes(bucket, detail::Section::values) > 0;
  }
  // A shuffle shares the merging among the ranks, which pays once its messages are no longer tiny.
  constexpr std::size_t tiny_message_bytes = 256;
  const std::size_t limit =
      depth_ || keys == 0 ? most_bytes_ : std::min(most_bytes_, tiny_message_bytes * comm.size());
  return !comm.any(has_rows || bytes > limit);
}

detail::ByteBuffer TreeMerge::merge(std::string_view left, std::string_view right) {
  if (left == too_many_groups || right == too_many_groups) return detail::ByteBuffer(too_many_groups);
  for (const std::string_view records : {left, right}) {
    for (detail::ByteReader in(records); !in.done();) aggregator_.absorb(detail::Section::combiners, in);
  }
  detail::Buckets merged(runtime_.memory, 1, 1);
  aggregator_.drain(merged);
  aggregator_.clear();
  detail::ByteBuffer records = group_records(merged);
  if (records.size() > most_bytes_) return detail::ByteBuffer(too_many_groups);
  return records;
}

void TreeMerge::deliver(const detail::Placement& placement) {
  const detail::ByteBuffer all = detail::merge_ranks(
      runtime_, group_records(buckets_),
      [&](std::string_view left, std::string_view right) { return merge(left, right); }, {depth_});
  if (all.view() == too_many_groups) return;
  detail::BlockStore& store = buckets_.store();
  for (std::size_t list = 0; list < store.lists(); ++list) store.clear(list);
  for (detail::ByteReader in(all.view()); !in.done();)
    aggregator_.scatter(detail::Section::combiners, in, buckets_);
  for (std::size_t list = 0; list < store.lists(); ++list) {
    if (placement.owner(buckets_.partition_of_list(list)) != runtime_.comm.rank()) store.clear(list);
    runtime_.recorder.stage().bytes_kept += store.bytes(list);
  }
  buckets_.delivered = true;
}

}  // namespace fanin::table
