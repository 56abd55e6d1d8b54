#include "table/expression/step_column.hpp"

#include <cmath>
#include <limits>

#include "io/encoding/packed_numbers.hpp"

namespace fanin::table::expression {

std::optional<Value> nearest_float32(const Value& value) {
  const double real = as_real(value);
  if (std::isnan(real)) return value;
  const double rounded = static_cast<float>(real);
  if (std::isinf(rounded) != std::isinf(real) || (rounded == 0) != (real == 0)) return std::nullopt;
  const auto whole = as_whole(value);
  return whole && io::order_of_whole_and_real(*whole, rounded) == 0 ? value : rounded;
}

void StepColumn::show(const io::Column& column, std::size_t rows) {
  column_ = column;
  rows_ = rows;
  converted_ = false;
  rounded_ = false;
}

void StepColumn::show_buffer(std::size_t rows, bool float32) {
  io::Column column = buffer.view();
  column.float32 = float32;
  show(column, rows);
}

StepColumn& StepColumn::rounded_to_float32() {
  if (std::exchange(rounded_, true)) return *float32_;
  if (float32_ == nullptr) float32_ = std::make_unique<StepColumn>();
  float32_->uniform = uniform;
  float32_->literal = literal;
  float32_->buffer.clear();
  bool all_fit = true;
  for (std::size_t row = 0; row < rows_; ++row) {
    const std::optional<Value> rounded = nearest_float32(column_[row]);
    float32_->buffer.set(row, rounded.value_or(column_[row]));
    all_fit &= rounded.has_value();
  }
  float32_->show_buffer(rows_, all_fit);
  return *float32_;
}

void StepColumn::gather(io::Column from, Selection rows) {
  const auto copy = [kept = rows.data(), count = rows.size()](const auto* source, auto& target) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) target[i] = source[kept[i]];
  };
  if (from.may_hold(Kind::wide)) {
    buffer.present = 0;
    for (std::size_t i = 0; i < rows.size(); ++i) buffer.set(i, from[rows[i]]);
    return show_buffer(rows.size(), from.float32);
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
  show_buffer(rows.size(), from.float32);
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
  const bool only_gaps = from.present == (io::bit(Kind::real) | io::bit(Kind::missing));
  if (only_gaps) io::blank_missing(from, rows_, reals_.data());
  for (std::size_t row = 0; row < rows_ && !only_gaps; ++row) {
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

void Call::copy_down(std::size_t first, std::size_t end) const {
  const auto copy = [&](auto& values) {
    const auto value = values[first];
    std::fill(values.begin() + first, values.begin() + end, value);
  };
  const Kind kind = out.kinds[first];
  copy(out.kinds);
  if (kind == Kind::integer || kind == Kind::real) copy(out.numbers);
  if (kind == Kind::text) copy(out.texts);
  for (std::size_t row = first + 1; kind == Kind::wide && row < end; ++row) out.set(row, out.view()[first]);
}

void Call::finish_reals(bool may_hold_nan) const {
  out.present =
      may_hold_nan ? io::kinds_of_reals(out.numbers.data(), rows, out.kinds.data()) : io::bit(Kind::real);
}

}  // namespace fanin::table::expression
