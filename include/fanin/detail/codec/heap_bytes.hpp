#pragma once

#include <algorithm>

#include "fanin/detail/codec/codec.hpp"

namespace fanin::detail {

/// What the allocator adds to each allocation, and what a tree, list or hash container adds to each element.
inline constexpr std::size_t allocation_overhead = 16;
inline constexpr std::size_t node_overhead = 32 + allocation_overhead;

/// Estimates the heap memory that a range's elements own, from a sample of them.
template <class Range>
std::size_t sampled_heap_bytes(const Range& range) {
  const std::size_t size = std::ranges::size(range);
  if (RawBytes<std::ranges::range_value_t<Range>> || size == 0) return 0;
  const std::size_t sample = std::min<std::size_t>(16, size);
  const std::size_t stride = std::ranges::random_access_range<Range> ? size / sample : 1;
  std::size_t bytes = 0;
  auto item = std::ranges::begin(range);
  for (std::size_t i = 0; i < sample; ++i, std::advance(item, stride)) bytes += heap_bytes(*item);
  return bytes * size / sample;
}

/// Estimates the heap memory that `value` owns, in about constant time. A user's type is inspected through
/// its `serialize` function.
template <class T>
std::size_t heap_bytes(const T& value) {
  if constexpr (RawBytes<T>) {
    return 0;
  } else if constexpr (OwnSerialize<T>) {
    HeapCount count;
    Archive<HeapCount>(count) << value;
    return count.bytes - std::min(count.bytes, sizeof value);
  } else if constexpr (Tuple<T>) {
    return std::apply([](const auto&... members) { return (heap_bytes(members) + ... + std::size_t{0}); },
                      value);
  } else if constexpr (is_instance<T, std::optional>) {
    return value ? heap_bytes(*value) : 0;
  } else if constexpr (is_instance<T, std::variant>) {
    return std::visit([](const auto& member) { return heap_bytes(member); }, value);
  } else if constexpr (is_std_array<T>) {
    return sampled_heap_bytes(value);
  } else if constexpr (requires {
                         value.capacity();
                         typename T::value_type;
                       }) {
    const std::size_t bytes = value.capacity() * sizeof(typename T::value_type);
    const bool is_inline = value.capacity() <= T().capacity();
    return (is_inline ? 0 : bytes + allocation_overhead) + sampled_heap_bytes(value);
  } else if constexpr (Standard<T>) {
    const std::size_t overhead = std::ranges::random_access_range<T> ? 0 : node_overhead;
    return std::ranges::size(value) * (sizeof(typename T::value_type) + overhead) + sampled_heap_bytes(value);
  } else {
    return 0;
  }
}

inline constexpr std::size_t batch_bytes = 256 << 10;

/// How many records of about `bytes` bytes each make a batch.
constexpr std::size_t rows_per_batch(std::size_t bytes) {
  return std::clamp<std::size_t>(batch_bytes / bytes, 1, batch_rows);
}

}  // namespace fanin::detail
