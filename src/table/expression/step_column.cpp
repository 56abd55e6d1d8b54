#include "table/expression/step_column.hpp"

#include <limits>

namespace fanin::table::expression {

void StepColumn::show(const io::Column& column, std::size_t rows) {
  column_ = column;
  rows_ = rows;
  converted_ = false;
}

void StepColumn::gather(io::Column from, Selection rows) {
  const auto copy = [kept = rows.data(), count = rows.size()](const auto* source, auto& target) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) target[i] = source[kept[i]];
  };
  if (from.may_hold(Kind::wide)) {
    buffer.present = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) buffer.set(i, from[rows[i]]);
    return show(buffer.view(), rows.size());
  }
  if ((from.present & number_kinds) != 0) copy(from.numbers, buffer.numbers);
  if (from.may_hold(Kind::text)) copy(from.texts, buffer.texts);
  unsigned present = from.present;
  if (!std::has_single_bit(present)) {
    copy(from.kinds, buffer.kinds);
    present = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) present |= io::bit(buffer.kinds[i]);
  }
  buffer.present = present;
  show(buffer.view(), rows.size());
}

bool StepColumn::reals_are_exact() {
  if ((column_.present & whole_kinds) == 0) return true;
  convert();
  return exact_;
}

const Number* StepColumn::convert() {
  if (converted_) return reals_.data();
  reals_.resize(io::batch_rows);
  constexpr std::uint64_t exact_limit = std::uint64_t{1} << std::numeric_limits<double>::digits;
  const io::Column from = column_;
  bool exact = !from.may_hold(Kind::wide);
  for (std::size_t row = 0; row < rows_; ++row) {
    const Kind kind = from.kind(row);
    if (kind == Kind::integer) {
      const std::int64_t value = from.numbers[row].integer;
      reals_[row].real = static_cast<double>(value);
      exact &= static_cast<std::uint64_t>(value) + exact_limit <= 2 * exact_limit;
    } else {
      reals_[row].real = kind == Kind::real ? from.numbers[row].real : as_real(from[row]);
    }
  }
  exact_ = exact;
  converted_ = true;
  return reals_.data();
}

void Call::repeat(std::size_t first, std::size_t end, const Value& value) const {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    std::fill(out.numbers.begin() + first, out.numbers.begin() + end, Number{.integer = *integer});
    std::fill(out.kinds.begin() + first, out.kinds.begin() + end, Kind::integer);
    out.present |= io::bit(Kind::integer);
    return;
  }
  for (std::size_t row = first; row < end; ++row) out.set(row, value);
}

void Call::finish_reals(bool may_hold_nan) const {
  out.present = may_hold_nan ? 0 : io::bit(Kind::real);
  if (!may_hold_nan) return;
  for (std::size_t row = 0; row < rows; ++row) out.set_real(row, out.numbers[row].real);
}

}  // namespace fanin::table::expression
