#pragma once

#include <map>
#include <memory>
#include <string>

#include "io/hdf5/pickle.hpp"
#include "io/hdf5/stored_column.hpp"

namespace fanin::io::hdf5 {

/// A data frame in pandas' table format: a compound dataset, described by attributes on it and on its group.
/// Paths are as in `find_field`.
class PandasFrame {
 public:
  /// Null if the dataset is not such a frame. The dataset must outlive the result.
  static std::unique_ptr<PandasFrame> of(const Variable& records);
  PandasFrame(const Variable& records, Handle group);

  /// pandas packs columns of one type into an array member. For ".values_block_0[1]" this gives ".price".
  std::string named_path(const std::string& stored_path) const;
  /// The reverse. Both leave other paths as they are.
  std::string stored_path(const std::string& named_path) const;

  /// Adds categories, times and missing strings to a column that lies in `member`.
  void interpret(const std::string& member, StoredColumn& column) const;

 private:
  void add_name(const std::string& stored_path, const std::string& name);
  bool is_in_utc(const std::string& member) const;

  const Variable& records_;
  Handle group_;
  Pickle info_;
  std::map<std::string, std::string> named_paths_;
  std::map<std::string, std::string> stored_paths_;
};

}  // namespace fanin::io::hdf5
