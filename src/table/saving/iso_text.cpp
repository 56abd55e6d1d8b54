#include "table/saving/iso_text.hpp"

#include <deque>

#include "io/iso_times.hpp"
#include "table/time/time_axis.hpp"

namespace fanin::table {
namespace {

class IsoText {
 public:
  IsoText(std::size_t place, io::IsoUnits units)
      : place(place), units_(units), axis_(units.text(), io::iso_calendar) {}

  /// The result lasts until the next call.
  io::Column operator()(const io::Column& times, std::size_t rows) {
    buffer_.clear();
    for (std::size_t row = 0; row < rows; ++row) {
      const std::optional<io::Int128> time = axis_.epoch_ns(times[row], false);
      buffer_.set(row, time ? buffer_.keep(text_of(*time)) : times[row]);
    }
    return buffer_.view();
  }

  std::size_t place;

 private:
  std::string_view text_of(io::Int128 epoch_ns) {
    const auto [day, clock] = axis_.day_and_clock(epoch_ns);
    if (std::exchange(day_, day) != day)
      date_ = date_of(Calendar::gregorian, day_number(Calendar::gregorian, {1970}) + day);
    // The mean of dates has a time of day.
    write_iso({.date = date_,
               .clock_ns = clock,
               .zone = units_.utc ? Timestamp::Zone::known : Timestamp::Zone::none,
               .has_clock = !units_.is_date() || clock != 0},
              text_);
    return text_;
  }

  io::IsoUnits units_;
  TimeAxis axis_;
  std::int64_t day_ = 0;
  Date date_{1970};
  std::string text_;
  io::ColumnBuffer buffer_;
};

}  // namespace

detail::NodePtr with_times_for(io::Format format, const detail::NodePtr& rows,
                               std::vector<io::OutputColumn>& header) {
  auto times = std::make_shared<std::deque<IsoText>>();
  for (std::size_t i = 0; i < header.size() && format != io::Format::parquet; ++i) {
    const std::optional<io::IsoUnits> units = io::IsoUnits::of(header[i].units, header[i].calendar);
    if (header[i].calendar == io::iso_calendar) header[i].calendar = "proleptic_gregorian";
    if (!units || io::is_binary(format)) continue;
    times->emplace_back(i, *units);
    header[i].kind = io::Kind::text;
  }
  if (times->empty()) return rows;
  return transformed(
      flattened(rows), "write times",
      [times, columns = std::vector<io::Column>()](const io::Batch& batch, VisitBatch visit) mutable {
        columns.assign(batch.columns.begin(), batch.columns.end());
        for (IsoText& text : *times) columns[text.place] = text(columns[text.place], batch.rows);
        visit({batch.rows, columns, batch.origin});
      });
}

}  // namespace fanin::table
