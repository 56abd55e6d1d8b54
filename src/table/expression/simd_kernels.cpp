#include "table/expression/simd_kernels.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <span>

#include "base/vectors.hpp"

#define HWY_DISABLED_TARGETS (FANIN_UNUSED_TARGETS | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "table/expression/simd_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// It needs highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace fanin::table::expression::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Vector>
HWY_INLINE Vector wrapped(Vector value, Vector period) {
  const hn::DFromV<Vector> tag;
  const auto high = hn::Mul(period, hn::Set(tag, 0.5));
  const auto low = hn::Neg(high);
  const auto raised = hn::IfThenElse(hn::Lt(value, low), hn::Add(value, period), value);
  const auto result = hn::IfThenElse(hn::Lt(value, high), raised, hn::Sub(value, period));
  return hn::IfThenElse(hn::AndNot(hn::Lt(result, low), hn::Lt(result, high)), result, hn::NaN(tag));
}

/// Applies one correction step to sqrt(left^2 + right^2). It is the unfused variant from Borges, "An improved
/// algorithm for hypot(a,b)" (2019).
template <class Vector>
HWY_INLINE Vector corrected_root(Vector root, Vector left, Vector right) {
  const hn::DFromV<Vector> tag;
  const auto twice = [](Vector number) HWY_ATTR { return hn::Add(number, number); };
  const auto large = hn::Max(hn::Abs(left), hn::Abs(right));
  const auto small = hn::Min(hn::Abs(left), hn::Abs(right));

  // root^2 - large^2 - small^2, in one of two forms that do not cancel.
  const auto sides_alike = hn::Le(root, twice(small));
  const auto excess = hn::Sub(root, hn::IfThenElse(sides_alike, small, large));
  const auto if_alike = hn::Add(hn::Mul(large, hn::Sub(twice(excess), large)),
                                hn::Mul(hn::Sub(excess, twice(hn::Sub(large, small))), excess));
  const auto if_apart =
      hn::Add(hn::Mul(twice(excess), hn::Sub(large, twice(small))),
              hn::Add(hn::Mul(hn::Sub(twice(twice(excess)), small), small), hn::Mul(excess, excess)));
  const auto corrected = hn::Sub(root, hn::Div(hn::IfThenElse(sides_alike, if_alike, if_apart), twice(root)));
  const auto in_range = hn::And(hn::Gt(root, hn::Set(tag, 0x1p-350)), hn::Lt(root, hn::Set(tag, 0x1p350)));
  return hn::IfThenElse(in_range, corrected, hn::NaN(tag));
}

template <Arithmetic operation, class Vector>
HWY_INLINE Vector apply(Vector left, Vector right) {
  if constexpr (operation == Arithmetic::add) return hn::Add(left, right);
  if constexpr (operation == Arithmetic::subtract) return hn::Sub(left, right);
  if constexpr (operation == Arithmetic::multiply) return hn::Mul(left, right);
  if constexpr (operation == Arithmetic::divide) return hn::Div(left, right);
  if constexpr (operation == Arithmetic::square_root) return hn::Sqrt(left);
  if constexpr (operation == Arithmetic::wrap_once) return wrapped(left, right);
  if constexpr (operation == Arithmetic::hypotenuse)
    return hn::Sqrt(hn::Add(hn::Mul(left, left), hn::Mul(right, right)));
}

/// Processes all full vectors from `row` on, and advances `row` past them.
template <Arithmetic operation, class Tag>
HWY_INLINE bool compute_from(Tag tag, std::size_t& row, Operand left, Operand right, io::Number* out,
                             std::size_t rows) {
  auto nan = hn::FirstN(tag, 0);
  const std::size_t first = row;
  for (; row + hn::Lanes(tag) <= rows; row += hn::Lanes(tag)) {
    const auto result = apply<operation>(hn::LoadU(tag, left.at(row)), hn::LoadU(tag, right.at(row)));
    nan = hn::Or(nan, hn::IsNaN(result));
    hn::StoreU(result, tag, &out[row].real);
  }
  // A separate loop: in one loop, the square root and the division would stall each other.
  for (std::size_t at = first; operation == Arithmetic::hypotenuse && at < row; at += hn::Lanes(tag)) {
    const auto result = corrected_root(hn::LoadU(tag, &out[at].real), hn::LoadU(tag, left.at(at)),
                                       hn::LoadU(tag, right.at(at)));
    nan = hn::Or(nan, hn::IsNaN(result));
    hn::StoreU(result, tag, &out[at].real);
  }
  return !hn::AllFalse(tag, nan);
}

template <Arithmetic operation>
bool compute_all(Operand left, Operand right, io::Number* out, std::size_t rows) {
  std::size_t row = 0;
  const bool nan = compute_from<operation>(hn::ScalableTag<double>(), row, left, right, out, rows);
  return compute_from<operation>(hn::CappedTag<double, 1>(), row, left, right, out, rows) || nan;
}

bool compute(Arithmetic operation, Operand left, Operand right, io::Number* out, std::size_t rows) {
  using enum Arithmetic;
  switch (operation) {
    case add: return compute_all<add>(left, right, out, rows);
    case subtract: return compute_all<subtract>(left, right, out, rows);
    case multiply: return compute_all<multiply>(left, right, out, rows);
    case divide: return compute_all<divide>(left, right, out, rows);
    case wrap_once: return compute_all<wrap_once>(left, right, out, rows);
    case Arithmetic::hypotenuse: return compute_all<Arithmetic::hypotenuse>(left, right, out, rows);
    default: return compute_all<square_root>(left, right, out, rows);
  }
}

template <class Tag>
HWY_INLINE void compare_from(Tag tag, std::size_t& row, Relation relation, Operand left, Operand right,
                             io::Number* out, std::size_t rows) {
  const hn::RebindToSigned<Tag> integers;
  const auto below = hn::Set(integers, holds(relation, -1));
  const auto same = hn::Set(integers, holds(relation, 0));
  const auto above = hn::Set(integers, holds(relation, 1));
  for (; row + hn::Lanes(tag) <= rows; row += hn::Lanes(tag)) {
    const auto a = hn::LoadU(tag, left.at(row));
    const auto b = hn::LoadU(tag, right.at(row));
    const auto not_below = hn::IfThenElse(hn::RebindMask(integers, hn::Eq(a, b)), same, above);
    hn::StoreU(hn::IfThenElse(hn::RebindMask(integers, hn::Lt(a, b)), below, not_below), integers,
               &out[row].integer);
  }
}

void compare(Relation relation, Operand left, Operand right, io::Number* out, std::size_t rows) {
  std::size_t row = 0;
  compare_from(hn::ScalableTag<double>(), row, relation, left, right, out, rows);
  compare_from(hn::CappedTag<double, 1>(), row, relation, left, right, out, rows);
}

template <class Tag>
HWY_INLINE bool bin_from(Tag tag, std::size_t& row, BinWidth width, const io::Number* reals, io::Number* out,
                         std::size_t rows) {
  const auto below = [tag](auto lanes, double limit)
                         HWY_ATTR { return hn::Lt(hn::Abs(lanes), hn::Set(tag, limit)); };
  auto unsure = hn::FirstN(tag, 0);
  for (; row + hn::Lanes(tag) <= rows; row += hn::Lanes(tag)) {
    // The quotient's rounding error is below the margin, so it gives the right bin except near an edge.
    constexpr double margin = 0x1p-16;
    const auto quotient = hn::Mul(hn::LoadU(tag, &reals[row].real), hn::Set(tag, width.inverse));
    const auto small = below(quotient, 0x1p30);
    const auto index = hn::Floor(hn::IfThenElseZero(small, quotient));
    const auto multiple = hn::Mul(index, hn::Set(tag, width.digits));
    const auto from_middle = hn::Abs(hn::Sub(hn::Sub(quotient, index), hn::Set(tag, 0.5)));
    const auto inside =
        below(hn::MulAdd(hn::Abs(quotient), hn::Set(tag, width.relative_margin), from_middle), 0.5 - margin);
    const auto sure = hn::And(hn::And(small, inside), below(multiple, 0x1p53));
    const auto edge = hn::Div(hn::Mul(multiple, hn::Set(tag, width.up)), hn::Set(tag, width.down));
    hn::StoreU(hn::IfThenElse(sure, edge, hn::NaN(tag)), tag, &out[row].real);
    unsure = hn::Or(unsure, hn::Not(sure));
  }
  return !hn::AllFalse(tag, unsure);
}

bool bin(const BinWidth& width, const io::Number* reals, io::Number* out, std::size_t rows) {
  std::size_t row = 0;
  const bool unsure = bin_from(hn::ScalableTag<double>(), row, width, reals, out, rows);
  return bin_from(hn::CappedTag<double, 1>(), row, width, reals, out, rows) || unsure;
}

template <bool OfLogarithm>
HWY_INLINE void estimate_each_bin(const BinEstimate& estimate, const float* values, std::size_t first_row,
                                  std::size_t rows, std::int32_t* numbers,
                                  std::pair<std::int32_t, std::int32_t>& bounds,
                                  std::vector<std::uint32_t>& unsure) {
  const hn::CappedTag<float, 8> tag;
  const hn::RebindToSigned<decltype(tag)> integers;
  // The margin is several times the total rounding error of the value, its logarithm, the product and the
  // edge.
  const auto relative_margin = hn::Set(tag, OfLogarithm ? 0x1p-19F : 0x1p-21F);
  const auto inside = hn::Set(tag, 0.5F - 0x1p-20F - (OfLogarithm ? 0x1p-21F * estimate.factor : 0));
  const auto factor = hn::Set(tag, estimate.factor);
  const auto first = hn::Set(integers, estimate.first);
  auto least = hn::Set(integers, bounds.first);
  auto greatest = hn::Set(integers, bounds.second);
  const auto unknown = hn::Set(integers, INT32_MAX);
  std::array<std::uint32_t, io::batch_rows + 1> with_unsure;  // The first rows of such vectors.
  std::size_t found = 0;
  std::size_t row = 0;
  for (; row + hn::Lanes(tag) <= rows; row += hn::Lanes(tag)) {
    auto value = hn::LoadU(tag, values + row);
    if constexpr (OfLogarithm) {
      const auto normal = hn::And(hn::Ge(value, hn::Set(tag, FLT_MIN)), hn::Le(value, hn::Set(tag, FLT_MAX)));
      value =
          hn::Log(tag, hn::IfThenElse(normal, value, hn::Set(tag, 1)));  // 0 is an edge, and so is unsure.
    }
    const auto quotient = hn::Mul(value, factor);
    const auto index = hn::Floor(quotient);
    const auto from_middle = hn::Abs(hn::Sub(hn::Sub(quotient, index), hn::Set(tag, 0.5F)));
    const auto sure = hn::Lt(hn::MulAdd(hn::Abs(quotient), relative_margin, from_middle), inside);
    const auto number = hn::Sub(hn::ConvertTo(integers, hn::IfThenElseZero(sure, index)), first);
    const auto sure_number = hn::RebindMask(integers, sure);
    const auto marked = hn::IfThenElse(sure_number, number, unknown);
    hn::StoreU(marked, integers, numbers + first_row + row);
    least = hn::Min(least, marked);
    greatest = hn::Max(greatest, hn::IfThenElse(sure_number, number, hn::Not(unknown)));
    with_unsure[found] = static_cast<std::uint32_t>(first_row + row);
    found += hn::AllTrue(tag, sure) ? 0 : 1;
  }
  bounds = {hn::GetLane(hn::MinOfLanes(integers, least)), hn::GetLane(hn::MaxOfLanes(integers, greatest))};
  for (const std::uint32_t start : std::span(with_unsure.data(), found)) {
    for (std::uint32_t at = start; at < start + hn::Lanes(tag); ++at) {
      if (numbers[at] == INT32_MAX) unsure.push_back(at);
    }
  }
  for (; row < rows; ++row) unsure.push_back(static_cast<std::uint32_t>(first_row + row));
}

void estimate_bins(const BinEstimate& estimate, const float* values, std::size_t first_row, std::size_t rows,
                   std::int32_t* numbers, std::pair<std::int32_t, std::int32_t>& bounds,
                   std::vector<std::uint32_t>& unsure) {
  estimate.of_logarithm
      ? estimate_each_bin<true>(estimate, values, first_row, rows, numbers, bounds, unsure)
      : estimate_each_bin<false>(estimate, values, first_row, rows, numbers, bounds, unsure);
}

}  // namespace fanin::table::expression::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin::table::expression {

bool simd_compute(Arithmetic operation, Operand left, Operand right, io::Number* out, std::size_t rows) {
  return FANIN_KERNEL(compute)(operation, left, right, out, rows);
}

void simd_compare(Relation relation, Operand left, Operand right, io::Number* out, std::size_t rows) {
  FANIN_KERNEL(compare)(relation, left, right, out, rows);
}

bool simd_bin(const BinWidth& width, const io::Number* reals, io::Number* out, std::size_t rows) {
  return FANIN_KERNEL(bin)(width, reals, out, rows);
}

void simd_estimate_bins(const BinEstimate& estimate, const float* values, std::size_t first_row,
                        std::size_t rows, std::int32_t* numbers,
                        std::pair<std::int32_t, std::int32_t>& bounds, std::vector<std::uint32_t>& unsure) {
  FANIN_KERNEL(estimate_bins)(estimate, values, first_row, rows, numbers, bounds, unsure);
}

}  // namespace fanin::table::expression
#endif
