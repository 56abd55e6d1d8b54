#pragma once

#include "table/columns.hpp"
#include "table/expression/syntax.hpp"

namespace fanin::table::expression {

/// Rewrites comparisons with columns of ISO times (io/iso_times.hpp). A quoted time becomes a number in the
/// column's units. For any other kind of time, both sides go through `epoch`.
Syntax with_comparable_times(Syntax syntax, const Columns& columns);

}  // namespace fanin::table::expression
