#pragma once

#include <concepts>
#include <functional>
#include <limits>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>

// How users' functions are called.

namespace fanin::detail {

/// A trivially destructible element may alias a cache's own bytes, so user code must not modify it.
template <class T>
inline constexpr bool maybe_shared = std::is_trivially_destructible_v<T>;

template <class T>
using Passed = std::conditional_t<maybe_shared<T>, const T&, T&&>;

template <class T>
Passed<T> pass(T& item) {
  return static_cast<Passed<T>>(item);
}

/// Passes an item that is no longer needed to `use`, in the cheapest form that it accepts: by move if
/// possible, and as a copy if `use` could modify a shared item.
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

/// Whether `function(item, after...)` can be called on a constant `F`, in one of `feed`'s forms.
template <class F, class T, class... After>
concept FeedsConst = std::invocable<const F&, Passed<T>, After...> ||
                     std::invocable<const F&, T&&, After...> || std::invocable<const F&, T&, After...>;

template <class F, class Into, class T>
concept MergesConstInto = std::invocable<const F&, Into, Passed<T>> || std::invocable<const F&, Into, T&&> ||
                          std::invocable<const F&, Into, T&>;

// As in Spark, each partition gets its own copy of a function, unless calling it cannot change its state. So
// a lambda that is not `mutable` is not copied, and may capture a large lookup table. An assignable type is
// not such a lambda, and may hide state behind a const call, as `std::function` does.

template <class F>
concept LikeALambda = !std::is_copy_assignable_v<F>;

template <class F, class T, class... After>
concept Stateless = std::is_empty_v<F> || (LikeALambda<F> && FeedsConst<F, T, After...>);

template <class F, class C, class T>
concept StatelessMerge =
    std::is_empty_v<F> || (LikeALambda<F> && (MergesConstInto<F, C&&, T> || MergesConstInto<F, C&, T>));

/// For a function that is called with just these arguments.
template <class F, class... Args>
concept StatelessOf = std::is_empty_v<F> || (LikeALambda<F> && std::invocable<const F&, Args...>);

/// The callable for one partition: a reference to a stateless function, and otherwise a copy. Bind it to
/// `auto&&`.
template <bool stateless, class F>
decltype(auto) own_copy(F& function) {
  static_assert(stateless || std::is_copy_constructible_v<F>,
                "fanin: each partition gets its own copy of a mutable function, so capture what cannot be "
                "copied by reference");
  if constexpr (stateless || !std::is_copy_constructible_v<F>) {
    return (function);
  } else {
    return F(std::as_const(function));
  }
}

[[noreturn]] void throw_narrow_accumulator();

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

/// As with `std::accumulate`, a zero written as `0` or `std::pair(0, 0)` gives an accumulator of `int`s.
/// Throws if storing `result` in it would truncate. Unsigned accumulators may wrap.
template <class C, class Result>
void check_fits(const Result& result) {
  if constexpr (std::integral<C> && std::floating_point<Result>) {
    constexpr C half_range = std::numeric_limits<C>::max() / 2 + 1;
    const bool in_range = result >= static_cast<Result>(std::numeric_limits<C>::min()) &&
                          result / 2 < static_cast<Result>(half_range);
    if (!in_range || static_cast<Result>(static_cast<C>(result)) != result) throw_narrow_accumulator();
  } else if constexpr (std::signed_integral<C> && std::integral<Result> && sizeof(Result) > sizeof(C)) {
    if (static_cast<Result>(static_cast<C>(result)) != result) throw_narrow_accumulator();
  } else if constexpr (TupleLike<C> && TupleLike<Result> && !std::same_as<C, Result>) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (check_fits<std::tuple_element_t<I, C>>(std::get<I>(result)), ...);
    }(std::make_index_sequence<std::tuple_size_v<C>>());
  }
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
    } else if constexpr (!std::same_as<Result, C>) {
      auto&& result = std::invoke(function, static_cast<First>(into), std::forward<Item>(passed));
      check_fits<C>(result);
      into = std::forward<Result>(result);
    } else {
      into = std::invoke(function, static_cast<First>(into), std::forward<Item>(passed));
    }
  };
  feed(merge, item);
}

}  // namespace fanin::detail
