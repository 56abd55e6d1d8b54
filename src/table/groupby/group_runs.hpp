#pragma once

#include <cstdint>
#include <span>

#include "fanin/detail/combine/group_index.hpp"

namespace fanin::table {

using Group = detail::GroupIndex::Group;

/// Consecutive rows of a batch that have one group, or consecutive groups.
struct GroupRun {
  std::uint32_t row;
  std::uint32_t rows;
  Group first;
};

/// The groups of an encoded batch's rows. `base` is to be added to each.
struct BatchGroups {
  Group base = 0;
  std::span<const GroupRun> runs;  ///< They cover all rows, unless they would be short. Then there are none.
  bool ascending = false;          ///< Each row of a run has the group after that of the row before it.
  const Group* by_row = nullptr;   ///< If there are no runs.

  /// The groups of `into.size()` rows from `first_row` on, with `base` added.
  void expand(std::size_t first_row, std::span<Group> into) const;
};

}  // namespace fanin::table
