#pragma once

#include "table/relations/relation.hpp"

// Which columns two tables are joined on, and how those are compared.

namespace fanin::table {

struct JoinKey {
  std::string name;  ///< As the user wrote its left side.
  io::ColumnRequest left;
  io::ColumnRequest right;
  bool merged = false;       ///< Both sides have it under one name, so the result has it once.
  bool as_float32 = false;   ///< One side is a float32, so the other is rounded to that.
  bool as_text = false;      ///< Neither side holds numbers by its type.
  bool has_markers = false;  ///< Both sides are numeric cells, in which `NA` is a missing value.
};

/// Adds the names that `on` may use to the hints for either side.
void add_join_hints(const Names& on, Names& left, Names& right);

/// The dimensions of the variable that has the most, among those that the hints name, or else among all.
Names grid_of(const Columns& columns, const Names& hints);
/// Those that two grids share. Throws if there are none.
Names shared_dimensions(Names left, const Names& right);

/// Resolves the keys, and adds a column to a relation for each expression. With `mixes_sides`, a key that
/// both sides share may take its value from either.
std::vector<JoinKey> bind_join_keys(RelationPtr& left, RelationPtr& right, const Names& on, bool mixes_sides);

/// Converts the keys, which are the first columns of `input`, to the form in which they are compared.
/// `columns` are those of the same side.
detail::NodePtr with_comparable_keys(const detail::NodePtr& input, const std::vector<JoinKey>& keys,
                                     io::ColumnRequest JoinKey::*side, const Columns& columns);

}  // namespace fanin::table
