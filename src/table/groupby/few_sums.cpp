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
using Cut = FewSums::Cut;

/// The greatest magnitude.
double greatest(const double* values, std::size_t rows) {
  const hn::ScalableTag<double> tag;
  auto lanes = hn::Zero(tag);
  std::size_t row = 0;
  for (; row + hn::Lanes(tag) <= rows; row += hn::Lanes(tag))
    lanes = hn::Max(lanes, hn::Abs(hn::LoadU(tag, values + row)));
  double most = hn::GetLane(hn::MaxOfLanes(tag, lanes));
  for (; row < rows; ++row) most = std::max(most, std::abs(values[row]));
  return most;
}

/// Does the whole vectors from `row` on, and leaves `row` after them.
template <class Tag, class Take>
HWY_INLINE bool cut_from(Tag tag, std::size_t& row, const double* values, std::size_t rows, Cut cut,
                         Take take) {
  // Adding such a number and taking it away again rounds to its last place. Each part is then so short that
  // the parts of `cut.rows` values sum to 52 bits.
  const auto coarse = hn::Set(tag, 1.5 * cut.bound * cut.rows);
  const auto fine = hn::Set(tag, 1.5 * cut.bound * cut.rows * cut.rows * 0x1p-53);
  auto lost = hn::FirstN(tag, 0);
  for (; row + hn::Lanes(tag) <= rows; row += hn::Lanes(tag)) {
    const auto value = hn::LoadU(tag, values + row);
    const auto upper = hn::Sub(hn::Add(value, coarse), coarse);
    const auto lower = hn::Sub(value, upper);
    lost = hn::Or(lost, hn::Ge(hn::Abs(value), hn::Set(tag, cut.bound)));
    lost = hn::Or(lost, hn::Ne(hn::Sub(hn::Add(lower, fine), fine), lower));
    take(tag, upper, lower);
  }
  return hn::AllFalse(tag, lost);
}

/// Writes each value's upper and lower part side by side. Returns whether all are below the bound, and whole.
bool cut_in_two(const double* values, std::size_t rows, Cut cut, double* parts) {
  std::size_t row = 0;
  const auto store = [&](auto tag, auto upper, auto lower)
                         HWY_ATTR { hn::StoreInterleaved2(upper, lower, tag, parts + 2 * row); };
  return cut_from(hn::ScalableTag<double>(), row, values, rows, cut, store) &&
         cut_from(hn::CappedTag<double, 1>(), row, values, rows, cut, store);
}

/// The same, but it writes only the sum of the upper parts and that of the lower ones.
bool sum_in_two(const double* values, std::size_t rows, Cut cut, double* parts) {
  std::size_t row = 0;
  parts[0] = parts[1] = 0;
  const auto sum_with = [&](auto tag) HWY_ATTR {
    auto uppers = hn::Zero(tag);
    auto lowers = hn::Zero(tag);
    const bool whole =
        cut_from(tag, row, values, rows, cut, [&](auto /*tag*/, auto upper, auto lower) HWY_ATTR {
          uppers = hn::Add(uppers, upper);
          lowers = hn::Add(lowers, lower);
        });
    parts[0] += hn::GetLane(hn::SumOfLanes(tag, uppers));
    parts[1] += hn::GetLane(hn::SumOfLanes(tag, lowers));
    return whole;
  };
  return sum_with(hn::ScalableTag<double>()) && sum_with(hn::CappedTag<double, 1>());
}

}  // namespace fanin::table::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin::table {

namespace {

constexpr std::size_t most_groups = 2048;
constexpr std::size_t turns = 4;
constexpr std::size_t very_few_groups = 16;

}  // namespace

bool FewSums::start(const double* values, std::size_t count, std::size_t groups) {
  const double most = FANIN_KERNEL(greatest)(values, count);
  if (most < 0x1p-900 || most > 0x1p900) return false;
  // Each flush passes over all groups. More rows between flushes leave less room for values far apart.
  constexpr std::size_t few_groups = 256;
  cut_ = {std::ldexp(8.0, std::ilogb(most)), groups <= few_groups ? 0x1p13 : 0x1p15};
  apart_ = groups <= very_few_groups ? very_few_groups : 0;
  return true;
}

bool FewSums::add(const GroupedBatch& rows, const io::Number* values, Take take) {
  const std::size_t count = rows.groups.size();
  const std::size_t groups = rows.storage.size();
  if (groups > std::min(most_groups, 4 * count)) return false;
  alignas(64) std::array<double, 2 * detail::batch_rows> parts;
  const auto kernel = groups == 1 ? FANIN_KERNEL(sum_in_two) : FANIN_KERNEL(cut_in_two);
  const auto cut = [&] { return kernel(&values->real, count, cut_, parts.data()); };
  if (rows_ == 0 || static_cast<double>(rows_ + count) > cut_.rows || (apart_ != 0 && groups > apart_) ||
      !cut()) {
    flush(take);
    if (!start(&values->real, count, groups) || !cut()) return false;
  }

  rows_ += count;
  sums_.resize(std::max(groups, turns * apart_));
  const auto add_row = [&, sums = sums_.data(), apart = apart_, group_of = rows.groups.data()](
                           std::size_t row, std::size_t turn) {
    detail::TwoDoubles& sum = (sums + turn * apart)[group_of[row]];
    sum = {sum.high + parts[2 * row], sum.low + parts[2 * row + 1]};
  };
  if (groups == 1) return add_row(0, 0), true;
  if (apart_ == 0 && rows.uncounted != nullptr && *rows.uncounted != nullptr) {
    const auto counts = std::exchange(*rows.uncounted, nullptr)->for_writing(rows.storage);
#pragma GCC unroll 4
    for (std::size_t row = 0; row < count; ++row) add_row(row, 0), ++counts[rows.groups[row]];
    return true;
  }
  std::size_t row = 0;
  for (; row + turns <= count; row += turns) {
#pragma GCC unroll 4
    for (std::size_t turn = 0; turn < turns; ++turn) add_row(row + turn, turn);
  }
  for (; row < count; ++row) add_row(row, 0);
  return true;
}

void FewSums::flush(Take take) {
  const std::size_t step = apart_ != 0 ? apart_ : sums_.size();
  for (std::size_t first = 0; first < sums_.size(); first += step) take({sums_.data() + first, step});
  clear();
}

}  // namespace fanin::table
#endif
