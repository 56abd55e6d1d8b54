#pragma once

#include <memory>

#include "io/row_filter.hpp"
#include "table/expression/program.hpp"

namespace fanin::table::expression {

/// Lets a source use a program's filters to skip rows without reading them.
std::shared_ptr<io::RowFilter> row_filter(const Program& program);

}  // namespace fanin::table::expression
