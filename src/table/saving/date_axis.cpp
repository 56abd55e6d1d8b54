#include <fmt/format.h>

#include <charconv>

#include "table/saving/axes.hpp"
#include "table/time/time_axis.hpp"

namespace fanin::table {
namespace {

constexpr const char* date_units = "days since 1970-01-01";

/// `text` is as `date` writes it: a year of any length, and then -MM-DD.
Date written_date(std::string_view text) {
  Date date;
  const char* month = std::from_chars(text.begin(), text.end(), date.year).ptr + 1;
  if (text.end() - month != std::ssize(std::string_view("MM-DD"))) return {.month = 0};
  std::from_chars(std::from_chars(month, text.end(), date.month).ptr + 1, text.end(), date.day);
  return date;
}

class DateAxis final : public CodedAxis {
 public:
  DateAxis(const io::ColumnInfo& key, std::size_t most_bytes)
      : key_(key),
        calendar_(TimeAxis(date_units, key.date_calendar).calendar()),
        days_(value_axis({.name = key.name, .numeric = true, .type = ColumnType::int64}, most_bytes)) {}

  /// Leap seconds do not affect whole days, and more programs know this name than `utc` or `tai`.
  std::string calendar_name() const {
    return calendar_ == Calendar::gregorian ? "proleptic_gregorian" : key_.date_calendar;
  }

  void encode(const io::Column& column, std::span<std::int64_t> codes) override {
    buffer_.clear();
    for (std::size_t row = 0; row < codes.size(); ++row)
      buffer_.set(row, column.kind(row) == io::Kind::text ? day_of(column.texts[row]) : io::Value());
    days_->encode(buffer_.view(), codes);
  }
  std::uint64_t arrange(detail::Communicator& comm) override { return days_->arrange(comm); }
  void place(std::span<std::int64_t> codes) const override { days_->place(codes); }
  io::Column coordinates(std::uint64_t first, std::size_t count) override {
    return days_->coordinates(first, count);
  }

 private:
  std::int64_t day_of(std::string_view text) const {
    const Date date = written_date(text);
    if (exists(calendar_, date)) return days_since_1970(calendar_, date);
    throw detail::input_error(
        fmt::format("the key {} has the date {}, which is not in the first file's calendar, {} (to store the "
                    "dates as text, group by text(date(...)))",
                    detail::in_quotes(key_.name), text, detail::in_quotes(key_.date_calendar)));
  }

  io::ColumnInfo key_;
  Calendar calendar_;
  std::shared_ptr<CodedAxis> days_;
  io::ColumnBuffer buffer_;
};

}  // namespace

std::shared_ptr<CodedAxis> date_axis(const io::ColumnInfo& key, std::size_t most_bytes,
                                     io::OutputColumn& header) {
  auto axis = std::make_shared<DateAxis>(key, most_bytes);
  header.kind = io::Kind::integer;
  header.units = date_units;
  header.calendar = axis->calendar_name();
  return axis;
}

}  // namespace fanin::table
