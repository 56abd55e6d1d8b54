#pragma once

#include <memory>
#include <span>
#include <vector>

#include "io/hdf5/catalog.hpp"
#include "io/hdf5/grid.hpp"
#include "io/hdf5/storage.hpp"

namespace fanin::io::hdf5 {

/// One pass over a dataset, which serves all the columns that are interleaved in it.
struct Feed {
  const Variable* variable;
  hid_t converted;  ///< The type that HDF5 converts to, or invalid for the stored bytes.
  std::size_t element_bytes;
  bool variable_text;
  std::vector<std::size_t> axes;  ///< The grid's axis for each of the dataset's leading axes.
  Box components;                 ///< What is read of the remaining axes.
  Storage storage;
  Exact padding;  ///< As in `Conventions`.

  /// The bytes that are read for one of the grid's cells.
  std::size_t cell_bytes() const { return element_bytes * cell_count(components.size); }
};

/// What a query reads of one file, and in which steps.
class Selection {
 public:
  /// Null if the file lacks the table's group or datasets, and so has no rows.
  static std::unique_ptr<Selection> of(Catalog& catalog, std::span<const ColumnRequest> requests);
  /// A coordinate as a table of its own. Null if the column is not a coordinate, or is very long.
  static std::unique_ptr<Selection> of_coordinate(Catalog& catalog, const ColumnRequest& request);
  Selection(Catalog& catalog, std::vector<StoredColumn> columns, Grid grid, bool in_order);

  /// The requested ones, and then their masks.
  const std::vector<StoredColumn>& columns() const { return columns_; }
  const std::vector<Feed>& feeds() const { return feeds_; }
  std::size_t feed_of(std::size_t column) const { return feed_of_[column]; }
  /// Where a column's value is among its feed's bytes for a cell.
  std::size_t offset_of(std::size_t column) const;

  /// The datasets that give the table its rows. There is one even if rows are only counted.
  std::vector<const Variable*> row_variables() const;
  /// The files that its virtual datasets draw on, apart from the input. Each is listed once.
  std::vector<InputFile> source_files() const;
  /// The same for `Storage::linked_files`.
  std::vector<InputFile> linked_files() const;
  /// A fingerprint of the source and linked files, by `fingerprint_inputs`. 0 if there are none.
  std::uint64_t other_files_fingerprint() const;

  /// About what a reader holds for the columns and sources, apart from a window's cells and the chunks.
  std::uint64_t reader_bytes() const;

  const Shape& shape() const { return grid_.shape; }
  /// About how many bytes are read for a row; at least 1.
  std::uint64_t row_bytes() const { return row_bytes_; }

  /// The file may be split between any two tiles, which are aligned to its chunks. With `whole_windows` it is
  /// split only between windows. That is faster, but checkpoints rely on the finer tiling.
  Tiling tiling(bool whole_windows = false) const;
  /// Covers a range of tiles with boxes that fit in a core's cache. If cells must come in order, a chunk is
  /// read once for each box that overlaps it, so the boxes may then grow to `most_bytes`.
  void for_each_window(const Tiling& tiling, std::uint64_t begin, std::uint64_t end, std::uint64_t most_bytes,
                       detail::FunctionRef<void(const Box&)> visit) const;

 private:
  void add_to_feed(std::size_t index, KnownSources& known);
  std::vector<InputFile> other_files(
      detail::FunctionRef<std::vector<InputFile>(const Storage&)> files_of) const;
  Shape common_chunk() const;
  Shape split_unit() const;
  std::uint64_t tile_rows() const;
  std::uint64_t window_rows() const;
  /// Up to how many rows chunks are joined.
  std::uint64_t joined_rows() const;

  std::string path_;
  std::vector<StoredColumn> columns_;
  Grid grid_;
  Storage unread_storage_;  ///< That of the grid's dataset, if no feed reads it.
  std::vector<Feed> feeds_;
  std::vector<std::size_t> feed_of_;
  std::uint64_t row_bytes_ = 0;
  Shape split_unit_;
  bool in_order_;  ///< As in `ColumnRequest`.
};

}  // namespace fanin::io::hdf5
