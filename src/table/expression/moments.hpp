#pragma once

#include <optional>
#include <string_view>

#include "table/expression/calendar.hpp"
#include "table/expression/cells.hpp"

// The ways in which files write times and durations.
namespace fanin::table::expression {

struct Moment {
  Date date;  ///< Its day is 0 if only a month was given.
  int hour = 0;
};

/// ISO 8601, such as 2026-01, 2026-01-31, 20260131 or 2026-01-31T23:00:00.5+01:00, with a blank allowed for
/// the T. The date and hour are those written, whatever the zone.
std::optional<Moment> parse_iso_moment(std::string_view text);

/// Slurm's [days-][hours:]minutes:seconds[.fraction] and days-hours[:minutes], in seconds; missing if the
/// text is none of these.
Value parse_duration(std::string_view text);

/// What the numbers of a CF time coordinate mean.
class TimeAxis {
 public:
  /// From its attributes, such as "days since 1850-01-01" and "noleap". Throws an `Error` that says why not.
  TimeAxis(std::string_view units, std::string_view calendar);

  /// In UTC. Nothing if the number is infinite, or a billion years away.
  std::optional<Moment> moment(const Value& number) const;

 private:
  Calendar calendar_ = Calendar::standard;
  Int128 unit_nanoseconds_ = 0;
  Int128 origin_nanoseconds_ = 0;
};

}  // namespace fanin::table::expression
