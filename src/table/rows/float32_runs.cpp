#include "table/rows/float32_runs.hpp"

namespace fanin::table {
namespace {

struct RunOrigin final : io::ForwardingOrigin {
  std::size_t first_row = 0;
  std::string locate(std::size_t row) const override { return input->locate(first_row + row); }
};

}  // namespace

io::Column Float32Runs::unpack(std::size_t index, const PackedValue* values, std::size_t stride,
                               std::size_t rows, io::ColumnBuffer& buffer) {
  const std::size_t float32_rows = unpack_column(values, stride, rows, buffer);
  io::Column column = buffer.view();
  column.float32 = float32_rows == rows;
  if (float32_rows > 0 && float32_rows < rows)
    mark(index, rows, [&](std::size_t row) { return values[row * stride].type() == PackedValue::float32; });
  return column;
}

void Float32Runs::cut_mixed(const io::Batch& batch, VisitBatch visit) {
  const std::vector<Mixed> mixed = std::exchange(mixed_, {});
  std::bitset<detail::batch_rows> starts;
  for (const Mixed& column : mixed) starts |= column.float32 ^ column.float32 << 1;
  std::vector<io::ColumnFlattener> slicers(batch.columns.size());
  std::vector<io::Column> columns(batch.columns.size());
  RunOrigin origin;
  origin.input = &batch.origin;
  for (std::size_t first = 0, end = 1; first < batch.rows; first = end++) {
    while (end < batch.rows && !starts[end]) ++end;
    for (std::size_t i = 0; i < columns.size(); ++i)
      columns[i] = slicers[i](batch.columns[i], {}, first, end - first);
    for (const Mixed& column : mixed) columns[column.index].float32 = column.float32[first];
    origin.first_row = first;
    visit({end - first, columns, origin});
  }
}

}  // namespace fanin::table
