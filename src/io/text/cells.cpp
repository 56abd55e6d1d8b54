#include "io/text/cells.hpp"

#include <algorithm>

#include "io/text/characters.hpp"
#include "io/text/number.hpp"
#include "io/text/scan.hpp"

namespace fanin::io::text {
namespace {

bool is_text(const Value& value) { return std::holds_alternative<std::string_view>(value); }

void read_keys(ColumnBuffer& column, std::size_t rows) {
  column.present = bit(Kind::text);
  std::size_t signs = 0;  // Only an empty cell sets the sign bit.
#pragma omp simd reduction(| : signs)
  for (std::size_t row = 0; row < rows; ++row) signs |= column.texts[row].size() - 1;
  if (signs >> 63 == 0) return;
  column.present |= bit(Kind::missing);
  for (std::size_t row = 0; row < rows; ++row)
    column.kinds[row] = column.texts[row].empty() ? Kind::missing : Kind::text;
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
  if (digits + 1 < cell.size()) return NumberForm::scientific;
  return digits < cell.size() ? NumberForm::decimal : NumberForm::whole;
}

/// Some rows of a batch, in rising order.
class RowList {
 public:
  /// Lists the rows that pass `test`, with no branch on the outcome.
  template <class Test>
  void choose(std::size_t rows, Test test) {
    std::size_t count = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      rows_[count] = static_cast<std::uint16_t>(row);
      count += test(row) ? 1 : 0;
    }
    count_ = count;
  }
  const std::uint16_t* begin() const { return rows_.data(); }
  const std::uint16_t* end() const { return rows_.data() + count_; }

 private:
  std::array<std::uint16_t, batch_rows> rows_;
  std::size_t count_ = 0;
};

/// Parses most numbers with the vector kernel, and lists the rows that it has left as text. The first cells
/// suggest the form. If many others look like numbers but lack it, the next form is tried.
void parse_in_bulk(ColumnBuffer& column, std::size_t rows, char decimal_point, RowList& left) {
  const auto cells = std::span(column.texts).first(rows);
  NumberForm form = NumberForm::whole;
  for (const std::string_view cell : cells.first(std::min<std::size_t>(rows, 4)))
    form = std::max(form, form_of(cell));
  for (;; form = static_cast<NumberForm>(static_cast<int>(form) + 1)) {
    parse_plain_numbers(cells, decimal_point, form, column);
    const bool has_text = (column.present & bit(Kind::text)) != 0;
    left.choose(has_text ? rows : 0, [&](std::size_t row) { return column.kinds[row] == Kind::text; });
    const auto numbers_left = static_cast<std::size_t>(std::ranges::count_if(
        left, [&](std::size_t row) { return cells[row].front() <= '9' && is_digit(cells[row].back()); }));
    if (form == NumberForm::scientific || numbers_left <= rows / 8) return;
  }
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
  RowList left;
  parse_in_bulk(column, rows, format_.decimal_point, left);
  if (!marked_doubles_.empty()) {
    left.choose(
        rows, [&](std::size_t row) { return column.kinds[row] == Kind::text || may_be_marked(column, row); });
  }
  if (left.begin() == left.end()) return {};

  const bool keeps_words = reading == Reading::any && format_.missing.empty();
  std::string_view last_missing;  // A table mostly has one marker, such as NA.
  for (const std::size_t row : left) {
    const std::string_view cell = column.texts[row];
    if (cell == last_missing) {
      column.set_missing(row);
    } else if (!keeps_words || !is_surely_text(cell)) {
      const Value value = reading == Reading::number ? format_.parse_number(cell) : format_.parse(cell);
      if (reading == Reading::number && is_text(value)) return row;
      column.set(row, value);
      if (std::holds_alternative<std::monostate>(value)) last_missing = cell;
    }
  }
  unsigned present = 0;
  for (const Kind kind : std::span(column.kinds).first(rows)) present |= bit(kind);
  column.present = present;
  return {};
}

std::string CellReader::explain(std::string_view cell) const {
  return why_not_a_number(cell, format_.decimal_point);
}

}  // namespace fanin::io::text
