#pragma once

#include <cstddef>
#include <ranges>
#include <utility>

#include "fanin/base/invoke.hpp"

namespace fanin {
namespace detail {

[[noreturn]] void throw_unequal_lengths(std::size_t left, std::size_t right);

/// Calls `visit(i)` for each i below `count`. At -O2, GCC vectorises only loops with a fixed count.
template <class Visit>
[[gnu::always_inline]] inline void in_blocks(std::size_t count, Visit visit) {
  constexpr std::size_t block = 16;
  std::size_t done = 0;
  for (; done + block <= count; done += block) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < block; ++i) visit(done + i);
  }
  for (; done < count; ++done) visit(done);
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
  [[gnu::noinline]] void into_left(T* __restrict left, const U* __restrict right, std::size_t count) const {
    detail::in_blocks(count, [&](std::size_t i) { detail::merge_into(op_, left[i], right[i]); });
  }
  template <class T>
  [[gnu::noinline]] void into_right(const T* __restrict left, T* __restrict right, std::size_t count) const {
    detail::in_blocks(count, [&](std::size_t i) {
      T merged = left[i];
      detail::merge_into(op_, merged, right[i]);
      right[i] = merged;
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
