#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "fanin/detail/base/bytes.hpp"

// Hashes have no random seed: they agree across processes and runs, as partitions and checkpoints need.

namespace fanin::detail {

static_assert(std::endian::native == std::endian::little, "fanin needs a little-endian machine");

inline std::uint64_t fold_multiply(std::uint64_t a, std::uint64_t b) {
  // Written as two products, because GCC spills a 128-bit one to the stack.
  return a * b ^ static_cast<std::uint64_t>(static_cast<Uint128>(a) * b >> 64);
}

/// Maps a hash to [0, count) by its high bits.
inline std::uint64_t scale_hash(std::uint64_t hash, std::uint64_t count) {
  return static_cast<std::uint64_t>((static_cast<Uint128>(hash) * count) >> 64);
}

/// Mixes a word into a running hash. One factor is always a constant, so no input can zero the state.
inline std::uint64_t mix_word(std::uint64_t state, std::uint64_t word) {
  return fold_multiply(state ^ word ^ 0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15);
}

/// Hashes two words. The second round makes every output bit depend on all of `first`, so strided keys spread
/// as well as random ones.
inline std::uint64_t hash_words(std::uint64_t first, std::uint64_t second = 0) {
  return fold_multiply(mix_word(0, first) ^ second, 0xd6e8feb86659fd93);
}

/// Fibonacci hashing, which mixes only the upper bits.
inline std::uint64_t spread_integer(std::uint64_t number) { return number * 0x9e3779b97f4a7c15; }

/// Faster than `hash_words`, for one word. Only the upper half of the product is well mixed, so that half
/// goes into the bits that hash tables use for the slot.
inline std::uint64_t hash_integer(std::uint64_t number) {
  const std::uint64_t spread = spread_integer(number);
  return std::rotl((spread ^ spread >> 32) * 0xd6e8feb86659fd93, 32);
}

std::uint64_t hash_bytes(std::string_view bytes);

/// Up to 15 bytes as two words, filled up with zeros. The last byte is free for the length.
struct ShortBytes {
  static constexpr std::size_t capacity = 15;
  std::uint64_t low;
  std::uint64_t high;

  /// Reads 16 bytes whatever `size` is, and so has no branch to mispredict.
  static ShortBytes load_padded(const char* bytes, std::size_t size) {
    static constexpr auto masks = [] {
      std::array<unsigned char, 32> ones_then_zeros{};
      for (std::size_t i = 0; i < 16; ++i) ones_then_zeros[i] = 0xff;
      return ones_then_zeros;
    }();
    const unsigned char* mask = masks.data() + 16 - size;
    return {load<std::uint64_t>(bytes) & load<std::uint64_t>(mask),
            load<std::uint64_t>(bytes + 8) & load<std::uint64_t>(mask + 8)};
  }

  ShortBytes tagged(std::uint64_t last_byte) const { return {low, high | last_byte << 56}; }
  std::uint64_t hash() const { return hash_words(low, high); }
  friend bool operator==(ShortBytes a, ShortBytes b) { return ((a.low ^ b.low) | (a.high ^ b.high)) == 0; }
};

/// Equality for strings too long to be `ShortBytes`. Up to 32 bytes are compared as two overlapping 16-byte
/// loads.
[[gnu::always_inline]] inline bool same_long_bytes(std::string_view own, const char* other) {
  constexpr std::size_t part = sizeof(ShortBytes);
  if (own.size() > 2 * part) return std::memcmp(own.data(), other, own.size()) == 0;
  const std::size_t last = own.size() - part;
  return load<ShortBytes>(own.data()) == load<ShortBytes>(other) &&
         load<ShortBytes>(own.data() + last) == load<ShortBytes>(other + last);
}

}  // namespace fanin::detail
