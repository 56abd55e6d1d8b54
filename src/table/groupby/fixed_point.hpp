#pragma once

#include <cstddef>
#include <cstdint>

// Numbers as short fixed-point words, of which thousands add up in 64 bits without overflow.

namespace fanin::table {

/// A short word lies from -2^41 to just below 2^41.
inline constexpr int short_word_bits = 42;

/// A float below `bound` is `(upper * 2^40 + lower) * unit`. `lower` is a short word, and is always positive.
/// `upper` is at most 2^50 + 1 in magnitude.
struct FloatCut {
  static constexpr int lower_bits = 40;

  double bound = 0;  ///< A power of two.

  double unit() const { return bound * 0x1p-90; }
};

bool all_short_words(const std::int64_t* integers, std::size_t count);

/// Returns false if a value is not below the bound, or not a multiple of the unit. With `may_miss`, NaN gives
/// two zeros.
bool cut_floats(const double* values, std::size_t count, bool may_miss, FloatCut cut, std::int64_t* lowers,
                std::int64_t* uppers);

}  // namespace fanin::table
