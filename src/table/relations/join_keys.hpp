#pragma once

#include "table/relations/relation.hpp"

// Which columns two tables are joined on, and how those are compared.

namespace fanin::table {

struct JoinKey {
  std::string name;  ///< As the user wrote its left side.
  io::ColumnRequest left;
  io::ColumnRequest right;
  bool merged = false;      ///< Both sides have it under one name, so the result has it once.
  bool as_float32 = false;  ///< One side is a float32, so the other is rounded to that.
};

/// Adds the names that `on` may use to the hints for either side.
void add_join_hints(const Names& on, Names& left, Names& right);

/// The dimensions that the grids of two tables share. The hints say which variables matter.
Names shared_dimensions(const Columns& left, const Names& left_hints, const Columns& right,
                        const Names& right_hints);

/// It adds columns to the relations for expressions.
std::vector<JoinKey> bind_join_keys(RelationPtr& left, RelationPtr& right, const Names& on);

/// `input`, whose first columns are these keys, with those rounded that are compared as float32.
detail::NodePtr with_rounded_keys(const detail::NodePtr& input, const std::vector<JoinKey>& keys);

}  // namespace fanin::table
