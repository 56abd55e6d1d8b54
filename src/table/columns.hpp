#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fanin/detail/io/source.hpp"

// Lookups in a table's list of columns.

namespace fanin::table {

using Names = std::vector<std::string>;
using Columns = std::vector<io::ColumnInfo>;
using Requests = std::vector<io::ColumnRequest>;

/// The units to which times are converted when files may differ in theirs.
inline constexpr const char* common_time_units = "seconds since 1970-01-01";

/// Null if no column has the name. Of several that match equally well, the first.
const io::ColumnInfo* find_column(const Columns& columns, const std::string& name);
/// The position of the one column that has the name. Throws if there is none, or several.
std::size_t position_of(const Columns& columns, const std::string& name);
Error no_column(const Columns& columns, const std::string& name);
/// The names of the components of the N x k column `name`, if there is such a column.
Names components_of(const Columns& columns, const std::string& name);
/// Adds a column, or replaces the one that has exactly its name.
void put_column(Columns& columns, io::ColumnInfo column);
/// `name`, changed if need be so that none of the columns has it.
std::string unused_name(const Columns& columns, std::string name);

Columns listed_columns(const Columns& columns);
Names names_of(const Columns& columns);
Names names_of(const Requests& requests);
Schema schema_of(const Columns& columns);
/// With commas between.
std::string joined(const Names& names);

bool holds_numbers(ColumnType type);
/// Whether it has units such as "days since 1850-01-01".
bool is_time(const io::ColumnInfo& column);
/// Whether it is a grid's time that converts to `common_time_units` without loss. Its files may have
/// different units.
bool is_best_decoded(const io::ColumnInfo& column);
/// Whether two of CF's names mean one calendar. The empty name is the standard one.
bool same_calendar(const std::string& one, const std::string& other);

/// Whether the source handles this request by moving rows with non-numeric cells to the bad rows.
bool sets_rows_aside(const Columns& columns, const io::ColumnRequest& request);
/// The position of `request` in `requests`. It is appended if it is absent.
std::size_t add_request(Requests& requests, const io::ColumnRequest& request);
/// A grid has one row for each cell of the column with the most dimensions that is read. So if an operation
/// names a column with more dimensions than all `needed` ones, it must read that column too. Returns its
/// position in `named`.
std::optional<std::size_t> column_that_sets_rows(const Columns& columns, const Names& named,
                                                 const Names& needed);

}  // namespace fanin::table
