#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>

#include "fanin/schema.hpp"

namespace fanin {

/// A non-owning view of one rank's part of a column. Each action reads the caller's memory again, so that
/// memory must outlive the table's last action.
class Array {
 public:
  /// Returns the string in the element at `element`, whose size is `bytes`.
  using TextAt = std::string_view (*)(const char* element, std::size_t bytes);

  /// How the elements encode their values.
  enum class Layout : std::uint8_t {
    plain,
    utf32,      ///< Fixed-width strings of UTF-32, padded with zeros.
    offsets,    ///< String i is the bytes of `text` from element i to element i + 1.
    views,      ///< Arrow's string views, which point into `buffers`.
    bits,       ///< Bit-packed booleans, from bit `first_bit` of `data`.
    scaled,     ///< Decimals: integers of up to 128 bits, times 10^-`decimals`.
    half_float  ///< IEEE 754's binary16.
  };

  Array() = default;

  /// Numbers, `std::string`s or `std::string_view`s. Elements such as `std::array<double, 3>` or `float[3]`
  /// make an N x k column.
  template <std::ranges::contiguous_range Range>
    requires std::ranges::borrowed_range<Range>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): an Array is no range.
  Array(Range&& elements) : Array(std::ranges::data(elements), std::ranges::size(elements)) {}

  /// One member of each struct: `Array(particles, &Particle::mass)`.
  template <std::ranges::contiguous_range Range, class Struct, class Member>
    requires std::ranges::borrowed_range<Range>
  Array(Range&& structs, Member Struct::*member)
      : Array(std::ranges::empty(structs) ? nullptr : &(std::ranges::data(structs)->*member),
              std::ranges::size(structs), sizeof(std::ranges::range_value_t<Range>)) {}

  /// A strided array of `count` elements.
  template <class T>
  Array(const T* first, std::size_t count, std::ptrdiff_t stride_bytes = sizeof(T))
      : data(reinterpret_cast<const char*>(first)), rows(count), row_stride(stride_bytes) {
    describe(static_cast<T*>(nullptr));
  }

  /// An N x k column from a flat array in row-major order.
  template <class T>
  static Array matrix(const T* first, std::size_t rows, std::size_t components) {
    Array array(first, rows, static_cast<std::ptrdiff_t>(components * sizeof(T)));
    array.components = components;
    return array;
  }

  /// Fixed-width strings of `width` bytes. Trailing zeros and spaces are padding.
  static Array fixed_text(const char* first, std::size_t rows, std::size_t width);

  const char* data = nullptr;
  std::size_t rows = 0;
  std::ptrdiff_t row_stride = 0;  ///< In bytes.
  ColumnType type = ColumnType::text;
  std::size_t element_bytes = 0;
  std::size_t components = 0;           ///< k of an N x k column, and otherwise 0.
  std::ptrdiff_t component_stride = 0;  ///< In bytes. For column-major order, set both strides.
  TextAt text_at = nullptr;

  // More ways to mark a missing value.

  std::optional<std::array<char, 8>> fill;   ///< The bytes of a number that marks a missing value.
  const std::uint8_t* mask = nullptr;        ///< One byte for each element, row-major. Nonzero means missing.
  const std::uint8_t* valid_bits = nullptr;  ///< Arrow's validity bitmap, from `first_bit`. 0 means missing.
  std::size_t first_bit = 0;

  /// If set, the elements are indices into this array. A negative index is a missing value.
  std::shared_ptr<const Array> dictionary;

  Layout layout = Layout::plain;
  const char* text = nullptr;
  const void* const* buffers = nullptr;
  const std::int64_t* buffer_bytes = nullptr;
  int decimals = 0;

 private:
  template <class T, std::size_t K>
  void describe(std::array<T, K>* /*type*/) {
    describe(static_cast<T(*)[K]>(nullptr));
  }
  template <class T, std::size_t K>
  void describe(T (* /*type*/)[K]) {
    describe(static_cast<T*>(nullptr));
    components = K;
  }
  template <class T>
  void describe(T* /*type*/) {
    component_stride = element_bytes = sizeof(T);
    type = column_type_of<T>;
    if constexpr (!(std::integral<T> && sizeof(T) <= 8) && !std::same_as<T, float> &&
                  !std::same_as<T, double>) {
      static_assert(std::same_as<T, std::string> || std::same_as<T, std::string_view>,
                    "fanin: an array holds integers, floats, doubles, std::strings or std::string_views");
      text_at = [](const char* element, std::size_t /*bytes*/) -> std::string_view {
        return *reinterpret_cast<const T*>(element);
      };
    }
  }
};

struct NamedArray {
  std::string name;
  Array array;
  std::string units;
  std::string calendar;  ///< Of a time.
};

}  // namespace fanin
