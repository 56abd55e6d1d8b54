#pragma once

#include <array>
#include <cstddef>

// The aggregates' vector loops over arrays of doubles.

namespace fanin::table {

/// Whether each value is 0, NaN, or has a magnitude from 1 / `bound` to `bound`.
bool all_moderate(const double* values, std::size_t count, double bound);

/// Returns whether every product is finite, and none has lost digits to underflow.
bool multiply_each(const double* a, const double* b, std::size_t count, double* products);

// Below, `rows` is a multiple of `sum_lanes`, and NaN is a missing value. Row r adds to partial sum
// r % `sum_lanes`, however wide the CPU's vectors are. So all CPUs with fused multiply-add give the same
// bits.

inline constexpr std::size_t sum_lanes = 16;

/// Of `N` columns, over the rows that have them all.
template <std::size_t N>
struct CentredSums {
  double count = 0;
  std::array<double, N> means{};    ///< Relative to the origins.
  std::array<double, N> squares{};  ///< Of the deviations from the means.
  double products = 0;              ///< Of the deviations of two columns.
};

CentredSums<1> centred_sums(std::array<const double*, 1> columns, std::array<double, 1> origins,
                            std::size_t rows);
CentredSums<2> centred_sums(std::array<const double*, 2> columns, std::array<double, 2> origins,
                            std::size_t rows);
/// `products` alone, for columns that miss nothing and whose means are known.
double centred_products(const double* a, double mean_a, const double* b, double mean_b, std::size_t rows);

}  // namespace fanin::table
