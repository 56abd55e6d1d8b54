#include "table/arrays/typed_numbers.hpp"

#include "io/iso_times.hpp"
#include "table/arrays/arrow_formats.hpp"
#include "table/columns.hpp"
#include "table/time/time_axis.hpp"

namespace fanin::table {
namespace {

using io::Int128;
using io::Kind;

/// Times of CF as Arrow's timestamps, which count in the proleptic Gregorian calendar.
class Timestamps {
 public:
  /// Nothing if the column holds no times, or those of a model's calendar.
  static std::optional<Timestamps> of(const io::ColumnInfo& column) {
    if (!is_time(column)) return std::nullopt;
    try {
      const TimeAxis axis(column.units, column.calendar);
      if (axis.calendar() != Calendar::standard && axis.calendar() != Calendar::gregorian)
        return std::nullopt;
      return Timestamps(axis, column.type == ColumnType::float32);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  const char* format() const { return unit_ns_ == 1 ? "tsn:" : "tsu:"; }

  /// Nothing if it is out of range, or a Julian date, which would show as another.
  std::optional<std::int64_t> operator()(const io::Value& number) const {
    const std::optional<Int128> time = axis_.epoch_ns(number, float32_);
    if (!time) return std::nullopt;
    const auto [day, clock] = axis_.day_and_clock(*time);
    if (axis_.calendar() == Calendar::standard && day < first_gregorian_day_) return std::nullopt;
    const Int128 count = Int128{day} * (day_ns / unit_ns_) + clock / unit_ns_;
    return count > INT64_MIN && count <= INT64_MAX ? std::optional(static_cast<std::int64_t>(count))
                                                   : std::nullopt;
  }

 private:
  Timestamps(const TimeAxis& axis, bool float32) : axis_(axis), float32_(float32) {
    const auto at = [&](std::int64_t number) { return axis.epoch_ns(number, false).value_or(0); };
    unit_ns_ = at(1) - at(0) == 1 ? 1 : 1000;
  }

  TimeAxis axis_;
  bool float32_;
  std::int64_t unit_ns_;
  std::int64_t first_gregorian_day_ = days_since_1970(Calendar::gregorian, {1582, 10, 15});
};

std::string zone_of(const io::ColumnInfo& column) {
  return io::IsoUnits::of(column.units, column.calendar).value_or(io::IsoUnits()).utc ? "UTC" : "";
}

const ArrowNumber& arrow_number(ColumnType type) {
  return *std::ranges::find(arrow_numbers, type, &ArrowNumber::type);
}

bool is_real(ColumnType type) { return type == ColumnType::float32 || type == ColumnType::float64; }

bool holds_wholes(ColumnType type, const NumberSurvey& survey) {
  if (type < ColumnType::int8 || type > ColumnType::uint64) return false;
  const Int128 span = Int128{1} << (8 * arrow_number(type).bytes);
  const Int128 least = type >= ColumnType::uint8 ? 0 : -span / 2;
  return survey.least >= least && survey.most < least + span;
}

/// Replaces each word by `value(row)`. That is no wider, so it never overwrites a later word.
template <class Value>
void rewrite(detail::ByteBuffer& words, Value value) {
  using T = decltype(value(0));
  const std::size_t rows = words.size() / sizeof(io::Number);
  char* at = words.data();
  for (std::size_t row = 0; row < rows; ++row) detail::store(at + row * sizeof(T), value(row));
  words.resize(rows * sizeof(T));
}

template <class T>
void rewrite_wholes(FlatNumbers& numbers) {
  const io::Column all = numbers.view();
  if (!all.all(Kind::integer)) {
    rewrite(numbers.words, [all](std::size_t row) { return static_cast<T>(all.whole(row).value_or(0)); });
  } else if (sizeof(T) < sizeof(io::Number)) {
    rewrite(numbers.words, [all](std::size_t row) { return static_cast<T>(all.numbers[row].integer); });
  }
}

void rewrite_as(ColumnType type, FlatNumbers& numbers) {
  const io::Column all = numbers.view();
  if (type == ColumnType::float32)
    return rewrite(numbers.words, [all](std::size_t row) { return static_cast<float>(all.real(row)); });
  if (type == ColumnType::float64) {
    if (!all.all(Kind::real)) rewrite(numbers.words, [all](std::size_t row) { return all.real(row); });
    return;
  }
  switch (arrow_number(type).bytes) {
    case 1: return rewrite_wholes<std::uint8_t>(numbers);
    case 2: return rewrite_wholes<std::uint16_t>(numbers);
    case 4: return rewrite_wholes<std::uint32_t>(numbers);
    default: return rewrite_wholes<std::uint64_t>(numbers);
  }
}

}  // namespace

void NumberSurvey::merge(const NumberSurvey& other) {
  present |= other.present;
  least = std::min(least, other.least);
  most = std::max(most, other.most);
  rounds_as_double |= other.rounds_as_double;
  rounds_as_float |= other.rounds_as_float;
  has_odd_time |= other.has_odd_time;
}

NumberTyping::NumberTyping(io::ColumnInfo column, bool decode_times)
    : column_(std::move(column)), decode_times_(decode_times) {}

NumberSurvey NumberTyping::survey(const FlatNumbers& numbers) const {
  const io::Column all = numbers.view();
  const std::size_t rows = numbers.size();
  NumberSurvey found{.present = all.present};
  if (all.all(Kind::integer)) {
    std::int64_t least = 0;
    std::int64_t most = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      least = std::min(least, all.numbers[row].integer);
      most = std::max(most, all.numbers[row].integer);
    }
    std::tie(found.least, found.most) = std::pair(least, most);
  }
  constexpr std::int64_t exact = std::int64_t{1} << 53;
  const bool is_plain = all.all(Kind::integer) && found.least >= -exact && found.most <= exact;
  for (std::size_t row = 0; !is_plain && (all.present & io::whole_kinds) != 0 && row < rows; ++row) {
    const Int128 whole = all.whole(row).value_or(0);
    found.least = std::min(found.least, whole);
    found.most = std::max(found.most, whole);
    if (whole < -exact || whole > exact)
      found.rounds_as_double |= io::order_of_whole_and_real(whole, static_cast<double>(whole)) != 0;
  }
  for (std::size_t row = 0; column_.type == ColumnType::float32 && row < rows; ++row)
    found.rounds_as_float |=
        all.kind(row) != Kind::missing && all.real(row) != static_cast<float>(all.real(row));
  if (const auto timestamps = decode_times_ ? Timestamps::of(column_) : std::nullopt;
      timestamps && (all.present & io::number_kinds) != 0) {
    // Times are in the order of their numbers, so the ends decide.
    std::optional<std::size_t> first;
    std::optional<std::size_t> last;
    for (std::size_t row = 0; row < rows; ++row) {
      if (all.kind(row) == Kind::missing) continue;
      if (!first || all.real(row) < all.real(*first)) first = row;
      if (!last || all.real(row) > all.real(*last)) last = row;
    }
    found.has_odd_time = first && last && (!(*timestamps)(all[*first]) || !(*timestamps)(all[*last]));
  }
  return found;
}

std::optional<std::string> NumberTyping::same_time_format(const NumberSurvey& survey) const {
  if (!decode_times_ || survey.has_odd_time || (survey.present & (bit(Kind::real) | bit(Kind::wide))) != 0)
    return std::nullopt;
  const std::optional<io::IsoUnits> iso = io::IsoUnits::of(column_.units, column_.calendar);
  if (iso && iso->is_date() && holds_wholes(ColumnType::int32, survey)) return "tdD";
  for (const auto [letter, step_ns, name] : arrow_time_units) {
    if (iso && iso->step_ns == step_ns) return std::string{'t', 's', letter, ':'} + zone_of(column_);
    if (column_.units == name && (column_.type == ColumnType::int64 || column_.type == ColumnType::number))
      return std::string{'t', 'D', letter};
  }
  return std::nullopt;
}

ColumnType NumberTyping::type_for(const NumberSurvey& survey) const {
  const ColumnType declared = column_.type;
  if ((survey.present & bit(Kind::real)) != 0 || (is_real(declared) && !survey.rounds_as_double))
    return declared == ColumnType::float32 && !survey.rounds_as_float ? declared : ColumnType::float64;
  if (holds_wholes(declared, survey)) return declared;
  if ((survey.present & io::whole_kinds) == 0) return ColumnType::float64;
  if (holds_wholes(ColumnType::int64, survey)) return ColumnType::int64;
  return holds_wholes(ColumnType::uint64, survey) ? ColumnType::uint64 : ColumnType::number;
}

bool NumberTyping::convert(FlatNumbers numbers, const NumberSurvey& survey, ArrowColumn& into) const {
  const io::Column all = numbers.view();
  const std::size_t rows = numbers.size();
  if (all.may_hold(Kind::missing))
    into.mark_nulls(rows, [all](std::size_t row) { return all.kind(row) == Kind::missing; });
  const auto timestamps = decode_times_ && !survey.has_odd_time ? Timestamps::of(column_) : std::nullopt;
  if (const auto format = same_time_format(survey)) {
    into.format = *format;
    rewrite_as(*format == "tdD" ? ColumnType::int32 : ColumnType::int64, numbers);
  } else if (timestamps) {
    into.format = timestamps->format() + zone_of(column_);
    rewrite(numbers.words, [&](std::size_t row) {
      return all.kind(row) == Kind::missing ? 0 : (*timestamps)(all[row]).value_or(0);
    });
  } else if (const ColumnType type = type_for(survey); type != ColumnType::number) {
    into.format = arrow_number(type).letter;
    rewrite_as(type, numbers);
  } else {
    into.format = "d:38,0";
    for (std::size_t row = 0; row < rows; ++row)
      detail::store(into.elements.extend(sizeof(Int128)), all.whole(row).value_or(0));
    return false;
  }
  into.elements = std::move(numbers.words);
  return into.format[0] == 't';
}

}  // namespace fanin::table
