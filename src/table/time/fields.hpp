#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "io/letter_case.hpp"
#include "table/time/calendar.hpp"

namespace fanin::table {

/// A cursor that parses the fields of a time from the front of a string. If any field is absent, the whole
/// parse fails.
class TimeFields {
 public:
  explicit TimeFields(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool at(char c) const { return !rest_.empty() && rest_.front() == c; }
  bool at_digit() const { return !rest_.empty() && is_digit(rest_.front()); }
  bool at_letter() const { return !rest_.empty() && is_letter(rest_.front()); }
  bool at_end() const { return rest_.empty(); }
  /// How many digits follow.
  std::size_t digits() const { return std::ranges::find_if_not(rest_, is_digit) - rest_.begin(); }
  bool whole() const { return sound_ && at_end(); }
  void require(bool condition) { sound_ &= condition; }

  bool take(char c) {
    if (!at(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  /// Takes all the letters that follow, if they are `word` in any letter case.
  bool take_word(std::string_view word) {
    TimeFields ahead = *this;
    if (!io::equal_ignoring_case(ahead.word(), word)) return false;
    *this = ahead;
    return true;
  }
  void skip_blanks() {
    while (take(' ')) continue;
  }
  std::string_view word() {
    const std::string_view word = rest_.substr(0, std::ranges::find_if_not(rest_, is_letter) - rest_.begin());
    rest_.remove_prefix(word.size());
    return word;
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
    if (!take('.') && !take(',')) return 0;
    for (std::int64_t place = second_ns / 10; at_digit(); place /= 10) nanoseconds += place * number(1, 1);
    return nanoseconds;
  }
  /// hours[:minutes[:seconds[.fraction]]], in nanoseconds. Colons may be left out between pairs of digits.
  std::int64_t clock(int least_digits) {
    const bool has_colon = digits() == 1 && rest_.substr(1).starts_with(':');
    const int hours = number(has_colon ? 1 : least_digits, 2);
    const int minutes = take(':') || at_digit() ? number(least_digits, 2) : 0;
    const bool has_seconds = take(':') || at_digit();
    const int seconds = has_seconds ? number(least_digits, 2) : 0;
    const std::int64_t rest = fraction();
    require(minutes < 60 && seconds <= 60 && (has_seconds || rest == 0));
    require(hours < 24 || (hours == 24 && minutes + seconds + rest == 0));
    // A leap second stays in its minute.
    return hours * hour_ns + minutes * minute_ns + std::min(seconds, 59) * second_ns + rest;
  }
  /// Converts `clock` to 24 hours if AM or PM follows.
  std::int64_t with_half_of_day(std::int64_t clock) {
    TimeFields ahead = *this;
    ahead.skip_blanks();
    const bool afternoon = ahead.take_word("pm");
    if (!afternoon && !ahead.take_word("am")) return clock;
    *this = ahead;
    require(clock < 13 * hour_ns);
    return clock % (12 * hour_ns) + (afternoon ? 12 * hour_ns : 0);
  }
  /// The nanoseconds of a signed offset from UTC, such as +01:00, -0800 or +1, if one follows.
  std::int64_t offset() {
    const int sign = take('+') ? 1 : take('-') ? -1 : 0;
    if (sign == 0) return 0;
    if (digits() != 3) return sign * clock(1);
    const int hours = number(1, 1);
    return sign * (hours * hour_ns + number(2, 2) * minute_ns);
  }

 private:
  static constexpr auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  static constexpr auto is_letter = [](char c) {
    return io::lower_case(c) >= 'a' && io::lower_case(c) <= 'z';
  };

  std::string_view rest_;
  bool sound_ = true;
};

}  // namespace fanin::table
