#include "result.hpp"

#include <algorithm>
#include <set>

namespace fanin::jobs {

void write_result(detail::Runtime& runtime, io::Output& output, std::vector<io::OutputColumn> header,
                  std::size_t rows, detail::FunctionRef<io::Value(std::size_t, std::size_t)> cell) {
  std::set<std::string> taken;
  for (auto column = header.rbegin(); column != header.rend(); ++column) {
    while (!taken.insert(column->name).second) column->name += '_';
  }
  runtime.comm.collectively("the result", [&] {
    output.start(header);
    if (runtime.comm.rank() != 0) return;
    std::vector<io::ColumnBuffer> buffers(header.size());
    std::vector<io::Column> columns(header.size());
    for (std::size_t first = 0; first < rows; first += io::batch_rows) {
      const std::size_t count = std::min(io::batch_rows, rows - first);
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
      output.write(0, count, columns);
    }
  });
  output.commit();
}

}  // namespace fanin::jobs
