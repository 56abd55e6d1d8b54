#pragma once

#include <vector>

#include "fanin/detail/base/function_ref.hpp"
#include "fanin/detail/io/column.hpp"
#include "table/groupby/column_kernels.hpp"
#include "table/groupby/moments.hpp"

// How columns become `Moments`: row by row, or for one group a strip at a time.

namespace fanin::table {

/// Numbers as their nearest doubles, NaN where they are missing, and what large integers have beyond those.
class SplitNumbers {
 public:
  explicit SplitNumbers(double bound = moderate_value) : bound_(bound) {}

  void clear();
  void append(const io::Column& column, std::size_t begin, std::size_t end);

  std::size_t size() const { return size_; }
  /// NaN fills them up to a multiple of `sum_lanes`.
  const double* near() const { return near_.data(); }
  const std::vector<double>& rests() const { return rests_; }
  double rest(std::size_t row) const { return row < rests_.size() ? rests_[row] : 0; }

  bool may_have_gaps() const { return may_have_gaps_; }
  bool has_rests() const { return !rests_.empty(); }
  bool moderate() const { return moderate_; }
  bool moderate(std::size_t row) const { return moderate_ || all_moderate(&near_[row], 1, bound_); }

 private:
  void append_large_integers(const io::Number* numbers, std::size_t count);
  void append_any(const io::Column& column, std::size_t begin, std::size_t end);

  double bound_;
  std::size_t size_ = 0;
  std::vector<double> near_;
  std::vector<double> rests_;  ///< Up to the last row that has one.
  bool may_have_gaps_ = false;
  bool moderate_ = true;
};

/// Adds a row unless it misses a value. `wide()` gives the tier for rows that are not moderate.
template <std::size_t N, class Wide>
[[gnu::always_inline]] inline void add_split_row(const std::array<const SplitNumbers*, N>& columns,
                                                 const SplitNumbers* weights, std::size_t row,
                                                 Moments<N>& moments, Wide wide) {
  auto one = Moments<N>::of_row({}, {}, weights != nullptr ? weights->near()[row] : 1);
  bool missing = !(one.weight > 0);
  bool moderate = weights == nullptr || weights->moderate(row);
#pragma GCC unroll 2
  for (std::size_t i = 0; i < N; ++i) {
    missing |= std::isnan(one.origin[i] = columns[i]->near()[row]);
    one.mean[i] = columns[i]->rest(row);
    moderate = moderate && columns[i]->moderate(row);
  }
  if (missing) return;
  if (!moderate) [[unlikely]] {
    return wide().merge(widened(one));
  }
  weights != nullptr ? moments.merge(one) : moments.add_unweighted(one);
}

class Strip;

/// Adds the rows that have a value in each of these closed strips, with a weight of 1.
template <std::size_t N>
void add_strips(const std::array<const Strip*, N>& strips, Moments<N>& moments,
                detail::FunctionRef<WideMoments<N>&()> wide);

/// Some consecutive rows of a column. Strips have a fixed length, so that the bits of a result do not depend
/// on where a reader's batches end.
class Strip {
 public:
  static constexpr std::size_t full_rows = 512;

  SplitNumbers numbers;

  /// Sums the numbers up, which `add_strips` needs.
  void close();

 private:
  template <std::size_t N>
  friend void add_strips(const std::array<const Strip*, N>& strips, Moments<N>& moments,
                         detail::FunctionRef<WideMoments<N>&()> wide);

  double origin_ = 0;
  std::vector<double> relative_;
  CentredSums<1> sums_;
};

/// Appends `column(i)` to strip i, and calls `flush`, which must empty them, whenever they are full.
template <class Strips, class ColumnAt, class Flush>
void fill_strips(Strips& strips, std::size_t rows, ColumnAt column, Flush flush) {
  for (std::size_t begin = 0, end = 0; begin < rows; begin = end) {
    end = std::min(rows, begin + Strip::full_rows - strips.front().numbers.size());
    for (std::size_t i = 0; i < strips.size(); ++i) strips[i].numbers.append(column(i), begin, end);
    if (strips.front().numbers.size() == Strip::full_rows) flush();
  }
}

}  // namespace fanin::table
