#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace fanin::table::expression {

/// The calendars of the CF conventions. `standard` is Julian up to 4 October 1582, and Gregorian after.
enum class Calendar { standard, gregorian, julian, no_leap, all_leap, days_360 };

/// By its CF name, in lower case.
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

}  // namespace fanin::table::expression
