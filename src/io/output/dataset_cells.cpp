#include "io/output/dataset_cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "io/output/row_text.hpp"

namespace fanin::io::output {
namespace {

/// A double holds every whole number up to this size.
constexpr std::int64_t exact_in_double = std::int64_t{1} << 53;

bool rounds_as_double(Int128 value) {
  if (value >= -exact_in_double && value <= exact_in_double) return false;
  const auto magnitude =
      value < 0 ? -static_cast<detail::Uint128>(value) : static_cast<detail::Uint128>(value);
  const detail::Uint128 lowest_bit = magnitude & -magnitude;
  return magnitude >> std::numeric_limits<double>::digits >= lowest_bit;
}

Int128 whole_at(const Column& column, Kind kind, std::size_t row) {
  return kind == Kind::wide ? column.wides[row] : column.numbers[row].integer;
}

/// `visit` gets `column.real(first + i)` for each i. Where all are reals, the compiler can use vectors.
template <class Visit>
void each_real(const Column& column, std::size_t first, std::size_t count, Visit visit) {
  constexpr std::size_t step = 8;
  std::size_t i = 0;
  for (const bool all_real = column.all(Kind::real); all_real && i + step <= count; i += step) {
    const auto reals = detail::load<std::array<double, step>>(column.numbers + first + i);
    for (std::size_t j = 0; j < step; ++j) visit(i + j, reals[j]);
  }
  for (; i < count; ++i) visit(i, column.real(first + i));
}

template <class Whole>
bool holds_range(const ColumnSummary& summary) {
  return summary.least >= std::numeric_limits<Whole>::min() &&
         summary.greatest <= std::numeric_limits<Whole>::max();
}

/// An end of the type's range that no value uses.
template <class Whole>
std::optional<std::uint64_t> spare_value(const ColumnSummary& summary) {
  if (summary.least > std::numeric_limits<Whole>::min() && std::is_signed_v<Whole>)
    return std::numeric_limits<Whole>::min();
  if (summary.greatest < std::numeric_limits<Whole>::max()) return std::numeric_limits<Whole>::max();
  if (summary.least > std::numeric_limits<Whole>::min()) return std::numeric_limits<Whole>::min();
  return std::nullopt;
}

}  // namespace

bool is_mostly_padding(double bytes, std::uint64_t used_bytes) {
  constexpr double harmless_bytes = 1 << 30;
  constexpr double most_padding = 100;
  return bytes > std::max(harmless_bytes, most_padding * static_cast<double>(used_bytes));
}

void ColumnSummary::add(std::size_t rows, const Column& column, std::string_view all_text) {
  ColumnSummary batch{.kinds = column.present,
                      .has_nul = all_text.find('\0') != std::string_view::npos,
                      .text_bytes = all_text.size()};
  if (column.all(Kind::real) || column.all(Kind::missing)) return merge(batch);
  if (column.all(Kind::text)) {
    for (const std::string_view text : std::span(column.texts, rows))
      batch.longest_text = std::max(batch.longest_text, text.size());
    return merge(batch);
  }
  if (column.all(Kind::integer)) {
    std::int64_t low = INT64_MAX;
    std::int64_t high = INT64_MIN;
    for (const Number number : std::span(column.numbers, rows)) {
      low = std::min(low, number.integer);
      high = std::max(high, number.integer);
    }
    if (low >= -exact_in_double && high <= exact_in_double)
      return merge({.kinds = column.present, .least = low, .greatest = high});
  }
  batch.kinds = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const Kind kind = column.kind(row);
    batch.kinds |= bit(kind);
    if (kind == Kind::text) {
      batch.longest_text = std::max(batch.longest_text, column.texts[row].size());
    } else if (kind == Kind::integer || kind == Kind::wide) {
      const Int128 whole = whole_at(column, kind, row);
      batch.least = std::min(batch.least, whole);
      batch.greatest = std::max(batch.greatest, whole);
      batch.rounds |= rounds_as_double(whole);
      batch.has_netcdf_fill |= whole == INT64_MIN + 2 || whole == UINT64_MAX - 1;
    }
  }
  merge(batch);
}

void ColumnSummary::check_float32(std::size_t rows, const Column& column) {
  std::uint64_t changed_bits = 0;
  each_real(column, 0, rows, [&](std::size_t /*i*/, double real) {
    changed_bits |=
        std::bit_cast<std::uint64_t>(real) ^ std::bit_cast<std::uint64_t, double>(static_cast<float>(real));
  });
  beyond_float32 |= changed_bits != 0;
}

void ColumnSummary::merge(const ColumnSummary& other) {
  beyond_float32 |= other.beyond_float32;
  has_netcdf_fill |= other.has_netcdf_fill;
  kinds |= other.kinds;
  rounds |= other.rounds;
  has_nul |= other.has_nul;
  longest_text = std::max(longest_text, other.longest_text);
  text_bytes += other.text_bytes;
  least = std::min(least, other.least);
  greatest = std::max(greatest, other.greatest);
}

DatasetCells::DatasetCells(const OutputColumn& column, const ColumnSummary& summary, std::uint64_t rows) {
  const auto refusal = [&](std::string_view cause) {
    return Error(fmt::format("column {} cannot be stored in HDF5: {} (write CSV instead)",
                             detail::in_quotes(column.name), cause));
  };
  const auto holds = [&](Kind kind) { return ((summary.kinds | bit(column.kind)) & bit(kind)) != 0; };

  if (holds(Kind::text)) {
    if (summary.has_nul) throw refusal("it holds a zero byte");
    type = Type::string;
    bytes = std::max<std::size_t>(summary.longest_text, 1);
    if (is_mostly_padding(static_cast<double>(bytes * rows), summary.text_bytes + rows)) {
      throw refusal(fmt::format("all {} rows would be padded to its longest text, of {} bytes", rows, bytes));
    }
  } else if (holds(Kind::real)) {
    if (summary.rounds) throw refusal("it mixes floats with whole numbers that a float would round");
    const bool narrow = column.float32 && !summary.beyond_float32;
    type = narrow ? Type::float32 : Type::float64;
    bytes = narrow ? sizeof(float) : sizeof(double);
  } else {
    const bool is_signed = holds_range<std::int64_t>(summary);
    if (!is_signed && !holds_range<std::uint64_t>(summary)) throw refusal("it holds a number beyond 64 bits");
    type = is_signed ? Type::int64 : Type::uint64;
    if (!holds(Kind::missing)) return;
    fill = is_signed ? spare_value<std::int64_t>(summary) : spare_value<std::uint64_t>(summary);
    if (!fill) throw refusal("it uses both ends of the 64-bit range, which leaves none for missing values");
  }
}

void DatasetCells::store(const Column& column, std::size_t first, std::size_t count, char* into) const {
  if (type == Type::string) {
    std::memset(into, 0, count * bytes);
    std::array<char, number_bytes> scratch;
    for (std::size_t i = 0; i < count; ++i)
      cell_text(column, first + i, scratch).copy(into + i * bytes, bytes);
    return;
  }
  if (type == Type::float32) {
    return each_real(column, first, count, [into](std::size_t i, double real) {
      detail::store(into + i * sizeof(float), static_cast<float>(real));
    });
  }
  if (column.all(type == Type::float64 ? Kind::real : Kind::integer)) {
    std::memcpy(into, column.numbers + first, count * bytes);
    return;
  }
  for (std::size_t row = first; row < first + count; ++row, into += bytes) {
    const Kind kind = column.kind(row);
    if (type != Type::float64) {
      detail::store(into, kind == Kind::missing ? fill.value_or(0)
                                                : static_cast<std::uint64_t>(whole_at(column, kind, row)));
    } else if (kind == Kind::missing) {
      detail::store(into, std::numeric_limits<double>::quiet_NaN());
    } else {
      detail::store(into, kind == Kind::real ? column.numbers[row].real
                                             : static_cast<double>(whole_at(column, kind, row)));
    }
  }
}

}  // namespace fanin::io::output
