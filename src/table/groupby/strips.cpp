#include "table/groupby/strips.hpp"

#include <cstring>

namespace fanin::table {
namespace {

std::size_t in_whole_lanes(std::size_t rows) { return (rows + sum_lanes - 1) / sum_lanes * sum_lanes; }

/// Returns whether all fit 32 bits, from which any CPU converts whole vectors.
bool convert_small_integers(const io::Number* numbers, std::size_t count, double* out) {
  std::uint64_t used_bits = 0;
#pragma omp simd reduction(| : used_bits)
  for (std::size_t row = 0; row < count; ++row) {
    out[row] = static_cast<std::int32_t>(numbers[row].integer);
    used_bits |= static_cast<std::uint64_t>(numbers[row].integer) + (1U << 31);
  }
  return used_bits >> 32 == 0;
}

template <std::size_t N>
Moments<N> moments_of(const CentredSums<N>& sums, const std::array<double, N>& origins) {
  return {sums.count, sums.count * (sums.count - 1) / 2, origins, sums.means, sums.squares, sums.products};
}

/// The origins are in a row that has both values, since the others may lie anywhere.
Moments<2> moments_of_shared_rows(const SplitNumbers& a, const SplitNumbers& b) {
  for (std::size_t row = 0; row < a.size(); ++row) {
    const std::array origins{a.near()[row], b.near()[row]};
    if (!std::isnan(origins[0] + origins[1]))
      return moments_of(centred_sums(std::array{a.near(), b.near()}, origins, in_whole_lanes(a.size())),
                        origins);
  }
  return {};
}

}  // namespace

void SplitNumbers::clear() {
  size_ = 0;
  rests_.clear();
  may_have_gaps_ = false;
  moderate_ = true;
}

void SplitNumbers::append(const io::Column& column, std::size_t begin, std::size_t end) {
  const std::size_t count = end - begin;
  const std::size_t padded = in_whole_lanes(size_ + count);
  if (near_.size() < padded) near_.resize(padded);
  double* out = near_.data() + size_;
  if (column.all(io::Kind::real)) {
    std::memcpy(out, column.numbers + begin, count * sizeof(double));
  } else if (!column.all(io::Kind::integer) || !convert_small_integers(column.numbers + begin, count, out)) {
    append_any(column, begin, end);
  }
  std::fill(out + count, near_.data() + padded, NAN);
  may_have_gaps_ |= (column.present & ~io::number_kinds) != 0;
  moderate_ = moderate_ && (!column.may_hold(io::Kind::real) || all_moderate(out, count, bound_));
  size_ += count;
}

void SplitNumbers::append_any(const io::Column& column, std::size_t begin, std::size_t end) {
  const std::size_t count = end - begin;
  double* out = near_.data() + size_;
  if ((column.present & io::number_kinds) == 0) return void(std::fill_n(out, count, NAN));
  if (column.all(io::Kind::integer)) return append_large_integers(column.numbers + begin, count);
  if (column.may_hold(io::Kind::wide)) {
    for (std::size_t i = 0; i < count; ++i) out[i] = column.real(begin + i);
  } else {
    // Indexed by kind, since a branch on it would often be mispredicted.
    std::array<double, 5> by_kind{NAN, NAN, NAN, NAN, NAN};
    const io::Number* numbers = column.numbers + begin;
    const io::Kind* kinds = column.kinds + begin;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
      by_kind[static_cast<int>(io::Kind::integer)] = static_cast<double>(numbers[i].integer);
      by_kind[static_cast<int>(io::Kind::real)] = numbers[i].real;
      out[i] = by_kind[static_cast<int>(kinds[i])];
    }
  }

  constexpr double exact_up_to = 0x1p53 - 1;
  if ((column.present & io::whole_kinds) == 0 || all_moderate(out, count, exact_up_to)) return;
  const bool had_rests = has_rests();
  bool found = false;
  rests_.resize(size_ + count);
  for (std::size_t i = 0; i < count; ++i) {
    double& rest = rests_[size_ + i];
    if (const auto whole = column.whole(begin + i); whole && out[i] < 0x1p127)
      rest = static_cast<double>(*whole - static_cast<io::Int128>(out[i]));
    found |= rest != 0;
  }
  if (!had_rests && !found) rests_.clear();
}

void SplitNumbers::append_large_integers(const io::Number* numbers, std::size_t count) {
  const bool had_rests = has_rests();
  rests_.resize(size_ + count);
  double* near = near_.data() + size_;
  double* rests = rests_.data() + size_;
  std::uint64_t rest_bits = 0;
#pragma omp simd reduction(| : rest_bits)
  for (std::size_t i = 0; i < count; ++i) {
    // Both halves are exact, and so is the error of their sum.
    const auto bits = static_cast<std::uint64_t>(numbers[i].integer);
    const double high = static_cast<std::int32_t>(bits >> 32) * 0x1p32;
    const double low = static_cast<std::int32_t>(static_cast<std::uint32_t>(bits) ^ 1U << 31) + 0x1p31;
    const double sum = high + low;
    const double rest = low - (sum - high);
    near[i] = sum;
    rests[i] = rest;
    rest_bits |= std::bit_cast<std::uint64_t>(rest);
  }
  if (!had_rests && rest_bits == 0) rests_.clear();
}

void Strip::close() {
  if (!numbers.moderate()) return;
  const std::size_t rows = in_whole_lanes(numbers.size());
  const double* near = numbers.near();
  const double* first = std::find_if(near, near + rows, [](double value) { return !std::isnan(value); });
  const double origin = origin_ = first != near + rows ? *first : 0;
  relative_.resize(rows);
  double* relative = relative_.data();
#pragma omp simd
  for (std::size_t row = 0; row < rows; ++row) relative[row] = near[row] - origin;
  const double* rests = numbers.rests().data();
  const std::size_t rest_count = numbers.rests().size();
#pragma omp simd
  for (std::size_t row = 0; row < rest_count; ++row) relative[row] += rests[row];
  sums_ = centred_sums(std::array<const double*, 1>{relative}, {0.0}, rows);
}

template <std::size_t N>
void add_strips(const std::array<const Strip*, N>& strips, Moments<N>& moments,
                detail::FunctionRef<WideMoments<N>&()> wide) {
  const Strip& a = *strips.front();
  const Strip& b = *strips.back();
  if (a.numbers.moderate() && b.numbers.moderate()) {
    if constexpr (N == 1) {
      return moments.merge(moments_of(a.sums_, {a.origin_}));
    } else {
      const auto rows = static_cast<double>(a.numbers.size());
      if (a.sums_.count == rows && b.sums_.count == rows) {
        const std::array origins{a.origin_, b.origin_};
        if (a.relative_.size() != a.numbers.size()) {
          const std::array columns{a.relative_.data(), b.relative_.data()};
          return moments.merge(moments_of(centred_sums(columns, {0.0, 0.0}, a.relative_.size()), origins));
        }
        const std::array means{a.sums_.means[0], b.sums_.means[0]};
        const double products =
            centred_products(a.relative_.data(), means[0], b.relative_.data(), means[1], a.relative_.size());
        return moments.merge(
            moments_of<2>({rows, means, {a.sums_.squares[0], b.sums_.squares[0]}, products}, origins));
      }
      if (!a.numbers.has_rests() && !b.numbers.has_rests())
        return moments.merge(moments_of_shared_rows(a.numbers, b.numbers));
    }
  }
  std::array<const SplitNumbers*, N> columns;
  std::ranges::transform(strips, columns.begin(), [](const Strip* strip) { return &strip->numbers; });
  Moments<N> of_strip;
  for (std::size_t row = 0; row < a.numbers.size(); ++row)
    add_split_row(columns, nullptr, row, of_strip, wide);
  moments.merge(of_strip);
}

template void add_strips(const std::array<const Strip*, 1>&, Moments<1>&,
                         detail::FunctionRef<WideMoments<1>&()>);
template void add_strips(const std::array<const Strip*, 2>&, Moments<2>&,
                         detail::FunctionRef<WideMoments<2>&()>);

}  // namespace fanin::table
