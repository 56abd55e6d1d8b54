#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "io/output/axis.hpp"
#include "io/output/pending_dataset.hpp"
#include "io/output/shared_file.hpp"

namespace fanin::io::output {

/// Brings a result's rows to their cells in a grid, of which no rank holds more than a slab at a time.
class GridCells {
 public:
  /// The columns that have an `axis` are the grid's dimensions, from the slowest to the fastest.
  GridCells(detail::Runtime& runtime, const std::vector<OutputColumn>& columns);

  /// Local. No two rows of the result may agree in all keys.
  void add(std::size_t rows, std::span<const Column> columns);
  /// Collective. Refuses a grid that would be huge and nearly empty, with `cell_bytes` in each cell.
  void arrange(std::uint64_t all_rows, std::size_t cell_bytes);
  /// Checks that again, for a size that is known only later.
  void refuse_if_nearly_empty(std::uint64_t all_rows, std::size_t cell_bytes) const;

  const std::vector<std::uint64_t>& shape() const { return shape_; }
  std::uint64_t size() const { return size_; }

  /// Gives `dataset` this rank's share of a dimension's coordinates. The shares are in the order of the
  /// ranks.
  void add_coordinates(std::size_t dimension, PendingDataset& dataset) const;
  /// Collective. `dataset` has a value for each row that was added.
  void write(PendingDataset& dataset, const SharedFile::Access& access, std::uint64_t offset);

 private:
  struct Dimension {
    std::size_t column;
    std::string name;
    std::shared_ptr<Axis> axis;
  };

  void number_cells();
  /// Appends records of up to `most_cells` consecutive cells to their slabs' lists.
  void route(PendingDataset& dataset, int slab_bits, std::size_t most_cells, detail::BlockStore& slabs);

  detail::Runtime& runtime_;
  std::vector<Dimension> dimensions_;
  std::vector<std::uint64_t> shape_;
  std::uint64_t size_ = 0;
  std::uint64_t rows_ = 0;
  // A dense result comes in long runs along the last dimension, so both of these hold runs of rows.
  /// For each batch: the runs in which the last code rises by 1 and the others stay, and then each
  /// dimension's codes at their starts.
  std::optional<Spool> codes_;
  /// For each batch: the runs of consecutive cells, and then their first cells. The last dimension is
  /// fastest.
  Spool cells_;
};

}  // namespace fanin::io::output
