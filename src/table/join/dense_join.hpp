#pragma once

#include "io/encoding/row_selection.hpp"
#include "table/groupby/dense_index.hpp"
#include "table/join/join_index.hpp"

namespace fanin::table {

/// Joins encoded batches to a right side whose keys fill most of a dense array, as a grid's or a catalogue's
/// do. It keeps the right side's columns by place. A batch then gets slices of those, runs or dictionary
/// codes.
class DenseJoin {
 public:
  /// `right` must be complete by the first `probe`.
  explicit DenseJoin(const JoinIndex& right) : right_(right), index_(right.spec().keys()) {}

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
  /// Takes the right side's keys into the index, and calls `taken(first group, groups)` after each batch.
  bool take_right_keys(const io::Origin& origin, detail::FunctionRef<void(std::size_t, std::size_t)> taken);
  void store_columns(std::span<const std::uint32_t> row_of_place);
  /// Sets each `RightColumn::column`. Returns the runs that the batch has then.
  io::Runs find_columns(const io::Batch& left);

  enum class Stage { unbuilt, built, unsuitable };

  const JoinIndex& right_;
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
