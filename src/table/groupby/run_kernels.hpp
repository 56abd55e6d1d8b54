#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "fanin/exact_sum.hpp"
#include "io/encoding/entries.hpp"
#include "io/encoding/packed_numbers.hpp"

// The vector loops that count and sum runs of floats in their stored width.

namespace fanin::table {

/// An array of floats or doubles, in which NaN is a missing value.
struct Reals {
  const void* values;
  bool narrow;  ///< They are floats.
  bool may_miss;

  /// The entries of a column, if they are such an array.
  static std::optional<Reals> of(const io::Column& column) {
    if (column.all(io::Kind::real) && column.width == io::Width::none)
      return Reals{column.numbers, false, false};
    if (!io::is_float(column.width)) return std::nullopt;
    return Reals{column.packed, column.width == io::Width::float32, column.may_hold(io::Kind::missing)};
  }
  Reals from(std::size_t first) const {
    return {static_cast<const char*>(values) + first * (narrow ? sizeof(float) : sizeof(double)), narrow,
            may_miss};
  }
  double operator[](std::size_t i) const {
    return narrow ? static_cast<const float*>(values)[i] : static_cast<const double*>(values)[i];
  }
};

using io::Magnitudes;

// Loops that bring a run down to one result.

inline Magnitudes magnitudes_of(Reals reals, std::size_t count) {
  return reals.narrow ? io::scan_floats(static_cast<const float*>(reals.values), count).magnitudes
                      : io::scan_floats(static_cast<const double*>(reals.values), count).magnitudes;
}
/// The same for the entries of a column of `Reals`, which may be known already.
inline Magnitudes magnitudes_in(const io::Column& column, std::size_t entries) {
  return column.magnitudes.least > 0 ? column.magnitudes : magnitudes_of(*Reals::of(column), entries);
}
std::size_t count_missing(Reals reals, std::size_t count);

/// Consecutive rows, and what their values are multiplied by: one factor, or one for each.
struct Piece {
  static constexpr double one = 1;

  std::uint32_t row;
  std::uint32_t rows;
  const double* factors = &one;
};

/// How to cut terms into parts whose sums need no rounding.
struct SumPlan {
  static constexpr int most_parts = 4;

  /// For `count` terms that are multiples of 2^`bottom`, and are below 2^`top`. Nothing if they lie too far
  /// apart.
  static std::optional<SumPlan> of(int top, int bottom, std::size_t count);

  int parts = 1;
  /// Adding a term to such a number rounds it to the last place of that part.
  std::array<double, most_parts - 1> offsets{};
};

/// Sums each value times its factor. Products are rounded, and NaN is left out. The results add up to the
/// exact sum. A plan of one part is for factors of 1 alone.
std::array<double, SumPlan::most_parts> sum_exactly(const SumPlan& plan, Reals values, bool factor_by_row,
                                                    std::span<const Piece> pieces);

// Loops that update one group for each value.

/// Values for `count` consecutive groups, on `lines` lines that lie `stride` values apart.
struct Block {
  std::size_t count;
  std::size_t lines = 1;
  std::size_t stride = 0;
};
/// Adds the parts of each value to the two arrays, as a plan of one or two parts says.
void add_each_in_parts(const SumPlan& plan, Reals values, const Block& block, double* uppers, double* lowers);
/// Adds for as long as that needs no rounding, and returns how many values it has added.
std::size_t add_each(Reals values, std::size_t count, detail::TwoDoubles* sums);
/// The first value whose addition to its element of `sums` would round, or else `count`.
std::size_t first_rounding(const double* sums, const double* values, std::size_t count);
void count_each_missing(Reals values, std::size_t count, std::int64_t* counts);

/// Writes each value times its weight, and the weight itself, or NaN for both if the product is missing.
void weigh_each(Reals values, const double* weights, bool one_weight, std::size_t count, double* products,
                double* used_weights);

}  // namespace fanin::table
