#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "fanin/detail/io/column.hpp"

// Small codes for the values of a column that has few. Equal codes mean equal values, until `bits` changes.
// `code` returns false once the column has turned out not to suit.

namespace fanin::table {

using Code = std::uint32_t;
inline constexpr int most_code_bits = 20;

/// An integer's code is its distance from the start of a range.
class IntegerCodes {
 public:
  int bits() const { return bits_; }
  std::size_t bytes() const { return 0; }
  bool code(const io::Column& column, std::span<Code> codes);

 private:
  std::optional<std::uint64_t> first_;
  int bits_ = 0;
};

/// Floats, and texts of up to 8 bytes, are numbered as they appear.
class WordCodes {
 public:
  int bits() const { return std::bit_width(std::max<std::size_t>(words_.size(), 2) - 2); }
  std::size_t bytes() const {
    return slots_.size() * sizeof(Slot) + words_.size() * 2 * sizeof(std::uint64_t);
  }
  bool code(const io::Column& column, std::span<Code> codes);

 private:
  using Slot = std::uint16_t;
  /// So many that nearly every word is in its first slot. Only those in use take up the cache.
  static constexpr int slot_bits = 15;
  /// In place of a size. No text is so long.
  static constexpr std::size_t float_mark = SIZE_MAX - 1;

  static std::size_t home(std::uint64_t word) { return word * 0x9e3779b97f4a7c15 >> (64 - slot_bits); }
  template <class WordAt, class SizeAt>
  bool code(WordAt word_at, SizeAt size_at, std::span<Code> codes);
  std::optional<Code> find_or_add(std::uint64_t word, std::size_t size);

  std::vector<Slot> slots_ = std::vector<Slot>(1 << slot_bits);  ///< Codes + 1, or 0.
  // By code + 1.
  std::vector<std::uint64_t> words_{0};
  std::vector<std::size_t> sizes_{SIZE_MAX};
};

}  // namespace fanin::table
