// Compiled once for each instruction set, by the scans of tables and of words.

namespace hn = hwy::HWY_NAMESPACE;

/// As `Usual`: so many that a table look-up for each 8 bits is faster than a step for each position.
constexpr int many_positions = 32;

/// The positions of the bits in each byte.
template <class Position>
alignas(64) constexpr auto positions_in_byte = [] {
  std::array<std::array<Position, 8>, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    for (unsigned bits = byte, i = 0; bits != 0; bits &= bits - 1)
      table[byte][i++] = static_cast<Position>(std::countr_zero(bits));
  }
  return table;
}();

/// Appends the positions of `bits`, plus `base`, and returns the new end. It may write 64 + `Usual` entries
/// whatever their number, so that a block with no more than `Usual` of them takes no unpredictable branch.
template <int Usual, class Position>
HWY_INLINE Position* append_positions(Position* out, const std::uint64_t& marks, std::size_t base) {
  std::uint64_t bits = marks;
  const auto count = static_cast<int>(hwy::PopCount(bits));
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  static constexpr auto offsets = [] {
    std::array<std::uint8_t, 64> values{};
    for (std::size_t i = 0; i < 64; ++i) values[i] = static_cast<std::uint8_t>(i);
    return values;
  }();
  const hn::ScalableTag<std::uint8_t> bytes;
  // Highway's Compress zeroes the other lanes, and on AMD that form waits for its register's last value.
  auto packed = hn::LoadU(bytes, offsets.data());
  packed.raw = _mm512_mask_compress_epi8(packed.raw, bits, packed.raw);
  if constexpr (sizeof(Position) == 2) {
    const hn::ScalableTag<Position> words;
    const auto start = hn::Set(words, static_cast<Position>(base));
    hn::StoreU(hn::Add(start, hn::PromoteTo(words, hn::LowerHalf(packed))), words, out);
    if (HWY_UNLIKELY(count > 32)) {
      const auto upper = hn::UpperHalf(hn::Half<decltype(bytes)>(), packed);
      hn::StoreU(hn::Add(start, hn::PromoteTo(words, upper)), words, out + 32);
    }
  } else {
    static_assert(64 % Usual == 0);
    std::array<std::uint8_t, 64> narrow;
    hn::StoreU(packed, bytes, narrow.data());
    int done = 0;
    do {
#pragma omp simd
      for (int i = 0; i < Usual; ++i) out[done + i] = base + narrow[done + i];
      done += Usual;
    } while (done < count);
  }
#else
  if constexpr (Usual == many_positions) {
    const hn::CappedTag<Position, 8> tag;
    auto start = hn::Set(tag, static_cast<Position>(base));
    Position* end = out;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i, start = hn::Add(start, hn::Set(tag, 8))) {
      const std::size_t byte = reinterpret_cast<const std::uint8_t*>(&marks)[i];
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < 8; lane += hn::Lanes(tag))
        hn::StoreU(hn::Add(start, hn::Load(tag, &positions_in_byte<Position>[byte][lane])), tag, end + lane);
      end += hwy::PopCount(byte);
    }
    return end;
  }
  int done = 0;
  do {
#pragma GCC unroll 4
    for (int i = 0; i < Usual; ++i, bits &= bits - 1) {
      out[done + i] = static_cast<Position>(base + std::countr_zero(bits));
      asm("" : "+r"(bits));  // Packing the positions into a vector is slower than storing them.
    }
    done += Usual;
  } while (done < count);
#endif
  return out + count;
}
