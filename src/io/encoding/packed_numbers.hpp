#pragma once

#include <cstddef>

#include "io/encoding/entries.hpp"

// Vector loops over numbers in their stored width.

namespace fanin::io {

struct FloatScan {
  Magnitudes magnitudes;  ///< The least is infinite if all are 0 or NaN.
  bool has_nan;
};
FloatScan scan_floats(const float* values, std::size_t count);
FloatScan scan_floats(const double* values, std::size_t count);

/// A flat column of floats in their own width, with all that a scan tells of them.
template <class Real>
Column float_column(const Real* values, std::size_t count) {
  const FloatScan scan = scan_floats(values, count);
  Column column = packed_column(values, scan.has_nan);
  column.magnitudes = scan.magnitudes;
  return column;
}

/// Copies every third aligned number of 4 or 8 bytes, as for one of three coordinates.
void copy_every_third(const void* values, std::size_t count, std::size_t number_bytes, void* into);

/// Whether any value is NaN or equals `marker`.
bool holds_missing(const float* values, std::size_t count, float marker = __builtin_nanf(""));
bool holds_missing(const double* values, std::size_t count, double marker = __builtin_nan(""));

/// Copies values, with NaN in place of `marker`. `into` may be `values`.
void blank_marker(const float* values, std::size_t count, float marker, float* into);
void blank_marker(const double* values, std::size_t count, double marker, double* into);

/// Copies numbers of 2, 4 or 8 bytes with their bytes reversed. `into` may be `values`.
void reverse_bytes(const void* values, std::size_t count, std::size_t number_bytes, void* into);

// The next functions take the first `count` entries of a column that has a width, or only integers.

/// Writes integers as `int64_t`, and floats as doubles.
void widen(const Column& column, std::size_t count, Number* into);

/// Writes `number * scale + offset`, computed in the result's type, and NaN for a missing number.
void scale_numbers(const Column& column, std::size_t count, float scale, float offset, float* into);
void scale_numbers(const Column& column, std::size_t count, double scale, double offset, double* into);

/// Copies the numbers of a plain column that has several kinds, with NaN for those that are missing.
void blank_missing(const Column& plain, std::size_t rows, Number* into);

/// Writes `Kind::real` for each double, or `Kind::missing` for NaN. Returns the `bit`s of those it wrote.
unsigned kinds_of_reals(const Number* reals, std::size_t count, Kind* into);

/// Lists the rows of a plain column of numbers that are neither 0 nor missing, each plus `offset`, and
/// returns their count. `into` has room for `rows`.
std::size_t find_true_rows(const Column& condition, std::size_t rows, std::size_t offset,
                           std::uint32_t* into);

}  // namespace fanin::io
