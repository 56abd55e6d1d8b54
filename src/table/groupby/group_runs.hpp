#pragma once

#include <cstdint>
#include <span>

#include "fanin/detail/combine/group_index.hpp"
#include "fanin/detail/io/source.hpp"

namespace fanin::table {

using Group = detail::GroupIndex::Group;

/// Consecutive rows of a batch that have one group, or consecutive groups.
struct GroupRun {
  std::uint32_t row;
  std::uint32_t rows;
  Group first;
  /// The same groups come this many times, each `io::Runs::length` rows after the last. For consecutive
  /// groups.
  std::uint32_t lines = 1;
};

/// Calls `visit(row, rows, first group)` for each line of each run.
template <class Visit>
void each_line(std::span<const GroupRun> runs, const io::Runs& of_batch, Visit visit) {
  for (const GroupRun& run : runs) {
    for (std::size_t line = 0; line < run.lines; ++line)
      visit(run.row + line * of_batch.length, run.rows, run.first);
  }
}

/// The groups of an encoded batch's rows. `base` is to be added to each. Runs that will recur are sorted by
/// their group, so that each group is summed in one go.
struct BatchGroups {
  Group base = 0;
  std::span<const GroupRun> runs;  ///< They cover all rows, unless they would be short. Then there are none.
  bool ascending = false;          ///< Each row of a run has the group after that of the row before it.
  std::uint64_t most_per_group = 0;  ///< For ascending runs: no group has more rows.
};

}  // namespace fanin::table
