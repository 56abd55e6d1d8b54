#include "table/quantity.hpp"

#include <string>

#include "table/time/calendar.hpp"
#include "table/time/durations.hpp"
#include "table/time/fields.hpp"
#include "table/time/timestamps.hpp"

namespace fanin::table {
namespace {

struct WrittenSize {
  detail::Int128 billionths;
  std::string_view unit;
};

std::optional<WrittenSize> parse_written_size(std::string_view text, char decimal_point) {
  TimeFields fields(text);
  fields.skip_blanks();
  constexpr std::size_t most_digits = 20;
  if (!fields.at_digit() || fields.digits() > most_digits) return std::nullopt;
  detail::Int128 amount = fields.number(1, 9);
  while (fields.at_digit()) amount = 10 * amount + fields.number(1, 1);
  amount = amount * second_ns + (fields.at(decimal_point) ? fields.fraction() : 0);
  fields.skip_blanks();
  const std::string_view unit = fields.word();
  fields.skip_blanks();
  if (!fields.whole()) return std::nullopt;

  constexpr std::string_view prefixes = "kmgtpe";
  const std::size_t prefix =
      unit.empty() ? std::string_view::npos : prefixes.find(io::lower_case(unit.front()));
  const bool prefixed = prefix != std::string_view::npos;
  // Slurm's n and c say "per node" and "per CPU".
  const std::string_view ending = unit.substr(prefixed ? 1 : 0);
  const auto ends_in = [&](std::string_view known) { return io::equal_ignoring_case(ending, known); };
  if (!ending.empty() && ending != "n" && ending != "c" && !ends_in("b") &&
      !(prefixed && (ends_in("ib") || ending == "i"))) {
    return std::nullopt;
  }
  if (prefixed && __builtin_mul_overflow(amount, std::int64_t{1} << (10 * (prefix + 1)), &amount))
    return std::nullopt;
  return WrittenSize{amount, unit};
}

/// Whether a unit is unambiguously one of size. `5m` may be minutes or metres, `12B` and `3E` may be seats,
/// and `12eb` may be hexadecimal.
bool is_clearly_of_size(std::string_view unit) {
  if (unit.size() > 1 && io::lower_case(unit.back()) == 'b') return !io::equal_ignoring_case(unit, "eb");
  return !unit.empty() && std::string_view("kKMGTP").find(unit.front()) != std::string_view::npos;
}

/// Exit codes such as 1:0, and ranges such as 2-12, are not taken for durations.
std::optional<detail::Int128> read_duration(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || TimeFields(text.substr(colon + 1)).digits() != 2)
    return std::nullopt;
  if (io::lower_case(text.back()) != 'm') return parse_duration(text);
  TimeFields fields(text);
  const std::int64_t clock = fields.with_half_of_day(fields.clock(2));
  return fields.whole() ? std::optional<detail::Int128>(clock) : std::nullopt;
}

std::optional<Quantity> read_time(std::string_view text) {
  using enum Quantity::Kind;
  if (const std::optional<Timestamp> timestamp = parse_timestamp(text)) {
    if (timestamp->zone == Timestamp::Zone::unknown) return Quantity{unclear_time};
    return Quantity{time, key_of_time(timestamp->epoch_ns()),
                    timestamp->extended_iso && timestamp->zone == Timestamp::Zone::none};
  }
  // With dots and no four-digit year, it is more likely a version, such as 1.2.10.
  const bool like_version = text.size() <= 8 && text.find('.') != std::string_view::npos;
  return !like_version && needs_date_order(text) ? std::optional(Quantity{unclear_time}) : std::nullopt;
}

/// An ISO 8601 time on a day that only a model calendar has, such as 30 February. It sorts after the month's
/// last nanosecond.
std::optional<Quantity> read_time_of_model(std::string_view text) {
  if (text.size() < 10 || text[7] != '-' || TimeFields(text.substr(8)).digits() != 2) return std::nullopt;
  const std::int64_t day = TimeFields(text.substr(8)).number(2, 2);
  for (std::int64_t last_day = day - 1; day <= 31 && last_day >= 28; --last_day) {
    const std::string earlier = std::string(text).replace(8, 2, std::to_string(last_day));
    const std::optional<Timestamp> date = parse_timestamp(std::string_view(earlier).substr(0, 10));
    if (!date) continue;
    const std::optional<Timestamp> time = parse_timestamp(earlier);
    std::optional<Quantity> quantity = read_time(earlier);
    if (time && quantity && quantity->kind == Quantity::Kind::time) {
      quantity->key = key_of_time(date->epoch_ns() + day_ns - 1) + detail::Int128{day - last_day} * day_ns +
                      time->epoch_ns() - date->epoch_ns();
    }
    return quantity;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Quantity> read_quantity(std::string_view text, char decimal_point) {
  using enum Quantity::Kind;
  if (!may_be_quantity(text)) return std::nullopt;
  const std::size_t digits = TimeFields(text).digits();
  if (digits == 0) {
    if (may_start_date(text)) return read_time(text);
    if (text == "UNLIMITED") return Quantity{duration, detail::Int128{1} << 126};
    return means_no_time(text) ? std::optional(Quantity{no_time}) : std::nullopt;
  }
  if (digits == text.size()) return std::nullopt;
  if (digits == 4 && text[digits] == '-' && text.find(':') != 7) {
    const std::optional<Quantity> quantity = read_time(text);
    return quantity ? quantity : read_time_of_model(text);
  }
  if (const auto nanoseconds = read_duration(text)) return Quantity{duration, *nanoseconds};
  if (const auto written = parse_written_size(text, decimal_point)) {
    return is_clearly_of_size(written->unit) ? std::optional(Quantity{size, written->billionths})
                                             : std::nullopt;
  }
  return read_time(text);
}

std::optional<detail::Int128> parse_size(std::string_view text, char decimal_point) {
  const std::optional<WrittenSize> written = parse_written_size(text, decimal_point);
  return written ? std::optional(written->billionths) : std::nullopt;
}

std::string_view noun_for(Quantity::Kind kind) {
  return kind == Quantity::Kind::size ? "a size" : kind == Quantity::Kind::duration ? "a duration" : "a time";
}

std::string_view function_for(Quantity::Kind kind) {
  switch (kind) {
    case Quantity::Kind::size: return "bytes";
    case Quantity::Kind::duration: return "seconds";
    case Quantity::Kind::unclear_time: return "dmy";
    default: return "epoch";
  }
}

}  // namespace fanin::table
