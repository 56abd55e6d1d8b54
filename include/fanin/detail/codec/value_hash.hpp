#pragma once

#include "fanin/detail/codec/codec.hpp"

namespace fanin::detail {

/// Hashes the visible contents of a value, the same in every run of a program. Unlike the encoding, it
/// ignores padding. It also ignores pointers, and raw structs that contain a union.
template <class T>
std::uint64_t value_hash([[maybe_unused]] const T& value) {
  ValueHash sum;
  [[maybe_unused]] const auto add = [&](const auto& part) {
    sum.hash = hash_words(sum.hash, value_hash(part));
  };
  if constexpr (OwnSerialize<T>) {
    Archive<ValueHash>(sum) << value;
  } else if constexpr (std::floating_point<T>) {
    return std::bit_cast<std::uint64_t>(static_cast<double>(value));
  } else if constexpr (Tuple<T>) {
    std::apply([&](const auto&... parts) { (add(parts), ...); }, value);
  } else if constexpr (is_instance<T, std::optional>) {
    add(value.has_value());
    if (value) add(*value);
  } else if constexpr (is_instance<T, std::variant>) {
    add(value.index());
    std::visit(add, value);
  } else if constexpr (Standard<T>) {
    add(std::ranges::size(value));
    for (const typename T::value_type& part : value) add(part);
  } else if constexpr (OnlyNumbers<T> && std::has_unique_object_representations_v<T>) {
    sum.append({reinterpret_cast<const char*>(&value), sizeof value});
  } else if constexpr (OnlyNumbers<T>) {
#if __has_builtin(__builtin_clear_padding)
    T copy = value;
    __builtin_clear_padding(&copy);
    sum.append({reinterpret_cast<const char*>(&copy), sizeof copy});
#else
    // Clang passes the members to a function like printf. Their names, and arrays, come as pointers.
    const auto add_number = [&]<class Shown>(Shown shown) {
      if constexpr (!std::is_pointer_v<Shown>) add(shown);
    };
    const auto add_numbers = [&](auto... shown) { (add_number(shown), ...); };
    if constexpr (std::is_class_v<T>) __builtin_dump_struct(&value, add_numbers);
#endif
  }
  return sum.hash;
}

}  // namespace fanin::detail
