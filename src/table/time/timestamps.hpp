#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "fanin/detail/base/bytes.hpp"
#include "table/time/calendar.hpp"

// Dates and times as text.
namespace fanin::table {

/// A date and a time of day, as they are written.
struct Timestamp {
  enum class Zone : std::uint8_t { none, known, unknown };

  Date date;                   ///< Its day is 0 if only a month was given.
  std::int64_t clock_ns = 0;   ///< Since midnight.
  std::int64_t offset_ns = 0;  ///< By how much a known zone is ahead of UTC.
  Zone zone = Zone::none;
  bool has_clock = false;
  bool extended_iso = false;  ///< It starts as 2026-01-31 or 2026-01 does, and has no AM or PM.

  /// Since 1970 in UTC, without leap seconds. A month counts as its first day, and no zone as UTC.
  detail::Int128 epoch_ns() const;
};

/// How to read a date such as 01/02/2026 or 05-Jan-26. A year of two digits is one of 1969 to 2068.
enum class DateOrder { unknown, day_month_year, month_day_year, year_month_day };

/// Parses a Gregorian date with an optional time and zone: ISO 8601, 2026/01/05, 5 Jan 2026, Jan 5, 2026 and
/// the like. Without an order, ambiguous text is rejected.
std::optional<Timestamp> parse_timestamp(std::string_view text, DateOrder order = DateOrder::unknown);
/// Whether text that `parse_timestamp` refuses would be read in some order.
bool needs_date_order(std::string_view text);

/// For messages: how to resolve such an ambiguous date, or an unknown time zone.
std::string_view why_unclear(std::string_view text);
inline constexpr std::string_view unknown_zone =
    "the name of the zone does not tell its offset (cut it off with substr(), and concat() one such as "
    "+05:30)";

/// Sets `text` to ISO 8601, with as much as the timestamp has: 2026-01, 2026-01-31 or
/// 2026-01-31T23:00:00.5+01:00.
void write_iso(const Timestamp& timestamp, std::string& text);

/// Whether it is a marker of Slurm, pandas or R for a missing time or duration, such as `Unknown` or `NaT`.
bool means_no_time(std::string_view text);
/// A fast filter: false for most words, but true for every prefix of a month's or weekday's name.
bool may_start_date(std::string_view text);

}  // namespace fanin::table
