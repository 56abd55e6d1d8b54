#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "fanin/detail/io/column.hpp"
#include "table/numbers.hpp"
#include "table/time/timestamps.hpp"

namespace fanin::table {

/// The whole steps in a time, rounded down, and the rest.
inline std::pair<std::int64_t, std::int64_t> divide_time(io::Int128 time, std::int64_t step) {
  // Dividing 128 bits is a slow call, and the centuries around 1970 need only 64.
  const auto narrow = static_cast<std::int64_t>(time);
  const io::Int128 steps = narrow == time ? divide_down(narrow, step) : divide_down(time, step);
  return {static_cast<std::int64_t>(steps), static_cast<std::int64_t>(time - steps * step)};
}

/// For a unit such as "hours". 0 for any other than a fixed length of time.
std::int64_t nanoseconds_in_unit(std::string_view unit);

/// What the numbers of a CF time coordinate mean.
class TimeAxis {
 public:
  /// From its attributes, such as "days since 1850-01-01" and "noleap". Throws an `Error` that says why not.
  TimeAxis(std::string_view units, std::string_view calendar);

  Calendar calendar() const { return calendar_; }

  /// The nanoseconds since 1970-01-01 of the axis's calendar, without the error of a floating-point number.
  /// Nothing if the number is infinite, or a billion years away.
  std::optional<io::Int128> epoch_ns(const io::Value& number, bool float32) const;
  /// The days since 1970-01-01 and the nanoseconds since midnight, at a result of `epoch_ns`.
  std::pair<std::int64_t, std::int64_t> day_and_clock(io::Int128 epoch_ns) const {
    return divide_time(leap_seconds_ ? without_leap_seconds(epoch_ns) : epoch_ns, day_ns);
  }

 private:
  /// The same time on a clock whose days all have 86,400 seconds.
  io::Int128 without_leap_seconds(io::Int128 epoch_ns) const;

  Calendar calendar_ = Calendar::standard;
  bool leap_seconds_ = false;
  std::int64_t unit_ns_ = 0;
  io::Int128 origin_ns_ = 0;
};

}  // namespace fanin::table
