#pragma once

#include <array>
#include <boost/serialization/serialization.hpp>
#include <concepts>
#include <functional>
#include <iterator>
#include <memory>
#include <optional>
#include <ranges>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include "fanin/detail/base/compact_string.hpp"
#include "fanin/detail/codec/members.hpp"

// Chooses how a type is serialised. Its own `serialize` function takes precedence. Otherwise a trivially
// copyable type is copied as bytes, and tuples, optionals, variants and containers go member by member.

namespace fanin::detail {

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Args>
inline constexpr bool is_instance<Template<Args...>, Template> = true;

template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t N>
inline constexpr bool is_std_array<std::array<T, N>> = true;

template <class T>
concept Tuple = is_instance<T, std::pair> || is_instance<T, std::tuple>;

/// Refers to bytes that it does not own.
template <class T>
concept Borrowed = std::is_pointer_v<T> || std::is_reference_v<T> || is_instance<T, std::reference_wrapper> ||
                   std::ranges::borrowed_range<T> || std::derived_from<T, std::string_view>;

template <class T>
concept IsString = std::same_as<T, std::string> || std::same_as<T, CompactString>;

template <class T>
concept Sequence =
    IsString<T> || (std::ranges::sized_range<T> && requires(T& sequence, typename T::value_type item) {
      sequence.clear();
      sequence.push_back(std::move(item));
    });

template <class T>
concept Associative = std::ranges::sized_range<T> && requires(T& set) {
  typename T::key_type;
  set.clear();
};

namespace probing {

/// Declares a `serialize` as general as Boost's fallback, so a call is ambiguous unless the type has a more
/// specific overload.
struct Archive {};
template <class A, class T>
void serialize(A&, T&, unsigned);

template <class T>
concept HasFreeSerialize = requires(Archive& archive, T& value, boost::serialization::version_type version) {
  serialize(archive, value, version);
};

/// Detects even a private member: its name becomes ambiguous in a class that also inherits this one.
struct Rival {
  int serialize;
};
template <class T>
struct WithRival : T, Rival {};

template <class T>
concept HasMemberSerialize =
    (std::is_class_v<T> && !std::is_final_v<T> && !requires { &WithRival<T>::serialize; }) ||
    requires(T& value, Archive& archive) { value.serialize(archive, 0U); };

}  // namespace probing

template <class T>
concept Standard = Tuple<T> || is_std_array<T> || is_instance<T, std::optional> ||
                   is_instance<T, std::variant> || Sequence<T> || Associative<T>;

/// Boost's headers also give standard templates `serialize` functions. Those are ignored: they are slower,
/// and their visibility depends on what a file includes. This tells them from a user's type with a similar
/// interface.
template <class T>
inline constexpr bool is_library_type = is_std_array<T>;
template <template <class...> class Template, class... Args>
inline constexpr bool is_library_type<Template<Args...>> =
    Standard<Template<Args...>> &&
    (!std::ranges::range<Template<Args...>> || (is_instance<Args, std::allocator> || ...));

template <class T>
concept OwnSerialize = std::is_class_v<T> && (probing::HasMemberSerialize<T> ||
                                              (!is_library_type<T> && probing::HasFreeSerialize<T>));

/// The types that a `Standard` type is made of, as a tuple type.
template <class T>
struct PartsOf {
  using type = std::tuple<>;
};
template <template <class...> class Template, class... Parts>
  requires(Tuple<Template<Parts...>> || is_instance<Template<Parts...>, std::variant>)
struct PartsOf<Template<Parts...>> {
  using type = std::tuple<std::remove_const_t<Parts>...>;
};
template <class T>
  requires(is_std_array<T> || is_instance<T, std::optional> || Sequence<T> || Associative<T>)
struct PartsOf<T> {
  using type = std::tuple<typename T::value_type>;
};

template <class T, template <class> class Test, class Parts = typename PartsOf<T>::type>
inline constexpr bool all_parts = false;
template <class T, template <class> class Test, class... Parts>
inline constexpr bool all_parts<T, Test, std::tuple<Parts...>> = (Test<Parts>::value && ...);

template <class T>
struct HoldsNoAddress;

/// Only an aggregate's members can be inspected. Any other class is assumed to hold no pointer.
template <class T>
consteval bool members_hold_no_address() {
  if constexpr (std::is_aggregate_v<T> && std::is_class_v<T> && std::is_trivially_copyable_v<T> &&
                !Standard<T>) {
    if constexpr (!OnlyNumbers<T>) return members_pass<T, HoldsNoAddress>();
  }
  return true;
}

/// The test for a member of a struct that is copied as bytes. The member's own `serialize` function would not
/// be called there, so it does not count.
template <class T>
struct HoldsNoAddress
    : std::bool_constant<!Borrowed<T> && all_parts<T, HoldsNoAddress> && members_hold_no_address<T>()> {};

template <class T>
concept OwnsMembers = OwnSerialize<T> || members_hold_no_address<T>();

template <class T>
struct OwnsBytes : std::bool_constant<!Borrowed<T> && OwnsMembers<T> && all_parts<T, OwnsBytes>> {};

template <class T>
struct IsRawBytes
    : std::bool_constant<!Borrowed<T> && !OwnSerialize<T> && OwnsMembers<T> &&
                         (Tuple<T> || std::is_trivially_copyable_v<T>)&&all_parts<T, IsRawBytes>> {};

template <class T>
struct IsEncodable : std::bool_constant<IsRawBytes<T>::value || OwnSerialize<T> ||
                                        (Standard<T> && all_parts<T, IsEncodable>)> {};

/// Stored and sent as it lies in memory.
template <class T>
concept RawBytes = IsRawBytes<T>::value;

template <class T>
struct HasBlank : std::bool_constant<RawBytes<T> || std::is_default_constructible_v<T> ||
                                     (Tuple<T> && all_parts<T, HasBlank>)> {};

/// Fails to compile, with one clear message, if `T` cannot be serialised. Callers instantiate the rest only
/// if it returns true, which avoids follow-on errors.
template <class T>
consteval bool check_storable() {
  constexpr bool owns = OwnsBytes<T>::value;
  constexpr bool encodable = IsEncodable<T>::value;
  constexpr bool constructible = HasBlank<T>::value;
  static_assert(owns,
                "fanin: elements must own their bytes, so use std::string or std::vector in place of a "
                "pointer, reference, span or string_view, also inside a struct");
  static_assert(
      !owns || encodable,
      "fanin: this type cannot be sent between ranks, so give it a Boost.Serialization serialize function");
  static_assert(!owns || !encodable || constructible,
                "fanin: a type with a serialize function needs a default constructor");
  return owns && encodable && constructible;
}

}  // namespace fanin::detail
