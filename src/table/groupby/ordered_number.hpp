#pragma once

#include <bit>
#include <cmath>

#include "fanin/detail/combine/prefix_sort.hpp"
#include "fanin/detail/io/column.hpp"

namespace fanin::table {

/// An integer or a float as 96 bits whose order is that of the numbers: the nearest double, then what an
/// integer has beyond it. The lowest of the other 32 bits marks an integer.
struct OrderedNumber {
  detail::Uint128 bits = 0;  ///< 0 is below every number.

  static OrderedNumber of_real(double number) { return from_parts(number + 0.0, 0, false); }
  static OrderedNumber of_integer(std::int64_t number) {
    if (number >= -(1LL << 53) && number <= 1LL << 53)
      return from_parts(static_cast<double>(number), 0, true);
    return of_whole(number);
  }
  /// Throws for a number beyond 2^84 that is too far from a double.
  static OrderedNumber of_whole(io::Int128 number);
  /// The cell must be a number.
  static OrderedNumber at(const io::Column& column, std::size_t row) {
    if (column.kind(row) == io::Kind::real) return of_real(column.numbers[row].real);
    return column.kind(row) == io::Kind::integer ? of_integer(column.numbers[row].integer)
                                                 : of_whole(column.wides[row]);
  }

  double near() const {
    const auto flipped = static_cast<std::uint64_t>(bits >> 64);
    return std::bit_cast<double>(flipped ^ (((flipped >> 63) - 1) | sign));
  }
  /// Without the mark of an integer, so that 2 equals 2.0.
  OrderedNumber by_value() const { return {bits & ~detail::Uint128{1}}; }
  bool is_integer() const { return (bits & 1) != 0; }
  io::Int128 whole() const {
    return static_cast<io::Int128>(near()) +
           static_cast<std::int32_t>(static_cast<std::uint32_t>(bits >> 32) ^ 1U << 31);
  }
  void write_to(io::ColumnBuffer& column, std::size_t row) const {
    if (bits == 0) return column.set_missing(row);
    is_integer() ? column.set_whole(row, whole()) : column.set_real(row, near());
  }

  friend bool operator<(OrderedNumber a, OrderedNumber b) { return a.bits < b.bits; }

 private:
  static constexpr std::uint64_t sign = std::uint64_t{1} << 63;

  static OrderedNumber from_parts(double near, std::int32_t rest, bool integer) {
    const std::uint64_t low = std::uint64_t{static_cast<std::uint32_t>(rest) ^ 1U << 31} << 32 | integer;
    return {detail::Uint128{detail::ordered_bits(near)} << 64 | low};
  }
};

/// An `OrderedNumber` that needs an alignment of only 8 bytes.
struct StoredNumber {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  StoredNumber() = default;
  StoredNumber(OrderedNumber number)
      : low(static_cast<std::uint64_t>(number.bits)), high(static_cast<std::uint64_t>(number.bits >> 64)) {}
  operator OrderedNumber() const { return {detail::Uint128{high} << 64 | low}; }
};

/// Calls `visit(row, OrderedNumber)` for each number in a column.
template <class Visit>
void each_ordered(const io::Column& column, std::size_t rows, Visit visit) {
  if (column.all(io::Kind::real)) {
    for (std::size_t row = 0; row < rows; ++row) visit(row, OrderedNumber::of_real(column.numbers[row].real));
    return;
  }
  for (std::size_t row = 0; row < rows; ++row) {
    if ((bit(column.kind(row)) & io::number_kinds) != 0) visit(row, OrderedNumber::at(column, row));
  }
}

}  // namespace fanin::table
