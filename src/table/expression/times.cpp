#include <cmath>

#include "fanin/error.hpp"
#include "table/expression/functions.hpp"
#include "table/time/time_axis.hpp"

namespace fanin::table::expression {
namespace {

enum class TimePart { epoch, year, month, season, day, day_of_year, weekday, date, hour, minute, timestamp };

struct NamedPart {
  std::string_view name;
  TimePart part;
  Type result;
};

constexpr NamedPart time_parts[] = {
    {"epoch", TimePart::epoch, Type::number},       {"year", TimePart::year, Type::number},
    {"month", TimePart::month, Type::number},       {"season", TimePart::season, Type::text},
    {"day", TimePart::day, Type::number},           {"dayofyear", TimePart::day_of_year, Type::number},
    {"weekday", TimePart::weekday, Type::number},   {"date", TimePart::date, Type::text},
    {"hour", TimePart::hour, Type::number},         {"minute", TimePart::minute, Type::number},
    {"from_epoch", TimePart::timestamp, Type::text}};

/// A grid repeats each time for all its points.
std::size_t end_of_run(const io::Column& column, std::size_t row, std::size_t rows) {
  if (!column.all(Kind::integer) && !column.all(Kind::real)) return row + 1;
  const auto bits = [&](std::size_t i) { return std::bit_cast<std::uint64_t>(column.numbers[i]); };
  std::size_t end = row + 1;
  while (end < rows && bits(end) == bits(row)) ++end;
  return end;
}

/// Truncates to the microsecond. Rounding up could reach the next second, which would decode to a different
/// time.
Value in_seconds(Int128 nanoseconds) {
  const auto [seconds, rest] = divide_time(nanoseconds, second_ns);
  const std::int64_t microseconds = rest / 1000;
  if (microseconds == 0) return seconds;
  const auto whole = static_cast<double>(seconds);
  const auto fraction = static_cast<double>(microseconds);
  if (std::fabs(whole) < 0x1p33) return (whole * 1e6 + fraction) / 1e6;
  return std::min(whole + fraction / 1e6, std::nextafter(whole + 1, whole));
}

std::string_view why_not_a_time(std::string_view text) {
  static const std::string reason =
      "not a date, such as 2026-01-31, 2026-01-31T23:00:00 or 31 Jan 2026 (if it means missing, pass it to " +
      detail::setting("missing") + ")";
  return needs_date_order(text) ? why_unclear(text) : reason;
}

/// What the first argument's numbers are.
enum class Numbers {
  of_column,   ///< Times in the column's units, or without units YYYYMMDD.
  since_1970,  ///< Seconds, in the calendar of the last argument if that is a column of times.
};

class TimeKernel {
 public:
  TimeKernel(TimePart part, Numbers numbers) : part_(part), numbers_(numbers) {}

  void operator()(const Call& call) {
    const io::Column in = call.in(0);
    if ((in.present & number_kinds) != 0 && path_ != call.origin.path()) read_axis(call);
    last_date_ = {.day = -1};
    for (std::size_t row = 0, end = 0; row < call.rows; row = end) {
      end = end_of_run(in, row, call.rows);
      const Kind kind = in.kind(row);
      const Outcome outcome = kind == Kind::missing ? Outcome()
                              : kind == Kind::text  ? of_text(in.texts[row], call)
                                                    : of_number(in[row], in.float32, call);
      if (outcome.problem.empty()) {
        call.repeat(row, end, outcome.value);
      } else {
        while (row < end) call.fail(row++, outcome.problem);
      }
    }
  }

 private:
  struct Outcome {
    Value value;
    std::string_view problem;
  };

  void read_axis(const Call& call) {
    path_ = call.origin.path();
    const std::optional<std::size_t> request = call.arguments.back()->request;
    const auto attribute = [&](const char* name) {
      return request ? as_text(call.origin.column_attribute(*request, name)) : std::string();
    };
    const std::string units = attribute("units");
    axis_.reset();
    dates_.clear();
    axis_problem_.clear();
    try {
      if (numbers_ == Numbers::since_1970) {
        read_axis_of_epoch(units, attribute("calendar"), call.arguments.size() == 1);
      } else if (!units.empty()) {
        axis_.emplace(units, attribute("calendar"));
      }
    } catch (const Error& error) {
      axis_problem_ = error.unworded_cause();
    }
  }

  /// `are_own` says that the attributes are those of the numbers themselves.
  void read_axis_of_epoch(const std::string& units, const std::string& calendar, bool are_own) {
    const bool is_time = units.find(" since ") != std::string::npos;
    if (is_time && are_own && TimeAxis(units, calendar).epoch_ns(std::int64_t{1}, false) != second_ns) {
      throw Error("the column counts " + detail::in_quotes(units) + ", and is a time without from_epoch()");
    }
    axis_.emplace("seconds since 1970-01-01",
                  is_time || !calendar.empty() ? calendar : "proleptic_gregorian");
    const auto start_of = [&](std::int64_t year) { return days_since_1970(axis_->calendar(), {year}); };
    days_with_four_digits_ = {start_of(2) - 366, start_of(10'000)};
  }

  Outcome of_text(std::string_view text, const Call& call) {
    if (const std::optional<Timestamp> timestamp = parse_timestamp(text)) return of_written(*timestamp, call);
    return {{}, means_no_amount(text, call.origin) ? "" : why_not_a_time(text)};
  }

  Outcome of_written(const Timestamp& timestamp, const Call& call) {
    if (timestamp.date.day == 0 && part_ > TimePart::season) return {{}, "the date has no day"};
    if (part_ != TimePart::epoch) return part_of(timestamp, Calendar::gregorian, call);
    if (timestamp.zone == Timestamp::Zone::unknown) return {{}, unknown_zone};
    return {in_seconds(timestamp.epoch_ns())};
  }

  Outcome of_number(const Value& number, bool float32, const Call& call) {
    if (!axis_problem_.empty()) return {{}, axis_problem_};
    if (!axis_) {
      if (const auto timestamp = parse_timestamp(as_text(number))) return of_written(*timestamp, call);
      return {{},
              "a number is a date only as YYYYMMDD, or with units such as \"days since 1850-01-01\" "
              "(from_epoch() reads seconds since 1970)"};
    }
    const std::optional<Int128> time = axis_->epoch_ns(number, float32);
    if (!time) return {{}, "the time is out of range"};
    const auto [day, clock] = axis_->day_and_clock(*time);
    if (numbers_ == Numbers::since_1970 &&
        (day < days_with_four_digits_.first || day >= days_with_four_digits_.second)) {
      return {
          {},
          "the time is not in the years 1 to 9999 (if the number counts milliseconds, divide it by 1000)"};
    }
    if (part_ == TimePart::epoch) return {in_seconds(*time)};
    const bool needs_date = part_ != TimePart::hour && part_ != TimePart::minute;
    return part_of({.date = needs_date ? date_on(day) : Date(), .clock_ns = clock, .has_clock = true},
                   axis_->calendar(), call);
  }

  /// Of a day since 1970.
  Date date_on(std::int64_t day) {
    constexpr std::size_t remembered = 2048;
    if (dates_.empty()) dates_.assign(remembered, {std::numeric_limits<std::int64_t>::min(), {}});
    auto& [known_day, date] = dates_[static_cast<std::uint64_t>(day) % remembered];
    if (std::exchange(known_day, day) != day) {
      date = date_of(axis_->calendar(), day_number(axis_->calendar(), {1970}) + day);
    }
    return date;
  }

  Outcome part_of(const Timestamp& timestamp, Calendar calendar, const Call& call) {
    const Date date = timestamp.date;
    switch (part_) {
      case TimePart::year: return {date.year};
      case TimePart::month: return {std::int64_t{date.month}};
      case TimePart::day: return {std::int64_t{date.day}};
      case TimePart::day_of_year: return {std::int64_t{day_of_year(calendar, date)}};
      case TimePart::hour: return {timestamp.clock_ns / hour_ns};
      case TimePart::minute: return {timestamp.clock_ns / minute_ns % 60};
      case TimePart::weekday:
        if (const std::optional<int> day = weekday(calendar, date)) return {std::int64_t{*day}};
        return {{}, "the days of a model's calendar are not days of the week"};
      case TimePart::season: {
        static constexpr std::array<char, 12 + detail::padding_bytes> seasons{"DJFMAMJJASON"};
        return {std::string_view(&seasons[date.month % 12 / 3 * 3], 3)};
      }
      case TimePart::date:
        if (std::exchange(last_date_, date) != date) last_text_ = iso_text({date}, call);
        return {last_text_};
      default: return {iso_text(timestamp, call)};
    }
  }

  std::string_view iso_text(const Timestamp& timestamp, const Call& call) {
    write_iso(timestamp, scratch_);
    return call.out.keep(scratch_);
  }

  TimePart part_;
  Numbers numbers_;
  // What numbers mean in the current file.
  std::optional<std::string> path_;
  std::optional<TimeAxis> axis_;
  std::string axis_problem_;
  std::pair<std::int64_t, std::int64_t> days_with_four_digits_;
  std::vector<std::pair<std::int64_t, Date>> dates_;
  // The last result of `date` in this batch.
  Date last_date_;
  std::string_view last_text_;
  std::string scratch_;
};

template <DateOrder order>
void read_in_order(const Call& call) {
  std::string iso;
  call.for_each_present([&](std::size_t row) {
    const std::string_view text = call.in(0).texts[row];
    const std::optional<Timestamp> timestamp = parse_timestamp(text, order);
    if (!timestamp && means_no_amount(text, call.origin)) return call.out.set_missing(row);
    if (!timestamp) return call.fail(row, "not a date in this order of day, month and year");
    if (timestamp->zone == Timestamp::Zone::unknown) return call.fail(row, unknown_zone);
    write_iso(*timestamp, iso);
    call.out.set_text(row, call.out.keep(iso));
  });
}

}  // namespace

Function function_of_epoch(std::string_view name, bool with_calendar) {
  const NamedPart& named = *std::ranges::find(time_parts, name, &NamedPart::name);
  Function function{named.name, {Type::number}, named.result, TimeKernel(named.part, Numbers::since_1970)};
  if (with_calendar) function.parameters.push_back(Type::time);
  return function;
}

std::vector<Function> time_functions() {
  std::vector<Function> functions{
      {"dmy", {Type::text}, Type::text, read_in_order<DateOrder::day_month_year>},
      {"mdy", {Type::text}, Type::text, read_in_order<DateOrder::month_day_year>},
      {"ymd", {Type::text}, Type::text, read_in_order<DateOrder::year_month_day>},
  };
  for (const auto& [name, part, result] : time_parts) {
    functions.push_back(part == TimePart::timestamp
                            ? function_of_epoch(name, false)
                            : Function{name, {Type::time}, result, TimeKernel(part, Numbers::of_column)});
  }
  return functions;
}

}  // namespace fanin::table::expression
