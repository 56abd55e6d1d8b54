#pragma once

#include "table/relations/relation.hpp"

namespace fanin::table {

/// Gives `relation` an internal column that counts its rows from 0, and returns the column's name.
std::string add_row_numbers(RelationPtr& relation);

}  // namespace fanin::table
