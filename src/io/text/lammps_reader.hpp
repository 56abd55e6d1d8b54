#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/text/lammps_index.hpp"
#include "io/text/lammps_step.hpp"
#include "io/text/rows.hpp"

namespace fanin::io::text {

/// What a job reads of the dumps.
struct DumpQuery {
  struct Source {
    bool of_step;       ///< It is a `DumpStep::Field`.
    std::size_t index;  ///< In `step_fields` or `row_requests`.
  };

  std::vector<Source> sources;  ///< One for each request.
  std::vector<std::string> step_fields;
  std::vector<ColumnRequest> row_requests;
  std::string units;  ///< Those of the first input, if it states them.
};

/// Reads one dump from some place on, and checks that each step has the rows that its header counts.
class DumpReader {
 public:
  /// It stands at the start of the slice. The inputs and the query must outlive it.
  DumpReader(TableInputs& inputs, const DumpQuery& query, DumpIndex& index, const Slice& slice);

  /// Reads the lines that start before the offset `end`, in encoded batches.
  void read(std::uint64_t end, VisitBatch visit);
  Window& window() { return rows_.window(); }

 private:
  void resume(std::uint64_t cut, const DumpIndex::Lookback& before);
  void read_header();
  void bind();
  void read_rows(std::uint64_t end, VisitBatch visit);
  void read_unended_row(std::string_view row, VisitBatch visit);

  /// Makes `rows_seen_` exact.
  void recount();
  void require_all_rows();
  Error cut_off(const std::string& how);
  Error not_a_dump();

  TableInputs& inputs_;
  const DumpQuery& query_;
  std::size_t file_;
  RowReader rows_;

  bool in_step_ = false;
  DumpStep step_;
  Window::Mark step_start_;
  std::uint64_t rows_seen_ = 0;
  bool counted_lines_ = false;  ///< `rows_seen_` includes the blank lines before a cut.

  std::string bound_columns_;
  std::shared_ptr<const Binding> binding_;
  // For each of the query's step fields.
  std::vector<Number> field_numbers_;
  std::vector<Column> field_columns_;
  std::vector<Column> columns_;
};

}  // namespace fanin::io::text
