#include "table/groupby/run_kernels.hpp"

#include "base/vectors.hpp"

#define HWY_DISABLED_TARGETS FANIN_ALL_BUT_AVX2
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "table/groupby/run_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "table/groupby/real_vectors.inc"

HWY_BEFORE_NAMESPACE();
namespace fanin::table::HWY_NAMESPACE {
namespace {

/// As `each_vector`, until `step` returns false. Returns where it did.
template <class Step>
HWY_INLINE std::size_t while_vector(std::size_t count, Step step) {
  std::size_t i = 0;
#pragma GCC unroll 2
  for (; i + double_lanes <= count; i += double_lanes) {
    if (HWY_UNLIKELY(!step(Doubles(), i))) break;
  }
  while (i < count && step(OneDouble(), i)) ++i;
  return i;
}

/// Sums in `Parts` parts. Each but the last starts from its offset, so that an addition rounds a term to that
/// part's last place, and what it rounds off goes to the next.
template <int Parts, class Tag>
struct PartSums {
  hn::Vec<Tag> sums[Parts];

  // GCC would compile an implicit constructor for another target than that of NEON's vectors, and fail.
  HWY_INLINE PartSums() {}  // NOLINT(modernize-use-equals-default)
  HWY_INLINE void start(const SumPlan& plan) {
#pragma GCC unroll 4
    for (int i = 0; i < Parts; ++i) sums[i] = hn::Set(Tag(), i + 1 < Parts ? plan.offsets[i] : 0);
  }
  HWY_INLINE void add(hn::Vec<Tag> term) {
#pragma GCC unroll 4
    for (int i = 0; i + 1 < Parts; ++i) {
      const auto sum = hn::Add(sums[i], term);
      // These are subtractions, which so go to the multipliers while the adders are busy.
      const auto one = hn::Set(Tag(), 1);
      term = hn::NegMulAdd(hn::NegMulAdd(sums[i], one, sum), one, term);
      sums[i] = sum;
    }
    sums[Parts - 1] = hn::Add(sums[Parts - 1], term);
  }
  HWY_INLINE hn::Vec<Tag> part(const SumPlan& plan, int i) const {
    return i + 1 < Parts ? hn::Sub(sums[i], hn::Set(Tag(), plan.offsets[i])) : sums[i];
  }
};

enum class Factors { none, by_piece, by_row };

template <int Parts, Factors factors, bool MayMiss, class T>
std::array<double, SumPlan::most_parts> sum_in_parts(const SumPlan& plan, const T* values,
                                                     std::span<const Piece> pieces) {
  constexpr Doubles tag;
  constexpr std::size_t lanes = hn::MaxLanes(tag);
  constexpr std::size_t chains = Parts <= 2 ? 4 : 2;
  PartSums<Parts, Doubles> sums[chains];
  PartSums<Parts, OneDouble> rest;
#pragma GCC unroll 4
  for (auto& chain : sums) chain.start(plan);
  rest.start(plan);
  for (const Piece piece : pieces) {
    const double factor = *piece.factors;
    const auto term = [&](auto shape, std::size_t row) HWY_ATTR {
      auto value = load_doubles(shape, values + row);
      if constexpr (factors == Factors::by_piece) value = hn::Mul(value, hn::Set(shape, factor));
      if constexpr (factors == Factors::by_row)
        value = hn::Mul(value, hn::LoadU(shape, piece.factors + (row - piece.row)));
      if constexpr (MayMiss) value = hn::IfThenZeroElse(hn::IsNaN(value), value);
      return value;
    };
    std::size_t row = piece.row;
    const std::size_t end = row + piece.rows;
    for (; row + chains * lanes <= end; row += chains * lanes) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < chains; ++i) sums[i].add(term(tag, row + i * lanes));
    }
    for (; row + lanes <= end; row += lanes) sums[0].add(term(tag, row));
    for (; row < end; ++row) rest.add(term(OneDouble(), row));
  }
  std::array<double, SumPlan::most_parts> parts{};
#pragma GCC unroll 4
  for (int i = 0; i < Parts; ++i) {
    auto total = sums[0].part(plan, i);
#pragma GCC unroll 4
    for (std::size_t chain = 1; chain < chains; ++chain) total = hn::Add(total, sums[chain].part(plan, i));
    parts[i] = hn::GetLane(hn::SumOfLanes(tag, total)) + hn::GetLane(rest.part(plan, i));
  }
  return parts;
}

template <int Parts, bool MayMiss, class T>
auto sum_with_factors(const SumPlan& plan, const T* values, bool by_row, std::span<const Piece> pieces) {
  if constexpr (Parts == 1) {
    return sum_in_parts<Parts, Factors::none, MayMiss>(plan, values, pieces);
  } else {
    return by_row ? sum_in_parts<Parts, Factors::by_row, MayMiss>(plan, values, pieces)
                  : sum_in_parts<Parts, Factors::by_piece, MayMiss>(plan, values, pieces);
  }
}

}  // namespace

template <class T>
std::size_t count_missing(const T* values, std::size_t count) {
  constexpr hn::ScalableTag<T> tag;
  constexpr hn::RebindToSigned<decltype(tag)> words;
  auto counts = hn::Zero(words);
  std::size_t at = 0;
  constexpr std::size_t lanes = hn::MaxLanes(tag);
#pragma GCC unroll 4
  for (; at + lanes <= count; at += lanes)
    counts =
        hn::Sub(counts, hn::BitCast(words, hn::VecFromMask(tag, hn::IsNaN(hn::LoadU(tag, values + at)))));
  auto missing = static_cast<std::size_t>(hn::GetLane(hn::SumOfLanes(words, counts)));
  for (; at < count; ++at) missing += values[at] != values[at] ? 1 : 0;
  return missing;
}

template <class T>
std::array<double, SumPlan::most_parts> sum_exactly(const T* values, bool may_miss, const SumPlan& plan,
                                                    bool by_row, std::span<const Piece> pieces) {
  switch (plan.parts * 2 + (may_miss ? 1 : 0)) {
    case 2: return sum_with_factors<1, false>(plan, values, by_row, pieces);
    case 3: return sum_with_factors<1, true>(plan, values, by_row, pieces);
    case 4: return sum_with_factors<2, false>(plan, values, by_row, pieces);
    case 5: return sum_with_factors<2, true>(plan, values, by_row, pieces);
    case 6:
    case 7: return sum_with_factors<3, true>(plan, values, by_row, pieces);
    default: return sum_with_factors<4, true>(plan, values, by_row, pieces);
  }
}

/// What to add for a value: 0.0 in place of -0.0, which marks a sum as used, and -0.0 for a missing value.
template <class Tag>
HWY_INLINE hn::Vec<Tag> addend(Tag tag, hn::Vec<Tag> value) {
  return hn::IfThenElse(hn::IsNaN(value), hn::Set(tag, -0.0),
                        hn::MulAdd(value, hn::Set(tag, 1), hn::Zero(tag)));
}

/// Adds up all lines of `Width` vectors of columns in registers.
template <int Parts, bool MayMiss, std::size_t Width, class Tag, class T>
HWY_INLINE void add_columns(Tag tag, double offset, const T* values, std::size_t lines, std::size_t stride,
                            double* uppers, double* lowers) {
  constexpr std::size_t lanes = hn::MaxLanes(tag);
  const auto one = hn::Set(tag, 1);
  hn::Vec<Tag> upper[Width];
  hn::Vec<Tag> lower[Width];
#pragma GCC unroll 4
  for (std::size_t i = 0; i < Width; ++i) {
    upper[i] = hn::LoadU(tag, uppers + i * lanes);
    lower[i] = Parts == 2 ? hn::LoadU(tag, lowers + i * lanes) : one;
  }
  for (std::size_t line = 0; line < lines; ++line, values += stride) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < Width; ++i) {
      const auto value = load_doubles(tag, values + i * lanes);
      // Neither form gives -0.0, so the sum counts as used. Multiplying by 1 keeps the adders free.
      auto part = Parts == 2 ? hn::Sub(hn::MulAdd(value, one, hn::Set(tag, offset)), hn::Set(tag, offset))
                             : hn::MulAdd(value, one, hn::Zero(tag));
      auto rest = hn::NegMulAdd(part, one, value);
      if constexpr (MayMiss) {
        part = hn::IfThenElse(hn::IsNaN(value), hn::Set(tag, -0.0), part);
        rest = hn::IfThenZeroElse(hn::IsNaN(value), rest);
      }
      upper[i] = hn::Add(upper[i], part);
      if constexpr (Parts == 2) lower[i] = hn::Add(lower[i], rest);
    }
  }
#pragma GCC unroll 4
  for (std::size_t i = 0; i < Width; ++i) {
    hn::StoreU(upper[i], tag, uppers + i * lanes);
    if constexpr (Parts == 2) hn::StoreU(lower[i], tag, lowers + i * lanes);
  }
}

template <int Parts, bool MayMiss, class T>
void add_block(double offset, const T* values, const Block block, double* uppers, double* lowers) {
  if constexpr (Parts == 1) lowers = uppers;
  std::size_t i = 0;
  for (; i + 4 * double_lanes <= block.count && block.lines == 1; i += 4 * double_lanes)
    add_columns<Parts, MayMiss, 4>(Doubles(), offset, values + i, 1, 0, uppers + i, lowers + i);
  for (; i + 4 * double_lanes <= block.count; i += 4 * double_lanes)
    add_columns<Parts, MayMiss, 4>(Doubles(), offset, values + i, block.lines, block.stride, uppers + i,
                                   lowers + i);
  for (; i + double_lanes <= block.count; i += double_lanes)
    add_columns<Parts, MayMiss, 1>(Doubles(), offset, values + i, block.lines, block.stride, uppers + i,
                                   lowers + i);
  for (; i < block.count; ++i)
    add_columns<Parts, MayMiss, 1>(OneDouble(), offset, values + i, block.lines, block.stride, uppers + i,
                                   lowers + i);
}

template <class T>
void add_each_in_parts(const T* values, bool may_miss, const SumPlan& plan, const Block& block,
                       double* uppers, double* lowers) {
  const auto kernel = plan.parts == 1 ? (may_miss ? add_block<1, true, T> : add_block<1, false, T>)
                                      : (may_miss ? add_block<2, true, T> : add_block<2, false, T>);
  kernel(plan.offsets[0], values, block, uppers, lowers);
}

std::size_t first_rounding(const double* sums, const double* values, std::size_t count) {
  const auto exact = [=](auto tag, std::size_t i) HWY_ATTR {
    const auto before = hn::LoadU(tag, sums + i);
    const auto value = hn::LoadU(tag, values + i);
    const auto sum = hn::Add(before, value);
    // Taking the larger operand away again is exact, and so shows whether the sum was.
    return hn::And(hn::Eq(hn::Sub(sum, before), value),
                   hn::Eq(hn::NegMulAdd(value, hn::Set(tag, 1), sum), before));
  };
  std::size_t i = 0;
  for (; i + 2 * double_lanes <= count; i += 2 * double_lanes) {
    if (!hn::AllTrue(Doubles(), hn::And(exact(Doubles(), i), exact(Doubles(), i + double_lanes)))) break;
  }
  while (i < count && hn::AllTrue(OneDouble(), exact(OneDouble(), i))) ++i;
  return i;
}

/// `TwoDoubles::try_add` for each value.
template <class T>
std::size_t add_each_to_two(const T* values, std::size_t count, double* sums) {
  return while_vector(count, [=](auto tag, std::size_t i) HWY_ATTR {
    const auto value = addend(tag, load_doubles(tag, values + i));
    auto high = hn::Zero(tag);
    auto low = hn::Zero(tag);
    hn::LoadInterleaved2(tag, sums + 2 * i, high, low);
    const auto sum = hn::Add(high, value);
    const auto taken = hn::Sub(sum, high);
    const auto error = hn::Add(hn::Sub(high, hn::Sub(sum, taken)), hn::Sub(value, taken));
    const auto errors = hn::Add(low, error);
    if (!hn::AllTrue(tag, hn::And(hn::Eq(hn::Sub(errors, low), error), hn::Eq(hn::Sub(errors, error), low))))
      return false;
    hn::StoreInterleaved2(sum, errors, tag, sums + 2 * i);
    return true;
  });
}

template <class T>
void count_each_missing(const T* values, std::size_t count, std::int64_t* counts) {
  each_vector(count, [=](auto tag, std::size_t i) HWY_ATTR {
    const hn::RebindToSigned<decltype(tag)> words;
    const auto missing = hn::BitCast(words, hn::VecFromMask(tag, hn::IsNaN(load_doubles(tag, values + i))));
    hn::StoreU(hn::Sub(hn::LoadU(words, counts + i), missing), words, counts + i);
  });
}

template <class T>
void weigh_each(const T* values, const double* weights, bool one_weight, std::size_t count, double* products,
                double* used_weights) {
  each_vector(count, [=](auto tag, std::size_t i) HWY_ATTR {
    const auto weight = one_weight ? hn::Set(tag, *weights) : hn::LoadU(tag, weights + i);
    const auto product = hn::Mul(load_doubles(tag, values + i), weight);
    hn::StoreU(product, tag, products + i);
    hn::StoreU(hn::IfThenElse(hn::IsNaN(product), product, weight), tag, used_weights + i);
  });
}

}  // namespace fanin::table::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin::table {

std::size_t count_missing(Reals reals, std::size_t count) {
  return reals.may_miss ? FANIN_ON_REALS(count_missing, reals, count) : 0;
}

std::optional<SumPlan> SumPlan::of(int top, int bottom, std::size_t count) {
  constexpr int digits = std::numeric_limits<double>::digits;
  constexpr int far = 960;  // Beyond it an offset could overflow, or a part be subnormal.
  if (top > far || bottom < -far) return std::nullopt;
  const int carries = std::bit_width(count - 1);
  SumPlan plan;
  for (; top + carries - bottom > digits; top += carries + 2 - digits) {
    if (plan.parts == most_parts) return std::nullopt;
    // 3 * 2^(top + carries), which keeps its exponent whatever is added.
    plan.offsets[plan.parts++ - 1] =
        std::bit_cast<double>(std::uint64_t(2 * (top + carries + 1024) + 1) << 51);
  }
  return plan;
}

std::array<double, SumPlan::most_parts> sum_exactly(const SumPlan& plan, Reals values, bool factor_by_row,
                                                    std::span<const Piece> pieces) {
  return FANIN_ON_REALS(sum_exactly, values, values.may_miss, plan, factor_by_row, pieces);
}

void add_each_in_parts(const SumPlan& plan, Reals values, const Block& block, double* uppers,
                       double* lowers) {
  FANIN_ON_REALS(add_each_in_parts, values, values.may_miss, plan, block, uppers, lowers);
}

std::size_t first_rounding(const double* sums, const double* values, std::size_t count) {
  return FANIN_KERNEL(first_rounding)(sums, values, count);
}

std::size_t add_each(Reals values, std::size_t count, detail::TwoDoubles* sums) {
  return FANIN_ON_REALS(add_each_to_two, values, count, &sums->high);
}

void count_each_missing(Reals values, std::size_t count, std::int64_t* counts) {
  FANIN_ON_REALS(count_each_missing, values, count, counts);
}

void weigh_each(Reals values, const double* weights, bool one_weight, std::size_t count, double* products,
                double* used_weights) {
  FANIN_ON_REALS(weigh_each, values, weights, one_weight, count, products, used_weights);
}

}  // namespace fanin::table
#endif
