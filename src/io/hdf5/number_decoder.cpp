#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/hdf5/box.hpp"
#include "io/hdf5/conventions.hpp"
#include "io/hdf5/decoder.hpp"

namespace fanin::io::hdf5 {
namespace {

template <class Word>
void swap_bytes(Word* words, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (sizeof(Word) == 2)
      detail::store(words + i, __builtin_bswap16(detail::load<std::uint16_t>(words + i)));
    if constexpr (sizeof(Word) == 4)
      detail::store(words + i, __builtin_bswap32(detail::load<std::uint32_t>(words + i)));
    if constexpr (sizeof(Word) == 8)
      detail::store(words + i, __builtin_bswap64(detail::load<std::uint64_t>(words + i)));
  }
}

/// Gives a batch of stored numbers as an aligned array in this machine's byte order, if it can without a
/// copy.
template <class Stored>
class Gatherer {
 public:
  explicit Gatherer(bool swapped) : swapped_(swapped) {}

  const Stored* operator()(const char* values, std::size_t stride, std::size_t rows) {
    const bool aligned = reinterpret_cast<std::uintptr_t>(values) % alignof(Stored) == 0;
    if (stride == sizeof(Stored) && aligned && !swapped_) return reinterpret_cast<const Stored*>(values);
    copy_cells(rows, sizeof(Stored), values, stride, reinterpret_cast<char*>(gathered_.data()),
               sizeof(Stored));
    if (swapped_) swap_bytes(gathered_.data(), rows);
    return gathered_.data();
  }

 private:
  bool swapped_;
  alignas(64) std::array<Stored, batch_rows> gathered_;
};

/// False only if all are finite. Separate sums let the compiler use vectors and keep them busy.
template <class Real>
bool may_hold_nan(const Real* values, std::size_t rows) {
  constexpr std::size_t lanes = 64 / sizeof(Real);
  std::array<Real, lanes> sums{};
  std::size_t row = 0;
  for (; row + lanes <= rows; row += lanes) {
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < lanes; ++lane) sums[lane] += values[row + lane];
  }
  return std::isnan(
      std::accumulate(values + row, values + rows, std::accumulate(sums.begin(), sums.end(), Real{})));
}

/// The conventions' tests for missing values, in the stored type.
template <class Stored>
class MissingTest {
 public:
  explicit MissingTest(const Conventions& conventions) {
    for (const Exact marker : conventions.markers) {
      const Stored stored = nearest(marker);
      if (is_real ? !std::isnan(marker) && std::isinf(marker) == std::isinf(static_cast<double>(stored))
                  : static_cast<Exact>(stored) == marker) {
        markers_.push_back(stored);
      }
    }
    if (std::isfinite(conventions.least))
      least_ = nearest(is_real ? conventions.least : std::ceil(conventions.least));
    if (std::isfinite(conventions.greatest))
      greatest_ = nearest(is_real ? conventions.greatest : std::floor(conventions.greatest));
  }

  /// Sets each row's kind to `valid` or `missing`, and returns true, unless all are valid.
  bool mark(const Stored* values, std::size_t rows, Kind valid, Kind* kinds) {
    if (markers_.empty() && least_ == lowest && greatest_ == highest) {
      if constexpr (is_real) {
        if (!may_hold_nan(values, rows)) return false;
      } else {
        return false;
      }
    } else if (seldom_missing_ && !holds_marker_or_nan(values, rows)) {
      return false;
    }
    static_assert(static_cast<int>(Kind::missing) == 0);
    auto* marks = reinterpret_cast<std::uint8_t*>(kinds);
    const Stored least = least_;
    const Stored greatest = greatest_;
#pragma omp simd
    for (std::size_t row = 0; row < rows; ++row) {
      marks[row] =
          -static_cast<int>((values[row] >= least) & (values[row] <= greatest)) & static_cast<int>(valid);
    }
    for (const Stored marker : markers_) {
#pragma omp simd
      for (std::size_t row = 0; row < rows; ++row) marks[row] &= -static_cast<int>(values[row] != marker);
    }
    const bool any_missing = std::memchr(marks, 0, rows) != nullptr;
    seldom_missing_ = !any_missing && markers_.size() == 1 && least_ == lowest && greatest_ == highest;
    return any_missing;
  }

 private:
  using Limits = std::numeric_limits<Stored>;
  static constexpr bool is_real = std::is_floating_point_v<Stored>;
  static constexpr Stored lowest = is_real ? -Limits::infinity() : Limits::min();
  static constexpr Stored highest = is_real ? Limits::infinity() : Limits::max();

  /// Most netCDF variables have a fill value that never occurs. This is faster than marking each row.
  bool holds_marker_or_nan(const Stored* values, std::size_t rows) const {
    using Bits =
        std::conditional_t<is_real, std::conditional_t<sizeof(Stored) == 4, std::int32_t, std::int64_t>,
                           Stored>;
    const Stored marker = markers_.front();
    Bits found = 0;
#pragma omp simd reduction(| : found)
    for (std::size_t row = 0; row < rows; ++row)
      found |= ((values[row] < marker) | (values[row] > marker)) ? Bits{0} : static_cast<Bits>(-1);
    return found != 0;
  }

  static Stored nearest(Exact number) {
    if (is_real || (number > static_cast<Exact>(lowest) && number < static_cast<Exact>(highest)))
      return static_cast<Stored>(number);
    return number > 0 ? highest : lowest;
  }

  std::vector<Stored> markers_;
  Stored least_ = lowest;
  Stored greatest_ = highest;
  bool seldom_missing_ = false;  ///< There is one marker and no range, and the last batch was whole.
};

template <class Stored>
class NumberDecoder : public Decoder {
 public:
  NumberDecoder(bool swapped, const Conventions& conventions, std::string place)
      : gather_(swapped),
        missing_(conventions),
        unpacking_(conventions.unpacking),
        scale_(conventions.scale),
        offset_(conventions.offset),
        place_(std::move(place)) {}

  Column decode(const char* bytes, std::size_t stride, std::size_t rows) override {
    constexpr bool is_real = std::is_floating_point_v<Stored>;
    const Stored* values = gather_(bytes, stride, rows);
    const bool packed = unpacking_ != Conventions::Unpacking::none;
    const Kind kind = is_real || packed ? Kind::real : Kind::integer;
    const bool any_missing = missing_.mark(values, rows, kind, kinds_.data());
    Column column{bit(kind) | (any_missing ? bit(Kind::missing) : 0), kinds_.data(), numbers_.data()};
    column.float32 =
        packed ? unpacking_ == Conventions::Unpacking::to_float32 : std::is_same_v<Stored, float>;
    Number* numbers = numbers_.data();

    if (packed) {
      column.float32 ? unpack<float>(values, rows) : unpack<double>(values, rows);
      if (may_hold_nan(&numbers->real, rows)) mark_nans(rows, column);
    } else if constexpr (sizeof(Stored) == sizeof(Number)) {
      column.numbers = reinterpret_cast<const Number*>(values);
    } else {
#pragma omp simd
      for (std::size_t row = 0; row < rows; ++row) {
        if constexpr (is_real) numbers[row].real = values[row];
        if constexpr (!is_real)
          numbers[row].integer =
              static_cast<std::int64_t>(values[row]);  // NOLINT(bugprone-signed-char-misuse): a number
      }
    }
    if constexpr (!is_real && std::numeric_limits<Stored>::digits > 63) {
      if (kind == Kind::integer) mark_wides(values, rows, column);
    }
    return column;
  }

 private:
  template <class Real>
  void unpack(const Stored* values, std::size_t rows) {
    const auto scale = static_cast<Real>(scale_);
    const auto offset = static_cast<Real>(offset_);
    Number* numbers = numbers_.data();
#pragma omp simd
    for (std::size_t row = 0; row < rows; ++row)
      numbers[row].real = static_cast<Real>(values[row]) * scale + offset;
  }

  void mark_nans(std::size_t rows, Column& column) {
    for (std::size_t row = 0; row < rows; ++row)
      kinds_[row] = std::isnan(numbers_[row].real) ? Kind::missing : column.kind(row);
    column.present |= bit(Kind::missing);
  }

  void mark_wides(const Stored* values, std::size_t rows, Column& column) {
    if constexpr (sizeof(Stored) == sizeof(Number)) {
      Stored all_bits = 0;
#pragma omp simd reduction(| : all_bits)
      for (std::size_t row = 0; row < rows; ++row) all_bits |= values[row];
      if (all_bits >> 63 == 0) return;
    }
    wides_.assign(values, values + rows);
    unsigned present = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      // HDF5 clamps what does not fit.
      if (wides_[row] == std::numeric_limits<Int128>::max() ||
          wides_[row] == std::numeric_limits<Int128>::min()) {
        throw detail::input_error(place_ + ": it holds a number beyond 127 bits");
      }
      const Kind kind = column.kind(row);
      kinds_[row] =
          kind == Kind::integer && wides_[row] != static_cast<std::int64_t>(wides_[row]) ? Kind::wide : kind;
      present |= bit(kinds_[row]);
    }
    column.present = present;
    column.wides = wides_.data();
  }

  Gatherer<Stored> gather_;
  MissingTest<Stored> missing_;
  Conventions::Unpacking unpacking_;
  double scale_;
  double offset_;
  std::string place_;
  std::array<Kind, batch_rows> kinds_;
  alignas(64) std::array<Number, batch_rows> numbers_;
  std::vector<Int128> wides_;
};

class HalfDecoder : public Decoder {
 public:
  HalfDecoder(bool swapped, const Conventions& conventions, const std::string& place)
      : gather_(swapped), floats_(false, conventions, place) {}

  Column decode(const char* bytes, std::size_t stride, std::size_t rows) override {
    const std::uint16_t* halves = gather_(bytes, stride, rows);
#pragma omp simd
    for (std::size_t row = 0; row < rows; ++row) {
      // Moved into a float's fields, a half is too small by the difference of the exponents' biases.
      const std::uint32_t magnitude = (halves[row] & 0x7fffU) << 13;
      const auto scaled = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F);
      const std::uint32_t not_finite = magnitude >= 0x7c00U << 13 ? 0x7f800000U : 0;
      widened_[row] = std::bit_cast<float>(scaled | not_finite | (halves[row] & 0x8000U) << 16);
    }
    return floats_.decode(reinterpret_cast<const char*>(widened_.data()), sizeof(float), rows);
  }

 private:
  Gatherer<std::uint16_t> gather_;
  NumberDecoder<float> floats_;
  std::array<float, batch_rows> widened_;
};

template <class Signed>
std::unique_ptr<Decoder> whole_decoder(const CellType& cell, const Conventions& conventions,
                                       const std::string& place) {
  if (conventions.is_unsigned(cell)) {
    return std::make_unique<NumberDecoder<std::make_unsigned_t<Signed>>>(cell.swapped, conventions, place);
  }
  return std::make_unique<NumberDecoder<Signed>>(cell.swapped, conventions, place);
}

}  // namespace

std::unique_ptr<Decoder> number_decoder(const CellType& cell, const Conventions& conventions,
                                        const std::string& place) {
  if (cell.type == CellType::Class::real) {
    if (cell.bytes == 2) return std::make_unique<HalfDecoder>(cell.swapped, conventions, place);
    if (cell.bytes == 4) return std::make_unique<NumberDecoder<float>>(cell.swapped, conventions, place);
    return std::make_unique<NumberDecoder<double>>(cell.swapped, conventions, place);
  }
  switch (cell.bytes) {
    case 1: return whole_decoder<std::int8_t>(cell, conventions, place);
    case 2: return whole_decoder<std::int16_t>(cell, conventions, place);
    case 4: return whole_decoder<std::int32_t>(cell, conventions, place);
    case 8: return whole_decoder<std::int64_t>(cell, conventions, place);
    default: return std::make_unique<NumberDecoder<Int128>>(false, conventions, place);
  }
}

}  // namespace fanin::io::hdf5
