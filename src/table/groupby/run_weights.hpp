#pragma once

#include <vector>

#include "io/encoding/flatten.hpp"
#include "table/groupby/run_kernels.hpp"
#include "table/groupby/state.hpp"

namespace fanin::table {

/// The weights of an encoded batch as doubles: one for each row, or one for each run.
class RunWeights {
 public:
  static constexpr std::size_t chunk_rows = 16384;

  /// Takes a batch's column. Returns false unless doubles hold its weights exactly. Until then, all are 1.
  bool take(const io::Column& column, const io::Batch& batch);

  bool by_row() const {
    return (encoding_ == io::Encoding::flat || encoding_ == io::Encoding::cycle) && same_ahead_.empty();
  }
  const double* entries() const { return entries_; }
  bool may_miss() const { return may_miss_; }
  const Magnitudes& magnitudes() const { return magnitudes_; }

  /// Cuts some rows where the weights' runs or cycles end, and to at most `most` rows. Calls
  /// `visit(row, rows, weights)` for each part, which has one weight unless they are by row.
  template <class Visit>
  void each_part(std::size_t row, std::size_t rows, std::size_t most, Visit visit) const {
    io::EntryCursor cursor(encoding_, runs_, row);
    for (const std::size_t end = row + rows; row < end;) {
      io::EntryRange range = cursor.peek(std::min(most, end - row));
      if (!same_ahead_.empty()) range.rows = std::min<std::size_t>(range.rows, same_ahead_[range.first]);
      visit(row, range.rows, entries_ + range.first);
      cursor.advance(range.rows);
      row += range.rows;
    }
  }

  /// For runs that are not ascending. Calls `visit(group, pieces, rows)` for up to `chunk_rows` rows of a
  /// group at a time.
  template <class Visit>
  void each_chunk(const GroupedRuns& batch, Visit visit) {
    std::size_t rows = 0;
    Group group = 0;
    pieces_.resize(std::min(chunk_rows, batch.runs.size() + most_parts_));
    Piece* next = pieces_.data();
    const auto flush = [&] {
      if (rows > 0)
        visit(group, std::span<const Piece>(pieces_.data(), std::exchange(next, pieces_.data())),
              std::exchange(rows, 0));
    };
    for (const GroupRun& run : batch.runs) {
      if (batch.base + run.first != group) flush();
      group = batch.base + run.first;
      each_part(run.row, run.rows, chunk_rows,
                [&](std::size_t row, std::size_t count, const double* weights) {
                  if (rows + count > chunk_rows) flush();
                  *next++ = {static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(count), weights};
                  rows += count;
                });
    }
    flush();
  }

 private:
  /// Fills `same_ahead_`, if weights by row come in long runs.
  void find_runs(std::size_t count);

  io::Encoding encoding_ = io::Encoding::constant;
  io::Runs runs_;
  const double* entries_ = &Piece::one;
  bool may_miss_ = false;
  Magnitudes magnitudes_{1, 1};
  std::uint64_t stamp_ = 0;
  std::vector<double> converted_;
  std::vector<std::uint32_t> same_ahead_;  ///< For each entry, how many from it on are the same.
  std::size_t found_runs_ = 0;
  std::size_t most_parts_ = 1;  ///< Into which the weights cut the batch's rows.
  io::ColumnFlattener flatten_;
  std::vector<Piece> pieces_;
};

}  // namespace fanin::table
