#pragma once

#include <concepts>
#include <functional>
#include <limits>
#include <memory>
#include <type_traits>
#include <utility>

// How users' functions are called.

namespace fanin::detail {

/// An element without a destructor may be the very bytes of a cache, so it is never handed out for change.
template <class T>
inline constexpr bool maybe_shared = std::is_trivially_destructible_v<T>;

template <class T>
using Passed = std::conditional_t<maybe_shared<T>, const T&, T&&>;

template <class T>
Passed<T> pass(T& item) {
  return static_cast<Passed<T>>(item);
}

/// Calls `use` with an item that is not needed afterwards, in the cheapest form that it accepts: moved in
/// where that is possible, and as a copy where a shared item would be changed.
template <class Use, class T>
auto feed(Use&& use, T& item) {
  if constexpr (std::invocable<Use&, Passed<T>>) {
    return std::invoke(use, pass(item));
  } else {
    std::conditional_t<maybe_shared<T>, T, T&> own = item;
    return std::invoke(use, static_cast<std::conditional_t<std::invocable<Use&, T&&>, T&&, T&>>(own));
  }
}

template <class F, class T>
using FeedResult = decltype(feed(std::declval<F&>(), std::declval<T&>()));

/// The same for `function(item, emit)`.
template <class F, class T, class Emit>
void feed(F& function, T& item, Emit& emit) {
  feed(
      [&]<class Item>(Item && passed) requires std::invocable<F&, Item, Emit&> {
        function(std::forward<Item>(passed), emit);
      },
      item);
}

/// Unsigned accumulators are left to wrap.
template <class From, class To>
concept Narrows = std::signed_integral<To> &&
                  (std::floating_point<From> || (std::integral<From> && sizeof(From) > sizeof(To)));

[[noreturn]] void throw_narrow_accumulator();

/// As with `std::accumulate`, a zero written as `0` makes the accumulator an `int`. What that cuts off is an
/// error.
template <std::integral C, class Result>
C without_loss(Result result) {
  const bool in_range =
      std::integral<Result> || (result >= static_cast<Result>(std::numeric_limits<C>::min()) &&
                                result / 2 < static_cast<Result>(std::numeric_limits<C>::max() / 2 + 1));
  if (!in_range || static_cast<Result>(static_cast<C>(result)) != result) throw_narrow_accumulator();
  return static_cast<C>(result);
}

/// Merges `item` into `into`. A function that returns `void` updates its first argument; any other gets it
/// moved in, and returns the result.
template <class F, class C, class T>
void merge_into(F& function, C& into, T& item) {
  const auto merge = [&]<class Item>(Item && passed)
    requires std::invocable<F&, C&&, Item> || std::invocable<F&, C&, Item>
  {
    using First = std::conditional_t<std::invocable<F&, C&&, Item>, C&&, C&>;
    using Result = std::invoke_result_t<F&, First, Item>;
    if constexpr (std::is_void_v<Result>) {
      if constexpr (std::invocable<F&, C&, Item> && requires { std::function(function); }) {
        static_assert(
            std::same_as<First, C&>,
            "fanin: a merging function that returns void must take its first argument by reference");
      }
      std::invoke(function, into, std::forward<Item>(passed));
    } else if constexpr (std::same_as<std::remove_cvref_t<Result>, C> && std::is_reference_v<Result>) {
      auto&& result = std::invoke(function, static_cast<First>(into), std::forward<Item>(passed));
      if (std::addressof(result) != std::addressof(into)) into = std::forward<Result>(result);
    } else if constexpr (Narrows<Result, C>) {
      into = without_loss<C>(std::invoke(function, static_cast<First>(into), std::forward<Item>(passed)));
    } else {
      into = std::invoke(function, static_cast<First>(into), std::forward<Item>(passed));
    }
  };
  feed(merge, item);
}

}  // namespace fanin::detail
