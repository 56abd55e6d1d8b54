#include "table/groupby/column_kernels.hpp"

#include <algorithm>
#include <cfloat>
#include <numeric>

#include "base/vectors.hpp"

#define HWY_DISABLED_TARGETS (FANIN_UNUSED_TARGETS | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "table/groupby/column_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fanin::table::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, sum_lanes / 2>;
using Vector = hn::Vec<Tag>;
constexpr Tag tag;
constexpr hn::CappedTag<double, 1> one_lane;
constexpr std::size_t width = hn::MaxLanes(tag);

/// Whether `test(tag, row)` sets no lane for any row.
template <class Test>
HWY_INLINE bool no_row(std::size_t count, Test test) {
  auto found = hn::FirstN(tag, 0);
  std::size_t row = 0;
#pragma GCC unroll 2
  for (; row + width <= count; row += width) found = hn::Or(found, test(tag, row));
  bool none = hn::AllFalse(tag, found);
  for (; row < count; ++row) none &= hn::AllFalse(one_lane, test(one_lane, row));
  return none;
}

/// `add(row, sums)` adds a vector of rows to `Count` sums.
template <std::size_t Count, class Add>
HWY_INLINE std::array<double, Count> sums_by_lane(std::size_t rows, Add add) {
  double lanes[Count][sum_lanes];
  for (std::size_t lane = 0; lane < sum_lanes; lane += 2 * width) {
    Vector sums[2][Count];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Count; ++i) sums[0][i] = sums[1][i] = hn::Zero(tag);
    for (std::size_t row = lane; row < rows; row += sum_lanes) {
      add(row, sums[0]);
      add(row + width, sums[1]);
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Count; ++i) {
      hn::StoreU(sums[0][i], tag, lanes[i] + lane);
      hn::StoreU(sums[1][i], tag, lanes[i] + lane + width);
    }
  }
  std::array<double, Count> totals;
  for (std::size_t i = 0; i < Count; ++i) totals[i] = std::accumulate(lanes[i], lanes[i] + sum_lanes, 0.0);
  return totals;
}

template <std::size_t N>
HWY_INLINE CentredSums<N> centred_sums_of(std::array<const double*, N> columns, std::array<double, N> origins,
                                          std::size_t rows) {
  const auto relative = [&](std::size_t i, std::size_t row) HWY_ATTR {
    return hn::Sub(hn::LoadU(tag, columns[i] + row), hn::Set(tag, origins[i]));
  };
  const auto unless_missing = [&](std::size_t row, Vector value) HWY_ATTR {
    return hn::IfThenZeroElse(hn::Or(hn::IsNaN(relative(0, row)), hn::IsNaN(relative(N - 1, row))), value);
  };
  const auto totals = sums_by_lane<N + 1>(rows, [&](std::size_t row, Vector* sums) HWY_ATTR {
#pragma GCC unroll 2
    for (std::size_t i = 0; i < N; ++i) sums[i] = hn::Add(sums[i], unless_missing(row, relative(i, row)));
    sums[N] = hn::Add(sums[N], unless_missing(row, hn::Set(tag, 1)));
  });
  CentredSums<N> result{.count = totals[N]};
  if (result.count == 0) return result;
  for (std::size_t i = 0; i < N; ++i) result.means[i] = totals[i] / result.count;

  const auto squares = sums_by_lane<2 * N - 1>(rows, [&](std::size_t row, Vector* sums) HWY_ATTR {
    Vector deviations[N];
#pragma GCC unroll 2
    for (std::size_t i = 0; i < N; ++i) {
      deviations[i] = unless_missing(row, hn::Sub(relative(i, row), hn::Set(tag, result.means[i])));
      sums[i] = hn::MulAdd(deviations[i], deviations[i], sums[i]);
    }
    if constexpr (N == 2) sums[N] = hn::MulAdd(deviations[0], deviations[1], sums[N]);
  });
  std::copy_n(squares.begin(), N, result.squares.begin());
  if constexpr (N == 2) result.products = squares[N];
  return result;
}

}  // namespace

bool all_moderate(const double* values, std::size_t count, double bound) {
  return no_row(count, [=, least = 1 / bound](auto shape, std::size_t row) HWY_ATTR {
    const auto size = hn::Abs(hn::LoadU(shape, values + row));
    return hn::Or(hn::Gt(size, hn::Set(shape, bound)),
                  hn::And(hn::Lt(size, hn::Set(shape, least)), hn::Gt(size, hn::Zero(shape))));
  });
}

bool multiply_each(const double* a, const double* b, std::size_t count, double* products) {
  return no_row(count, [=](auto shape, std::size_t row) HWY_ATTR {
    const auto x = hn::LoadU(shape, a + row);
    const auto y = hn::LoadU(shape, b + row);
    const auto product = hn::Mul(x, y);
    hn::StoreU(product, shape, products + row);
    const auto has_zero = hn::Or(hn::Eq(x, hn::Zero(shape)), hn::Eq(y, hn::Zero(shape)));
    return hn::Or(hn::Not(hn::Le(hn::Abs(product), hn::Set(shape, DBL_MAX))),
                  hn::AndNot(has_zero, hn::Lt(hn::Abs(product), hn::Set(shape, DBL_MIN))));
  });
}

CentredSums<1> centred_sums_of_one(std::array<const double*, 1> columns, std::array<double, 1> origins,
                                   std::size_t rows) {
  return centred_sums_of(columns, origins, rows);
}

CentredSums<2> centred_sums_of_two(std::array<const double*, 2> columns, std::array<double, 2> origins,
                                   std::size_t rows) {
  return centred_sums_of(columns, origins, rows);
}

double centred_products(const double* a, double mean_a, const double* b, double mean_b, std::size_t rows) {
  return sums_by_lane<1>(rows, [&](std::size_t row, Vector* sums) HWY_ATTR {
    sums[0] = hn::MulAdd(hn::Sub(hn::LoadU(tag, a + row), hn::Set(tag, mean_a)),
                         hn::Sub(hn::LoadU(tag, b + row), hn::Set(tag, mean_b)), sums[0]);
  })[0];
}

}  // namespace fanin::table::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin::table {

bool all_moderate(const double* values, std::size_t count, double bound) {
  return FANIN_KERNEL(all_moderate)(values, count, bound);
}

bool multiply_each(const double* a, const double* b, std::size_t count, double* products) {
  return FANIN_KERNEL(multiply_each)(a, b, count, products);
}

CentredSums<1> centred_sums(std::array<const double*, 1> columns, std::array<double, 1> origins,
                            std::size_t rows) {
  return FANIN_KERNEL(centred_sums_of_one)(columns, origins, rows);
}

CentredSums<2> centred_sums(std::array<const double*, 2> columns, std::array<double, 2> origins,
                            std::size_t rows) {
  return FANIN_KERNEL(centred_sums_of_two)(columns, origins, rows);
}

double centred_products(const double* a, double mean_a, const double* b, double mean_b, std::size_t rows) {
  return FANIN_KERNEL(centred_products)(a, mean_a, b, mean_b, rows);
}

}  // namespace fanin::table
#endif
