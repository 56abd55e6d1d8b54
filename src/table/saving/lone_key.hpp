#pragma once

#include "table/columns.hpp"
#include "table/rows/batches.hpp"

// A grid with one key has as many coordinates as rows, which may be too many for any rank to hold. So its
// rows are sorted instead.

namespace fanin::table {

struct RowsAlongKey {
  detail::NodePtr node;
  bool cells_are_numbers = false;  ///< The key is a text table's, and can be stored as numbers.
};

/// `rows`, which has `columns`, in the order that `--sort` gives its column `key`. Collective.
RowsAlongKey sorted_along(const detail::NodePtr& rows, const Columns& columns, std::size_t key);

}  // namespace fanin::table
