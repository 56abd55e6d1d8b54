#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "fanin/detail/io/output.hpp"
#include "io/text/slice_reader.hpp"

namespace fanin::io::text {

/// One way to read a table, as far as it decides which rows are malformed.
struct TableReading {
  std::shared_ptr<TableInputs> inputs;
  Splits splits;
  std::vector<std::string> hints;
  std::set<std::string> numbers;  ///< The columns in which a word makes a row malformed.
  std::uint64_t paths_hash = 0;
  std::uint64_t fingerprint = 0;  ///< Of the files and the options, whatever the columns.
};

/// The file that lists malformed rows: each row once, in the order of the input.
///
/// Each rank lists its partitions in rising order. Rows are listed as the job reads them, if that is in this
/// order. The partitions that are left when the action ends, such as those that a resumed job has skipped,
/// are read once more.
class BadRowList final : public detail::BadRowFile {
 public:
  /// The context's list for the reading's options, which from now on covers the reading. Collective.
  static BadRowList& covering(const TableReading& reading);

  /// Calls `read`, which reads one partition, with the place for its malformed rows.
  void during(const TableReading& reading, int partition, detail::FunctionRef<void(const SetAside&)> read);
  void complete() override;

  BadRowList(detail::Runtime& runtime, const ReadOptions& options);

 private:
  struct Part {
    std::size_t table;
    int partition;
    int number;  ///< In the file.
  };

  /// Returns whether the list must change.
  bool add(const TableReading& reading);
  void restart();
  bool can_read_again() const;
  void list(const Part& part, detail::FunctionRef<void(const SetAside&)> read);

  detail::Runtime& runtime_;
  OutputSpec spec_;
  std::vector<TableReading> tables_;
  std::unique_ptr<Output> output_;
  bool written_ = false;

  std::vector<Part> own_parts_;
  std::size_t next_part_ = 0;
  std::size_t rows_of_next_part_ = 0;  ///< Listed by a read that stopped half way.
};

}  // namespace fanin::io::text
