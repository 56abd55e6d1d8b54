#include "table/time/time_axis.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "fanin/error.hpp"
#include "table/numbers.hpp"
#include "table/time/fields.hpp"

namespace fanin::table {
namespace {

using io::Int128;

std::string lowered_and_trimmed(std::string_view text) {
  std::string result = io::in_lower_case(text);
  result.erase(result.find_last_not_of(' ') + 1);
  return result.erase(0, result.find_first_not_of(' '));
}

/// 0 for a unit that has no fixed length in this calendar.
std::int64_t nanoseconds_in(std::string_view unit, Calendar calendar) {
  constexpr std::pair<std::string_view, std::int64_t> units[] = {
      {"week", 7 * day_ns},  {"day", day_ns},    {"d", day_ns},         {"hour", hour_ns},
      {"hr", hour_ns},       {"h", hour_ns},     {"minute", minute_ns}, {"min", minute_ns},
      {"second", second_ns}, {"sec", second_ns}, {"s", second_ns},      {"millisecond", 1'000'000},
      {"msec", 1'000'000},   {"ms", 1'000'000},  {"microsecond", 1000}, {"us", 1000},
      {"nanosecond", 1},     {"ns", 1}};
  if (unit.size() > 2 && unit.ends_with('s')) unit.remove_suffix(1);
  for (const auto& [name, nanoseconds] : units) {
    if (unit == name) return nanoseconds;
  }
  return unit == "month" && calendar == Calendar::days_360 ? 30 * day_ns : 0;
}

/// The midnights that came straight after a leap second, in nanoseconds since 1970 without leap seconds.
const std::vector<Int128>& leap_second_ends() {
  static const std::vector<Int128> ends = [] {
    // As year * 100 + month, from the IERS's list.
    constexpr std::array months{197207, 197301, 197401, 197501, 197601, 197701, 197801, 197901, 198001,
                                198107, 198207, 198307, 198507, 198801, 199001, 199101, 199207, 199307,
                                199407, 199601, 199707, 199901, 200601, 200901, 201207, 201507, 201701};
    std::vector<Int128> all(months.size());
    std::ranges::transform(months, all.begin(), [](int month) {
      return Int128{days_since_1970(Calendar::gregorian, {month / 100, month % 100, 1})} * day_ns;
    });
    return all;
  }();
  return ends;
}

/// The offset from `time` to the nearest multiple of `step`.
std::int64_t way_to_multiple(Int128 time, std::int64_t step) {
  const std::int64_t above = divide_time(time, step).second;
  return 2 * above < step ? -above : step - above;
}

/// The offset from `time` to the roundest time that rounds to the same float32. Adjacent float32 values are
/// `spacing` nanoseconds apart. A number that is not `whole` may have been computed in float32, and be off by
/// one. So if the spacing is too fine to matter, it also snaps to an hour, minute or second that an adjacent
/// value represents.
std::int64_t way_to_round_time(Int128 time, double spacing, bool whole) {
  constexpr std::array<std::int64_t, 15> steps{day_ns,         6 * hour_ns,    hour_ns,       30 * minute_ns,
                                               15 * minute_ns, 10 * minute_ns, 5 * minute_ns, minute_ns,
                                               30 * second_ns, 10 * second_ns, second_ns,     second_ns / 10,
                                               10'000'000,     1'000'000,      1000};
  for (const std::int64_t step : steps) {
    const bool lenient = !whole && (step == hour_ns || step == minute_ns || step == second_ns) &&
                         static_cast<double>(step) >= 128 * spacing;
    const std::int64_t way = way_to_multiple(time, step);
    if (static_cast<double>(std::abs(way)) <= spacing * (lenient ? 1.5 : 0.5)) return way;
  }
  return way_to_multiple(time, steps.back());
}

}  // namespace

std::int64_t nanoseconds_in_unit(std::string_view unit) {
  return nanoseconds_in(lowered_and_trimmed(unit), Calendar::gregorian);
}

TimeAxis::TimeAxis(std::string_view units, std::string_view calendar) {
  if (const std::string name = lowered_and_trimmed(calendar); !name.empty()) {
    const auto known = calendar_named(name);
    if (!known)
      throw Error("the calendar " + detail::in_quotes(calendar) + " is not one with dates that CF defines");
    calendar_ = *known;
    leap_seconds_ = name == "utc";
  }
  const auto refuse = [&](const char* why) { return Error("the units " + detail::in_quotes(units) + why); };

  constexpr std::string_view since = " since ";
  const std::string text = lowered_and_trimmed(units);
  const std::size_t split = text.find(since);
  if (split == std::string::npos) throw refuse(" are not of the form \"days since 1850-01-01\"");
  unit_ns_ = nanoseconds_in(lowered_and_trimmed(text.substr(0, split)), calendar_);
  if (unit_ns_ == 0) throw refuse(" do not count a fixed length of time, such as days or seconds");

  TimeFields fields(std::string_view(text).substr(split + since.size()));
  fields.skip_blanks();
  const int sign = fields.take('-') ? -1 : 1;
  Date date{sign * fields.number(1, 6)};
  if (fields.take('-')) date.month = fields.number(1, 2);
  if (fields.take('-')) date.day = fields.number(1, 2);
  fields.require(!fields.at_digit());
  fields.take('t');
  fields.skip_blanks();
  std::int64_t clock = fields.at_digit() ? fields.clock(1) : 0;
  fields.skip_blanks();
  for (const std::string_view name : {"z", "utc", "gmt"}) fields.take_word(name);
  clock -= fields.at_digit() ? fields.clock(1) : fields.offset();
  if (!fields.whole() || !exists(calendar_, date))
    throw refuse(" do not start from a date of their calendar");
  origin_ns_ = Int128{days_since_1970(calendar_, date)} * day_ns + clock;
  if (leap_seconds_) {
    const std::vector<Int128>& ends = leap_second_ends();
    origin_ns_ += (std::ranges::upper_bound(ends, origin_ns_) - ends.begin()) * second_ns;
  }
}

Int128 TimeAxis::without_leap_seconds(Int128 epoch_ns) const {
  if (!leap_seconds_) return epoch_ns;
  // A leap second repeats the one before it, and so stays in its minute.
  for (const Int128 end : leap_second_ends()) {
    if (epoch_ns >= end) epoch_ns -= second_ns;
  }
  return epoch_ns;
}

std::optional<Int128> TimeAxis::epoch_ns(const io::Value& number, bool float32) const {
  constexpr double limit_ns = 1e9 * 365 * day_ns;
  const auto unit = static_cast<double>(unit_ns_);
  const double real = as_real(number);
  if (!(std::fabs(real * unit) < limit_ns)) return std::nullopt;
  if (const auto whole = as_whole(number)) return origin_ns_ + *whole * unit_ns_;

  const double units = std::floor(real);
  const Int128 time =
      origin_ns_ + static_cast<Int128>(units) * unit_ns_ + std::llround((real - units) * unit);
  if (float32) {
    const auto size = static_cast<float>(std::fabs(real));
    const double spacing = std::nextafter(size, std::numeric_limits<float>::infinity()) - size;
    return time + way_to_round_time(without_leap_seconds(time), spacing * unit, real == units);
  }
  // 01:00 is not exactly representable in days. Without rounding, it would often fall into the previous hour.
  return real == units ? time : time + way_to_multiple(time, unit_ns_ > second_ns ? 1'000'000 : 1000);
}

}  // namespace fanin::table
