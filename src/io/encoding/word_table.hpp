#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fanin/detail/base/hash.hpp"

namespace fanin::io {

/// Numbers up to a few thousand values of two words each, in the order of their first appearance.
class WordTable {
 public:
  using Words = detail::ShortBytes;

  WordTable() { slots_[home(values_[0])] = 1; }

  std::size_t size() const { return values_.size() - first_entry; }
  std::size_t bytes() const { return slots_.size() * sizeof(Slot) + values_.size() * sizeof(Words); }
  const Words& operator[](std::size_t code) const { return values_[code + first_entry]; }

  /// Writes the code of `words_at(row)` for each row. Returns false if the table is full, or if `accepts` is
  /// false for a new value.
  template <class WordsAt, class Accepts>
  bool code(WordsAt words_at, Accepts accepts, std::span<std::uint32_t> codes) {
    const std::size_t rows = codes.size();
    for (std::size_t row = 0; row < rows; ++row) {
      const Slot* slots = slots_.data();
      const Words* values = values_.data();
#pragma GCC unroll 4
      for (; row < rows; ++row) {
        const Words words = words_at(row);
        const std::size_t slot = slots[home(words)];
        if (values[slot].low != words.low || values[slot].high != words.high) [[unlikely]] {
          break;
        }
        codes[row] = static_cast<std::uint32_t>(slot - first_entry);
      }
      if (row == rows) break;
      const Words words = words_at(row);
      Slot& slot = probe(words);
      if (slot == 0) {
        if (size() == most_values || !accepts(words)) return false;
        slot = static_cast<Slot>(values_.size());
        values_.push_back(words);
      }
      codes[row] = slot - first_entry;
    }
    return true;
  }

 private:
  using Slot = std::uint16_t;
  /// A longer list would cost as much as a hash map of whole keys.
  static constexpr std::size_t most_values = 4096;
  /// So many that nearly every value is in its first slot. Only the slots in use take up the cache.
  static constexpr int slot_bits = 15;
  static constexpr std::size_t first_entry = 2;

  static std::size_t home(Words words) {
    return (words.low + std::rotl(words.high, 27)) * 0x9e3779b97f4a7c15 >> (64 - slot_bits);
  }
  /// The value's slot, or the empty one that would take it.
  Slot& probe(Words words) {
    std::size_t at = home(words);
    while (slots_[at] != 0 && (slots_[at] < first_entry || values_[slots_[at]] != words))
      at = (at + 1) % slots_.size();
    return slots_[at];
  }

  std::vector<Slot> slots_ = std::vector<Slot>(1 << slot_bits);  ///< Indices into `values_`, or 0 if empty.
  /// Two dummies come first, so that a look-up needs no test for an empty slot. Such a slot leads to the
  /// first dummy. The one value that equals it never gets there, since its home slot leads to the second.
  std::vector<Words> values_{{UINT64_MAX, UINT64_MAX}, {0, UINT64_MAX}};
};

}  // namespace fanin::io
