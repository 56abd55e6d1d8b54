#pragma once

#include "fanin/detail/codec/value_hash.hpp"
#include "fanin/detail/combine/sorter.hpp"
#include "fanin/detail/dataset/by_key.hpp"
#include "fanin/detail/shuffle/ranges.hpp"

namespace fanin {

template <class T>
class Dataset;

struct SortOptions {
  std::optional<int> partitions;
  bool ascending = true;
  /// As in `ShuffleOptions`. Records with equal keys then come in any order.
  bool work_stealing = false;
};

namespace detail {

template <class T>
const NodePtr& node_of(const Dataset<T>& data);

template <class K>
struct SampledRangeRule final : RangeRule<K>, LearnsFirst {
  using RangeRule<K>::RangeRule;
};

/// If no rank has more, a partition is sorted as one range.
inline constexpr std::size_t few_sorted_bytes = 256 << 10;

/// A rule whose bounds come from a sample of `parent`, in a stage of its own. With `keep`, that stage also
/// stores the records in its node's buckets, so that a sort computes its parent only once.
template <class K, class V>
std::shared_ptr<SampledRangeRule<K>> sampled_rule(const NodePtr& parent, int partitions,
                                                  std::size_t per_partition, KeyOrder order, bool keep,
                                                  bool steals = false) {
  using Record = std::pair<K, V>;
  auto rule = std::make_shared<SampledRangeRule<K>>(partitions, order);
  rule->arguments = order.ascending;
  rule->learner =
      narrow_node(parent, "sample_keys", false, [](Node& /*self*/, int /*partition*/, Sink /*sink*/) {});
  rule->learner->set_stage(
      {[bounds = rule->bounds, partitions, per_partition, order, keep, steals](Node& self) {
         Runtime& runtime = self.runtime();
         KeySample<K> sample(partitions * per_partition, runtime.comm.size(),
                             runtime.memory.budget().working_set() / 4);
         const bool keeps = keep && !self.parent().in_cache();
         self.buckets = keeps ? std::make_unique<Buckets>(runtime.memory, 1, 1) : nullptr;
         std::size_t batches = 0;
         const auto take = [&](std::span<Record> batch) {
           sample.add(batch);
           if (!keeps) return;
           BlockStore& store = self.buckets->store();  // In many lists, to be freed one by one.
           write_records<Record>(store, batches++ % 256 == 0 ? store.add_list() : store.lists() - 1, batch);
         };
         each_partition(self.parent(), steals,
                        [&](int partition) { self.parent().each_batch<Record>(partition, take); });
         std::uint64_t kept = 0;
         for (std::size_t list = 0; keeps && list < self.buckets->store().lists(); ++list)
           kept += self.buckets->store().bytes(list);
         const bool many = runtime.comm.any(!keeps || kept > few_sorted_bytes);
         *bounds = sample.bounds(runtime.comm, partitions * (many ? per_partition : 1), order);
       },
       true});
  return rule;
}

template <class K, class V>
NodePtr sort_node(const NodePtr& parent, const SortOptions& options) {
  using Record = std::pair<K, V>;
  Runtime& runtime = parent->runtime();
  const int partitions = checked_partitions(options.partitions.value_or(default_partitions({parent.get()})));
  const KeyOrder order{options.ascending};
  const auto rule =
      sampled_rule<K, V>(parent, partitions, Buckets::fan_out(runtime.memory.budget(), partitions), order,
                         true, options.work_stealing);
  NodePtr node = shuffle_node(
      {"sort_by_key", {{parent, true}}, partitions, Partitioner(rule)},
      [rule](Node& self, Buckets& buckets) {
        if (rule->ranges_per_partition() == 1) buckets.narrow();
        const RangeFinder<K> finder(**rule->bounds, rule->order);
        const auto scatter = [&](RecordSpan erased) {
          const PhaseTimer timer(self.runtime().recorder, Phase::combining);
          const auto batch = erased.as<Record>();
          std::array<std::uint32_t, batch_rows> ranges;
          finder.find(batch, ranges);
          write_records<Record>(buckets.store(), batch,
                                [&](std::size_t row) { return Buckets::list(ranges[row], Section::first); });
          self.runtime().recorder.stage().shuffle_records += batch.size();
        };
        if (const auto kept = std::move(rule->learner->buckets)) {
          for (std::size_t list = 0; list < kept->store().lists(); ++list) {
            record_format<Record>.read(kept->store(), list, scatter);
            kept->store().clear(list);
          }
          return;
        }
        for (const int partition : self.parent().own_partitions()) self.parent().compute(partition, scatter);
      },
      [order](Node& self, int partition, Sink sink) {
        Sorter<K, V> sorter(self.runtime().memory, order);
        RecordReader<Record> reader;
        const std::size_t count = self.buckets->per_partition();
        for (std::size_t bucket = partition * count; bucket < (partition + 1) * count; ++bucket) {
          reader.read(self.buckets->store(), Buckets::list(bucket, Section::first),
                      [&](std::span<Record> batch) { sorter.add(batch); });
          self.buckets->done_with(bucket);
          sorter.finish(sink);
        }
      });
  node->define(options.ascending);
  return node;
}

}  // namespace detail

/// Gives each partition a range of keys.
class RangePartitioner : public Partitioner {
 public:
  /// Partition i holds the keys above `bounds[i - 1]`, up to and including `bounds[i]`.
  template <class K>
  explicit RangePartitioner(std::vector<K> bounds) : Partitioner(with_bounds(std::move(bounds))) {}

  /// Ranges with about equally many of `data`'s records. It is sampled by the first action that needs them.
  template <class K, class V>
  RangePartitioner(int partitions, const Dataset<std::pair<K, V>>& data, bool ascending = true)
      : Partitioner(detail::sampled_rule<K, V>(detail::node_of(data), partitions, 1, {ascending}, false)) {}

 private:
  template <class K>
  static std::shared_ptr<const detail::PartitionRule> with_bounds(std::vector<K> bounds) {
    if (!std::is_sorted(bounds.begin(), bounds.end(), detail::KeyLess())) {
      throw detail::usage_error("a range partitioner's bounds must be in rising order");
    }
    const auto rule =
        std::make_shared<detail::RangeRule<K>>(static_cast<int>(bounds.size()) + 1, detail::KeyOrder());
    rule->arguments = detail::value_hash(bounds);
    *rule->bounds = std::move(bounds);
    return rule;
  }
};

}  // namespace fanin
