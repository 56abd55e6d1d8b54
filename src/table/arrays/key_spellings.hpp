#pragma once

#include "fanin/detail/comm/communicator.hpp"
#include "table/arrays/flat_column.hpp"

namespace fanin::table {

/// Whether two of a text table's keys are spelled differently but have one value, as `1` and `1.0` do, or
/// `NA` and the empty cell. `numbers` are the values of `cells`. With `comm`, all ranks' keys count, and the
/// call is collective.
bool spellings_collide(const FlatTexts& cells, const FlatNumbers& numbers, detail::Communicator* comm);

}  // namespace fanin::table
