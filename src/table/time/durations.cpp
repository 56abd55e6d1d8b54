#include "table/time/durations.hpp"

#include "table/time/fields.hpp"

namespace fanin::table {

std::optional<detail::Int128> parse_duration(std::string_view text) {
  TimeFields fields(text);
  fields.skip_blanks();
  std::int64_t total = fields.number(1, 9);
  const auto append = [&](int base) {
    const int field = fields.number(1, 2);
    fields.require(field < base);
    total = total * base + field;
  };
  const bool days_in_words = fields.take(' ');
  if (days_in_words) {
    fields.require(fields.take_word("days") || fields.take_word("day"));
    fields.take(',');
    fields.skip_blanks();
  }
  if (days_in_words && fields.at_end()) {
    total *= day_ns / second_ns;
  } else if (days_in_words || fields.take('-')) {
    append(24);
    for (int i = 0; i < 2; ++i) {
      if (fields.take(':')) {
        append(60);
      } else {
        total *= 60;
        fields.require(fields.at_end());
      }
    }
  } else {
    fields.require(fields.take(':'));
    append(60);
    if (fields.take(':')) append(60);
  }
  const std::int64_t nanoseconds = fields.fraction();
  fields.skip_blanks();
  if (!fields.whole()) return std::nullopt;
  return detail::Int128{total} * second_ns + nanoseconds;
}

}  // namespace fanin::table
