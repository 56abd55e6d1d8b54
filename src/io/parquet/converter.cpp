#include "io/parquet/converter.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/encoding/entries.hpp"
#include "io/encoding/packed_numbers.hpp"
#include "io/parquet/decimals.hpp"
#include "io/parquet/fault.hpp"

namespace fanin::io::parquet {
namespace {

using detail::load;

static_assert(static_cast<int>(Kind::missing) == 0 && static_cast<int>(Kind::integer) == 1,
              "flags of defined values are the kinds of integers");

std::int64_t signed_of(std::string_view bytes) {
  return bytes.size() == 4 ? load<std::int32_t>(bytes.data()) : load<std::int64_t>(bytes.data());
}

float from_float16(std::string_view bytes) {
  const auto bits = load<std::uint16_t>(bytes.data());
  const std::uint32_t magnitude = (bits & 0x7fffU) << 13;
  // The multiplication adjusts the exponent bias, and normalises subnormal numbers.
  const float size = (bits & 0x7c00U) == 0x7c00U ? std::bit_cast<float>(magnitude | 0x7f800000U)
                                                 : std::bit_cast<float>(magnitude) * 0x1p112F;
  return (bits & 0x8000U) != 0 ? -size : size;
}

/// Nanoseconds since 1970, from those since midnight and a Julian day.
Int128 from_int96(std::string_view bytes) {
  constexpr std::int64_t julian_day_of_1970 = 2'440'588;
  const auto clock = load<std::int64_t>(bytes.data());
  // Spark computes in microseconds, and lets them wrap around for the years near 290,000.
  const auto microseconds = static_cast<std::int64_t>(
      Int128{load<std::int32_t>(bytes.data() + 8) - julian_day_of_1970} * (IsoUnits::day_ns / 1000) +
      clock / 1000);
  return Int128{microseconds} * 1000 + clock % 1000;
}

constexpr int second_digits = 9;

char* put_time_of_day(char* at, Int128 nanoseconds) {
  constexpr std::int64_t minute_ns = 60'000'000'000;
  require_sound(nanoseconds >= 0 && nanoseconds <= IsoUnits::day_ns, "a time of day is outside the day");
  const auto clock = static_cast<std::int64_t>(nanoseconds);
  at = fmt::format_to(at, "{:02}:{:02}:{}", clock / minute_ns / 60, clock / minute_ns % 60,
                      clock % minute_ns < minute_ns / 6 ? "0" : "");
  at = put_decimal(at, clock % minute_ns, second_digits);
  return at[-1] == '0' ? at - 2 : at;
}

char* put_uuid(char* at, std::string_view bytes) {
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) *at++ = '-';
    for (const int shift : {4, 0}) *at++ = "0123456789abcdef"[bytes[i] >> shift & 15];
  }
  return at;
}

/// Months, days and milliseconds, as ISO 8601 writes them.
char* put_interval(char* at, std::string_view bytes) {
  const auto part = [&](std::size_t i) { return load<std::uint32_t>(bytes.data() + 4 * i); };
  return fmt::format_to(at, "P{}M{}DT{}S", part(0), part(1), part(2) / 1000.0);
}

/// The number that a decimal's text is read as.
class DecimalNumbers {
 public:
  DecimalNumbers(PhysicalType type, int places)
      : is_integer_(type == PhysicalType::int32 || type == PhysicalType::int64), places_(places) {
    for (int i = 0; i < places; ++i) divisor_ *= 10;
  }

  std::optional<Int128> whole(std::string_view bytes) const {
    return is_integer_ ? signed_of(bytes) : from_big_endian(bytes);
  }
  char* put(char* at, std::string_view bytes) const {
    return is_integer_ ? put_decimal(at, signed_of(bytes), places_) : put_decimal(at, bytes, places_);
  }
  double real(std::string_view bytes) const {
    // Division is correctly rounded, so the quotient of two exact doubles is the nearest double.
    constexpr std::int64_t exact = std::int64_t{1} << 53;
    constexpr int exact_places = 22;
    const Int128 number = whole(bytes).value_or(exact);
    if (number > -exact && number < exact && places_ <= exact_places)
      return static_cast<double>(static_cast<std::int64_t>(number)) / divisor_;
    std::array<char, decimal_text_bytes> text;
    double nearest = 0;
    fast_float::from_chars(text.data(), put(text.data(), bytes), nearest);
    return nearest;
  }

 private:
  bool is_integer_;
  int places_;
  double divisor_ = 1;
};

}  // namespace

template <class T>
const T* Converter::aligned(const StoredValues& values) {
  if (reinterpret_cast<std::uintptr_t>(values.fixed) % sizeof(T) == 0)
    return reinterpret_cast<const T*>(values.fixed);
  return static_cast<const T*>(
      std::memcpy(room_.resize_for<T>(numbers_, values.count), values.fixed, values.count * sizeof(T)));
}

template <class T>
Column Converter::reals(const T* numbers, std::size_t count, const std::uint8_t* defined) {
  if (defined == nullptr) return float_column(numbers, count);
  T* const blanked = room_.resize_for<T>(wides_, count);
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const T number = numbers[i];
    blanked[i] = defined[i] != 0 ? number : std::numeric_limits<T>::quiet_NaN();
  }
  return float_column(blanked, count);
}

template <class T, class Compute>
Column Converter::computed_reals(const StoredValues& values, const std::uint8_t* defined, Compute compute) {
  T* const numbers = room_.resize_for<T>(numbers_, values.count);
  for (std::size_t i = 0; i < values.count; ++i) numbers[i] = compute(values[i]);
  return reals(numbers, values.count, defined);
}

/// `compute` gives an `Int128`, or a `Value` that is a number.
template <class Compute>
Column Converter::computed_numbers(const StoredValues& values, const std::uint8_t* defined, Compute compute) {
  Kind* const kinds = room_.resize_for<Kind>(kinds_, values.count);
  Number* const numbers = room_.resize_for<Number>(numbers_, values.count);
  Int128* wides = nullptr;
  unsigned present = 0;
  for (std::size_t i = 0; i < values.count; ++i) {
    const Value value = compute(values[i]);
    Kind kind = Kind::integer;
    if (const double* real = std::get_if<double>(&value)) {
      kind = Kind::real;
      numbers[i].real = *real;
    } else {
      const Int128* wide = std::get_if<Int128>(&value);
      const Int128 whole = wide != nullptr ? *wide : std::get<std::int64_t>(value);
      numbers[i].integer = static_cast<std::int64_t>(whole);
      if (numbers[i].integer != whole) {
        kind = Kind::wide;
        if (wides == nullptr) wides = room_.resize_for<Int128>(wides_, values.count);
        wides[i] = whole;
      }
    }
    kinds[i] = defined == nullptr || defined[i] != 0 ? kind : Kind::missing;
    present |= bit(kinds[i]);
  }
  return {present, kinds, numbers, wides};
}

template <class Put>
Column Converter::spelled(const StoredValues& values, const std::uint8_t* defined, std::size_t most_bytes,
                          Put put) {
  auto* const views = room_.resize_for<std::string_view>(texts_, values.count);
  char* at = room_.resize(numbers_, values.count * most_bytes);
  for (std::size_t i = 0; i < values.count; ++i) {
    char* const start = at;
    if (defined == nullptr || defined[i] != 0) at = put(at, values[i]);
    views[i] = {start, at};
  }
  return texts(views, values.count);
}

Column Converter::with_nulls(Column column, std::size_t count, const std::uint8_t* defined) {
  if (defined == nullptr) return column;
  column.present |= bit(Kind::missing);
  column.kinds = static_cast<const Kind*>(std::memcpy(room_.resize(kinds_, count), defined, count));
  return column;
}

/// An empty text is missing.
Column Converter::texts(const std::string_view* texts, std::size_t count) {
  std::size_t borrows = 0;
#pragma omp simd reduction(| : borrows)
  for (std::size_t i = 0; i < count; ++i) borrows |= texts[i].size() - 1;
  if (static_cast<std::ptrdiff_t>(borrows) >= 0) return {.present = bit(Kind::text), .texts = texts};
  Kind* const kinds = room_.resize_for<Kind>(kinds_, count);
  for (std::size_t i = 0; i < count; ++i) kinds[i] = texts[i].empty() ? Kind::missing : Kind::text;
  return {.present = bit(Kind::text) | bit(Kind::missing), .kinds = kinds, .texts = texts};
}

Column Converter::fixed_texts(const StoredValues& values, const std::uint8_t* defined) {
  auto* const views = room_.resize_for<std::string_view>(texts_, values.count);
  for (std::size_t i = 0; i < values.count; ++i)
    views[i] = values[i].substr(0, defined == nullptr || defined[i] != 0 ? values.width : 0);
  return texts(views, values.count);
}

Column Converter::integers(const StoredValues& values, const std::uint8_t* defined) {
  const bool is_unsigned = leaf_.meaning == Meaning::unsigned_integer;
  if (const Int128 factor = conversion_.time_factor; factor != 1)
    return computed_numbers(values, defined,
                            [&](std::string_view bytes) { return signed_of(bytes) * factor; });
  if (values.width == sizeof(std::int32_t)) {
    return with_nulls(is_unsigned ? packed_column(aligned<std::uint32_t>(values), false)
                                  : packed_column(aligned<std::int32_t>(values), false),
                      values.count, defined);
  }
  const auto is_wide = [&](std::size_t i) {
    return load<std::int64_t>(values.fixed + i * sizeof(Number)) < 0;
  };
  for (std::size_t i = 0; is_unsigned && i < values.count; ++i) {
    if (!is_wide(i)) continue;
    return computed_numbers(values, defined,
                            [](std::string_view bytes) { return Int128{load<std::uint64_t>(bytes.data())}; });
  }
  return with_nulls({.present = bit(Kind::integer), .numbers = aligned<Number>(values)}, values.count,
                    defined);
}

Column Converter::decimals(const StoredValues& values, const std::uint8_t* defined) {
  const int places = *leaf_.type.decimal_places;
  const DecimalNumbers numbers(leaf_.storage.type, places);
  if (conversion_.decimals == Conversion::Decimals::text) {
    return spelled(values, defined, decimal_text_bytes,
                   [&](char* at, std::string_view bytes) { return numbers.put(at, bytes); });
  }
  if (places != 0)
    return computed_reals<double>(values, defined,
                                  [&](std::string_view bytes) { return numbers.real(bytes); });
  return computed_numbers(values, defined, [&](std::string_view bytes) {
    const std::optional<Int128> whole = numbers.whole(bytes);
    return whole ? Value(*whole) : Value(numbers.real(bytes));
  });
}

Column Converter::convert(const StoredValues& values, const std::uint8_t* defined) {
  switch (leaf_.meaning) {
    case Meaning::boolean:
      return with_nulls(packed_column(aligned<std::uint8_t>(values), false), values.count, defined);
    case Meaning::integer:
    case Meaning::unsigned_integer: return integers(values, defined);
    case Meaning::real:
      return values.width == sizeof(float) ? reals(aligned<float>(values), values.count, defined)
                                           : reals(aligned<double>(values), values.count, defined);
    case Meaning::float16: return computed_reals<float>(values, defined, from_float16);
    case Meaning::decimal: return decimals(values, defined);
    case Meaning::int96_time: return computed_numbers(values, defined, from_int96);
    case Meaning::time_of_day:
      return spelled(values, defined, sizeof "23:59:59.999999999", [&](char* at, std::string_view bytes) {
        return put_time_of_day(at, Int128{signed_of(bytes)} * leaf_.step_ns);
      });
    case Meaning::uuid:
      return spelled(values, defined, sizeof "01234567-0123-0123-0123-0123456789ab", put_uuid);
    case Meaning::interval:
      return spelled(values, defined, sizeof "P4294967295M4294967295DT4294967.295S", put_interval);
    default: return values.width == 0 ? texts(values.arrays, values.count) : fixed_texts(values, defined);
  }
}

Value entry_of(const Column& column, std::size_t i) {
  if (column.width == Width::none) return column[i];
  if (uses_kinds(column) && column.kinds[i] == Kind::missing) return {};
  return with_numbers(column, [&]<class T>(const T* numbers) -> Value {
    if constexpr (std::is_integral_v<T>) {
      return std::int64_t{numbers[i]};
    } else {
      return std::isnan(numbers[i]) ? Value() : Value(double{numbers[i]});
    }
  });
}

}  // namespace fanin::io::parquet
