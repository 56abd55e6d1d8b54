#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "fanin/io/column.hpp"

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

/// Texts of up to 8 bytes are numbered as they appear.
class TextCodes {
 public:
  int bits() const { return bits_; }
  std::size_t bytes() const { return slots_.size() * sizeof(Slot) + texts_.size() * sizeof(Text); }
  bool code(const io::Column& column, std::span<Code> codes);

 private:
  using Slot = std::uint16_t;
  struct Text {
    std::uint64_t word = 0;
    std::size_t size = SIZE_MAX;
    bool operator==(const Text&) const = default;
  };
  /// Slots to a code, as bits. Nearly every text is then in its first slot.
  static constexpr int sparseness = 5;

  static std::size_t home(Text text, int bits);
  Slot& probe(Text text);
  std::optional<Code> find_or_add(Text text);

  std::vector<Text> texts_{{}};  ///< By code + 1.
  std::vector<Slot> slots_ = std::vector<Slot>(1 << sparseness);
  int bits_ = 0;
};

}  // namespace fanin::table
