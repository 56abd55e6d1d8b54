#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <ranges>
#include <stdexcept>
#include <utility>

namespace fanin {

/// The values of one group. Most groups are tiny, so two elements lie inline; more move to a heap array of 8,
/// which doubles. Elements are contiguous either way. Growing or moving the buffer invalidates iterators.
template <class T>
class CompactBuffer {
 public:
  using value_type = T;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using reference = T&;
  using const_reference = const T&;
  using iterator = T*;
  using const_iterator = const T*;

  CompactBuffer() noexcept {}  // NOLINT(modernize-use-equals-default): the union forbids it
  CompactBuffer(std::initializer_list<T> items) : CompactBuffer() { append(items); }
  template <std::input_iterator Iterator>
  CompactBuffer(Iterator first, Iterator last) : CompactBuffer() {
    for (; first != last; ++first) emplace_back(*first);
  }
  CompactBuffer(const CompactBuffer& other) : CompactBuffer() { append(other); }
  CompactBuffer(CompactBuffer&& other) noexcept(std::is_nothrow_move_constructible_v<T>) { take(other); }
  CompactBuffer& operator=(const CompactBuffer& other) {
    if (this != &other) *this = CompactBuffer(other);
    return *this;
  }
  CompactBuffer& operator=(CompactBuffer&& other) noexcept(std::is_nothrow_move_constructible_v<T>) {
    if (this == &other) return *this;
    release();
    take(other);
    return *this;
  }
  ~CompactBuffer() { release(); }

  size_type size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  size_type capacity() const noexcept { return capacity_; }
  T* data() noexcept { return capacity_ == inline_capacity ? inline_ : heap_; }
  const T* data() const noexcept { return capacity_ == inline_capacity ? inline_ : heap_; }

  iterator begin() noexcept { return data(); }
  iterator end() noexcept { return data() + size_; }
  const_iterator begin() const noexcept { return data(); }
  const_iterator end() const noexcept { return data() + size_; }
  const_iterator cbegin() const noexcept { return begin(); }
  const_iterator cend() const noexcept { return end(); }
  auto rbegin() const noexcept { return std::reverse_iterator(end()); }
  auto rend() const noexcept { return std::reverse_iterator(begin()); }

  T& operator[](size_type index) { return data()[index]; }
  const T& operator[](size_type index) const { return data()[index]; }
  T& at(size_type index) { return data()[checked(index)]; }
  const T& at(size_type index) const { return data()[checked(index)]; }
  T& front() { return *begin(); }
  const T& front() const { return *begin(); }
  T& back() { return end()[-1]; }
  const T& back() const { return end()[-1]; }

  void push_back(const T& item) { emplace_back(item); }
  void push_back(T&& item) { emplace_back(std::move(item)); }
  template <class... Args>
  T& emplace_back(Args&&... args) {
    extend(1, [&](T* place) { std::construct_at(place, std::forward<Args>(args)...); });
    return back();
  }
  void pop_back() { std::destroy_at(data() + --size_); }

  /// Copies a range to the end. It may be this buffer, or a part of it.
  template <std::ranges::forward_range Range>
  void append(const Range& items) {
    const auto count = static_cast<size_type>(std::ranges::distance(items));
    extend(count, [&](T* place) { std::uninitialized_copy_n(std::ranges::begin(items), count, place); });
  }
  void append(CompactBuffer&& other) {
    extend(other.size_, [&](T* place) { std::uninitialized_move_n(other.begin(), other.size_, place); });
  }

  void reserve(size_type capacity) {
    if (capacity > capacity_) reallocate(capacity, 0, [](T* /*place*/) {});
  }
  void resize(size_type size) {
    while (size_ > size) pop_back();
    extend(size - size_, [&](T* place) { std::uninitialized_value_construct_n(place, size - size_); });
  }
  void clear() noexcept { std::destroy_n(data(), std::exchange(size_, 0)); }

  friend bool operator==(const CompactBuffer& a, const CompactBuffer& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }
  friend bool operator<(const CompactBuffer& a, const CompactBuffer& b) {
    return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end());
  }

 private:
  static constexpr size_type inline_capacity = 2;
  static constexpr size_type first_heap_capacity = 8;

  size_type checked(size_type index) const {
    if (index >= size_) throw std::out_of_range("CompactBuffer::at");
    return index;
  }

  template <class Construct>
  void extend(size_type count, Construct construct) {
    if (count <= capacity_ - size_) [[likely]] {
      construct(end());
    } else {
      reallocate(size_ + count, count, construct);
    }
    size_ += count;
  }

  /// The new elements are made before the old ones move, because they may be copies of those.
  template <class Construct>
  void reallocate(size_type needed, size_type count, Construct construct) {
    if (needed > PTRDIFF_MAX / sizeof(T)) throw std::length_error("CompactBuffer is too long");
    const size_type capacity = std::max(first_heap_capacity, std::bit_ceil(needed));
    T* fresh = std::allocator<T>().allocate(capacity);
    size_type made = 0;
    try {
      construct(fresh + size_);
      made = count;
      std::uninitialized_move_n(data(), size_, fresh);
    } catch (...) {
      std::destroy_n(fresh + size_, made);
      std::allocator<T>().deallocate(fresh, capacity);
      throw;
    }
    const size_type size = size_;
    release();
    heap_ = fresh;
    size_ = size;
    capacity_ = capacity;
  }

  void release() noexcept {
    clear();
    if (capacity_ != inline_capacity) std::allocator<T>().deallocate(heap_, capacity_);
    capacity_ = inline_capacity;
  }

  void take(CompactBuffer& other) {
    if (other.capacity_ == inline_capacity) {
      std::uninitialized_move_n(other.inline_, other.size_, inline_);
      size_ = other.size_;
      other.clear();
    } else {
      heap_ = other.heap_;
      size_ = std::exchange(other.size_, 0);
      capacity_ = std::exchange(other.capacity_, inline_capacity);
    }
  }

  size_type size_ = 0;
  size_type capacity_ = inline_capacity;
  union {
    T inline_[inline_capacity];
    T* heap_;
  };
};

}  // namespace fanin
