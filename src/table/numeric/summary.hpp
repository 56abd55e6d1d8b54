#pragma once

#include <limits>
#include <string>
#include <vector>

#include "fanin/base/exact_sum.hpp"
#include "table/numeric/kernels.hpp"
#include "table/numeric/passes.hpp"

namespace fanin::table {

/// The least and the greatest of some numbers. `least > greatest` if there are none.
template <class T>
struct Extremes {
  T least = 1;
  T greatest = 0;

  bool empty() const { return least > greatest; }
  void merge(const Extremes& other) {
    if (!other.empty())
      *this = empty() ? other : Extremes{std::min(least, other.least), std::max(greatest, other.greatest)};
  }
};

struct ColumnSummary {
  std::int64_t numbers = 0;
  std::int64_t texts = 0;
  std::int64_t with_commas = 0;  ///< Texts such as 1,5.
  std::int64_t missing = 0;
  ExactSum sum;
  Extremes<io::Int128> wholes;  ///< Apart from the floats, which could not hold them all.
  Extremes<double> reals;
  /// The first finite value. Moments are those of the differences from it, so that a large mean costs no
  /// digits.
  std::optional<double> origin;
  CoMoments moments;

  // Each is missing, or NaN, where the column has text or too few numbers.
  double mean() const;
  double deviation() const;
  io::Value least() const;
  io::Value greatest() const;

  void serialize(auto& archive, unsigned /*version*/) {
    archive& numbers& texts& with_commas& missing& sum& wholes& reals& origin& moments;
  }
};

struct Summary {
  /// Correlations take memory for each pair of columns.
  static constexpr std::size_t most_correlated_columns = 2000;

  std::int64_t rows = 0;
  std::vector<ColumnSummary> columns;
  std::vector<CoMoments> pairs;  ///< Of columns (1, 0), (2, 0), (2, 1), (3, 0), ...

  /// Pearson's, over the rows that have both columns. NaN if either does not vary there.
  double correlation(std::size_t a, std::size_t b) const;

  void serialize(auto& archive, unsigned /*version*/) { archive& rows& columns& pairs; }
};

/// One pass. Collective.
Summary summarize(const Passes& table, std::size_t columns, bool with_pairs);

}  // namespace fanin::table
