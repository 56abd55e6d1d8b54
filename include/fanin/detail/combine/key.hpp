#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <string>

#include "fanin/detail/base/hash.hpp"
#include "fanin/detail/codec/traits.hpp"
#include "fanin/error.hpp"

// Hashing, equality and order of keys. They look inside tuples, optionals and sequences, so that -0.0 and
// 0.0 are one key wherever they stand, and so are all NaNs.

namespace fanin::detail {

template <class K>
concept HasStdHash = requires(const K& key) { std::hash<K>()(key); };
template <class K>
concept HasHashValue = requires(const K& key) { hash_value(key); };

template <class K>
concept IntegerKey = sizeof(K) <= 8 && (std::integral<K> || std::is_enum_v<K>);
template <class K>
concept ListKey = (Sequence<K> || is_std_array<K>)&&!IsString<K> && !OwnSerialize<K>;
template <class K>
concept CompositeKey = Tuple<K> || ListKey<K> || is_instance<K, std::optional>;

template <class K>
        struct ComparesByValue : std::bool_constant < !std::is_pointer_v<K> &&
    !std::is_array_v<K> && !requires {
  typename K::element_type;
} && all_parts < K, ComparesByValue >> {};

template <class K>
struct IsHashable : std::bool_constant<CompositeKey<K> ? all_parts<K, IsHashable>
                                                       : std::equality_comparable<K> &&
                                                             (HasStdHash<K> || HasHashValue<K>)> {};

/// Like `check_storable`, for keys.
template <class K>
consteval bool check_key() {
  constexpr bool by_value = ComparesByValue<K>::value;
  static_assert(by_value,
                "fanin: a pointer or C array cannot be a key, because it compares by address; use "
                "std::string, std::array or std::vector");
  if constexpr (by_value) {
    static_assert(
        IsHashable<K>::value,
        "fanin: a key needs operator== and a hash (std::hash, or a hash_value function beside the type)");
    if constexpr (IsHashable<K>::value) return check_storable<K>();
  }
  return false;
}

/// A string's buffer always has room for 15 bytes and a terminator, so 16 bytes of it can be read.
inline ShortBytes short_bytes(const std::string& text) {
#ifdef __GLIBCXX__
  static_assert(_GLIBCXX_USE_CXX11_ABI, "fanin needs the C++11 std::string");
#endif
  return ShortBytes::load_padded(text.data(), text.size()).tagged(text.size());
}

template <std::floating_point F>
F canonical(F number) {
  return std::isnan(number) ? std::numeric_limits<F>::quiet_NaN() : number == 0 ? F{0} : number;
}

/// Gives a new key the one form that stands for all that equal it.
template <class K>
void make_canonical(K& key) {
  if constexpr (std::floating_point<K>) {
    key = canonical(key);
  } else if constexpr (Tuple<K>) {
    std::apply([](auto&... parts) { (make_canonical(parts), ...); }, key);
  } else if constexpr (is_instance<K, std::optional>) {
    if (key) make_canonical(*key);
  } else if constexpr (ListKey<K>) {
    for (auto&& part : key) make_canonical(part);
  }
}

template <class K>
[[gnu::always_inline]] inline std::uint64_t hash_key(const K& key) {
  if constexpr (std::floating_point<K>) {
    return hash_words(std::bit_cast<std::uint64_t>(static_cast<double>(canonical(key))));
  } else if constexpr (IntegerKey<K>) {
    return hash_integer(static_cast<std::uint64_t>(key));
  } else if constexpr (std::same_as<K, CompactString>) {
    return key.hash();
  } else if constexpr (IsString<K>) {
    return key.size() <= ShortBytes::capacity ? short_bytes(key).hash() : hash_bytes(key);
  } else if constexpr (CompositeKey<K>) {
    std::uint64_t hash = 0;
    const auto add = [&](const auto& part) { hash = hash_words(hash, hash_key(part)); };
    if constexpr (Tuple<K>) {
      std::apply([&](const auto&... parts) { (add(parts), ...); }, key);
    } else if constexpr (ListKey<K>) {
      for (const typename K::value_type& part : key) add(part);
    } else if (key) {
      add(*key);
    }
    return hash;
  } else if constexpr (HasStdHash<K>) {
    return hash_words(std::hash<K>()(key));
  } else {
    return hash_words(hash_value(key));
  }
}

template <class K>
[[gnu::always_inline]] inline bool same_key(const K& a, const K& b) {
  if constexpr (std::floating_point<K>) {
    return a == b || (std::isnan(a) && std::isnan(b));
  } else if constexpr (std::same_as<K, std::string>) {
    if (std::max(a.size(), b.size()) <= ShortBytes::capacity) return short_bytes(a) == short_bytes(b);
    return a.size() == b.size() && same_long_bytes(a, b.data());
  } else if constexpr (Tuple<K>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return (same_key(std::get<I>(a), std::get<I>(b)) && ...);
    }(std::make_index_sequence<std::tuple_size_v<K>>());
  } else if constexpr (ListKey<K>) {
    return std::equal(
        a.begin(), a.end(), b.begin(), b.end(),
        [](const typename K::value_type& x, const typename K::value_type& y) { return same_key(x, y); });
  } else if constexpr (is_instance<K, std::optional>) {
    return a && b ? same_key(*a, *b) : !a && !b;
  } else {
    return a == b;
  }
}

/// `operator<`, but with NaN after every number, as in Spark.
struct KeyLess {
  template <class K>
  bool operator()(const K& a, const K& b) const {
    if constexpr (std::floating_point<K>) {
      return a < b || (std::isnan(b) && !std::isnan(a));
    } else if constexpr (Tuple<K>) {
      return [&]<std::size_t... I>(std::index_sequence<I...>) {
        bool less = false;
        (void)(((less = (*this)(std::get<I>(a), std::get<I>(b))) ||
                (*this)(std::get<I>(b), std::get<I>(a))) ||
               ...);
        return less;
      }(std::make_index_sequence<std::tuple_size_v<K>>());
    } else if constexpr (ListKey<K>) {
      return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(), *this);
    } else if constexpr (is_instance<K, std::optional>) {
      return a && b ? (*this)(*a, *b) : !a && b;
    } else {
      return a < b;
    }
  }
};

/// A key as an error message shows it.
template <class K>
std::string describe_key(const K& key) {
  if constexpr (IsString<K>) {
    return in_quotes(key);
  } else if constexpr (requires { std::to_string(key); }) {
    return std::to_string(key);
  } else if constexpr (Tuple<K>) {
    std::string text;
    std::apply(
        [&](const auto&... parts) { ((text += (text.empty() ? "" : ", ") + describe_key(parts)), ...); },
        key);
    return "(" + text + ")";
  } else if constexpr (requires { std::string(to_string(key)); }) {
    return in_quotes(to_string(key));
  } else {
    return "with hash " + std::to_string(hash_key(key));
  }
}

}  // namespace fanin::detail
