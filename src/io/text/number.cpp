#include "io/text/number.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <string>

#include "io/text/characters.hpp"

namespace fanin::io {
namespace {

/// `digits` has nothing else. Gives `cell` if the number is too large.
inline Value parse_whole(std::string_view digits, bool negative, std::string_view cell) {
  constexpr std::size_t digits_that_fit = 18;
  std::int64_t head = 0;
  for (const char digit : digits | std::views::take(digits_that_fit)) head = head * 10 + (digit - '0');
  if (negative) head = -head;
  if (digits.size() <= digits_that_fit) return head;

  Int128 value = head;
  for (const char digit : digits.substr(digits_that_fit)) {
    if (__builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, negative ? '0' - digit : digit - '0', &value)) {
      return cell;
    }
  }
  if (value == static_cast<std::int64_t>(value)) return static_cast<std::int64_t>(value);
  return value;
}

/// Returns how many bytes of `text` were a float.
std::size_t parse_float(std::string_view text, char decimal_point, double& value) {
  const fast_float::parse_options options(fast_float::chars_format::general, decimal_point);
  return fast_float::from_chars_advanced(text.data(), text.data() + text.size(), value, options).ptr -
         text.data();
}

bool is_missing_marker(std::string_view text) {
  constexpr std::array<std::string_view, 4> markers{"na", "n/a", "#n/a", "null"};
  return std::ranges::any_of(markers, [&](auto marker) { return equal_ignoring_case(text, marker); });
}

/// Fortran drops the E of an exponent with three digits: `2.5-101`. `rest` is the exponent with its sign.
bool is_bare_exponent(std::string_view mantissa, std::string_view rest, char decimal_point) {
  if (rest.size() != 4 || (rest[0] != '-' && rest[0] != '+') ||
      !std::ranges::all_of(rest.substr(1), text::is_digit))
    return false;
  // The mantissa is 0.ddd, .ddd or d.ddd, and its first digit is not 0.
  const std::size_t point = mantissa.find(decimal_point);
  if (point > 1 || point + 1 == mantissa.size()) return false;
  const std::string_view fraction = mantissa.substr(point + 1);
  if (!std::ranges::all_of(fraction, text::is_digit) ||
      ((point == 0 || mantissa[0] == '0') && fraction[0] == '0'))
    return false;
  const int exponent = (rest[1] - '0') * 100 + (rest[2] - '0') * 10 + (rest[3] - '0');
  const bool may_be_range =
      fraction.size() < 3 && (exponent % 10 == 0 || exponent % 25 == 0);  // As 0.5-100 is.
  return exponent >= 100 && exponent <= 324 && !may_be_range;
}

}  // namespace

bool may_be_number(std::string_view cell) {
  if (cell.empty()) return false;
  const char first = lower_case(cell.front());
  return first < 'a' || first > 'z' || (first == 'i' && cell.size() > 2 && lower_case(cell[1]) == 'n');
}

Value parse_cell(std::string_view cell, char decimal_point) {
  if (!cell.empty() && std::ranges::all_of(cell, text::is_digit)) return parse_whole(cell, false, cell);
  const std::string_view trimmed = text::trim(cell, ' ');
  if (trimmed.empty()) return {};
  constexpr std::string_view typographic_minus = "\u2212";
  const std::size_t minus_bytes = trimmed.starts_with(typographic_minus) ? typographic_minus.size()
                                  : trimmed.front() == '-'               ? 1
                                                                         : 0;
  const bool negative = minus_bytes != 0;
  const std::string_view body = trimmed.substr(trimmed.front() == '+' ? 1 : minus_bytes);
  if (body.empty() || body.front() == '-') return cell;
  if (std::ranges::all_of(body, text::is_digit)) return parse_whole(body, negative, cell);

  double value = 0;
  std::size_t used = parse_float(body, decimal_point, value);
  if (used != 0 && used < body.size()) {
    const bool has_d = lower_case(body[used]) == 'd';
    if (has_d || is_bare_exponent(body.substr(0, used), body.substr(used), decimal_point)) {
      const std::string from_fortran = std::string(body).replace(used, has_d ? 1 : 0, "e");
      if (parse_float(from_fortran, decimal_point, value) == from_fortran.size()) used = body.size();
    }
  }
  if (used != body.size()) return is_missing_marker(trimmed) ? Value{} : Value{cell};
  if (std::isnan(value)) return {};
  if (std::isinf(value) && lower_case(body.front()) != 'i') return cell;
  return value * (negative ? -1.0 : 1.0);
}

}  // namespace fanin::io
