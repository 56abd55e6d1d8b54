#include "table/saving/key_numbers.hpp"

namespace fanin::table {

void KeyNumbers::add(const io::Column& column, std::size_t rows) {
  for (std::size_t row = 0; row < rows && !lossy_; ++row) {
    const std::optional<io::Int128> whole = column.whole(row);
    KeyNumbers one;
    one.first_ = one.last_ = whole ? static_cast<long double>(*whole) : column.real(row);
    one.missing_ = column.kind(row) == io::Kind::missing ? 1 : 0;
    one.has_numbers_ = one.missing_ == 0;
    one.lossy_ = column.kind(row) == io::Kind::text || (whole && (*whole < INT64_MIN || *whole > UINT64_MAX));
    append(one);
  }
}

void KeyNumbers::append(const KeyNumbers& later) {
  missing_ += later.missing_;
  lossy_ |= later.lossy_;
  if (!later.has_numbers_) return;
  lossy_ |= has_numbers_ && last_ == later.first_;
  if (!has_numbers_) first_ = later.first_;
  last_ = later.last_;
  has_numbers_ = true;
}

}  // namespace fanin::table
