#include "table/time/calendar.hpp"

#include <array>
#include <utility>

#include "io/iso_times.hpp"
#include "table/numbers.hpp"

namespace fanin::table {
namespace {

constexpr Date last_julian_day{1582, 10, 4};
constexpr Date first_gregorian_day{1582, 10, 15};

/// The calendar whose rules hold on `date`.
Calendar rules_on(Calendar calendar, Date date) {
  if (calendar != Calendar::standard) return calendar;
  return date < first_gregorian_day ? Calendar::julian : Calendar::gregorian;
}

/// Years are astronomical here, with a year 0. Julian and Gregorian days share an origin.
std::int64_t year_start(Calendar rules, std::int64_t year) {
  const std::int64_t past = year - 1;
  switch (rules) {
    case Calendar::days_360: return 360 * past;
    case Calendar::no_leap: return 365 * past;
    case Calendar::all_leap: return 366 * past;
    case Calendar::julian: return 365 * past + divide_down(past, 4) - 2;
    default: return 365 * past + divide_down(past, 4) - divide_down(past, 100) + divide_down(past, 400);
  }
}

/// `month` runs to 13.
std::int64_t month_start(Calendar rules, std::int64_t year, int month) {
  static constexpr std::array before{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
  if (rules == Calendar::days_360) return year_start(rules, year) + 30 * (month - 1);
  // From March on, counting back from the year's end takes care of the leap day.
  if (month > 2) return year_start(rules, year + 1) - 365 + before[month - 1];
  return year_start(rules, year) + before[month - 1];
}

std::int64_t astronomical(Calendar rules, std::int64_t year) {
  return rules == Calendar::julian && year < 0 ? year + 1 : year;
}

}  // namespace

std::optional<Calendar> calendar_named(std::string_view name) {
  using enum Calendar;
  constexpr std::pair<std::string_view, Calendar> names[] = {
      {"standard", standard}, {"gregorian", standard}, {"proleptic_gregorian", gregorian},
      {"julian", julian},     {"noleap", no_leap},     {"365_day", no_leap},
      {"all_leap", all_leap}, {"366_day", all_leap},   {"360_day", days_360},
      {"utc", gregorian},     {"tai", gregorian},      {io::iso_calendar, gregorian}};
  for (const auto& [known, calendar] : names) {
    if (name == known) return calendar;
  }
  return std::nullopt;
}

bool exists(Calendar calendar, Date date) {
  const Calendar rules = rules_on(calendar, date);
  if (date.month < 1 || date.month > 12 || date.day < 1) return false;
  if (rules == Calendar::julian && date.year == 0) return false;
  if (calendar == Calendar::standard && rules == Calendar::julian && date > last_julian_day) return false;
  const std::int64_t year = astronomical(rules, date.year);
  return date.day <= 28 ||
         date.day <= month_start(rules, year, date.month + 1) - month_start(rules, year, date.month);
}

std::int64_t day_number(Calendar calendar, Date date) {
  const Calendar rules = rules_on(calendar, date);
  return month_start(rules, astronomical(rules, date.year), date.month) + date.day - 1;
}

Date date_of(Calendar calendar, std::int64_t day) {
  Calendar rules = calendar;
  if (calendar == Calendar::standard) {
    rules = day < day_number(calendar, first_gregorian_day) ? Calendar::julian : Calendar::gregorian;
  }
  const std::int64_t days_in_400_years = year_start(rules, 401) - year_start(rules, 1);
  std::int64_t year = divide_down(day * 400, days_in_400_years);
  while (year_start(rules, year + 1) <= day) ++year;
  int month = 1 + static_cast<int>(day - year_start(rules, year)) / 31;
  while (month_start(rules, year, month + 1) <= day) ++month;
  const int day_of_month = static_cast<int>(day - month_start(rules, year, month)) + 1;
  return {rules == Calendar::julian && year <= 0 ? year - 1 : year, month, day_of_month};
}

std::int64_t days_since_1970(Calendar calendar, Date date) {
  return day_number(calendar, date) - year_start(rules_on(calendar, {1970}), 1970);
}

int day_of_year(Calendar calendar, Date date) {
  const Calendar rules = rules_on(calendar, date);
  return static_cast<int>(day_number(rules, date) - day_number(rules, {date.year})) + 1;
}

std::optional<int> weekday(Calendar calendar, Date date) {
  const Calendar rules = rules_on(calendar, date);
  if (rules != Calendar::julian && rules != Calendar::gregorian) return std::nullopt;
  // Day 0, the Gregorian 1 January of the year 1, was a Monday.
  return static_cast<int>(floor_remainder<std::int64_t>(day_number(calendar, date), 7));
}

}  // namespace fanin::table
