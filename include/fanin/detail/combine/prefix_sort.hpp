#pragma once

#include <algorithm>
#include <span>

#include "fanin/detail/base/memory.hpp"
#include "fanin/detail/combine/key.hpp"

// Sorting by a 64-bit prefix of each key, which needs no comparisons.

namespace fanin::detail {

/// Whether keys with one prefix are equal.
template <class K>
inline constexpr bool prefix_is_whole = std::is_arithmetic_v<K> && sizeof(K) <= 8;

template <class K>
concept TextKey = IsString<K> || std::same_as<K, std::string_view>;

/// Bits whose order is that of the numbers.
inline std::uint64_t ordered_bits(double number) {
  const auto bits = std::bit_cast<std::uint64_t>(number);
  return bits ^ (-(bits >> 63) | std::uint64_t{1} << 63);
}

/// A number that is never greater for a key that comes earlier. For strings, it is made of the eight bytes
/// from `skipped` on. It is 0 for keys that can only be compared.
template <class K>
std::uint64_t order_prefix(const K& key, std::size_t skipped = 0) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  if constexpr (std::floating_point<K>) {
    return ordered_bits(static_cast<double>(canonical(key)));
  } else if constexpr (prefix_is_whole<K>) {
    return static_cast<std::uint64_t>(key) ^ (std::is_signed_v<K> ? sign : 0);
  } else if constexpr (TextKey<K>) {
    std::uint64_t word = 0;
    if (key.size() >= skipped + sizeof word)
      return __builtin_bswap64(load<std::uint64_t>(key.data() + skipped));
    if (key.size() > skipped) std::memcpy(&word, key.data() + skipped, key.size() - skipped);
    return __builtin_bswap64(word);
  } else if constexpr (Tuple<K> && requires { requires std::tuple_size<K>::value > 0; }) {
    return order_prefix(std::get<0>(key));
  } else {
    return 0;
  }
}

/// `KeyLess` or its reverse.
struct KeyOrder {
  bool ascending = true;

  template <class K>
  bool operator()(const K& a, const K& b) const {
    return ascending ? KeyLess()(a, b) : KeyLess()(b, a);
  }
  template <class K>
  std::uint64_t prefix(const K& key, std::size_t skipped = 0) const {
    return order_prefix(key, skipped) ^ (ascending ? 0 : ~std::uint64_t{0});
  }
};

struct SortItem {
  std::uint64_t prefix;
  std::size_t index;
};

/// `scratch` has room for as many items.
void sort_by_prefix(std::span<SortItem> items, SortItem* scratch);

/// Sorts items whose keys, `key(index)`, agree in their first `skipped` bytes.
template <class KeyOf>
void sort_items(std::span<SortItem> items, SortItem* scratch, KeyOrder order, KeyOf key,
                std::size_t skipped) {
  using K = std::remove_cvref_t<decltype(key(0))>;
  constexpr std::size_t most_skipped = 256;
  for (SortItem& item : items) item.prefix = order.prefix(key(item.index), skipped);
  sort_by_prefix(items, scratch);
  for (auto first = items.begin(), end = first; !prefix_is_whole<K> && first != items.end(); first = end) {
    end =
        std::find_if(first, items.end(), [&](const SortItem& item) { return item.prefix != first->prefix; });
    if constexpr (TextKey<K>) {
      const auto goes_on = [&](const SortItem& item) { return key(item.index).size() > skipped + 8; };
      if (end - first > 2 && skipped < most_skipped && std::any_of(first, end, goes_on)) {
        sort_items({first, end}, scratch, order, key, skipped + 8);
        continue;
      }
    }
    if (end - first > 1)
      std::sort(first, end,
                [&](const SortItem& a, const SortItem& b) { return order(key(a.index), key(b.index)); });
  }
}

/// Gives the first `count` items the indices below `count`, in the order of `key(index)`. It uses as many
/// items again.
template <class KeyOf>
void sort_indices(std::size_t count, LargeVector<SortItem>& items, KeyOrder order, KeyOf key) {
  if (items.size() < 2 * count) items.resize(2 * count);
  for (std::size_t i = 0; i < count; ++i) items[i].index = i;
  sort_items({items.data(), count}, items.data() + count, order, key, 0);
}

/// For each prefix, the number of `bounds` (which are sorted) below it.
void count_bounds_below(std::span<const std::uint64_t> prefixes, std::span<const std::uint64_t> bounds,
                        std::uint32_t* counts);

}  // namespace fanin::detail
