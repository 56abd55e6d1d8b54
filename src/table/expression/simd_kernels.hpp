#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "fanin/detail/io/column.hpp"

// SIMD kernels for the hot loops of expressions. Every operation is correctly rounded, so results do not
// depend on the vector width.
namespace fanin::table::expression {

/// `wrap_once` adds or subtracts `right` once at most, to reach [-right/2, right/2), or else gives NaN.
/// `hypotenuse` gives NaN for sides whose squares would be out of range.
enum class Arithmetic { add, subtract, multiply, divide, square_root, wrap_once, hypotenuse };

/// One bit each for "below", "same" and "above".
enum class Relation : unsigned { less = 1, equal, less_or_equal, greater, unequal, greater_or_equal };

/// `order` is -1, 0 or 1.
constexpr bool holds(Relation relation, int order) {
  return ((static_cast<unsigned>(relation) >> (order + 1)) & 1U) != 0;
}

/// A batch of doubles. If it is constant, only its first vector is read, which saves cache space.
class Operand {
 public:
  Operand(const io::Number* reals, bool uniform) : reals_(reals), row_mask_(uniform ? 0 : SIZE_MAX) {}
  const double* at(std::size_t row) const { return &reals_[row & row_mask_].real; }

 private:
  const io::Number* reals_;
  std::size_t row_mask_;
};

/// On doubles. Returns whether any result is NaN. A square root is taken of `left`.
bool simd_compute(Arithmetic operation, Operand left, Operand right, io::Number* out, std::size_t rows);

/// Doubles in, the integers 0 and 1 out.
void simd_compare(Relation relation, Operand left, Operand right, io::Number* out, std::size_t rows);

/// A bin's width is `digits * up / down`. All three are exact, and one of the last two is 1.
struct BinWidth {
  double inverse;
  double digits;
  double up;
  double down;
  double relative_margin;  ///< The relative error that rounding an edge may add before the comparison.
};

/// Writes each value's lower bin edge, or NaN if the value is near an edge or very large. Returns whether it
/// wrote any NaN.
bool simd_bin(const BinWidth& width, const io::Number* reals, io::Number* out, std::size_t rows);

/// How to estimate the number of a float's bin.
struct BinEstimate {
  bool of_logarithm;  ///< The natural logarithm is taken first.
  float factor;
  std::int32_t first;  ///< It is taken off each number.
};
/// Writes the estimated bins of up to `batch_rows` rows from `first_row`, and extends `bounds` to include
/// them. Rows that are too near an edge, or too large, go to `unsure` instead.
void simd_estimate_bins(const BinEstimate& estimate, const float* values, std::size_t first_row,
                        std::size_t rows, std::int32_t* numbers,
                        std::pair<std::int32_t, std::int32_t>& bounds, std::vector<std::uint32_t>& unsure);

}  // namespace fanin::table::expression
