#include "io/text/number.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "io/text/characters.hpp"

namespace fanin::io {
namespace {

/// `digits` has nothing else. Gives `cell` if the number is too large.
Value parse_whole(std::string_view digits, bool negative, std::string_view cell) {
  constexpr std::size_t digits_that_fit = 18;
  std::int64_t head = 0;
  for (const char digit : digits.substr(0, digits_that_fit)) head = head * 10 + (digit - '0');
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

}  // namespace

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, text::lower_case, text::lower_case);
}

Value parse_cell(std::string_view cell, char decimal_point) {
  const std::string_view trimmed = text::trim(cell, ' ');
  if (trimmed.empty()) return {};
  const bool negative = trimmed.front() == '-';
  const std::string_view body = trimmed.substr(negative || trimmed.front() == '+' ? 1 : 0);
  if (body.empty() || body.front() == '-') return cell;
  if (std::ranges::all_of(body, text::is_digit)) return parse_whole(body, negative, cell);

  double value = 0;
  std::size_t used = parse_float(body, decimal_point, value);
  if (used != 0 && used < body.size() && text::lower_case(body[used]) == 'd') {
    std::string from_fortran(body);
    from_fortran[used] = 'e';
    used = parse_float(from_fortran, decimal_point, value);
  }
  if (used != body.size()) return is_missing_marker(trimmed) ? Value{} : Value{cell};
  if (std::isnan(value)) return {};
  if (std::isinf(value) && text::lower_case(body.front()) != 'i') return cell;
  return value * (negative ? -1.0 : 1.0);
}

}  // namespace fanin::io
