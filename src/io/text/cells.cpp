#include "io/text/cells.hpp"

#include <algorithm>

#include "io/text/characters.hpp"
#include "io/text/number.hpp"
#include "io/text/scan.hpp"

namespace fanin::io::text {
namespace {

bool is_text(const Value& value) { return std::holds_alternative<std::string_view>(value); }

void read_keys(ColumnBuffer& column, std::size_t rows) {
  const auto cells = std::span(column.texts).first(rows);
  column.present = bit(Kind::text);
  if (std::ranges::none_of(cells, [](std::string_view cell) { return cell.empty(); })) return;
  column.present |= bit(Kind::missing);
  for (std::size_t row = 0; row < rows; ++row)
    column.kinds[row] = cells[row].empty() ? Kind::missing : Kind::text;
}

/// A quick test that most words pass: numbers and the built-in markers start or end otherwise. `cell` is not
/// empty.
bool is_surely_text(std::string_view cell) {
  const char first = lower_case(cell.front());
  return first >= 'a' && first <= 'z' && ((first != 'i' && first != 'n') || is_digit(cell.back()));
}

NumberForm form_of(std::string_view cell) {
  if (cell.empty() || !is_digit(cell.back()) || is_surely_text(cell)) return NumberForm::whole;
  const auto digits = static_cast<std::size_t>(std::ranges::count_if(cell.substr(1), is_digit)) + 1;
  if (cell.size() > 16 || digits + 1 < cell.size()) return NumberForm::scientific;
  return digits < cell.size() ? NumberForm::decimal : NumberForm::whole;
}

bool has_many_numbers_left(const ColumnBuffer& column, std::size_t rows) {
  std::size_t left = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::string_view cell = column.texts[row];
    if (column.kinds[row] == Kind::text && cell.front() <= '9' && is_digit(cell.back())) ++left;
  }
  return left > rows / 8;
}

}  // namespace

CellReader::CellReader(const ReadOptions& options) : format_(format_of(options)) {
  for (const std::string& marker : format_.missing) {
    const Value value = parse_marker(marker, format_.decimal_point);
    if (const auto* real = std::get_if<double>(&value)) marked_doubles_.push_back(*real);
    if (const auto* whole = std::get_if<std::int64_t>(&value))
      marked_doubles_.push_back(static_cast<double>(*whole));
    if (const auto* wide = std::get_if<Int128>(&value)) marked_doubles_.push_back(static_cast<double>(*wide));
  }
}

bool CellReader::may_be_marked(const ColumnBuffer& column, std::size_t row) const {
  const Number number = column.numbers[row];
  const double value = column.kinds[row] == Kind::real ? number.real : static_cast<double>(number.integer);
  return std::ranges::find(marked_doubles_, value) != marked_doubles_.end();
}

std::optional<std::size_t> CellReader::read(ColumnBuffer& column, std::size_t rows, Reading reading) const {
  if (reading == Reading::key) {
    read_keys(column, rows);
    return {};
  }
  // The first cells suggest the form. If many others look like numbers but lack it, the next is tried.
  NumberForm form = NumberForm::whole;
  for (std::size_t row = 0; row < std::min<std::size_t>(rows, 4); ++row)
    form = std::max(form, form_of(column.texts[row]));
  for (;; form = static_cast<NumberForm>(static_cast<int>(form) + 1)) {
    parse_plain_numbers(column, rows, format_.decimal_point, form);
    if ((column.present & bit(Kind::text)) == 0 || form == NumberForm::scientific ||
        !has_many_numbers_left(column, rows))
      break;
  }
  if ((column.present & bit(Kind::text)) == 0 && marked_doubles_.empty()) return {};

  unsigned present = 0;
  const bool keeps_words = reading == Reading::any && format_.missing.empty();
  const bool marks_numbers = !marked_doubles_.empty();
  for (std::size_t row = 0; row < rows; ++row) {
    if (column.kinds[row] == Kind::text ? !(keeps_words && is_surely_text(column.texts[row]))
                                        : marks_numbers && may_be_marked(column, row)) {
      const std::string_view cell = column.texts[row];
      const Value value = reading == Reading::number ? format_.parse_number(cell) : format_.parse(cell);
      if (reading == Reading::number && is_text(value)) return row;
      column.set(row, value);
    }
    present |= bit(column.kinds[row]);
  }
  column.present = present;
  return {};
}

std::string CellReader::explain(std::string_view cell) const {
  return why_not_a_number(cell, format_.decimal_point);
}

}  // namespace fanin::io::text
