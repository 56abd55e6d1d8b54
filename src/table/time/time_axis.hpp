#pragma once

#include <optional>
#include <string_view>

#include "fanin/io/column.hpp"
#include "table/time/timestamps.hpp"

namespace fanin::table {

/// What the numbers of a CF time coordinate mean.
class TimeAxis {
 public:
  /// From its attributes, such as "days since 1850-01-01" and "noleap". Throws an `Error` that says why not.
  TimeAxis(std::string_view units, std::string_view calendar);

  Calendar calendar() const { return calendar_; }

  /// The nanoseconds since 1970-01-01 of the axis's calendar, without the error of a floating-point number.
  /// Nothing if the number is infinite, or a billion years away.
  std::optional<io::Int128> epoch_ns(const io::Value& number, bool float32) const;
  /// The date and time of day at a result of `epoch_ns`.
  Timestamp timestamp(io::Int128 epoch_ns) const;

 private:
  /// The same time on a clock whose days all have 86,400 seconds.
  io::Int128 without_leap_seconds(io::Int128 epoch_ns) const;

  Calendar calendar_ = Calendar::standard;
  bool leap_seconds_ = false;
  std::int64_t unit_ns_ = 0;
  std::int64_t day_of_1970_ = 0;
  io::Int128 origin_ns_ = 0;
};

}  // namespace fanin::table
