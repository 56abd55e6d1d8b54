#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Parquet's dates and timestamps are numbers with units, like netCDF's times. But users know them only as ISO
// 8601 text, so they must print that way. A special calendar name marks them, and is propagated with their
// units.

namespace fanin::io {

/// Its dates are the proleptic Gregorian ones.
inline constexpr std::string_view iso_calendar = "iso8601";

/// What the numbers of such a column count since 1970.
struct IsoUnits {
  static constexpr std::int64_t second_ns = 1'000'000'000;
  static constexpr std::int64_t day_ns = 86'400'000'000'000;

  std::int64_t step_ns = day_ns;  ///< A day, or a second down to a nanosecond.
  bool utc = false;               ///< Otherwise the times have no zone.

  bool is_date() const { return step_ns == day_ns; }
  /// As a column's `units`.
  std::string text() const {
    const char* step = is_date()              ? "days"
                       : step_ns == 1         ? "nanoseconds"
                       : step_ns == 1000      ? "microseconds"
                       : step_ns == second_ns ? "seconds"
                                              : "milliseconds";
    return std::string(step) + " since 1970-01-01" + (utc ? " 00:00:00 UTC" : "");
  }
  /// Nothing for any other column.
  static std::optional<IsoUnits> of(std::string_view units, std::string_view calendar) {
    if (calendar != iso_calendar) return std::nullopt;
    for (const std::int64_t step_ns : std::array<std::int64_t, 5>{day_ns, second_ns, 1'000'000, 1000, 1}) {
      for (const bool utc : {false, true}) {
        if (const IsoUnits known{step_ns, utc}; known.text() == units) return known;
      }
    }
    return std::nullopt;
  }

  bool operator==(const IsoUnits&) const = default;
};

}  // namespace fanin::io
