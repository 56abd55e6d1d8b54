#pragma once

#include <span>
#include <utility>

#include "fanin/detail/base/invoke.hpp"
#include "fanin/detail/combine/heap_gauge.hpp"
#include "fanin/detail/combine/key_lookup.hpp"

namespace fanin::detail {

/// Typed keys and their combiners, side by side in the order of first appearance.
template <class Functions>
class CombinerMap {
 public:
  using K = typename Functions::Key;
  using V = typename Functions::Value;
  using C = typename Functions::Combiner;
  using Entry = std::pair<K, C>;

  explicit CombinerMap(Functions& functions) : functions_(&functions) {}
  void use(Functions& functions) { functions_ = &functions; }

  std::span<Entry> entries() { return entries_; }
  std::span<const Entry> entries() const { return entries_; }
  std::span<const std::uint64_t> hashes() const { return index_.hashes(); }
  std::size_t bytes() const {
    return index_.bytes() + entries_.size() * sizeof(Entry) + key_heap_ + gauge_.bytes();
  }
  /// The most records to add at once.
  std::size_t step() const { return RawBytes<C> ? rows_per_batch(sizeof(Entry)) : gauge_.step(); }

  void clear() {
    index_.clear();
    entries_.clear();
    gauge_.clear();
    key_heap_ = 0;
  }

  // Both move from the records.

  void add_values(std::span<std::pair<K, V>> records) {
    add(records, functions_->merge_value,
        [this](V& value) -> C { return feed(functions_->create_combiner, value); });
  }
  void add_combiners(std::span<Entry> records) {
    add(records, functions_->merge_combiners, [](C& combiner) -> C { return pass(combiner); });
  }

 private:
  template <class Item, class Merge, class Create>
  struct Lookup : KeyLookup<std::pair<K, Item>, Entry> {
    using Base = KeyLookup<std::pair<K, Item>, Entry>;
    using Base::entries;
    using Base::records;

    CombinerMap& map;
    Merge& merge;
    Create create;

    [[gnu::always_inline]] void prefetch(std::size_t group) const {
      Base::prefetch(group);
      if constexpr (64 % sizeof(Entry) != 0) __builtin_prefetch(&entries[group].second);
    }
    bool has_far_keys() const { return map.key_heap_ > map.entries_.size() * 16; }
    [[gnu::always_inline]] void prefetch_far(std::size_t group) const
      requires IsString<K>
    {
      __builtin_prefetch(entries[group].first.data());
      __builtin_prefetch(entries[group].first.data() + entries[group].first.size());
    }
    void found(std::size_t row, std::size_t group) {
      merge_into(merge, entries[group].second, records[row].second);
    }
    void absent(std::size_t row) {
      map.key_heap_ +=
          Base::adopt(map.entries_.emplace_back(pass(records[row].first), create(records[row].second)));
    }
  };

  template <class Item, class Merge, class Create>
  void add(std::span<std::pair<K, Item>> records, Merge& merge, Create create) {
    make_room(entries_, entries_.size() + records.size());
    index_.look_up(records.size(),
                   Lookup<Item, Merge, Create>{{records.data(), entries_.data()}, *this, merge, create});
    if constexpr (!RawBytes<C>) {
      if (records.empty()) return;
      gauge_.added(records.size(), entries_.size(), [this] {
        std::size_t bytes = 0;
        for (const Entry& entry : entries_) bytes += heap_bytes(entry.second);
        return bytes;
      });
    }
  }

  Functions* functions_;
  GroupIndex index_;
  LargeVector<Entry> entries_;
  HeapGauge gauge_;
  std::size_t key_heap_ = 0;
};

}  // namespace fanin::detail
