// Part of scan.cpp, compiled once for each instruction set: operations on vectors of 64-bit words.
// Highway 1.0 lacks some of them on some targets, so these are the compiler's own vector types.

constexpr std::size_t word_lanes = std::clamp<std::size_t>(HWY_MAX_BYTES, 16, HWY_ARCH_X86 ? 64 : 16) / 8;
using Words [[gnu::vector_size(8 * word_lanes)]] = std::uint64_t;
using Integers [[gnu::vector_size(8 * word_lanes)]] = std::int64_t;
using Reals [[gnu::vector_size(8 * word_lanes)]] = double;
using Bytes [[gnu::vector_size(8 * word_lanes)]] = std::uint8_t;

constexpr std::uint64_t each_byte(unsigned value) { return 0x0101010101010101U * (value & 0xFF); }

template <class Vector>
HWY_INLINE Words as_words(Vector vector) {
  return reinterpret_cast<Words>(vector);
}
HWY_INLINE Integers as_integers(Words words) { return reinterpret_cast<Integers>(words); }
HWY_INLINE Reals as_reals(Words words) { return reinterpret_cast<Reals>(words); }
HWY_INLINE Bytes as_bytes(Words words) { return reinterpret_cast<Bytes>(words); }

HWY_INLINE Words in_all_lanes(std::uint64_t word) { return Words{} + word; }
HWY_INLINE Words load_words(const std::uint64_t& from) {
  Words words;
  std::memcpy(&words, &from, sizeof words);
  return words;
}
HWY_INLINE void store_words(void* to, Words words) { std::memcpy(to, &words, sizeof words); }

/// Lane i is the word at `address(i)`.
template <class Address, std::size_t... Lane>
HWY_INLINE Words gather_words(Address address, std::index_sequence<Lane...> /*lanes*/) {
  return Words{detail::load<std::uint64_t>(address(Lane))...};
}
template <class Address>
HWY_INLINE Words gather_words(Address address) {
  return gather_words(address, std::make_index_sequence<word_lanes>());
}

HWY_INLINE std::uint64_t or_of_lanes(Words words) {
  std::uint64_t all = 0;
  for (std::size_t lane = 0; lane < word_lanes; ++lane) all |= words[lane];
  return all;
}

HWY_INLINE Words choose(Words mask, Words yes, Words no) { return no ^ ((yes ^ no) & mask); }

// The second form of each function below says what it computes. The first uses an instruction that the
// compiler would not find by itself.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

#undef FANIN_X86
#if HWY_TARGET == HWY_AVX2
#define FANIN_X86(name, a, b) as_words(_mm256_##name(__m256i(a), __m256i(b)))
#else
#define FANIN_X86(name, a, b) as_words(_mm512_##name(__m512i(a), __m512i(b)))
#endif

HWY_INLINE Words shift_left(Words words, Words bits) { return FANIN_X86(sllv_epi64, words, bits); }
HWY_INLINE Words shift_right(Words words, Words bits) { return FANIN_X86(srlv_epi64, words, bits); }
HWY_INLINE Words excess(Words words, Words limit) { return FANIN_X86(subs_epu16, words, limit); }
HWY_INLINE Words sum_of_bytes(Words words) { return FANIN_X86(sad_epu8, words, Words{}); }
HWY_INLINE Words times(Words words, std::uint32_t factor) {
  return FANIN_X86(mul_epu32, words, in_all_lanes(factor));
}
HWY_INLINE Words eight_digits(Words digits) {
  const Words pairs = FANIN_X86(maddubs_epi16, digits, in_all_lanes(0x010A'010A'010A'010A));
  const Words fours = FANIN_X86(madd_epi16, pairs, in_all_lanes(0x0001'0064'0001'0064));
  return times(fours, 10'000) + (fours >> 32);
}

#else

/// A shift by 64 bits or more gives 0, and so does one by a negative number.
HWY_INLINE Words shift_left(Words words, Words bits) { return words << (bits & 63) & as_words(bits < 64); }
HWY_INLINE Words shift_right(Words words, Words bits) { return words >> (bits & 63) & as_words(bits < 64); }
/// How far each word is above `limit`, or 0. Exact for words below 2^16, and a greater word stays great.
HWY_INLINE Words excess(Words words, Words limit) { return (words - limit) & as_words(words > limit); }
/// Exact if the sum is below 256.
HWY_INLINE Words sum_of_bytes(Words words) { return words * each_byte(1) >> 56; }
/// For words below 2^32.
HWY_INLINE Words times(Words words, std::uint32_t factor) { return words * factor; }
/// The number whose decimal digits are the bytes, the most significant first in memory.
HWY_INLINE Words eight_digits(Words digits) {
  const Words pairs = (digits * 10 + (digits >> 8)) & 0x00FF'00FF'00FF'00FF;
  const Words fours = (pairs * 100 + (pairs >> 16)) & 0x0000'FFFF'0000'FFFF;
  return (fours * 10'000 + (fours >> 32)) & 0xFFFF'FFFF;
}

#endif

/// `words` times `unit`, a power of 2, for words below 2^52. AVX2 has no conversion of 64-bit integers, so
/// the words become the mantissas of doubles whose last bit is worth `unit`.
HWY_INLINE Reals to_reals(Words words, double unit = 1) {
  const double offset = 0x1p52 * unit;
  return as_reals(words | std::bit_cast<std::uint64_t>(offset)) - offset;
}
