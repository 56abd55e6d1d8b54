#include "io/text/cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/text/characters.hpp"

#include "io/text/number.hpp"
#include "io/text/scan.hpp"

namespace fanin::io::text {
namespace {

bool is_text(const Value& value) { return std::holds_alternative<std::string_view>(value); }

/// Makes -999.0 equal to -999.
Value whole_if_exact(const Value& value) {
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr || std::abs(*real) > 0x1p53 || std::trunc(*real) != *real) return value;
  return static_cast<std::int64_t>(*real);
}

void read_keys(ColumnBuffer& column, std::size_t rows) {
  const auto cells = std::span(column.texts).first(rows);
  column.present = bit(Kind::text);
  if (std::ranges::none_of(cells, [](std::string_view cell) { return cell.empty(); })) return;
  column.present |= bit(Kind::missing);
  for (std::size_t row = 0; row < rows; ++row)
    column.kinds[row] = cells[row].empty() ? Kind::missing : Kind::text;
}

NumberForm form_of(std::string_view cell) {
  if (cell.empty() || !is_digit(cell.back())) return NumberForm::whole;
  const auto digits = static_cast<std::size_t>(std::ranges::count_if(cell.substr(1), is_digit)) + 1;
  if (cell.size() > 16 || digits + 1 < cell.size()) return NumberForm::scientific;
  return digits < cell.size() ? NumberForm::decimal : NumberForm::whole;
}

bool has_many_numbers_left(const ColumnBuffer& column, std::size_t rows) {
  std::size_t left = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const char last = *(column.texts[row].data() + column.texts[row].size() - 1);
    left +=
        static_cast<std::size_t>(column.kinds[row] == Kind::text) & static_cast<std::size_t>(is_digit(last));
  }
  return left > rows / 8;
}

/// A word for the shell.
std::string as_argument(std::string_view text) {
  const auto is_safe = [](char c) {
    return is_digit(c) || (lower_case(c) >= 'a' && lower_case(c) <= 'z') || c == '.' || c == '/' || c == '_';
  };
  if (text.size() <= 20 && std::ranges::all_of(text, is_safe)) return std::string(text);
  if (text.size() > 20 || text.find('\'') != std::string_view::npos || detail::printable(text) != text)
    return "TEXT";
  return fmt::format("'{}'", text);
}

}  // namespace

CellReader::CellReader(const ReadOptions& options)
    : decimal_point_(options.decimal_comma ? ',' : '.'), markers_(options.missing) {
  for (const std::string& marker : markers_) {
    const Value value = parse_cell(marker, marker.find('.') != std::string::npos ? '.' : decimal_point_);
    if (!is_text(value)) marked_numbers_.push_back(whole_if_exact(value));
    if (const auto* real = std::get_if<double>(&value)) marked_doubles_.push_back(*real);
    if (const auto* whole = std::get_if<std::int64_t>(&value))
      marked_doubles_.push_back(static_cast<double>(*whole));
  }
}

bool CellReader::is_marked(std::string_view cell, const Value& value) const {
  if (is_text(value)) return std::ranges::find(markers_, cell) != markers_.end();
  return !marked_numbers_.empty() &&
         std::ranges::find(marked_numbers_, whole_if_exact(value)) != marked_numbers_.end();
}

bool CellReader::may_be_marked(const ColumnBuffer& column, std::size_t row) const {
  const Number number = column.numbers[row];
  const double value = column.kinds[row] == Kind::real ? number.real : static_cast<double>(number.integer);
  return std::ranges::find(marked_doubles_, value) != marked_doubles_.end();
}

Value CellReader::read(std::string_view cell) const {
  const Value value = parse_cell(cell, decimal_point_);
  return is_marked(cell, value) ? Value{} : value;
}

std::optional<std::size_t> CellReader::read(ColumnBuffer& column, std::size_t rows, Reading reading) const {
  if (reading == Reading::key) {
    read_keys(column, rows);
    return {};
  }
  // The first cells suggest the form. If many others that end like numbers do not have it, they suggest the
  // next.
  NumberForm form = NumberForm::whole;
  for (std::size_t row = 0; row < std::min<std::size_t>(rows, 4); ++row)
    form = std::max(form, form_of(column.texts[row]));
  for (;; form = static_cast<NumberForm>(static_cast<int>(form) + 1)) {
    parse_plain_numbers(column, rows, decimal_point_, form);
    if ((column.present & bit(Kind::text)) == 0 || form == NumberForm::scientific ||
        !has_many_numbers_left(column, rows))
      break;
  }
  if ((column.present & bit(Kind::text)) == 0 && marked_numbers_.empty()) return {};

  unsigned present = 0;
  const bool marks_numbers = !marked_numbers_.empty();
  for (std::size_t row = 0; row < rows; ++row) {
    if (column.kinds[row] == Kind::text || (marks_numbers && may_be_marked(column, row))) {
      const Value value = read(column.texts[row]);
      if (reading == Reading::number && is_text(value)) return row;
      column.set(row, value);
    }
    present |= bit(column.kinds[row]);
  }
  column.present = present;
  return {};
}

std::string CellReader::explain(std::string_view cell) const {
  const std::string start = detail::in_quotes(cell) + " is not a number";
  const char other_point = decimal_point_ == '.' ? ',' : '.';
  if (!is_text(parse_cell(cell, other_point))) {
    return start + (decimal_point_ == '.'
                        ? " (for decimal commas, pass --decimal-comma; thousands separators must go)"
                        : " (for decimal points, leave out --decimal-comma; thousands separators "
                          "must go)");
  }
  std::string digits(cell);
  const std::size_t marks = std::erase_if(digits, [](char c) {
    return c == ',' || c == '.' || c == '\'' || c == ' ' || c == '\xC2' || c == '\xA0';
  });
  if (marks != 0 && parse_cell(digits).index() == static_cast<std::size_t>(Kind::integer)) {
    return start + " (if it has thousands separators, save the table without them)";
  }
  if (marks == 0 && cell.size() > 38 && std::ranges::all_of(cell.substr(1), is_digit)) {
    return detail::in_quotes(cell) + " is a whole number beyond 128 bits (write it with an exponent)";
  }
  return fmt::format("{} (if it means missing, pass --missing {})", start, as_argument(cell));
}

}  // namespace fanin::io::text
