#pragma once

#include <string_view>
#include <vector>

#include "table/expression/step_column.hpp"

namespace fanin::table::expression {

/// The type that an expression has, or is required to have. A column has `any`, and is read as the required
/// type.
enum class Type {
  number,
  text,
  any,      ///< A number if it reads as one, otherwise text.
  written,  ///< Only as a requirement: text as written, or a stored number.
  time,     ///< Only as a requirement: text, or numbers with time units.
};

/// Short-circuiting: in which rows the arguments after the first are evaluated.
enum class Guard {
  none,
  branches,     ///< The second where the first is true, the third where it is false.
  if_true,      ///< Where the first is true.
  unless_true,  ///< Where the first is false or missing.
};

/// How a function treats float32 arguments, other than the condition of an `if`.
enum class Float32 {
  widened,    ///< It computes in doubles.
  compared,   ///< A literal is first rounded to float32 if another argument is one.
  kept,       ///< The same, and the result is one of the arguments, apart from its sign.
  as_stored,  ///< The result is float32 if the first argument names a float32 attribute.
};

/// An operator or a function. Parameters of type `any` that come in a pair must agree with each other.
struct Function {
  std::string_view name;
  std::vector<Type> parameters;
  Type result;
  Kernel kernel;
  Guard guard = Guard::none;
  Float32 float32 = Float32::widened;
  bool variadic = false;    ///< The last parameter may be repeated.
  bool reads_file = false;  ///< Its result depends on the row's file.
  /// For `in`: returns false if no member lies between the two values. Strings are compared byte by byte.
  std::function<bool(const Value& least, const Value& greatest)> has_member_within;
};

/// Null if no function of this name takes so many arguments.
const Function* find_function(std::string_view name, std::size_t arguments);
/// For a message, when `find_function` has failed.
std::string why_no_function(std::string_view name, std::size_t arguments);
bool is_operator(std::string_view name);

// The function families that `find_function` searches, and their shared helpers.

std::vector<Function> arithmetic_functions();
std::vector<Function> comparison_functions();
std::vector<Function> file_functions();
std::vector<Function> logic_functions();
std::vector<Function> text_functions();
std::vector<Function> text_part_functions();
std::vector<Function> time_functions();

/// The same value in every row.
Kernel constant_kernel(const Value& value);
/// Whether its one argument is among `members`, which are all numbers or all text.
Function membership_function(const std::vector<Value>& members);
/// `from_epoch`, or a function of a time such as `year`, for seconds since 1970. `with_calendar` adds a
/// parameter: the column of times in whose calendar they are counted.
Function function_of_epoch(std::string_view name, bool with_calendar);
/// Empty if `pattern` is a regular expression.
std::string why_not_a_pattern(std::string_view pattern);

/// For a message: text in quotes, or a number.
std::string shown(const Value& value);
/// Whether a value that is not a size, duration or time is a marker for a missing one.
bool means_no_amount(const Value& value, const io::Origin& origin);

/// A position or a length. Nothing if it has a fraction.
inline std::optional<std::int64_t> as_count(double number) {
  const double bounded = std::clamp(number, -0x1p62, 0x1p62);
  const auto count = static_cast<std::int64_t>(bounded);
  return bounded == static_cast<double>(count) ? std::optional(count) : std::nullopt;
}

/// Empty text becomes missing, as an empty cell is.
inline void set_text_or_missing(io::ColumnBuffer& out, std::size_t row, std::string_view text) {
  text.empty() ? out.set_missing(row) : out.set_text(row, text);
}

/// Nothing for a missing cell, and otherwise whether the number is not 0.
inline std::optional<bool> truth(const io::Column& column, std::size_t row) {
  switch (column.kind(row)) {
    case Kind::missing: return std::nullopt;
    case Kind::integer: return column.numbers[row].integer != 0;
    case Kind::real: return column.numbers[row].real != 0;
    default: return true;
  }
}

/// A whole double as a whole number, if it fits in 64 bits.
inline void set_rounded(io::ColumnBuffer& out, std::size_t row, double whole) {
  if (whole >= -0x1p63 && whole < 0x1p63) {
    out.set_integer(row, static_cast<std::int64_t>(whole));
  } else {
    out.set_real(row, whole);
  }
}

inline constexpr std::string_view too_large =
    "the whole number needs more than 128 bits (multiply an operand by 1.0 to compute in floating point)";

}  // namespace fanin::table::expression
