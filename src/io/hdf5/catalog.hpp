#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fanin/detail/io/source.hpp"
#include "io/hdf5/interpreter.hpp"
#include "io/hdf5/netcdf.hpp"
#include "io/hdf5/stored_column.hpp"
#include "io/hdf5/virtual_sources.hpp"

namespace fanin::io::hdf5 {

/// The columns of one table in one file. Datasets are opened lazily.
class Catalog {
 public:
  struct Member {
    std::string name;  ///< Empty for a compound dataset that is the table itself.
    const Variable* variable;
  };

  /// `of_categories` is as for `Interpreter`.
  Catalog(const std::string& path, const std::string& table, bool of_categories = false);
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;

  const std::string& path() const { return path_; }
  /// For messages, such as "snap.h5, /PartType0".
  const std::string& place() const { return place_; }
  /// The group or dataset; invalid if the file has no such table.
  hid_t table() const { return table_; }

  /// The table's datasets, and the dimension scales that they have in other groups.
  const std::vector<Member>& members();
  /// Includes the unlisted columns that `hints` name, such as a part of a grid.
  std::vector<ColumnInfo> columns(const std::vector<std::string>& hints);
  std::optional<StoredColumn> find(const std::string& name);

  Error no_table() const;
  Error no_column(const std::string& name);

  KnownSources known_sources;  ///< Of its virtual datasets.

 private:
  const Variable* open_member(const std::string& name);
  /// `link` is the path from the table to `object`. Without it, the object cannot be reopened, and so stays
  /// open.
  const Variable* keep(const std::string& name, Handle object, std::string link = {});
  void close_if_many(const Variable& variable) const;
  void add_dimension(ScaleId id, std::vector<Member>& members);
  void add_columns(const Member& member, std::vector<ColumnInfo>& columns);
  std::optional<StoredColumn> find_exactly(const std::string& name);
  std::optional<StoredColumn> column_in(const Variable& variable, const std::string& name,
                                        std::string_view rest);
  ColumnInfo column_info(const StoredColumn& column) const;

  std::string path_;
  std::string place_;
  Handle file_;
  Handle table_;
  std::map<std::string, std::unique_ptr<Variable>> variables_;
  std::set<const Variable*> found_;  ///< Those of columns that have been asked for. They stay open.
  std::optional<std::vector<Member>> members_;
  std::map<ScaleId, std::string> dimension_names_;  ///< As columns. Filled with `members_`.
  NetcdfDimensions dimensions_;
  Interpreter interpreter_;
};

}  // namespace fanin::io::hdf5
