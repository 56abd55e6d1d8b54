#include "table/saving/key_numbers.hpp"

namespace fanin::table {

void KeyNumbers::add(const io::Column& column, std::size_t rows) {
  if (column.all(io::Kind::integer)) {
    const std::span numbers(column.numbers, rows);
    const auto not_rising = std::ranges::adjacent_find(numbers, std::greater_equal(), &io::Number::integer);
    // In a rising batch, only the first and last values matter.
    if (not_rising == numbers.end() && rows > 2) {
      const std::array ends{numbers.front(), numbers.back()};
      return add_each({.present = column.present, .numbers = ends.data()}, ends.size());
    }
  }
  add_each(column, rows);
}

void KeyNumbers::add_each(const io::Column& column, std::size_t rows) {
  for (std::size_t row = 0; row < rows && !lossy_; ++row) {
    const io::Kind kind = column.kind(row);
    KeyNumbers one;
    if (kind == io::Kind::integer) {
      one.first_ = column.numbers[row].integer;
      one.kinds_ = bit(column.numbers[row].integer != INT64_MIN ? kind : io::Kind::wide);
    } else if (kind == io::Kind::missing) {
      one.missing_ = 1;
    } else {
      const std::optional<io::Int128> whole = column.whole(row);
      one.first_ = whole ? static_cast<long double>(*whole) : column.real(row);
      one.kinds_ = bit(kind);
      one.lossy_ = kind == io::Kind::text || (whole && (*whole < INT64_MIN || *whole > UINT64_MAX));
    }
    one.last_ = one.first_;
    append(one);
  }
}

void KeyNumbers::append(const KeyNumbers& later) {
  missing_ += later.missing_;
  lossy_ |= later.lossy_;
  rising_ &= later.rising_ && (kinds_ == 0 || later.missing_ == 0);
  if (later.kinds_ == 0) return;
  if (kinds_ == 0) {
    first_ = later.first_;
  } else {
    lossy_ |= last_ == later.first_;
    rising_ &= last_ < later.first_;
  }
  last_ = later.last_;
  kinds_ |= later.kinds_;
}

std::optional<io::Kind> KeyNumbers::only_kind() const {
  for (const io::Kind kind : {io::Kind::integer, io::Kind::real}) {
    if (!lossy_ && kinds_ == bit(kind)) return kind;
  }
  return std::nullopt;
}

}  // namespace fanin::table
