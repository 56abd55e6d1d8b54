#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "io/input_reader.hpp"
#include "io/parquet/schema.hpp"

namespace fanin::io::parquet {

/// A file's validated metadata: each row group has a chunk for each leaf, and no row count is negative.
struct Footer {
  std::vector<Leaf> leaves;
  std::vector<RowGroup> row_groups;
  std::string created_by;
  std::vector<ColumnOrder> column_orders;
  std::uint64_t data_end = 0;
  std::uint64_t memory_bytes = 0;

  /// Throws a `Fault` unless the chunk lies in the file, and agrees with the leaf and the row group.
  const ColumnMetaData& chunk(std::size_t row_group, const Leaf& leaf) const;
};

/// Throws a `Fault` for a file that is not whole.
Footer read_footer(const InputFile& file, InputReader& reader, std::uint64_t budget);

/// A table's files. It caches footers as far as memory allows, because a job needs each one three times: to
/// list the columns, to plan, and to read.
class FileSet {
 public:
  FileSet(std::vector<InputFile> files, std::uint64_t budget, Heartbeat heartbeat)
      : files_(std::move(files)), budget_(budget), heartbeat_(std::move(heartbeat)) {}

  std::span<const InputFile> list() const { return files_; }
  std::uint64_t budget() const { return budget_; }
  std::string name(std::size_t file) const { return display_name(files_[file]); }
  std::unique_ptr<InputReader> open(std::size_t file) const {
    return InputReader::open(files_[file], heartbeat_);
  }
  /// Throws a `Fault`, as `read_footer` does.
  std::shared_ptr<const Footer> footer(std::size_t file);

 private:
  std::vector<InputFile> files_;
  std::uint64_t budget_;
  Heartbeat heartbeat_;
  std::map<std::size_t, std::shared_ptr<const Footer>> kept_;
  std::uint64_t kept_bytes_ = 0;
};

}  // namespace fanin::io::parquet
