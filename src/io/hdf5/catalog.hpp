#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fanin/io/source.hpp"
#include "io/hdf5/field.hpp"
#include "io/hdf5/variable.hpp"

namespace fanin::io::hdf5 {

/// Where a column's values are.
struct StoredColumn {
  std::string name;
  const Variable* variable;
  Shape component;  ///< Its place on the dataset's last axes. The axes before those hold its cells.
  Field field;

  Shape shape() const { return {variable->shape.begin(), variable->shape.end() - std::ssize(component)}; }
};

/// The names of a group's links, in the order of their making if the file knows it.
std::vector<std::string> link_names(hid_t group);
/// Everything in a file, from "/" down, apart from the indexes of PyTables.
std::vector<std::string> object_paths(hid_t file);
bool is_compound(hid_t dataset);

/// The columns of one table in one file. Datasets are opened as they are asked for.
class Catalog {
 public:
  struct Member {
    std::string name;  ///< Empty for a compound dataset that is the table itself.
    const Variable* variable;
  };

  Catalog(const std::string& path, const std::string& table);

  const std::string& path() const { return path_; }
  /// For messages, such as "snap.h5, /PartType0".
  const std::string& place() const { return place_; }
  /// The group or dataset; invalid if the file has no such table.
  hid_t table() const { return table_; }

  /// The table's datasets, and the dimension scales that they have in other groups.
  const std::vector<Member>& members();
  /// With `hints` that name a column in another way than the list does, such as a part of a grid.
  std::vector<ColumnInfo> columns(const std::vector<std::string>& hints);
  std::optional<StoredColumn> find(const std::string& name);

  Error no_table() const;
  Error no_column(const std::string& name);

 private:
  const Variable* open_member(const std::string& name);
  const Variable* keep(const std::string& name, Handle dataset);
  std::optional<StoredColumn> find_exactly(const std::string& name);
  ColumnInfo column_info(std::string name, const Variable& variable, std::size_t axes, const CellType& cell);

  std::string path_;
  std::string place_;
  Handle file_;
  Handle table_;
  std::map<std::string, std::unique_ptr<Variable>> variables_;
  std::optional<std::vector<Member>> members_;
};

}  // namespace fanin::io::hdf5
