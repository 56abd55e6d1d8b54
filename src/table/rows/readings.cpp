#include "table/rows/readings.hpp"

#include <fmt/format.h>

#include <cmath>

#include "io/text/cells.hpp"
#include "io/text/scan.hpp"
#include "table/rows/float32_runs.hpp"

namespace fanin::table {
namespace {

using io::Kind;

/// True for NaN too.
bool fits_float32(double number) {
  return !std::islessgreater(number, static_cast<double>(static_cast<float>(number)));
}

bool holds_only_float32(const io::Column& column, std::size_t entries) {
  if (!column.may_hold(Kind::real) || column.width == io::Width::float32) return true;
  const auto* reals =
      column.width == io::Width::float64 ? static_cast<const double*>(column.packed) : &column.numbers->real;
  for (std::size_t i = 0; i < entries; ++i) {
    if (io::uses_kinds(column) && column.kinds[i] != Kind::real) continue;
    if (!fits_float32(reals[i])) return false;
  }
  return true;
}

bool has_leading_zero(std::string_view cell) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  return cell.size() > 1 && cell[0] == '0' && cell[1] >= '0' && cell[1] <= '9';
}

/// Passes the batch to `visit`, cut into runs if a column holds both float32 values and doubles.
void cut_mixed_floats(const io::Batch& batch, std::span<const ColumnReading> readings, VisitBatch visit) {
  std::vector<std::size_t> mixed;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    if (readings[i].mixes_floats(batch.columns[i])) mixed.push_back(i);
  }
  if (mixed.empty()) return visit(batch);
  Float32Runs runs;
  io::BatchFlattener()(batch, [&](const io::Batch& plain) {
    for (const std::size_t i : mixed) {
      runs.mark(i, plain.rows, [&column = plain.columns[i]](std::size_t row) {
        return column.kind(row) != Kind::real || fits_float32(column.numbers[row].real);
      });
    }
    runs.cut(plain, visit);
  });
}

}  // namespace

struct ColumnReading::Parser {
  explicit Parser(const io::CellFormat& format)
      : cells(ReadOptions{.decimal_comma = format.decimal_point == ',', .missing = format.missing}) {}

  io::text::CellReader cells;
  io::ColumnBuffer buffer;
};

ColumnReading::ColumnReading(io::ColumnInfo column, io::Reading reading, As as)
    : column_(std::move(column)), reading_(reading), as_(as) {}
ColumnReading::ColumnReading(ColumnReading&& other) noexcept = default;
ColumnReading& ColumnReading::operator=(ColumnReading&& other) noexcept = default;
ColumnReading::~ColumnReading() = default;

bool ColumnReading::parses(const io::Column& stored) const {
  return stored.may_hold(Kind::text) && (reading_ == io::Reading::number ||
                                         (reading_ == io::Reading::any && column_.type == ColumnType::cell));
}

io::Column ColumnReading::read(io::Column stored, const io::Batch& batch) {
  if (mixes_floats(stored)) {
    stored.float32 = (stored.stamp != 0 && stored.stamp == float32_stamp_) ||
                     holds_only_float32(stored, batch.entries(stored));
    if (stored.float32) float32_stamp_ = stored.stamp;
  }
  if (!parses(stored)) return stored;
  if (!parser_) parser_ = std::make_unique<Parser>(column_.format);
  return as_ == As::codes ? without_markers(stored, batch.rows) : parse(stored, batch);
}

io::Column ColumnReading::parse(const io::Column& stored, const io::Batch& batch) {
  auto& [cells, buffer] = *parser_;
  const auto text_at = [&](std::size_t row) {
    return stored.kind(row) == Kind::text ? stored.texts[row] : io::text::empty_cell;
  };

  for (std::size_t row = 0; row < batch.rows; ++row) buffer.texts[row] = text_at(row);
  if (const auto row = cells.read(buffer, batch.rows, reading_)) {
    throw detail::input_error(fmt::format("{}, column {}: {}", batch.origin.locate(*row),
                                          detail::in_quotes(column_.name), cells.explain(text_at(*row))));
  }
  if ((stored.present & io::number_kinds) == 0 && as_ != As::plain_numbers) return buffer.view();

  const io::Column parsed = buffer.view();
  buffer.present = 0;
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const bool stays =
        stored.kind(row) != Kind::text || (as_ == As::plain_numbers && has_leading_zero(stored.texts[row]));
    buffer.set(row, stays ? stored[row] : parsed[row]);
  }
  return buffer.view();
}

io::Column ColumnReading::without_markers(const io::Column& stored, std::size_t rows) {
  io::Column column = stored;
  Kind* kinds = parser_->buffer.kinds.data();
  column.kinds = kinds;
  const bool has_own_markers = !column_.format.missing.empty();
  for (std::size_t row = 0; row < rows; ++row) {
    kinds[row] = stored.kind(row);
    if (kinds[row] != Kind::text) continue;
    // The usual markers are short, and end in no digit.
    const std::string_view text = stored.texts[row];
    if (!has_own_markers && text.back() >= '0' && text.back() <= '9') continue;
    if (!std::holds_alternative<std::monostate>(column_.format.parse(text))) continue;
    kinds[row] = Kind::missing;
    column.present |= bit(Kind::missing);
  }
  return column;
}

void plain_if_parsed(const io::Batch& batch, std::span<const ColumnReading> readings,
                     io::BatchFlattener& flatten, VisitBatch visit) {
  for (std::size_t i = 0; i < readings.size(); ++i) {
    if (readings[i].parses(batch.columns[i])) return flatten(batch, visit);
  }
  visit(batch);
}

detail::NodePtr reread(const detail::NodePtr& input, std::vector<ColumnReading> readings) {
  return transformed(input, "read cells",
                     [readings = std::move(readings), columns = std::vector<io::Column>(),
                      flatten = io::BatchFlattener()](const io::Batch& whole, VisitBatch visit) mutable {
                       plain_if_parsed(whole, readings, flatten, [&](const io::Batch& batch) {
                         columns.clear();
                         for (ColumnReading& reading : readings)
                           columns.push_back(reading.read(batch.columns[columns.size()], batch));
                         cut_mixed_floats(batch.with(columns), readings, visit);
                       });
                     });
}

detail::NodePtr reread(const detail::NodePtr& input, const Columns& columns, const Requests& requests,
                       ColumnReading::As as) {
  std::vector<ColumnReading> readings;
  std::vector<int> definition;
  for (const io::ColumnRequest& request : requests) {
    readings.emplace_back(columns[position_of(columns, request.name)], request.reading, as);
    definition.push_back(static_cast<int>(request.reading));
  }
  detail::NodePtr node = reread(input, std::move(readings));
  node->define(detail::hash_key(definition));
  return node;
}

ResultOrigin origin_of(std::string place, const Columns& columns) {
  const auto cell = std::ranges::find(columns, ColumnType::cell, &io::ColumnInfo::type);
  return ResultOrigin(std::move(place), cell != columns.end() ? cell->format : io::CellFormat());
}

}  // namespace fanin::table
