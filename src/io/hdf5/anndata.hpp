#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/stored_column.hpp"

// How AnnData keeps the columns of data frames, such as /obs and /var.

namespace fanin::io::hdf5 {

/// Some columns are groups. The name of the dataset in such a group that has a value for each row.
std::optional<std::string> anndata_rows(hid_t group);

/// The links to a group's columns: for a data frame its index and its columns in their order, and then, as
/// for any group, all others.
std::vector<std::string> column_links(hid_t group);

/// Adds its categories or its mask to a column, if AnnData has given it any. `member` is the one that holds
/// it, if the dataset is a compound.
void interpret_anndata(StoredColumn& column, const std::string& member);

}  // namespace fanin::io::hdf5
