// var, std and corr.

#include <algorithm>
#include <cmath>

#include "table/groupby/aggregate_set.hpp"

namespace fanin::table {
namespace {

/// Weighted means and sums of squares of `N` variables, updated as Welford and Chan do. Values are taken
/// relative to the first, so that a large mean costs no precision, not even for integers beyond 2^53.
template <std::size_t N>
struct Moments {
  using Vector = std::array<double, N>;

  double weight = 0;
  double weight_pairs = 0;  ///< The sum of w_i * w_j over i < j.
  Vector origin{};
  Vector mean{};
  Vector squares{};
  double products = 0;  ///< Of the first and the last variable.

  /// The compiler drops an addition of -0.0, but not one of 0.0.
  static constexpr Vector nothing = [] {
    Vector zeros;
    zeros.fill(-0.0);
    return zeros;
  }();

  /// A value is `near + rest`.
  [[gnu::always_inline]] void add(const Vector& near, const Vector& rest = nothing, double row_weight = 1) {
    merge({row_weight, -0.0, near, rest, nothing, -0.0});
  }

  [[gnu::always_inline]] void merge(const Moments& other) {
    if (other.weight == 0) return;
    if (weight == 0) [[unlikely]] {
      *this = other;
      return;
    }
    const double total = weight + other.weight;
    const double share = other.weight / total;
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

  /// The unbiased estimate for weights that say how much each row counts, whatever their scale. With equal
  /// weights the divisor is n - 1.
  double variance() const {
    return std::isnormal(weight_pairs) && std::isfinite(squares[0]) ? squares[0] / (2 * weight_pairs / weight)
                                                                    : NAN;
  }
  double correlation() const {
    const double spread = std::sqrt(squares.front()) * std::sqrt(squares.back());
    return std::isnormal(spread) ? std::clamp(products / spread, -1.0, 1.0) : NAN;
  }
};

/// A column as doubles, NaN where it is missing, and what large integers have beyond those.
struct SplitColumn {
  /// Returns true only if no value is missing or has a rest.
  bool load(const io::Column& column, std::size_t rows) {
    std::fill_n(rest.begin(), rows, 0);
    if (column.all(io::Kind::real)) {
      std::memcpy(near.data(), column.numbers, rows * sizeof(double));
      return true;
    }
    if (column.all(io::Kind::integer) && load_small(column.numbers, rows)) return true;
    for (std::size_t row = 0; row < rows; ++row) {
      near[row] = column.real(row);
      if (!(std::abs(near[row]) >= 0x1p53 && std::abs(near[row]) < 0x1p127)) continue;
      if (const auto whole = column.whole(row))
        rest[row] = static_cast<double>(*whole - static_cast<io::Int128>(near[row]));
    }
    return false;
  }

  /// Returns whether all fit 32 bits, from which any CPU converts whole vectors.
  bool load_small(const io::Number* numbers, std::size_t rows) {
    std::uint64_t used_bits = 0;
#pragma omp simd reduction(| : used_bits)
    for (std::size_t row = 0; row < rows; ++row) {
      near[row] = static_cast<std::int32_t>(numbers[row].integer);
      used_bits |= static_cast<std::uint64_t>(numbers[row].integer) + (1U << 31);
    }
    return used_bits >> 32 == 0;
  }

  std::array<double, detail::batch_rows> near;
  std::array<double, detail::batch_rows> rest;
};

template <std::size_t N>
class MomentsState final : public BoundedState {
 public:
  template <class... Inputs>
  explicit MomentsState(std::size_t weight, Inputs... inputs) : weight_(weight), inputs_{inputs...} {
    weights_.near.fill(1);
  }

  const Moments<N>& operator[](std::size_t group) const { return moments_[group]; }

  void update(const GroupedBatch& rows) override {
    bool plain = weight_ == no_input;
    for (std::size_t i = 0; i < N; ++i) plain &= values_[i].load(rows.inputs[inputs_[i]], rows.groups.size());
    if (plain) {
      return update_each(moments_, rows, [this](Moments<N>& moments, std::size_t row) {
        typename Moments<N>::Vector near;
        near.back() = values_.back().near[row];
        near.front() = values_.front().near[row];
        moments.add(near);
      });
    }
    if (weight_ != no_input) weights_.load(rows.inputs[weight_], rows.groups.size());
    update_each(moments_, rows, [this](Moments<N>& moments, std::size_t row) {
      typename Moments<N>::Vector near;
      typename Moments<N>::Vector rest;
      bool missing = std::isnan(weights_.near[row]);
      for (std::size_t i = 0; i < N; ++i) {
        missing |= std::isnan(near[i] = values_[i].near[row]);
        rest[i] = values_[i].rest[row];
      }
      if (!missing) moments.add(near, rest, weights_.near[row]);
    });
  }
  void encode(Group group, detail::ByteBuffer& out) const override { detail::encode(out, moments_[group]); }
  void merge(const GroupedBatch& rows, std::span<detail::ByteReader> encoded) override {
    update_each(moments_, rows, [&](Moments<N>& moments, std::size_t row) {
      moments.merge(detail::decoded<Moments<N>>(encoded[row]));
    });
  }

 private:
  std::size_t weight_;
  std::array<std::size_t, N> inputs_;
  std::array<SplitColumn, N> values_;
  SplitColumn weights_;
  Field<Moments<N>> moments_;
};

}  // namespace

void add_variance(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t input,
                  std::size_t weight) {
  const auto& state = aggregates.state<MomentsState<1>>(weight, input);
  aggregates.add_result(aggregate.name, io::Kind::real,
                        [&state, root = aggregate.function == Aggregate::Function::std](
                            io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                          const double variance = state[group].variance();
                          column.set_real(row, root ? std::sqrt(variance) : variance);
                        });
}

void add_correlation(AggregateSet& aggregates, const Aggregate& aggregate, std::size_t first,
                     std::size_t second) {
  const auto& state = aggregates.state<MomentsState<2>>(no_input, first, second);
  aggregates.add_result(aggregate.name, io::Kind::real,
                        [&state](io::ColumnBuffer& column, std::size_t row, std::size_t group) {
                          column.set_real(row, state[group].correlation());
                        });
}

}  // namespace fanin::table
