#pragma once

#include <bit>
#include <concepts>
#include <optional>
#include <string>
#include <vector>

namespace fanin {

enum class ColumnType {
  cell,    ///< From a text file. Parsed as a number or a string, depending on its use.
  number,  ///< A computed number: an integer or a float, depending on its operands.
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float32,
  float64,
  text,
};

/// The type of a column that holds values of the C++ type `T`.
template <class T>
inline constexpr ColumnType column_type_of =
    std::integral<T> ? static_cast<ColumnType>(
                           static_cast<int>(std::is_signed_v<T> ? ColumnType::int8 : ColumnType::uint8) +
                           std::countr_zero(sizeof(T)))
    : std::same_as<T, float> ? ColumnType::float32
    : std::floating_point<T> ? ColumnType::float64
                             : ColumnType::text;
template <class T>
inline constexpr ColumnType column_type_of<std::optional<T>> = column_type_of<T>;

/// What is known of a column before any row is read.
struct ColumnSchema {
  std::string name;
  ColumnType type = ColumnType::cell;
  std::string units;
  std::string calendar;                 ///< Of a time, if its source names one.
  std::vector<std::string> dimensions;  ///< The grid dimensions that it spans. A coordinate spans itself.
};

using Schema = std::vector<ColumnSchema>;

}  // namespace fanin
