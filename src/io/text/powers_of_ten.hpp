#pragma once

#include <array>
#include <cstdint>

#include "fanin/detail/base/bytes.hpp"

// Tables for the vector parser of numbers.

namespace fanin::io::text {

/// Two numbers of so many bits have an exact product in a double.
inline constexpr int head_bits = 26;

/// `head + tail` is a power of ten, to about 79 bits.
struct PowerOfTen {
  double head;  ///< Its first `head_bits` bits.
  double tail;
};

// What an exponent of two digits and up to 31 decimals can give.
inline constexpr int least_power = -99 - 31;
inline constexpr int greatest_power = 99;

/// Entry i is 10^(least_power + i).
inline constexpr auto powers_of_ten = [] {
  constexpr int bits = 120;
  constexpr detail::Uint128 one = detail::Uint128{1} << (bits - 1);
  std::array<PowerOfTen, greatest_power - least_power + 1> table{};
  for (const int step : {1, -1}) {
    // The power is mantissa * unit, and the mantissa keeps `bits` bits.
    detail::Uint128 mantissa = one;
    double unit = 1 / static_cast<double>(one);
    for (int power = 0; power >= least_power && power <= greatest_power; power += step) {
      const detail::Uint128 head = mantissa >> (bits - head_bits) << (bits - head_bits);
      table[power - least_power] = {static_cast<double>(head) * unit,
                                    static_cast<double>(mantissa - head) * unit};
      mantissa = step > 0 ? mantissa * 10 : mantissa * 16 / 10;
      if (step < 0) unit /= 16;
      for (; mantissa >= 2 * one; mantissa /= 2) unit *= 2;
    }
  }
  return table;
}();

/// Entry i is 10^i. Those up to 10^22 are exact.
inline constexpr auto exact_powers_of_ten = [] {
  std::array<double, 32> table{1};
  for (std::size_t i = 1; i < table.size(); ++i) table[i] = 10 * table[i - 1];
  return table;
}();

}  // namespace fanin::io::text
