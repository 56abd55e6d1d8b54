#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/stored_column.hpp"

// How AnnData keeps the columns of data frames, such as /obs and /var.

namespace fanin::io::hdf5 {

/// For a column that is stored as a group, the name of the dataset in it that has one value for each row.
std::optional<std::string> anndata_rows(hid_t group);

/// The names of a group's columns. For a data frame, the index and the columns come first, in the frame's
/// order.
std::vector<std::string> column_links(hid_t group);

/// Adds a column's AnnData categories or mask, if it has any. If the dataset is a compound, `member` is the
/// member that holds the column.
void interpret_anndata(StoredColumn& column, const std::string& member);

}  // namespace fanin::io::hdf5
