#pragma once

#include "io/encoding/packed_numbers.hpp"

// Tight loops that write a batch of results of one kind. A call of `ColumnBuffer::set_real` for each takes
// several times as long.

namespace fanin::table {

/// NaN is a missing value.
template <class Value>
void fill_reals(io::ColumnBuffer& column, std::size_t rows, Value value) {
  for (std::size_t row = 0; row < rows; ++row) column.numbers[row].real = value(row);
  column.present = io::kinds_of_reals(column.numbers.data(), rows, column.kinds.data());
}

template <class Value, class IsMissing>
void fill_integers(io::ColumnBuffer& column, std::size_t rows, Value value, IsMissing is_missing) {
  std::size_t missing = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const bool misses = is_missing(row, column.numbers[row].integer = value(row));
    column.kinds[row] = misses ? io::Kind::missing : io::Kind::integer;
    missing += misses ? 1 : 0;
  }
  column.present = (missing > 0 ? bit(io::Kind::missing) : 0) | (missing < rows ? bit(io::Kind::integer) : 0);
}

}  // namespace fanin::table
