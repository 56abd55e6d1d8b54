#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "fanin/detail/base/memory.hpp"

namespace fanin::table {

/// A growing array of plain values. New items are not zeroed, and a vector may be read or written past the
/// last.
template <class T>
class PaddedItems {
 public:
  static_assert(std::is_trivially_copyable_v<T>);

  PaddedItems() = default;
  PaddedItems(const PaddedItems&) = delete;
  PaddedItems& operator=(const PaddedItems&) = delete;
  ~PaddedItems() { release(); }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return items_; }
  std::span<T> all() { return {items_, size_}; }
  void clear() { size_ = 0; }

  /// Adds `count` items, and returns the first.
  T* extend(std::size_t count) {
    if (size_ + count > capacity_) [[unlikely]] {
      grow(size_ + count);
    }
    return items_ + std::exchange(size_, size_ + count);
  }
  /// The same in place of all earlier items.
  T* assign(std::size_t count) { return clear(), extend(count); }

 private:
  static constexpr std::size_t padding = 16;

  /// By leaps, as `make_room` does.
  void grow(std::size_t size) {
    const std::size_t capacity = size * (size * sizeof(T) < (1 << 20) ? 2 : 8);
    T* items = detail::LargeAllocator<T>().allocate(capacity + padding);
    std::copy_n(items_, size_, items);
    release();
    items_ = items;
    capacity_ = capacity;
  }
  void release() {
    if (items_ != nullptr) detail::LargeAllocator<T>().deallocate(items_, capacity_ + padding);
  }

  T* items_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace fanin::table
