#pragma once

#include <cstddef>
#include <ranges>
#include <utility>

#include "fanin/detail/base/invoke.hpp"

namespace fanin {
namespace detail {

[[noreturn]] void throw_unequal_lengths(std::size_t left, std::size_t right);

/// Calls `update(into[i], other[i])`. At -O2, GCC vectorises only loops with a fixed count and no overlap.
template <class T, class U, class Update>
[[gnu::noinline]] void update_each(T* __restrict into, const U* __restrict other, std::size_t count,
                                   Update update) {
  constexpr std::size_t block = 16;
  for (; count >= block; count -= block, into += block, other += block) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < block; ++i) update(into[i], other[i]);
  }
  for (std::size_t i = 0; i < count; ++i) update(into[i], other[i]);
}

}  // namespace detail

/// A merging function for vectors and arrays, made by `elementwise`.
template <class Op>
class Elementwise {
 public:
  explicit Elementwise(Op op) : op_(std::move(op)) {}

  template <std::ranges::contiguous_range Into, std::ranges::contiguous_range More>
  void operator()(Into& into, More&& more) const {
    const std::size_t count = std::ranges::size(more);
    if (count == 0) return;
    if constexpr (requires { into.assign(more.begin(), more.end()); }) {
      if (into.empty()) {
        if constexpr (std::same_as<Into, More>) {
          into = std::forward<More>(more);
        } else {
          into.assign(more.begin(), more.end());
        }
        return;
      }
    }
    if (std::ranges::size(into) != count) detail::throw_unequal_lengths(std::ranges::size(into), count);
    into_left(std::ranges::data(into), std::ranges::cdata(more), count);
  }

  // Both give `op(left[i], right[i])`. They differ in where it goes.

  template <class T, class U>
  void into_left(T* left, const U* right, std::size_t count) const {
    detail::update_each(left, right, count,
                        [this](T& into, const U& more) { detail::merge_into(op_, into, more); });
  }
  template <class T>
  void into_right(const T* left, T* right, std::size_t count) const {
    detail::update_each(right, left, count, [this](T& into, T merged) {
      detail::merge_into(op_, merged, into);
      into = merged;
    });
  }

 private:
  [[no_unique_address]] mutable Op op_;
};

/// Merges two vectors of one length by `op`, element by element. An empty vector leaves the other as it is.
/// As a tree's merging function it lets long vectors travel in segments, with the same result.
template <class Op>
Elementwise<Op> elementwise(Op op) {
  return Elementwise<Op>(std::move(op));
}

}  // namespace fanin
