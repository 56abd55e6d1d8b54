#pragma once

#include <vector>

#include "fanin/table.hpp"
#include "table/arrays/flat_column.hpp"
#include "table/columns.hpp"

namespace fanin::table {

/// Turns batches into one batch of Arrow, in which each column has one type.
class ArrowBuilder {
 public:
  struct Options {
    bool decode_times = true;
    /// The rows are one piece of many. A column of cells then keeps to the type that its first rows showed.
    bool is_piece = false;
    bool has_all_groups = false;
  };

  /// The batches hold `columns`, with cells as they were written.
  ArrowBuilder(Columns columns, Options options);

  void append(const io::Batch& batch, std::size_t first, std::size_t rows);
  std::size_t size() const { return size_; }
  /// Starts anew. With `comm`, all ranks choose the same types, and the call is collective.
  ArrowStream finish(detail::Communicator* comm = nullptr);

 private:
  struct Values {
    bool is_text = false;
    FlatTexts texts;
    FlatNumbers numbers;
  };

  void reset();
  /// Fills `numbers` from a column of cells, or returns false if one is a word or a code.
  bool read_cells(const io::ColumnInfo& column, Values& values) const;
  static void turn_into_text(Values& values);

  Columns columns_;
  Options options_;
  std::vector<Values> values_;
  std::size_t size_ = 0;
};

/// Calls `visit` with each of a partition's rows, in batches of Arrow.
void each_arrow_batch(detail::Node& rows, int partition, const Columns& columns, const BatchOptions& options,
                      detail::FunctionRef<void(ArrowStream)> visit);
void check_batch_options(const BatchOptions& options);

}  // namespace fanin::table
