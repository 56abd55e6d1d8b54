#pragma once

#include <limits>
#include <optional>

#include "fanin/detail/io/column.hpp"

// Small helpers for numbers, which expressions and times share.
namespace fanin::table {

inline bool is_missing(const io::Value& value) { return std::holds_alternative<std::monostate>(value); }

inline std::optional<io::Int128> as_whole(const io::Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return *integer;
  if (const auto* wide = std::get_if<io::Int128>(&value)) return *wide;
  return std::nullopt;
}

/// NaN unless the value is a number.
inline double as_real(const io::Value& value) {
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* wide = std::get_if<io::Int128>(&value)) return static_cast<double>(*wide);
  return std::numeric_limits<double>::quiet_NaN();
}

/// -1, 0 or 1.
template <class T>
constexpr int three_way(T left, T right) {
  return static_cast<int>(left > right) - static_cast<int>(left < right);
}

/// Floor division. `divisor` must be positive.
template <class Whole>
constexpr Whole divide_down(Whole dividend, std::type_identity_t<Whole> divisor) {
  return dividend / divisor - static_cast<int>(dividend % divisor < 0);
}

/// The remainder of floor division. `divisor` must not be 0.
template <class Whole>
constexpr Whole floor_remainder(Whole dividend, Whole divisor) {
  if (divisor == -1) return 0;
  const Whole remainder = dividend % divisor;
  return remainder != 0 && (remainder < 0) != (divisor < 0) ? remainder + divisor : remainder;
}

}  // namespace fanin::table
