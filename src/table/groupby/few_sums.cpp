#include "table/groupby/few_sums.hpp"

#include <algorithm>
#include <cmath>

#include "base/vectors.hpp"

#define HWY_DISABLED_TARGETS (FANIN_UNUSED_TARGETS | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "table/groupby/few_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fanin::table::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Writes each value's upper and lower part side by side. Each part has 42 bits, so 2^10 of them sum to 52.
/// Returns whether they hold all of every value.
bool cut_in_two(const double* values, std::size_t rows, double* parts) {
  static_assert(detail::batch_rows <= 1 << 10);
  const hn::ScalableTag<double> vectors;
  const std::size_t in_vectors = rows - rows % hn::Lanes(vectors);
  auto greatest = hn::Zero(vectors);
  for (std::size_t row = 0; row < in_vectors; row += hn::Lanes(vectors))
    greatest = hn::Max(greatest, hn::Abs(hn::LoadU(vectors, values + row)));
  double bound = hn::GetLane(hn::MaxOfLanes(vectors, greatest));
  for (std::size_t row = in_vectors; row < rows; ++row) bound = std::max(bound, std::abs(values[row]));
  if (bound < 0x1p-900 || bound > 0x1p900) return false;

  // Adding such a number and taking it away again rounds to its last place.
  const double coarse = std::ldexp(1.5, std::ilogb(bound) + 11);
  const double fine = coarse * 0x1p-43;
  bool whole = true;
  const auto cut = [&](auto tag, std::size_t row, std::size_t end) HWY_ATTR {
    auto lost = hn::FirstN(tag, 0);
    for (; row < end; row += hn::Lanes(tag)) {
      const auto value = hn::LoadU(tag, values + row);
      const auto upper = hn::Sub(hn::Add(value, hn::Set(tag, coarse)), hn::Set(tag, coarse));
      const auto lower = hn::Sub(value, upper);
      lost = hn::Or(lost, hn::Ne(hn::Sub(hn::Add(lower, hn::Set(tag, fine)), hn::Set(tag, fine)), lower));
      hn::StoreInterleaved2(upper, lower, tag, parts + 2 * row);
    }
    whole &= hn::AllFalse(tag, lost);
  };
  cut(vectors, 0, in_vectors);
  cut(hn::CappedTag<double, 1>(), in_vectors, rows);
  return whole;
}

}  // namespace fanin::table::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin::table {

bool sum_in_few_groups(const GroupedRows& rows, const io::Number* values,
                       detail::FunctionRef<void(std::span<const detail::TwoDoubles>)> take) {
  constexpr std::size_t least_rows_per_sum = 4;
  const std::size_t count = rows.groups.size();
  const std::size_t groups = rows.table.size();
  alignas(64) std::array<double, 2 * detail::batch_rows> parts;
  if (groups * least_rows_per_sum > count || !FANIN_KERNEL(cut_in_two)(&values->real, count, parts.data()))
    return false;

  // With very few groups, rows take turns among several sums, so as not to wait for each other.
  constexpr std::size_t turns = 4;
  const std::size_t apart = groups * turns * turns * least_rows_per_sum <= count ? groups : 0;
  std::array<detail::TwoDoubles, detail::batch_rows / least_rows_per_sum> sums;
  const auto add = [&, group_of = rows.groups.data()](std::size_t row, std::size_t turn) {
    detail::TwoDoubles& sum = (sums.data() + turn * apart)[group_of[row]];
    sum = {sum.high + parts[2 * row], sum.low + parts[2 * row + 1]};
  };
  std::size_t row = 0;
  for (; row + turns <= count; row += turns) {
#pragma GCC unroll 4
    for (std::size_t turn = 0; turn < turns; ++turn) add(row + turn, turn);
  }
  for (; row < count; ++row) add(row, 0);
  for (std::size_t turn = 0; turn < (apart != 0 ? turns : 1); ++turn)
    take({sums.data() + turn * apart, groups});
  return true;
}

}  // namespace fanin::table
#endif
