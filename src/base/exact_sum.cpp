#include "fanin/exact_sum.hpp"

#include <algorithm>
#include <bit>

namespace fanin {
namespace detail {
namespace {

/// The bit of a `WideSum` that is worth 1.
constexpr int unit_bit = 1074;
constexpr int mantissa_bits = 53;

WideSum all_in_one(const SumParts& parts) {
  WideSum sum = parts.wide != nullptr ? *parts.wide : WideSum();
  sum.add(Int128{parts.whole});
  sum.add(parts.floats.high);
  sum.add(parts.floats.low);
  return sum;
}

/// The absolute value of a two's complement number, to be read by bits.
template <std::size_t Limbs>
struct Magnitude {
  explicit Magnitude(const std::array<std::uint64_t, Limbs>& value)
      : limbs(value), negative(value.back() >> 63 != 0) {
    bool carry = true;
    for (std::size_t i = 0; negative && i < Limbs; ++i)
      carry = __builtin_add_overflow(~limbs[i], carry, &limbs[i]);
    for (std::size_t i = 0; i < Limbs; ++i) {
      if (limbs[i] == 0) continue;
      if (width == 0) lowest = static_cast<int>(64 * i) + std::countr_zero(limbs[i]);
      width = static_cast<int>(64 * (i + 1)) - std::countl_zero(limbs[i]);
    }
  }

  std::uint64_t bits_from(int bit) const {
    const std::size_t limb = bit / 64;
    const Uint128 pair = Uint128{limb + 1 < Limbs ? limbs[limb + 1] : 0} << 64 | limbs[limb];
    return static_cast<std::uint64_t>(pair >> bit % 64);
  }

  std::array<std::uint64_t, Limbs> limbs;
  bool negative;
  int width = 0;
  int lowest = unit_bit;  ///< The lowest bit that is set.
};

}  // namespace

void WideSum::add_at(std::uint64_t magnitude, int bit, bool negative) {
  Uint128 rest = Uint128{magnitude} << bit % 64;
  for (std::size_t i = bit / 64; rest != 0 && i < limbs_.size(); ++i) {
    const auto part = static_cast<std::uint64_t>(rest);
    const bool carry = negative ? __builtin_sub_overflow(limbs_[i], part, &limbs_[i])
                                : __builtin_add_overflow(limbs_[i], part, &limbs_[i]);
    rest = (rest >> 64) + carry;
  }
}

void WideSum::add(double number) {
  if (!std::isfinite(number)) {
    not_finite_ += number;
    return;
  }
  const auto bits = std::bit_cast<std::uint64_t>(number);
  const auto exponent = static_cast<int>(bits >> 52 & 0x7ff);
  const std::uint64_t leading_one = std::uint64_t{1} << 52;
  add_at((bits & (leading_one - 1)) | (exponent != 0 ? leading_one : 0), std::max(exponent - 1, 0),
         bits >> 63 != 0);
}

void WideSum::add(Int128 number) {
  const Uint128 magnitude = number < 0 ? -static_cast<Uint128>(number) : number;
  add_at(static_cast<std::uint64_t>(magnitude), unit_bit, number < 0);
  add_at(static_cast<std::uint64_t>(magnitude >> 64), unit_bit + 64, number < 0);
}

void WideSum::merge(const WideSum& other) {
  Uint128 carried = 0;
  for (std::size_t i = 0; i < limbs_.size(); ++i, carried >>= 64) {
    carried += Uint128{limbs_[i]} + other.limbs_[i];
    limbs_[i] = static_cast<std::uint64_t>(carried);
  }
  not_finite_ += other.not_finite_;
}

double WideSum::rounded(int scale) const {
  if (not_finite_ != 0) return std::isnan(not_finite_) ? NAN : not_finite_;
  const Magnitude magnitude(limbs_);
  const int dropped = std::max(magnitude.width - mantissa_bits, 0);
  std::uint64_t mantissa = magnitude.bits_from(dropped);
  if (dropped > 0 && (magnitude.bits_from(dropped - 1) & 1) != 0) {
    mantissa += magnitude.lowest < dropped - 1 || (mantissa & 1) != 0;
  }
  const double result = std::ldexp(static_cast<double>(mantissa), dropped - unit_bit + scale);
  return magnitude.negative ? -result : result;
}

std::optional<Int128> WideSum::whole() const {
  const Magnitude magnitude(limbs_);
  if (not_finite_ != 0 || magnitude.lowest < unit_bit || magnitude.width > unit_bit + 127)
    return std::nullopt;
  const auto value =
      static_cast<Int128>(Uint128{magnitude.bits_from(unit_bit + 64)} << 64 | magnitude.bits_from(unit_bit));
  return magnitude.negative ? -value : value;
}

// Resets the double-double. Otherwise most further additions to it would fail too.
void TwoDoubles::move_to(WideSum& wide, double number) {
  for (const double part : {high, low, number}) wide.add(part);
  *this = {0, 0};
}

double SumParts::rounded() const {
  if (wide == nullptr && !floats.used()) return static_cast<double>(whole);
  if (wide == nullptr && whole == 0) return floats.high + floats.low;
  return all_in_one(*this).rounded();
}

double SumParts::divided_by(double count) const {
  constexpr int scale = 96;
  const double sum = rounded();
  return std::isinf(sum) ? std::ldexp(all_in_one(*this).rounded(-scale) / count, scale) : sum / count;
}

std::optional<Int128> SumParts::as_whole() const {
  if (floats.used()) return std::nullopt;
  return wide != nullptr ? all_in_one(*this).whole() : whole;
}

}  // namespace detail

ExactSum& ExactSum::operator+=(double number) {
  floats_.add(number, [this]() -> auto& { return wide(); });
  return *this;
}

void ExactSum::add_integer(detail::Int128 number) {
  if (number != static_cast<std::int64_t>(number)) return wide().add(number);
  detail::add_whole(whole_, static_cast<std::int64_t>(number), [this]() -> auto& { return wide(); });
}

ExactSum& ExactSum::operator+=(const ExactSum& other) {
  const detail::SumParts more = other.parts();  // A copy, since `other` may be this sum.
  if (more.wide != nullptr) wide().merge(*more.wide);
  add_integer(more.whole);
  if (more.floats.used()) (*this += more.floats.high) += more.floats.low;
  return *this;
}

}  // namespace fanin
