#include "io/encoding/packed_numbers.hpp"

#include "base/vectors.hpp"
#include "io/encoding/entries.hpp"

#define HWY_DISABLED_TARGETS FANIN_ALL_BUT_AVX2
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/encoding/packed_numbers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fanin::io::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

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
