#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <type_traits>
#include <utility>

// Compile-time reflection on the members of a trivially copyable struct, as far as C++20 allows.

namespace fanin::detail {

/// `std::bit_cast` is a constant expression only if no member at any depth is a pointer, a reference or a
/// union. Most structs pass this, which costs the compiler far less than `members_pass`.
template <class T>
concept OnlyNumbers = std::is_trivially_copyable_v<T> && sizeof(T) <= (1 << 16) && requires {
  typename std::bool_constant<(static_cast<void>(std::bit_cast<T>(std::array<unsigned char, sizeof(T)>{})),
                               true)>;
};

namespace probing {

/// Converts to any type, and so can initialise any member. The conversion is `noexcept` only if the type
/// passes `Test`.
template <template <class> class Test>
struct Initialiser {
  template <class Member>
  operator Member() const noexcept(Test<Member>::value);
};

template <class>
struct Anything : std::true_type {};

template <template <class> class Test, std::size_t>
Initialiser<Test> initialiser() noexcept;

template <class T, class Indices>
inline constexpr bool takes = false;
template <class T, std::size_t... I>
inline constexpr bool takes<T, std::index_sequence<I...>> = requires { T{initialiser<Anything, I>()...}; };

template <class T, std::size_t count>
inline constexpr bool takes_initialisers = takes<T, std::make_index_sequence<count>>;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
template <class T, template <class> class Test, std::size_t... I>
consteval bool all_pass(std::index_sequence<I...> /*members*/) {
  // A member's own constructor may be `noexcept(false)`. That must not count as failing the test.
  return noexcept(T{initialiser<Test, I>()...}) || !noexcept(T{initialiser<Anything, I>()...});
}
#pragma GCC diagnostic pop

/// Each element of a C array counts as a member.
inline constexpr std::size_t most_members = 1 << 13;

/// The largest number of initialisers that `T` accepts, given that it accepts `known`. A galloping search:
/// the step doubles, then halves.
template <class T, std::size_t known, std::size_t step = 1, bool rising = true>
consteval std::size_t count_members() {
  if constexpr (step == 0 || known >= most_members) {
    return known;
  } else if constexpr (takes_initialisers<T, known + step>) {
    return count_members < T, known + step, rising ? step * 2 : step / 2, rising > ();
  } else {
    return count_members<T, known, step / 2, false>();
  }
}

/// Members without a default constructor need an initialiser, so small counts may fail. Finds a count to
/// start from.
template <class T, std::size_t least = 0>
consteval std::size_t count_members_from() {
  if constexpr (takes_initialisers<T, least>) {
    return count_members<T, least>();
  } else if constexpr (least < 64) {
    return count_members_from<T, least + 1>();
  } else {
    return 0;
  }
}

}  // namespace probing

/// Whether no member of the aggregate `T` is a reference, and the type of each passes `Test`.
template <class T, template <class> class Test>
consteval bool members_pass() {
  if constexpr (!std::is_copy_assignable_v<T> && !std::is_standard_layout_v<T>) {
    return false;  // The marks of a reference.
  } else {
    constexpr std::size_t count = probing::count_members_from<T>();
    if constexpr (count > 0) return probing::all_pass<T, Test>(std::make_index_sequence<count>());
    return true;
  }
}

}  // namespace fanin::detail
