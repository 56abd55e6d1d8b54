#pragma once

#include <array>
#include <span>

#include "fanin/detail/codec/records.hpp"
#include "fanin/detail/combine/buckets.hpp"
#include "fanin/partitioner.hpp"

namespace fanin::detail {

/// Writes up to `batch_rows` keyed records to their buckets. `rule` picks their partitions, unless it is
/// null. `known_hashes` saves hashing the keys again.
template <class K, class Item>
void route(std::span<const std::pair<K, Item>> records, Section section, Buckets& buckets,
           const KeyRule<K>* rule = nullptr, const std::uint64_t* known_hashes = nullptr) {
  std::array<std::uint64_t, batch_rows> hashes;
  for (std::size_t row = 0; known_hashes == nullptr && row < records.size(); ++row) {
    prefetch_ahead(&records[row]);
    hashes[row] = hash_key(records[row].first);
  }
  std::array<int, batch_rows> partitions;
  for (std::size_t row = 0; rule != nullptr && row < records.size(); ++row) {
    if constexpr (RawBytes<K>) {
      K key = records[row].first;
      make_canonical(key);  // A user's rule may tell -0.0 from 0.0.
      partitions[row] = rule->partition(key);
    } else {
      partitions[row] = rule->partition(records[row].first);
    }
  }
  Buckets::Lists lists;
  buckets.choose({known_hashes != nullptr ? known_hashes : hashes.data(), records.size()}, section, lists,
                 rule != nullptr ? partitions.data() : nullptr);
  write_records(buckets.store(), records, [&](std::size_t row) { return lists[row]; });
}

}  // namespace fanin::detail
