#include "table/expression/moments.hpp"

#include <cmath>

#include "fanin/base/error.hpp"
#include "io/letter_case.hpp"
#include "table/expression/functions.hpp"

namespace fanin::table::expression {
namespace {

constexpr std::int64_t second_ns = 1'000'000'000;
constexpr std::int64_t hour_ns = 3600 * second_ns;
constexpr std::int64_t day_ns = 24 * hour_ns;

/// Takes fields off the front of a text. A field that is not there spoils the whole.
class TimeFields {
 public:
  explicit TimeFields(std::string_view text) : rest_(text) {}

  bool at_digit() const { return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9'; }
  bool at_end() const { return rest_.empty(); }
  bool whole() const { return sound_ && at_end(); }
  void require(bool condition) { sound_ &= condition; }

  bool take(std::string_view start) {
    if (!rest_.starts_with(start)) return false;
    rest_.remove_prefix(start.size());
    return true;
  }
  void skip_blanks() {
    while (take(" ")) continue;
  }
  /// A number of `least` to `most` digits, and `most` is at most 9.
  int number(int least, int most) {
    int value = 0;
    int count = 0;
    for (; count < most && at_digit(); ++count, rest_.remove_prefix(1))
      value = 10 * value + rest_.front() - '0';
    require(count >= least);
    return value;
  }
  /// The nanoseconds of a decimal fraction, if one follows.
  std::int64_t fraction() {
    std::int64_t nanoseconds = 0;
    if (!take(".") && !take(",")) return 0;
    for (std::int64_t place = second_ns / 10; at_digit(); place /= 10) nanoseconds += place * number(1, 1);
    return nanoseconds;
  }
  /// hours[:minutes[:seconds[.fraction]]], in nanoseconds. Colons may be left out between pairs of digits.
  std::int64_t clock(int least_digits) {
    const int hours = number(least_digits, 2);
    const int minutes = take(":") || at_digit() ? number(least_digits, 2) : 0;
    const int seconds = take(":") || at_digit() ? number(least_digits, 2) : 0;
    const std::int64_t rest = fraction();
    require(minutes < 60 && seconds <= 60 && (hours < 24 || (hours == 24 && minutes + seconds + rest == 0)));
    // A leap second stays in its minute.
    return hours * hour_ns + (60 * minutes + std::min(seconds, 59)) * second_ns + rest;
  }
  /// The nanoseconds by which a zone, if one follows, is ahead of UTC.
  std::int64_t zone(int least_digits) {
    skip_blanks();
    for (const std::string_view name : {"Z", "z", "UTC", "utc", "GMT", "gmt"}) take(name);
    if (take("+")) return clock(least_digits);
    return take("-") ? -clock(least_digits) : 0;
  }

 private:
  std::string_view rest_;
  bool sound_ = true;
};

std::string lowered_and_trimmed(std::string_view text) {
  std::string result = io::in_lower_case(text);
  result.erase(result.find_last_not_of(' ') + 1);
  return result.erase(0, result.find_first_not_of(' '));
}

/// 0 for a unit that has no fixed length in this calendar.
std::int64_t nanoseconds_in(std::string_view unit, Calendar calendar) {
  constexpr std::pair<std::string_view, std::int64_t> units[] = {{"week", 7 * day_ns},
                                                                 {"day", day_ns},
                                                                 {"d", day_ns},
                                                                 {"hour", hour_ns},
                                                                 {"hr", hour_ns},
                                                                 {"h", hour_ns},
                                                                 {"minute", 60 * second_ns},
                                                                 {"min", 60 * second_ns},
                                                                 {"second", second_ns},
                                                                 {"sec", second_ns},
                                                                 {"s", second_ns},
                                                                 {"millisecond", 1'000'000},
                                                                 {"msec", 1'000'000},
                                                                 {"ms", 1'000'000},
                                                                 {"microsecond", 1000},
                                                                 {"us", 1000},
                                                                 {"nanosecond", 1},
                                                                 {"ns", 1}};
  if (unit.size() > 2 && unit.ends_with('s')) unit.remove_suffix(1);
  for (const auto& [name, nanoseconds] : units) {
    if (unit == name) return nanoseconds;
  }
  return unit == "month" && calendar == Calendar::days_360 ? 30 * day_ns : 0;
}

}  // namespace

std::optional<Moment> parse_iso_moment(std::string_view text) {
  TimeFields fields(text);
  Date date{fields.number(4, 4)};
  const bool dashes = fields.take("-");
  date.month = fields.number(2, 2);
  if (dashes && fields.whole() && exists(Calendar::gregorian, date))
    return Moment{{date.year, date.month, 0}};
  fields.require(fields.take("-") == dashes);
  date.day = fields.number(2, 2);
  std::int64_t clock = 0;
  if (fields.take("T") || fields.take(" ")) {
    clock = fields.clock(2);
    fields.zone(2);
  }
  if (!fields.whole() || !exists(Calendar::gregorian, date)) return std::nullopt;
  if (clock == day_ns) return Moment{date_of(Calendar::gregorian, day_number(Calendar::gregorian, date) + 1)};
  return Moment{date, static_cast<int>(clock / hour_ns)};
}

Value parse_duration(std::string_view text) {
  TimeFields fields(text);
  std::int64_t total = fields.number(1, 9);
  const auto append = [&](int base) {
    const int field = fields.number(1, 2);
    fields.require(field < base);
    total = total * base + field;
  };
  if (fields.take("-")) {
    append(24);
    for (int i = 0; i < 2; ++i) {
      if (fields.take(":")) {
        append(60);
      } else {
        total *= 60;
        fields.require(fields.at_end());
      }
    }
  } else {
    fields.require(fields.take(":"));
    append(60);
    if (fields.take(":")) append(60);
  }
  const std::int64_t nanoseconds = fields.fraction();
  if (!fields.whole()) return {};
  if (nanoseconds == 0) return total;
  return static_cast<double>(Int128{total} * second_ns + nanoseconds) / second_ns;
}

TimeAxis::TimeAxis(std::string_view units, std::string_view calendar) {
  if (const std::string name = lowered_and_trimmed(calendar); !name.empty()) {
    const auto known = calendar_named(name);
    if (!known) throw Error("the calendar " + detail::in_quotes(calendar) + " is not one that CF defines");
    calendar_ = *known;
  }
  const auto refuse = [&](const char* why) { return Error("the units " + detail::in_quotes(units) + why); };

  constexpr std::string_view since = " since ";
  const std::string text = lowered_and_trimmed(units);
  const std::size_t split = text.find(since);
  if (split == std::string::npos) throw refuse(" are not of the form \"days since 1850-01-01\"");
  unit_nanoseconds_ = nanoseconds_in(lowered_and_trimmed(text.substr(0, split)), calendar_);
  if (unit_nanoseconds_ == 0) throw refuse(" do not count a fixed length of time, such as days or seconds");

  TimeFields fields(std::string_view(text).substr(split + since.size()));
  fields.skip_blanks();
  const int sign = fields.take("-") ? -1 : 1;
  Date date{sign * fields.number(1, 6)};
  if (fields.take("-")) date.month = fields.number(1, 2);
  if (fields.take("-")) date.day = fields.number(1, 2);
  fields.require(!fields.at_digit());
  fields.take("t");
  fields.skip_blanks();
  std::int64_t clock = fields.at_digit() ? fields.clock(1) : 0;
  fields.skip_blanks();
  clock -= fields.at_digit() ? fields.clock(1) : fields.zone(1);
  if (!fields.whole() || !exists(calendar_, date))
    throw refuse(" do not start from a date of their calendar");
  origin_nanoseconds_ = Int128{day_number(calendar_, date)} * day_ns + clock;
}

std::optional<Moment> TimeAxis::moment(const Value& number) const {
  constexpr double limit_ns = 1e9 * 365 * day_ns;
  const double real = as_real(number);
  if (!(std::fabs(real * static_cast<double>(unit_nanoseconds_)) < limit_ns)) return std::nullopt;

  Int128 time = origin_nanoseconds_;
  if (const auto whole = as_whole(number)) {
    time += *whole * unit_nanoseconds_;
  } else {
    // One o'clock is no exact number of days. Without rounding it would often fall into the hour before.
    constexpr std::int64_t half_millisecond_ns = 500'000;
    const double units = std::floor(real);
    time += static_cast<Int128>(units) * unit_nanoseconds_ +
            static_cast<std::int64_t>((real - units) * static_cast<double>(unit_nanoseconds_));
    if (real != units) time += half_millisecond_ns;
  }
  const Int128 clock = floor_remainder<Int128>(time, day_ns);
  const Date date = date_of(calendar_, static_cast<std::int64_t>((time - clock) / day_ns));
  return Moment{date, static_cast<int>(static_cast<std::int64_t>(clock) / hour_ns)};
}

}  // namespace fanin::table::expression
