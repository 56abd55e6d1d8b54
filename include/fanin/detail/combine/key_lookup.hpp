#pragma once

#include <utility>

#include "fanin/detail/base/invoke.hpp"
#include "fanin/detail/codec/heap_bytes.hpp"
#include "fanin/detail/combine/group_index.hpp"
#include "fanin/detail/combine/key.hpp"

namespace fanin::detail {

/// How `GroupIndex::look_up` compares a batch of typed records with the groups so far. Both have their key in
/// `first`. A derived class adds `found` and `absent`.
template <class Record, class Entry>
struct KeyLookup {
  using Key = decltype(Entry::first);

  Record* records;
  Entry* entries;  ///< With room for all of the batch, so that they do not move.

  [[gnu::always_inline]] std::uint64_t hash(std::size_t row) const {
    prefetch_ahead(records + row);
    return hash_key(records[row].first);
  }
  std::uint64_t quick_hash(std::size_t row) const
    requires IntegerKey<Key>
  {
    return spread(records[row].first);
  }
  std::uint64_t quick_hash_of(std::size_t group) const { return spread(entries[group].first); }
  [[gnu::always_inline]] bool equal(std::size_t row, std::size_t group) const {
    return same_key(records[row].first, entries[group].first);
  }
  [[gnu::always_inline]] void prefetch(std::size_t group) const { __builtin_prefetch(&entries[group].first); }

  /// Makes a new group's key canonical, and returns its bytes on the heap.
  static std::size_t adopt(Entry& entry) {
    make_canonical(entry.first);
    return heap_bytes(entry.first);
  }

 private:
  static std::uint64_t spread(const Key& key) {
    return spread_integer(static_cast<std::uint64_t>(key)) >> 32;
  }
};

}  // namespace fanin::detail
