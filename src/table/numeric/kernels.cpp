#include "table/numeric/kernels.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "base/vectors.hpp"

#define HWY_DISABLED_TARGETS (FANIN_UNUSED_TARGETS | HWY_AVX3_DL)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "table/numeric/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// It must follow highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace fanin::table::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, tile_rows / 2>;
using Vector = hn::Vec<Tag>;
constexpr Tag tag;
constexpr std::size_t width = hn::MaxLanes(tag);

/// Most passes are bound by memory bandwidth, so prefetch a later tile while working on this one.
HWY_INLINE void prefetch_later_tile(const double* at, std::size_t columns) {
  constexpr std::size_t least_ahead = 32;
  __builtin_prefetch(at + std::max(columns, least_ahead) * tile_rows);
}

template <class V>
HWY_INLINE void add_to_lanes(double* lanes, V more) {
  const hn::DFromV<V> shape;
  hn::StoreU(hn::Add(hn::LoadU(shape, lanes), more), shape, lanes);
}
HWY_INLINE Vector deviations(const double* values, double centre) {
  return hn::Sub(hn::LoadU(tag, values), hn::Set(tag, centre));
}
HWY_INLINE auto real_rows(const Tiles& tiles, std::size_t row) {
  return hn::FirstN(tag, std::min(width, tiles.rows - row));
}

void add_deviations(const Tiles& tiles, const double* centre, double* lanes) {
  const std::size_t columns = tiles.columns;
  for (std::size_t row = 0; row < tiles.rows; row += width) {
    const auto real = real_rows(tiles, row);
    const double* values = tiles.start_of(row);
    double* sums = lanes + row % tile_rows;
    for (std::size_t column = 0; column < columns; ++column, values += tile_rows, sums += tile_rows) {
      prefetch_later_tile(values, columns);
      const Vector deviation = hn::IfThenElseZero(real, deviations(values, centre[column]));
      add_to_lanes(sums, deviation);
      add_to_lanes(sums + columns * tile_rows, hn::Mul(deviation, deviation));
    }
  }
}

void add_log_loss(const Tiles& tiles, const double* centre, const double* weights, double* lanes) {
  const std::size_t features = tiles.columns - 1;
  const Vector zero = hn::Zero(tag);
  const Vector one = hn::Set(tag, 1);
  for (std::size_t row = 0; row < tiles.rows; row += width) {
    const double* values = tiles.start_of(row);
    Vector odds = hn::Set(tag, weights[features]);
    Vector other_odds = zero;  // Two chains of additions overlap.
    for (std::size_t i = 0; i < features; ++i) {
      prefetch_later_tile(values + i * tile_rows, tiles.columns);
      const Vector sum =
          hn::MulAdd(deviations(values + i * tile_rows, centre[i]), hn::Set(tag, weights[i]), other_odds);
      other_odds = odds;
      odds = sum;
    }
    prefetch_later_tile(values + features * tile_rows, tiles.columns);

    // Working with the log-odds of the wrong label avoids overflow and cancellation.
    const Vector sign = hn::NegMulAdd(hn::Set(tag, 2), hn::LoadU(tag, values + features * tile_rows), one);
    const Vector against = hn::Mul(sign, hn::Add(odds, other_odds));
    const auto wrong = hn::Ge(against, zero);
    const Vector small = hn::Exp(tag, hn::Max(hn::Neg(hn::Abs(against)), hn::Set(tag, -600)));
    const Vector loss = hn::Add(hn::Max(against, zero), hn::Log1p(tag, small));
    const auto real = real_rows(tiles, row);
    const Vector slope = hn::IfThenElseZero(
        real, hn::Mul(sign, hn::Div(hn::IfThenElse(wrong, one, small), hn::Add(one, small))));

    double* sums = lanes + row % tile_rows;
    for (std::size_t i = 0; i < features; ++i, sums += tile_rows) {
      hn::StoreU(hn::MulAdd(deviations(values + i * tile_rows, centre[i]), slope, hn::LoadU(tag, sums)), tag,
                 sums);
    }
    add_to_lanes(sums, slope);
    add_to_lanes(sums + tile_rows, hn::IfThenElseZero(real, loss));
    add_to_lanes(sums + 2 * tile_rows, hn::IfThenElseZero(hn::And(real, wrong), one));
  }
}

/// Prefetches a later tile at a steady rate while one is processed. Bursts would leave the memory bus idle in
/// between.
class PacedPrefetch {
 public:
  /// Adding a column to the sums takes about as long as this many distances in it.
  static constexpr std::size_t adding_work = 4;
  static constexpr std::size_t sweeps = tile_rows / (2 * width);

  PacedPrefetch(std::size_t centres, bool adds)
      : bytes_per_work_(static_cast<double>(tile_rows * sizeof(double)) /
                        static_cast<double>(sweeps * centres + (adds ? adding_work : 0))) {}

  void start(const double* tile, std::size_t columns) {
    at_ = reinterpret_cast<const char*>(tile + 2 * std::max<std::size_t>(columns, 16) * tile_rows);
  }
  std::size_t stride(std::size_t work) const {
    return static_cast<std::size_t>(bytes_per_work_ * static_cast<double>(work)) + 1;
  }
  HWY_INLINE void step(std::size_t stride) {
    __builtin_prefetch(at_);
    if (stride > 64) __builtin_prefetch(at_ + 64);
    at_ += stride;
  }

 private:
  double bytes_per_work_;
  const char* at_ = nullptr;
};

/// The nearest centres so far, of two vectors of rows.
struct Nearest {
  Vector distance[2];
  Vector index[2];
};

/// Squares the differences. Expanding the square would suffer cancellation for data far from the origin.
template <std::size_t Count>
HWY_INLINE void try_centres(const double* values, std::size_t columns, const double* centres,
                            std::size_t first, PacedPrefetch& prefetch, Nearest& best) {
  const std::size_t stride = prefetch.stride(Count);
  Vector sums[Count][2];
#pragma GCC unroll 4
  for (auto& sum : sums) sum[0] = sum[1] = hn::Zero(tag);
  centres += first * columns;
  for (std::size_t column = 0; column < columns; ++column, values += tile_rows) {
    const Vector rows[2]{hn::LoadU(tag, values), hn::LoadU(tag, values + width)};
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 2 * Count; ++i) {
      const Vector difference = hn::Sub(rows[i % 2], hn::Set(tag, centres[i / 2 * columns + column]));
      sums[i / 2][i % 2] = hn::MulAdd(difference, difference, sums[i / 2][i % 2]);
    }
    prefetch.step(stride);
  }
#pragma GCC unroll 8
  for (std::size_t i = 0; i < 2 * Count; ++i) {
    const std::size_t centre = first + i / 2;
    const auto nearer = hn::Lt(sums[i / 2][i % 2], best.distance[i % 2]);
    best.distance[i % 2] = hn::IfThenElse(nearer, sums[i / 2][i % 2], best.distance[i % 2]);
    best.index[i % 2] = hn::IfThenElse(nearer, hn::Set(tag, static_cast<double>(centre)), best.index[i % 2]);
  }
}

/// Every code path adds the rows to each sum in the same order.
HWY_INLINE void add_to_centres(const double* tile, std::size_t rows, std::size_t columns,
                               const std::uint32_t* nearest, double* sums,
                               [[maybe_unused]] PacedPrefetch& prefetch) {
  std::size_t done = 0;
#if HWY_MAX_BYTES >= 32
  // Four columns of four rows are transposed in registers.
  const hn::FixedTag<double, 4> four;
  const std::size_t stride = prefetch.stride(PacedPrefetch::adding_work);
  if (rows == tile_rows) done = columns / 4 * 4;
  for (std::size_t row = 0; done > 0 && row < tile_rows; row += 4) {
    double* const to[]{sums + nearest[row] * columns, sums + nearest[row + 1] * columns,
                       sums + nearest[row + 2] * columns, sums + nearest[row + 3] * columns};
    for (std::size_t column = 0; column < done; column += 4) {
      prefetch.step(stride);
      const double* from = tile + column * tile_rows + row;
      const auto a = hn::LoadU(four, from);
      const auto b = hn::LoadU(four, from + tile_rows);
      const auto c = hn::LoadU(four, from + 2 * tile_rows);
      const auto d = hn::LoadU(four, from + 3 * tile_rows);
      const auto even_ab = hn::InterleaveLower(four, a, b);
      const auto even_cd = hn::InterleaveLower(four, c, d);
      const auto odd_ab = hn::InterleaveUpper(four, a, b);
      const auto odd_cd = hn::InterleaveUpper(four, c, d);
      add_to_lanes(to[0] + column, hn::ConcatLowerLower(four, even_cd, even_ab));
      add_to_lanes(to[1] + column, hn::ConcatLowerLower(four, odd_cd, odd_ab));
      add_to_lanes(to[2] + column, hn::ConcatUpperUpper(four, even_cd, even_ab));
      add_to_lanes(to[3] + column, hn::ConcatUpperUpper(four, odd_cd, odd_ab));
    }
  }
#endif
  for (std::size_t row = 0; row < rows; ++row) {
    double* sum = sums + nearest[row] * columns;
    for (std::size_t column = done; column < columns; ++column) sum[column] += tile[column * tile_rows + row];
  }
}

void find_nearest(const Tiles& tiles, std::span<const double> centres, std::uint32_t* nearest,
                  double* distances, double* sums) {
  const std::size_t columns = tiles.columns;
  const std::size_t count = centres.size() / columns;
  const Vector far = hn::Set(tag, std::numeric_limits<double>::infinity());
  PacedPrefetch prefetch(count, sums != nullptr);
  for (std::size_t first = 0; first < tiles.rows; first += tile_rows) {
    const double* tile = tiles.start_of(first);
    prefetch.start(tile, columns);
    std::array<double, tile_rows> indices;
    for (std::size_t row = 0; row < tile_rows; row += 2 * width) {
      Nearest best{{far, far}, {hn::Zero(tag), hn::Zero(tag)}};
      std::size_t done = 0;
      for (; done + 4 <= count; done += 4)
        try_centres<4>(tile + row, columns, centres.data(), done, prefetch, best);
      for (; done + 2 <= count; done += 2)
        try_centres<2>(tile + row, columns, centres.data(), done, prefetch, best);
      if (done < count) try_centres<1>(tile + row, columns, centres.data(), done, prefetch, best);
#pragma GCC unroll 2
      for (std::size_t half = 0; half < 2; ++half) {
        hn::StoreU(best.distance[half], tag, distances + first + row + half * width);
        hn::StoreU(best.index[half], tag, indices.data() + row + half * width);
      }
    }
    for (std::size_t row = 0; row < tile_rows; ++row)
      nearest[first + row] = static_cast<std::int32_t>(indices[row]);
    if (sums != nullptr)
      add_to_centres(tile, std::min(tile_rows, tiles.rows - first), columns, nearest + first, sums, prefetch);
  }
}

}  // namespace fanin::table::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin::table {

void add_deviations(const Tiles& tiles, const double* centre, double* lanes) {
  FANIN_KERNEL(add_deviations)(tiles, centre, lanes);
}

void add_log_loss(const Tiles& tiles, const double* centre, const double* weights, double* lanes) {
  FANIN_KERNEL(add_log_loss)(tiles, centre, weights, lanes);
}

void find_nearest(const Tiles& tiles, std::span<const double> centres, std::uint32_t* nearest,
                  double* distances, double* sums) {
  FANIN_KERNEL(find_nearest)(tiles, centres, nearest, distances, sums);
}

}  // namespace fanin::table
#endif
