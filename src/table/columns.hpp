#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fanin/detail/io/source.hpp"

// Questions about a table's list of columns.

namespace fanin::table {

using Names = std::vector<std::string>;
using Columns = std::vector<io::ColumnInfo>;
using Requests = std::vector<io::ColumnRequest>;

/// The units in which times of different files are brought together.
inline constexpr const char* common_time_units = "seconds since 1970-01-01";

/// Null if no column has the name. Of several that match equally well, the first.
const io::ColumnInfo* find_column(const Columns& columns, const std::string& name);
/// The position of the one column that has the name. Throws if there is none, or several.
std::size_t position_of(const Columns& columns, const std::string& name);
Error no_column(const Columns& columns, const std::string& name);
/// The names of the components of the N x k column `name`, if there is such a column.
Names components_of(const Columns& columns, const std::string& name);
/// Adds a column, in the place of the one that has exactly its name.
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
/// Whether it is a grid's time that loses nothing in `common_time_units`. Its files may differ in their
/// units.
bool is_best_decoded(const io::ColumnInfo& column);
/// Whether two of CF's names mean one calendar. The empty name is the standard one.
bool same_calendar(const std::string& one, const std::string& other);

/// Whether the source answers this request by setting the rows with words aside.
bool sets_rows_aside(const Columns& columns, const io::ColumnRequest& request);
/// The position of `request` in `requests`, where it is added unless it is there.
std::size_t add_request(Requests& requests, const io::ColumnRequest& request);
/// The rows of a grid are the cells of the widest column that is read. So if an operation names a column that
/// is wider than all that are `needed`, it must read that one too. Returns its position in `named`.
std::optional<std::size_t> column_that_sets_rows(const Columns& columns, const Names& named,
                                                 const Names& needed);

}  // namespace fanin::table
