#pragma once

#include <optional>
#include <string>

#include "fanin/schema.hpp"
#include "io/hdf5/conventions.hpp"

namespace fanin::io::hdf5 {

/// The categories of a categorical column: a column of another table, which the codes index from 0. A
/// negative code is missing.
struct Categories {
  std::string file;
  std::string table;
  std::string column;
  std::uint64_t bytes = 0;  ///< About what they take in memory. 0 if there are none.
};

/// Where a column's values are, and how they are read.
struct StoredColumn {
  std::string name;
  const Variable* variable;
  Shape component;  ///< Its place on the dataset's last axes. The axes before those hold its cells.
  ElementField field;

  Conventions conventions;
  ColumnType type = ColumnType::text;  ///< As it is read.
  std::optional<Categories> categories;
  std::string mask;  ///< The name of a column that is true where this one is missing, if there is one.
  bool has_time_zone = false;  ///< It is stored in UTC, but has another time zone.

  Shape shape() const { return {variable->shape.begin(), variable->shape.end() - std::ssize(component)}; }
  bool is_text() const { return type == ColumnType::text; }
};

}  // namespace fanin::io::hdf5
