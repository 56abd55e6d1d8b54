#pragma once

#include "io/encoding/row_selection.hpp"
#include "table/groupby/dense_index.hpp"
#include "table/join/join_spec.hpp"
#include "table/rows/batches.hpp"

namespace fanin::table {

/// Joins encoded batches to a right side whose keys fill most of a dense array, as a grid's or a catalogue's
/// do. It keeps the right side's columns by place. A batch then gets slices of those, runs or dictionary
/// codes.
class DenseJoin {
 public:
  /// `records` are the right side's, as a `JoinRouter` writes them. They are read at the first `probe`.
  DenseJoin(const JoinSpec& spec, const std::vector<detail::ByteBuffer>& records)
      : spec_(spec), records_(records), index_(spec.keys()) {}

  std::size_t bytes() const;
  /// Call it before the records go.
  void build_no_more() { stage_ = stage_ == Stage::built ? stage_ : Stage::unsuitable; }

  /// As `JoinIndex::probe`. If it returns false, it has done nothing, and the rows must be looked up by
  /// hashes.
  bool probe(const io::Batch& left, std::size_t budget, VisitBatch visit);

 private:
  struct RightColumn {
    io::ColumnStore by_place;
    io::ColumnStore gathered;
    io::Column column;  ///< For the last batch.
  };

  bool build(const io::Batch& left, std::size_t most_bytes);
  /// Takes the right side's keys into the index, and its other columns into `by_row`, after a missing value.
  /// `codes` gets each key's codes.
  bool read_right_side(std::span<io::ColumnStore> by_row, std::span<std::vector<Group>> codes);
  void store_columns(std::span<const io::ColumnStore> by_row, std::span<const std::uint32_t> row_of_place,
                     std::size_t rows);
  /// Sets each `RightColumn::column`. Returns the runs that the batch has then.
  io::Runs find_columns(const io::Batch& left);

  enum class Stage { unbuilt, built, unsuitable };

  const JoinSpec& spec_;
  const std::vector<detail::ByteBuffer>& records_;
  Stage stage_ = Stage::unbuilt;
  DenseIndex index_;
  /// After those of the right side comes one that is true for the rows to keep, unless it would always be.
  std::vector<RightColumn> columns_;
  bool drops_rows_ = false;
  std::uint64_t stamp_ = 0;  ///< Of the places of the last batch.
  std::vector<Group> run_places_;
  io::RowSelection selection_;
  std::vector<io::RowSelection::Buffers> selected_;
  std::vector<io::Column> outputs_;
};

}  // namespace fanin::table
