#pragma once

#include <memory>

#include "io/row_filter.hpp"
#include "table/expression/program.hpp"

namespace fanin::table::expression {

/// What a program's filters can tell a source of rows that it has not read.
std::shared_ptr<io::RowFilter> row_filter(const Program& program);

}  // namespace fanin::table::expression
