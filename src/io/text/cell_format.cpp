#include <algorithm>

#include "fanin/detail/io/column.hpp"
#include "io/text/characters.hpp"
#include "io/text/number.hpp"

namespace fanin::io {
namespace {

/// Compares exactly, so that -999.0 is -999.
bool is_same_number(const Value& left, const Value& right) {
  const auto is_whole_of = [](const Value& whole, const Value& other) {
    const auto* real = std::get_if<double>(&other);
    if (real == nullptr) return false;
    if (const auto* wide = std::get_if<Int128>(&whole)) return order_of_whole_and_real(*wide, *real) == 0;
    const auto* integer = std::get_if<std::int64_t>(&whole);
    return integer != nullptr && order_of_whole_and_real(*integer, *real) == 0;
  };
  return left == right || is_whole_of(left, right) || is_whole_of(right, left);
}

}  // namespace

Value parse_marker(std::string_view marker, char decimal_point) {
  return parse_cell(marker, marker.find('.') != std::string_view::npos ? '.' : decimal_point);
}

Value CellFormat::parse(std::string_view cell) const {
  const Value value = parse_cell(cell, decimal_point);
  const bool is_text = std::holds_alternative<std::string_view>(value);
  const auto marks = [&](const std::string& marker) {
    if (marker == cell) return true;
    return !is_text && may_be_number(marker) && is_same_number(parse_marker(marker, decimal_point), value);
  };
  return std::ranges::any_of(missing, marks) ? Value{} : value;
}

Value CellFormat::parse_number(std::string_view cell) const {
  const Value value = parse(cell);
  if (!std::holds_alternative<std::string_view>(value)) return value;
  const std::string_view word = text::trim(cell, ' ');
  if (equal_ignoring_case(word, "true")) return std::int64_t{1};
  return equal_ignoring_case(word, "false") ? Value{std::int64_t{0}} : value;
}

}  // namespace fanin::io
