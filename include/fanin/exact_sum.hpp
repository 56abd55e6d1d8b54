#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <optional>
#include <vector>

#include "fanin/detail/base/bytes.hpp"

// An exact sum has three tiers: an int64 for integers, a double-double for floats, and a fixed-point
// superaccumulator for whatever those cannot hold exactly. `ExactSum` has one of each. The group-by stores
// the tiers separately, by group.

namespace fanin {
namespace detail {

/// A superaccumulator: holds any sum of doubles and 128-bit integers without rounding.
class WideSum {
 public:
  void add(double number);
  void add(Int128 number);
  void merge(const WideSum& other);

  /// The sum times 2^`scale`, rounded to nearest, ties to even.
  double rounded(int scale = 0) const;
  /// The sum as an integer. Empty if it has a fraction or exceeds 128 bits.
  std::optional<Int128> whole() const;

 private:
  void add_at(std::uint64_t magnitude, int bit, bool negative);

  std::array<std::uint64_t, 35> limbs_{};  ///< Two's complement, in units of 2^-1074.
  double not_finite_ = 0;
};

/// A sum that is exactly `high + low`.
struct TwoDoubles {
  double high = -0.0;  ///< No addition produces -0.0, so it means that no float was added.
  double low = 0;

  bool used() const { return high != 0 || !std::signbit(high); }

  /// Adds by TwoSum. If the result would be inexact or overflow, it changes nothing and returns false.
  bool try_add(double number) {
    const double sum = high + (number + 0.0);
    const double taken = sum - high;
    const double error = (high - (sum - taken)) + (number - taken);
    const double errors = low + error;
    if (!(errors - low == error) || !(errors - error == low)) [[unlikely]] {
      return false;
    }
    *this = {sum, errors};
    return true;
  }

  /// `wide()` returns the `WideSum`. It is called only when the double-double cannot hold the result.
  template <class Wide>
  void add(double number, Wide wide) {
    if (!try_add(number)) [[unlikely]] {
      move_to(wide(), number);
    }
  }
  void move_to(WideSum& wide, double number);
};

template <class Wide>
void add_whole(std::int64_t& sum, std::int64_t number, Wide wide) {
  std::int64_t result = 0;
  if (__builtin_add_overflow(sum, number, &result)) [[unlikely]] {
    wide().add(Int128{sum} + number);
    result = 0;
  }
  sum = result;
}

/// A read-only view of one sum's three tiers.
struct SumParts {
  std::int64_t whole;
  TwoDoubles floats;
  const WideSum* wide;

  double rounded() const;
  /// The rounded sum divided by `count`. The result can be finite even if the sum overflows a double.
  double divided_by(double count) const;
  /// The sum as an integer. Empty if a float was added, or if it exceeds 128 bits.
  std::optional<Int128> as_whole() const;
};

}  // namespace detail

/// A sum of integers and floats with no rounding and no overflow. It has the same bits in any order of
/// addition, and so on any number of ranks. It works with `std::plus`, as a combiner and as an accumulator.
class ExactSum {
 public:
  ExactSum() = default;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  explicit ExactSum(Number number) {
    *this += number;
  }

  // These are not inline, so that a user's -ffast-math cannot break the error-free additions.
  ExactSum& operator+=(double number);
  ExactSum& operator+=(const ExactSum& other);
  template <class Whole>
    requires std::integral<Whole> || std::same_as<Whole, detail::Int128>
  ExactSum& operator+=(Whole number) {
    add_integer(number);
    return *this;
  }
  template <class Addend>
    requires requires(ExactSum& sum, const Addend& addend) { sum += addend; }
  friend ExactSum operator+(ExactSum sum, const Addend& addend) {
    sum += addend;
    return sum;
  }
  template <class Addend>
  void add(const Addend& addend) {
    *this += addend;
  }
  void merge(const ExactSum& other) { *this += other; }

  /// The exact sum, rounded once.
  double value() const { return parts().rounded(); }
  double mean(std::uint64_t count) const { return parts().divided_by(static_cast<double>(count)); }
  /// The sum itself, if only integers were added.
  std::optional<detail::Int128> whole() const { return parts().as_whole(); }

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& whole_& floats_& wide_;
  }

 private:
  void add_integer(detail::Int128 number);
  detail::WideSum& wide() { return wide_.empty() ? wide_.emplace_back() : wide_.front(); }
  detail::SumParts parts() const { return {whole_, floats_, wide_.empty() ? nullptr : wide_.data()}; }

  std::int64_t whole_ = 0;
  detail::TwoDoubles floats_;
  std::vector<detail::WideSum> wide_;  ///< None or one.
};

}  // namespace fanin
