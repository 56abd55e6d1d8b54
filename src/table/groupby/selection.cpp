#include "table/groupby/selection.hpp"

#include <array>
#include <limits>

#include "base/vectors.hpp"

#define HWY_DISABLED_TARGETS FANIN_ALL_BUT_AVX2
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "table/groupby/selection.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "table/groupby/real_vectors.inc"

HWY_BEFORE_NAMESPACE();
namespace fanin::table::HWY_NAMESPACE {

/// Calls `visit(vector, mask)` for each vector of values. The mask has the lanes on one side of the pivot.
template <bool Less, class T, class Visit>
HWY_INLINE void compare_with_pivot(const T* values, std::size_t count, T pivot, Visit visit) {
  const hn::ScalableTag<T> tag;
  const auto pivots = hn::Set(tag, pivot);
  std::size_t i = 0;
  for (; i + hn::Lanes(tag) < count; i += hn::Lanes(tag)) {
    const auto some = hn::LoadU(tag, values + i);
    visit(some, Less ? hn::Lt(some, pivots) : hn::Gt(some, pivots));
  }
  const auto last = hn::LoadU(tag, values + i);
  visit(last, hn::And(Less ? hn::Lt(last, pivots) : hn::Gt(last, pivots), hn::FirstN(tag, count - i)));
}

/// For each mask, its lanes in rising order. Highway 1.0's `CompressStore` copies such a table in every call.
template <class T, std::size_t Lanes = hn::MaxLanes(hn::ScalableTag<T>())>
alignas(32) constexpr auto lanes_of_mask = [] {
  std::array<std::array<hwy::MakeSigned<T>, Lanes>, 1U << Lanes> table{};
  for (std::size_t mask = 0; mask < table.size(); ++mask) {
    for (std::size_t lane = 0, count = 0; lane < Lanes; ++lane) {
      if ((mask >> lane & 1) != 0) table[mask][count++] = static_cast<hwy::MakeSigned<T>>(lane);
    }
  }
  return table;
}();

/// Copies the values on one side of the pivot, and returns how many those are. `into` may be `values`.
template <bool Less, class T>
HWY_INLINE std::size_t keep_side(const T* values, std::size_t count, T pivot, T* into) {
  const hn::ScalableTag<T> tag;
  std::size_t kept = 0;
  compare_with_pivot<Less>(values, count, pivot, [&](auto some, auto mask) HWY_ATTR {
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(tag, mask, bits.data());
    const auto lanes = hn::SetTableIndices(tag, lanes_of_mask<T>[bits[0]].data());
    hn::StoreU(hn::TableLookupLanes(some, lanes), tag, into + kept);
    kept += hn::CountTrue(tag, mask);
  });
  return kept;
}

/// For a few values: the one of rank r is the greatest that has at most r values below it.
template <class T>
HWY_INLINE std::pair<T, T> neighbours_by_counting(const T* values, std::size_t count, std::size_t rank) {
  const hn::ScalableTag<T> tag;
  const hn::RebindToSigned<decltype(tag)> integers;
  const auto none = hn::Set(tag, -std::numeric_limits<T>::infinity());
  auto at_rank = none;
  auto after_rank = none;
  for (std::size_t i = 0; i < count; i += hn::Lanes(tag)) {
    const auto some = hn::IfThenElse(hn::FirstN(tag, count - i), hn::LoadU(tag, values + i), none);
    auto below = hn::Zero(integers);
    for (std::size_t other = 0; other < count; ++other) {
      const auto is_below = hn::Lt(hn::Set(tag, values[other]), some);
      below = hn::Sub(below, hn::BitCast(integers, hn::VecFromMask(tag, is_below)));
    }
    const auto up_to = [&](std::size_t most) HWY_ATTR {
      const auto limit = hn::Set(integers, static_cast<hwy::MakeSigned<T>>(most + 1));
      return hn::IfThenElse(hn::RebindMask(tag, hn::Lt(below, limit)), some, none);
    };
    at_rank = hn::Max(at_rank, up_to(rank));
    after_rank = hn::Max(after_rank, up_to(rank + 1));
  }
  return {extreme_lane<true>(tag, at_rank), extreme_lane<true>(tag, after_rank)};
}

/// One of three values, chosen so that little is likely to be left on the side of `rank`.
template <class T>
HWY_INLINE T pivot_near(const T* values, std::size_t count, std::size_t rank) {
  const T low = std::min(values[count / 4], values[count / 2]);
  const T high = std::max(values[count / 4], values[count / 2]);
  const T third = values[count / 4 * 3];
  if (rank < count / 4) return std::min(low, third);
  return std::max(rank >= count / 4 * 3 ? high : low, rank >= count / 4 * 3 ? third : std::min(high, third));
}

/// Quickselect, which keeps only the side of the pivot that holds `rank`.
template <class T>
std::pair<T, T> neighbours(const T* values, std::size_t count, std::size_t rank, T* scratch) {
  constexpr std::size_t few_values = 16;
  constexpr int most_steps = 64;
  T next = std::numeric_limits<T>::infinity();  // The least value above those that are left.
  for (int step = 0; count > few_values; ++step, values = scratch) {
    if (step == most_steps) {  // Only values that defeat the pivots get here.
      std::nth_element(scratch, scratch + rank, scratch + count);
      return {scratch[rank],
              rank + 1 < count ? *std::min_element(scratch + rank + 1, scratch + count) : next};
    }
    const T pivot = pivot_near(values, count, rank);
    std::size_t less = 0;
    compare_with_pivot<true>(values, count, pivot, [&](auto /*some*/, auto mask) HWY_ATTR {
      less += hn::CountTrue(hn::ScalableTag<T>(), mask);
    });
    if (rank < less) {
      count = keep_side<true>(values, count, pivot, scratch);
      next = pivot;
      continue;
    }
    const std::size_t greater = keep_side<false>(values, count, pivot, scratch);
    const std::size_t dropped = count - greater;
    if (rank + 1 < dropped) return {pivot, pivot};
    if (rank < dropped) return {pivot, greater > 0 ? *std::min_element(scratch, scratch + greater) : next};
    rank -= dropped;
    count = greater;
  }
  const auto [at_rank, after_rank] = neighbours_by_counting(values, count, rank);
  return {at_rank, rank + 1 < count ? after_rank : next};
}

}  // namespace fanin::table::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin::table {

std::pair<float, float> select_neighbours(std::span<const float> values, std::size_t rank, float* scratch) {
  return FANIN_KERNEL(neighbours<float>)(values.data(), values.size(), rank, scratch);
}

std::pair<double, double> select_neighbours(std::span<const double> values, std::size_t rank,
                                            double* scratch) {
  return FANIN_KERNEL(neighbours<double>)(values.data(), values.size(), rank, scratch);
}

}  // namespace fanin::table
#endif
