#include "table/groupby/extreme_kernels.hpp"

#include <cmath>

#include "base/vectors.hpp"

#define HWY_DISABLED_TARGETS FANIN_ALL_BUT_AVX2
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "table/groupby/extreme_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "table/groupby/real_vectors.inc"

HWY_BEFORE_NAMESPACE();
namespace fanin::table::HWY_NAMESPACE {
namespace {

/// `best`, unless `value` is better. NaN never is.
template <bool Greatest, class Vector>
HWY_INLINE Vector better_of(Vector value, Vector best) {
#if HWY_TARGET == HWY_AVX2
  return Greatest ? hn::Max(value, best) : hn::Min(value, best);  // These give their second operand then.
#else
  return hn::IfThenElse(Greatest ? hn::Gt(value, best) : hn::Lt(value, best), value, best);
#endif
}

template <bool Greatest, class T>
HWY_INLINE T extreme_value(const T* values, std::size_t count) {
  constexpr hn::ScalableTag<T> tag;
  constexpr std::size_t lanes = hn::MaxLanes(tag);
  constexpr T worst = Greatest ? -std::numeric_limits<T>::infinity() : std::numeric_limits<T>::infinity();
  // Four chains of comparisons overlap.
  decltype(hn::Zero(tag)) best[4] = {hn::Set(tag, worst), hn::Set(tag, worst), hn::Set(tag, worst),
                                     hn::Set(tag, worst)};
  std::size_t at = 0;
  for (; at + 4 * lanes <= count; at += 4 * lanes) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i)
      best[i] = better_of<Greatest>(hn::LoadU(tag, values + at + i * lanes), best[i]);
  }
  for (; at + lanes <= count; at += lanes)
    best[0] = better_of<Greatest>(hn::LoadU(tag, values + at), best[0]);
  for (; at < count; ++at) best[1] = better_of<Greatest>(hn::Set(tag, values[at]), best[1]);
  const auto all =
      better_of<Greatest>(better_of<Greatest>(best[0], best[1]), better_of<Greatest>(best[2], best[3]));
  return extreme_lane<Greatest>(tag, all);
}

template <bool Greatest, class T>
void keep_block_extremes(const T* values, const Block block, double* best) {
  constexpr hn::ScalableTag<T> stored;
  constexpr std::size_t lanes = hn::MaxLanes(stored);
  // Either operand may be NaN. The result is that only if both are.
  const auto merged = [](auto value, auto before) HWY_ATTR {
    return hn::IfThenElse(hn::IsNaN(before), value, better_of<Greatest>(value, before));
  };
  const auto keep = [=](auto tag, const T* extremes, double* into) HWY_ATTR {
    const auto value = hn::Add(load_doubles(tag, extremes), hn::Zero(tag));
    hn::StoreU(merged(value, hn::LoadU(tag, into)), tag, into);
  };
  std::size_t i = 0;
  // The lines are compared in their stored width first.
  for (; i + lanes <= block.count; i += lanes) {
    auto extremes = hn::LoadU(stored, values + i);
    for (std::size_t line = 1; line < block.lines; ++line)
      extremes = merged(hn::LoadU(stored, values + line * block.stride + i), extremes);
    T by_lane[lanes];
    hn::StoreU(extremes, stored, by_lane);
#pragma GCC unroll 2
    for (std::size_t lane = 0; lane < lanes; lane += double_lanes)
      keep(Doubles(), by_lane + lane, best + i + lane);
  }
  for (; i < block.count; ++i) {
    for (std::size_t line = 0; line < block.lines; ++line)
      keep(OneDouble(), values + line * block.stride + i, best + i);
  }
}

}  // namespace

template <class T>
double extreme_of(const T* values, std::size_t count, bool greatest) {
  return greatest ? extreme_value<true>(values, count) : extreme_value<false>(values, count);
}

template <class T>
void keep_each_extreme(const T* values, const Block& block, bool greatest, double* best) {
  greatest ? keep_block_extremes<true>(values, block, best) : keep_block_extremes<false>(values, block, best);
}

}  // namespace fanin::table::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin::table {

double extreme_of(Reals reals, std::size_t count, bool greatest) {
  const double best = FANIN_ON_REALS(extreme_of, reals, count, greatest);
  return std::isinf(best) && count_missing(reals, count) == count ? NAN : best;
}

void keep_each_extreme(Reals values, const Block& block, bool greatest, double* best) {
  FANIN_ON_REALS(keep_each_extreme, values, block, greatest, best);
}

}  // namespace fanin::table
#endif
