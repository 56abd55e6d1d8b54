#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace fanin::table {

inline constexpr std::int64_t second_ns = 1'000'000'000;
inline constexpr std::int64_t minute_ns = 60 * second_ns;
inline constexpr std::int64_t hour_ns = 60 * minute_ns;
inline constexpr std::int64_t day_ns = 24 * hour_ns;

/// The calendars of the CF conventions. `standard` is Julian up to 4 October 1582, and Gregorian after.
enum class Calendar { standard, gregorian, julian, no_leap, all_leap, days_360 };

/// By its CF name, in lower case. The dates of `utc` and `tai` are Gregorian.
std::optional<Calendar> calendar_named(std::string_view name);

/// The standard and Julian calendars have no year 0: the year before 1 is -1.
struct Date {
  std::int64_t year = 0;
  int month = 1;
  int day = 1;

  auto operator<=>(const Date&) const = default;
};

bool exists(Calendar calendar, Date date);

/// Counts days from an origin that is the calendar's own. The date must exist.
std::int64_t day_number(Calendar calendar, Date date);
Date date_of(Calendar calendar, std::int64_t day_number);
std::int64_t days_since_1970(Calendar calendar, Date date);

/// From 1. As in cftime, the ten days that 1582 left out are counted.
int day_of_year(Calendar calendar, Date date);
/// Monday is 0 and Sunday 6. Empty for model calendars, which have no weekdays.
std::optional<int> weekday(Calendar calendar, Date date);

}  // namespace fanin::table
