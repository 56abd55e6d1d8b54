#include "table/groupby/moment_kernels.hpp"

#include "base/vectors.hpp"

#define HWY_DISABLED_TARGETS FANIN_ALL_BUT_AVX2
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "table/groupby/moment_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "table/groupby/real_vectors.inc"

HWY_BEFORE_NAMESPACE();
namespace fanin::table::HWY_NAMESPACE {

template <class T>
void add_weighted_to_moments(const T* values, const double* weights, bool one_weight, std::size_t count,
                             std::size_t group_mask, const MomentArrays moments) {
  const std::size_t weight_mask = one_weight ? 0 : SIZE_MAX;
  alignas(64) double repeated[hn::MaxLanes(Doubles())];
  if (one_weight) {
    hn::Store(hn::Set(Doubles(), *weights), Doubles(), repeated);
    weights = repeated;
  }
  each_vector(count, [&](auto tag, std::size_t i) HWY_ATTR {
    const std::size_t group = i & group_mask;
    const auto value = load_doubles(tag, values + i);
    auto weight = hn::LoadU(tag, weights + (i & weight_mask));
    const auto counts = hn::AndNot(hn::IsNaN(value), hn::Gt(weight, hn::Zero(tag)));
    weight = hn::IfThenElseZero(counts, weight);
    const auto before = hn::LoadU(tag, moments.weight + group);
    const auto total = hn::Add(before, weight);
    const auto inverse = hn::IfThenElseZero(counts, hn::Div(hn::Set(tag, 1), total));
    auto origin = hn::LoadU(tag, moments.origin + group);
    auto mean = hn::LoadU(tag, moments.mean + group);
    const auto distance = hn::IfThenElseZero(counts, hn::Sub(hn::Sub(value, origin), mean));
    const auto share = hn::Mul(weight, inverse);
    const auto added = hn::Mul(hn::Mul(distance, distance), hn::Mul(before, share));
    hn::StoreU(hn::Add(hn::LoadU(tag, moments.squares + group), added), tag, moments.squares + group);

    // As in `Moments::merge`, a value that outweighs all before it becomes the origin.
    const auto outweighs = hn::Gt(weight, hn::Mul(before, hn::Set(tag, 64)));
    origin = hn::IfThenElse(outweighs, value, origin);
    mean = hn::IfThenElse(outweighs, hn::Neg(hn::Mul(distance, hn::Mul(before, inverse))),
                          hn::Add(mean, hn::Mul(distance, share)));
    const auto moved = hn::Add(origin, mean);
    mean = hn::Sub(mean, hn::Sub(moved, origin));
    origin = moved;
    double* pairs = moments.weight_pairs + group;
    hn::StoreU(hn::Add(hn::LoadU(tag, pairs), hn::Mul(before, weight)), tag, pairs);
    hn::StoreU(origin, tag, moments.origin + group);
    hn::StoreU(mean, tag, moments.mean + group);
    hn::StoreU(total, tag, moments.weight + group);
  });
}

/// It sums the distances of a few lines from the means so far, and their squares. So few cannot cancel much.
template <class T>
void add_block_to_moments(const T* values, const Block block, const MomentArrays moments) {
  constexpr std::size_t lines_at_once = 8;
  for (std::size_t first_line = 0; first_line < block.lines; first_line += lines_at_once) {
    const std::size_t end_line = std::min(first_line + lines_at_once, block.lines);
    each_vector(
        block.count, [=](auto tag, std::size_t i) HWY_ATTR __attribute__((always_inline)) {
          const auto value_on = [&](std::size_t line)
                                    HWY_ATTR { return load_doubles(tag, values + line * block.stride + i); };
          auto total = hn::LoadU(tag, moments.weight + i);
          auto origin = hn::LoadU(tag, moments.origin + i);
          // A group's first value becomes its origin.
          if (const auto is_empty = hn::Eq(total, hn::Zero(tag)); !hn::AllFalse(tag, is_empty)) {
            for (std::size_t line = first_line; line < end_line; ++line)
              origin =
                  hn::IfThenElse(hn::AndNot(hn::IsNaN(value_on(line)), is_empty), value_on(line), origin);
            hn::StoreU(origin, tag, moments.origin + i);
          }
          const auto mean = hn::LoadU(tag, moments.mean + i);
          auto distances = hn::Zero(tag);
          auto squares = hn::Zero(tag);
          for (std::size_t line = first_line; line < end_line; ++line) {
            const auto value = value_on(line);
            const auto distance = hn::IfThenZeroElse(hn::IsNaN(value), hn::Sub(hn::Sub(value, origin), mean));
            total = hn::Add(total, hn::IfThenZeroElse(hn::IsNaN(value), hn::Set(tag, 1)));
            distances = hn::Add(distances, distance);
            squares = hn::MulAdd(distance, distance, squares);
          }
          const auto shift = hn::Div(distances, hn::Max(total, hn::Set(tag, 1)));
          const auto added = hn::Max(hn::NegMulAdd(distances, shift, squares), hn::Zero(tag));
          hn::StoreU(total, tag, moments.weight + i);
          hn::StoreU(hn::Add(mean, shift), tag, moments.mean + i);
          hn::StoreU(hn::Add(hn::LoadU(tag, moments.squares + i), added), tag, moments.squares + i);
        });
  }
}

}  // namespace fanin::table::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin::table {

void add_block_to_moments(Reals values, const Block& block, const MomentArrays& moments) {
  FANIN_ON_REALS(add_block_to_moments, values, block, moments);
}

void add_weighted_to_moments(Reals values, const double* weights, bool one_weight, std::size_t count,
                             std::size_t group_mask, const MomentArrays& moments) {
  FANIN_ON_REALS(add_weighted_to_moments, values, weights, one_weight, count, group_mask, moments);
}

}  // namespace fanin::table
#endif
