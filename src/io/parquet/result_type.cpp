#include "io/parquet/result_type.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "io/iso_times.hpp"
#include "io/output/row_text.hpp"
#include "io/parquet/decimals.hpp"
#include "io/utf8.hpp"

namespace fanin::io::parquet {
namespace {

constexpr int decimal_digits = 38;

/// It may inspect the padding too, and so may give false negatives.
bool is_surely_ascii(std::string_view text) {
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < text.size(); at += sizeof bits)
    bits |= detail::load<std::uint64_t>(text.data() + at);
  return (bits & 0x8080808080808080) == 0;
}

/// Nothing unless the cell is a whole number, or the text of a decimal that fits.
std::optional<Int128> decimal_at(const Column& column, std::size_t row, int places) {
  if (column.kind(row) == Kind::text) return parse_decimal(column.texts[row], places);
  const std::optional<Int128> whole = column.whole(row);
  return whole ? parse_decimal(as_text(*whole), places) : std::nullopt;
}

template <class T>
bool holds(const output::ColumnSummary& summary, Int128 divisor = 1, Int128 factor = 1) {
  return summary.least / divisor >= std::numeric_limits<T>::min() / factor &&
         summary.greatest / divisor <= std::numeric_limits<T>::max() / factor;
}

}  // namespace

void ResultTraits::add(const OutputColumn& column, std::size_t rows, const Column& values) {
  for (std::size_t row = 0; values.may_hold(Kind::text) && !has_bad_utf8 && row < rows; ++row) {
    if (values.kind(row) == Kind::text)
      has_bad_utf8 = !is_surely_ascii(values.texts[row]) && !is_utf8(values.texts[row]);
  }
  const std::optional<IsoUnits> units = IsoUnits::of(column.units, column.calendar);
  for (std::size_t row = 0; units && units->step_ns == 1 && !has_nanoseconds && row < rows; ++row) {
    has_nanoseconds = values.kind(row) == Kind::integer ? values.numbers[row].integer % 1000 != 0
                                                        : values.whole(row).value_or(0) % 1000 != 0;
  }
  for (std::size_t row = 0; column.decimal_places && !has_no_decimal && row < rows; ++row)
    has_no_decimal = values.kind(row) != Kind::missing && !decimal_at(values, row, *column.decimal_places);
}

void ResultTraits::merge(const ResultTraits& other) {
  has_bad_utf8 |= other.has_bad_utf8;
  has_nanoseconds |= other.has_nanoseconds;
  has_no_decimal |= other.has_no_decimal;
}

ResultType::ResultType(const OutputColumn& column, const output::ColumnSummary& summary,
                       const ResultTraits& traits)
    : column_(column) {
  const auto has = [&](Kind kind) { return ((summary.kinds | bit(column.kind)) & bit(kind)) != 0; };
  if (column.decimal_places && *column.decimal_places <= decimal_digits && !traits.has_no_decimal) {
    choose_decimal(*column.decimal_places);
  } else if (has(Kind::text) || column.decimal_places) {
    constexpr std::uint64_t longest_text = 1 << 30;
    if (summary.longest_text > longest_text) throw refusal("it holds a text of over 1 GiB");
    physical_ = PhysicalType::byte_array;
    if (traits.has_bad_utf8) return;
    logical_.string.emplace();
    converted_ = ConvertedType::utf8;
  } else {
    reads_numbers_ = static_cast<bool>(column.read_numbers);
    if (!has(Kind::real)) {
      choose_whole(summary, traits);
      return;
    }
    if (summary.rounds) throw refusal("it mixes floats with whole numbers that a float would round");
    physical_ = column.float32 && !summary.beyond_float32 ? PhysicalType::float32 : PhysicalType::float64;
  }
}

Error ResultType::refusal(std::string_view cause) const {
  return Error(fmt::format("column {} cannot be stored in Parquet: {} (write CSV instead)",
                           detail::in_quotes(column_.name), cause));
}

void ResultType::choose_decimal(int places) {
  physical_ = PhysicalType::fixed_len_byte_array;
  logical_.decimal = DecimalType{places, decimal_digits};
  converted_ = ConvertedType::decimal;
}

void ResultType::choose_whole(const output::ColumnSummary& summary, const ResultTraits& traits) {
  const std::optional<IsoUnits> units = IsoUnits::of(column_.units, column_.calendar);
  // Spark cannot read nanoseconds, and its own timestamps may exceed their 64-bit range.
  const std::int64_t divisor = units && units->step_ns == 1 && !traits.has_nanoseconds ? 1000 : 1;
  const std::int64_t factor =
      units && units->step_ns == IsoUnits::second_ns ? 1000 : 1;  // It has no seconds.
  if (units && units->is_date() && holds<std::int32_t>(summary)) {
    physical_ = PhysicalType::int32;
    logical_.date.emplace();
    converted_ = ConvertedType::date;
  } else if (units && !units->is_date() && holds<std::int64_t>(summary, divisor, factor)) {
    divisor_ = divisor;
    factor_ = factor;
    const std::int64_t step_ns = units->step_ns * divisor;
    TimeUnit& unit = logical_.timestamp.emplace(TimeType{units->utc}).unit;
    (step_ns == 1 ? unit.nanos : step_ns == 1000 ? unit.micros : unit.millis).emplace();
    if (step_ns != 1)
      converted_ = unit.micros ? ConvertedType::timestamp_micros : ConvertedType::timestamp_millis;
  } else if (!holds<std::int64_t>(summary) && holds<std::uint64_t>(summary)) {
    logical_.integer = IntType{64, false};
    converted_ = ConvertedType::uint64;
  } else if (!holds<std::int64_t>(summary)) {
    if (summary.least <= -beyond_decimal || summary.greatest >= beyond_decimal)
      throw refusal("it holds a number of over 38 digits");
    choose_decimal(0);
  }
}

SchemaElement ResultType::element(std::string name) const {
  SchemaElement element{.type = physical_,
                        .repetition = Repetition::optional,
                        .name = std::move(name),
                        .converted_type = converted_};
  if (converted_ || logical_.timestamp) element.logical_type = logical_;
  if (logical_.decimal) {
    element.type_length = width();
    element.scale = logical_.decimal->scale;
    element.precision = logical_.decimal->precision;
  }
  return element;
}

std::size_t ResultType::width() const {
  switch (physical_) {
    case PhysicalType::byte_array: return 0;
    case PhysicalType::fixed_len_byte_array: return sizeof(Int128);
    case PhysicalType::int32:
    case PhysicalType::float32: return 4;
    default: return 8;
  }
}

bool ResultType::less(std::string_view one, std::string_view other) const {
  const auto less_as = [&]<class T>(T /*type*/) {
    return detail::load<T>(one.data()) < detail::load<T>(other.data());
  };
  switch (physical_) {
    case PhysicalType::byte_array: return one < other;
    case PhysicalType::fixed_len_byte_array: return from_big_endian(one) < from_big_endian(other);
    case PhysicalType::int32: return less_as(std::int32_t());
    case PhysicalType::float32: return less_as(float());
    case PhysicalType::float64: return less_as(double());
    default: return logical_.integer ? less_as(std::uint64_t()) : less_as(std::int64_t());
  }
}

void ResultType::store(std::size_t rows, const Column& given, std::span<std::string_view> stored,
                       detail::ByteBuffer& scratch) const {
  const Column column = reads_numbers_ ? column_.read_numbers(rows, given) : given;
  const std::size_t size = width();
  scratch.resize(rows * (size == 0 ? output::number_bytes : size));
  char* const bytes = scratch.data();
  const auto store_each = [&](const auto& value_at) {
    for (std::size_t row = 0; row < rows; ++row) {
      if (column.kind(row) == Kind::missing) {
        stored[row] = {};
      } else if constexpr (std::is_same_v<decltype(value_at(row)), std::string_view>) {
        stored[row] = value_at(row);
      } else {
        detail::store(bytes + row * size, value_at(row));
        stored[row] = {bytes + row * size, size};
      }
    }
  };
  switch (physical_) {
    case PhysicalType::byte_array:
      return store_each([&](std::size_t row) {
        if (column.kind(row) == Kind::text) return column.texts[row];
        return output::cell_text(
            column, row,
            std::span<char, output::number_bytes>(bytes + row * output::number_bytes, output::number_bytes));
      });
    case PhysicalType::fixed_len_byte_array:
      return store_each([&](std::size_t row) {
        const auto whole = static_cast<detail::Uint128>(*decimal_at(column, row, logical_.decimal->scale));
        return std::array{__builtin_bswap64(whole >> 64), __builtin_bswap64(whole)};
      });
    case PhysicalType::int32:
      return store_each(
          [&](std::size_t row) { return static_cast<std::int32_t>(column.numbers[row].integer); });
    case PhysicalType::float32:
      return store_each([&](std::size_t row) { return static_cast<float>(column.real(row)); });
    case PhysicalType::float64: return store_each([&](std::size_t row) { return column.real(row); });
    default:
      if (divisor_ == 1)
        return store_each(
            [&](std::size_t row) { return static_cast<std::uint64_t>(*column.whole(row)) * factor_; });
      return store_each(
          [&](std::size_t row) { return static_cast<std::int64_t>(*column.whole(row) / divisor_); });
  }
}

}  // namespace fanin::io::parquet
