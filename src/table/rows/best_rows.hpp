#pragma once

#include "table/rows/sort_records.hpp"

namespace fanin::table {

/// The `SortRecord`s of at least those rows of each rank that come first under `spec`, which has a limit.
/// They are in no order, in one partition for each rank.
detail::NodePtr best_rows(const detail::NodePtr& input, const SortSpec& spec);

}  // namespace fanin::table
