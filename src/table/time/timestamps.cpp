#include "table/time/timestamps.hpp"

#include <fmt/format.h>

#include <array>
#include <span>

#include "table/time/fields.hpp"

namespace fanin::table {
namespace {

constexpr std::array<std::string_view, 12> month_names{"january",   "february", "march",    "april",
                                                       "may",       "june",     "july",     "august",
                                                       "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> weekday_names{"monday", "tuesday",  "wednesday", "thursday",
                                                        "friday", "saturday", "sunday"};

/// The position of `word` among the names, from 1, or 0 if it is absent. A prefix of at least three letters
/// also matches.
int number_of_name(std::string_view word, std::span<const std::string_view> names) {
  for (std::size_t i = 0; word.size() >= 3 && i < names.size(); ++i) {
    if (io::equal_ignoring_case(word, names[i].substr(0, word.size()))) return static_cast<int>(i) + 1;
  }
  return 0;
}

/// Abbreviations that stand for several zones, such as CST, IST and BST, are not among these.
std::optional<int> hours_ahead_in(std::string_view zone) {
  static constexpr std::pair<std::string_view, int> zones[] = {
      {"Z", 0},    {"UTC", 0},  {"GMT", 0},  {"UT", 0},   {"WET", 0},  {"WEST", 1},  {"CET", 1},
      {"CEST", 2}, {"EET", 2},  {"EEST", 3}, {"JST", 9},  {"KST", 9},  {"AEST", 10}, {"AEDT", 11},
      {"EST", -5}, {"EDT", -4}, {"MST", -7}, {"MDT", -6}, {"PST", -8}, {"PDT", -7},  {"HST", -10}};
  for (const auto& [name, hours] : zones) {
    if (io::equal_ignoring_case(zone, name)) return hours;
  }
  return std::nullopt;
}

/// One of a date's three fields, before it is known whether it is the day, month or year.
struct DateField {
  int value = 0;
  std::size_t digits = 0;  ///< None for the name of a month.

  bool is_name() const { return digits == 0; }
};

std::optional<Date> date_from(DateField year, DateField month, DateField day) {
  if ((year.digits != 4 && year.digits != 2) || month.digits > 2 || day.is_name() || day.digits > 2)
    return {};
  constexpr int first_short_year = 69;
  const int century = year.digits == 4 ? 0 : year.value < first_short_year ? 2000 : 1900;
  const Date date{century + year.value, month.value, day.value};
  return exists(Calendar::gregorian, date) ? std::optional(date) : std::nullopt;
}

std::optional<Date> date_in_order(const std::array<DateField, 3>& fields, DateOrder order) {
  const auto [first, second, third] = fields;
  if (first.digits == 4) return date_from(first, second, third);
  if (third.digits == 4 && second.is_name()) return date_from(third, second, first);
  if (third.digits == 4 && first.is_name()) return date_from(third, first, second);
  switch (order) {
    case DateOrder::day_month_year: return date_from(third, second, first);
    case DateOrder::month_day_year: return date_from(third, first, second);
    case DateOrder::year_month_day: return date_from(first, second, third);
    case DateOrder::unknown: break;
  }
  if (third.digits != 4) return std::nullopt;
  const auto day_first = date_from(third, second, first);
  const auto month_first = date_from(third, first, second);
  if (day_first && month_first && day_first != month_first) return std::nullopt;
  return day_first ? day_first : month_first;
}

class TimestampParser {
 public:
  TimestampParser(std::string_view text, DateOrder order) : fields_(text), order_(order) {}

  std::optional<Timestamp> parse() {
    fields_.skip_blanks();
    skip_weekday();
    if (!(fields_.digits() > 4 ? read_compact_date() : read_date())) return std::nullopt;
    if (!fields_.at_end() && !result_.has_clock) read_time_after_date();
    fields_.skip_blanks();
    if (!fields_.whole()) return std::nullopt;
    if (result_.clock_ns == day_ns) {
      result_.date = date_of(Calendar::gregorian, day_number(Calendar::gregorian, result_.date) + 1);
      result_.clock_ns = 0;
    }
    return result_;
  }

 private:
  void skip_weekday() {
    if (TimeFields ahead = fields_; ahead.at_letter() && number_of_name(ahead.word(), weekday_names) != 0) {
      fields_ = ahead;
      separator();
    }
  }

  /// Reads 20260131, optionally followed directly by a time in minutes or seconds. Ten digits are not read,
  /// because they may be Unix time. If the order is given, 31012026 and 260131 are read too.
  bool read_compact_date() {
    const std::size_t digits = fields_.digits();
    const bool year_first = order_ == DateOrder::unknown || order_ == DateOrder::year_month_day;
    const auto field = [&](bool is_year) {
      const int count = is_year && digits != 6 ? 4 : 2;
      return DateField{fields_.number(count, count), static_cast<std::size_t>(count)};
    };
    const std::optional<Date> date =
        date_in_order({field(year_first), field(false), field(!year_first)}, order_);
    if (!date) return false;
    result_.date = *date;
    // With a later year, the digits are more likely milliseconds since 1970.
    if ((digits == 12 || digits == 14) && date->year < 3000) read_time();
    return !fields_.at_digit();
  }

  bool read_date() {
    std::array<DateField, 3> parts{date_field()};
    const char first_mark = separator();
    parts[1] = date_field();
    result_.extended_iso = parts[0].digits == 4 && first_mark == '-' && parts[1].digits == 2;
    if (fields_.at_end()) return read_month(parts[0], first_mark, parts[1]);

    const char second_mark = separator();
    const bool named = parts[0].is_name() || parts[1].is_name();
    if (!named && first_mark != second_mark) return false;
    // As in "Mon Jan  5 10:00:00 UTC 2026".
    if (parts[0].is_name() && fields_.digits() <= 2 &&
        fields_.rest().substr(fields_.digits()).starts_with(':')) {
      read_time();
      fields_.skip_blanks();
    }
    parts[2] = date_field();
    result_.extended_iso &= parts[2].digits == 2;
    const std::optional<Date> date = date_in_order(parts, order_);
    if (date) result_.date = *date;
    return date.has_value();
  }

  /// 2026-01, 2026/01, 01/2026 or Jan 2026. With a point it would be a number.
  bool read_month(DateField year, char mark, DateField month) {
    if (year.digits != 4) std::swap(year, month);
    const bool marked = month.is_name() || mark == '/' || result_.extended_iso;
    result_.date = {year.value, month.value, 0};
    return marked && year.digits == 4 && date_from(year, month, {1, 1});
  }

  DateField date_field() {
    if (!fields_.at_digit()) return {number_of_name(fields_.word(), month_names)};
    const std::size_t digits = fields_.digits();
    const int value = fields_.number(1, 4);
    if (digits <= 2 && fields_.at_letter()) {
      for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) fields_.take_word(ordinal);
    }
    return {value, digits};
  }

  /// Returns the separator, a space, or 0 if there is none between the fields.
  char separator() {
    char mark = fields_.at(' ') ? ' ' : '\0';
    for (const char candidate : {'-', '/', '.', ','}) {
      if (!fields_.take(candidate)) continue;
      mark = candidate;
      break;
    }
    fields_.skip_blanks();
    return mark;
  }

  void read_time_after_date() {
    const bool marked = fields_.take('T') || fields_.take('t') || fields_.take('_') || fields_.take(':');
    if (!marked) {
      fields_.take(',');
      fields_.skip_blanks();
    }
    if (marked || fields_.at_digit()) read_time();
  }

  void read_time() {
    result_.has_clock = true;
    result_.extended_iso &= fields_.digits() == 2;
    result_.clock_ns = fields_.clock(fields_.digits() == 1 ? 1 : 2);
    if (fields_.at_end()) return;
    const std::size_t left = fields_.rest().size();
    result_.clock_ns = fields_.with_half_of_day(result_.clock_ns);
    result_.extended_iso &= fields_.rest().size() == left;
    read_zone();
  }

  /// Reads a zone name, an offset, or both in either order, as in "GMT+1" and "+0100 (CET)". The offset takes
  /// precedence.
  void read_zone() {
    read_zone_name();
    if (!fields_.at('+') && !fields_.at('-')) return;
    const std::int64_t offset = fields_.offset();
    read_zone_name();
    result_.zone = Timestamp::Zone::known;
    result_.offset_ns = offset;
  }

  void read_zone_name() {
    fields_.skip_blanks();
    const bool bracket = fields_.take('(');
    const std::string_view name = fields_.word();
    fields_.require(!bracket || fields_.take(')'));
    if (name.empty()) return;
    const std::optional<int> hours = hours_ahead_in(name);
    fields_.require(hours || (name.size() >= 3 && name.size() <= 5 && name.ends_with('T')));
    result_.zone = hours ? Timestamp::Zone::known : Timestamp::Zone::unknown;
    result_.offset_ns = hours.value_or(0) * hour_ns;
  }

  TimeFields fields_;
  DateOrder order_;
  Timestamp result_;
};

/// 2026-01-31 or 2026-01-31T23:00:00, which is what most files have. False for other text.
bool parse_plain_iso(std::string_view text, Timestamp& result) {
  if ((text.size() != 10 && text.size() != 19) || text[4] != '-' || text[7] != '-') return false;
  bool digits = true;
  const auto pair = [&](std::size_t at) {
    const auto tens = static_cast<unsigned char>(text[at] - '0');
    const auto ones = static_cast<unsigned char>(text[at + 1] - '0');
    digits &= std::max(tens, ones) <= 9;
    return 10 * tens + ones;
  };
  result.date = {100 * pair(0) + pair(2), pair(5), pair(8)};
  result.extended_iso = true;
  if (text.size() == 19) {
    const int hours = pair(11);
    const int minutes = pair(14);
    const int seconds = pair(17);
    if ((text[10] != 'T' && text[10] != ' ') || text[13] != ':' || text[16] != ':') return false;
    if (hours > 23 || minutes > 59 || seconds > 59) return false;
    result.clock_ns = ((hours * 60 + minutes) * 60 + seconds) * second_ns;
    result.has_clock = true;
  }
  return digits && exists(Calendar::gregorian, result.date);
}

/// The first three letters in lower case, as one number.
constexpr std::uint32_t first_letters(std::string_view word) {
  const auto letter = [&](std::size_t i) { return static_cast<unsigned char>(word[i]) | 0x20U; };
  return letter(0) | letter(1) << 8U | letter(2) << 16U;
}

}  // namespace

detail::Int128 Timestamp::epoch_ns() const {
  const std::int64_t days =
      days_since_1970(Calendar::gregorian, {date.year, date.month, std::max(date.day, 1)});
  return detail::Int128{days} * day_ns + clock_ns - offset_ns;
}

std::optional<Timestamp> parse_timestamp(std::string_view text, DateOrder order) {
  std::optional<Timestamp> result(std::in_place);
  if (!parse_plain_iso(text, *result)) result = TimestampParser(text, order).parse();
  return result;
}

bool needs_date_order(std::string_view text) {
  using enum DateOrder;
  if (TimeFields(text).digits() > 4) return false;
  return std::ranges::any_of(std::array{day_month_year, month_day_year, year_month_day},
                             [&](DateOrder order) { return parse_timestamp(text, order).has_value(); });
}

std::string_view why_unclear(std::string_view text) {
  if (parse_timestamp(text)) return unknown_zone;
  return "which is the day, the month and the year? (put dmy(), mdy() or ymd() around the column, for their "
         "order)";
}

void write_iso(const Timestamp& timestamp, std::string& text) {
  const auto [year, month, day] = timestamp.date;
  const auto append_digits = [&](std::int64_t pair) {
    text += static_cast<char>('0' + pair / 10);
    text += static_cast<char>('0' + pair % 10);
  };
  const auto append = [&](char mark, std::int64_t pair) {
    text += mark;
    append_digits(pair);
  };
  text.clear();
  if (year < 0) text += '-';
  if (std::abs(year) >= 10'000) text += std::to_string(std::abs(year) / 10'000);
  append_digits(std::abs(year) / 100 % 100);
  append_digits(std::abs(year) % 100);
  append('-', month);
  if (day != 0) append('-', day);
  if (!timestamp.has_clock) return;
  append('T', timestamp.clock_ns / hour_ns);
  append(':', timestamp.clock_ns / minute_ns % 60);
  append(':', timestamp.clock_ns / second_ns % 60);
  if (const std::int64_t fraction = timestamp.clock_ns % second_ns; fraction != 0) {
    text += fmt::format(".{:09}", fraction);
    text.erase(text.find_last_not_of('0') + 1);
  }
  if (timestamp.zone == Timestamp::Zone::known) {
    append(timestamp.offset_ns < 0 ? '-' : '+', std::abs(timestamp.offset_ns) / hour_ns);
    append(':', std::abs(timestamp.offset_ns) / minute_ns % 60);
  }
}

bool means_no_time(std::string_view text) {
  static constexpr std::string_view words[] = {
      "Unknown", "None", "N/A", "NA", "NaT", "INVALID", "NOT_SET", "UNLIMITED", "Partition_Limit"};
  return text.empty() || std::ranges::find(words, text) != std::end(words);
}

bool may_start_date(std::string_view text) {
  static constexpr auto starts = [] {
    std::array<std::uint32_t, month_names.size() + weekday_names.size()> all{};
    std::ranges::transform(weekday_names, std::ranges::transform(month_names, all.begin(), first_letters).out,
                           first_letters);
    return all;
  }();
  return text.size() >= 3 && std::ranges::count(starts, first_letters(text)) != 0;
}

}  // namespace fanin::table
