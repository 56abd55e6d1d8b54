// Compiled once for each instruction set, by the scans of tables and of words.

namespace hn = hwy::HWY_NAMESPACE;

/// Appends the positions of `bits`, and returns the new end. It writes up to 64 + `Usual` entries, whatever
/// their number, so that a block with no more than `Usual` of them takes no unpredictable branch.
template <int Usual, class Position>
HWY_INLINE Position* append_positions(Position* out, std::uint64_t bits, std::size_t base) {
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
  int done = 0;
  do {
#pragma GCC unroll 24
    for (int i = 0; i < Usual; ++i, bits &= bits - 1) {
      out[done + i] = static_cast<Position>(base + std::countr_zero(bits));
      asm("" : "+r"(bits));  // Packing the positions into a vector is slower than storing them.
    }
    done += Usual;
  } while (done < count);
#endif
  return out + count;
}
