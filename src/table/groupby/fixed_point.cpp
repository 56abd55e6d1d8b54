#include "table/groupby/fixed_point.hpp"

#include <bit>

#include "base/vectors.hpp"

#define HWY_DISABLED_TARGETS FANIN_ALL_BUT_AVX2
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "table/groupby/fixed_point.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fanin::table::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

bool all_short_words(const std::int64_t* integers, std::size_t count) {
  std::uint64_t used_bits = 0;
#pragma omp simd reduction(| : used_bits)
  for (std::size_t i = 0; i < count; ++i)
    used_bits |= static_cast<std::uint64_t>(integers[i]) + (std::uint64_t{1} << (short_word_bits - 1));
  return used_bits >> short_word_bits == 0;
}

/// Cuts the whole vectors from `row` on, and leaves `row` after them.
template <bool MayMiss, class Tag>
HWY_INLINE bool cut_vectors(Tag tag, std::size_t& row, const double* values, std::size_t count, FloatCut cut,
                            std::int64_t* lowers, std::int64_t* uppers) {
  constexpr hn::RebindToSigned<Tag> words;
  constexpr std::int64_t upper_step = std::int64_t{1} << FloatCut::lower_bits;
  // Adding 1.5 * 2^52 units rounds a number to whole units, whose count then stands in the sum's low bits.
  const double fine = 0x1.8p52 * cut.unit();
  const double coarse = fine * upper_step;
  // The lower word borrows one step of the upper word, and so is positive.
  const auto lower_zero = hn::Set(words, std::bit_cast<std::int64_t>(fine) - upper_step);
  const auto upper_zero = hn::Set(words, std::bit_cast<std::int64_t>(coarse) + 1);
  const auto one = hn::Set(tag, 1);
  auto lost = hn::FirstN(tag, 0);
  constexpr std::size_t lanes = hn::MaxLanes(Tag());
  for (; row + lanes <= count; row += lanes) {
    auto value = hn::LoadU(tag, values + row);
    const auto missing = hn::IsNaN(value);
    if constexpr (MayMiss) value = hn::IfThenZeroElse(missing, value);
    const auto rounded = hn::Add(value, hn::Set(tag, coarse));
    // Subtractions in this form go to the multipliers, while the adders are busy.
    const auto rest = hn::NegMulAdd(hn::Sub(rounded, hn::Set(tag, coarse)), one, value);
    const auto rounded_rest = hn::Add(rest, hn::Set(tag, fine));
    lost = hn::Or(lost, hn::Or(hn::Ge(hn::Abs(value), hn::Set(tag, cut.bound)),
                               hn::Ne(hn::NegMulAdd(hn::Set(tag, fine), one, rounded_rest), rest)));
    auto lower = hn::Sub(hn::BitCast(words, rounded_rest), lower_zero);
    auto upper = hn::Sub(hn::BitCast(words, rounded), upper_zero);
    if constexpr (MayMiss) {
      lower = hn::IfThenZeroElse(hn::RebindMask(words, missing), lower);
      upper = hn::IfThenZeroElse(hn::RebindMask(words, missing), upper);
    }
    hn::StoreU(lower, words, lowers + row);
    hn::StoreU(upper, words, uppers + row);
  }
  return hn::AllFalse(tag, lost);
}

template <bool MayMiss>
bool cut_floats(const double* values, std::size_t count, FloatCut cut, std::int64_t* lowers,
                std::int64_t* uppers) {
  std::size_t row = 0;
  return cut_vectors<MayMiss>(hn::ScalableTag<double>(), row, values, count, cut, lowers, uppers) &&
         cut_vectors<MayMiss>(hn::CappedTag<double, 1>(), row, values, count, cut, lowers, uppers);
}

}  // namespace fanin::table::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin::table {

bool all_short_words(const std::int64_t* integers, std::size_t count) {
  return FANIN_KERNEL(all_short_words)(integers, count);
}

bool cut_floats(const double* values, std::size_t count, bool may_miss, FloatCut cut, std::int64_t* lowers,
                std::int64_t* uppers) {
  const auto kernel = may_miss ? FANIN_KERNEL(cut_floats<true>) : FANIN_KERNEL(cut_floats<false>);
  return kernel(values, count, cut, lowers, uppers);
}

}  // namespace fanin::table
#endif
