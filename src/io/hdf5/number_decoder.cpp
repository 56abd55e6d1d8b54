#include <algorithm>
#include <cmath>

#include "io/encoding/entries.hpp"
#include "io/encoding/packed_numbers.hpp"
#include "io/hdf5/box.hpp"
#include "io/hdf5/conventions.hpp"
#include "io/hdf5/decoder.hpp"

namespace fanin::io::hdf5 {
namespace {

template <class T>
T* room_for(std::size_t count, detail::ByteBuffer& buffer) {
  buffer.resize(count * sizeof(T));
  return reinterpret_cast<T*>(buffer.data());
}

/// Returns stored numbers as an aligned array in native byte order, without a copy if possible.
template <class Stored>
class Gatherer {
 public:
  explicit Gatherer(bool swapped) : swapped_(swapped && sizeof(Stored) > 1) {}

  const Stored* operator()(const char* values, std::size_t stride, std::size_t rows) {
    const bool aligned = reinterpret_cast<std::uintptr_t>(values) % alignof(Stored) == 0;
    const bool side_by_side = stride == sizeof(Stored);
    if (side_by_side && aligned && !swapped_) return reinterpret_cast<const Stored*>(values);
    auto* gathered = room_for<Stored>(rows, gathered_);
    if (stride == 3 * sizeof(Stored) && aligned && (sizeof(Stored) == 4 || sizeof(Stored) == 8)) {
      copy_every_third(values, rows, sizeof(Stored), gathered);
    } else if (!side_by_side || !swapped_) {
      copy_cells(rows, sizeof(Stored), values, stride, gathered_.data(), sizeof(Stored));
    }
    if (swapped_) reverse_bytes(side_by_side ? values : gathered_.data(), rows, sizeof(Stored), gathered);
    return gathered;
  }

 private:
  bool swapped_;
  detail::ByteBuffer gathered_;
};

/// The conventions' tests for missing values, in the stored type.
template <class Stored>
class MissingTest {
 public:
  explicit MissingTest(const Conventions& conventions) {
    for (const Exact marker : conventions.markers) {
      const Stored stored = nearest(marker);
      if (is_real ? !std::isnan(marker) && std::isinf(marker) == std::isinf(static_cast<double>(stored))
                  : static_cast<Exact>(stored) == marker) {
        if (std::ranges::count(markers_, stored) == 0) markers_.push_back(stored);
      }
    }
    if (std::isfinite(conventions.least))
      least_ = nearest(is_real ? conventions.least : std::ceil(conventions.least));
    if (std::isfinite(conventions.greatest))
      greatest_ = nearest(is_real ? conventions.greatest : std::floor(conventions.greatest));
  }

  /// For floats: a column of them, in which the missing ones are NaN.
  Column blank(const Stored* values, std::size_t rows) {
    const Stored least = least_;
    const Stored greatest = greatest_;
    if (has_range()) {
      auto* blanked = room_for<Stored>(rows, buffer_);
#pragma omp simd
      for (std::size_t row = 0; row < rows; ++row) {
        const Stored value = values[row];
        blanked[row] = ((value < least) | (value > greatest)) ? Limits::quiet_NaN() : value;
      }
      values = blanked;
    }
    // In most netCDF variables the fill value never occurs, which the values' magnitudes can prove.
    if (seldom_missing_ || markers_.empty()) {
      const Column column = float_column(values, rows);
      if (std::ranges::all_of(markers_,
                              [&](Stored marker) { return std::abs(marker) > column.magnitudes.greatest; }))
        return column;
    }
    seldom_missing_ = true;
    for (const Stored marker : markers_) {
      if (!holds_missing(values, rows, marker)) continue;
      auto* blanked = room_for<Stored>(rows, buffer_);
      blank_marker(values, rows, marker, blanked);
      values = blanked;
      seldom_missing_ = false;
    }
    return packed_column(values, !seldom_missing_);
  }

  /// For integers: the kind of each, unless none is missing.
  Kind* mark(const Stored* values, std::size_t rows) {
    if (markers_.empty() && !has_range()) return nullptr;
    if (seldom_missing_ && !holds_marker(values, rows)) return nullptr;
    static_assert(static_cast<int>(Kind::missing) == 0);
    auto* marks = room_for<std::uint8_t>(rows, buffer_);
    const Stored least = least_;
    const Stored greatest = greatest_;
#pragma omp simd
    for (std::size_t row = 0; row < rows; ++row) {
      marks[row] = -static_cast<int>((values[row] >= least) & (values[row] <= greatest)) &
                   static_cast<int>(Kind::integer);
    }
    for (const Stored marker : markers_) {
#pragma omp simd
      for (std::size_t row = 0; row < rows; ++row) marks[row] &= -static_cast<int>(values[row] != marker);
    }
    const bool any_missing = std::memchr(marks, 0, rows) != nullptr;
    seldom_missing_ = !any_missing && markers_.size() == 1 && !has_range();
    return any_missing ? reinterpret_cast<Kind*>(marks) : nullptr;
  }

 private:
  using Limits = std::numeric_limits<Stored>;
  static constexpr bool is_real = std::is_floating_point_v<Stored>;
  static constexpr Stored lowest = is_real ? -Limits::infinity() : Limits::min();
  static constexpr Stored highest = is_real ? Limits::infinity() : Limits::max();

  bool has_range() const { return least_ != lowest || greatest_ != highest; }

  /// Most netCDF variables have a fill value that never occurs. This is faster than marking each row.
  bool holds_marker(const Stored* values, std::size_t rows) const {
    const Stored marker = markers_.front();
    Stored found = 0;
#pragma omp simd reduction(| : found)
    for (std::size_t row = 0; row < rows; ++row)
      found |= values[row] == marker ? static_cast<Stored>(-1) : Stored{0};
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
  bool seldom_missing_ = false;  ///< The last batch had no missing value, so try the quick test first.
  detail::ByteBuffer buffer_;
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
    const Stored* values = gather_(bytes, stride, rows);
    Column column;
    if constexpr (std::is_floating_point_v<Stored>) {
      column = missing_.blank(values, rows);
    } else {
      const Kind* kinds = missing_.mark(values, rows);
      if constexpr (width_of<Stored> != Width::none) column = packed_column(values, false);
      column.present = bit(Kind::integer) | (kinds != nullptr ? bit(Kind::missing) : 0);
      column.kinds = kinds;
      if constexpr (sizeof(Stored) == sizeof(Number))
        column.numbers = reinterpret_cast<const Number*>(values);
    }
    if (unpacking_ == Conventions::Unpacking::to_float32) return unpack<float>(column, values, rows);
    if (unpacking_ == Conventions::Unpacking::to_float64) return unpack<double>(column, values, rows);
    if constexpr (may_be_wide) mark_wides(values, rows, column);
    return column;
  }

 private:
  static constexpr bool may_be_wide =
      !std::is_floating_point_v<Stored> && std::numeric_limits<Stored>::digits > 63;

  template <class Real>
  Column unpack(const Column& stored, const Stored* values, std::size_t rows) {
    const auto scale = static_cast<Real>(scale_);
    const auto offset = static_cast<Real>(offset_);
    auto* reals = room_for<Real>(rows, numbers_);
    if constexpr (may_be_wide) {
      for (std::size_t row = 0; row < rows; ++row)
        reals[row] =
            stored.kind(row) == Kind::missing ? NAN : static_cast<Real>(values[row]) * scale + offset;
    } else {
      scale_numbers(stored, rows, scale, offset, reals);
    }
    const bool all_finite = std::is_integral_v<Stored> && std::isfinite(scale) && std::isfinite(offset);
    if (!all_finite) return float_column(reals, rows);
    Column column = packed_column(reals, stored.may_hold(Kind::missing));
    // The stored type's limits mostly give bounds on one side of 0.
    const Real first = static_cast<Real>(std::numeric_limits<Stored>::lowest()) * scale + offset;
    const Real last = static_cast<Real>(std::numeric_limits<Stored>::max()) * scale + offset;
    if ((first > 0 && last > 0) || (first < 0 && last < 0))
      column.magnitudes = {std::min(std::abs(first), std::abs(last)),
                           std::max(std::abs(first), std::abs(last))};
    return column;
  }

  void mark_wides(const Stored* values, std::size_t rows, Column& column) {
    if constexpr (sizeof(Stored) == sizeof(Number)) {
      Stored all_bits = 0;
#pragma omp simd reduction(| : all_bits)
      for (std::size_t row = 0; row < rows; ++row) all_bits |= values[row];
      if (all_bits >> 63 == 0) return;
    }
    wides_.assign(values, values + rows);
    kinds_.resize(rows);
    auto* numbers = room_for<Number>(rows, numbers_);
    unsigned present = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      // HDF5 clamps what does not fit.
      if (wides_[row] == std::numeric_limits<Int128>::max() ||
          wides_[row] == std::numeric_limits<Int128>::min()) {
        throw detail::input_error(place_ + ": it holds a number beyond 127 bits");
      }
      numbers[row].integer = static_cast<std::int64_t>(wides_[row]);
      const Kind kind = column.kind(row);
      kinds_[row] = kind == Kind::integer && wides_[row] != numbers[row].integer ? Kind::wide : kind;
      present |= bit(kinds_[row]);
    }
    column = {present, kinds_.data(), numbers, wides_.data()};
  }

  Gatherer<Stored> gather_;
  MissingTest<Stored> missing_;
  Conventions::Unpacking unpacking_;
  double scale_;
  double offset_;
  std::string place_;
  detail::ByteBuffer numbers_;
  std::vector<Kind> kinds_;
  std::vector<Int128> wides_;
};

class HalfDecoder : public Decoder {
 public:
  HalfDecoder(bool swapped, const Conventions& conventions, const std::string& place)
      : gather_(swapped), floats_(false, conventions, place) {}

  Column decode(const char* bytes, std::size_t stride, std::size_t rows) override {
    const std::uint16_t* halves = gather_(bytes, stride, rows);
    auto* widened = room_for<float>(rows, widened_);
#pragma omp simd
    for (std::size_t row = 0; row < rows; ++row) {
      // With its bits shifted into a float's fields, a float16 is off by the difference of the exponent
      // biases.
      const std::uint32_t magnitude = (halves[row] & 0x7fffU) << 13;
      const auto scaled = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F);
      const std::uint32_t not_finite = magnitude >= 0x7c00U << 13 ? 0x7f800000U : 0;
      widened[row] = std::bit_cast<float>(scaled | not_finite | (halves[row] & 0x8000U) << 16);
    }
    return floats_.decode(widened_.data(), sizeof(float), rows);
  }

 private:
  Gatherer<std::uint16_t> gather_;
  NumberDecoder<float> floats_;
  detail::ByteBuffer widened_;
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
