#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "fanin/detail/io/column.hpp"
#include "table/numbers.hpp"
#include "table/time/timestamps.hpp"

namespace fanin::table {

/// Floor division of a time by `step`: the quotient and the remainder.
inline std::pair<std::int64_t, std::int64_t> divide_time(io::Int128 time, std::int64_t step) {
  // 128-bit division is a slow library call, and times within centuries of 1970 fit in 64 bits.
  const auto narrow = static_cast<std::int64_t>(time);
  const io::Int128 steps = narrow == time ? divide_down(narrow, step) : divide_down(time, step);
  return {static_cast<std::int64_t>(steps), static_cast<std::int64_t>(time - steps * step)};
}

/// For a unit such as "hours". 0 for any other than a fixed length of time.
std::int64_t nanoseconds_in_unit(std::string_view unit);

/// Decodes the numbers of a CF time coordinate.
class TimeAxis {
 public:
  /// Takes the attributes, such as "days since 1850-01-01" and "noleap". Throws an `Error` if they are
  /// invalid.
  TimeAxis(std::string_view units, std::string_view calendar);

  Calendar calendar() const { return calendar_; }

  /// Nanoseconds since 1970-01-01 in the axis's calendar, with floating-point error rounded away. Empty if
  /// the number is infinite, or a billion years away.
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
