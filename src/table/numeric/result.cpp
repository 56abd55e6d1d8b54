#include <algorithm>
#include <set>

#include "table/numeric/jobs.hpp"

namespace fanin::table {

NumericResult::NumericResult(std::vector<io::OutputColumn> columns, std::size_t rows,
                             std::function<io::Value(std::size_t, std::size_t)> cell, std::string summary)
    : header(std::move(columns)), rows(rows), cell(std::move(cell)), summary(std::move(summary)) {
  std::set<std::string> taken;
  for (auto column = header.rbegin(); column != header.rend(); ++column) {
    while (!taken.insert(column->name).second) column->name += '_';
  }
}

void NumericResult::each_batch(
    detail::FunctionRef<void(std::size_t, std::span<const io::Column>)> visit) const {
  constexpr std::size_t most_cells = 1 << 16;
  const std::size_t step = std::clamp<std::size_t>(most_cells / header.size(), 1, io::batch_rows);
  std::vector<io::ColumnBuffer> buffers(header.size());
  std::vector<io::Column> columns(header.size());
  for (std::size_t first = 0; first < rows; first += step) {
    const std::size_t count = std::min(step, rows - first);
    for (std::size_t column = 0; column < header.size(); ++column) {
      io::ColumnBuffer& buffer = buffers[column];
      buffer.clear();
      for (std::size_t row = 0; row < count; ++row) {
        const io::Value value = cell(first + row, column);
        const auto* text = std::get_if<std::string_view>(&value);
        buffer.set(row, text != nullptr ? buffer.keep(*text) : value);
      }
      columns[column] = buffer.view();
    }
    visit(count, columns);
  }
}

}  // namespace fanin::table
