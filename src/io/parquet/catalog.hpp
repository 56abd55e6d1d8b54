#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fanin/detail/comm/runtime.hpp"
#include "io/names.hpp"
#include "io/parquet/column_reader.hpp"
#include "io/parquet/folder_keys.hpp"
#include "io/parquet/footer.hpp"

namespace fanin::io::parquet {

/// The leaves of one name in a table's files.
struct Field {
  std::string name;
  ValueType type;
  ListShape shape;       ///< Empty outside lists.
  std::size_t file = 0;  ///< The first that has values of it.
  std::string refusal;   ///< The whole message for a job that asks for it.

  template <class Archive>
  void serialize(Archive& archive, unsigned /*version*/) {
    archive& name& type& shape& file& refusal;
  }
};

/// A component of a field, or a folder key.
struct TableColumn {
  std::string name;
  const Field* field = nullptr;
  std::size_t component = 0;
  const FolderKey* key = nullptr;

  const ValueType& type() const { return field != nullptr ? field->type : key->type; }
};

/// The columns of a table: those of all its files, matched by name, and the keys of its folders.
class Catalog {
 public:
  /// Runs inside `collectively`. An unreadable file is an error only later, if its rows are needed.
  Catalog(detail::Runtime& runtime, FileSet& files, std::span<const FolderKey> keys);
  /// The same from only the first, middle and last file, for a job that may prune most partitions. Null
  /// unless their schemas agree.
  static std::shared_ptr<const Catalog> from_sample(detail::Runtime& runtime, FileSet& files,
                                                    std::span<const FolderKey> keys);
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;

  std::span<const TableColumn> columns() const { return columns_; }
  std::vector<ColumnInfo> infos() const;
  /// Whether it has a column or a list of that name, whose type is known.
  bool knows(std::string_view name) const;
  /// Throws unless the column can be read as the request asks.
  const TableColumn& find(const ColumnRequest& request, const std::string& first_file) const;
  /// The field that a file's leaf belongs to, or null.
  const Field* field_of(const Leaf& leaf, std::span<const Leaf> siblings) const;

 private:
  using Fields = std::vector<Field>;
  Catalog(std::vector<Fields> schemas, const FileSet& files, std::span<const FolderKey> keys);

  Fields fields_;
  std::vector<FolderKey> keys_;
  std::vector<TableColumn> columns_;
  NameIndex field_names_;
  NameIndex column_names_;
};

/// What messages call a column of a file.
std::string place_of(const std::string& file, std::string_view column);

}  // namespace fanin::io::parquet
