#pragma once

#include <span>
#include <utility>
#include <vector>

#include "fanin/detail/io/column.hpp"
#include "table/groupby/group_runs.hpp"

// The vector loops that turn keys into places in a dense array. Their columns have integers alone.

namespace fanin::table {

/// The least and the greatest of at least one entry.
std::pair<std::int64_t, std::int64_t> integer_bounds(const io::Column& column, std::size_t entries);

/// Adds `(entry - first) * stride` to each place.
void add_scaled(const io::Column& column, std::int64_t first, Group stride, std::span<Group> places);

/// Adds `offsets[code]` to each place.
void add_looked_up(const std::uint32_t* codes, const Group* offsets, std::span<Group> places);

/// Lists the ends of the runs of equal entries. Returns false, as soon as it can tell, if their mean length
/// is below `least_length`.
bool find_run_ends(const io::Column& column, std::size_t entries, std::size_t least_length,
                   std::vector<std::uint32_t>& ends);

}  // namespace fanin::table
