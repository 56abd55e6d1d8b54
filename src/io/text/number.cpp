#include "io/text/number.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <string>

#include "fanin/base/error.hpp"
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

bool reads_as_number(std::string_view cell, char decimal_point) {
  return !std::holds_alternative<std::string_view>(parse_cell(cell, decimal_point));
}

/// Whether a cell is digits, perhaps with a sign, among marks such as commas and no-break spaces.
bool has_grouped_digits(std::string_view cell) {
  if (cell.starts_with('-')) cell.remove_prefix(1);
  return !cell.empty() && text::is_digit(cell.front()) && text::is_digit(cell.back()) &&
         cell.find_first_not_of("0123456789,.' \xC2\xA0\xE2\x80\xAF") == std::string_view::npos;
}

/// A word for the shell.
std::string as_argument(std::string_view word) {
  const auto is_safe = [](char c) {
    return text::is_digit(c) || (lower_case(c) >= 'a' && lower_case(c) <= 'z') || c == '.' || c == '/' ||
           c == '_';
  };
  if (word.size() <= 20 && std::ranges::all_of(word, is_safe)) return std::string(word);
  if (word.size() > 20 || word.find('\'') != std::string_view::npos || detail::printable(word) != word)
    return "TEXT";
  return fmt::format("'{}'", word);
}

}  // namespace

bool is_number_with_commas(std::string_view cell) {
  return cell.find(',') != std::string_view::npos && (has_grouped_digits(cell) || reads_as_number(cell, ','));
}

std::string why_not_a_number(std::string_view cell, char decimal_point) {
  const std::string shown = detail::in_quotes(cell);
  if (reads_as_number(cell, decimal_point == '.' ? ',' : '.')) {
    return fmt::format(
        "{} is not a number (for decimal {} --decimal-comma; thousands separators are not read)", shown,
        decimal_point == '.' ? "commas, pass" : "points, leave out");
  }
  if (!has_grouped_digits(cell)) {
    return fmt::format("{} is not a number (if it means missing, pass --missing {})", shown,
                       as_argument(cell));
  }
  return shown + (std::ranges::all_of(cell.substr(1), text::is_digit)
                      ? " is a whole number beyond 128 bits (write it with an exponent)"
                      : " is not a number (if it has thousands separators, save the table without them)");
}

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
  if (used != 0 && used < body.size() && lower_case(body[used]) == 'd') {
    std::string from_fortran(body);
    from_fortran[used] = 'e';
    used = parse_float(from_fortran, decimal_point, value);
  }
  if (used != body.size()) return is_missing_marker(trimmed) ? Value{} : Value{cell};
  if (std::isnan(value)) return {};
  if (std::isinf(value) && lower_case(body.front()) != 'i') return cell;
  return value * (negative ? -1.0 : 1.0);
}

}  // namespace fanin::io
