#pragma once

#include <vector>

#include "fanin/comm/runtime.hpp"
#include "fanin/io/output.hpp"

namespace fanin::jobs {

/// Writes a result that every rank has. Of columns with one name, the earlier ones get a "_" added.
void write_result(detail::Runtime& runtime, io::Output& output, std::vector<io::OutputColumn> header,
                  std::size_t rows, detail::FunctionRef<io::Value(std::size_t row, std::size_t column)> cell);

}  // namespace fanin::jobs
