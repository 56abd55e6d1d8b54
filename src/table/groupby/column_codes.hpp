#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "fanin/detail/io/column.hpp"
#include "io/encoding/word_table.hpp"

// Small codes for the values of a column that has few. Equal codes mean equal values, until `bits` changes.
// `code` returns false once the column has turned out not to suit.

namespace fanin::table {

using Code = std::uint32_t;
inline constexpr int most_code_bits = 20;

/// An integer's code is its distance from the start of a range. A missing value has the code after the range.
class IntegerCodes {
 public:
  int bits() const { return bits_ + (has_missing_ ? 1 : 0); }
  std::size_t bytes() const { return 0; }
  bool code(const io::Column& column, std::span<Code> codes);

 private:
  bool code(const io::Number* numbers, std::span<Code> codes);

  bool has_missing_ = false;
  std::optional<std::uint64_t> first_;
  int bits_ = 0;
};

/// Floats, and texts of up to 15 bytes, are numbered as they appear.
class WordCodes {
 public:
  int bits() const { return std::bit_width(std::max<std::size_t>(table_.size(), 1) - 1); }
  std::size_t bytes() const { return table_.bytes(); }
  bool code(const io::Column& column, std::span<Code> codes);

 private:
  io::WordTable table_;
};

}  // namespace fanin::table
