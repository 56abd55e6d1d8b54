#include <fmt/core.h>

#include "fanin/base/error.hpp"
#include "table/expression/functions.hpp"
#include "table/time/durations.hpp"
#include "table/time/time_axis.hpp"

namespace fanin::table::expression {
namespace {

bool is_no_time(const Value& value) {
  const auto* text = std::get_if<std::string_view>(&value);
  return text != nullptr ? means_no_time(*text) : is_missing(value);
}

/// A grid repeats each time for all its points.
std::size_t end_of_run(const io::Column& column, std::size_t row, std::size_t rows) {
  if (!column.all(Kind::integer) && !column.all(Kind::real)) return row + 1;
  const auto bits = [&](std::size_t i) { return std::bit_cast<std::uint64_t>(column.numbers[i]); };
  std::size_t end = row + 1;
  while (end < rows && bits(end) == bits(row)) ++end;
  return end;
}

enum class DatePart { year, month, day, hour, date };

class DateKernel {
 public:
  explicit DateKernel(DatePart part) : part_(part) {}

  void operator()(const Call& call) {
    const io::Column in = call.in(0);
    if ((in.present & number_kinds) != 0 && path_ != call.origin.path()) read_axis(call);
    Value result;
    Date last_date{.day = -1};
    for (std::size_t row = 0, end = 0; row < call.rows; row = end) {
      end = end_of_run(in, row, call.rows);
      const Value value = in[row];
      const std::optional<Timestamp> timestamp = decode(value);
      if (timestamp && (timestamp->date.day != 0 || part_ <= DatePart::month)) {
        if (part_ == DatePart::hour || timestamp->date != last_date) result = part_of(*timestamp, call.out);
        last_date = timestamp->date;
        call.repeat(row, end, result);
      } else if (is_no_time(value)) {
        call.repeat(row, end, {});
      } else {
        while (row < end) call.fail(row++, timestamp ? "the date has no day" : reason(value));
      }
    }
  }

 private:
  void read_axis(const Call& call) {
    path_ = call.origin.path();
    axis_.reset();
    const auto attribute = [&](const char* name) {
      return as_text(call.origin.column_attribute(*call.arguments[0]->request, name));
    };
    const std::string units = attribute("units");
    has_units_ = !units.empty();
    number_problem_ = "a number is a date only as YYYYMMDD, or with units such as \"days since 1850-01-01\"";
    if (!has_units_) return;
    try {
      axis_.emplace(units, attribute("calendar"));
      number_problem_ = "the time is out of range";
    } catch (const Error& error) {
      number_problem_ = error.unworded_cause();
    }
  }

  std::optional<Timestamp> decode(const Value& value) const {
    if (const auto* text = std::get_if<std::string_view>(&value)) return parse_timestamp(*text);
    if (is_missing(value)) return std::nullopt;
    if (axis_) {
      const auto time = axis_->epoch_ns(value, false);
      return time ? std::optional(axis_->timestamp(*time)) : std::nullopt;
    }
    return has_units_ ? std::nullopt : parse_timestamp(as_text(value));
  }

  std::string_view reason(const Value& value) const {
    if (!std::holds_alternative<std::string_view>(value)) return number_problem_;
    static const std::string reason =
        "not a date, such as 2026-01-31 or 2026-01-31T23:00:00 (if it means missing, pass it to " +
        detail::setting("missing") + ")";
    return reason;
  }

  Value part_of(const Timestamp& timestamp, io::ColumnBuffer& out) const {
    const auto [year, month, day] = timestamp.date;
    switch (part_) {
      case DatePart::year: return year;
      case DatePart::month: return std::int64_t{month};
      case DatePart::day: return std::int64_t{day};
      case DatePart::hour: return timestamp.clock_ns / hour_ns;
      default: return out.keep(fmt::format("{:0{}}-{:02}-{:02}", year, year < 0 ? 5 : 4, month, day));
    }
  }

  DatePart part_;
  // What numbers mean in the current file.
  std::optional<std::string> path_;
  std::optional<TimeAxis> axis_;
  bool has_units_ = false;
  std::string number_problem_;
};

void duration_in_seconds(const Call& call) {
  const io::Column in = call.in(0);
  call.for_each_present([&](std::size_t row) {
    const auto length = in.kind(row) == Kind::text ? parse_duration(in.texts[row]) : std::nullopt;
    const Value seconds = !length                    ? Value()
                          : *length % second_ns == 0 ? Value(*length / second_ns)
                                                     : Value(static_cast<double>(*length) / second_ns);
    if (!is_missing(seconds) || is_no_time(in[row])) return call.out.set(row, seconds);
    call.fail(row, "not a duration, such as 03:04, 02:03:04 or 1-02:03:04");
  });
}

}  // namespace

std::vector<Function> time_functions() {
  return {
      {"year", {Type::time}, Type::number, DateKernel(DatePart::year)},
      {"month", {Type::time}, Type::number, DateKernel(DatePart::month)},
      {"day", {Type::time}, Type::number, DateKernel(DatePart::day)},
      {"hour", {Type::time}, Type::number, DateKernel(DatePart::hour)},
      {"date", {Type::time}, Type::text, DateKernel(DatePart::date)},
      {"seconds", {Type::any}, Type::number, duration_in_seconds},
  };
}

}  // namespace fanin::table::expression
