#pragma once

#include <memory>
#include <vector>

#include "table/columns.hpp"
#include "table/rows/batches.hpp"

// Cells of a text table are read as they are used. So they are stored as they were written, and get their
// meaning here.

namespace fanin::table {

/// Gives a stored column the reading that a request asks for.
class ColumnReading {
 public:
  enum class As {
    requested,
    /// The same, where the source does not say which values are float32, as after a group-by. In a float32
    /// column, each value that a float32 can hold is then taken for one.
    unmarked,
    /// Numbers where nothing is lost by that: `1.50` and `NA` are read, but `007` stays text.
    plain_numbers,
    /// As written, but the markers of missing values are missing.
    codes,
  };

  ColumnReading(io::ColumnInfo column, io::Reading reading, As as = As::requested);
  ColumnReading(ColumnReading&& other) noexcept;
  ColumnReading& operator=(ColumnReading&& other) noexcept;
  ~ColumnReading();

  /// Whether it must parse the column's text, for which it needs a plain batch.
  bool parses(const io::Column& stored) const;
  /// The result lasts until the next call.
  io::Column read(io::Column stored, const io::Batch& batch);
  /// Whether a result of `read` may hold both float32 values and doubles.
  bool mixes_floats(const io::Column& read) const {
    return as_ == As::unmarked && column_.type == ColumnType::float32 && !read.float32;
  }

 private:
  struct Parser;

  io::Column parse(const io::Column& stored, const io::Batch& batch);
  io::Column without_markers(const io::Column& stored, std::size_t rows);

  io::ColumnInfo column_;
  io::Reading reading_;
  As as_;
  std::uint64_t float32_stamp_ = 0;  ///< Of entries that have turned out to be float32.
  std::unique_ptr<Parser> parser_;   ///< Only for text that must be parsed.
};

/// Passes the batch to `visit`, in plain parts if one of the readings, which are for its first columns, needs
/// that.
void plain_if_parsed(const io::Batch& batch, std::span<const ColumnReading> readings,
                     io::BatchFlattener& flatten, VisitBatch visit);

/// Column i of the result is column i of `input`, with `readings[i]` applied.
detail::NodePtr reread(const detail::NodePtr& input, std::vector<ColumnReading> readings);
/// The same for the columns that `requests` name, which `input` has in that order, as they were written.
detail::NodePtr reread(const detail::NodePtr& input, const Columns& columns, const Requests& requests,
                       ColumnReading::As as = ColumnReading::As::requested);

/// The origin for stored rows of these columns.
ResultOrigin origin_of(std::string place, const Columns& columns);

}  // namespace fanin::table
