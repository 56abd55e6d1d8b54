#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace fanin::table {

// Doubles can sum the weighted squares of values and weights within these bounds and their inverses, with no
// overflow and no underflow. The rare rows beyond them go to `WideMoments`.
inline constexpr double moderate_value = 0x1p300;
inline constexpr double moderate_weight = 0x1p200;

/// Weighted means and sums of squares of `N` variables, updated as Welford and Chan do. Values are taken
/// relative to an origin, so that a large mean costs no precision, not even for integers beyond 2^53.
///
/// Checkpoints hold these bytes.
template <std::size_t N, class Real = double>
struct Moments {
  using Vector = std::array<Real, N>;

  Real weight = 0;
  Real weight_pairs = 0;  ///< The sum of w_i * w_j over i < j.
  Vector origin{};
  Vector mean{};  ///< Relative to the origin.
  Vector squares{};
  Real products = 0;  ///< Of the first and the last variable.

  /// The compiler drops an addition of -0.0, but not one of 0.0.
  static constexpr Vector nothing = [] {
    Vector zeros;
    zeros.fill(-0.0);
    return zeros;
  }();

  /// A value is `near + rest`.
  static Moments of_row(const Vector& near, const Vector& rest = nothing, Real weight = 1) {
    return {weight, -0.0, near, rest, nothing, -0.0};
  }

  /// For rows of weight 1. The first may stay the origin: if it is far from the mean, the spread is large
  /// too.
  [[gnu::always_inline]] void add_unweighted(const Moments& row) {
    if (weight == 0) [[unlikely]] {
      *this = row;
      return;
    }
    absorb(row);
  }

  /// The origin follows the mean, so that a far value with a tiny weight costs no precision.
  [[gnu::always_inline]] void merge(const Moments& other) {
    if (other.weight == 0) return;
    if (other.weight > 64 * weight) [[unlikely]] {
      const Moments lighter = *this;
      *this = other;
      if (lighter.weight == 0) return;
      absorb(lighter);
    } else {
      absorb(other);
    }
#pragma GCC unroll 2
    for (std::size_t i = 0; i < N; ++i) {
      const Real moved = origin[i] + mean[i];
      mean[i] -= moved - origin[i];
      origin[i] = moved;
    }
  }

  /// The sample's is the unbiased estimate for weights that say how much each row counts, whatever their
  /// scale. With equal weights its divisor is n - 1. NaN if it is undefined.
  Real variance(bool of_population) const {
    if (!std::isfinite(squares[0]) || !std::isfinite(origin[0])) return NAN;
    if (of_population) return weight > 0 ? std::abs(squares[0]) / weight : NAN;
    return std::isnormal(weight_pairs) ? squares[0] / (2 * weight_pairs / weight) : NAN;
  }
  /// NaN if either variable is constant.
  Real correlation() const {
    const Real spread = std::sqrt(squares.front()) * std::sqrt(squares.back());
    return std::isnormal(spread) ? std::clamp<Real>(products / spread, -1, 1) : NAN;
  }

 private:
  [[gnu::always_inline]] void absorb(const Moments& other) {
    const Real total = weight + other.weight;
    const Real share = other.weight / total;
    Vector distance;
#pragma GCC unroll 2
    for (std::size_t i = 0; i < N; ++i) {
      distance[i] = (other.origin[i] - origin[i]) + (other.mean[i] - mean[i]);
      mean[i] += distance[i] * share;
      squares[i] += other.squares[i] + distance[i] * distance[i] * (weight * share);
    }
    if constexpr (N > 1) products += other.products + distance.front() * distance.back() * (weight * share);
    weight_pairs += other.weight_pairs + weight * other.weight;
    weight = total;
  }
};

/// Its exponents have room for the product of any few doubles.
template <std::size_t N>
using WideMoments = Moments<N, long double>;

template <std::size_t N>
WideMoments<N> widened(const Moments<N>& moments) {
  WideMoments<N> wide{
      .weight = moments.weight, .weight_pairs = moments.weight_pairs, .products = moments.products};
  std::ranges::copy(moments.origin, wide.origin.begin());
  std::ranges::copy(moments.mean, wide.mean.begin());
  std::ranges::copy(moments.squares, wide.squares.begin());
  return wide;
}

/// Applies `statistic` to all rows of both tiers. `wide` may be null.
template <std::size_t N, class Statistic>
double statistic_of(const Moments<N>& moments, const WideMoments<N>* wide, Statistic statistic) {
  if (wide == nullptr) return statistic(moments);
  WideMoments<N> all = widened(moments);
  all.merge(*wide);
  return static_cast<double>(statistic(all));
}

}  // namespace fanin::table
