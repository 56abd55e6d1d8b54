#pragma once

#include "table/columns.hpp"
#include "table/expression/syntax.hpp"

namespace fanin::table::expression {

/// Makes the comparisons of columns of ISO times (io/iso_times.hpp) mean what they say. A time in quotes
/// becomes a number in the column's units, and another kind of time meets it through `epoch`.
Syntax with_comparable_times(Syntax syntax, const Columns& columns);

}  // namespace fanin::table::expression
