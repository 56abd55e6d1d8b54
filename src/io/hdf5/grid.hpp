#pragma once

#include <span>
#include <vector>

#include "io/hdf5/catalog.hpp"

namespace fanin::io::hdf5 {

/// The cells that are a table's rows. A plain table has one axis.
struct Grid {
  Shape shape;
  const Variable* variable;  ///< The dataset whose cells they are. It need not be among the columns.
  /// For each column, the grid axis of each of its own axes. It is broadcast along the others.
  std::vector<std::vector<std::size_t>> axes;
};

/// The grid of the column with the most axes. With no columns, or only dimension scales, the table's own
/// grid.
Grid find_grid(Catalog& catalog, std::span<const StoredColumn> columns);

}  // namespace fanin::io::hdf5
