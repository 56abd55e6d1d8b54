#include "io/encoding/packed_numbers.hpp"

#include "base/vectors.hpp"

#define HWY_DISABLED_TARGETS FANIN_ALL_BUT_AVX2
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/encoding/packed_numbers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fanin::io::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The upper 32 bits of the numbers without their signs are in the order of their magnitudes, with NaN last.
template <class Real, bool SkipsNan>
HWY_INLINE std::pair<std::uint32_t, std::uint32_t> bounds_of_bits(const Real* values, std::size_t count) {
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  constexpr int low_bits = 8 * sizeof(Real) - 32;
  std::uint32_t below_least = UINT32_MAX;  // Taking 1 away makes 0 the greatest.
  std::uint32_t greatest = 0;
  std::size_t at = 0;
#if HWY_TARGET != HWY_SCALAR
  constexpr hn::ScalableTag<Real> tag;
  constexpr hn::RebindToUnsigned<decltype(tag)> bits;
  constexpr hn::Repartition<std::uint32_t, decltype(tag)> words;
  constexpr std::size_t lanes = hn::MaxLanes(tag);
  decltype(hn::Zero(words)) least_words[2] = {hn::Set(words, below_least), hn::Set(words, below_least)};
  decltype(hn::Zero(words)) greatest_words[2] = {hn::Zero(words), hn::Zero(words)};
  for (; at + 4 * lanes <= count; at += 4 * lanes) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) {
      auto value = hn::LoadU(tag, values + at + i * lanes);
      if constexpr (SkipsNan) value = hn::IfThenZeroElse(hn::IsNaN(value), value);
      const auto size = hn::BitCast(bits, hn::Abs(value));
      least_words[i % 2] = hn::Min(least_words[i % 2], hn::BitCast(words, hn::Sub(size, hn::Set(bits, 1))));
      greatest_words[i % 2] = hn::Max(greatest_words[i % 2], hn::BitCast(words, size));
    }
  }
  Bits by_lane[2][lanes];
  hn::StoreU(hn::BitCast(bits, hn::Min(least_words[0], least_words[1])), bits, by_lane[0]);
  hn::StoreU(hn::BitCast(bits, hn::Max(greatest_words[0], greatest_words[1])), bits, by_lane[1]);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    below_least = std::min<std::uint32_t>(below_least, by_lane[0][lane] >> low_bits);
    greatest = std::max<std::uint32_t>(greatest, by_lane[1][lane] >> low_bits);
  }
#endif
  for (; at < count; ++at) {
    const Bits size = SkipsNan && values[at] != values[at] ? 0 : detail::load<Bits>(values + at) << 1 >> 1;
    below_least = std::min<std::uint32_t>(below_least, (size - 1) >> low_bits);
    greatest = std::max<std::uint32_t>(greatest, size >> low_bits);
  }
  return {below_least, greatest};
}

template <class Real>
FloatScan scan_floats(const Real* values, std::size_t count) {
  using Limits = std::numeric_limits<Real>;
  using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  constexpr int low_bits = 8 * sizeof(Real) - 32;
  constexpr std::uint32_t infinite = std::bit_cast<Bits>(Limits::infinity()) >> low_bits;
  // A column with gaps mostly has one early, and then needs only the slower loop.
  constexpr std::size_t first_rows = 512;
  auto bounds = bounds_of_bits<Real, false>(values, std::min(count, first_rows));
  if (bounds.second < infinite && count > first_rows) bounds = bounds_of_bits<Real, false>(values, count);
  const bool not_finite = bounds.second >= infinite;
  const bool has_nan =
      bounds.second > infinite ||
      (not_finite && std::any_of(values, values + count, [](Real value) { return value != value; }));
  if (not_finite) bounds = bounds_of_bits<Real, true>(values, count);
  const auto [below_least, greatest] = bounds;
  if (below_least == UINT32_MAX) return {{Limits::infinity(), 0}, has_nan};
  constexpr Bits all_low_bits = (Bits{1} << low_bits) - 1;
  return {{std::max(std::bit_cast<Real>(Bits{below_least} << low_bits), Limits::denorm_min()),
           greatest == infinite ? Limits::infinity()
                                : std::bit_cast<Real>(Bits{greatest} << low_bits | all_low_bits)},
          has_nan};
}

template <class Word>
HWY_INLINE void copy_thirds(const char* values, std::size_t count, Word* into) {
  const auto* words = reinterpret_cast<const Word*>(values);
  const hn::ScalableTag<Word> tag;
  std::size_t at = 0;
  for (; at + hn::Lanes(tag) < count; at += hn::Lanes(tag)) {
    auto first = hn::Zero(tag);
    auto second = hn::Zero(tag);
    auto third = hn::Zero(tag);
    hn::LoadInterleaved3(tag, words + 3 * at, first, second, third);
    hn::StoreU(first, tag, into + at);
  }
  for (; at < count; ++at) into[at] = words[3 * at];
}

void copy_every_third(const char* values, std::size_t count, std::size_t number_bytes, void* into) {
  number_bytes == 4 ? copy_thirds(values, count, static_cast<std::uint32_t*>(into))
                    : copy_thirds(values, count, static_cast<std::uint64_t*>(into));
}

template <class Real>
bool holds_missing(const Real* values, std::size_t count, Real marker) {
  const hn::ScalableTag<Real> tag;
  const auto markers = hn::Set(tag, marker);
  const std::size_t lanes = hn::Lanes(tag);
  std::size_t at = 0;
  // It looks at the result now and then, since a column with gaps mostly has one early.
  for (constexpr std::size_t block = 128; at + block <= count; at += block) {
    auto found = hn::FirstN(tag, 0);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < block; i += lanes) {
      const auto value = hn::LoadU(tag, values + at + i);
      found = hn::Or(found, hn::Or(hn::IsNaN(value), hn::Eq(value, markers)));
    }
    if (!hn::AllFalse(tag, found)) return true;
  }
  for (; at < count; ++at) {
    if (values[at] != values[at] || values[at] == marker) return true;
  }
  return false;
}

template <class Real>
void blank_marker(const Real* values, std::size_t count, Real marker, Real* into) {
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i)
    into[i] = values[i] == marker ? std::numeric_limits<Real>::quiet_NaN() : values[i];
}

template <class Word>
HWY_INLINE void reverse_words(const char* values, std::size_t count, char* into) {
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    auto word = detail::load<Word>(values + i * sizeof(Word));
    if constexpr (sizeof(Word) == 2) word = __builtin_bswap16(word);
    if constexpr (sizeof(Word) == 4) word = __builtin_bswap32(word);
    if constexpr (sizeof(Word) == 8) word = __builtin_bswap64(word);
    detail::store(into + i * sizeof(Word), word);
  }
}

void reverse_bytes(const char* values, std::size_t count, std::size_t number_bytes, char* into) {
  if (number_bytes == 2) reverse_words<std::uint16_t>(values, count, into);
  if (number_bytes == 4) reverse_words<std::uint32_t>(values, count, into);
  if (number_bytes == 8) reverse_words<std::uint64_t>(values, count, into);
}

template <class T>
void widen(const T* numbers, std::size_t count, Number* into) {
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double, std::int64_t>;
  auto* wide = reinterpret_cast<Wide*>(into);
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i)
    wide[i] = numbers[i];  // NOLINT(bugprone-signed-char-misuse): a number
}

template <class T, class Real>
void scale_each(const T* numbers, const Kind* kinds, std::size_t count, Real scale, Real offset, Real* into) {
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) into[i] = static_cast<Real>(numbers[i]) * scale + offset;
  if (kinds == nullptr) return;
  static_assert(static_cast<int>(Kind::missing) == 0);
  const auto* marks = reinterpret_cast<const std::uint8_t*>(kinds);
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const Real scaled = into[i];
    into[i] = marks[i] == 0 ? std::numeric_limits<Real>::quiet_NaN() : scaled;
  }
}

template <class Real>
void scale_numbers(const Column& column, std::size_t count, Real scale, Real offset, Real* into) {
  with_numbers(column, [&](const auto* numbers) {
    scale_each(numbers, uses_kinds(column) ? column.kinds : nullptr, count, scale, offset, into);
  });
}

void blank_missing(const std::uint64_t* numbers, const std::uint8_t* kinds, std::size_t count,
                   std::uint64_t* into) {
  constexpr auto nan = std::bit_cast<std::uint64_t>(std::numeric_limits<double>::quiet_NaN());
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t number = numbers[i];
    into[i] = kinds[i] == 0 ? nan : number;
  }
}

unsigned kinds_of_reals(const double* reals, std::size_t count, std::uint8_t* into) {
  constexpr auto real = static_cast<std::uint8_t>(Kind::real);
  std::uint8_t any = 0;
  std::uint8_t all = real;
#pragma omp simd reduction(| : any) reduction(& : all)
  for (std::size_t i = 0; i < count; ++i) {
    into[i] = reals[i] == reals[i] ? real : 0;
    any |= into[i];
    all &= into[i];
  }
  return (any != 0 ? bit(Kind::real) : 0) | (all == 0 ? bit(Kind::missing) : 0);
}

std::size_t find_nonzero(const Number* integers, std::size_t rows, std::size_t offset, std::uint32_t* out) {
  const hn::CappedTag<std::int64_t, 8> tag;
  std::size_t count = 0;
  // Highway 1.0's Compress is several times slower than this under GCC, which copies its table each time.
  constexpr std::size_t block = 32;
  for (std::size_t first = 0; first < rows; first += block) {
    const std::size_t end = std::min(first + block, rows);
    if (end - first == block) {
      auto any = hn::Zero(tag);
      for (std::size_t row = first; row < end; row += hn::Lanes(tag))
        any = hn::Or(any, hn::LoadU(tag, &integers[row].integer));
      if (hn::AllTrue(tag, hn::Eq(any, hn::Zero(tag)))) continue;
    }
#pragma GCC unroll 4
    for (std::size_t row = first; row < end; ++row) {
      out[count] = static_cast<std::uint32_t>(offset + row);
      count += static_cast<std::size_t>(integers[row].integer != 0);
    }
  }
  return count;
}

}  // namespace fanin::io::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fanin::io {

FloatScan scan_floats(const float* values, std::size_t count) {
  return FANIN_KERNEL(scan_floats<float>)(values, count);
}

FloatScan scan_floats(const double* values, std::size_t count) {
  return FANIN_KERNEL(scan_floats<double>)(values, count);
}

void copy_every_third(const void* values, std::size_t count, std::size_t number_bytes, void* into) {
  FANIN_KERNEL(copy_every_third)(static_cast<const char*>(values), count, number_bytes, into);
}

bool holds_missing(const float* values, std::size_t count, float marker) {
  return FANIN_KERNEL(holds_missing<float>)(values, count, marker);
}

bool holds_missing(const double* values, std::size_t count, double marker) {
  return FANIN_KERNEL(holds_missing<double>)(values, count, marker);
}

void blank_marker(const float* values, std::size_t count, float marker, float* into) {
  FANIN_KERNEL(blank_marker<float>)(values, count, marker, into);
}

void blank_marker(const double* values, std::size_t count, double marker, double* into) {
  FANIN_KERNEL(blank_marker<double>)(values, count, marker, into);
}

void reverse_bytes(const void* values, std::size_t count, std::size_t number_bytes, void* into) {
  FANIN_KERNEL(reverse_bytes)
  (static_cast<const char*>(values), count, number_bytes, static_cast<char*>(into));
}

void widen(const Column& column, std::size_t count, Number* into) {
  with_numbers(column, [&]<class T>(const T* numbers) { FANIN_KERNEL(widen<T>)(numbers, count, into); });
}

void scale_numbers(const Column& column, std::size_t count, float scale, float offset, float* into) {
  FANIN_KERNEL(scale_numbers<float>)(column, count, scale, offset, into);
}

void scale_numbers(const Column& column, std::size_t count, double scale, double offset, double* into) {
  FANIN_KERNEL(scale_numbers<double>)(column, count, scale, offset, into);
}

void blank_missing(const Column& plain, std::size_t rows, Number* into) {
  FANIN_KERNEL(blank_missing)
  (reinterpret_cast<const std::uint64_t*>(plain.numbers), reinterpret_cast<const std::uint8_t*>(plain.kinds),
   rows, reinterpret_cast<std::uint64_t*>(into));
}

unsigned kinds_of_reals(const Number* reals, std::size_t count, Kind* into) {
  return FANIN_KERNEL(kinds_of_reals)(&reals->real, count, reinterpret_cast<std::uint8_t*>(into));
}

std::size_t find_true_rows(const Column& condition, std::size_t rows, std::size_t offset,
                           std::uint32_t* into) {
  if (condition.all(Kind::integer)) return FANIN_KERNEL(find_nonzero)(condition.numbers, rows, offset, into);
  std::size_t count = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    into[count] = static_cast<std::uint32_t>(offset + row);
    count += condition.kind(row) != Kind::missing && condition.real(row) != 0 ? 1 : 0;
  }
  return count;
}

}  // namespace fanin::io
#endif
